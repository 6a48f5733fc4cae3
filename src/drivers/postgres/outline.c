#include "drivers/postgres/outline.h"

#include "sql/lexer.h"

static const char *const reading_verbs[] = {"select", "with", "values", "table", "explain", NULL};
static const char *const writing_verbs[] = {"insert", "update", "delete", "merge", NULL};
static const char *const other_verbs_with_rows[] = {"call", "copy", "execute", "fetch", NULL};

/* Keywords, and the commonest of the built-in functions. */
static const char *const harmless_before_parenthesis[] = {
    "all",    "and",  "any",   "array", "as",   "avg",   "by",      "cast",   "coalesce", "count", "exists",
    "filter", "from", "in",    "join",  "max",  "min",   "not",     "on",     "or",       "over",  "select",
    "sum",    "then", "union", "using", "when", "where", "lateral", "values", NULL,
};

/* A DO block commits by COMMIT, or through a procedure. */
static bool may_commit(tb_arena *arena, tb_str block)
{
    block = tb_str_lower(arena, block);
    return tb_str_contains(block, "commit") || tb_str_contains(block, "call");
}

static void note_verb(tb_pg_outline *outline, const tb_token *verb)
{
    bool is_query = tb_token_is_any(verb, reading_verbs) || tb_token_is_symbol(verb, '(');
    bool reads = is_query || tb_token_is_word(verb, "show");
    outline->is_plannable = !outline->is_several && (is_query || tb_token_is_any(verb, writing_verbs));
    outline->writes |= !reads;
    outline->returns_rows |= reads || tb_token_is_any(verb, other_verbs_with_rows);
    outline->commits_inside |= tb_token_is_word(verb, "call");
}

static void note_word(tb_pg_outline *outline, const tb_token *word)
{
    outline->writes |= tb_token_is_any(word, writing_verbs) || tb_token_is_any(word, TB_WORDS("into", "create"));
    outline->returns_rows |= tb_token_is_word(word, "returning");
    outline->commits_inside |= tb_token_is_word(word, "concurrently");
}

tb_pg_outline tb_pg_outline_of(tb_arena *arena, tb_str sql)
{
    tb_pg_outline outline = {0};
    tb_lexer lexer = {.dialect = &tb_postgres_dialect, .sql = sql};
    tb_token verb = {0}, previous = {0};
    for (tb_token token; (token = tb_lexer_next(&lexer)).kind != TB_TOKEN_END; previous = token) {
        if (tb_token_is_symbol(&token, ';'))
            continue;
        if (verb.kind == TB_TOKEN_END || tb_token_is_symbol(&previous, ';')) {
            outline.is_several = verb.kind != TB_TOKEN_END;
            verb = token;
            note_verb(&outline, &verb);
        } else if (token.kind == TB_TOKEN_WORD) {
            note_word(&outline, &token);
        } else if (token.kind == TB_TOKEN_STRING && tb_token_is_word(&verb, "do")) {
            outline.commits_inside |= may_commit(arena, token.text);
        } else if (tb_token_is_symbol(&token, '(') && tb_token_is_name(&previous)) {
            outline.calls |= !tb_token_is_any(&previous, harmless_before_parenthesis);
        }
    }
    return outline;
}
