/* The tool types of BigQuery, and what they share. */
#pragma once

#include "drivers/bigquery/source.h"
#include "tool/tool.h"

extern const char *const tb_bq_source_types[];

extern const tb_tool_type tb_bq_sql_tool, tb_bq_execute_sql_tool, tb_bq_dataset_info_tool, tb_bq_table_info_tool,
    tb_bq_forecast_tool, tb_bq_contribution_tool, tb_bq_conversation_tool;

void tb_bq_add_param(tb_tool *tool, tb_arena *arena, tb_param param);
void tb_bq_add_text_param(tb_tool *tool, tb_arena *arena, const char *name, const char *description); /* required */
void tb_bq_add_count_param(tb_tool *tool, tb_arena *arena, const char *name, const char *description, int fallback);

/* An array of strings that is empty by default. */
void tb_bq_add_list_param(tb_tool *tool, tb_arena *arena, const char *name, const char *description,
                          const tb_param *items);

static inline tb_str bq_text_argument(const tb_call *call, const char *name)
{
    return tb_as_str(tb_call_argument(call, name));
}
