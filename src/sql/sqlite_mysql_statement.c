/* What a statement's first words say on SQLite and MySQL. Each reader starts just after its first word, and leaves the
 * rest to the walk of clauses.c. */
#include "sql/builtins.h"
#include "sql/clauses.h"

static bool take_table(tb_sql_reader *reader, bool written)
{
    tb_sql_name table;
    if (!tb_sql_take_name(reader, &table))
        return false;
    reader->defined_schema = table.schema;
    tb_sql_add_table(reader, table)->written = written;
    return true;
}

static void skip_modifiers(tb_sql_reader *reader)
{
    if (!tb_sql_on_sqlite(reader)) {
        while (tb_sql_take(reader, " low_priority high_priority delayed ignore "))
            continue;
    } else if (tb_sql_take(reader, " or ")) {
        tb_sql_take(reader, " rollback abort replace fail ignore ");
    }
}

static void read_insert(tb_sql_reader *reader, tb_sql_scope *scope)
{
    (void)scope;
    skip_modifiers(reader);
    tb_sql_take(reader, " into ");
    take_table(reader, true);
}

/* On SQLite the target is a table even if a CTE has its name. MySQL may have a list, joins and all. */
static void read_targets(tb_sql_reader *reader, tb_sql_scope *scope)
{
    if (tb_sql_on_sqlite(reader))
        take_table(reader, true);
    else
        scope->in_table_list = scope->wants_table = scope->tables_are_written = true;
}

static void read_update(tb_sql_reader *reader, tb_sql_scope *scope)
{
    skip_modifiers(reader);
    read_targets(reader, scope);
}

/* Skips `a, b.*` if `keyword` follows. Such names only point into the list of tables that comes next. */
static bool skip_delete_targets(tb_sql_reader *reader, const char *keyword)
{
    for (ptrdiff_t offset = 0; !tb_sql_is(reader, offset, " join where order limit returning for "); offset++) {
        const tb_token *token = tb_sql_peek(reader, offset);
        if (tb_sql_is(reader, offset, keyword)) {
            reader->at += (size_t)offset + 1;
            return true;
        }
        if (!tb_token_is_name(token) && !(token->kind == TB_TOKEN_SYMBOL && strchr(",.*", token->text.data[0])))
            break;
    }
    return false;
}

static void read_delete(tb_sql_reader *reader, tb_sql_scope *scope)
{
    while (!tb_sql_on_sqlite(reader) && tb_sql_take(reader, " low_priority quick ignore "))
        continue;
    if (tb_sql_take(reader, " from "))
        skip_delete_targets(reader, " using ");
    else if (!skip_delete_targets(reader, " from "))
        tb_sql_obstruct(reader, "DELETE without FROM");
    read_targets(reader, scope);
}

static void take_tables(tb_sql_reader *reader)
{
    tb_sql_skip_if_exists(reader);
    while (take_table(reader, true)) {
        if (tb_sql_is(reader, 0, " wait "))
            reader->at += 2;
        tb_sql_take(reader, " nowait ");
        if (!tb_sql_take_symbol(reader, ',') && !tb_sql_take(reader, " to "))
            break;
    }
}

static void read_index(tb_sql_reader *reader)
{
    tb_sql_name index;
    tb_sql_skip_if_exists(reader);
    if (!tb_sql_take_name(reader, &index))
        return;
    if (tb_sql_take(reader, " using type "))
        tb_sql_take(reader, " btree hash rtree ");
    if (!tb_sql_take(reader, " on ")) {
        reader->hides_tables = true;
        return;
    }
    if (!take_table(reader, true))
        return;
    if (index.schema.data) /* on SQLite, `CREATE INDEX s.i ON t` is about s.t */
        reader->out->tables.items[reader->out->tables.count - 1].name.schema = index.schema;
}

static void read_table_definition(tb_sql_reader *reader)
{
    tb_sql_skip_if_exists(reader);
    take_table(reader, true);
    ptrdiff_t like = tb_sql_is_symbol(reader, 0, '(');
    if (!tb_sql_on_sqlite(reader) && tb_sql_is(reader, like, " like ")) {
        reader->at += (size_t)like + 1;
        take_table(reader, false);
    }
}

/* CREATE, ALTER and DROP. Triggers, routines, virtual tables and accounts are beyond judging. */
static void read_definition(tb_sql_reader *reader, tb_sql_scope *scope)
{
    static const char modifiers[] =
        " or replace unique fulltext spatial online ignore algorithm undefined merge temptable "
        "sql security invoker ";
    (void)scope;
    bool drops = tb_sql_is(reader, -1, " drop ");
    while (tb_sql_is(reader, 0, modifiers) || tb_sql_is_symbol(reader, 0, '='))
        reader->at++;
    if (tb_sql_take(reader, " table tables view ")) {
        if (drops)
            take_tables(reader);
        else
            read_table_definition(reader);
    } else if (tb_sql_take(reader, " index ")) {
        read_index(reader);
    } else if (tb_sql_take(reader, drops ? " database schema trigger " : " database schema ")) {
        reader->hides_tables = true;
    } else {
        const char *what =
            tb_format(reader->arena, "%s on other than a permanent table, view, index or database", reader->out->what)
                .data;
        tb_sql_classify(reader, TB_STATEMENT_OTHER, what);
    }
}

static void read_truncate(tb_sql_reader *reader, tb_sql_scope *scope)
{
    (void)scope;
    tb_sql_take(reader, " table ");
    take_table(reader, true);
}

/* RENAME, ANALYZE, OPTIMIZE, VACUUM and their kin. */
static void read_maintenance(tb_sql_reader *reader, tb_sql_scope *scope)
{
    scope->is_definition = false;
    tb_sql_take(reader, " local no_write_to_binlog ");
    if (tb_sql_on_sqlite(reader))
        reader->hides_tables = true;
    else if (tb_sql_take(reader, " table tables "))
        take_tables(reader);
    else
        tb_sql_classify(reader, TB_STATEMENT_OTHER, reader->out->what);
    if (tb_sql_is(reader, 0, " into ") || tb_sql_is(reader, 1, " into "))
        tb_sql_classify(reader, TB_STATEMENT_OTHER, "VACUUM INTO");
}

/* A pragma that describes a table reads that table; the others read the table that SQLite offers for them. */
static void read_pragma(tb_sql_reader *reader, tb_sql_scope *scope)
{
    (void)scope;
    tb_sql_name pragma, table;
    if (!tb_sql_take_name(reader, &pragma))
        return;
    bool has_argument = tb_sql_take_symbol(reader, '(') || tb_sql_take_symbol(reader, '=');
    tb_pragma_effect effect = tb_sqlite_pragma_effect(pragma.name, has_argument);
    if (effect == TB_PRAGMA_ACTS) {
        tb_sql_classify(reader, TB_STATEMENT_OTHER, "a PRAGMA that may change something");
    } else if (effect == TB_PRAGMA_READS) {
        pragma.name = tb_format(reader->arena, "pragma_%.*s", TB_STR_ARG(pragma.name));
        tb_sql_add_table(reader, pragma);
    } else if (tb_sql_take_name(reader, &table)) {
        table.schema = pragma.schema;
        tb_sql_add_table(reader, table);
    }
}

static void read_shown_table(tb_sql_reader *reader)
{
    tb_sql_name schema;
    if (!take_table(reader, false))
        return;
    if (!tb_sql_take(reader, " from in ")) /* SHOW COLUMNS FROM table FROM schema */
        return;
    if (tb_sql_take_name(reader, &schema))
        reader->out->tables.items[reader->out->tables.count - 1].name.schema = schema.name;
}

/* SHOW reads the table that it describes, or else the catalogue that holds the same facts. */
static void read_show(tb_sql_reader *reader, tb_sql_scope *scope)
{
    static const struct {
        const char *words, *catalogue;
    } subjects[] = {
        {" tables table ", "TABLES"},
        {" databases schemas ", "SCHEMATA"},
        {" triggers ", "TRIGGERS"},
        {" events ", "EVENTS"},
        {" engines ", "ENGINES"},
        {" plugins ", "PLUGINS"},
        {" collation ", "COLLATIONS"},
        {" charset character ", "CHARACTER_SETS"},
        {" variables ", "SESSION_VARIABLES"},
        {" status ", "SESSION_STATUS"},
        {" processlist ", "PROCESSLIST"},
        {" grants ", "USER_PRIVILEGES"},
        {" function procedure ", "ROUTINES"},
    };
    scope->is_query = false;
    while (tb_sql_take(reader, " extended full global session "))
        continue;
    if ((tb_sql_is(reader, 0, " columns fields index indexes keys ") && tb_sql_is(reader, 1, " from in ")) ||
        (tb_sql_is(reader, 0, " create ") && tb_sql_is(reader, 1, " table view "))) {
        reader->at += 2;
        read_shown_table(reader);
        return;
    }
    for (size_t i = 0; i < TB_COUNT(subjects); i++)
        if (tb_sql_take(reader, subjects[i].words)) {
            tb_sql_add_table(reader, (tb_sql_name){TB_STR("information_schema"), tb_str_of(subjects[i].catalogue)});
            return;
        }
    tb_sql_obstruct(reader, "this form of SHOW");
}

#define ON_SQLITE (1U << TB_FAMILY_SQLITE)
#define ON_MYSQL (~ON_SQLITE)
#define ON_ALL (~0U)

static const struct {
    tb_sql_command command;
    void (*read)(tb_sql_reader *reader, tb_sql_scope *scope);
} statements[] = {
    {{" insert replace ", ON_ALL, TB_STATEMENT_WRITE, NULL}, read_insert},
    {{" update ", ON_ALL, TB_STATEMENT_WRITE, NULL}, read_update},
    {{" delete ", ON_ALL, TB_STATEMENT_WRITE, NULL}, read_delete},
    {{" pragma ", ON_SQLITE, TB_STATEMENT_READ, NULL}, read_pragma},
    {{" show ", ON_MYSQL, TB_STATEMENT_READ, NULL}, read_show},
    {{" create alter drop ", ON_ALL, TB_STATEMENT_DEFINITION, NULL}, read_definition},
    {{" truncate ", ON_MYSQL, TB_STATEMENT_DEFINITION, NULL}, read_truncate},
    {{" analyze reindex vacuum ", ON_SQLITE, TB_STATEMENT_DEFINITION, NULL}, read_maintenance},
    {{" analyze check checksum optimize rename repair ", ON_MYSQL, TB_STATEMENT_DEFINITION, NULL}, read_maintenance},
    {{" call ", ON_MYSQL, TB_STATEMENT_CALL, NULL}, NULL},
    {{" begin start commit end rollback savepoint release xa ", ON_ALL, TB_STATEMENT_OTHER, "transaction control"},
     NULL},
    {{" set use ", ON_ALL, TB_STATEMENT_OTHER, "a session setting (SET or USE)"}, NULL},
};

static bool starts_query(const tb_sql_reader *reader)
{
    return tb_sql_is(reader, 0, " select values table ") || tb_sql_is_symbol(reader, 0, '(');
}

static bool can_be_planned(const tb_sql_reader *reader)
{
    return starts_query(reader) || tb_sql_is(reader, 0, " with insert replace update delete ");
}

static void read_command(tb_sql_reader *reader, tb_sql_scope *scope)
{
    for (size_t i = 0; i < TB_COUNT(statements); i++) {
        if (!tb_sql_take_command(reader, &statements[i].command))
            continue;
        scope->is_definition = statements[i].command.kind == TB_STATEMENT_DEFINITION;
        scope->is_query = !scope->is_definition;
        if (statements[i].read)
            statements[i].read(reader, scope);
        return;
    }
    tb_sql_classify_unknown_command(reader);
}

/* What stands after EXPLAIN is judged as if it ran. False for DESCRIBE, which names a table instead. */
static bool skip_explain(tb_sql_reader *reader)
{
    if (tb_sql_on_sqlite(reader)) {
        reader->out->explains = reader->out->only_explains = tb_sql_take(reader, " explain ");
        if (reader->out->only_explains && tb_sql_take(reader, " query "))
            tb_sql_take(reader, " plan ");
        return true;
    }
    size_t start = reader->at;
    bool explains = tb_sql_take(reader, " explain describe desc ");
    bool runs = tb_sql_take(reader, " analyze ");
    if (!explains && !runs)
        return true;
    tb_sql_take(reader, " extended partitions ");
    if (tb_sql_is(reader, 0, " format ") && tb_sql_is_symbol(reader, 1, '=') &&
        tb_sql_peek(reader, 2)->kind != TB_TOKEN_SYMBOL)
        reader->at += 3;
    if (can_be_planned(reader) && (explains || !tb_sql_is(reader, 0, " table "))) {
        reader->out->explains = true;
        reader->out->only_explains = !runs;
        if (runs) /* it gives the plan in place of a count */
            reader->out->uncounted = "a write under ANALYZE";
        return true;
    }
    if (!explains) { /* ANALYZE TABLE is a command of its own */
        reader->at = start;
        return true;
    }
    reader->at = start + 1;
    bool has_table = take_table(reader, false);
    if (!has_table || tb_sql_peek(reader, 1)->kind != TB_TOKEN_END) /* one column may follow */
        tb_sql_obstruct(reader, "this form of EXPLAIN");
    return false;
}

void tb_sqlite_mysql_read_statement(tb_sql_reader *reader, tb_str sql)
{
    tb_statement *statement = reader->out;
    tb_sql_scope scope = {0};
    if (!skip_explain(reader))
        return;
    if (can_be_planned(reader))
        statement->plannable = tb_str_from(sql, (size_t)(tb_sql_peek(reader, 0)->text.data - sql.data));
    if (!statement->obstacle)
        scope.ctes_cover_upsert = tb_sql_take_ctes(reader, &scope);
    if (!starts_query(reader))
        read_command(reader, &scope);
    if (statement->kind >= TB_STATEMENT_CALL) /* no guard admits it, so its names do not matter */
        return;
    tb_sql_walk(reader, &scope);
    while (tb_sql_take_symbol(reader, ')')) /* a command's reader may have left a parenthesis open */
        tb_sql_walk(reader, &scope);
}
