#include "tool/tool.h"

extern const tb_engine tb_firestore_engine;
extern const tb_engine tb_dataplex_engine, tb_datalineage_engine, tb_dataproc_engine, tb_serverless_spark_engine;

static const tb_engine *const engines[] = {
    &tb_firestore_engine, &tb_dataplex_engine,         &tb_datalineage_engine,
    &tb_dataproc_engine,  &tb_serverless_spark_engine, NULL,
};

static const tb_tool_type *const tool_types[] = {NULL};

const tb_driver tb_hosted_driver = {engines, tool_types};
