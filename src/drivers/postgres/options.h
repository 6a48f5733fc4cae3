/* What libpq's connection options come to. A demand that cannot be met is an error here, and so at load. */
#pragma once

#include "drivers/postgres/option_texts.h"
#include "net/hooks.h"

typedef enum {
    TB_PG_SSL_DISABLE,
    TB_PG_SSL_ALLOW,
    TB_PG_SSL_PREFER,
    TB_PG_SSL_REQUIRE,
    TB_PG_SSL_VERIFY_CA,
    TB_PG_SSL_VERIFY_FULL,
} tb_pg_sslmode;

typedef enum { TB_PG_NEVER, TB_PG_IF_POSSIBLE, TB_PG_ALWAYS } tb_pg_demand;

typedef enum {
    TB_PG_ANY_SERVER,
    TB_PG_READ_WRITE,
    TB_PG_READ_ONLY,
    TB_PG_PRIMARY,
    TB_PG_STANDBY,
    TB_PG_PREFER_STANDBY,
} tb_pg_target;

typedef enum {
    TB_PG_AUTH_NONE,
    TB_PG_AUTH_PASSWORD,
    TB_PG_AUTH_MD5,
    TB_PG_AUTH_SCRAM,
    TB_PG_AUTH_GSS,
    TB_PG_AUTH_SSPI,
    TB_PG_AUTH_OAUTH,
} tb_pg_auth_method;

extern const char *const tb_pg_auth_method_names[]; /* as require_auth has them */

typedef struct {
    tb_pg_option_texts texts; /* with the defaults of user, dbname and krbsrvname filled in */

    int64_t timeout; /* for each address, in nanoseconds */
    tb_keepalive keepalive;
    bool shuffles_hosts;
    tb_pg_target target;

    tb_pg_sslmode sslmode;
    bool starts_with_tls; /* sslnegotiation=direct */
    bool sends_name;
    int min_tls_version, max_tls_version;
    tb_pg_demand client_certificate, channel_binding;

    unsigned auth_methods; /* a bit for each that is allowed */
    bool delegates;
} tb_pg_options;

/* `given` is as for tb_pg_gather_options. It reads the service file. */
bool tb_pg_read_options(tb_arena *arena, tb_pairs given, tb_pg_options *options, tb_error *err);

typedef TB_VEC(tb_host) tb_pg_hosts;

/* Pairs up the lists in host, hostaddr and port. A socket's folder becomes its path. */
bool tb_pg_list_hosts(tb_arena *arena, const tb_pg_options *options, tb_pg_hosts *hosts, tb_error *err);

/* From the password file, or NULL. */
const char *tb_pg_stored_password(tb_arena *arena, const tb_pg_options *options, const tb_host *host, const char *user);
