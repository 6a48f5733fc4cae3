#include "drivers/mongodb/connection.h"

#include "base/number.h"
#include "build_info.h"
#include "drivers/mongodb/documents.h"
#include "net/http_client.h"

#include <pthread.h>

enum { CONNECT_SECONDS = 30, FAREWELL_MS = 500 };

typedef struct {
    tb_secret uri;
} source_config;

static const tb_field fields[] = {
    TB_FIELD(source_config, uri, "uri", .required = true, .doc = "A mongodb:// or mongodb+srv:// connection string."),
    {0},
};

/* Upstream's driver has a pool of its own, which these options set. The library here ignores them. */
static void read_pool_options(tb_str uri, tb_pool_options *pool)
{
    tb_str options = uri, option, key;
    tb_str_next(&options, '?', &option);
    while (tb_str_next(&options, '&', &option)) {
        int64_t number;
        if (!tb_str_next(&option, '=', &key) || !tb_parse_int(option, &number) || number < 0)
            continue;
        if (tb_str_is_nocase(key, "maxIdleTimeMS"))
            pool->idle_time.nanoseconds = TB_MIN(number, TB_NEVER / TB_MILLISECOND) * TB_MILLISECOND;
        else if (tb_str_is_nocase(key, "minPoolSize"))
            pool->min_connections = (size_t)number;
    }
}

static bool prepare(tb_source *source, tb_error *err)
{
    const char *text;
    if (!tb_secret_read(&((const source_config *)source->config)->uri, &source->arena, &text, err))
        return true; /* connecting tells of the file, which a check of the configuration alone can do without */
    tb_str uri = tb_str_of(text);
    if (!tb_str_starts(uri, "mongodb://") && !tb_str_starts(uri, "mongodb+srv://"))
        return tb_fail(err, TB_ERR_CONFIG, "\"uri\" must start with mongodb:// or mongodb+srv://");
    read_pool_options(uri, &source->pool_options);
    return true;
}

/* Or else the library keeps counters in a file under /dev/shm, which outlives a killed process. It reads the variable
 * as it loads, by when threads run and the environment may no longer change. */
__attribute__((constructor)) static void disable_counters(void)
{
    setenv("MONGOC_DISABLE_SHM", "1", 0);
}

/* The library's own log would go to stdout, and may quote the URI. */
static void start_library(void)
{
    mongoc_init();
    mongoc_log_set_handler(NULL, NULL);
}

bool tb_mongo_fail(const bson_error_t *error, tb_error *err)
{
    return tb_fail(err, TB_ERR_TOOL, "%s", error->message);
}

static bool open_client(tb_mongo_connection *connection, const tb_source *source, tb_error *err)
{
    const char *text;
    if (!tb_secret_read(&((const source_config *)source->config)->uri, err->arena, &text, err))
        return false;
    mongoc_uri_t *uri = mongoc_uri_new(text);
    if (!uri) /* the library's reason may quote the password */
        return tb_fail(err, TB_ERR_TOOL, "\"uri\" is no valid MongoDB connection string");
    if (!mongoc_uri_get_appname(uri))
        mongoc_uri_set_appname(uri, tb_user_agent());
    if (!mongoc_uri_get_option_as_int32(uri, MONGOC_URI_SOCKETTIMEOUTMS, 0))
        mongoc_uri_set_option_as_int32(uri, MONGOC_URI_SOCKETTIMEOUTMS, INT32_MAX); /* queryTimeout does that job */
    mongoc_uri_set_option_as_bool(uri, MONGOC_URI_SERVERSELECTIONTRYONCE, true);    /* its waiting cannot be stopped */
    bson_error_t error;
    connection->client = mongoc_client_new_from_uri_with_error(uri, &error);
    mongoc_uri_destroy(uri);
    if (!connection->client)
        return tb_mongo_fail(&error, err);
    mongoc_client_set_error_api(connection->client, MONGOC_ERROR_API_VERSION_2);
    tb_mongo_transport_attach(&connection->transport, connection->client);
    return true;
}

static void close_client(tb_mongo_connection *connection)
{
    connection->transport.deadline = tb_deadline_within((tb_deadline){0}, FAREWELL_MS * TB_MILLISECOND);
    mongoc_client_session_destroy(connection->session);
    mongoc_client_destroy(connection->client);
}

static void close_connection(void *connection)
{
    close_client(connection);
    free(connection);
}

/* Destroys `command`. */
static bool run_command(tb_mongo_connection *connection, bson_t *command, tb_error *err)
{
    bson_error_t error;
    const mongoc_read_prefs_t *preference = mongoc_client_get_read_prefs(connection->client);
    bool ok = mongoc_client_command_simple(connection->client, "admin", command, preference, NULL, &error);
    bson_destroy(command);
    if (!ok)
        return tb_mongo_fail(&error, err);
    return true;
}

static bool round_trip(tb_mongo_connection *connection, tb_error *err)
{
    bson_t *command = bson_new();
    bson_append_int32(command, "ping", -1, 1);
    return run_command(connection, command, err);
}

static void *open_connection(tb_source *source, const tb_stop *stop, tb_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    tb_mongo_connection *connection = tb_must(calloc(1, sizeof *connection));
    connection->transport.deadline = tb_deadline_within((tb_deadline){.stop = stop}, CONNECT_SECONDS * TB_SECOND);
    if (!open_client(connection, source, err) || !round_trip(connection, err)) {
        close_connection(connection);
        return NULL;
    }
    connection->transport.failed = false;
    mongoc_session_opt_t *options = mongoc_session_opts_new();
    mongoc_session_opts_set_causal_consistency(options, false);
    if (mongoc_write_concern_is_acknowledged(mongoc_client_get_write_concern(connection->client)))
        connection->session = mongoc_client_start_session(connection->client, options, NULL);
    mongoc_session_opts_destroy(options);
    return connection;
}

bson_t *tb_mongo_begin(tb_mongo_connection *connection, tb_call *call)
{
    bson_t *options = tb_bson_new(call->arena);
    connection->transport.deadline = (tb_deadline){.stop = call->stop};
    if (connection->session)
        mongoc_client_session_append(connection->session, options, NULL);
    return options;
}

/* A server notices a hang-up only during some reads, and never during a write. */
static void kill_session(const tb_mongo_connection *connection, tb_call *call)
{
    tb_error ignored = {.arena = call->arena};
    tb_mongo_connection killer = {.transport.deadline =
                                      tb_deadline_within((tb_deadline){0}, FAREWELL_MS * TB_MILLISECOND)};
    if (open_client(&killer, call->source, &ignored)) {
        bson_t *sessions = tb_bson_new(call->arena);
        bson_t *command = bson_new();
        bson_append_document(sessions, "0", -1, mongoc_client_session_get_lsid(connection->session));
        bson_append_array(command, "killSessions", -1, sessions);
        run_command(&killer, command, &ignored);
    }
    close_client(&killer);
}

/* The library shuns a failed server for five seconds, so its client is replaced. One that got by, as with a secondary
 * down, is kept. */
void tb_mongo_end(tb_mongo_connection *connection, tb_call *call, bool succeeded)
{
    if (tb_stopped(call->stop) && connection->session)
        kill_session(connection, call);
    connection->transport.failed = tb_stopped(call->stop) || (connection->transport.failed && !succeeded);
    connection->transport.deadline.stop = NULL;
}

static bool ping(void *connection, tb_call *call, tb_error *err)
{
    tb_mongo_begin(connection, call);
    bool ok = round_trip(connection, err);
    tb_mongo_end(connection, call, ok);
    return ok;
}

static bool usable(void *connection)
{
    return tb_mongo_transport_is_sound(&((tb_mongo_connection *)connection)->transport);
}

const tb_engine tb_mongodb_engine = {
    .type = "mongodb",
    .library = TB_LIBRARY_MONGOC,
    .fields = fields,
    .config_size = sizeof(source_config),
    .prepare = prepare,
    .connect = open_connection,
    .usable = usable,
    .ping = ping,
    .close = close_connection,
};
