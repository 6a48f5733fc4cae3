#include "drivers/neo4j/engine.h"

#include "drivers/neo4j/transaction.h"

#define COMMON_FIELDS \
    TB_FIELD(tb_neo4j_source, uri_text, "uri", .required = true, \
             .doc = "bolt://HOST:PORT, or neo4j:// to follow a cluster's routes; +s after either is TLS."), \
        TB_FIELD(tb_neo4j_source, user, "user", .required = true, .doc = "The user."), \
        TB_FIELD(tb_neo4j_source, password, "password", .doc = "The user's password.")

static const tb_field neo4j_fields[] = {
    COMMON_FIELDS,
    TB_FIELD(tb_neo4j_source, database, "database", .doc = "The database; neo4j by default."),
    {0},
};

static const tb_field arcadedb_fields[] = {
    COMMON_FIELDS,
    TB_FIELD(tb_neo4j_source, database, "database", .required = true, .doc = "The database."),
    TB_FIELD(tb_neo4j_source, http_uri, "httpUri", .doc = "Where SQL goes; by default the host of uri."),
    TB_FIELD(tb_neo4j_source, http_scheme, "httpScheme", .doc = "Without httpUri: http, the default, or https."),
    TB_FIELD(tb_neo4j_source, http_port, "httpPort", .not_negative = true, .doc = "Without httpUri: 2480 by default."),
    {0},
};

static bool is_blank(const char *text)
{
    return !text || !*text;
}

static bool prepare_neo4j(tb_source *source, tb_error *err)
{
    tb_neo4j_source *config = source->config;
    if (is_blank(config->database))
        config->database = "neo4j";
    config->routers = tb_learnt_hosts_new(&source->arena);
    return tb_bolt_uri_parse(&source->arena, tb_str_of(config->uri_text), &config->uri, err);
}

static bool prepare_arcadedb(tb_source *source, tb_error *err)
{
    enum { DEFAULT_HTTP_PORT = 2480 };
    tb_neo4j_source *config = source->config;
    config->is_arcadedb = true;
    if (!prepare_neo4j(source, err))
        return false;
    if (config->http_port > UINT16_MAX)
        return tb_fail(err, TB_ERR_CONFIG, "\"httpPort\" must be from 1 to %d", UINT16_MAX);
    if (is_blank(config->http_uri)) {
        const char *host = config->uri.host.name;
        config->http_uri = tb_format(&source->arena, strchr(host, ':') ? "%s://[%s]:%d" : "%s://%s:%d",
                                     is_blank(config->http_scheme) ? "http" : config->http_scheme, host,
                                     config->http_port ? (int)config->http_port : DEFAULT_HTTP_PORT)
                               .data;
    }
    tb_str url = tb_str_lower(&source->arena, tb_str_of(config->http_uri));
    if (!tb_str_starts(url, "http://") && !tb_str_starts(url, "https://"))
        return tb_fail(err, TB_ERR_CONFIG, "\"httpScheme\", or the scheme of \"httpUri\", must be http or https");
    return true;
}

static void *open_session(tb_source *source, const tb_stop *stop, tb_error *err)
{
    return tb_bolt_open(source, (tb_deadline){.stop = stop}, err);
}

static bool is_usable(void *session)
{
    return tb_bolt_is_usable(session);
}

static bool ping(void *session, tb_call *call, tb_error *err)
{
    return tb_bolt_select(session, call, call->arena, TB_STR("RETURN 1"), &(tb_value){0}, err);
}

static void close_session(void *session)
{
    tb_bolt_close(session);
}

#define ENGINE(name, own_fields, prepare_own) \
    { \
        .type = (name), .fields = (own_fields), .config_size = sizeof(tb_neo4j_source), \
        .enforces = TB_ENFORCES_BLOCKED | TB_ENFORCES_TABLE_FORMAT, .prepare = (prepare_own), .connect = open_session, \
        .usable = is_usable, .ping = ping, .close = close_session \
    }

const tb_engine tb_neo4j_engine = ENGINE("neo4j", neo4j_fields, prepare_neo4j);
const tb_engine tb_arcadedb_engine = ENGINE("arcadedb", arcadedb_fields, prepare_arcadedb);
