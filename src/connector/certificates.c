#include "connector/certificates.h"

#include "base/encoding.h"
#include "base/library.h"
#include "build_info.h"
#include "rest/request.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

enum { KEY_BITS = 2048, PEM_LINE_BYTES = 48, SECONDS_A_DAY = 86400, MAX_COMMON_NAME = 256 };

static void free_key(void *key)
{
    EVP_PKEY_free(key);
}

struct evp_pkey_st *tb_connector_key_new(tb_arena *arena, tb_error *err)
{
    if (!tb_library_load(TB_LIBRARY_SSL, err))
        return NULL;
    EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "RSA", (size_t)KEY_BITS);
    if (key)
        tb_arena_defer(arena, free_key, key);
    else
        tb_error_set(err, TB_ERR_INTERNAL, "unable to make a key: %s", tb_tls_problem());
    return key;
}

tb_str tb_connector_public_key(tb_arena *arena, struct evp_pkey_st *key, tb_key_form form)
{
    unsigned char *bytes = NULL;
    int length = form == TB_KEY_PKIX ? i2d_PUBKEY(key, &bytes) : i2d_PublicKey(key, &bytes);
    tb_str der = {tb_must(bytes), (size_t)length};
    tb_buf pem = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&pem, "-----BEGIN RSA PUBLIC KEY-----\n");
    for (size_t at = 0; at < der.len; at += PEM_LINE_BYTES) {
        tb_buf_add_base64(&pem, tb_str_slice(der, at, TB_MIN(at + PEM_LINE_BYTES, der.len)), TB_BASE64);
        tb_buf_add_char(&pem, '\n');
    }
    tb_buf_add_text(&pem, "-----END RSA PUBLIC KEY-----\n");
    OPENSSL_free(bytes);
    return tb_buf_str(&pem);
}

typedef TB_VEC(X509 *) certificates;

static void free_certificate(void *certificate)
{
    X509_free(certificate);
}

/* The arena frees them. */
static certificates read_certificates(tb_arena *arena, tb_str pem)
{
    certificates list = {0};
    BIO *source = tb_must(BIO_new_mem_buf(pem.len ? pem.data : "", (int)pem.len));
    for (X509 *certificate; (certificate = PEM_read_bio_X509(source, NULL, NULL, (void *)""));) {
        tb_arena_defer(arena, free_certificate, certificate);
        TB_PUSH(arena, &list, certificate);
    }
    BIO_free(source);
    ERR_clear_error(); /* the end of the text counts as one */
    return list;
}

bool tb_certificate_end(tb_str chain, int64_t *ends_at, tb_error *err)
{
    tb_arena scratch = {0};
    certificates list = read_certificates(&scratch, chain);
    int days = 0, seconds = 0;
    bool ok = list.count && ASN1_TIME_diff(&days, &seconds, NULL, X509_get0_notAfter(list.items[0]));
    tb_arena_release(&scratch);
    int64_t lifetime = ((int64_t)TB_MAX(TB_MIN(days, 365), -1) * SECONDS_A_DAY + seconds) * TB_SECOND;
    *ends_at = tb_wall_time() + lifetime - TB_SECOND; /* OpenSSL's "now" lacks its fraction */
    if (!ok)
        return tb_rest_fail_malformed("it holds no certificate for the client", err);
    return true;
}

typedef struct {
    tb_arena *arena;
    const tb_connect_info *connect_info;
    EVP_PKEY *key;
} handshake;

static bool has_server_name(tb_arena *arena, X509 *certificate, const char *name)
{
    if (tb_is_numeric_address(name))
        return X509_check_ip_asc(certificate, name, 0) == 1;
    const char *rooted = tb_format(arena, "%s.", name).data; /* Google writes some so */
    return X509_check_host(certificate, name, 0, X509_CHECK_FLAG_NEVER_CHECK_SUBJECT, NULL) == 1 ||
           X509_check_host(certificate, rooted, 0, X509_CHECK_FLAG_NEVER_CHECK_SUBJECT, NULL) == 1;
}

static bool has_common_name(X509 *certificate, const char *name)
{
    char own[MAX_COMMON_NAME];
    int length = X509_NAME_get_text_by_NID(X509_get_subject_name(certificate), NID_commonName, own, sizeof own);
    return length > 0 && tb_str_is((tb_str){own, (size_t)length}, name);
}

/* One authority may sign for many instances. The name is checked within the handshake, because our certificate, which
 * follows, can hold an access token. */
static int verify_server(X509_STORE_CTX *check, void *context)
{
    const handshake *self = context;
    const tb_connect_info *connect_info = self->connect_info;
    if (X509_verify_cert(check) != 1)
        return 0;
    X509 *certificate = X509_STORE_CTX_get0_cert(check);
    if (connect_info->server_name && has_server_name(self->arena, certificate, connect_info->server_name))
        return 1;
    if (connect_info->common_name && has_common_name(certificate, connect_info->common_name))
        return 1;
    X509_STORE_CTX_set_error(check, X509_V_ERR_HOSTNAME_MISMATCH);
    return 0;
}

static bool configure(SSL_CTX *settings, void *context, tb_error *err)
{
    const handshake *self = context;
    certificates authorities = read_certificates(self->arena, self->connect_info->authorities);
    if (!authorities.count)
        return tb_rest_fail_malformed("it holds no certificate of the instance's authority", err);
    X509_STORE *store = SSL_CTX_get_cert_store(settings);
    TB_EACH (authority, authorities)
        X509_STORE_add_cert(store, *authority);
    X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN); /* a customer's authority may have its root elsewhere */
    SSL_CTX_set_cert_verify_callback(settings, verify_server, context);

    certificates chain = read_certificates(self->arena, self->connect_info->chain);
    bool ok = chain.count && SSL_CTX_use_certificate(settings, chain.items[0]) == 1 &&
              SSL_CTX_use_PrivateKey(settings, self->key) == 1;
    for (size_t i = 1; ok && i < chain.count; i++)
        ok = SSL_CTX_add1_chain_cert(settings, chain.items[i]) == 1;
    if (!ok)
        return tb_fail(err, TB_ERR_TOOL, "unable to use the certificate that Google gave: %s", tb_tls_problem());
    return true;
}

tb_link *tb_open_instance_link(const tb_connect_info *connect_info, int port, struct evp_pkey_st *key,
                               tb_deadline deadline, tb_error *err)
{
    tb_arena scratch = {0};
    tb_link_tls tls = {.enabled = true,
                       .skip_name_check = true, /* verify_server does that */
                       .min_version = TLS1_3_VERSION,
                       .configure = configure,
                       .context = &(handshake){&scratch, connect_info, key}};
    tb_link *link = tb_link_open(connect_info->host, port, &tls, deadline, err);
    tb_arena_release(&scratch);
    return link;
}
