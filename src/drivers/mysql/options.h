/* A source's fields, and what its `queryParams` come to. Those are the options of Go's MySQL driver. */
#pragma once

#include "base/zone.h"
#include "config/decode.h"
#include "connector/connector.h"

/* What sets one wire-compatible database apart. */
typedef struct {
    bool is_mysql;          /* MySQL or MariaDB */
    bool is_cloud_sql;      /* reached through Google's connector */
    bool lacks_read_only;   /* it has transactions, but no read-only ones */
    bool lacks_sessions;    /* it has neither transactions nor session variables */
    bool prefers_tls;       /* by default */
    const char *tls_domain; /* hosts under it always get verified TLS */
    const char *preference; /* a statement for each new connection, which the server may turn down */
} tb_mysql_variant;

typedef enum { TB_TLS_OFF, TB_TLS_PREFERRED, TB_TLS_UNVERIFIED, TB_TLS_VERIFIED } tb_mysql_tls;

typedef struct {
    const char *host, *port, *user, *database;
    tb_secret password;
    tb_pairs params;
    bool ssl;
    tb_cloud_instance cloud;

    const tb_mysql_variant *variant;
    const struct tb_hooks *hooks; /* the source's */
    unsigned port_number;
    tb_mysql_tls tls;
    bool allow_all_files, allow_cleartext, allow_plaintext, allow_native, allow_old;
    bool found_rows, columns_with_alias, compress, multi_statements, parse_time, reject_read_only;
    tb_duration connect_timeout, read_timeout, write_timeout;
    const char *charset, *collation;
    const tb_zone *zone; /* of dates and times; NULL: none is known */
    tb_pairs attributes;
    tb_names preparations; /* run on each new connection */
    bool always_read_only; /* one of those makes the session so */
} tb_mysql_config;

/* Fills the second half of `config` from the first. */
bool tb_mysql_read_options(tb_arena *arena, tb_mysql_config *config, bool read_only, tb_error *err);
