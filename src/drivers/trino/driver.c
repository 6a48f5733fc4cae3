/* The trino source and its tool types. */
#include "base/log.h"
#include "drivers/trino/client.h"
#include "drivers/trino/schema.h"
#include "engine/url_form.h"
#include "net/origin.h"
#include "policy/pipeline.h"
#include "tool/schema.h"
#include "tool/sql.h"

enum { DEFAULT_CONNECTIONS = 10 };

#define FIELD(member, name, ...) TB_FIELD(tb_trino_config, member, name, __VA_ARGS__)

static const tb_field fields[] = {
    FIELD(host, "host", .required = true, .doc = "The coordinator's name or address."),
    FIELD(port, "port", .required = true, .doc = "Its HTTP or HTTPS port."),
    FIELD(user, "user", .doc = "The user."),
    FIELD(password, "password", .doc = "The user's password, which is sent only over TLS."),
    FIELD(catalog, "catalog", .required = true, .doc = "The catalog of names that have none."),
    FIELD(schema, "schema", .required = true, .doc = "The schema of names that have none."),
    FIELD(access_token, "accessToken", .doc = "A JWT, in place of the password."),
    FIELD(uses_kerberos, "kerberosEnabled", .doc = "Only false is supported."),
    FIELD(uses_tls, "sslEnabled", .doc = "Uses HTTPS."),
    FIELD(certificate_path, "sslCertPath", .doc = "A PEM file of the certificates to trust."),
    FIELD(certificate, "sslCert", .doc = "The text of such a file."),
    FIELD(skips_verification, "disableSslVerification", .doc = "Accepts any certificate."),
    {0},
};

static bool prepare(tb_source *source, tb_error *err)
{
    tb_trino_config *config = source->config;
    if (config->uses_kerberos)
        return tb_fail(err, TB_ERR_CONFIG, "\"kerberosEnabled\" is not supported; use \"password\" or \"accessToken\"");
    if (config->certificate_path && !*config->certificate_path)
        config->certificate_path = NULL;
    const char *origin =
        tb_origin_of(&source->arena, config->uses_tls ? "https" : "http", config->host, config->port, err);
    if (!origin)
        return false;
    config->statement_url = tb_format(&source->arena, "%s/v1/statement", origin).data;
    if (config->skips_verification)
        tb_log(TB_WARN, "source \"%s\" does not verify its server's certificate", source->name);
    return true;
}

static bool read_name(tb_arena *arena, const void *config, tb_str text, tb_sql_name *name)
{
    tb_str catalog = tb_str_lower(arena, tb_str_of(((const tb_trino_config *)config)->catalog));
    tb_sql_grammar grammar = tb_warehouse_grammar(TB_FAMILY_TRINO, catalog);
    return tb_warehouse_read_entry(arena, &grammar, text, name);
}

static const tb_sql_syntax syntax = {
    .dialect = &tb_trino_dialect,
    .read_name = read_name,
    .name_quote = '"',
    .after_table = " cross except fetch for full group having inner intersect join left limit match_recognize natural "
                   "offset on order right tablesample union using where window ",
    .lacks_if = true,
    .has_catalogs = true,
    .has_table_statement = true,
    .types_nulls = true,
    .stores_unused_columns = true,
    .is_only_scanned = true,
    .lacks_index_hints = true,
};

/* A name with $ in it is one of a connector's views of a table, such as "orders$partitions". */
#define IS_PLAIN \
    "CASE WHEN t.table_type = 'BASE TABLE' AND t.table_schema <> 'information_schema' AND " \
    "t.table_catalog NOT IN ('system', 'jmx') AND strpos(t.table_name, '$') = 0 THEN 1 ELSE 0 END"

static const tb_warehouse warehouse = {
    .verbs = TB_WAREHOUSE_VERBS(&syntax),
    .run = tb_trino_run,
    .columns_query =
        "SELECT t.table_schema, t.table_name, " IS_PLAIN ", c.column_name, c.data_type, 0, t.table_catalog "
        "FROM {catalog}.information_schema.tables t, {catalog}.information_schema.columns c "
        "WHERE t.table_schema = ?1 AND t.table_name = ?2 AND c.table_schema = ?1 AND c.table_name = ?2 "
        "ORDER BY c.ordinal_position",
    .tables_query = "SELECT t.table_schema, t.table_name, " IS_PLAIN " FROM {catalog}.information_schema.tables t "
                    "WHERE (?1 IS NULL OR t.table_schema = ?1) AND (?2 IS NULL OR t.table_name = ?2) UNION ALL "
                    "SELECT schema_name, NULL, NULL FROM {catalog}.information_schema.schemata WHERE schema_name = ?1",
};

/* A password is of no use without TLS. */
static bool add_url_defaults(tb_arena *arena, tb_str scheme, tb_url *url, tb_error *err)
{
    (void)scheme;
    (void)err;
    bool is_tls_port = url->ports.count && tb_words_index(TB_WORDS("443", "8443"), tb_str_of(url->ports.items[0])) >= 0;
    if ((is_tls_port || (url->password && *url->password)) && !tb_pairs_get(url->query, "sslEnabled").data)
        TB_PUSH(arena, &url->query, (tb_pair){"sslEnabled", TB_STR("true")});
    return true;
}

static const tb_url_form url_form = {.schemes = TB_WORDS("trino"),
                                     .example = "trino://USER@HOST:PORT/CATALOG/SCHEMA",
                                     .default_port = "8080",
                                     .path = TB_WORDS("catalog", "schema"),
                                     .adjust = add_url_defaults};

static const tb_engine engine = {
    .type = "trino",
    .fields = fields,
    .config_size = sizeof(tb_trino_config),
    .enforces = TB_WAREHOUSE_GUARDS,
    .default_max_connections = DEFAULT_CONNECTIONS,
    .schema = &tb_trino_schema_reader,
    .url = &url_form,
    .prepare = prepare,
    .connect = tb_trino_connect,
    .ping = tb_trino_ping,
    TB_SQL_ENGINE(&warehouse.verbs),
    .close = tb_trino_close,
};

static const char *const source_types[] = {"trino", NULL};
static const tb_tool_type sql_tool = TB_SQL_TOOL("trino-sql", source_types);
static const tb_tool_type execute_sql_tool = TB_EXECUTE_SQL_TOOL("trino-execute-sql", source_types);

const tb_driver tb_trino_driver = {
    .engines = (const tb_engine *const[]){&engine, NULL},
    .tool_types =
        (const tb_tool_type *const[]){&sql_tool, &execute_sql_tool, TB_SCHEMA_TOOLS("trino", source_types), NULL},
};
