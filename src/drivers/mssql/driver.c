/* The mssql and cloud-sql-mssql sources, and their tool types. */
#include "build_info.h"
#include "drivers/mssql/config.h"
#include "drivers/mssql/run.h"
#include "drivers/mssql/schema.h"
#include "drivers/mssql/session.h"
#include "engine/url_form.h"
#include "policy/pipeline.h"
#include "sql/builtins.h"
#include "tool/schema.h"
#include "tool/sql.h"

#define FIELD(member, name, ...) TB_FIELD(tb_mssql_config, member, name, __VA_ARGS__)
#define DATABASE_FIELD FIELD(database, "database", .required = true, .doc = "The database of unqualified names.")

static const tb_field mssql_fields[] = {
    FIELD(host, "host", .required = true, .doc = "The server's name or address."),
    FIELD(port, "port", .required = true, .doc = "The server's TCP port."),
    FIELD(user, "user", .required = true, .doc = "The SQL login."),
    FIELD(password, "password", .doc = "Its password."),
    DATABASE_FIELD,
    FIELD(encrypt, "encrypt", .doc = "true or strict for verified TLS, or disable. By default TLS is used unverified."),
    {0},
};

static const tb_field cloud_sql_fields[] = {TB_CLOUD_INSTANCE_FIELDS(tb_mssql_config), DATABASE_FIELD, {0}};

static bool read_encrypt(tb_mssql_config *config, tb_error *err)
{
    static const char *const spellings[] = {
        [TB_MSSQL_TLS_IF_OFFERED] = " false f no 0 optional ",
        [TB_MSSQL_TLS_VERIFIED] = " true t yes 1 mandatory ",
        [TB_MSSQL_TLS_FIRST] = " strict ",
        [TB_MSSQL_NO_TLS] = " disable ",
    };
    tb_str given = tb_str_of(config->encrypt && *config->encrypt ? config->encrypt : "false");
    for (config->tls = 0; config->tls < TB_COUNT(spellings); config->tls++)
        if (tb_word_list_has(spellings[config->tls], given))
            return true;
    return tb_fail(err, TB_ERR_CONFIG, "\"encrypt\" must be true, false, strict or disable");
}

static bool prepare(tb_source *source, tb_error *err)
{
    tb_mssql_config *config = source->config;
    config->hooks = source->hooks;
    if (config->port < 1 || config->port > UINT16_MAX)
        return tb_fail(err, TB_ERR_CONFIG, "\"port\" must be from 1 to %d", UINT16_MAX);
    if (strchr(config->host, '\\'))
        return tb_fail(err, TB_ERR_CONFIG, "\"host\" cannot name an instance; give that instance's \"port\"");
    if (strchr(config->user, '\\'))
        return tb_fail(err, TB_ERR_CONFIG, "\"user\" must be a SQL login; Windows accounts are not supported");
    return read_encrypt(config, err);
}

static bool prepare_cloud_sql(tb_source *source, tb_error *err)
{
    tb_mssql_config *config = source->config;
    config->hooks = source->hooks;
    if (!config->user || !*config->user || !tb_secret_is_given(&config->password))
        return tb_fail(err, TB_ERR_CONFIG,
                       "\"user\" and \"password\" are required, since IAM cannot sign in to SQL Server");
    return tb_connector_attach(&source->arena, TB_CLOUD_SQL_SQL_SERVER, &config->cloud, config->user, &config->password,
                               source->hooks, err);
}

static bool read_name(tb_arena *arena, const void *config, tb_str text, tb_sql_name *name)
{
    tb_sql_grammar grammar =
        tb_warehouse_grammar(TB_FAMILY_TSQL, tb_str_of(((const tb_mssql_config *)config)->database));
    grammar.folds_case = true;
    return tb_warehouse_read_entry(arena, &grammar, text, name);
}

static const tb_sql_syntax syntax = {
    .dialect = &tb_tsql_dialect,
    .read_name = read_name,
    .name_quote = '"',
    .after_table = " cross except for full group having inner intersect join left on option order outer pivot right "
                   "tablesample union unpivot where window with ",
    .session_words = " rowcount_big scope_identity ",
    .has_with_hints = true,
    .lacks_if = true,
    .has_catalogs = true,
    .types_nulls = true,
    .stores_unused_columns = true,
    .is_only_scanned = true,
    .lacks_index_hints = true,
};

/* OBJECT_ID finds a name as a statement would: in the user's schema, in dbo or in sys, and by the collation. */
static const tb_warehouse warehouse = {
    .verbs = TB_WAREHOUSE_VERBS(&syntax),
    .run = tb_mssql_run,
    .columns_query =
        "SELECT s.name, o.name, CASE WHEN o.type = 'U' AND o.is_ms_shipped = 0 THEN 1 ELSE 0 END, c.name, "
        "COALESCE(TYPE_NAME(c.system_type_id), TYPE_NAME(c.user_type_id)), c.is_hidden, DB_NAME(DB_ID(?4)) "
        "FROM {catalog}.sys.all_objects o JOIN {catalog}.sys.schemas s ON s.schema_id = o.schema_id "
        "LEFT JOIN {catalog}.sys.all_columns c ON c.object_id = o.object_id "
        "WHERE o.object_id = OBJECT_ID(?3) ORDER BY c.column_id",
    .tables_query = "SELECT s.name, o.name, CASE WHEN o.type = 'U' AND o.is_ms_shipped = 0 THEN 1 ELSE 0 END "
                    "FROM {catalog}.sys.schemas s LEFT JOIN {catalog}.sys.all_objects o ON o.schema_id = s.schema_id "
                    "AND o.type IN ('U', 'V', 'SN', 'ET') "
                    "WHERE (?1 IS NULL OR s.name = ?1) AND (?2 IS NULL OR o.name = ?2)",
    .only_server_knows_names = true,
    .planner_is_unknown = true,
};

static const tb_url_form url_form = {.schemes = TB_WORDS("mssql", "sqlserver"),
                                     .example = "mssql://USER@HOST/DATABASE",
                                     .default_port = "1433",
                                     .path = TB_WORDS("database")};

#define ENGINE(name, its_fields, its_prepare, its_url) \
    &(const tb_engine) \
    { \
        .type = (name), .library = TB_LIBRARY_SYBDB, .fields = (its_fields), .config_size = sizeof(tb_mssql_config), \
        .enforces = TB_WAREHOUSE_GUARDS, .schema = &tb_mssql_schema_reader, .url = (its_url), \
        .prepare = (its_prepare), .connect = tb_mssql_connect, .usable = tb_mssql_session_is_usable, \
        .ping = tb_mssql_ping, TB_SQL_ENGINE(&warehouse.verbs), .cancel = tb_mssql_session_cancel, \
        .sever = tb_mssql_session_sever, .close = tb_mssql_session_close \
    }

static const char *const source_types[] = {"mssql", "cloud-sql-mssql", NULL};

const tb_driver tb_mssql_driver = {
    .engines = (const tb_engine *const[]){ENGINE("mssql", mssql_fields, prepare, &url_form),
                                          ENGINE("cloud-sql-mssql", cloud_sql_fields, prepare_cloud_sql, NULL), NULL},
    .tool_types =
        (const tb_tool_type *const[]){&(const tb_tool_type)TB_SQL_TOOL("mssql-sql", source_types),
                                      &(const tb_tool_type)TB_EXECUTE_SQL_TOOL("mssql-execute-sql", source_types),
                                      TB_SCHEMA_TOOLS("mssql", source_types), NULL},
};
