#include "drivers/postgres/config.h"

#include "base/number.h"
#include "drivers/postgres/tls.h"
#include "net/http_client.h"

enum { MAX_SECONDS = 1000000000 };

static const char *const exec_modes[] = {
    "cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol", NULL};

#define FIELD(...) TB_FIELD(tb_pg_config, __VA_ARGS__)

#define ADDRESS_FIELDS \
    FIELD(host, "host", .required = true, .doc = "The server's name or address, or the folder of its socket."), \
        FIELD(port, "port", .required = true, .doc = "The server's port."), \
        FIELD(user, "user", .required = true, .doc = "The role to log in as."), \
        FIELD(password, "password", .doc = "That role's password, if it needs one that is in no password file."), \
        FIELD(database, "database", .required = true, .doc = "The database to use.")

#define QUERY_PARAMS_FIELD \
    FIELD(query_params, "queryParams", .doc = "Options of libpq, such as sslmode, and settings, such as search_path.")

#define UNUSED_FIELD(member, name) FIELD(member, name, .doc = "Accepted for compatibility; it has no effect.")

const tb_field tb_postgres_fields[] = {
    ADDRESS_FIELDS,
    QUERY_PARAMS_FIELD,
    FIELD(exec_mode, "queryExecMode", .one_of = exec_modes,
          .doc = "Any mode but cache_statement keeps no prepared statements, as poolers may require."),
    FIELD(connect_timeout, "connectTimeout",
          .doc = "The seconds that connecting to each address may take; 10 by default."),
    {0},
};

const tb_field tb_cockroachdb_fields[] = {
    ADDRESS_FIELDS,
    QUERY_PARAMS_FIELD,
    FIELD(max_retries, "maxRetries", .fallback = "5", .not_negative = true,
          .doc = "How often the first connection is tried again."),
    FIELD(retry_base_delay, "retryBaseDelay", .fallback = "500ms", .doc = "The first pause between tries; it doubles."),
    FIELD(read_only_mode, "readOnlyMode", .fallback = "true", .doc = "Runs each call in a read-only transaction."),
    FIELD(enable_write_mode, "enableWriteMode", .doc = "Turns readOnlyMode off."),
    FIELD(max_row_limit, "maxRowLimit", .fallback = "1000",
          .doc = "The most rows of a query that has no LIMIT; 0 for no limit."),
    FIELD(timeout_seconds, "queryTimeoutSec", .fallback = "30", .doc = "The default of queryTimeout; 0 for none."),
    UNUSED_FIELD(unused_flag, "enableTelemetry"),
    UNUSED_FIELD(unused_flag, "telemetryVerbose"),
    UNUSED_FIELD(unused_text, "clusterID"),
    {0},
};

const tb_field tb_yugabytedb_fields[] = {
    ADDRESS_FIELDS,
    FIELD(load_balance, "loadBalance", .doc = "If true, connections go to the cluster's servers in turn."),
    FIELD(topology_keys, "topologyKeys", .doc = "The places to prefer, as cloud.region.zone[:rank], with commas."),
    FIELD(topology_keys_only, "fallbackToTopologyKeysOnly", .doc = "If true, no server in another place is used."),
    UNUSED_FIELD(unused_text, "ybServersRefreshInterval"),
    UNUSED_FIELD(unused_text, "failedHostReconnectDelaySecs"),
    {0},
};

static bool read_count(const tb_pg_config *config, const char *key, int64_t *count, tb_error *err)
{
    tb_str text = tb_pairs_get(config->query_params, key);
    if (text.data && (!tb_parse_int(text, count) || *count < 0))
        return tb_fail(err, TB_ERR_CONFIG, "\"queryParams\": \"%s\" must be a whole number", key);
    return true;
}

/* Each connection reads the options anew, since files may change. A fault in them should show at load, though. */
static bool check_options(const tb_source *source, tb_error *err)
{
    const tb_pg_config *config = source->config;
    tb_arena scratch = {0};
    tb_pg_options options;
    bool ok = tb_pg_options_for(&scratch, config, config->host, config->port, &options, err);
    if (ok && !source->has_unknown_fields)
        tb_pg_warn_of_missing_files(source->name, &options);
    tb_arena_release(&scratch);
    return ok;
}

/* Upstream's spelling of maxConnections. Of the two, the lower counts. */
static bool read_pool_size(tb_source *source, tb_error *err)
{
    int64_t size = 0;
    if (!read_count(source->config, "pool_max_conns", &size, err))
        return false;
    if (size)
        tb_source_wish_connections(source, size);
    return true;
}

static bool read_duration(const tb_pg_config *config, const char *key, tb_duration *duration, tb_error *err)
{
    tb_str text = tb_pairs_get(config->query_params, key);
    if (text.data && !tb_parse_duration(text, duration))
        return tb_fail(err, TB_ERR_CONFIG, "\"queryParams\": \"%s\" must be a duration such as 30s or 1h30m", key);
    return true;
}

/* The keys of upstream's pool, pgxpool. */
static bool read_pool_options(const tb_pg_config *config, tb_pool_options *options, tb_error *err)
{
    int64_t min_connections = 0;
    if (!read_count(config, "pool_min_conns", &min_connections, err))
        return false;
    options->min_connections = (size_t)min_connections;
    return read_duration(config, "pool_max_conn_idle_time", &options->idle_time, err) &&
           read_duration(config, "pool_max_conn_lifetime", &options->lifetime, err);
}

bool tb_postgres_prepare(tb_source *source, tb_error *err)
{
    tb_pg_config *config = source->config;
    if (config->connect_timeout.given && config->connect_timeout.value < 1)
        return tb_fail(err, TB_ERR_CONFIG, "\"connectTimeout\" must be at least 1");
    if (!check_options(source, err) || !read_pool_size(source, err))
        return false;
    int mode = tb_words_index(exec_modes, tb_pairs_get(config->query_params, "default_query_exec_mode"));
    if (mode >= 0 && config->exec_mode == TB_PG_CACHE_STATEMENT)
        config->exec_mode = (tb_pg_exec_mode)mode;
    return read_pool_options(config, &source->pool_options, err);
}

bool tb_cockroachdb_prepare(tb_source *source, tb_error *err)
{
    tb_pg_config *config = source->config;
    config->is_cockroach = true;
    config->read_only_mode &= !config->enable_write_mode;

    if (config->timeout_seconds > 0)
        source->default_timeout.nanoseconds = TB_MIN(config->timeout_seconds, MAX_SECONDS) * TB_SECOND;
    return tb_postgres_prepare(source, err);
}

/* Upstream's driver reads these itself; they are no settings of the server. */
static bool is_driver_option(const char *key)
{
    const char *const *statement_options =
        TB_WORDS("default_query_exec_mode", "statement_cache_capacity", "description_cache_capacity");
    return tb_str_starts(tb_str_of(key), "pool_") || tb_words_index(statement_options, tb_str_of(key)) >= 0;
}

bool tb_pg_options_for(tb_arena *arena, const tb_pg_config *config, const char *host, const char *port,
                       tb_pg_options *options, tb_error *err)
{
    const tb_pair fields[] = {
        {"host", tb_str_of(host)},
        {"port", tb_str_of(port)},
        {"user", tb_str_of(config->user)},
        {"password", tb_str_of(config->password.text)}, /* one in a file is read when dialling */
        {"dbname", tb_str_of(config->database)},
        {"application_name", tb_str_of(tb_user_agent())},
    };
    tb_pairs given = {0};
    for (size_t i = 0; i < TB_COUNT(fields); i++)
        if (fields[i].value.len)
            TB_PUSH(arena, &given, fields[i]);
    TB_EACH (param, config->query_params)
        if (!is_driver_option(param->name))
            TB_PUSH(arena, &given, *param);
    const char *session_lock = config->session_lock;
    if (session_lock)
        TB_PUSH(arena, &given, (tb_pair){session_lock, TB_STR("locked")});
    if (config->connect_timeout.given)
        TB_PUSH(arena, &given,
                (tb_pair){"connect_timeout", tb_format(arena, "%lld", (long long)config->connect_timeout.value)});
    return tb_pg_read_options(arena, given, options, err);
}
