/* Names of tables and functions, outside a parsed statement. */
#pragma once

#include "drivers/postgres/scope.h"
#include "sql/facts.h"

static inline tb_sql_name tb_pg_sql_name(tb_pg_name name)
{
    return (tb_sql_name){tb_str_of(name.schema), tb_str_of(name.name)};
}

/* What a fact about a table is asked by. */
const char *tb_pg_table_key(tb_arena *arena, tb_pg_name table);

/* pg_relation_size and its kin. */
bool tb_pg_measures_table(const char *function);
