/* What INFORMATION_SCHEMA says that a statement's names mean. Each answer about a table is as fresh as the call. */
#pragma once

#include "engine/sql_verbs.h"
#include "schema/reader.h"

extern const tb_schema_reader tb_spanner_googlesql_schema, tb_spanner_postgres_schema;

bool tb_spanner_resolve(tb_sql_call *sql, tb_statement *statement, tb_error *err);
bool tb_spanner_find(tb_sql_call *sql, tb_table_search *search, tb_error *err);
