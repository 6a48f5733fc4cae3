/* The `mysql` source, the databases that speak its protocol, and their tool types. */
#include "build_info.h"
#include "drivers/mysql/options.h"
#include "drivers/mysql/schema.h"
#include "drivers/mysql/url.h"
#include "drivers/mysql/verbs.h"
#include "drivers/mysql/worker.h"
#include "policy/pipeline.h"
#include "tool/schema.h"
#include "tool/sql.h"

#define FIELD(member, name, ...) TB_FIELD(tb_mysql_config, member, name, __VA_ARGS__)
#define ADDRESS_AND_LOGIN(needs_login) \
    FIELD(host, "host", .required = true, .doc = "The server's name or address."), \
        FIELD(port, "port", .required = true, .doc = "The server's TCP port."), \
        FIELD(user, "user", .required = (needs_login), .doc = "The user to log in as."), \
        FIELD(password, "password", .doc = "The user's password, if there is one."), \
        FIELD(database, "database", .required = (needs_login), .doc = "The database of unqualified names.")
#define OPTIONS(name) \
    FIELD(params, name, .doc = "Options of Go's MySQL driver, such as tls; any other key sets a session variable.")

static const tb_field mysql_fields[] = {ADDRESS_AND_LOGIN(false), OPTIONS("queryParams"), {0}};
static const tb_field cloud_sql_fields[] = {
    TB_CLOUD_INSTANCE_FIELDS(tb_mysql_config),
    FIELD(database, "database", .doc = "The database of unqualified names."),
    OPTIONS("queryParams"),
    {0},
};
static const tb_field tidb_fields[] = {
    ADDRESS_AND_LOGIN(true),
    FIELD(ssl, "ssl", .doc = "Use verified TLS, as hosts of TiDB Cloud always do."),
    {0},
};
static const tb_field oceanbase_fields[] = {ADDRESS_AND_LOGIN(true), {0}};
static const tb_field singlestore_fields[] = {ADDRESS_AND_LOGIN(true), OPTIONS("connectionParams"), {0}};
static const tb_field mindsdb_fields[] = {ADDRESS_AND_LOGIN(true), {0}};

static bool prepare(tb_source *source, tb_error *err)
{
    tb_mysql_config *config = source->config;
    config->variant = source->engine->variant;
    config->hooks = source->hooks;
    if (!tb_mysql_read_options(&source->arena, config, source->is_read_only, err))
        return false;
    source->default_timeout = config->read_timeout;
    if (!config->variant->is_cloud_sql)
        return true;
    return tb_connector_attach(&source->arena, TB_CLOUD_SQL_MYSQL, &config->cloud, config->user, &config->password,
                               source->hooks, err);
}

#define GUARDS \
    (TB_ENFORCES_BLOCKED | TB_ENFORCES_CONFIRM | TB_ENFORCES_TABLES | TB_ENFORCES_FUNCTIONS | TB_ENFORCES_ROWS_AFFECTED)

#define ENGINE(name, its_kin, its_fields, its_url, its_reader, guards, ...) \
    &(const tb_engine) \
    { \
        .type = (name), .acts_as = (its_kin), .url = (its_url), .schema = (its_reader), \
        .variant = &(const tb_mysql_variant){__VA_ARGS__}, .library = TB_LIBRARY_MARIADB, .fields = (its_fields), \
        .config_size = sizeof(tb_mysql_config), .enforces = (guards) | TB_ENFORCES_TABLE_FORMAT, \
        .placeholders = TB_PLACEHOLDERS_MYSQL, .prepare = prepare, .connect = tb_mysql_worker_open, \
        .usable = tb_mysql_worker_is_usable, .ping = tb_mysql_worker_ping, TB_SQL_ENGINE(&tb_mysql_verbs), \
        .quoting = tb_mysql_worker_quoting, .cancel = tb_mysql_worker_cancel, .sever = tb_mysql_worker_sever, \
        .close = tb_mysql_worker_close \
    }

static const tb_engine *const engines[] = {
    ENGINE("mysql", NULL, mysql_fields, &tb_mysql_url, &tb_mysql_schema_reader,
           GUARDS | TB_ENFORCES_TABLE_RULES | TB_ENFORCES_PLAN_COST, .is_mysql = true),
    ENGINE("cloud-sql-mysql", "mysql", cloud_sql_fields, NULL, &tb_mysql_schema_reader,
           GUARDS | TB_ENFORCES_TABLE_RULES | TB_ENFORCES_PLAN_COST, .is_mysql = true, .is_cloud_sql = true),
    ENGINE("tidb", NULL, tidb_fields, &tb_tidb_url, &tb_mysql_schema_reader, GUARDS, .lacks_read_only = true,
           .tls_domain = ".tidbcloud.com"),
    ENGINE("oceanbase", NULL, oceanbase_fields, &tb_oceanbase_url, &tb_mysql_schema_reader, GUARDS, 0),
    ENGINE("singlestore", NULL, singlestore_fields, &tb_singlestore_url, &tb_mysql_schema_reader, GUARDS,
           .lacks_read_only = true, .prefers_tls = true, .preference = "SET vector_type_project_format = JSON"),
    ENGINE("mindsdb", NULL, mindsdb_fields, &tb_mindsdb_url, &tb_mindsdb_schema_reader, 0, .lacks_read_only = true,
           .lacks_sessions = true),
    NULL,
};

#define TOOL_TYPES(prefix, ...) \
    &(const tb_tool_type)TB_SQL_TOOL(prefix "-sql", TB_WORDS(__VA_ARGS__)), \
        &(const tb_tool_type)TB_EXECUTE_SQL_TOOL(prefix "-execute-sql", TB_WORDS(__VA_ARGS__)), \
        TB_SCHEMA_TOOLS(prefix, TB_WORDS(__VA_ARGS__))

static const tb_tool_type *const tool_types[] = {
    TOOL_TYPES("mysql", "mysql", "mindsdb", "oceanbase"),
    TOOL_TYPES("tidb", "tidb"),
    TOOL_TYPES("oceanbase", "oceanbase"),
    TOOL_TYPES("singlestore", "singlestore"),
    TOOL_TYPES("mindsdb", "mindsdb"),
    NULL,
};

const tb_driver tb_mysql_driver = {.engines = engines, .tool_types = tool_types};
