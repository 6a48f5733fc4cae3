/* What a client asks of TLS. */
#pragma once

#include "base/error.h"

struct ssl_ctx_st;

typedef struct {
    bool enabled;
    bool skip_certificate_check, skip_name_check;
    const char *roots_path;                    /* NULL: the system's */
    const char *revoked_path, *revoked_folder; /* revocation lists; with either, every issuer needs one */

    const char *identity_path; /* a client's certificate chain in PEM, or NULL */
    const char *key_path;      /* its key in PEM or DER; NULL: in the same file */
    const char *identity_password;

    int min_version, max_version; /* as on the wire, such as 0x0303; by default TLS 1.2 and later */
    bool hide_name;               /* send no server name (SNI) */
    const char *protocol;         /* to offer by ALPN, or NULL */

    /* Optional. Adds what is not in files, such as a short-lived certificate that a dial hook has fetched. The
     * system's roots are then trusted only if it loads them. */
    bool (*configure)(struct ssl_ctx_st *settings, void *context, tb_error *err);
    void *context;
} tb_link_tls;

/* A session that is ready for its handshake with `host`. NULL on failure. The files are read each time, so a renewed
 * certificate takes effect with the next connection. */
struct ssl_st *tb_tls_client_new(const tb_link_tls *tls, const char *host, tb_error *err);

/* Checks the server of a session that a library has set up, as a link's would be checked. */
bool tb_tls_verify_peer(const struct ssl_st *session, const tb_link_tls *tls, const char *host, tb_error *err);
