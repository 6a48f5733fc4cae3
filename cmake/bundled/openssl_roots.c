/* OpenSSL looks for certificate roots in one folder, fixed when it is built, but a bundled copy runs on systems that
 * keep them in different places. Every library that trusts "the default roots" comes through these two functions. */
#include <openssl/err.h>
#include <openssl/x509_vfy.h>
#include <stdlib.h>

/* OpenSSL's own, which obeys the two variables. */
int configured_roots_ex(X509_STORE *store, OSSL_LIB_CTX *library, const char *properties);

static int load_system_roots(X509_STORE *store, OSSL_LIB_CTX *library, const char *properties)
{
#ifdef _WIN32
    return X509_STORE_load_store_ex(store, "org.openssl.winstore:", library, properties);
#else
    static const char *const bundles[] = {
        "/etc/ssl/certs/ca-certificates.crt",                /* Debian, Ubuntu, Alpine, Arch */
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* Fedora, Red Hat, Amazon Linux */
        "/etc/ssl/ca-bundle.pem",                            /* SUSE */
        "/etc/ssl/cert.pem",                                 /* macOS */
    };
    int loaded = 0;
    ERR_set_mark();
    for (size_t i = 0; !loaded && i < sizeof bundles / sizeof *bundles; i++)
        loaded = X509_STORE_load_file_ex(store, bundles[i], library, properties);
    ERR_pop_to_mark();
    return loaded;
#endif
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the declarations are OpenSSL's */
int X509_STORE_set_default_paths_ex(X509_STORE *store, OSSL_LIB_CTX *library, const char *properties)
{
    if (!getenv("SSL_CERT_FILE") && !getenv("SSL_CERT_DIR") && load_system_roots(store, library, properties))
        return 1;
    return configured_roots_ex(store, library, properties);
}

int X509_STORE_set_default_paths(X509_STORE *store)
{
    return X509_STORE_set_default_paths_ex(store, NULL, NULL);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
