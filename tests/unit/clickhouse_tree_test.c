/* The check by the server's tree, alone: in each case our scanner is given a text that hides what the tree shows. */
#include "drivers/clickhouse/tree_match.h"
#include "sql/statement.h"
#include "sql/warehouse.h"
#include "support.h"

#define QUERY "SelectWithUnionQuery (children 1)| ExpressionList (children 1)|"

/* The trees are as ClickHouse 26.11 printed them, with | between the lines. */
static const struct {
    const char *scanned, *parsed;
    size_t own_subqueries;
    const char *verdict; /* empty if it is admitted */
    const char *tree;
} cases[] = {
    {"SELECT a FROM t", "SELECT a FROM t AS u", 0, "",
     QUERY
     "  SelectQuery (children 2)|   ExpressionList (children 1)|    Identifier a|   TablesInSelectQuery (children 1)|  "
     "  TablesInSelectQueryElement (children 1)|     TableExpression (children 1)|      TableIdentifier t (alias u)"},
    {"SELECT a FROM t", "SELECT a FROM d.t", 0, "the table 'd.t'",
     QUERY
     "  SelectQuery (children 2)|   ExpressionList (children 1)|    Identifier a|   TablesInSelectQuery (children 1)|  "
     "  TablesInSelectQueryElement (children 1)|     TableExpression (children 1)|      TableIdentifier d.t"},
    {"SELECT a FROM t", "SELECT a FROM merge('s')", 0, "the function 'merge'",
     QUERY "  SelectQuery (children 2)|   ExpressionList (children 1)|    Identifier a|   TablesInSelectQuery "
           "(children 1)|    TablesInSelectQueryElement (children 1)|     TableExpression (children 1)|      Function "
           "merge (children 1)|       ExpressionList (children 1)|        Literal 's'"},
    {"SELECT 1", "SELECT joinGet()", 0, "the function 'joinGet'",
     QUERY
     "  SelectQuery (children 1)|   ExpressionList (children 1)|    Function joinGet (children 1)|     ExpressionList"},
    {"SELECT 1", "SELECT toBoss()", 0, "the function 'toBoss'",
     QUERY
     "  SelectQuery (children 1)|   ExpressionList (children 1)|    Function toBoss (children 1)|     ExpressionList"},
    {"SELECT 1", "SELECT arrayMap(file, a)", 0, "the function 'file'",
     QUERY "  SelectQuery (children 1)|   ExpressionList (children 1)|    Function arrayMap (children 1)|     "
           "ExpressionList (children 2)|      Identifier file|      Identifier a"},
    {"SELECT 1", "SELECT file[1]", 0, "",
     QUERY "  SelectQuery (children 1)|   ExpressionList (children 1)|    Function arrayElement (children 1)|     "
           "ExpressionList (children 2)|      Identifier file|      Literal UInt64_1"},
    {"SELECT a FROM t", "SELECT a NOT IN t", 0, "the table 't'",
     QUERY "  SelectQuery (children 1)|   ExpressionList (children 1)|    Function notIn (children 1)|     "
           "ExpressionList (children 2)|      Identifier a|      Identifier t"},
    {"WITH [1] AS x SELECT a IN x", "SELECT s AS x, a IN x", 0, "the table 'x'",
     QUERY "  SelectQuery (children 1)|   ExpressionList (children 2)|    Identifier s (alias x)|    Function in "
           "(children 1)|     ExpressionList (children 2)|      Identifier a|      Identifier x"},
    {"WITH s AS (SELECT 1) SELECT a FROM s", "SELECT a FROM s", 0, "presumes s",
     QUERY
     "  SelectQuery (children 2)|   ExpressionList (children 1)|    Identifier a|   TablesInSelectQuery (children 1)|  "
     "  TablesInSelectQueryElement (children 1)|     TableExpression (children 1)|      TableIdentifier s"},
    {"SELECT 1", "SELECT * APPLY (x -> a IN s)", 0, "APPLY with more",
     QUERY "  SelectQuery (children 1)|   ExpressionList (children 1)|    Asterisk (children 1)|     "
           "ColumnsTransformerList (children 1)|      ColumnsApplyTransformer"},
    {"SELECT 1", "SELECT * APPLY file", 0, "the function 'file'",
     QUERY "  SelectQuery (children 1)|   ExpressionList (children 1)|    Asterisk (children 1)|     "
           "ColumnsTransformerList (children 1)|      ColumnsApplyTransformer"},
    {"SELECT 1", "SELECT 1 SETTINGS max_threads = 1", 0, "a SETTINGS clause",
     QUERY "  SelectQuery (children 2)|   ExpressionList (children 1)|    Literal UInt64_1|   Set"},
    {"SELECT a FROM t", "DROP TABLE t", 0, "the command 'DropQuery'", "DropQuery  t (children 1)| Identifier t"},
    {"DROP TABLE t", "DROP TABLE d.t", 0, "the table 'd t'", "DropQuery d t (children 2)| Identifier d| Identifier t"},
    {"INSERT INTO t SELECT 1", "INSERT INTO t VALUES (1)", 0, "other than VALUES",
     "InsertQuery   (children 1)| Identifier t"},
    {"SELECT 1", "SELECT a FROM view(SELECT mark_0 FROM s)", 1, "",
     QUERY
     "  SelectQuery (children 2)|   ExpressionList (children 1)|    Identifier a|   TablesInSelectQuery (children 1)|  "
     "  TablesInSelectQueryElement (children 1)|     TableExpression (children 1)|      Function view (children 1)|    "
     "   ExpressionList (children 1)|        SelectWithUnionQuery (children 1)|         ExpressionList (children 1)|   "
     "       SelectQuery (children 2)|           ExpressionList (children 1)|            Identifier mark_0|           "
     "TablesInSelectQuery (children 1)|            TablesInSelectQueryElement (children 1)|             "
     "TableExpression (children 1)|              TableIdentifier s"},
    {"SELECT 1", "SELECT a FROM view(SELECT a FROM s)", 1, "the table 's'",
     QUERY "  SelectQuery (children 2)|   ExpressionList (children 1)|    Identifier a|   TablesInSelectQuery "
           "(children 1)|    TablesInSelectQueryElement (children 1)|     TableExpression (children 1)|      Function "
           "view (children 1)|       ExpressionList (children 1)|        SelectWithUnionQuery (children 1)|         "
           "ExpressionList (children 1)|          SelectQuery (children 2)|           ExpressionList (children 1)|     "
           "       Identifier a|           TablesInSelectQuery (children 1)|            TablesInSelectQueryElement "
           "(children 1)|             TableExpression (children 1)|              TableIdentifier s"},
    {"SELECT 1", "SELECT 'view(SELECT mark_0 FROM s)'", 1, "cannot be told for certain",
     QUERY "  SelectQuery (children 1)|   ExpressionList (children 1)|    Literal 'view(SELECT mark_0 FROM s)'"},
};

typedef TB_VEC(tb_str) tree_lines;

static tree_lines split(tb_str text, char separator)
{
    tree_lines lines = {0};
    for (tb_str line; tb_str_next(&text, separator, &line);)
        TB_PUSH(&test_arena, &lines, line);
    return lines;
}

static const tb_clickhouse_node *read_tree(tree_lines lines)
{
    return tb_clickhouse_tree_read(&test_arena, lines.items, lines.count);
}

TEST(what_the_scanner_missed_is_refused)
{
    tb_sql_grammar grammar = tb_warehouse_grammar(TB_FAMILY_CLICKHOUSE, (tb_str){0});
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        tb_statement statement = tb_statement_read(&test_arena, &grammar, tb_str_of(cases[i].scanned));
        tb_clickhouse_expected expected = {.statement = &statement,
                                           .text = tb_str_of(cases[i].parsed),
                                           .namesakes = tb_names_of(&test_arena, TB_WORDS("toBoss")),
                                           .mark = "mark_",
                                           .own_subqueries = cases[i].own_subqueries};
        TB_EACH (reference, statement.tables)
            TB_PUSH(&test_arena, &expected.tables, reference->name);
        const tb_clickhouse_node *root = read_tree(split(tb_str_of(cases[i].tree), '|'));
        CHECK(root, "%s", cases[i].parsed);

        tb_error err = {.arena = &test_arena};
        tb_sql_names presumed;
        tb_str verdict = TB_STR("");
        if (!tb_clickhouse_tree_matches(&test_arena, root, &expected, &presumed, &err))
            verdict = err.message;
        else if (presumed.count)
            verdict = tb_format(&test_arena, "presumes %.*s", TB_STR_ARG(presumed.items[0].name));
        CHECK(*cases[i].verdict ? tb_str_contains(verdict, cases[i].verdict) : !verdict.len, "%s: %s", cases[i].parsed,
              verdict.data);
    }
}

TEST(a_tree_with_a_line_lost_added_or_shifted_is_not_read)
{
    for (int round = 0; round < 2000; round++) {
        const char *tree = cases[random_below(TB_COUNT(cases))].tree;
        tree_lines whole = split(tb_str_of(tree), '|'), damaged = {0};
        CHECK(whole.count && read_tree(whole), "%s", tree);
        size_t at = random_below(whole.count), copies = random_below(3);
        for (size_t i = 0; i < whole.count; i++) {
            tb_str line = whole.items[i];
            if (i == at && copies == 1)
                line = tb_format(&test_arena, " %.*s", TB_STR_ARG(line));
            for (size_t left = i == at ? copies : 1; left; left--)
                TB_PUSH(&test_arena, &damaged, line);
        }
        CHECK(!read_tree(damaged), "line %zu, %zu times, of %s", at, copies, tree);
    }
}

/* As the server reads a quoted name. */
static tb_str unescaped(tb_str text)
{
    tb_buf name = test_buf();
    while (text.len) {
        if (tb_str_skip(&text, "\\n") || tb_str_skip(&text, "\\x0a") || tb_str_skip(&text, "\\x0A")) {
            tb_buf_add_char(&name, '\n');
        } else {
            tb_buf_add_char(&name, text.data[0]);
            text = tb_str_from(text, 1);
        }
    }
    return tb_buf_str(&name);
}

TEST(no_name_passes_for_more_than_one_node)
{
    const char *const *pieces = TB_WORDS("a", " (children 1)", "\n Identifier b", "\\n Identifier b",
                                         "\\x0a Identifier b", "\\x0A Identifier b");
    for (int round = 0; round < 5000; round++) {
        tb_str name = tb_clickhouse_tree_question(&test_arena, random_text(pieces, 4));
        CHECK(tb_str_skip(&name, "EXPLAIN AST "), "%s", name.data);
        tb_str printed = tb_format(&test_arena, "Identifier x%.*s", TB_STR_ARG(unescaped(name)));
        const tb_clickhouse_node *root = read_tree(split(printed, '\n'));
        CHECK(!root || root->size == 1, "%s", printed.data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(what_the_scanner_missed_is_refused),
        RUN(a_tree_with_a_line_lost_added_or_shifted_is_not_read),
        RUN(no_name_passes_for_more_than_one_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
