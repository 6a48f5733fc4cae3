#include "drivers/bigquery/engine.h"
#include "drivers/bigquery/tools.h"
#include "tool/schema.h"

static const tb_engine *const engines[] = {&tb_bigquery_engine, NULL};

static const tb_tool_type *const tool_types[] = {
    &tb_bq_sql_tool,          &tb_bq_execute_sql_tool,  TB_SCHEMA_TOOLS("bigquery", tb_bq_source_types),
    &tb_bq_dataset_info_tool, &tb_bq_table_info_tool,   &tb_bq_forecast_tool,
    &tb_bq_contribution_tool, &tb_bq_conversation_tool, NULL,
};

const tb_driver tb_bigquery_driver = {engines, tool_types};
