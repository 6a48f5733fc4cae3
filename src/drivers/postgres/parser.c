#include "drivers/postgres/parser.h"

#include "base/json.h"
#include "base/system.h"
#include "build_info.h"
#include "drivers/postgres/excess.h"
#include "sql/lexer.h"

#include <pg_query.h>

_Static_assert(PG_VERSION_NUM >= 170000, "libpg_query must read PostgreSQL 17's syntax");

/* "the COPY statement", "the CREATE FUNCTION statement". */
static const char *name_by_keywords(tb_arena *arena, tb_str sql)
{
    tb_lexer lexer = {.dialect = &tb_postgres_dialect, .sql = sql};
    tb_buf name = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&name, "the ");
    tb_token word;
    do {
        word = tb_lexer_next(&lexer);
        for (size_t i = 0; word.kind == TB_TOKEN_WORD && i < word.text.len; i++)
            tb_buf_add_char(&name, (char)(tb_is_letter(word.text.data[i]) ? word.text.data[i] & ~0x20 : '_'));
        tb_buf_add_char(&name, ' ');
    } while (tb_token_is_any(&word, TB_WORDS("create", "alter", "drop", "or", "replace")));
    tb_buf_add_text(&name, "statement");
    return tb_buf_str(&name).data;
}

/* The tree does not tell all of these from a call with a schema, so they are found in the text. */
static void find_keyword_calls(tb_arena *arena, tb_str sql, tb_pg_statement *statement)
{
    static const char *const keywords[] = {
        "json",       "json_array",  "json_arrayagg",  "json_exists", "json_object",  "json_objectagg",
        "json_query", "json_scalar", "json_serialize", "json_value",  "merge_action", NULL,
    };
    tb_lexer lexer = {.dialect = &tb_postgres_dialect, .sql = sql};
    tb_token before = {0};
    tb_token word = {0};
    for (tb_token next; (next = tb_lexer_next(&lexer)).kind != TB_TOKEN_END; before = word, word = next) {
        if (!tb_token_is_symbol(&next, '(') || !tb_token_is_any(&word, keywords) || tb_token_is_symbol(&before, '.'))
            continue;
        tb_pg_name name = {.name = tb_str_lower(arena, word.text).data};
        TB_PUSH(arena, &statement->keyword_calls, (tb_pg_function_use){name, (size_t)(word.text.data - sql.data)});
    }
}

static tb_str after_explain(tb_str sql, const tb_value *explain)
{
    tb_lexer lexer = {.dialect = &tb_postgres_dialect, .sql = sql};
    tb_lexer_next(&lexer);
    tb_token token = tb_lexer_next(&lexer);
    if (tb_token_is_symbol(&token, '(') && tb_get(explain, "options")) {
        while (token.kind != TB_TOKEN_END && !tb_token_is_symbol(&token, ')'))
            token = tb_lexer_next(&lexer);
        return tb_str_from(sql, lexer.position);
    }
    while (tb_token_is_any(&token, TB_WORDS("analyze", "analyse", "verbose")))
        token = tb_lexer_next(&lexer);
    return tb_str_from(sql, lexer.position - token.text.len);
}

static void analyze_one(tb_arena *arena, tb_str sql, const tb_value *raw, tb_pg_statement *statement)
{
    const tb_value *node = tb_get(raw, "stmt");
    if (!tb_is(node, TB_OBJECT) || node->object.count != 1)
        return;
    const tb_member *root = node->object.items;
    *statement = (tb_pg_statement){.parsed = true};
    find_keyword_calls(arena, sql, statement);
    sql = tb_str_from(sql, TB_MIN(tb_pg_number(raw, "stmt_location"), sql.len));
    tb_pg_walk_statement(arena, root, statement);
    if (!statement->what && statement->effect != TB_STATEMENT_READ)
        statement->what = name_by_keywords(arena, sql);

    const char *const *plannable =
        TB_WORDS("SelectStmt", "InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt", "CreateTableAsStmt");
    if (tb_str_is(root->key, "ExplainStmt"))
        statement->plannable = after_explain(sql, &root->value);
    else if (tb_words_index(plannable, root->key) >= 0)
        statement->plannable = sql;
}

static const tb_value *parse(tb_arena *arena, tb_str sql, tb_error *err)
{
    const tb_value *tree = NULL;
    PgQueryParseResult result = pg_query_parse(sql.data);
    if (result.error)
        tb_fail(err, TB_ERR_REFUSED, "%s", result.error->message);
    else
        tree = tb_json_parse_deep(arena, tb_str_of(result.parse_tree), err);
    pg_query_free_parse_result(result);
    return tree;
}

bool tb_pg_analyze(tb_arena *arena, tb_str sql, tb_reservation *reservation, tb_pg_statement *statement, tb_error *err)
{
    *statement = (tb_pg_statement){.effect = TB_STATEMENT_OTHER, .what = "a text without a statement"};
    if (!tb_library_load(TB_LIBRARY_PG_QUERY, err))
        return false;
    tb_pg_measures measures = tb_pg_measure(arena, sql);
    if (measures.excess) {
        statement->what = measures.excess;
        return true;
    }
    if (!tb_reserve(reservation, measures.memory, err))
        return false;
    tb_error fault = {.arena = arena, .message = TB_STR("a string, a quoted name or a comment is not closed")};
    const tb_value *tree = measures.unclosed ? NULL : parse(arena, sql, &fault);
    const tb_value *statements = tb_get(tree, "stmts");
    statement->parsed = tree != NULL;
    if (!tree) {
        statement->what = "SQL that does not parse";
        tb_wrap(&fault, "%s as PostgreSQL " PG_MAJORVERSION " is not allowed", statement->what);
        statement->syntax_error = fault.message.data;
    } else if (tb_pg_count(statements) > 1) {
        statement->what = "more than one statement";
    } else if (tb_pg_count(statements) == 1) {
        analyze_one(arena, sql, statements->array.items, statement);
    }
    return true;
}
