/* bigquery-execute-sql, whose SQL is a model's, and bigquery-sql, whose SQL is the operator's. */
#include "drivers/bigquery/tools.h"
#include "tool/sql.h"

static bool prepare_sql(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    tool->absent = tool->source->is_read_only && tool->annotations.read_only != TB_HINT_TRUE;
    return tb_sql_tool_prepare(tool, arena, err);
}

const tb_tool_type tb_bq_execute_sql_tool = TB_EXECUTE_SQL_TOOL("bigquery-execute-sql", tb_bq_source_types);
const tb_tool_type tb_bq_sql_tool = TB_SQL_TOOL_PREPARED_BY("bigquery-sql", tb_bq_source_types, prepare_sql);
