/* Finds the tables and calls of a query. The delicate part is a.b in a FROM clause, which is an array column
 * where the alias "a" is in sight and a table elsewhere: no alias may be in sight here that is not to BigQuery.
 * The functions recurse once for each bracket, whose depth the tokenizer has bounded. */
#include "sql/googlesql_scanner.h"

/* The state of a walk along one level of brackets. */
typedef struct {
    gs_scope scope;
    bool projected; /* its output has no table aliases */
    bool compound;  /* a set operator has come */
    bool in_with;
    bool in_limit;
} query_block;

static void scan_brackets(gs_scanner *scanner, const gs_token *open, const gs_scope *outer)
{
    tb_gs_scan(scanner, open + 1, open + open->span, outer);
}

static const gs_token *scan_named_object(gs_scanner *scanner, const gs_token *start)
{
    gs_path path = tb_gs_table_path(scanner, start);
    if (gs_is_symbol(path.end, '(') && tb_gs_is(start, "EXTERNAL_QUERY"))
        tb_gs_note_call(scanner, path);
    if (tb_gs_is_any(start - 1, TB_WORDS("TABLE", "REFERENCES")))
        tb_gs_note_table(scanner, path);
    else
        tb_gs_note_routine(scanner, path);
    return path.end;
}

/* As in x.(d.f)(y). */
static bool is_chained_call(gs_path path)
{
    return gs_is_symbol(path.start - 1, '(') && gs_is_symbol(path.start - 2, '.') && gs_is_symbol(path.end, ')') &&
           gs_is_symbol(path.end + 1, '(');
}

/* As in tags[0].name.UPPER(), where the names are a field and then a function of one part. */
static bool continues_expression(gs_path path)
{
    return gs_is_symbol(path.start - 1, '.') && (path.start[-2].kind == GS_CLOSE || path.start[-2].kind == GS_VALUE) &&
           !path.end[-1].quoted;
}

/* One piece of an expression. */
static const gs_token *scan_term(gs_scanner *scanner, const gs_token *token, const gs_scope *scope)
{
    if (token->kind == GS_OPEN)
        scan_brackets(scanner, token, scope);
    if (!gs_is_name(token))
        return gs_after(token);
    static const char *const before_objects[] = {"TABLE", "MODEL", "REFERENCES", "GRAPH", NULL};
    if (gs_is_name(token + 1) && tb_gs_is_any(token, before_objects))
        return scan_named_object(scanner, token + 1);
    if (tb_gs_is(token, "GRAPH_TABLE") && gs_is_symbol(token + 1, '('))
        scan_named_object(scanner, token + 2);
    gs_path path = tb_gs_plain_path(scanner, token);
    if ((gs_is_symbol(path.end, '(') && !continues_expression(path)) || is_chained_call(path))
        tb_gs_note_call(scanner, path);
    return path.end;
}

static bool is_set_operator(const gs_token *token)
{
    return tb_gs_is_any(token, TB_WORDS("UNION", "INTERSECT")) ||
           (tb_gs_is(token, "EXCEPT") && !gs_is_symbol(token - 1, '*'));
}

/* QUALIFY is not reserved in every GoogleSQL, so it is no proof that a clause has ended. */
static bool starts_clause(const gs_token *token)
{
    if (token->kind != GS_KEYWORD)
        return token->kind == GS_PIPE;
    return is_set_operator(token) ||
           tb_gs_is_any(token, TB_WORDS("FROM", "WHERE", "GROUP", "HAVING", "WINDOW", "ORDER", "LIMIT", "SELECT"));
}

static const gs_token *clause_end(const gs_token *token, const gs_token *end)
{
    while (token < end && !starts_clause(token))
        token = gs_after(token);
    return token;
}

static bool is_reshaping(const gs_token *token)
{
    return tb_gs_is_any(token, TB_WORDS("PIVOT", "UNPIVOT", "MATCH_RECOGNIZE")) &&
           (gs_is_symbol(token + 1, '(') || tb_gs_is_any(token + 1, TB_WORDS("INCLUDE", "EXCLUDE")));
}

static bool starts_alias(const gs_token *token)
{
    return tb_gs_is(token, "AS") ? gs_is_name(token + 1) : gs_is_name(token) && !is_reshaping(token);
}

const gs_token *tb_gs_take_alias(gs_scanner *scanner, const gs_token *token, gs_scope *scope)
{
    if (!starts_alias(token))
        return token;
    token += tb_gs_is(token, "AS");
    if (tb_gs_starts_path(token)) /* so what came before it was some modifier */
        gs_give_up(scanner, token);
    tb_gs_add_alias(scanner, scope, token->text);
    return token + 1;
}

/* PIVOT and its kin make a new table, and the aliases after the first `kept` go with the old one. */
static const gs_token *scan_reshaping(gs_scanner *scanner, const gs_token *token, const gs_token *end, gs_scope *scope,
                                      size_t kept)
{
    tb_gs_keep_aliases(scanner, scope, kept);
    for (token++; token < end && tb_gs_is_any(token, TB_WORDS("INCLUDE", "EXCLUDE", "NULLS"));)
        token++;
    if (!gs_is_symbol(token, '('))
        return token;
    scan_brackets(scanner, token, NULL);
    return tb_gs_take_alias(scanner, gs_after(token), scope);
}

static bool starts_query(const gs_token *token)
{
    return tb_gs_is_any(token, TB_WORDS("SELECT", "WITH", "FROM")) ||
           (tb_gs_is(token, "TABLE") && gs_is_name(token + 1));
}

/* A subquery or a join. Neither sees the tables beside it. */
static const gs_token *scan_bracketed_item(gs_scanner *scanner, const gs_token *open, gs_scope *scope)
{
    const gs_token *close = open + open->span;
    const gs_token *rest = open + 1;
    size_t before = scope->aliases.count;
    if (!starts_query(rest)) {
        size_t hidden = scope->hidden;
        scope->hidden = TB_MAX(hidden, before);
        rest = tb_gs_scan_from(scanner, rest, close, scope);
        scope->hidden = hidden;
    }
    tb_gs_scan(scanner, rest, close, scope->outer);
    if (rest < close || starts_alias(close + 1))
        tb_gs_keep_aliases(scanner, scope, before);
    return close + 1;
}

static const gs_token *scan_named_item(gs_scanner *scanner, const gs_token *start, gs_scope *scope)
{
    if (tb_gs_is(start, "GRAPH_TABLE") && gs_is_symbol(start + 1, '(')) {
        const gs_token *arguments = scan_term(scanner, start, NULL); /* which notes the graph */
        return scan_term(scanner, arguments, NULL);
    }
    gs_path path = tb_gs_table_path(scanner, start);
    if (path.end == start)
        return gs_after(start);
    if (gs_is_symbol(path.end, '(')) {
        tb_gs_note_call(scanner, path);
        return scan_term(scanner, path.end, scope->outer);
    }
    tb_gs_note_from_item(scanner, scope, path);
    if (!starts_alias(path.end) && path.end->kind != GS_OPEN)
        tb_gs_add_implicit_alias(scanner, scope, path);
    return path.end;
}

static const gs_token *scan_item(gs_scanner *scanner, const gs_token *token, gs_scope *scope)
{
    token += tb_gs_is(token, "LATERAL");
    if (gs_is_symbol(token, '('))
        token = scan_bracketed_item(scanner, token, scope);
    else if (tb_gs_is(token, "UNNEST") && gs_is_symbol(token + 1, '('))
        token = scan_term(scanner, token + 1, scope);
    else
        token = scan_named_item(scanner, token, scope);
    return tb_gs_take_alias(scanner, token, scope);
}

/* One table and all that follows it, up to the comma or JOIN before the next. */
static const gs_token *scan_joined(gs_scanner *scanner, const gs_token *token, const gs_token *end, gs_scope *scope)
{
    size_t before = scope->aliases.count;
    bool in_condition = false;
    bool qualified = false;
    token = scan_item(scanner, token, scope);
    while (token < end && !gs_is_symbol(token, ',') && !tb_gs_is(token, "JOIN")) {
        qualified |= tb_gs_is(token, "QUALIFY");
        in_condition |= qualified || tb_gs_is_any(token, TB_WORDS("ON", "USING"));
        if (is_reshaping(token))
            token = scan_reshaping(scanner, token, end, scope, in_condition ? 0 : before);
        else
            token = scan_term(scanner, token, in_condition ? scope : NULL);
    }
    if (qualified && token < end)
        tb_gs_keep_aliases(scanner, scope, 0);
    return token;
}

/* "a JOIN b JOIN c ON x ON y" nests without brackets, and x does not see a. */
static bool has_stacked_conditions(const gs_token *token, const gs_token *end)
{
    size_t conditions = 0;
    for (; token < end && conditions < 2; token = gs_after(token)) {
        if (token->kind != GS_KEYWORD)
            continue;
        conditions = tb_gs_is(token, "JOIN") ? 0 : conditions + tb_gs_is_any(token, TB_WORDS("ON", "USING"));
    }
    return conditions == 2;
}

const gs_token *tb_gs_scan_from(gs_scanner *scanner, const gs_token *start, const gs_token *end, gs_scope *scope)
{
    end = clause_end(start, end);
    size_t hidden = scope->hidden;
    if (has_stacked_conditions(start, end))
        scope->hidden = SIZE_MAX;
    for (const gs_token *token = start; token <= end && !scanner->unreadable; token++)
        token = scan_joined(scanner, token, end, scope);
    scope->hidden = hidden;
    return end;
}

static void clear_aliases(query_block *block)
{
    block->scope = (gs_scope){.outer = block->scope.outer};
}

static void start_block(query_block *block)
{
    clear_aliases(block);
    block->in_with = block->in_limit = false;
}

/* The list sees the aliases of the FROM clause that follows it, so that goes first. */
static const gs_token *scan_select(gs_scanner *scanner, const gs_token *list, const gs_token *end, query_block *block)
{
    const gs_token *list_end = clause_end(list, end);
    const gs_token *rest = list_end;
    start_block(block);
    block->projected = true;
    if (rest < end && tb_gs_is(rest, "FROM"))
        rest = tb_gs_scan_from(scanner, rest + 1, end, &block->scope);
    while (list < list_end) {
        if (tb_gs_is(list, "JOIN"))
            gs_give_up(scanner, list);
        list = scan_term(scanner, list, &block->scope);
    }
    return rest;
}

static const gs_token *next_pipe(const gs_token *token, const gs_token *end)
{
    while (token < end && token->kind != GS_PIPE)
        token = gs_after(token);
    return token;
}

/* A column that is dropped, set or renamed takes the table alias of its name with it. */
static void forget_changed_columns(gs_scanner *scanner, const gs_token *verb, const gs_token *end, gs_scope *scope)
{
    for (const gs_token *token = verb + 1; token < end; token = gs_after(token))
        if (gs_is_name(token) && (token == verb + 1 || gs_is_symbol(token - 1, ',')))
            tb_gs_forget_alias(scanner, scope, token->text);
}

/* The pipe operators, by what becomes of the table aliases that reach them. Any other drops them at once. */
static const char *const pipes_keeping_aliases[] = {
    "WHERE", "EXTEND", "ORDER", "LIMIT",     "DISTINCT", "WINDOW",    "WITH",        "ASSERT",
    "JOIN",  "INNER",  "CROSS", "LEFT",      "RIGHT",    "FULL",      "OUTER",       "NATURAL",
    "HASH",  "LOOKUP", "UNION", "INTERSECT", "EXCEPT",   "RECURSIVE", "TABLESAMPLE", NULL};
static const char *const pipes_ending_aliases[] = {"SELECT", "AGGREGATE", "DESCRIBE", NULL};
static const char *const pipes_changing_columns[] = {"DROP", "SET", "RENAME", NULL};

static const char *const pipes_that_write[] = {"INSERT", "CREATE", "EXPORT", NULL};

static const gs_token *scan_pipe(gs_scanner *scanner, const gs_token *verb, const gs_token *end, query_block *block)
{
    if (block->projected || block->compound)
        clear_aliases(block);
    *block = (query_block){.scope = block->scope, .in_limit = tb_gs_is(verb, "TABLESAMPLE")};
    end = next_pipe(verb, end);
    if (tb_gs_is_any(verb, pipes_keeping_aliases))
        return verb;
    if (tb_gs_is_any(verb, pipes_ending_aliases)) {
        block->projected = true;
        return verb + 1;
    }
    if (tb_gs_is_any(verb, pipes_changing_columns)) {
        forget_changed_columns(scanner, verb, end, &block->scope);
        return verb + 1;
    }
    clear_aliases(block);
    if (tb_gs_is(verb, "AS"))
        return tb_gs_take_alias(scanner, verb, &block->scope);
    if (tb_gs_is(verb, "CALL"))
        return tb_gs_scan_from(scanner, verb + 1, end, &block->scope);
    if (is_reshaping(verb))
        return scan_reshaping(scanner, verb, end, &block->scope, 0);
    if (tb_gs_is_any(verb, pipes_that_write))
        tb_gs_scan_statement(scanner, verb, end);
    else
        gs_give_up(scanner, verb);
    return end;
}

static const gs_token *scan_keyword(gs_scanner *scanner, const gs_token *token, const gs_token *end, query_block *block)
{
    if (tb_gs_is(token, "SELECT"))
        return scan_select(scanner, token + 1, end, block);
    if (tb_gs_is(token, "FROM"))
        start_block(block);
    if (tb_gs_is_any(token, TB_WORDS("FROM", "JOIN")))
        return tb_gs_scan_from(scanner, token + 1, end, &block->scope);
    block->compound |= is_set_operator(token);
    if (is_set_operator(token) || (block->compound && tb_gs_is(token, "ORDER")))
        start_block(block);
    block->in_with |= tb_gs_is(token, "WITH") && token[1].kind != GS_OPEN;
    block->in_limit |= tb_gs_is(token, "LIMIT");
    return token + 1;
}

void tb_gs_scan(gs_scanner *scanner, const gs_token *start, const gs_token *end, const gs_scope *outer)
{
    query_block block = {.scope.outer = outer};
    for (const gs_token *token = start; token < end && !scanner->unreadable;) {
        if (token->kind == GS_PIPE) {
            token = scan_pipe(scanner, token + 1, end, &block);
        } else if (token->kind == GS_KEYWORD) {
            token = scan_keyword(scanner, token, end, &block);
        } else {
            bool is_correlated = !block.in_limit && !(block.in_with && tb_gs_is(token - 1, "AS"));
            token = scan_term(scanner, token, is_correlated ? &block.scope : NULL);
        }
    }
}
