#include "tool/tool.h"

extern const tb_engine tb_firestore_engine, tb_bigtable_engine;
extern const tb_engine tb_dataplex_engine, tb_datalineage_engine, tb_dataproc_engine, tb_serverless_spark_engine;
extern const tb_engine tb_cloud_sql_admin_engine, tb_alloydb_admin_engine, tb_cloud_monitoring_engine,
    tb_cloud_logging_engine, tb_database_insights_engine, tb_cloud_healthcare_engine, tb_cloud_storage_engine;
extern const tb_engine tb_gemini_data_analytics_engine;

static const tb_engine *const engines[] = {
    &tb_gemini_data_analytics_engine,
    &tb_cloud_sql_admin_engine,
    &tb_alloydb_admin_engine,
    &tb_cloud_monitoring_engine,
    &tb_cloud_logging_engine,
    &tb_database_insights_engine,
    &tb_cloud_healthcare_engine,
    &tb_cloud_storage_engine,
    &tb_firestore_engine,
    &tb_bigtable_engine,
    &tb_dataplex_engine,
    &tb_datalineage_engine,
    &tb_dataproc_engine,
    &tb_serverless_spark_engine,
    NULL,
};

extern const tb_tool_type tb_bigtable_sql_tool, tb_dataform_compile_tool;

static const tb_tool_type *const tool_types[] = {&tb_bigtable_sql_tool, &tb_dataform_compile_tool, NULL};

const tb_driver tb_hosted_driver = {engines, tool_types};
