/* What a statement's first words say. Each reader starts just after its first word, and leaves the rest to the walk. */
#include "sql/warehouse_reader.h"

static void take_target(tb_sql_reader *reader, bool written)
{
    tb_sql_name table;
    if (tb_warehouse_take_name(reader, &table))
        tb_sql_add_table(reader, table)->written = written;
}

/* ClickHouse writes to table functions, and SQL Server to OPENQUERY. Snowflake's INSERT ALL has more INTOs. */
static void read_insert(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    (void)scope;
    tb_sql_take(reader, " overwrite ");
    tb_sql_take(reader, " into ");
    tb_sql_take(reader, " table ");
    if (tb_sql_is(reader, 0, " function identifier openquery openrowset opendatasource top "))
        tb_sql_obstruct(reader, "this form of INSERT");
    else
        take_target(reader, true);
}

/* On SQL Server the target may be an alias. It is judged as a table all the same. */
static void take_changed_table(tb_sql_reader *reader)
{
    take_target(reader, true);
    if (tb_sql_is_symbol(reader, 0, '('))
        tb_sql_obstruct(reader, "a write with TOP, or to other than a table");
}

static void read_update(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    take_changed_table(reader);
    if (tb_sql_take(reader, " with ") && tb_sql_is_symbol(reader, 0, '('))
        tb_warehouse_walk_group(reader, scope, (tb_warehouse_scope){0});
    tb_sql_take(reader, " as ");
    reader->at += tb_sql_is_name(reader, 0) && tb_sql_is(reader, 1, " set ");
    if (!tb_sql_take(reader, " set "))
        tb_sql_obstruct(reader, "this form of UPDATE");
}

static void read_delete_or_merge(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    tb_sql_take(reader, " from into ");
    take_changed_table(reader);
    scope->wants_using = true;
}

/* Any more than a name can draw on other tables: LIKE, CLONE, SWAP WITH, an engine, a foreign key, a new name. */
static void read_definition(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    bool alters = tb_sql_is(reader, -1, " alter "), truncates = tb_sql_is(reader, -1, " truncate ");
    while (tb_sql_take(reader, " or replace transient unique clustered nonclustered materialized secure "))
        continue;
    bool is_table = tb_sql_take(reader, " table view ") || truncates;
    if (!is_table && !tb_sql_take(reader, " index schema database ")) {
        tb_str what =
            tb_format(reader->arena, "%s on other than a permanent table, view, index or schema", reader->out->what);
        tb_sql_classify(reader, TB_STATEMENT_OTHER, what.data);
        return;
    }
    tb_sql_skip_if_exists(reader);
    tb_sql_name other;
    if (is_table)
        take_target(reader, true);
    else
        tb_warehouse_take_name(reader, &other);
    reader->hides_tables = !is_table || tb_sql_peek(reader, 0)->kind != TB_TOKEN_END;
    if (alters)
        tb_sql_take(reader, " add alter drop set ");
    scope->ignores_from = true;
}

static void read_described_table(tb_sql_reader *reader)
{
    take_target(reader, false);
    if (tb_sql_peek(reader, 0)->kind != TB_TOKEN_END)
        tb_sql_obstruct(reader, "this way to describe a table");
}

static void read_describe(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    (void)scope;
    if (tb_sql_is(reader, 0, " table view ") && tb_sql_is_name(reader, 1))
        reader->at++;
    read_described_table(reader);
}

static void read_show(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    bool names_table =
        (tb_sql_is(reader, 0, " create ") && tb_sql_is(reader, 1, " table view ")) ||
        (tb_sql_on(reader, TB_FAMILY_TRINO) && tb_sql_is(reader, 0, " columns ") && tb_sql_is(reader, 1, " from in "));
    if (names_table) {
        reader->at += 2;
        read_described_table(reader);
    } else {
        reader->hides_tables = scope->ignores_from = true;
    }
}

#define ON_TSQL (1U << TB_FAMILY_TSQL)
#define ON_ALL (~0U)

static const struct {
    tb_sql_command command;
    void (*read)(tb_sql_reader *reader, tb_warehouse_scope *scope);
} statements[] = {
    {{" insert ", ON_ALL, TB_STATEMENT_WRITE, NULL}, read_insert},
    {{" update ", ON_ALL, TB_STATEMENT_WRITE, NULL}, read_update},
    {{" delete merge ", ON_ALL, TB_STATEMENT_WRITE, NULL}, read_delete_or_merge},
    {{" describe desc ", ~ON_TSQL, TB_STATEMENT_READ, NULL}, read_describe},
    {{" show ", ~ON_TSQL, TB_STATEMENT_READ, NULL}, read_show},
    {{" create alter drop truncate ", ON_ALL, TB_STATEMENT_DEFINITION, NULL}, read_definition},
    {{" call exec execute ", ON_ALL, TB_STATEMENT_CALL, NULL}, NULL},
    {{" begin start commit rollback ", ON_ALL, TB_STATEMENT_OTHER, "transaction control"}, NULL},
    {{" set unset reset use ", ON_ALL, TB_STATEMENT_OTHER, "a session setting (SET or USE)"}, NULL},
};

static void read_command(tb_sql_reader *reader, tb_warehouse_scope *scope)
{
    for (size_t i = 0; i < TB_COUNT(statements); i++) {
        if (!tb_sql_take_command(reader, &statements[i].command))
            continue;
        if (statements[i].command.kind == TB_STATEMENT_READ)
            reader->out->what = "a statement that describes the database";
        if (statements[i].read)
            statements[i].read(reader, scope);
        return;
    }
    tb_sql_classify_unknown_command(reader);
}

static bool starts_query(const tb_sql_reader *reader)
{
    return tb_sql_is(reader, 0, " select ") || tb_sql_is_symbol(reader, 0, '(') ||
           (tb_sql_on(reader, TB_FAMILY_TRINO) && tb_sql_is(reader, 0, " values table "));
}

/* What stands after EXPLAIN and its options is judged as if it ran. */
static void skip_explain(tb_sql_reader *reader)
{
    static const char options[] =
        " analyze ast estimate json pipeline plan query syntax tabular text tree using verbose ";
    if (tb_sql_on(reader, TB_FAMILY_TSQL) || !tb_sql_is(reader, 0, " explain "))
        return;
    reader->at++;
    reader->out->explains = true;
    if (tb_sql_on(reader, TB_FAMILY_TRINO) && tb_sql_is_symbol(reader, 0, '(') && tb_sql_is(reader, 1, " type format "))
        reader->at = reader->partners[reader->at] + 1;
    while (tb_sql_take(reader, options))
        continue;
    /* ClickHouse's switches: indexes = 1, actions = 1 */
    while (tb_sql_is_name(reader, 0) && tb_sql_is_symbol(reader, 1, '=') &&
           tb_sql_peek(reader, 2)->kind == TB_TOKEN_NUMBER) {
        reader->at += 3;
        tb_sql_take_symbol(reader, ',');
    }
}

void tb_warehouse_read_statement(tb_sql_reader *reader, tb_str sql)
{
    tb_statement *statement = reader->out;
    tb_warehouse_scope scope = {0};
    if (statement->obstacle)
        return;
    statement->aliases_fold_case = !tb_sql_on(reader, TB_FAMILY_CLICKHOUSE);
    skip_explain(reader);
    if (starts_query(reader) || tb_sql_is(reader, 0, " with insert update delete merge "))
        statement->plannable = tb_str_from(sql, (size_t)(tb_sql_peek(reader, 0)->text.data - sql.data));

    bool has_with = tb_sql_is(reader, 0, " with ");
    bool walks_with = has_with && tb_sql_on(reader, TB_FAMILY_CLICKHOUSE); /* an INSERT after it shows by its INTO */
    if (has_with && !walks_with) {
        reader->at++;
        if (!tb_warehouse_take_ctes(reader, &scope))
            tb_sql_classify(reader, TB_STATEMENT_OTHER, "WITH before other than a CTE");
    }
    if (!walks_with && !starts_query(reader))
        read_command(reader, &scope);
    /* Where a statement needs no semicolon, any SELECT but the first, or one after a write, may start another. */
    if (tb_sql_on(reader, TB_FAMILY_TSQL)) {
        scope.has_select = statement->kind == TB_STATEMENT_READ && tb_sql_is_symbol(reader, 0, '(');
        scope.doubts_ctes = statement->kind != TB_STATEMENT_READ;
    }
    if (statement->kind >= TB_STATEMENT_CALL)
        return;
    tb_warehouse_walk(reader, &scope);
    if (!statement->obstacle && (tb_sql_peek(reader, 0)->kind != TB_TOKEN_END || scope.in_with))
        tb_sql_classify(reader, TB_STATEMENT_OTHER, "text that cannot be read as a statement");
}
