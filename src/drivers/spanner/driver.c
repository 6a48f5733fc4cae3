#include "drivers/spanner/engine.h"
#include "tool/schema.h"
#include "tool/sql.h"

static const char *const source_types[] = {"spanner", NULL};

static const tb_tool_type sql_tool = TB_SQL_TOOL("spanner-sql", source_types);
static const tb_tool_type execute_sql_tool = TB_EXECUTE_SQL_TOOL("spanner-execute-sql", source_types);

const tb_driver tb_spanner_driver = {
    .engines = (const tb_engine *const[]){&tb_spanner_engine, NULL},
    .tool_types =
        (const tb_tool_type *const[]){&sql_tool, &execute_sql_tool, TB_SCHEMA_TOOLS("spanner", source_types), NULL},
};
