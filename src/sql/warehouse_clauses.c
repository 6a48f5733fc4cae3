/* The walk through a statement's clauses, which finds the places of tables and calls. */
#include "sql/warehouse_reader.h"

/* All are reserved, so each starts a statement wherever it stands, but for the few uses that is_tsql_clause knows. */
static const char tsql_commands[] =
    " add alter backup begin break bulk checkpoint close commit continue create dbcc deallocate declare delete deny "
    "drop dump exec execute fetch goto grant if insert kill lineno merge open print raiserror readtext reconfigure "
    "restore return revert revoke rollback save set setuser shutdown trigger truncate update updatetext use waitfor "
    "while writetext ";

#define SEVERAL "more than one statement"

void tb_warehouse_walk_group(tb_sql_reader *reader, const tb_warehouse_scope *outer, tb_warehouse_scope inner)
{
    inner.outer = outer;
    reader->at++;
    /* To ClickHouse a plan is a subquery too. */
    bool has_operand = tb_sql_is_name(reader, 1) || tb_sql_is_symbol(reader, 1, '(');
    reader->out->explains |=
        tb_sql_on(reader, TB_FAMILY_CLICKHOUSE) && tb_sql_is(reader, 0, " explain ") && has_operand;
    tb_warehouse_walk(reader, &inner);
    reader->at++;
}

/* To SQL Server `SELECT 1 AS a (SELECT ...)` is two statements, and a CTE belongs only to the first. */
static void walk_expression_group(tb_sql_reader *reader, const tb_warehouse_scope *scope)
{
    tb_warehouse_scope inner = {.takes_from = tb_sql_is(reader, -1, " extract overlay position substring trim "),
                                .doubts_ctes = tb_sql_on(reader, TB_FAMILY_TSQL) && !scope->outer};
    if (tb_sql_is(reader, -1, " in exists "))
        inner.doubts_ctes = false;
    tb_warehouse_walk_group(reader, scope, inner);
}

/* Keywords. Each of these starts with the cursor just after its word. */

static void end_table_list(tb_warehouse_scope *scope)
{
    scope->in_table_list = scope->in_array_join = false;
}

static bool follows_nth_value(const tb_sql_reader *reader)
{
    if (!tb_sql_on(reader, TB_FAMILY_SNOWFLAKE) || !tb_sql_is_symbol(reader, -2, ')'))
        return false;
    ptrdiff_t open = (ptrdiff_t)reader->partners[reader->at - 2] - (ptrdiff_t)reader->at;
    return tb_sql_is(reader, open - 1, " nth_value ") && tb_sql_is(reader, 0, " first last ");
}

/* ClickHouse's ORDER BY day WITH FILL FROM start. Those words can be a column and its alias too, so the start has to be
 * something that no table looks like. */
static bool follows_fill(const tb_sql_reader *reader)
{
    if (!tb_sql_on(reader, TB_FAMILY_CLICKHOUSE) || !tb_sql_is(reader, -2, " fill ") ||
        !tb_sql_is(reader, -3, " with "))
        return false;
    const tb_token *start = tb_sql_peek(reader, 0);
    bool names_time = tb_sql_is(reader, 0, " now todate todatetime todatetime64 today tomonday yesterday ") ||
                      tb_str_starts(start->text, "toStartOf");
    return start->kind == TB_TOKEN_NUMBER || tb_token_is_symbol(start, '-') ||
           (names_time && tb_sql_is_symbol(reader, 1, '('));
}

static void on_from(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    /* FROM opens a list of tables unless it is sure to be part of an expression. */
    bool compares = tb_sql_is(reader, -2, " distinct ") && tb_sql_is(reader, -3, " is not ");
    if (compares && scope->has_select && tb_sql_on(reader, TB_FAMILY_CLICKHOUSE)) /* a column `is`, as `distinct` */
        tb_sql_obstruct(reader, "IS DISTINCT FROM without parentheses around the comparison");
    bool is_period =
        tb_sql_on(reader, TB_FAMILY_TSQL) && tb_sql_is(reader, -2, " system_time ") && tb_sql_is(reader, -3, " for ");
    bool is_argument = scope->takes_from && !scope->has_select;
    if (compares || is_period || is_argument || scope->ignores_from || follows_nth_value(reader) ||
        follows_fill(reader))
        return;
    if (!scope->has_select && tb_sql_on(reader, TB_FAMILY_CLICKHOUSE)) /* an alias `select` would end its tables */
        tb_sql_obstruct(reader, "FROM before SELECT");
    scope->in_table_list = scope->wants_table = true;
}

static void on_join(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    if (scope->in_array_join && tb_sql_is(reader, -2, " as ")) /* it would hide a condition that follows */
        tb_sql_obstruct(reader, "the alias join, without quotes");
    scope->in_array_join =
        tb_sql_on(reader, TB_FAMILY_CLICKHOUSE) && tb_sql_is(reader, -2, " array ") && !tb_sql_is(reader, -3, " as ");
    scope->in_table_list = scope->wants_table = !scope->in_array_join;
}

/* Then `array` was a column's name, and the join a real one. */
static void on_join_condition(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    if (scope->in_array_join)
        tb_sql_obstruct(reader, "ARRAY JOIN with a condition");
    if (scope->wants_using && tb_sql_is(reader, -1, " using "))
        scope->in_table_list = scope->wants_table = true;
    scope->wants_using = false;
}

static void on_apply(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    ptrdiff_t name = tb_sql_is_symbol(reader, 0, '(');
    if (tb_sql_on(reader, TB_FAMILY_TSQL) && tb_sql_is(reader, -2, " cross outer ")) {
        scope->in_table_list = scope->wants_table = true;
    } else if (tb_sql_on(reader, TB_FAMILY_CLICKHOUSE) && tb_sql_is_name(reader, name)) { /* * APPLY function */
        bool is_lambda = tb_sql_is_symbol(reader, name + 1, '-') && tb_sql_is_symbol(reader, name + 2, '>');
        if (!is_lambda && !tb_sql_is(reader, name, " from "))
            tb_warehouse_read_call(reader, name);
    }
}

/* MINUS is Snowflake's alone. To SQL Server it is an alias, after which another statement can start. */
static bool follows_set_operator(const tb_sql_reader *reader, ptrdiff_t offset)
{
    bool on_snowflake = tb_sql_on(reader, TB_FAMILY_SNOWFLAKE);
    offset -= on_snowflake && tb_sql_is(reader, offset, " name ") && tb_sql_is(reader, offset - 1, " by ") ? 2 : 0;
    offset -= tb_sql_is(reader, offset, " all distinct ");
    const char *operators = on_snowflake ? " union except intersect minus " : " union except intersect ";
    return tb_sql_is(reader, offset, operators) && !tb_sql_is(reader, offset - 1, " as ");
}

static void on_select(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    bool is_operand = follows_set_operator(reader, -2);
    if (scope->has_select && !is_operand && !scope->in_with) {
        tb_sql_classify(reader, TB_STATEMENT_OTHER, SEVERAL);
        return;
    }
    scope->has_union |= is_operand;
    scope->has_select = true;
    scope->in_with = scope->ignores_from = false;
    end_table_list(scope);
}

static void on_with(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    bool is_operand = follows_set_operator(reader, -2);
    if (tb_sql_is(reader, -2, " parallel "))
        tb_sql_classify(reader, TB_STATEMENT_OTHER, SEVERAL);
    if (scope->has_select && !is_operand) /* WITH TIES, WITH ROLLUP and their kin */
        return;
    scope->has_union |= is_operand;
    scope->has_select = false;
    scope->in_with = tb_sql_on(reader, TB_FAMILY_CLICKHOUSE);
    if (is_operand)
        end_table_list(scope);
    tb_warehouse_take_ctes(reader, scope);
}

static void on_set_operator(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    scope->has_union |= tb_sql_is(reader, -1, " union ");
}

static void on_table(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    if (tb_sql_on(reader, TB_FAMILY_CLICKHOUSE) || tb_sql_on(reader, TB_FAMILY_TSQL) || scope->ignores_from)
        return;
    if (tb_sql_is_symbol(reader, 0, '('))
        reader->at--; /* TABLE(function(...)) */
    scope->wants_table = true;
}

static void on_values(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    if (tb_sql_on(reader, TB_FAMILY_TRINO) || tb_sql_on(reader, TB_FAMILY_TSQL))
        end_table_list(scope);
}

static void on_ordering(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    if (tb_sql_is(reader, 0, " by "))
        end_table_list(scope);
}

static void on_limit(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    const tb_token *count = tb_sql_peek(reader, 0);
    if (count->kind == TB_TOKEN_NUMBER && count->spaced && tb_is_digit(count->text.data[0]))
        end_table_list(scope);
}

/* MERGE's UPDATE SET. */
static void on_set(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    if (tb_sql_is(reader, -2, " update ") && tb_sql_is(reader, -3, " then "))
        end_table_list(scope);
}

static void on_for(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    if (tb_sql_is(reader, -2, " value ") && tb_sql_is(reader, -3, " next "))
        tb_sql_add_function(reader, (tb_sql_name){.name = TB_STR("NEXTVAL")});
    else if (tb_sql_is(reader, 0, " update "))
        tb_sql_classify(reader, TB_STATEMENT_WRITE, "a read that locks rows");
    else if (tb_sql_on(reader, TB_FAMILY_TSQL) && tb_sql_is(reader, 0, " xml json "))
        end_table_list(scope);
}

static void on_in(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    if (tb_sql_on(reader, TB_FAMILY_CLICKHOUSE) && !scope->ignores_from)
        tb_clickhouse_read_in(reader, scope);
}

static void on_into(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    (void)scope;
    tb_sql_classify(reader, TB_STATEMENT_OTHER, "SELECT ... INTO or OUTPUT ... INTO");
}

static void check_lock_hint(tb_sql_reader *reader)
{
    if (tb_sql_is(reader, 0, " holdlock serializable tablock tablockx updlock xlock "))
        tb_sql_classify(reader, TB_STATEMENT_WRITE, "a read that locks rows");
}

/* SQL Server's OPTION (HASH JOIN, TABLE HINT(t, XLOCK), ...) holds only hints. */
static void on_option(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    (void)scope;
    if (!tb_sql_on(reader, TB_FAMILY_TSQL) || !tb_sql_is_symbol(reader, 0, '(') || !tb_sql_is_name(reader, 1) ||
        tb_sql_is(reader, 1, " select with "))
        return;
    for (size_t end = reader->partners[reader->at]; reader->at <= end; reader->at++)
        check_lock_hint(reader);
}

/* A setting can hold SQL, or change what a name means. */
static void on_settings(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    (void)scope;
    if (!tb_sql_on(reader, TB_FAMILY_CLICKHOUSE) || !tb_sql_is_name(reader, 0))
        return;
    if (tb_sql_is_name(reader, 1) && tb_sql_is(reader, 0, " as from group order where ")) /* a column or an alias */
        return;
    const tb_token *value = tb_sql_peek(reader, 2), *next = tb_sql_peek(reader, 3);
    bool is_ours = tb_sql_is(reader, 0, " prefer_column_name_to_alias ") && tb_str_is(value->text, "1") &&
                   tb_token_is_symbol(next, ')');
    if (!is_ours && reader->out->kind != TB_STATEMENT_DEFINITION)
        tb_sql_obstruct(reader, "a SETTINGS clause");
}

static const struct {
    const char *words;
    void (*read)(tb_sql_reader *reader, tb_warehouse_scope *scope);
    bool can_follow_as; /* there the others are aliases. These are heeded anyway, since `as` can be a column too */
} keywords[] = {
    {" select ", on_select, true},
    {" from ", on_from, true},
    {" join ", on_join, true},
    {" with ", on_with, true},
    {" table ", on_table, true},
    {" into ", on_into, true},
    {" on using ", on_join_condition, true},
    {" apply ", on_apply, true},
    {" union ", on_set_operator, false},
    {" values ", on_values, false},
    {" group order connect ", on_ordering, false},
    {" limit ", on_limit, false},
    {" set ", on_set, false},
    {" for ", on_for, true},
    {" in ", on_in, true},
    {" option ", on_option, false},
    {" settings ", on_settings, true},
};

/* Words. The cursor is on them. */

/* Whether one of `tsql_commands` is part of this statement after all, as in FETCH NEXT or MERGE's THEN DELETE. */
static bool is_tsql_clause(const tb_sql_reader *reader, const tb_warehouse_scope *scope)
{
    if (tb_sql_is(reader, 0, " fetch "))
        return tb_sql_is(reader, -1, " row rows ") && tb_sql_is(reader, 1, " first next ") &&
               !tb_sql_is(reader, 2, " from ");
    if (tb_sql_is(reader, 0, " merge "))
        return tb_sql_is(reader, 1, " join ");
    if (reader->out->kind == TB_STATEMENT_DEFINITION) /* ON DELETE SET NULL */
        return tb_sql_is(reader, 0, " add ") || (tb_sql_is(reader, 0, " delete update set ") &&
                                                 tb_sql_is(reader, -1, " on delete update ") && scope->outer);
    return reader->out->kind == TB_STATEMENT_WRITE && tb_sql_is(reader, 0, " delete insert update set ") &&
           (tb_sql_is(reader, -1, " then ") || (tb_sql_is(reader, -1, " update ") && tb_sql_is(reader, -2, " then ")));
}

static void check_tsql_word(tb_sql_reader *reader, const tb_warehouse_scope *scope)
{
    bool is_broker_command =
        (tb_sql_is(reader, 0, " conversation ") && tb_sql_is(reader, -1, " end get move on ")) ||
        (tb_sql_is(reader, 0, " receive ") && (tb_sql_is(reader, 1, " top ") || tb_sql_is_symbol(reader, 1, '*')));
    if (is_broker_command || (tb_sql_is(reader, 0, tsql_commands) && !is_tsql_clause(reader, scope)))
        tb_sql_classify(reader, TB_STATEMENT_OTHER, SEVERAL);
    else if (scope->outer)
        check_lock_hint(reader);
}

/* Whether the name opens the first of several arguments, as in arrayMap(name, ...) or arrayMap((+name) AS a, ...). */
static bool may_be_applied(const tb_sql_reader *reader)
{
    ptrdiff_t before = -1;
    while (tb_sql_is_symbol(reader, before, '(') || tb_sql_is_symbol(reader, before, '+') ||
           tb_sql_is(reader, before, " all "))
        before--;
    bool is_alone = tb_sql_is_symbol(reader, 1, ',') || tb_sql_is(reader, 1, " as ") ||
                    (tb_sql_is_symbol(reader, 1, ')') && before < -2);
    tb_str caller = tb_sql_peek(reader, before)->text;
    bool may_take_function =
        tb_str_contains(caller, "array") || tb_str_contains(caller, "map") || tb_sql_is_symbol(reader, before, ')');
    return is_alone && may_take_function && tb_sql_is_symbol(reader, before + 1, '(');
}

/* One that ClickHouse may call without parentheses, or that the database defines under a harmless name. */
static bool is_bare_function(const tb_sql_reader *reader, tb_str name)
{
    if (tb_sql_on(reader, TB_FAMILY_SNOWFLAKE))
        return tb_sql_is_symbol(reader, -1, '.') && tb_str_is_nocase(name, "nextval");
    if (!tb_sql_on(reader, TB_FAMILY_CLICKHOUSE))
        return false;
    return (tb_clickhouse_function_reaches_out(name) && may_be_applied(reader)) ||
           tb_names_has(reader->grammar->namesakes, name);
}

/* Where `from` or `join` can be a column, the WHERE in `SELECT 1 AS join WHERE f(x)` looks like a table, and the call
 * like its alias. */
static bool takes_alias_with_columns(const tb_sql_reader *reader)
{
    return tb_sql_is_symbol(reader, -1, ')') || tb_sql_on(reader, TB_FAMILY_TRINO) || tb_sql_on(reader, TB_FAMILY_TSQL);
}

static void read_name(tb_sql_reader *reader, tb_warehouse_scope *scope, bool may_be_alias)
{
    bool follows_as = tb_sql_is(reader, -1, " as ");
    tb_str name = tb_warehouse_name_at(reader, 0);
    if (tb_sql_on(reader, TB_FAMILY_TSQL))
        check_tsql_word(reader, scope);
    if (is_bare_function(reader, name))
        tb_sql_add_function(reader, (tb_sql_name){.name = name});
    else if (tb_sql_is_symbol(reader, 1, '(') && !may_be_alias && !follows_as)
        tb_warehouse_read_call(reader, 0);
    reader->at++;
    for (size_t i = 0; i < TB_COUNT(keywords); i++)
        if (tb_sql_is(reader, -1, keywords[i].words) && (keywords[i].can_follow_as || !follows_as)) {
            keywords[i].read(reader, scope);
            return;
        }
}

/* In ClickHouse's `ON t.* EXCEPT select = 1, u` no query starts, and u is a table. */
static bool starts_column_matcher(const tb_sql_reader *reader)
{
    if (tb_sql_is_symbol(reader, 0, '*'))
        return tb_sql_is(reader, 1, " apply except ilike like replace ");
    return tb_sql_is(reader, 0, " columns ") && tb_sql_is_symbol(reader, 1, '(');
}

static void read_symbol(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    bool opens = tb_sql_is_symbol(reader, 0, '[') || tb_sql_is_symbol(reader, 0, '{');
    bool closes = tb_sql_is_symbol(reader, 0, ']') || tb_sql_is_symbol(reader, 0, '}');
    bool parts_items = tb_sql_is_symbol(reader, 0, ',') && !scope->open_brackets;
    if (tb_sql_on(reader, TB_FAMILY_SNOWFLAKE) && tb_sql_is_symbol(reader, 0, '>') && tb_sql_is_symbol(reader, 1, '>'))
        tb_sql_classify(reader, TB_STATEMENT_OTHER, SEVERAL); /* ->> joins them */
    if (tb_sql_on(reader, TB_FAMILY_CLICKHOUSE) && tb_sql_is_symbol(reader, 0, '|') && tb_sql_is_symbol(reader, 1, '>'))
        tb_sql_obstruct(reader, "the pipe |>");
    scope->open_brackets += opens;
    scope->open_brackets -= closes && scope->open_brackets;
    /* WINDOW can be a column, so it ends no list of tables. But no table is followed by `AS (`. */
    bool precedes_window = tb_sql_is(reader, 2, " as ") && tb_sql_is_symbol(reader, 3, '(');
    scope->wants_table = parts_items && scope->in_table_list && !precedes_window;
    reader->at++;
    if (parts_items && scope->in_with)
        tb_warehouse_take_ctes(reader, scope);
}

void tb_warehouse_walk(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    while (!reader->out->obstacle && tb_sql_peek(reader, 0)->kind != TB_TOKEN_END &&
           !tb_sql_is_symbol(reader, 0, ')')) {
        bool follows_table = scope->follows_table;
        scope->follows_table = false;
        if (scope->in_table_list && tb_sql_on(reader, TB_FAMILY_CLICKHOUSE) && starts_column_matcher(reader))
            tb_sql_obstruct(reader, "* or COLUMNS(...) in a condition, without parentheses around it");
        else if (scope->wants_table)
            tb_warehouse_read_table(reader, scope);
        else if (tb_sql_is_symbol(reader, 0, '('))
            walk_expression_group(reader, scope);
        else if (tb_sql_is_name(reader, 0))
            read_name(reader, scope, follows_table && scope->in_table_list && takes_alias_with_columns(reader));
        else
            read_symbol(reader, scope);
    }
}
