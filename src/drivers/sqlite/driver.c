/* The `sqlite` source and its tool types. */
#include "base/encoding.h"
#include "drivers/sqlite/connection.h"
#include "drivers/sqlite/schema.h"
#include "drivers/sqlite/verbs.h"
#include "engine/url_form.h"
#include "policy/pipeline.h"
#include "tool/schema.h"
#include "tool/sql.h"

#include <errno.h>
#include <unistd.h>

static const tb_field fields[] = {
    TB_FIELD(tb_sqlite_config, database, "database", .required = true,
             .doc = "A file's path, :memory:, or a file: URI; ?_pragma=name(value) sets a pragma."),
    {0},
};

static const tb_url_form url = {
    .schemes = TB_WORDS("sqlite"), .example = "sqlite:FILE", .path = TB_WORDS("database"), .names_file = true};

static bool read_options(tb_arena *arena, tb_sqlite_config *config, tb_str options, tb_error *err)
{
    for (tb_str option; tb_str_next(&options, '&', &option);) {
        if (!tb_url_decode(arena, option, TB_URL_QUERY, &option))
            return tb_fail(err, TB_ERR_CONFIG, "\"database\" has a malformed %% escape after its \"?\"");
        config->is_private |= tb_str_is(option, "mode=memory") || tb_str_is(option, "vfs=memdb");
        if (tb_str_skip(&option, "_pragma="))
            TB_PUSH(arena, &config->pragmas, tb_format(arena, "PRAGMA %.*s", TB_STR_ARG(option)).data);
    }
    return true;
}

static void close_only_connection(void *resource)
{
    tb_sqlite_config *config = resource;
    if (config->only_connection)
        tb_sqlite_close(config->only_connection);
}

static bool check_exists(tb_arena *arena, tb_str path, bool is_uri, tb_error *err)
{
    tb_str decoded;
    if (is_uri && !tb_str_skip(&path, "//localhost"))
        tb_str_skip(&path, "//");
    if (is_uri && tb_url_decode(arena, path, TB_URL_PATH, &decoded))
        path = decoded;
    if (access(tb_str_copy(arena, path).data, F_OK) != 0 && errno == ENOENT)
        return tb_fail(err, TB_ERR_CONFIG, "the file \"%.*s\" does not exist", TB_STR_ARG(path));
    return true;
}

static bool prepare(tb_source *source, tb_error *err)
{
    tb_sqlite_config *config = source->config;
    tb_str options = tb_str_of(config->database), path;
    tb_str_next(&options, '?', &path);
    bool is_uri = tb_str_skip(&path, "file:");
    config->location = is_uri ? config->database : tb_str_copy(&source->arena, path).data;
    config->is_private = !path.len || tb_str_is(path, ":memory:");
    if (!read_options(&source->arena, config, options, err))
        return false;
    /* Calls may rely on an earlier one's ATTACH, PRAGMA or temporary table, and there is no server to spare. */
    source->pool_options.min_connections = 1;
    source->pool_options.lifetime = (tb_duration){0};
    if (config->is_private) {
        source->max_connections = 1;
        tb_arena_defer(&source->arena, close_only_connection, config);
    }
    if (config->is_private || !source->must_exist)
        return true;
    return check_exists(&source->arena, path, is_uri, err);
}

/* Opening reads nothing, and so succeeds on any file. One that is only busy may still be a database. */
static bool is_database(tb_sqlite *connection, const tb_stop *stop, tb_error *err)
{
    tb_sqlite_heap_enter(&connection->heap, 0, stop);
    int code = sqlite3_exec(connection->db, "PRAGMA schema_version", NULL, NULL, NULL);
    tb_sqlite_heap_leave(&connection->heap);
    if (code == SQLITE_NOTADB)
        return tb_fail(err, TB_ERR_TOOL, "the file is not a SQLite database");
    return true;
}

static void *open_connection(tb_source *source, const tb_stop *stop, tb_error *err)
{
    tb_sqlite_config *config = source->config;
    if (config->only_connection)
        return config->only_connection;
    tb_sqlite *connection = tb_sqlite_open(config, source->is_read_only, stop, err);
    if (connection && source->must_exist && !is_database(connection, stop, err)) {
        tb_sqlite_close(connection);
        return NULL;
    }
    if (connection && config->is_private) {
        connection->outlives_workers = true;
        config->only_connection = connection;
    }
    return connection;
}

static void close_connection(void *connection)
{
    if (!((tb_sqlite *)connection)->outlives_workers)
        tb_sqlite_close(connection);
}

/* With a replaced LIKE no index serves a prefix, so the connection goes unless something would be lost with it. */
static bool is_usable(void *resource)
{
    const tb_sqlite *connection = resource;
    return sqlite3_get_autocommit(connection->db) &&
           (!connection->replaced_like || connection->outlives_workers || tb_sqlite_has_other_databases(connection));
}

static bool ping(void *connection, tb_call *call, tb_error *err)
{
    tb_sqlite_enter(connection, call);
    bool ok = tb_sqlite_exec(connection, "PRAGMA schema_version", err);
    tb_sqlite_leave(connection);
    return ok;
}

static void cancel(void *connection)
{
    tb_sqlite_interrupt(connection);
}

static const tb_engine engine = {
    .type = "sqlite",
    .fields = fields,
    .url = &url,
    .schema = &tb_sqlite_schema_reader,
    .config_size = sizeof(tb_sqlite_config),
    .enforces = TB_ENFORCES_BLOCKED | TB_ENFORCES_CONFIRM | TB_ENFORCES_TABLES | TB_ENFORCES_FUNCTIONS |
                TB_ENFORCES_TABLE_RULES | TB_ENFORCES_ROWS_AFFECTED | TB_ENFORCES_TABLE_FORMAT,
    .placeholders = TB_PLACEHOLDERS_SQLITE,
    .prepare = prepare,
    .connect = open_connection,
    .usable = is_usable,
    .ping = ping,
    TB_SQL_ENGINE(&tb_sqlite_verbs),
    .cancel = cancel,
    .close = close_connection,
};

static const char *const source_types[] = {"sqlite", NULL};
static const tb_tool_type sql_tool = TB_SQL_TOOL("sqlite-sql", source_types);
static const tb_tool_type execute_sql_tool = TB_EXECUTE_SQL_TOOL("sqlite-execute-sql", source_types);

const tb_driver tb_sqlite_driver = {
    .engines = (const tb_engine *const[]){&engine, NULL},
    .tool_types =
        (const tb_tool_type *const[]){&sql_tool, &execute_sql_tool, TB_SCHEMA_TOOLS("sqlite", source_types), NULL},
};
