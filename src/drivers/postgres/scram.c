#include "drivers/postgres/scram.h"

#include "base/encoding.h"
#include "base/log.h"
#include "base/number.h"
#include "net/stream.h"
#include "os/library.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <pthread.h>

enum { KEY_SIZE = TB_PG_SCRAM_KEY_SIZE };

static const char *header(const tb_pg_scram *scram)
{
    if (scram->binding.data)
        return "p=tls-server-end-point,,";
    return scram->could_bind ? "y,," : "n,,";
}

tb_str tb_pg_scram_first(const tb_pg_scram *scram)
{
    return tb_format(scram->arena, "%sn=%s,r=%s", header(scram), scram->user, scram->nonce);
}

static bool take_attribute(tb_str *rest, const char *prefix, tb_str *value)
{
    return tb_str_next(rest, ',', value) && tb_str_skip(value, prefix);
}

bool tb_pg_scram_read_challenge(const tb_pg_scram *scram, tb_str message, tb_pg_scram_challenge *challenge,
                                tb_error *err)
{
    tb_str rest = challenge->message = message;
    tb_str salt, count;
    int64_t iterations;
    bool is_complete = take_attribute(&rest, "r=", &challenge->nonce) && take_attribute(&rest, "s=", &salt) &&
                       take_attribute(&rest, "i=", &count) && !rest.data && !tb_str_has_nul(message);
    if (!is_complete || !tb_base64_decode(scram->arena, salt, TB_BASE64, &challenge->salt) ||
        !tb_parse_int(count, &iterations) || iterations < 1)
        return tb_fail(err, TB_ERR_TOOL, "the server's SCRAM challenge is malformed");
    if (!tb_str_starts(challenge->nonce, scram->nonce))
        return tb_fail(err, TB_ERR_TOOL, "the server's SCRAM challenge is for another sign-in");
    if (iterations > TB_PG_SCRAM_MAX_ITERATIONS) /* hashing cannot be stopped */
        return tb_fail(err, TB_ERR_TOOL, "the server asks for more than the limit of %d SCRAM iterations",
                       TB_PG_SCRAM_MAX_ITERATIONS);
    challenge->iterations = (int)iterations;
    return true;
}

static bool sign(const unsigned char key[KEY_SIZE], tb_str text, unsigned char out[KEY_SIZE])
{
    return HMAC(EVP_sha256(), key, KEY_SIZE, (const unsigned char *)text.data, text.len, out, NULL) != NULL;
}

/* `transcript` is the RFC's AuthMessage. */
static bool derive(tb_pg_scram *scram, const tb_pg_scram_challenge *challenge, const char *password, tb_str transcript,
                   unsigned char proof[KEY_SIZE])
{
    unsigned char salted[KEY_SIZE], client_key[KEY_SIZE], stored_key[KEY_SIZE], server_key[KEY_SIZE];
    if (!PKCS5_PBKDF2_HMAC(password, -1, (const unsigned char *)challenge->salt.data, (int)challenge->salt.len,
                           challenge->iterations, EVP_sha256(), KEY_SIZE, salted))
        return false;
    if (!sign(salted, TB_STR("Client Key"), client_key) || !sign(salted, TB_STR("Server Key"), server_key))
        return false;
    if (!EVP_Digest(client_key, KEY_SIZE, stored_key, NULL, EVP_sha256(), NULL))
        return false;
    if (!sign(stored_key, transcript, proof) || !sign(server_key, transcript, scram->server_signature))
        return false;
    for (size_t i = 0; i < KEY_SIZE; i++)
        proof[i] ^= client_key[i];
    return true;
}

bool tb_pg_scram_prove(tb_pg_scram *scram, const tb_pg_scram_challenge *challenge, const char *password, tb_str *proof,
                       tb_error *err)
{
    tb_buf channel = tb_buf_new(scram->arena, TB_NO_LIMIT);
    tb_buf_add_text(&channel, header(scram));
    tb_buf_add(&channel, scram->binding);
    tb_buf message = tb_buf_new(scram->arena, TB_NO_LIMIT);
    tb_buf_add_text(&message, "c=");
    tb_buf_add_base64(&message, tb_buf_str(&channel), TB_BASE64);
    tb_buf_printf(&message, ",r=%.*s", TB_STR_ARG(challenge->nonce));

    tb_str transcript = tb_format(scram->arena, "%s,%.*s,%s", tb_pg_scram_first(scram).data + strlen(header(scram)),
                                  TB_STR_ARG(challenge->message), tb_buf_str(&message).data);
    unsigned char bytes[KEY_SIZE];
    if (!derive(scram, challenge, password, transcript, bytes))
        return tb_fail(err, TB_ERR_TOOL, "unable to hash the password: %s", tb_tls_problem());
    tb_buf_add_text(&message, ",p=");
    tb_buf_add_base64(&message, (tb_str){(const char *)bytes, KEY_SIZE}, TB_BASE64);
    *proof = tb_buf_str(&message);
    return true;
}

bool tb_pg_scram_check_server(const tb_pg_scram *scram, tb_str message, tb_error *err)
{
    tb_str signature;
    if (tb_str_skip(&message, "e="))
        return tb_fail(err, TB_ERR_TOOL, "the server ended the SCRAM sign-in: %.*s", TB_STR_ARG(message));
    if (!tb_str_skip(&message, "v=") || !tb_base64_decode(scram->arena, message, TB_BASE64, &signature) ||
        signature.len != KEY_SIZE || CRYPTO_memcmp(signature.data, scram->server_signature, KEY_SIZE) != 0)
        return tb_fail(err, TB_ERR_TOOL, "the server did not prove that it knows the password");
    return true;
}

/* SASLprep needs Unicode's tables, and changes only rare passwords, so the library that has them is optional. */
static struct {
    int (*prepare)(const char *text, char **prepared, const char *profile, int flags);
    void (*free)(void *prepared);
} libidn;

enum { STRINGPREP_NO_UNASSIGNED = 4 };

static void load_libidn(void)
{
    void *library = NULL;
    for (const char *const *name = TB_WORDS("libidn.so.12", "libidn.so.11", "libidn.12.dylib", "libidn-12.dll");
         *name && !library; name++)
        library = tb_library_open(*name);
    if (!library) {
        tb_log(TB_WARN, "libidn is not installed, so a password that is not ASCII is used as it is, without SASLprep");
        return;
    }
    *(void **)&libidn.prepare = tb_library_symbol(library, "stringprep_profile");
    *(void **)&libidn.free = tb_library_symbol(library, "idn_free");
}

const char *tb_pg_saslprep(tb_arena *arena, const char *password)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (tb_is_ascii(tb_str_of(password)) || !tb_utf8_is_valid(tb_str_of(password)))
        return password;
    pthread_once(&once, load_libidn);
    char *prepared = NULL;
    if (!libidn.prepare || !libidn.free || libidn.prepare(password, &prepared, "SASLprep", STRINGPREP_NO_UNASSIGNED))
        return password;
    const char *result = *prepared ? tb_text_copy(arena, prepared) : password;
    libidn.free(prepared);
    return result;
}
