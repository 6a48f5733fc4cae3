/* The dialects of ClickHouse, Snowflake, SQL Server and Trino. tb_statement_read takes a grammar of their families.
 *
 * A name may have three parts. The first is dropped if it is the grammar's `catalog`, and otherwise becomes part of the
 * schema: "catalog.schema". So neither of those two may hold a dot. Names come as the engine stores them: in capitals
 * on Snowflake unless they are quoted, and in lower case on Trino. */
#pragma once

#include "sql/grammar.h"

extern const tb_sql_dialect tb_snowflake_dialect, tb_trino_dialect, tb_tsql_dialect;

/* The grammar of one of the four families, before a connection has told more. */
tb_sql_grammar tb_warehouse_grammar(tb_sql_family family, tb_str catalog);

/* An entry of a list, spelt as in a statement: name, schema.name or catalog.schema.name. The last part may be *. */
bool tb_warehouse_read_entry(tb_arena *arena, const tb_sql_grammar *grammar, tb_str text, tb_sql_name *name);

/* One configured name, such as a source's database, as the engine stores it. */
tb_str tb_warehouse_stored_name(tb_arena *arena, tb_sql_family family, tb_str text);

/* Takes the catalog off the front of a schema. Absent if it has none. */
tb_str tb_warehouse_take_catalog(tb_str *schema);

/* Whether a call of this name, without a schema, is of a built-in function that reads only its arguments. */
bool tb_warehouse_function_is_safe(tb_sql_family family, tb_str name);
bool tb_warehouse_table_function_is_safe(tb_sql_family family, tb_str name);

/* Of SQL Server's functions that are safe, those that tell of a table's columns or size. */
bool tb_tsql_function_describes_tables(tb_str name);

/* value.method(...), which looks like a function of a schema. */
bool tb_tsql_method_is_safe(tb_str name);

/* ClickHouse takes a bare name for a function in arrayMap(name, ...), where it is more often a column's. */
bool tb_clickhouse_function_reaches_out(tb_str name);
