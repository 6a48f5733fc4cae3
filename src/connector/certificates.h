/* The connectors' key, and TLS with a certificate that is in memory. */
#pragma once

#include "net/link.h"

struct evp_pkey_st;

/* All that opening connections takes, until it expires. */
typedef struct {
    const char *host;
    const char *server_name; /* an address or a DNS name that the server's certificate has; may be NULL */
    const char *common_name; /* or else its subject has this; may be NULL */
    tb_str authorities;      /* in PEM, as the next is */
    tb_str chain;            /* ours, with the certificate first */
    int64_t token_ends_at;   /* of a token inside the certificate, by the wall clock; 0 without one */
} tb_connect_info;

/* An RSA key, which the arena frees. NULL on failure. */
struct evp_pkey_st *tb_connector_key_new(tb_arena *arena, tb_error *err);

typedef enum { TB_KEY_PKIX, TB_KEY_PKCS1 } tb_key_form;

/* In PEM, labelled RSA PUBLIC KEY in either form, as both services expect. */
tb_str tb_connector_public_key(tb_arena *arena, struct evp_pkey_st *key, tb_key_form form);

/* When the first certificate of the chain expires, by the wall clock. */
bool tb_certificate_end(tb_str chain, int64_t *ends_at, tb_error *err);

/* NULL on failure. Our certificate is shown only to the server that the connect info names. */
tb_link *tb_open_instance_link(const tb_connect_info *connect_info, int port, struct evp_pkey_st *key,
                               tb_deadline deadline, tb_error *err);
