#include "drivers/spanner/calls.h"

#include "drivers/spanner/analysis.h"

/* Names with dots between them, and the two tokens before those. */
typedef struct {
    const tb_token *first, *last;
    tb_token before, earlier;
} path;

/* As in f(x), or in the chained call (x).(f)(). */
static bool is_called(const path *found)
{
    const tb_token *next = found->last + 1;
    if (tb_token_is_any(&found->before, TB_WORDS("insert", "ignore", "update", "into")))
        return false; /* a table, with a list of its columns */
    if (tb_token_is_symbol(&found->earlier, '.') && tb_token_is_symbol(&found->before, '(') &&
        tb_token_is_symbol(next, ')'))
        next++;
    return tb_token_is_symbol(next, '(');
}

static void add_postgres_call(tb_arena *arena, const path *found, tb_spanner_calls *calls)
{
    bool starts_bare = !tb_token_is_symbol(&found->before, '.');
    for (const tb_token *part = found->first; part <= found->last; part += 2) {
        bool is_bare = starts_bare && part == found->first;
        bool has_list = part == found->last && is_called(found);
        if (is_bare != has_list) /* a plain name, or a call with a schema; what is left is f(x) and row.f */
            continue;
        tb_sql_name name = {.name = tb_sql_name_of(arena, &tb_spanner_postgres_syntax, part)};
        TB_PUSH(arena, calls, (tb_spanner_call){name, .may_be_column = !has_list});
    }
}

static void add_googlesql_call(tb_arena *arena, const path *found, tb_spanner_calls *calls)
{
    if (!is_called(found))
        return;
    /* In tags[0].name.f(), all but the last name are fields. */
    const tb_token *first = tb_token_is_symbol(&found->before, '.') ? found->last : found->first;
    tb_buf joined = tb_buf_new(arena, TB_NO_LIMIT);
    for (const tb_token *part = first; part <= found->last; part++)
        tb_buf_add(&joined, tb_token_unquote(arena, part));
    tb_str rest = tb_buf_str(&joined);
    if (tb_str_starts(tb_str_lower(arena, rest), "safe."))
        rest = tb_str_from(rest, strlen("safe."));
    tb_sql_name name = {.name = rest};
    if (tb_str_contains(rest, ".")) {
        tb_str_next(&rest, '.', &name.schema);
        name.name = rest;
    }
    if (!tb_str_is_nocase(name.schema, "net"))
        TB_PUSH(arena, calls, (tb_spanner_call){.name = name});
}

bool tb_spanner_find_calls(tb_arena *arena, const spanner_source *source, tb_str text, tb_spanner_calls *calls,
                           tb_error *err)
{
    *calls = (tb_spanner_calls){0};
    tb_tokens tokens;
    if (!tb_sql_tokenize(arena, tb_spanner_dialect(source), text, &tokens, err))
        return false;
    for (const tb_token *token = tokens.items; token->kind != TB_TOKEN_END; token++) {
        if (!tb_token_is_name(token))
            continue;
        path found = {.first = token};
        if (token - tokens.items > 0)
            found.before = token[-1];
        if (token - tokens.items > 1)
            found.earlier = token[-2];
        while (tb_token_is_symbol(token + 1, '.') && tb_token_is_name(token + 2))
            token += 2;
        found.last = token;
        if (source->is_postgres)
            add_postgres_call(arena, &found, calls);
        else
            add_googlesql_call(arena, &found, calls);
    }
    return true;
}
