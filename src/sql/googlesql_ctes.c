/* Where a name of one part means a CTE. One is in sight from the end of its body, or under RECURSIVE from its WITH, up
 * to the bracket that closes around that WITH. */
#include "sql/googlesql_scanner.h"

typedef struct {
    const gs_scanner *scanner;
    bool *names_cte;
    tb_map in_sight; /* by name in lower case: a size_t, the number of such CTEs */
} cte_search;

typedef TB_VEC(size_t *) declarations;

static void declare(cte_search *search, const gs_token *name, declarations *declared)
{
    tb_arena *arena = search->scanner->arena;
    tb_str key = tb_str_lower(arena, name->text);
    size_t *count = tb_map_get(&search->in_sight, key);
    if (!count) {
        count = TB_NEW(arena, size_t);
        tb_map_put(arena, &search->in_sight, key, count);
    }
    ++*count;
    TB_PUSH(arena, declared, count);
}

/* name AS (...) */
static bool starts_cte(const gs_token *token)
{
    return gs_is_name(token) && tb_gs_is(token + 1, "AS") && gs_is_symbol(token + 2, '(');
}

/* The CTE after this one, or NULL. */
static const gs_token *next_cte(const gs_token *name)
{
    const gs_token *after = gs_after(name + 2);
    return gs_is_symbol(after, ',') && starts_cte(after + 1) ? after + 1 : NULL;
}

static void search_range(cte_search *search, const gs_token *token, const gs_token *end);

static void search_brackets(cte_search *search, const gs_token *open)
{
    search_range(search, open + 1, open + open->span);
}

static const gs_token *search_with(cte_search *search, const gs_token *with, declarations *declared)
{
    bool is_recursive = tb_gs_is(with + 1, "RECURSIVE");
    const gs_token *first = with + 1 + is_recursive, *rest = first;
    if (!starts_cte(first))
        return with + 1;
    for (const gs_token *name = first; is_recursive && name; name = next_cte(name))
        declare(search, name, declared);
    for (const gs_token *name = first; name; name = next_cte(name)) {
        search_brackets(search, name + 2);
        declare(search, name, declared);
        rest = gs_after(name + 2);
    }
    return rest;
}

/* The tokenizer has bounded the depth of brackets. */
static void search_range(cte_search *search, const gs_token *token, const gs_token *end)
{
    declarations declared = {0};
    while (token < end) {
        if (token->kind == GS_KEYWORD && tb_gs_is(token, "WITH")) {
            token = search_with(search, token, &declared);
            continue;
        }
        if (token->kind == GS_OPEN)
            search_brackets(search, token);
        if (gs_is_name(token) && search->in_sight.count) {
            const size_t *count = tb_map_get(&search->in_sight, tb_str_lower(search->scanner->arena, token->text));
            search->names_cte[token - search->scanner->first] = count && *count;
        }
        token = gs_after(token);
    }
    TB_EACH (count, declared)
        --**count;
}

const bool *tb_gs_find_cte_names(const gs_scanner *scanner)
{
    cte_search search = {scanner, TB_NEW_ARRAY(scanner->arena, bool, (size_t)(scanner->end - scanner->first) + 1), {0}};
    search_range(&search, scanner->first, scanner->end);
    return search.names_cte;
}
