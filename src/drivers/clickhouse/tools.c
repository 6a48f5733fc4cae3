/* The clickhouse tool types. */
#include "drivers/clickhouse/source.h"
#include "drivers/clickhouse/statement.h"
#include "param/decode.h"
#include "tool/catalogue_values.h"
#include "tool/schema.h"
#include "tool/sql.h"

typedef struct {
    tb_params params;
} list_config;

static const tb_field list_fields[] = {
    TB_FIELD_AS(list_config, params, "parameters", &tb_params_field, .doc = "Accepted as upstream does, and unused."),
    {0},
};

static bool prepare_list_databases(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    (void)err;
    tb_tool_add_params(tool, arena, ((const list_config *)tool->config)->params);
    return true;
}

static bool list_databases(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    (void)tool;
    return tb_clickhouse_engine.query(connection, call, &(tb_query){.sql = TB_STR("SHOW DATABASES")}, err);
}

static bool prepare_list_tables(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    (void)err;
    tb_param database = {
        .name = "database", .description = "The database to list tables from.", .type = TB_PARAM_STRING};
    tb_tool_add_params(tool, arena, (tb_params){&database, 1, 1});
    return true;
}

/* The first statement makes an unknown database an error, rather than an empty list. */
static bool list_tables(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    tb_param params[] = {{.name = "database"}, {.name = "allowedTables"}};
    tb_value values[] = {*tb_call_argument(call, "database"), tb_allowed_tables_array(call->arena, tool)};
    const char *condition = "";
    if (values[1].type == TB_ARRAY) {
        tb_array_add(call->arena, &values[1], tb_string(TB_STR(""))); /* older servers take no empty array */
        condition = "AND (has($2, concat(database, '.', name)) OR has($2, concat(database, '.*')) OR "
                    "(database = currentDatabase() AND has($2, name)))";
    }
    tb_query list = {.sql = tb_format(call->arena,
                                      "SELECT name, database FROM system.tables WHERE database = $1 %s ORDER BY name",
                                      condition),
                     .params = {params, TB_COUNT(params), 0},
                     .values = values};
    tb_buf probe = tb_buf_new(call->arena, TB_NO_LIMIT);
    tb_buf_add_text(&probe, "SHOW TABLES FROM ");
    tb_clickhouse_add_quoted(&probe, tb_as_str(list.values), '`');
    tb_buf_add_text(&probe, " LIKE '/'");
    if (!tb_clickhouse_engine.query(connection, call, &(tb_query){.sql = tb_buf_str(&probe)}, err))
        return false;
    call->result.options.grouping = TB_ROWS_IN_ARRAY; /* as upstream gives them */
    return tb_clickhouse_engine.query(connection, call, &list, err);
}

static const char *const source_types[] = {"clickhouse", NULL};
static const tb_tool_type sql_tool = TB_SQL_TOOL("clickhouse-sql", source_types);

static const tb_tool_type execute_sql_tool = {
    .name = "clickhouse-execute-sql",
    .source_types = source_types,
    .prepare = tb_execute_sql_tool_prepare,
    .run = tb_execute_sql_tool_run,
};

static const tb_tool_type list_databases_tool = {
    .name = "clickhouse-list-databases",
    .source_types = source_types,
    .fields = list_fields,
    .config_size = sizeof(list_config),
    .only_reads = true,
    .prepare = prepare_list_databases,
    .run = list_databases,
};

static const tb_tool_type list_tables_tool = {
    .name = "clickhouse-list-tables",
    .source_types = source_types,
    .fields = list_fields,
    .config_size = sizeof(list_config),
    .only_reads = true,
    .prepare = prepare_list_tables,
    .run = list_tables,
};

const tb_driver tb_clickhouse_driver = {
    .engines = (const tb_engine *const[]){&tb_clickhouse_engine, NULL},
    .tool_types = (const tb_tool_type *const[]){&sql_tool, &execute_sql_tool, &list_databases_tool, &list_tables_tool,
                                                TB_SCHEMA_TOOLS("clickhouse", source_types), NULL},
};
