/* Signing in with a key pair: a short-lived JWT that names the public key by its hash. */
#include "drivers/snowflake/session.h"

#include "auth/jwt_signing.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/library.h"
#include "build_info.h"

#include <openssl/err.h>
#include <openssl/pem.h>

enum { LIFETIME_SECONDS = 300 };

static tb_str in_capitals(tb_str text)
{
    for (char *c = (char *)text.data; *c; c++)
        *c = (char)(tb_is_letter(*c) ? *c & ~0x20 : *c);
    return text;
}

static tb_str fingerprint_of(tb_arena *arena, EVP_PKEY *key)
{
    unsigned char *encoded = NULL, hash[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    int length = i2d_PUBKEY(key, &encoded);
    if (length > 0)
        EVP_Digest(encoded, (size_t)length, hash, &size, EVP_sha256(), NULL);
    OPENSSL_free(encoded);
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_base64(&text, (tb_str){(const char *)hash, size}, TB_BASE64);
    return tb_buf_str(&text);
}

static bool sign(tb_arena *arena, const tb_snowflake_config *config, EVP_PKEY *key, const char **token)
{
    tb_str subject = in_capitals(tb_format(arena, "%s.%s", config->account_name, config->user));
    long long now = tb_wall_time() / TB_SECOND;
    tb_buf claims = tb_buf_new(arena, TB_NO_LIMIT), jwt = claims;
    tb_json_writef(&claims, "{\"iss\":%s,\"sub\":%s,\"iat\":%lld,\"exp\":%lld}",
                   tb_format(arena, "%s.SHA256:%s", subject.data, fingerprint_of(arena, key).data).data, subject.data,
                   now, now + LIFETIME_SECONDS);
    tb_buf_add_base64(&jwt, TB_STR("{\"alg\":\"RS256\",\"typ\":\"JWT\"}"), TB_BASE64_URL);
    tb_buf_add_char(&jwt, '.');
    tb_buf_add_base64(&jwt, tb_buf_str(&claims), TB_BASE64_URL);
    bool ok = tb_jwt_add_signature(&jwt, key);
    *token = tb_buf_str(&jwt).data;
    return ok;
}

bool tb_snowflake_key_token(tb_arena *arena, const tb_snowflake_config *config, const char **token, tb_error *err)
{
    const char *pem, *passphrase;
    if (!tb_library_load(TB_LIBRARY_CRYPTO, err) || !tb_secret_read(&config->private_key, arena, &pem, err) ||
        !tb_secret_read(&config->passphrase, arena, &passphrase, err))
        return false;
    BIO *text = tb_must(BIO_new_mem_buf(pem, -1));
    /* With a passphrase, even an empty one, OpenSSL does not ask on the terminal. */
    EVP_PKEY *key = PEM_read_bio_PrivateKey(text, NULL, NULL, (void *)(passphrase ? passphrase : ""));
    BIO_free(text);
    bool ok = key && EVP_PKEY_is_a(key, "RSA") && sign(arena, config, key, token);
    EVP_PKEY_free(key);
    ERR_clear_error();
    if (!ok)
        return tb_fail(err, TB_ERR_TOOL,
                       "\"privateKey\" is not an RSA key in PEM form, or \"privateKeyPassphrase\" does not open it");
    return true;
}
