/* The cassandra and scylladb sources, and their tools. */
#include "drivers/cassandra/nodes.h"
#include "drivers/cassandra/statement.h"
#include "tool/sql.h"

enum { DEFAULT_PORT = 9042, OLDEST_VERSION = 3, SPOKEN_VERSION = 4, NEWEST_VERSION = 5 };

#define COMMON_FIELDS \
    TB_FIELD(tb_cql_source, host_texts, "hosts", .required = true, \
             .doc = "Some of the nodes, each as host or host:port."), \
        TB_FIELD(tb_cql_source, keyspace, "keyspace", .doc = "The default keyspace."), \
        TB_FIELD(tb_cql_source, version, "protoVersion", .doc = "3, or else version 4 of the protocol is spoken."), \
        TB_FIELD(tb_cql_source, username, "username", .doc = "The role."), \
        TB_FIELD(tb_cql_source, password, "password", .doc = "The role's password."), \
        TB_FIELD(tb_cql_source, ca_path, "caPath", .doc = "Turns TLS on, and trusts the certificates in this file."), \
        TB_FIELD(tb_cql_source, cert_path, "certPath", .doc = "Turns TLS on, with this certificate of the client."), \
        TB_FIELD(tb_cql_source, key_path, "keyPath", .doc = "That certificate's key."), \
        TB_FIELD(tb_cql_source, verifies_host, "enableHostVerification", \
                 .doc = "Turns TLS on, and checks that a node's certificate has its name.")

static const tb_field cassandra_fields[] = {COMMON_FIELDS, {0}};

static const tb_field scylladb_fields[] = {
    COMMON_FIELDS,
    TB_FIELD(tb_cql_source, local_dc, "localDC", .doc = "The only data center to connect to."),
    TB_FIELD(tb_cql_source, keeps_to_hosts, "disableInitialHostLookup", .doc = "Connects to no node beyond hosts."),
    {0},
};

/* A variable that is set but empty means the same as no field. */
static void drop_blank_fields(tb_cql_source *config)
{
    const char **texts[] = {&config->keyspace, &config->username,  &config->local_dc,
                            &config->ca_path,  &config->cert_path, &config->key_path};
    for (size_t i = 0; i < TB_COUNT(texts); i++)
        if (*texts[i] && !**texts[i])
            *texts[i] = NULL;
}

static bool read_hosts(tb_cql_source *config, tb_arena *arena, tb_error *err)
{
    TB_EACH (text, config->host_texts) {
        tb_host host;
        if (!tb_host_parse(arena, tb_str_trim(tb_str_of(*text)), DEFAULT_PORT, &host))
            return tb_fail(err, TB_ERR_CONFIG, "each item of \"hosts\" must be host or host:port");
        TB_PUSH(arena, &config->hosts, host);
    }
    if (!config->hosts.count)
        return tb_fail(err, TB_ERR_CONFIG, "\"hosts\" must list a node");
    return true;
}

static bool prepare(tb_source *source, tb_error *err)
{
    tb_cql_source *config = source->config;
    drop_blank_fields(config);
    if (config->version && (config->version < OLDEST_VERSION || config->version > NEWEST_VERSION))
        return tb_fail(err, TB_ERR_CONFIG, "\"protoVersion\" must be 3, 4 or 5");
    if (tb_secret_is_given(&config->password) && !config->username)
        return tb_fail(err, TB_ERR_CONFIG, "\"password\" needs a \"username\"");
    if (config->key_path && !config->cert_path)
        return tb_fail(err, TB_ERR_CONFIG, "\"keyPath\" needs a \"certPath\"");
    if (config->keyspace && strchr(config->keyspace, '"'))
        return tb_fail(err, TB_ERR_CONFIG, "\"keyspace\" must be a name without quotes");
    if (config->version != OLDEST_VERSION) /* every server that has version 5 has 4 too */
        config->version = SPOKEN_VERSION;
    config->tls = (tb_link_tls){.enabled = config->ca_path || config->cert_path || config->verifies_host,
                                .skip_certificate_check = !config->ca_path && !config->verifies_host,
                                .skip_name_check = !config->verifies_host,
                                .roots_path = config->ca_path,
                                .identity_path = config->cert_path,
                                .key_path = config->key_path};
    config->peers = tb_learnt_hosts_new(&source->arena);
    return read_hosts(config, &source->arena, err);
}

static void *open_session(tb_source *source, const tb_stop *stop, tb_error *err)
{
    return tb_cql_open(source, stop, err);
}

static bool is_usable(void *session)
{
    return tb_input_is_quiet(&((tb_cql_session *)session)->input);
}

static bool ping(void *own_session, tb_call *call, tb_error *err)
{
    tb_cql_session *session = own_session;
    session->input.deadline = (tb_deadline){.stop = call->stop};
    return tb_cql_select(session, call->arena, TB_STR("SELECT key FROM system.local"), &(tb_kept_rows){0}, err);
}

static void close_session(void *session)
{
    tb_cql_close(session);
}

/* An array is bound whole, as in IN ?, so its placeholders count as literal. */
#define ENGINE(name, own_fields) \
    &(const tb_engine) \
    { \
        .type = (name), .fields = (own_fields), .config_size = sizeof(tb_cql_source), \
        .enforces = TB_ENFORCES_TABLE_FORMAT, .placeholders = TB_PLACEHOLDERS_LITERAL, .prepare = prepare, \
        .connect = open_session, .usable = is_usable, .ping = ping, .query = tb_cql_query, .close = close_session \
    }

static const tb_tool_type cassandra_tool = TB_SQL_TOOL("cassandra-cql", TB_WORDS("cassandra"));
static const tb_tool_type scylladb_tool = TB_SQL_TOOL("scylladb-cql", TB_WORDS("scylladb"));

const tb_driver tb_cassandra_driver = {
    .engines =
        (const tb_engine *const[]){ENGINE("cassandra", cassandra_fields), ENGINE("scylladb", scylladb_fields), NULL},
    .tool_types = (const tb_tool_type *const[]){&cassandra_tool, &scylladb_tool, NULL},
};
