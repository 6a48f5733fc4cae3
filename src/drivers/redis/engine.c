#include "drivers/redis/engine.h"

#include "drivers/redis/session.h"

static const tb_field tls_fields[] = {
    TB_FIELD(tb_link_tls, enabled, "enabled", .doc = "Connects over TLS."),
    TB_FIELD(tb_link_tls, skip_certificate_check, "insecureSkipVerify", .doc = "Accepts any certificate."),
    {0},
};
const tb_shape tb_redis_tls_shape = {.fields = tls_fields, .size = sizeof(tb_link_tls)};

#define COMMON_FIELDS \
    TB_FIELD(tb_redis_source, addresses, "address", .required = true, .doc = "The servers, each as host:port."), \
        TB_FIELD(tb_redis_source, username, "username", .doc = "The ACL user."), \
        TB_FIELD(tb_redis_source, password, "password", .doc = "The password."), \
        TB_FIELD(tb_redis_source, database, "database", .not_negative = true, .doc = "The database's number."), \
        TB_FIELD(tb_redis_source, use_iam, "useGCPIAM", .doc = "Logs in with a Google access token.")

static const tb_field redis_fields[] = {
    COMMON_FIELDS,
    TB_FIELD(tb_redis_source, follows_cluster, "clusterEnabled", .doc = "The servers are nodes of a cluster."),
    TB_STRUCT_FIELD(tb_redis_source, tls, "tls", &tb_redis_tls_shape, .doc = "Encryption."),
    {0},
};

static const tb_field valkey_fields[] = {
    COMMON_FIELDS,
    TB_FIELD(tb_redis_source, disable_cache, "disableCache", .doc = "Has no effect: no reply is ever cached."),
    {0},
};

static bool prepare_source(tb_source *source, tb_error *err)
{
    tb_redis_source *config = source->config;
    config->nodes = tb_redis_nodes_new(&source->arena);
    if (!config->addresses.count)
        return tb_fail(err, TB_ERR_CONFIG, "\"address\" must list a server");
    for (size_t i = 0; i < (config->follows_cluster ? config->addresses.count : 1); i++) {
        tb_redis_address address;
        size_t node;
        bool valid = tb_redis_address_parse(&source->arena, tb_str_of(config->addresses.items[i]), &address);
        if (valid && !*address.host)
            address.host = "localhost";
        if (!valid || !tb_redis_nodes_add(config->nodes, address, &node))
            return tb_fail(err, TB_ERR_CONFIG, "each item of \"address\" must be host:port");
    }
    return true;
}

static bool prepare_redis(tb_source *source, tb_error *err)
{
    tb_redis_source *config = source->config;
    if (config->follows_cluster)
        config->database = 0; /* a Redis cluster has no other, and upstream ignores the field there */
    return prepare_source(source, err);
}

static bool prepare_valkey(tb_source *source, tb_error *err)
{
    ((tb_redis_source *)source->config)->follows_cluster = true;
    return prepare_source(source, err);
}

static void *open_session(tb_source *source, const tb_stop *stop, tb_error *err)
{
    return tb_redis_session_open(source, stop, err);
}

static void close_session(void *session)
{
    tb_redis_session_close(session);
}

static bool is_usable(void *session)
{
    return tb_redis_session_is_connected(session);
}

static bool run_command(void *session, tb_call *call, const tb_str *words, size_t count, tb_str *json, tb_error *err)
{
    tb_resp_command command = {(tb_str *)words, count, count};
    tb_resp_reply reply;
    if (!tb_redis_session_run(session, call->arena, &command, 1, call, &reply, err))
        return false;
    *json = reply.text;
    if (reply.is_error)
        return tb_fail(err, TB_ERR_TOOL, "%.*s", TB_STR_ARG(reply.text));
    return true;
}

static bool ping(void *session, tb_call *call, tb_error *err)
{
    return run_command(session, call, &TB_STR("PING"), 1, &(tb_str){0}, err);
}

#define ENGINE(name, own_fields, prepare_own) \
    { \
        .type = (name), .fields = (own_fields), .config_size = sizeof(tb_redis_source), .prepare = (prepare_own), \
        .connect = open_session, .usable = is_usable, .ping = ping, .command = run_command, .close = close_session \
    }

const tb_engine tb_redis_engine = ENGINE("redis", redis_fields, prepare_redis);
const tb_engine tb_valkey_engine = ENGINE("valkey", valkey_fields, prepare_valkey);
