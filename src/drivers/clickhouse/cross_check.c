#include "drivers/clickhouse/cross_check.h"

#include "base/system.h"
#include "drivers/clickhouse/tree_match.h"
#include "engine/warehouse.h"

/* How each subquery starts that a rewrite puts in a table's place. */
#define OWN_SUBQUERY "view(SELECT "

/* A name that the model cannot know. It has no quotes, so it changes no token around it, wherever it lands. */
static const char *new_mark(tb_arena *arena)
{
    tb_buf mark = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&mark, "toolbox_");
    for (const char *c = tb_random_uuid(arena); *c; c++)
        tb_buf_add_char(&mark, (char)(*c == '-' ? '_' : *c));
    tb_buf_add_char(&mark, '_');
    return tb_buf_str(&mark).data;
}

/* The offset of the first column of the subquery that this change wrote; 0 if it wrote something else. */
static size_t own_columns_at(const tb_query *query, const tb_text_change *change)
{
    tb_str written = tb_str_trim(tb_str_slice(query->sql, change->after.start, change->after.end));
    return tb_str_skip(&written, OWN_SUBQUERY) ? (size_t)(written.data - query->sql.data) : 0;
}

static void mark_own_subqueries(tb_arena *arena, const tb_query *query, tb_clickhouse_expected *expected)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    size_t copied = 0;
    expected->mark = new_mark(arena);
    TB_EACH (change, query->changes) {
        size_t at = own_columns_at(query, change);
        if (!at)
            continue;
        tb_buf_add(&text, tb_str_slice(query->sql, copied, at));
        tb_buf_printf(&text, "%s%zu, ", expected->mark, expected->own_subqueries++);
        copied = at;
    }
    tb_buf_add(&text, tb_str_from(query->sql, copied));
    expected->text = tb_buf_str(&text);
}

static bool was_replaced(const tb_statement *statement, const tb_table_reference *reference, const tb_query *query)
{
    if (!reference->span.data)
        return false;
    size_t start = (size_t)(reference->span.data - statement->text.data);
    TB_EACH (change, query->changes)
        if (change->before.start <= start && start < change->before.end)
            return true;
    return false;
}

/* The tree leaves out an INSERT's rows, though they may hold subqueries. After SELECT they parse as tuples. */
static tb_str with_rows_as_query(tb_arena *arena, tb_str text)
{
    tb_lexer lexer = {.dialect = &tb_clickhouse_dialect, .sql = text};
    bool inserts = false;
    for (tb_token previous = {0}, token; (token = tb_lexer_next(&lexer)).kind != TB_TOKEN_END; previous = token) {
        if (tb_token_is_word(&token, "select"))
            break;
        inserts |= tb_token_is_word(&token, "insert");
        bool is_name = previous.kind == TB_TOKEN_SYMBOL ? !tb_token_is_symbol(&previous, ')')
                                                        : tb_token_is_word(&previous, "into");
        if (inserts && !is_name && tb_token_is_word(&token, "values"))
            return tb_format(arena, "%.*sSELECT%.*s",
                             TB_STR_ARG(tb_str_slice(text, 0, (size_t)(token.text.data - text.data))),
                             TB_STR_ARG(tb_str_from(text, lexer.position)));
    }
    return text;
}

static tb_clickhouse_expected expectation_of(const tb_sql_call *sql, const tb_query *query)
{
    tb_arena *arena = sql->call->arena;
    const tb_statement *statement = sql->statement;
    tb_clickhouse_expected expected = {
        .statement = statement,
        .text = query->sql,
        .namesakes = TB_OWNER_OF(statement->dialect, const tb_sql_grammar, dialect)->namesakes,
    };
    if (sql->is_rewritten)
        mark_own_subqueries(arena, query, &expected);
    else if (statement->kind == TB_STATEMENT_WRITE)
        expected.text = with_rows_as_query(arena, query->sql);
    TB_EACH (reference, statement->tables)
        if (!sql->is_rewritten || !was_replaced(statement, reference, query))
            TB_PUSH(arena, &expected.tables, reference->name);
    return expected;
}

static bool has_dot(tb_sql_name name)
{
    return tb_str_contains(name.name, ".") || (name.schema.data && tb_str_contains(name.schema, "."));
}

/* Asks the catalogue what the tree cannot tell. No table may have the name of a presumed CTE. And since `a.b` is
 * printed as a.b is, a table with a dot in its name has to exist, or else it could be a cover for the other. */
static bool settle_names(tb_sql_call *sql, tb_sql_names tables, tb_sql_names presumed_ctes, tb_error *err)
{
    tb_arena *arena = sql->call->arena;
    tb_statement doubts = {.text = TB_STR(""), .dialect = sql->statement->dialect};
    TB_EACH (name, tables)
        if (has_dot(*name))
            TB_PUSH(arena, &doubts.tables, (tb_table_reference){.name = *name, .wants = TB_WANTS_COLUMNS});
    TB_EACH (name, presumed_ctes)
        TB_PUSH(arena, &doubts.unsure_ctes, (tb_table_reference){.name = *name, .wants = TB_WANTS_COLUMNS});
    if (!tb_warehouse_resolve(sql, &doubts, err))
        return false;
    TB_EACH (reference, doubts.tables)
        if (reference->table.kind == TB_TABLE_MISSING && sql->statement->kind != TB_STATEMENT_DEFINITION)
            return tb_fail(err, TB_ERR_TOOL, TB_QUERY_FAILED "table '%.*s' does not exist",
                           TB_STR_ARG(tb_sql_name_text(arena, reference->name)));
    TB_EACH (reference, doubts.unsure_ctes)
        if (reference->table.kind != TB_TABLE_MISSING)
            return tb_fail(err, TB_ERR_REFUSED,
                           "a CTE with the name of the table '%.*s' is not allowed here; give it another name",
                           TB_STR_ARG(reference->name.name));
    return true;
}

static const tb_clickhouse_node *tree_in(tb_arena *arena, const tb_kept_rows *rows)
{
    return rows->column_count == 1 ? tb_clickhouse_tree_read(arena, rows->cells.items, rows->cells.count) : NULL;
}

bool tb_clickhouse_cross_check(tb_sql_call *sql, const tb_query *query, tb_error *err)
{
    tb_arena *arena = sql->call->arena;
    tb_clickhouse_expected expected = expectation_of(sql, query);
    tb_query question = *query;
    question.sql = expected.text;
    tb_kept_rows rows;
    if (!tb_warehouse_inspect(sql, &question, TB_RUN_PARSE, &rows, err))
        return false;
    const tb_clickhouse_node *root = tree_in(arena, &rows);
    if (!root)
        return tb_fail(err, TB_ERR_REFUSED,
                       "a statement whose syntax tree cannot be read for certain, as when a name holds a line break, "
                       "is not allowed");
    tb_sql_names presumed_ctes;
    if (!tb_clickhouse_tree_matches(arena, root, &expected, &presumed_ctes, err))
        return false;
    return settle_names(sql, expected.tables, presumed_ctes, err);
}

bool tb_clickhouse_can_cross_check(tb_sql_call *sql, tb_error *err)
{
    tb_kept_rows rows;
    bool is_answered =
        tb_warehouse_inspect(sql, &(tb_query){.sql = TB_STR("SELECT 1 FROM t")}, TB_RUN_PARSE, &rows, err);
    if (!is_answered && sql->failure != TB_FAILED_ON_TEXT)
        return false;
    const tb_clickhouse_node *root = is_answered ? tree_in(sql->call->arena, &rows) : NULL;
    if (root && tb_clickhouse_node_is(root + root->size - 1, "TableIdentifier"))
        return true;
    return tb_fail(
        err, TB_ERR_CONFIG,
        "this server cannot enforce \"allowedTables\", \"allowedFunctions\" or table rules, since it does not "
        "show a statement's tables in EXPLAIN AST; use a newer ClickHouse, or \"readOnly\" and the user's "
        "grants");
}
