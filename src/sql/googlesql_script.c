/* Splits a script into statements, and steps over the labels and blocks around them. */
#include "base/encoding.h"
#include "sql/googlesql_scanner.h"

/* DO is not reserved, so it may be a variable in the condition. */
static const gs_token *find_do(const gs_token *token, const gs_token *end)
{
    while (token < end && !(tb_gs_is(token, "DO") && tb_gs_ends_operand(token - 1)))
        token = gs_after(token);
    return token;
}

/* Steps over one label or one opening of a block, after which a statement starts. Gives `token` if there is none. */
static const gs_token *skip_opening(gs_scanner *scanner, const gs_token *token, const gs_token *end)
{
    if (gs_is_name(token) && gs_is_symbol(token + 1, ':'))
        return token + 2;
    if (tb_gs_is_any(token, TB_WORDS("ELSE", "LOOP", "REPEAT")) ||
        (tb_gs_is(token, "BEGIN") && token + 1 < end && !tb_gs_is(token + 1, "TRANSACTION")))
        return token + 1;
    const gs_token *last;
    if (tb_gs_is_any(token, TB_WORDS("IF", "ELSEIF", "CASE", "WHEN", "EXCEPTION")))
        last = tb_gs_find_outside_case(token + 1, end, "THEN");
    else if (tb_gs_is_any(token, TB_WORDS("WHILE", "FOR")))
        last = find_do(token + 2, end);
    else
        return token;
    if (last >= end)
        return token;
    tb_gs_scan(scanner, token + 1, last, NULL);
    return last + 1;
}

static void scan_piece(gs_scanner *scanner, const gs_token *start, const gs_token *end)
{
    scanner->findings->statements += start < end;
    while (start < end) {
        const gs_token *next = skip_opening(scanner, start, end);
        if (next == start) {
            tb_gs_scan_statement(scanner, start, end);
            return;
        }
        start = next;
    }
}

/* As in EXISTS { GRAPH g MATCH (n) }. */
static bool starts_graph_subquery(const gs_token *token)
{
    bool follows_bracket = gs_is_symbol(token - 1, '{') || gs_is_symbol(token - 1, '(');
    return follows_bracket && tb_gs_is(token, "GRAPH") && gs_is_name(token + 1);
}

static bool scan(tb_arena *arena, tb_str sql, bool is_for_spanner, tb_googlesql_findings *findings, tb_error *err)
{
    *findings = (tb_googlesql_findings){0};
    if (sql.len > TB_GOOGLESQL_MAX_BYTES)
        return tb_fail(err, TB_ERR_REFUSED, "SQL of more than %d bytes is not allowed", TB_GOOGLESQL_MAX_BYTES);
    gs_scanner scanner = {.arena = arena, .sql = sql, .findings = findings};
    if (!tb_gs_tokenize(&scanner, sql, err))
        return false;
    if (is_for_spanner)
        scanner.names_cte = tb_gs_find_cte_names(&scanner);
    for (const gs_token *start = scanner.first, *end; start < scanner.end && !scanner.unreadable; start = end + 1) {
        for (end = start; end < scanner.end && !gs_is_symbol(end, ';');)
            end = gs_after(end);
        scan_piece(&scanner, start, end);
    }
    for (const gs_token *name = scanner.first; name < scanner.end; name++) {
        findings->has_dotted_alias |= gs_is_dotted(name) && !scanner.is_referenced[name - scanner.first];
        if (is_for_spanner && starts_graph_subquery(name))
            findings->unconfined = "a graph query, which does not name its tables";
    }
    const gs_token *token = scanner.unreadable;
    if (!token)
        return true;
    if (token->kind == GS_EDGE)
        return tb_fail(err, TB_ERR_REFUSED, "SQL that ends where a name should follow is not allowed");
    return tb_fail(err, TB_ERR_REFUSED, "SQL whose tables cannot be told is not allowed: \"%.*s\" is unexpected",
                   TB_STR_ARG(tb_utf8_clip(token->text, GS_SHOWN_TOKEN_BYTES)));
}

bool tb_googlesql_scan(tb_arena *arena, tb_str sql, tb_googlesql_findings *findings, tb_error *err)
{
    return scan(arena, sql, false, findings, err);
}

bool tb_googlesql_scan_for_spanner(tb_arena *arena, tb_str sql, tb_googlesql_findings *findings, tb_error *err)
{
    return scan(arena, sql, true, findings, err);
}
