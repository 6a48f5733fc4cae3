#include "net/tls_client.h"

#include "base/system.h"
#include "build_info.h"
#include "net/address.h"
#include "net/stream.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

static bool fail_to_read(const char *what, const char *path, tb_error *err)
{
    return tb_fail(err, TB_ERR_TOOL, "unable to read %s in \"%s\": %s", what, path, tb_tls_problem());
}

static bool load_identity(SSL_CTX *settings, const tb_link_tls *tls, tb_error *err)
{
    const char *key_path = tls->key_path ? tls->key_path : tls->identity_path;
    /* With a password, even an empty one, an encrypted key fails instead of prompting. */
    SSL_CTX_set_default_passwd_cb_userdata(settings, (void *)(tls->identity_password ? tls->identity_password : ""));
    if (SSL_CTX_use_certificate_chain_file(settings, tls->identity_path) != 1)
        return fail_to_read("the client's certificate", tls->identity_path, err);
    bool is_pem = SSL_CTX_use_PrivateKey_file(settings, key_path, SSL_FILETYPE_PEM) == 1;
    if (!is_pem && SSL_CTX_use_PrivateKey_file(settings, key_path, SSL_FILETYPE_ASN1) != 1)
        return fail_to_read("the client's key", key_path, err);
    if (SSL_CTX_check_private_key(settings) != 1)
        return fail_to_read("the key of the client's certificate", key_path, err);
    return true;
}

static bool load_trust(SSL_CTX *settings, const tb_link_tls *tls, tb_error *err)
{
    SSL_CTX_set_verify(settings, SSL_VERIFY_PEER, NULL);
    if (tls->roots_path && SSL_CTX_load_verify_file(settings, tls->roots_path) != 1)
        return fail_to_read("the trusted certificates", tls->roots_path, err);
    if (!tls->roots_path && !tls->configure && SSL_CTX_set_default_verify_paths(settings) != 1)
        return tb_fail(err, TB_ERR_TOOL, "unable to read the system's trusted certificates: %s", tb_tls_problem());

    X509_STORE *store = SSL_CTX_get_cert_store(settings);
    if (tls->revoked_path && X509_STORE_load_file(store, tls->revoked_path) != 1)
        return fail_to_read("the revocation list", tls->revoked_path, err);
    if (tls->revoked_folder && X509_STORE_load_path(store, tls->revoked_folder) != 1)
        return fail_to_read("the revocation lists", tls->revoked_folder, err);
    if (tls->revoked_path || tls->revoked_folder)
        X509_STORE_set_flags(store, X509_V_FLAG_CRL_CHECK | X509_V_FLAG_CRL_CHECK_ALL);
    return true;
}

static bool configure(SSL_CTX *settings, const tb_link_tls *tls, tb_error *err)
{
    /* A writer may read in between, and its buffer may move meanwhile. */
    SSL_CTX_set_mode(settings, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_CTX_set_min_proto_version(settings, tls->min_version ? tls->min_version : TLS1_2_VERSION);
    SSL_CTX_set_max_proto_version(settings, tls->max_version);
    if (tls->protocol) {
        tb_str offer = tb_format(err->arena, "%c%s", (char)strlen(tls->protocol), tls->protocol);
        SSL_CTX_set_alpn_protos(settings, (const unsigned char *)offer.data, (unsigned)offer.len);
    }
    if (tls->identity_path && !load_identity(settings, tls, err))
        return false;
    if (!tls->skip_certificate_check && !load_trust(settings, tls, err))
        return false;
    if (!tls->configure)
        return true;
    return tls->configure(settings, tls->context, err);
}

struct ssl_st *tb_tls_client_new(const tb_link_tls *tls, const char *host, tb_error *err)
{
    if (!tb_library_load(TB_LIBRARY_SSL, err))
        return NULL;
    ERR_clear_error();
    SSL_CTX *settings = tb_must(SSL_CTX_new(TLS_client_method()));
    SSL *session = configure(settings, tls, err) ? tb_must(SSL_new(settings)) : NULL;
    SSL_CTX_free(settings);
    if (!session)
        return NULL;
    if (!tls->hide_name && !tb_is_numeric_address(host))
        SSL_set_tlsext_host_name(session, host);
    if (!tls->skip_name_check && SSL_set1_host(session, host) != 1) {
        tb_error_set(err, TB_ERR_TOOL, "unable to check the server's name: %s", tb_tls_problem());
        SSL_free(session);
        return NULL;
    }
    return session;
}

bool tb_tls_verify_peer(const struct ssl_st *session, const tb_link_tls *tls, const char *host, tb_error *err)
{
    SSL *model = tb_tls_client_new(tls, host, err);
    if (!model)
        return false;
    X509 *certificate = SSL_get0_peer_certificate(session);
    X509_STORE *trusted = SSL_CTX_get_cert_store(SSL_get_SSL_CTX(model));
    X509_STORE_CTX *check = tb_must(X509_STORE_CTX_new());
    bool is_ready = certificate && X509_STORE_CTX_init(check, trusted, certificate, SSL_get_peer_cert_chain(session)) &&
                    X509_STORE_CTX_set_default(check, "ssl_server") &&
                    X509_VERIFY_PARAM_set1(X509_STORE_CTX_get0_param(check), SSL_get0_param(model));
    bool is_verified = is_ready && X509_verify_cert(check) == 1;
    if (!is_verified)
        tb_error_set(err, TB_ERR_TOOL, "TLS failed: the server's certificate is refused: %s",
                     is_ready ? X509_verify_cert_error_string(X509_STORE_CTX_get_error(check)) : "there is none");
    X509_STORE_CTX_free(check);
    SSL_free(model);
    ERR_clear_error();
    return is_verified;
}
