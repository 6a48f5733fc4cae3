#include "sql/statement.h"

#include "base/value.h"
#include "sql/clauses.h"
#include "sql/warehouse_reader.h"

/* An optimizer hint is only advice, unless it sets something or holds what could move its end. */
static bool is_harmless_hint(tb_arena *arena, tb_str comment)
{
    const char *inside = tb_str_lower(arena, tb_str_slice(comment, 2, comment.len - 2)).data;
    bool ends_in_name = false;
    for (const char *c = inside; *c; c++)
        ends_in_name ^= *c == '`';
    return inside[0] == '+' && !ends_in_name && !strpbrk(inside, "'\"/\\") && !strstr(inside, "set_var") &&
           !strstr(inside, "resource_group");
}

/* Pairs of touching tokens that servers read in different ways. */
static const char *ambiguity(const tb_sql_grammar *grammar, const tb_token *first, const tb_token *second)
{
    if (second->spaced || grammar->family == TB_FAMILY_SQLITE)
        return NULL;
    if (first->kind == TB_TOKEN_NUMBER && second->kind == TB_TOKEN_WORD && tb_lower(second->text.data[0]) == 'e')
        return "a number with an unfinished exponent";
    if (grammar->family == TB_FAMILY_MYSQL_LIKE && tb_token_is_symbol(first, '-') && tb_token_is_symbol(second, '-'))
        return "\"--\" without a space after it";
    return NULL;
}

/* False for a token that the walk has no use for. */
static bool note_token(tb_sql_reader *reader, const tb_token *previous, const tb_token *token)
{
    if (token->kind == TB_TOKEN_INVALID) {
        tb_sql_obstruct(reader, "an unclosed string, quoted name or comment");
        return false;
    }
    if (token->kind == TB_TOKEN_EXECUTABLE_COMMENT) {
        if (!is_harmless_hint(reader->arena, token->text))
            tb_sql_obstruct(reader, "an executable comment");
        return false;
    }
    if (token->kind == TB_TOKEN_VARIABLE && token->text.data[0] == '@' && !tb_str_starts(token->text, "@@"))
        reader->out->uses_variables = true;
    tb_sql_obstruct(reader, ambiguity(reader->grammar, previous, token));
    return true;
}

/* Takes the first statement's tokens, and gives the text after it. */
static tb_str tokenize(tb_sql_reader *reader, tb_str sql)
{
    tb_lexer lexer = {.dialect = &reader->grammar->dialect, .sql = sql};
    bool follows_gap = false;
    for (;;) {
        tb_token previous = lexer.previous, token = tb_lexer_next(&lexer);
        bool is_semicolon = tb_token_is_symbol(&token, ';');
        if (token.kind == TB_TOKEN_END || (is_semicolon && reader->tokens.count))
            break;
        if (reader->tokens.count == TB_MAX_STATEMENT_TOKENS) {
            tb_sql_obstruct(reader, tb_format(reader->arena, "more than %d tokens", TB_MAX_STATEMENT_TOKENS).data);
            lexer.position = sql.len;
            break;
        }
        token.spaced |= follows_gap;
        bool is_kept = false; /* a semicolon before the statement is not */
        if (!is_semicolon)
            is_kept = note_token(reader, &previous, &token);
        if (is_kept)
            TB_PUSH(reader->arena, &reader->tokens, token);
        follows_gap = !is_kept;
    }
    TB_PUSH(reader->arena, &reader->tokens, (tb_token){.text = tb_str_from(sql, lexer.position)});
    return tb_str_from(sql, lexer.position);
}

#define UNPAIRED "a parenthesis without its partner"

static void pair_parentheses(tb_sql_reader *reader)
{
    uint32_t open[TB_MAX_DEPTH];
    size_t depth = 0;
    reader->partners = TB_NEW_ARRAY(reader->arena, uint32_t, reader->tokens.count);
    for (uint32_t i = 0; i < reader->tokens.count; i++) {
        if (tb_token_is_symbol(&reader->tokens.items[i], '(')) {
            if (depth == TB_MAX_DEPTH) {
                tb_sql_obstruct(reader, tb_format(reader->arena, "nesting deeper than %d levels", TB_MAX_DEPTH).data);
                return;
            }
            open[depth++] = i;
        } else if (tb_token_is_symbol(&reader->tokens.items[i], ')')) {
            if (depth == 0) {
                tb_sql_obstruct(reader, UNPAIRED);
                return;
            }
            depth--;
            reader->partners[i] = open[depth];
            reader->partners[open[depth]] = i;
        }
    }
    if (depth)
        tb_sql_obstruct(reader, UNPAIRED);
}

/* Whether the text holds nothing but white space, comments and semicolons. */
static bool is_empty(const tb_sql_dialect *dialect, tb_str sql)
{
    tb_lexer lexer = {.dialect = dialect, .sql = sql};
    tb_token token;
    do
        token = tb_lexer_next(&lexer);
    while (tb_token_is_symbol(&token, ';'));
    return token.kind == TB_TOKEN_END;
}

tb_statement tb_statement_read(tb_arena *arena, const tb_sql_grammar *grammar, tb_str sql)
{
    tb_statement statement = {.text = sql,
                              .dialect = &grammar->dialect,
                              .aliases_fold_case = grammar->folds_case,
                              .kind = TB_STATEMENT_READ,
                              .what = "a read"};
    tb_sql_reader reader = {.arena = arena, .grammar = grammar, .out = &statement};
    tb_str rest = tokenize(&reader, sql);

    /* A doubtful token does not end the reading, since the operator's own statements need only their kind. */
    if (tb_sql_on_warehouse(&reader))
        tb_sql_obstruct(&reader, tb_warehouse_ambiguity(grammar, sql));
    const char *doubt = statement.obstacle;
    statement.obstacle = NULL;
    pair_parentheses(&reader);
    bool has_tokens = reader.tokens.count > 1;
    if (has_tokens && tb_sql_on_warehouse(&reader))
        tb_warehouse_read_statement(&reader, sql);
    else if (has_tokens)
        tb_sqlite_mysql_read_statement(&reader, sql);
    else if (doubt)
        tb_sql_classify(&reader, TB_STATEMENT_OTHER, doubt);
    if (doubt)
        statement.obstacle = doubt;

    /* MySQL and MariaDB lose track of scopes among several clauses: in `WITH a AS (...) SELECT 1 UNION (WITH b AS (...)
     * TABLE a)` the second takes the place of the first. */
    if ((reader.with_clauses < 2 && !tb_sql_on_warehouse(&reader)) || tb_sql_on_sqlite(&reader))
        statement.unsure_ctes.count = 0;
    if (reader.hides_tables)
        statement.reaches_others = tb_format(arena, "%s, which does not name its tables", statement.what).data;
    if (!is_empty(&grammar->dialect, rest))
        tb_sql_classify(&reader, TB_STATEMENT_OTHER, "more than one statement");
    return statement;
}

tb_table_identity tb_sql_identify(const tb_sql_grammar *grammar, tb_sql_schemas schemas, tb_sql_name name)
{
    tb_table_identity identity = {.name = {name.schema.data ? name.schema : schemas.current, name.name}};
    identity.folds_case = grammar->folds_case || tb_str_is_nocase(identity.name.schema, "information_schema");
    identity.found_bare = tb_sql_names_equal(identity.name.schema, schemas.home, identity.folds_case);
    return identity;
}

void tb_sql_identify_functions(const tb_sql_grammar *grammar, tb_sql_schemas schemas, tb_statement *statement)
{
    TB_EACH (function, statement->functions) {
        function->identity = tb_sql_identify(grammar, schemas, function->name);
        function->name_folds_case = true;
        function->may_be_builtin = !function->name.schema.data;
    }
}
