/* The falkordb source. */
#include "drivers/redis/engine.h"
#include "drivers/redis/falkor.h"

#include <stdlib.h>

static const tb_field fields[] = {
    TB_FIELD(tb_falkor_source, host, "host", .required = true, .doc = "The server's name or address."),
    TB_FIELD(tb_falkor_source, port, "port", .required = true, .doc = "The server's port."),
    TB_FIELD(tb_falkor_source, redis.username, "username", .doc = "The ACL user."),
    TB_FIELD(tb_falkor_source, redis.password, "password", .doc = "The password."),
    TB_FIELD(tb_falkor_source, graph, "graph", .required = true, .doc = "The graph that tools work on."),
    TB_FIELD(tb_falkor_source, timeout_ms, "queryTimeoutMs", .doc = "After how long the server ends a query."),
    TB_STRUCT_FIELD(tb_falkor_source, redis.tls, "tls", &tb_redis_tls_shape, .doc = "Encryption."),
    {0},
};

static bool prepare(tb_source *source, tb_error *err)
{
    tb_falkor_source *config = source->config;
    if (config->port < 1 || config->port > UINT16_MAX)
        return tb_fail(err, TB_ERR_CONFIG, "\"port\" must be from 1 to %d", UINT16_MAX);
    if (config->redis.tls.skip_certificate_check && !config->redis.tls.enabled)
        return tb_fail(err, TB_ERR_CONFIG, "\"insecureSkipVerify\" has no effect unless \"tls\" is enabled");
    config->timeout_ms = TB_MAX(config->timeout_ms, 0);
    config->redis.nodes = tb_redis_nodes_new(&source->arena);
    if (!tb_redis_nodes_add(config->redis.nodes, (tb_redis_address){config->host, (int)config->port}, &(size_t){0}))
        return tb_fail(err, TB_ERR_CONFIG, "\"host\" must be a name or an address");
    return true;
}

static void *open_connection(tb_source *source, const tb_stop *stop, tb_error *err)
{
    tb_redis_session *session = tb_redis_session_open(source, stop, err);
    if (!session)
        return NULL;
    tb_falkor_connection *connection = tb_must(malloc(sizeof *connection));
    *connection = (tb_falkor_connection){.source = source, .queries = session};
    return connection;
}

static void close_connection(void *own_connection)
{
    tb_falkor_connection *connection = own_connection;
    tb_redis_session_close(connection->queries);
    if (connection->lookups)
        tb_redis_session_close(connection->lookups);
    free(connection);
}

static bool is_usable(void *connection)
{
    return tb_redis_session_is_connected(((tb_falkor_connection *)connection)->queries);
}

bool tb_falkor_command(tb_falkor_connection *connection, tb_call *call, const tb_str *words, size_t count,
                       tb_value *reply, tb_error *err)
{
    tb_resp_command command = {(tb_str *)words, count, count};
    tb_resp_reply answer;
    if (!tb_redis_session_run(connection->queries, call->arena, &command, 1, call, &answer, err))
        return false;
    if (answer.is_error)
        return tb_fail(err, TB_ERR_TOOL, "%.*s", TB_STR_ARG(answer.text));
    if (answer.is_dropped)
        return tb_fail(err, TB_ERR_TOOL, "the server's reply is far larger than maxResultBytes");
    *reply = tb_text_value(TB_JSON, answer.text);
    return true;
}

static bool ping(void *connection, tb_call *call, tb_error *err)
{
    return tb_falkor_command(connection, call, &TB_STR("PING"), 1, &(tb_value){0}, err);
}

const tb_engine tb_falkor_engine = {
    .type = "falkordb",
    .fields = fields,
    .config_size = sizeof(tb_falkor_source),
    .enforces = TB_ENFORCES_BLOCKED | TB_ENFORCES_TABLE_FORMAT,
    .prepare = prepare,
    .connect = open_connection,
    .usable = is_usable,
    .ping = ping,
    .close = close_connection,
};
