/* Runs the statements of a tb_schema_reader, and turns their rows into tables. */
#pragma once

#include "base/map.h"
#include "schema/reader.h"

/* For a map of tables. */
tb_str tb_schema_key_of(tb_arena *arena, tb_sql_name name);

bool tb_schema_list_by_sql(tb_schema_request *request, tb_schema_tables *tables, tb_error *err);
bool tb_schema_describe_by_sql(tb_schema_request *request, tb_schema_tables tables, tb_error *err);

/* Such as "PostgreSQL 17.2", in the call's arena. Absent if the server does not tell. */
tb_str tb_schema_ask_version(void *connection, tb_call *call);
