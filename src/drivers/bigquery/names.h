/* BigQuery's names in the shared model of a statement, where a schema is "project.dataset". */
#pragma once

#include "drivers/bigquery/source.h"
#include "sql/googlesql.h"
#include "sql/syntax.h"

extern const tb_sql_syntax tb_bq_syntax;

tb_str tb_bq_schema_of(tb_arena *arena, bq_dataset dataset);
bq_dataset tb_bq_dataset_of(tb_str schema);

/* Both copy the names. */
tb_table_identity tb_bq_identity(tb_arena *arena, bq_dataset dataset, tb_str table);
tb_table_identity tb_bq_identify(tb_arena *arena, const bq_source *source, tb_googlesql_name name);
