#include "drivers/sqlite/catalog.h"

enum { MAX_REMEMBERED_TABLES = 500 };

/* The column `hidden` of table_xinfo, as text. */
enum { HIDDEN_IN_VIRTUAL_TABLE = '1', GENERATED_ON_READ = '2' };

static const tb_sql_schemas schemas = {{"main", 4}, {"main", 4}};

tb_sql_grammar tb_sqlite_grammar(void)
{
    return (tb_sql_grammar){.family = TB_FAMILY_SQLITE, .dialect = tb_sqlite_dialect, .folds_case = true};
}

/* The catalogue has two names. */
static tb_str true_name(tb_str table)
{
    return tb_str_is_nocase(table, "sqlite_schema") ? TB_STR("sqlite_master") : table;
}

bool tb_sqlite_read_name(tb_arena *arena, const void *config, tb_str text, tb_sql_name *name)
{
    bool is_name = tb_sql_read_plain_name(arena, config, text, name);
    name->name = true_name(name->name);
    return is_name;
}

/* `sql` has the schema as ?1 and the table as ?2. */
static bool ask(tb_sql_call *sql, tb_arena *arena, const char *text, tb_sql_name name, tb_names *cells, tb_error *err)
{
    tb_value values[] = {name.schema.data ? tb_string(name.schema) : (tb_value){0},
                         name.name.data ? tb_string(name.name) : (tb_value){0}};
    return tb_sqlite_ask(sql->connection, arena, text, values, TB_COUNT(values), cells, err);
}

/* An operator's statement may have made temporary tables, which hide those of main, or attached a database. */
static bool identify(tb_sql_call *sql, tb_table_reference *reference, tb_error *err)
{
    static const char find_schema[] = "SELECT d.name FROM pragma_table_list(?2) t JOIN pragma_database_list d "
                                      "ON d.name = t.schema ORDER BY d.name <> 'temp', d.seq LIMIT 1";
    tb_sql_name name = {reference->name.schema, true_name(reference->name.name)};
    tb_names found = {0};
    if (!name.schema.data && tb_sqlite_has_other_databases(sql->connection) &&
        !ask(sql, sql->call->arena, find_schema, name, &found, err))
        return false;
    if (found.count)
        name.schema = tb_str_of(found.items[0]);
    tb_sql_grammar grammar = tb_sqlite_grammar();
    reference->table.identity = tb_sql_identify(&grammar, schemas, name);
    return true;
}

static bool read_table(tb_sql_call *sql, tb_arena *arena, tb_sql_name name, tb_table *table, tb_error *err)
{
    static const char list_columns[] = "SELECT name, hidden FROM pragma_table_xinfo(?2, ?1)";
    static const char is_plain[] = "SELECT 1 FROM pragma_table_list(?2) WHERE schema = ?1 COLLATE NOCASE "
                                   "AND type = 'table' AND lower(substr(name, 1, 7)) <> 'sqlite_'";
    tb_names cells = {0}, plain = {0};
    if (!ask(sql, arena, list_columns, name, &cells, err) || !ask(sql, arena, is_plain, name, &plain, err))
        return false;
    *table = (tb_table){.kind = plain.count ? TB_TABLE_PLAIN : TB_TABLE_INDIRECT};
    if (!cells.count)
        table->kind = TB_TABLE_MISSING;
    for (size_t i = 0; i + 1 < cells.count; i += 2) {
        char hidden = cells.items[i + 1][0];
        bool is_computed = hidden == GENERATED_ON_READ; /* which may fail */
        TB_PUSH(arena, &table->columns,
                (tb_column){.name = tb_str_of(cells.items[i]),
                            .compares = is_computed ? TB_COMPARES_WITH_NOTHING : TB_COMPARES_WITH_ANYTHING,
                            .is_implicit = hidden == HIDDEN_IN_VIRTUAL_TABLE});
    }
    return true;
}

static void forget_tables(tb_sqlite_catalog *catalog)
{
    tb_arena_release(&catalog->arena);
    catalog->tables = (tb_map){0};
}

/* Once in a call, so that what it was told stays valid. */
static bool check_version(tb_sqlite *connection, tb_error *err)
{
    tb_sqlite_catalog *catalog = &connection->catalog;
    if (tb_sqlite_holds_schema(connection))
        return true;
    if (!catalog->read_version &&
        sqlite3_prepare_v3(connection->db, "PRAGMA schema_version", -1, SQLITE_PREPARE_PERSISTENT,
                           &catalog->read_version, NULL) != SQLITE_OK)
        return tb_sqlite_fail(connection, err);
    if (sqlite3_step(catalog->read_version) != SQLITE_ROW)
        return tb_sqlite_fail(connection, err);
    int64_t version = sqlite3_column_int64(catalog->read_version, 0);
    if (version != catalog->version || catalog->tables.count > MAX_REMEMBERED_TABLES)
        forget_tables(catalog);
    catalog->version = version;
    return true;
}

static bool describe(tb_sql_call *sql, tb_table *table, tb_error *err)
{
    tb_sqlite *connection = sql->connection;
    tb_sqlite_catalog *catalog = &connection->catalog;
    tb_table_identity identity = table->identity;
    if (!check_version(connection, err))
        return false;
    tb_str key = tb_str_lower(sql->call->arena, identity.name.name);
    const tb_table *known = identity.found_bare ? tb_map_get(&catalog->tables, key) : NULL;
    if (known)
        *table = *known;
    else if (!read_table(sql, sql->call->arena, identity.name, table, err))
        return false;
    if (!known && identity.found_bare && table->kind != TB_TABLE_MISSING)
        tb_map_put(&catalog->arena, &catalog->tables, tb_str_copy(&catalog->arena, key),
                   tb_table_copy(&catalog->arena, table));
    table->identity = identity;
    return true;
}

bool tb_sqlite_resolve(tb_sql_call *sql, tb_statement *statement, tb_error *err)
{
    tb_sql_grammar grammar = tb_sqlite_grammar();
    tb_sql_identify_functions(&grammar, schemas, statement);
    tb_names journal = {0};
    TB_EACH (reference, statement->tables) {
        if (reference->wants && !identify(sql, reference, err))
            return false;
        if ((reference->wants & TB_WANTS_COLUMNS) && !describe(sql, &reference->table, err))
            return false;
        if ((reference->wants & TB_WANTS_ROLLBACK) && !journal.count &&
            !ask(sql, sql->call->arena, "PRAGMA journal_mode", (tb_sql_name){0}, &journal, err))
            return false;
        reference->table.cannot_roll_back = tb_names_has(journal, TB_STR("off"));
    }
    return true;
}

bool tb_sqlite_find(tb_sql_call *sql, tb_table_search *search, tb_error *err)
{
    static const char find_schema[] = "SELECT 1 FROM pragma_database_list WHERE name = ?1 COLLATE NOCASE";
    static const char list_tables[] = "SELECT name FROM pragma_table_list WHERE schema = ?1 COLLATE NOCASE "
                                      "AND type = 'table' AND lower(substr(name, 1, 7)) <> 'sqlite_' ORDER BY name";
    static const char find_table[] = "SELECT ?2 FROM pragma_table_xinfo(?2, ?1) LIMIT 1";
    tb_arena *arena = sql->call->arena;
    tb_sql_name name = {search->name.schema.data ? search->name.schema : schemas.home, search->name.name};
    tb_names schema = {0}, tables = {0};
    if (!name.name.data && !ask(sql, arena, find_schema, name, &schema, err))
        return false;
    if (!ask(sql, arena, name.name.data ? find_table : list_tables, name, &tables, err))
        return false;
    search->exists = schema.count || tables.count;
    TB_EACH (table, tables)
        TB_PUSH(arena, &search->tables, (tb_sql_name){name.schema, tb_str_of(*table)});
    return true;
}

bool tb_sqlite_holds_schema(const tb_sqlite *connection)
{
    return sqlite3_stmt_busy(connection->catalog.read_version);
}

void tb_sqlite_release_schema(tb_sqlite *connection)
{
    sqlite3_reset(connection->catalog.read_version);
}
