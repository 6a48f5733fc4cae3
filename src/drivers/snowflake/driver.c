/* The snowflake source and its tool types. */
#include "drivers/snowflake/query.h"
#include "drivers/snowflake/schema.h"
#include "drivers/snowflake/session.h"
#include "engine/url_form.h"
#include "net/origin.h"
#include "policy/pipeline.h"
#include "tool/schema.h"
#include "tool/sql.h"

#define FIELD(member, name, ...) TB_FIELD(tb_snowflake_config, member, name, __VA_ARGS__)

static const tb_field fields[] = {
    FIELD(account, "account", .required = true,
          .doc = "The account's identifier, such as myorg-sales or xy12345.eu-west-1."),
    FIELD(user, "user", .required = true, .doc = "The user to log in as."),
    FIELD(password, "password", .doc = "The user's password, or a programmatic access token."),
    FIELD(private_key, "privateKey", .doc = "The user's RSA key in PEM form, in place of a password."),
    FIELD(passphrase, "privateKeyPassphrase", .doc = "Opens that key, if it is encrypted."),
    FIELD(database, "database", .required = true, .doc = "The database of names that have none."),
    FIELD(schema, "schema", .required = true, .doc = "The schema of names that have none."),
    FIELD(warehouse, "warehouse", .doc = "The warehouse; by default COMPUTE_WH."),
    FIELD(role, "role", .doc = "The role; by default ACCOUNTADMIN."),
    FIELD(host, "host", .doc = "The server's name, if it does not follow from the account."),
    FIELD(port, "port", .fallback = "443", .doc = "The server's port."),
    FIELD(protocol, "protocol", .one_of = TB_WORDS("http", "https"), .fallback = "https", .doc = "The scheme."),
    {0},
};

static const char *host_of(tb_arena *arena, tb_str account)
{
    if (tb_str_contains(account, ".snowflakecomputing."))
        return account.data;
    if (tb_str_ends(account, ".us-west-2")) /* the first region, whose hosts do not name it */
        account.len -= strlen(".us-west-2");
    return tb_format(arena, "%.*s.snowflakecomputing.%s", TB_STR_ARG(account),
                     tb_str_contains(account, ".cn-") ? "cn" : "com")
        .data;
}

static bool prepare(tb_source *source, tb_error *err)
{
    tb_snowflake_config *config = source->config;
    tb_arena *arena = &source->arena;
    if (tb_secret_is_given(&config->password) == tb_secret_is_given(&config->private_key))
        return tb_fail(err, TB_ERR_CONFIG, "either \"password\" or \"privateKey\" is required, and not both");
    for (const char *c = config->account; *c; c++)
        if (!tb_is_word(*c) && *c != '-' && *c != '.')
            return tb_fail(err, TB_ERR_CONFIG, "\"account\" must be an identifier such as myorg-sales, not a URL");
    config->account_name = tb_format(arena, "%.*s", (int)strcspn(config->account, "."), config->account).data;
    if (!config->warehouse || !*config->warehouse)
        config->warehouse = "COMPUTE_WH";
    if (!config->role || !*config->role)
        config->role = "ACCOUNTADMIN";
    const char *host =
        config->host && *config->host ? config->host : host_of(arena, tb_str_lower(arena, tb_str_of(config->account)));
    config->origin = tb_origin_of(arena, config->protocol, host, config->port, err);
    return config->origin != NULL;
}

static bool read_name(tb_arena *arena, const void *config, tb_str text, tb_sql_name *name)
{
    tb_str database = tb_str_of(((const tb_snowflake_config *)config)->database);
    tb_sql_grammar grammar =
        tb_warehouse_grammar(TB_FAMILY_SNOWFLAKE, tb_warehouse_stored_name(arena, TB_FAMILY_SNOWFLAKE, database));
    return tb_warehouse_read_entry(arena, &grammar, text, name);
}

/* Inside a quoted name a backslash is ordinary, so there a doubled one gives another name, but stays inside. */
static tb_quoting quoting(void *connection)
{
    (void)connection;
    return TB_QUOTING_MYSQL;
}

static const tb_sql_syntax syntax = {
    .dialect = &tb_snowflake_dialect,
    .read_name = read_name,
    .name_quote = '"',
    .after_table = " asof at before changes connect cross except fetch for full group having inner intersect join left "
                   "limit match_condition match_recognize minus natural offset on order pivot qualify right sample "
                   "start tablesample union unpivot using where window ",
    .lacks_if = true,
    .has_catalogs = true,
    .types_nulls = true,
    .stores_unused_columns = true,
    .is_only_scanned = true,
    .lacks_index_hints = true,
};

#define IS_PLAIN "CASE WHEN t.table_type = 'BASE TABLE' THEN 1 ELSE 0 END"

static const tb_warehouse warehouse = {
    .verbs = TB_WAREHOUSE_VERBS(&syntax),
    .run = tb_snowflake_run,
    .columns_query =
        "SELECT t.table_schema, t.table_name, " IS_PLAIN " AS is_plain, c.column_name, c.data_type, 0 AS is_implicit, "
        "t.table_catalog "
        "FROM {catalog}.information_schema.tables t, {catalog}.information_schema.columns c "
        "WHERE t.table_schema = ?1 AND t.table_name = ?2 AND c.table_schema = ?1 AND c.table_name = ?2 "
        "ORDER BY c.ordinal_position",
    .tables_query =
        "SELECT t.table_schema, t.table_name, " IS_PLAIN " AS is_plain FROM {catalog}.information_schema.tables t "
        "WHERE t.table_schema = COALESCE(?1, t.table_schema) AND t.table_name = COALESCE(?2, t.table_name) UNION ALL "
        "SELECT schema_name, NULL, NULL FROM {catalog}.information_schema.schemata WHERE schema_name = ?1",
    .late_filter_words = " asof connect ",
    .planner_is_unknown = true,
};

static const tb_url_form url_form = {.schemes = TB_WORDS("snowflake"),
                                     .example = "snowflake://USER@ACCOUNT/DATABASE/SCHEMA",
                                     .host_field = "account",
                                     .path = TB_WORDS("database", "schema")};

static const tb_engine engine = {
    .type = "snowflake",
    .fields = fields,
    .config_size = sizeof(tb_snowflake_config),
    .enforces = TB_WAREHOUSE_GUARDS,
    .schema = &tb_snowflake_schema_reader,
    .url = &url_form,
    .prepare = prepare,
    .connect = tb_snowflake_connect,
    .ping = tb_snowflake_ping,
    TB_SQL_ENGINE(&warehouse.verbs),
    .quoting = quoting,
    .close = tb_snowflake_close,
};

static const char *const source_types[] = {"snowflake", NULL};
static const tb_tool_type sql_tool = TB_SQL_TOOL("snowflake-sql", source_types);
static const tb_tool_type execute_sql_tool = TB_EXECUTE_SQL_TOOL("snowflake-execute-sql", source_types);

const tb_driver tb_snowflake_driver = {
    .engines = (const tb_engine *const[]){&engine, NULL},
    .tool_types =
        (const tb_tool_type *const[]){&sql_tool, &execute_sql_tool, TB_SCHEMA_TOOLS("snowflake", source_types), NULL},
};
