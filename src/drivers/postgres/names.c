#include "drivers/postgres/names.h"

#include "drivers/postgres/bind.h"

/* An array of the schema, which may be NULL, and the name. */
const char *tb_pg_table_key(tb_arena *arena, tb_pg_name table)
{
    tb_value parts = tb_array();
    tb_array_add(arena, &parts, table.schema ? tb_string(tb_str_of(table.schema)) : (tb_value){.type = TB_NULL});
    tb_array_add(arena, &parts, tb_string(tb_str_of(table.name)));
    return tb_pg_argument(arena, &parts, false).data;
}

bool tb_pg_measures_table(const char *function)
{
    return tb_words_index(TB_WORDS("pg_relation_size", "pg_total_relation_size", "pg_table_size", "pg_indexes_size"),
                          tb_str_of(function)) >= 0;
}
