/* What can stand where a table can: tables, CTEs, subqueries and functions. */
#include "sql/builtins.h"
#include "sql/warehouse_reader.h"

/* Common table expressions */

static tb_str cte_key(const tb_sql_reader *reader, tb_str name)
{
    return reader->grammar->folds_case ? tb_str_lower(reader->arena, name) : name;
}

/* The offset of the body in `name [(columns)] AS (body)`, or 0 for anything else. */
static ptrdiff_t cte_body(const tb_sql_reader *reader, ptrdiff_t offset)
{
    ptrdiff_t body = tb_sql_after_cte_head(reader, offset);
    return body && tb_sql_is_symbol(reader, body, '(') ? body : 0;
}

/* The cursor is after WITH or one of its commas. False if no CTE starts there. */
bool tb_warehouse_take_ctes(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    bool says_recursive = tb_sql_is(reader, 0, " recursive ") && cte_body(reader, 1);
    bool may_recurse = says_recursive || tb_sql_on(reader, TB_FAMILY_TSQL) || tb_sql_on(reader, TB_FAMILY_SNOWFLAKE);
    reader->at += says_recursive;
    if (!cte_body(reader, 0))
        return false;
    scope->wants_table = scope->in_table_list = false;
    for (;;) {
        tb_str key = cte_key(reader, tb_warehouse_name_at(reader, 0));
        reader->at += (size_t)cte_body(reader, 0);
        tb_warehouse_walk_group(reader, scope, (tb_warehouse_scope){.own_cte = may_recurse ? key : (tb_str){0}});
        tb_map_put(reader->arena, &scope->ctes, key, scope);
        if (reader->out->obstacle || !tb_sql_is_symbol(reader, 0, ',') || !cte_body(reader, 1))
            return true;
        reader->at++;
    }
}

typedef enum { NO_CTE, PERHAPS_CTE, CTE } cte_verdict;

/* ClickHouse shows a CTE to subqueries and to the other operands of a UNION only under a setting. Before its UNION, a
 * recursive CTE's own name is a table's to some engines. */
static cte_verdict find_cte(const tb_sql_reader *reader, const tb_warehouse_scope *innermost, tb_str name)
{
    tb_str key = cte_key(reader, name);
    bool is_doubtful = false;
    for (const tb_warehouse_scope *scope = innermost; scope; scope = scope->outer) {
        is_doubtful |= scope->doubts_ctes;
        is_doubtful |= tb_sql_on(reader, TB_FAMILY_CLICKHOUSE) && (scope != innermost || scope->has_union);
        if (tb_map_get(&scope->ctes, key))
            return is_doubtful ? PERHAPS_CTE : CTE;
        if (scope->has_union && scope->own_cte.data && tb_str_equal(scope->own_cte, key))
            return PERHAPS_CTE;
    }
    return NO_CTE;
}

/* False if it is a table's name. */
static bool note_cte(tb_sql_reader *reader, const tb_warehouse_scope *scope, tb_sql_name name)
{
    cte_verdict verdict = name.schema.data ? NO_CTE : find_cte(reader, scope, name.name);
    if (verdict == PERHAPS_CTE)
        tb_sql_add_unsure_cte(reader, name);
    if (verdict == CTE)
        TB_PUSH(reader->arena, &reader->out->cte_reads, name);
    return verdict != NO_CTE;
}

/* Functions */

static void read_qualified_call(tb_sql_reader *reader, ptrdiff_t offset)
{
    bool follows_value =
        tb_sql_is_symbol(reader, offset - 2, ')') || tb_sql_peek(reader, offset - 2)->kind == TB_TOKEN_VARIABLE;
    /* Only the server can tell column.method() from schema.function(), but the usual schema is no column. */
    bool follows_dbo = tb_str_is_nocase(tb_warehouse_name_at(reader, offset - 2), "dbo");
    bool is_method = follows_value || (!follows_dbo && tb_tsql_method_is_safe(tb_warehouse_name_at(reader, offset)));
    if (is_method && tb_sql_on(reader, TB_FAMILY_TSQL))
        return;
    size_t cursor = reader->at;
    while (tb_sql_is_symbol(reader, offset - 1, '.'))
        offset -= 2;
    reader->at += (size_t)offset;
    tb_sql_name name;
    if (tb_warehouse_take_name(reader, &name))
        tb_sql_add_function(reader, name);
    reader->at = cursor;
}

/* The token at `offset` is the last part of a function's name. */
void tb_warehouse_read_call(tb_sql_reader *reader, ptrdiff_t offset)
{
    if (tb_sql_is_symbol(reader, offset - 1, '.')) {
        read_qualified_call(reader, offset);
        return;
    }
    tb_str name = tb_warehouse_name_at(reader, offset);
    /* To Snowflake "sum" in quotes is another function than SUM. ClickHouse's "in" can read a table. */
    bool is_other = tb_sql_peek(reader, offset)->kind != TB_TOKEN_WORD &&
                    (tb_sql_on(reader, TB_FAMILY_SNOWFLAKE) || tb_str_is_nocase(name, "in"));
    if (is_other || !tb_warehouse_function_is_safe(reader->grammar->family, name))
        tb_sql_add_function(reader, (tb_sql_name){.name = name});
    else if (tb_sql_on(reader, TB_FAMILY_TSQL) && tb_tsql_function_describes_tables(name))
        reader->out->describes_tables = tb_format(reader->arena, "%.*s", TB_STR_ARG(name)).data;
}

/* The cursor is on the parenthesis after the name. */
static void read_table_function(tb_sql_reader *reader, const tb_warehouse_scope *scope, tb_sql_name name)
{
    bool is_safe;
    if (name.schema.data)
        is_safe = tb_sql_on(reader, TB_FAMILY_TSQL) && tb_str_is(name.name, "nodes"); /* a method of XML */
    else
        is_safe = tb_sql_peek(reader, -1)->kind == TB_TOKEN_WORD &&
                  tb_warehouse_table_function_is_safe(reader->grammar->family, name.name);
    if (!is_safe)
        tb_sql_add_function(reader, name);
    tb_warehouse_walk_group(reader, scope, (tb_warehouse_scope){0});
}

/* Tables */

#define NAMED_LIKE_KEYWORD "a table or a column that is named like a keyword, without quotes"

/* The cursor is after a table's name. If FROM or JOIN was a column's name, that word opens a clause instead; and if it
 * is a table's after all, `union select` and `array JOIN` are not what they seem. */
static bool follows_name_like_keyword(const tb_sql_reader *reader)
{
    static const char clause_words[] = " array except for from in intersect into join on select union using with ";
    if (tb_sql_is(reader, -1, clause_words))
        return true;
    if (!tb_sql_on(reader, TB_FAMILY_CLICKHOUSE) || !tb_sql_is(reader, -1, " settings ") || !tb_sql_is_name(reader, 0))
        return false;
    const tb_token *next = tb_sql_peek(reader, 1); /* a setting without a value is a switch */
    return next->kind == TB_TOKEN_END || (next->kind == TB_TOKEN_SYMBOL && !tb_token_is_symbol(next, '('));
}

static void read_named_table(tb_sql_reader *reader, const tb_warehouse_scope *scope)
{
    const char *start = tb_sql_peek(reader, 0)->text.data;
    tb_sql_name name;
    if (tb_sql_is(reader, 0, " from join select ")) { /* so the word before was none of those after all */
        tb_sql_obstruct(reader, NAMED_LIKE_KEYWORD);
        return;
    }
    if (!tb_warehouse_take_name(reader, &name))
        return;
    tb_str last = tb_sql_peek(reader, -1)->text;
    if (follows_name_like_keyword(reader))
        tb_sql_obstruct(reader, NAMED_LIKE_KEYWORD);
    else if (tb_sql_is_symbol(reader, 0, '('))
        read_table_function(reader, scope, name);
    else if (!note_cte(reader, scope, name))
        tb_sql_add_table(reader, name)->span = (tb_str){start, (size_t)(last.data - start) + last.len};
}

/* TABLE(function(...)). Snowflake also takes a string there, as a table's name. */
static void read_wrapped_function(tb_sql_reader *reader, const tb_warehouse_scope *scope)
{
    tb_sql_name name;
    reader->at += 2;
    if (!tb_warehouse_take_name(reader, &name))
        return;
    if (tb_sql_is_symbol(reader, 0, '(')) {
        read_table_function(reader, scope, name);
        if (tb_sql_take_symbol(reader, ')'))
            return;
    }
    tb_sql_obstruct(reader, "TABLE(...) with other than one call in it");
}

/* Snowflake's FROM VALUES (1), (2) needs no parentheses, so more tables can follow it. */
static void read_bare_rows(tb_sql_reader *reader, const tb_warehouse_scope *scope)
{
    do {
        reader->at++;
        tb_warehouse_walk_group(reader, scope, (tb_warehouse_scope){0});
    } while (!reader->out->obstacle && tb_sql_is_symbol(reader, 0, ',') && tb_sql_is_symbol(reader, 1, '(') &&
             !tb_sql_is(reader, 2, " select with "));
}

static bool opens_subquery(const tb_sql_reader *reader)
{
    if (!tb_sql_is_symbol(reader, -1, '('))
        return false;
    if (tb_sql_is(reader, 0, " values table "))
        return tb_sql_on(reader, TB_FAMILY_TRINO) || tb_sql_on(reader, TB_FAMILY_TSQL);
    return tb_sql_is(reader, 0, " select with ");
}

void tb_warehouse_read_table(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    bool on_snowflake = tb_sql_on(reader, TB_FAMILY_SNOWFLAKE),
         has_wrappers = on_snowflake || tb_sql_on(reader, TB_FAMILY_TRINO);
    scope->wants_table = false;
    if (has_wrappers && tb_sql_is(reader, 0, " lateral ") && (on_snowflake || tb_sql_is_symbol(reader, 1, '(')))
        reader->at++;
    bool opens_group = tb_sql_is_symbol(reader, 1, '(');
    if (has_wrappers && opens_group && tb_sql_is(reader, 0, " table ")) {
        read_wrapped_function(reader, scope);
    } else if (opens_subquery(reader)) {
        scope->in_table_list = false;
        return;
    } else if (tb_sql_is_symbol(reader, 0, '(')) {
        tb_warehouse_walk_group(reader, scope, (tb_warehouse_scope){.in_table_list = true, .wants_table = true});
    } else if (on_snowflake && opens_group && tb_sql_is(reader, 0, " values ")) {
        read_bare_rows(reader, scope);
    } else {
        read_named_table(reader, scope);
    }
    scope->follows_table = true;
}

/* ClickHouse's IN takes a table, also in parentheses, through an alias, or as the function in(x, table) */

/* Whether the operand at `offset` is only a name, perhaps in parentheses, with an alias, or after a plus, which the
 * engine drops. It gives where that is. */
static bool is_lone_name(const tb_sql_reader *reader, ptrdiff_t *offset, bool is_wrapped)
{
    for (; tb_sql_is_symbol(reader, *offset, '(') || tb_sql_is_symbol(reader, *offset, '+'); ++*offset)
        is_wrapped |= tb_sql_is_symbol(reader, *offset, '(');
    if (!tb_sql_is_name(reader, *offset) || tb_sql_is(reader, *offset, " null true false "))
        return false;
    ptrdiff_t end = *offset + 1;
    while (tb_sql_is_symbol(reader, end, '.') && tb_sql_is_name(reader, end + 1))
        end += 2;
    if (!is_wrapped)
        return !tb_sql_is_symbol(reader, end, '(');
    if (tb_sql_is(reader, *offset, " select ") && end == *offset + 1 && tb_sql_is_name(reader, end) &&
        !tb_sql_is(reader, end, " as "))
        return false;
    return tb_sql_is_symbol(reader, end, ')') || tb_sql_is(reader, end, " as ") ||
           (tb_sql_is_name(reader, end) && tb_sql_is_symbol(reader, end + 1, ')')) ||
           (tb_sql_is_symbol(reader, end, ',') && tb_sql_is_symbol(reader, end + 1, ')'));
}

/* The offset of the second of exactly two items in the parentheses at the cursor, or 0. A subquery has no items. */
static ptrdiff_t second_of_two(const tb_sql_reader *reader)
{
    size_t end = reader->partners[reader->at], second = 0, brackets = 0;
    for (size_t at = reader->at + 1; at + 1 < end; at++) {
        const tb_token *token = &reader->tokens.items[at];
        brackets += tb_token_is_symbol(token, '[');
        brackets -= brackets && tb_token_is_symbol(token, ']');
        if (second && at > reader->at + second + 1 && tb_token_is_word(token, "from") && tb_token_is_name(token + 1) &&
            !tb_token_is_symbol(token - 1, '.') && !tb_token_is_word(token + 1, "as"))
            return 0;
        if (tb_token_is_symbol(token, '('))
            at = reader->partners[at];
        else if (tb_token_is_symbol(token, ',') && !brackets && second)
            return 0;
        else if (tb_token_is_symbol(token, ',') && !brackets)
            second = at + 1 - reader->at;
    }
    return (ptrdiff_t)second;
}

typedef struct {
    bool is_list;      /* it is given to a literal: [1, 2] AS name */
    bool may_be_alias; /* of anything else */
} name_uses;

static bool ends_literal_list(const tb_sql_reader *reader, size_t end)
{
    const tb_token *last = &reader->tokens.items[end];
    if (!tb_token_is_symbol(last, ')'))
        return tb_token_is_symbol(last, ']');
    const tb_token *first = &reader->tokens.items[reader->partners[end] + 1];
    return first->kind == TB_TOKEN_NUMBER || first->kind == TB_TOKEN_STRING;
}

static void note_name_uses(tb_sql_reader *reader)
{
    for (size_t at = 2; at < reader->tokens.count; at++) {
        const tb_token *token = &reader->tokens.items[at];
        if (!tb_token_is_name(token))
            continue;
        tb_str name = tb_token_unquote(reader->arena, token);
        name_uses *uses = tb_map_get(&reader->name_uses, name);
        if (!uses) {
            uses = TB_NEW(reader->arena, name_uses);
            tb_map_put(reader->arena, &reader->name_uses, name, uses);
        }
        bool follows_name = tb_token_is_name(token - 1) && !tb_token_is_any(token - 1, TB_WORDS("in", "from", "join"));
        if (tb_token_is_word(token - 1, "as") && ends_literal_list(reader, at - 2))
            uses->is_list = true;
        else if (!tb_token_is_word(token - 1, "with") && !tb_token_is_word(token - 1, "recursive"))
            uses->may_be_alias |= follows_name || tb_token_is_symbol(token - 1, ')');
    }
}

/* The cursor is after IN. A list that an alias names is judged as a CTE in doubt, since it may be out of scope. */
void tb_clickhouse_read_in(tb_sql_reader *reader, const tb_warehouse_scope *scope)
{
    if (tb_sql_is_symbol(reader, 0, '(') &&
        tb_token_is_symbol(&reader->tokens.items[reader->partners[reader->at] + 1], '('))
        tb_sql_obstruct(reader, "IN with two lists"); /* in()(x, table) */

    /* Find the name that could be a table's: in in(x, name), or else in x IN name. */
    ptrdiff_t name = 0, second = tb_sql_is_symbol(reader, 0, '(') ? second_of_two(reader) : 0;
    if (second && is_lone_name(reader, &second, true))
        name = second;
    else if (!is_lone_name(reader, &name, false))
        return;

    /* It may pass only as a list or a CTE, and only if it is nowhere an alias, which could stand for a table. */
    if (!reader->name_uses.count)
        note_name_uses(reader);
    tb_sql_name table = {.name = tb_warehouse_name_at(reader, name)};
    const name_uses *uses = tb_map_get(&reader->name_uses, table.name);
    bool is_plain = uses && !uses->may_be_alias && !tb_sql_is_symbol(reader, name + 1, '.');
    if (is_plain && uses->is_list)
        TB_PUSH(reader->arena, &reader->out->unsure_ctes, (tb_table_reference){.name = table});
    else if (!is_plain || !note_cte(reader, &(tb_warehouse_scope){.outer = scope}, table))
        tb_sql_obstruct(reader, "IN with a name in place of (SELECT ...) or has(array, value)");
}
