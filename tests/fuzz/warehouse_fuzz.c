/* The input is a statement in each of the four dialects, and an entry of a list. */
#include "engine/binder.h"
#include "sql/statement.h"
#include "sql/warehouse.h"

static void write_mark(void *context, tb_buf *out, const tb_value *value, tb_str written)
{
    (void)context;
    (void)value;
    tb_buf_add(out, written);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    tb_str text = tb_str_copy(&arena, (tb_str){size ? (const char *)bytes : "", size});
    for (tb_sql_family family = TB_FAMILY_CLICKHOUSE; family <= TB_FAMILY_TSQL; family++) {
        tb_sql_grammar grammar = tb_warehouse_grammar(family, TB_STR("home"));
        tb_statement statement = tb_statement_read(&arena, &grammar, text);
        TB_EACH (table, statement.tables)
            if (table->span.data && table->span.data + table->span.len > text.data + text.len)
                __builtin_trap();
        tb_warehouse_read_entry(&arena, &grammar, text, &(tb_sql_name){0});

        /* A binder that writes each mark as it was changes nothing. */
        tb_binder binder = {.dialect = &grammar.dialect, .has_at_names = true, .empty_list = "", .write = write_mark};
        tb_query query = {.sql = text, .params = {&(tb_param){.name = "a"}, 1, 1}, .values = &(tb_value){0}};
        tb_str bound;
        if (tb_bind(&arena, &binder, NULL, &query, &bound, &(tb_error){.arena = &arena}) && !tb_str_equal(bound, text))
            __builtin_trap();
    }
    tb_arena_release(&arena);
    return 0;
}
