/* The two tool types that every SQL engine shares. A driver declares them as rows:
 *     static const tb_tool_type sql_tool = TB_SQL_TOOL("sqlite-sql", source_types);
 *
 * Beside `statement`, `parameters` and `templateParameters`, a *-sql tool has these fields for catalogue queries:
 *   limitedBy: NAME           that parameter is the statement's LIMIT, and a result that it cuts is marked as cut
 *   bindAllowedTables: true   binds one more placeholder, as "tool/catalogue_values.h" describes
 *   bindTableRules: true      and another after that. Without it such a query cannot be served under table rules
 *   resultShape: value        the first cell is the whole result; text that is JSON is embedded
 *   errorIfEmpty: TEXT        a statement that finds no row and changes none gives this error
 *   reachesAnyTable: true     see tb_sql_tool_fit_any_table */
#pragma once

#include "template/template.h"
#include "tool/tool.h"

typedef struct {
    tb_str statement;
    tb_params params, template_params;
    bool bind_allowed_tables, bind_table_rules, reaches_any_table;
    const char *result_shape, *limited_by, *error_if_empty;

    const tb_template *template; /* NULL for plain text */
    const char *misplaced;       /* advice on a placeholder that stands for a name; usually NULL */
    tb_str template_fault;
    tb_params bound;
    TB_VEC(tb_value) policy_values; /* of those in `bound` that follow `params` */
    atomic_bool known_read;
} tb_sql_tool_config;

extern const tb_field tb_sql_tool_fields[];
bool tb_sql_tool_prepare(tb_tool *tool, tb_arena *arena, tb_error *err);
bool tb_sql_tool_run(const tb_tool *tool, void *connection, tb_call *call, tb_error *err);
bool tb_sql_tool_check(const tb_tool *tool, void *connection, tb_call *call, tb_error *err);

/* For a fixed statement whose arguments can make it reach any table. Where the source has a list of tables or table
 * rules the tool is `absent`, and any of its own are an error. */
bool tb_sql_tool_fit_any_table(tb_tool *tool, tb_error *err);

bool tb_execute_sql_tool_prepare(tb_tool *tool, tb_arena *arena, tb_error *err);
bool tb_execute_sql_tool_run(const tb_tool *tool, void *connection, tb_call *call, tb_error *err);

#define TB_SQL_TOOL(type_name, sources) TB_SQL_TOOL_PREPARED_BY(type_name, sources, tb_sql_tool_prepare)
#define TB_SQL_TOOL_PREPARED_BY(type_name, sources, its_prepare) \
    { \
        .name = (type_name), .source_types = (sources), .fields = tb_sql_tool_fields, \
        .config_size = sizeof(tb_sql_tool_config), .prepare = (its_prepare), .run = tb_sql_tool_run, \
        .check = tb_sql_tool_check \
    }

#define TB_EXECUTE_SQL_TOOL(type_name, sources) \
    { \
        .name = (type_name), .source_types = (sources), .prepare = tb_execute_sql_tool_prepare, \
        .run = tb_execute_sql_tool_run \
    }
