/* The fields of the source types that speak PostgreSQL's protocol. */
#pragma once

#include "connector/connector.h"
#include "drivers/postgres/options.h"
#include "engine/source.h"

typedef enum {
    TB_PG_CACHE_STATEMENT,
    TB_PG_CACHE_DESCRIBE,
    TB_PG_DESCRIBE_EXEC,
    TB_PG_EXEC,
    TB_PG_SIMPLE_PROTOCOL,
} tb_pg_exec_mode;

typedef struct {
    const char *host, *port, *user, *database;
    tb_secret password;
    tb_pairs query_params;
    tb_pg_exec_mode exec_mode;
    tb_optional_int connect_timeout;

    /* cockroachdb */
    bool is_cockroach;
    bool read_only_mode, enable_write_mode;
    int64_t max_retries, max_row_limit, timeout_seconds;
    tb_duration retry_base_delay;

    /* yugabytedb */
    const char *load_balance, *topology_keys, *topology_keys_only;

    /* cloud-sql-postgres and alloydb-postgres */
    tb_cloud_instance cloud;
    bool wants_session_lock;
    const char *_Atomic session_lock; /* the setting that new connections set to "locked", or NULL */

    /* Accepted for compatibility, and without effect. */
    bool unused_flag;
    const char *unused_text;

    /* Shared by the connections. */
    atomic_uint connections_made;
} tb_pg_config;

extern const tb_field tb_postgres_fields[], tb_cockroachdb_fields[], tb_yugabytedb_fields[];

bool tb_postgres_prepare(tb_source *source, tb_error *err);
bool tb_cockroachdb_prepare(tb_source *source, tb_error *err);

/* The options of a new connection to `host` and `port`, which are the source's own unless it has learnt of others. */
bool tb_pg_options_for(tb_arena *arena, const tb_pg_config *config, const char *host, const char *port,
                       tb_pg_options *options, tb_error *err);
