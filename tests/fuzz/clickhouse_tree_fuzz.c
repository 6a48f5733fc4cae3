/* The input's first line is a statement, and the rest is the server's tree of it. */
#include "drivers/clickhouse/tree_match.h"
#include "sql/statement.h"
#include "sql/warehouse.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    tb_str rest = {(const char *)bytes, size}, text = TB_STR("");
    tb_str_next(&rest, '\n', &text);
    TB_VEC(tb_str) lines = {0};
    for (tb_str line; rest.len && tb_str_next(&rest, '\n', &line);)
        TB_PUSH(&arena, &lines, line);
    tb_clickhouse_tree_question(&arena, text);

    const tb_clickhouse_node *root = tb_clickhouse_tree_read(&arena, lines.items, lines.count);
    if (root && root->size != lines.count)
        __builtin_trap();
    if (root) {
        tb_sql_grammar grammar = tb_warehouse_grammar(TB_FAMILY_CLICKHOUSE, (tb_str){0});
        tb_statement statement = tb_statement_read(&arena, &grammar, tb_str_copy(&arena, text));
        tb_clickhouse_expected expected = {
            .statement = &statement, .text = text, .mark = "mark_", .own_subqueries = size % 2};
        TB_EACH (reference, statement.tables)
            TB_PUSH(&arena, &expected.tables, reference->name);
        tb_sql_names presumed_ctes;
        tb_clickhouse_tree_matches(&arena, root, &expected, &presumed_ctes, &(tb_error){.arena = &arena});
    }
    tb_arena_release(&arena);
    return 0;
}
