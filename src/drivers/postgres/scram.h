/* A client's side of SCRAM-SHA-256 (RFC 5802 and 7677). No I/O. */
#pragma once

#include "base/error.h"

enum { TB_PG_SCRAM_KEY_SIZE = 32, TB_PG_SCRAM_MAX_ITERATIONS = 1000000 };

typedef struct {
    tb_arena *arena;
    const char *user;  /* PostgreSQL takes the name from the start-up message, so this is "" */
    const char *nonce; /* printable, without a comma */
    tb_str binding;    /* the hash of the server's certificate, to bind to its TLS session; or absent */
    bool could_bind;   /* it would have, had the server offered that. A server that did notices the downgrade */

    unsigned char server_signature[TB_PG_SCRAM_KEY_SIZE]; /* private */
} tb_pg_scram;

typedef struct {
    tb_str message, nonce, salt;
    int iterations;
} tb_pg_scram_challenge;

/* The four messages, in order. The password has been through tb_pg_saslprep. */
tb_str tb_pg_scram_first(const tb_pg_scram *scram);
bool tb_pg_scram_read_challenge(const tb_pg_scram *scram, tb_str message, tb_pg_scram_challenge *challenge,
                                tb_error *err);
bool tb_pg_scram_prove(tb_pg_scram *scram, const tb_pg_scram_challenge *challenge, const char *password, tb_str *proof,
                       tb_error *err);
bool tb_pg_scram_check_server(const tb_pg_scram *scram, tb_str message, tb_error *err);

/* The password in the form that the server hashed (RFC 4013). One that has no such form stays as it is. */
const char *tb_pg_saslprep(tb_arena *arena, const char *password);
