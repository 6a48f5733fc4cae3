#include "auth/key_set.h"

#include "base/encoding.h"
#include "base/system.h"
#include "build_info.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/rsa.h>

enum { MAX_KEYS = 100, MIN_RSA_BITS = 1024, DIGEST_SIZE = 32, REMEMBERED_TOKENS = 4096 };

typedef struct {
    const char *name, *key_type, *curve, *digest;
    size_t coordinate_size; /* of ECDSA */
    bool pss;
} algorithm;

/* "none" and the HMAC family are absent: with a public key as the secret, anyone could sign. */
static const algorithm algorithms[] = {
    {"RS256", "RSA", "", "SHA256", 0, false},      {"RS384", "RSA", "", "SHA384", 0, false},
    {"RS512", "RSA", "", "SHA512", 0, false},      {"PS256", "RSA", "", "SHA256", 0, true},
    {"PS384", "RSA", "", "SHA384", 0, true},       {"PS512", "RSA", "", "SHA512", 0, true},
    {"ES256", "EC", "P-256", "SHA256", 32, false}, {"ES384", "EC", "P-384", "SHA384", 48, false},
    {"ES512", "EC", "P-521", "SHA512", 66, false}, {"EdDSA", "OKP", "Ed25519", NULL, 0, false},
};

typedef struct {
    tb_str id, type, curve, algorithm;
    EVP_PKEY *public_key;
} key;

struct tb_key_set {
    tb_arena arena;
    TB_VEC(key) keys;
    EVP_MD *sha256;
    unsigned char (*remembered)[DIGEST_SIZE]; /* a digest picks its own slot, and displaces what was there */
};

static const unsigned char *bytes_of(tb_str text)
{
    return (const unsigned char *)text.data;
}

static tb_str decode_member(tb_arena *arena, const tb_value *jwk, const char *name)
{
    tb_str text = tb_as_str(tb_get(jwk, name)), bytes;
    while (tb_str_ends(text, "="))
        text.len--;
    return text.len && tb_base64_decode(arena, text, TB_BASE64_URL, &bytes) ? bytes : (tb_str){0};
}

static BIGNUM *number_of(tb_str bytes)
{
    return tb_must(BN_bin2bn(bytes_of(bytes), (int)bytes.len, NULL));
}

/* Frees the builder. */
static EVP_PKEY *build_key(const char *type, OSSL_PARAM_BLD *builder)
{
    OSSL_PARAM *params = OSSL_PARAM_BLD_to_param(builder);
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, type, NULL);
    EVP_PKEY *built = NULL;
    if (params && context && EVP_PKEY_fromdata_init(context) == 1)
        EVP_PKEY_fromdata(context, &built, EVP_PKEY_PUBLIC_KEY, params);
    EVP_PKEY_CTX_free(context);
    OSSL_PARAM_free(params);
    OSSL_PARAM_BLD_free(builder);
    return built;
}

static EVP_PKEY *read_rsa_key(tb_arena *scratch, const tb_value *jwk)
{
    BIGNUM *modulus = number_of(decode_member(scratch, jwk, "n"));
    BIGNUM *exponent = number_of(decode_member(scratch, jwk, "e"));
    EVP_PKEY *built = NULL;
    if (BN_num_bits(modulus) >= MIN_RSA_BITS && BN_num_bits(exponent) > 1) {
        OSSL_PARAM_BLD *builder = tb_must(OSSL_PARAM_BLD_new());
        OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_N, modulus);
        OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_E, exponent);
        built = build_key("RSA", builder);
    }
    BN_free(modulus);
    BN_free(exponent);
    return built;
}

static EVP_PKEY *read_ec_key(tb_arena *scratch, const tb_value *jwk, const algorithm *curve)
{
    size_t size = curve->coordinate_size;
    tb_str x = decode_member(scratch, jwk, "x"), y = decode_member(scratch, jwk, "y");
    if (!x.len || !y.len || x.len > size || y.len > size)
        return NULL;
    char *point = tb_alloc(scratch, 1 + 2 * size);
    point[0] = POINT_CONVERSION_UNCOMPRESSED;
    memcpy(point + 1 + size - x.len, x.data, x.len);
    memcpy(point + 1 + 2 * size - y.len, y.data, y.len);
    OSSL_PARAM_BLD *builder = tb_must(OSSL_PARAM_BLD_new());
    OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_GROUP_NAME, curve->curve, 0);
    OSSL_PARAM_BLD_push_octet_string(builder, OSSL_PKEY_PARAM_PUB_KEY, point, 1 + 2 * size);
    return build_key("EC", builder);
}

static bool has_shape_for(const key *candidate, const algorithm *wanted)
{
    return tb_str_is(candidate->type, wanted->key_type) &&
           (!*wanted->curve || tb_str_is(candidate->curve, wanted->curve));
}

static EVP_PKEY *read_public_key(tb_arena *scratch, const tb_value *jwk, const key *described)
{
    for (size_t i = 0; i < TB_COUNT(algorithms); i++) {
        if (!has_shape_for(described, &algorithms[i]))
            continue;
        if (algorithms[i].coordinate_size)
            return read_ec_key(scratch, jwk, &algorithms[i]);
        if (algorithms[i].digest)
            return read_rsa_key(scratch, jwk);
        tb_str x = decode_member(scratch, jwk, "x");
        return x.len ? EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL, bytes_of(x), x.len) : NULL;
    }
    return NULL;
}

static tb_str copy_member(tb_arena *arena, const tb_value *jwk, const char *name)
{
    return tb_str_copy(arena, tb_as_str(tb_get(jwk, name)));
}

static void add_key(tb_key_set *set, const tb_value *jwk)
{
    const tb_value *use = tb_get(jwk, "use"), *operations = tb_get(jwk, "key_ops");
    if ((use && !tb_claim_includes(use, "sig")) || (operations && !tb_claim_includes(operations, "verify")))
        return;
    tb_arena *arena = &set->arena;
    key added = {
        .id = copy_member(arena, jwk, "kid"),
        .type = copy_member(arena, jwk, "kty"),
        .curve = copy_member(arena, jwk, "crv"),
        .algorithm = copy_member(arena, jwk, "alg"),
    };
    added.public_key = read_public_key(arena, jwk, &added);
    if (added.public_key)
        TB_PUSH(arena, &set->keys, added);
}

tb_key_set *tb_key_set_new(const tb_value *document, tb_error *err)
{
    const tb_value *keys = tb_get(document, "keys");
    if (!tb_is(keys, TB_ARRAY)) {
        tb_error_set(err, TB_ERR_AUTH, "the answer has no list of \"keys\"");
        return NULL;
    }
    if (!tb_library_load(TB_LIBRARY_CRYPTO, err))
        return NULL;
    tb_key_set *set = tb_alloc_owner(sizeof *set);
    set->sha256 = tb_must(EVP_MD_fetch(NULL, "SHA256", NULL));
    TB_EACH (jwk, keys->array)
        if (set->keys.count < MAX_KEYS)
            add_key(set, jwk);
    ERR_clear_error();
    return set;
}

void tb_key_set_free(tb_key_set *set)
{
    if (!set)
        return;
    TB_EACH (each, set->keys)
        EVP_PKEY_free(each->public_key);
    EVP_MD_free(set->sha256);
    tb_arena_release(&set->arena);
}

/* A JWT has the two numbers side by side, and OpenSSL wants them in DER. */
static tb_str ecdsa_in_der(tb_arena *arena, tb_str signature, size_t size)
{
    if (signature.len != 2 * size)
        return (tb_str){0};
    ECDSA_SIG *pair = tb_must(ECDSA_SIG_new());
    ECDSA_SIG_set0(pair, number_of(tb_str_slice(signature, 0, size)), number_of(tb_str_from(signature, size)));
    size_t len = (size_t)i2d_ECDSA_SIG(pair, NULL);
    unsigned char *der = tb_alloc(arena, len), *end = der;
    i2d_ECDSA_SIG(pair, &end);
    ECDSA_SIG_free(pair);
    return (tb_str){(const char *)der, len};
}

static bool key_verifies(EVP_PKEY *public_key, const algorithm *used, tb_str message, tb_str signature)
{
    EVP_MD_CTX *context = tb_must(EVP_MD_CTX_new());
    EVP_PKEY_CTX *settings = NULL;
    bool good = EVP_DigestVerifyInit_ex(context, &settings, used->digest, NULL, NULL, public_key, NULL) == 1;
    if (good && used->pss)
        good = EVP_PKEY_CTX_set_rsa_padding(settings, RSA_PKCS1_PSS_PADDING) == 1 &&
               EVP_PKEY_CTX_set_rsa_pss_saltlen(settings, RSA_PSS_SALTLEN_AUTO) == 1;
    if (good)
        good = EVP_DigestVerify(context, bytes_of(signature), signature.len, bytes_of(message), message.len) == 1;
    EVP_MD_CTX_free(context);
    ERR_clear_error(); /* the thread's queue is shared with its TLS connections */
    return good;
}

static tb_signature try_keys(const tb_key_set *set, tb_arena *arena, const tb_jwt *jwt, const algorithm *used)
{
    tb_str signature;
    if (!tb_base64_decode(arena, jwt->signature, TB_BASE64_URL, &signature))
        return TB_SIGNATURE_BAD;
    if (used->coordinate_size)
        signature = ecdsa_in_der(arena, signature, used->coordinate_size);
    if (!signature.len)
        return TB_SIGNATURE_BAD;
    bool key_is_known = false;
    TB_EACH (each, set->keys) {
        if (jwt->key_id.len && !tb_str_equal(each->id, jwt->key_id))
            continue;
        key_is_known = jwt->key_id.len > 0;
        bool suits = has_shape_for(each, used) && (!each->algorithm.len || tb_str_is(each->algorithm, used->name));
        if (suits && key_verifies(each->public_key, used, jwt->signed_part, signature))
            return TB_SIGNATURE_GOOD;
    }
    return key_is_known ? TB_SIGNATURE_BAD : TB_SIGNATURE_KEY_UNKNOWN;
}

static const algorithm *find_algorithm(tb_str name)
{
    for (size_t i = 0; i < TB_COUNT(algorithms); i++)
        if (tb_str_is(name, algorithms[i].name))
            return &algorithms[i];
    return NULL;
}

tb_signature tb_key_set_verify(tb_key_set *set, tb_arena *arena, const tb_jwt *jwt)
{
    const algorithm *used = find_algorithm(jwt->algorithm);
    if (!used)
        return TB_SIGNATURE_BAD;
    if (!set)
        return TB_SIGNATURE_KEY_UNKNOWN;
    unsigned char digest[DIGEST_SIZE];
    if (EVP_Digest(jwt->text.data, jwt->text.len, digest, NULL, set->sha256, NULL) != 1)
        return TB_SIGNATURE_BAD;
    if (!set->remembered)
        set->remembered = tb_alloc(&set->arena, (size_t)REMEMBERED_TOKENS * DIGEST_SIZE);
    unsigned char *slot = set->remembered[(digest[0] << 8 | digest[1]) % REMEMBERED_TOKENS];
    if (memcmp(slot, digest, DIGEST_SIZE) == 0)
        return TB_SIGNATURE_GOOD;
    tb_signature verdict = try_keys(set, arena, jwt, used);
    if (verdict == TB_SIGNATURE_GOOD)
        memcpy(slot, digest, DIGEST_SIZE);
    return verdict;
}
