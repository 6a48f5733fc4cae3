/* information_schema takes ten times as long as a lookup by key, and the server has no number that changes with the
 * schema. So a description is kept for a few seconds, and used only while SELECT * still gives the same columns. */
#include "drivers/mysql/catalog.h"

#include "base/encoding.h"
#include "sql/builtins.h"

#define MEMORY_SPAN (5 * TB_SECOND)

#define FOLDED(text) "CAST(LOWER(CONVERT(" text " USING utf8mb4) COLLATE utf8mb4_general_ci) AS BINARY)"
#define SAME_BUT_FOR_CASE(column) FOLDED(column) " = " FOLDED("%s")

static const char *is_table(tb_mysql_link *link, tb_arena *arena, tb_sql_name name)
{
    return tb_format(arena, "TABLE_SCHEMA = %s AND TABLE_NAME = %s", tb_mysql_literal(link, arena, name.schema),
                     tb_mysql_literal(link, arena, name.name))
        .data;
}

static tb_comparability comparability_of(tb_str type)
{
    static const struct {
        const char *types;
        tb_comparability compares;
    } kinds[] = {
        {" bigint decimal int mediumint smallint tinyint year ", TB_COMPARES_AS_EXACT_NUMBER},
        {" double float ", TB_COMPARES_AS_FLOAT},
        {" char enum longtext mediumtext text tinytext varchar ", TB_COMPARES_AS_TEXT},
        {" date datetime timestamp ", TB_COMPARES_AS_TIME},
        {" binary time uuid varbinary ", TB_COMPARES_WITHIN_TYPE},
    };
    for (size_t i = 0; i < TB_COUNT(kinds); i++)
        if (tb_word_list_has(kinds[i].types, type))
            return kinds[i].compares;
    return TB_COMPARES_WITH_NOTHING;
}

static bool read_table(tb_mysql_link *link, tb_arena *arena, bool reads_all, tb_table *table, tb_error *err)
{
    enum { NAME, TYPE, EXTRA, PRIVILEGES, CELLS };
    const char *condition = is_table(link, arena, table->identity.name);
    tb_str kind_query = tb_format(
        arena, "SELECT " TB_MYSQL_IS_PLAIN " FROM information_schema.TABLES WHERE %s" TB_MYSQL_ALL_ROWS, condition);
    tb_str column_query = tb_format(arena,
                                    "SELECT COLUMN_NAME, DATA_TYPE, UPPER(EXTRA), PRIVILEGES FROM "
                                    "information_schema.COLUMNS WHERE %s ORDER BY ORDINAL_POSITION" TB_MYSQL_ALL_ROWS,
                                    condition);
    tb_names is_plain = {0}, cells = {0};
    if (!tb_mysql_ask_all(link, arena, kind_query, &is_plain, err) ||
        !tb_mysql_ask_all(link, arena, column_query, &cells, err))
        return false;
    if (!is_plain.count || !cells.count)
        return true;
    table->kind = is_plain.count == 1 && is_plain.items[0][0] == '1' ? TB_TABLE_PLAIN : TB_TABLE_INDIRECT;
    table->may_have_more_columns = !reads_all;
    for (const char **row = cells.items; row < cells.items + cells.count; row += CELLS) {
        tb_str type = tb_str_of(row[TYPE]), extra = tb_str_of(row[EXTRA]);
        bool is_computed = tb_str_contains(extra, "VIRTUAL"); /* on each read, which may fail */
        TB_PUSH(arena, &table->columns,
                (tb_column){.name = tb_str_of(row[NAME]),
                            .type = type,
                            .compares = is_computed ? TB_COMPARES_WITH_NOTHING : comparability_of(type),
                            .is_unreadable = !reads_all && !strstr(row[PRIVILEGES], "select"),
                            .is_implicit = tb_str_contains(extra, "INVISIBLE")});
    }
    return true;
}

/* The names and types of SELECT *. Absent if the server declines, as it does to a user with rights to some columns. */
static bool read_signature(tb_mysql_link *link, tb_arena *arena, tb_sql_name name, tb_str *signature, tb_error *err)
{
    static const tb_sql_syntax quoting = {.dialect = &tb_mysql_default_dialect, .name_quote = '`'};
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&text, "SELECT * FROM ");
    tb_sql_write_name(&text, &quoting, name.schema);
    tb_buf_add_char(&text, '.');
    tb_sql_write_name(&text, &quoting, name.name);
    tb_buf_add_text(&text, " LIMIT 0");
    MYSQL_RES *rows = tb_mysql_select(link, tb_buf_str(&text).data, err);
    *signature = (tb_str){0};
    if (!rows)
        return !link->broken;
    for (unsigned i = 0; i < mysql_num_fields(rows); i++) {
        const MYSQL_FIELD *field = mysql_fetch_field_direct(rows, i);
        tb_buf_printf(&text, " %d `%s`", field->type, field->name);
    }
    mysql_free_result(rows);
    *signature = tb_buf_str(&text);
    return true;
}

/* A server that folds the case of names does so beyond ASCII too. The rules have to meet the name that it stores. */
static bool take_stored_name(tb_mysql_link *link, tb_arena *arena, tb_table_identity *identity, tb_error *err)
{
    tb_sql_name name = identity->name;
    if (!link->grammar.folds_case || (tb_is_ascii(name.schema) && tb_is_ascii(name.name)))
        return true;
    tb_str sql = tb_format(arena,
                           "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES WHERE " SAME_BUT_FOR_CASE(
                               "TABLE_SCHEMA") " AND " SAME_BUT_FOR_CASE("TABLE_NAME") " LIMIT 1",
                           tb_mysql_literal(link, arena, name.schema), tb_mysql_literal(link, arena, name.name));
    tb_names stored = {0};
    if (!tb_mysql_ask_all(link, arena, sql, &stored, err))
        return false;
    if (stored.count)
        *identity = tb_sql_identify(&link->grammar, link->schemas,
                                    (tb_sql_name){tb_str_of(stored.items[0]), tb_str_of(stored.items[1])});
    return true;
}

static bool describe(tb_mysql_link *link, tb_arena *arena, tb_table *table, tb_error *err)
{
    tb_mysql_catalog *catalog = &link->catalog;
    if (!table->identity.name.schema.len)
        return true;
    if (!take_stored_name(link, arena, &table->identity, err))
        return false;
    tb_table_identity identity = table->identity;
    tb_str signature;
    if (!read_signature(link, arena, identity.name, &signature, err))
        return false;
    if (tb_now() > catalog->expires) {
        tb_arena_release(&catalog->arena);
        *catalog = (tb_mysql_catalog){.expires = tb_now() + MEMORY_SPAN};
    }
    const tb_table *known = signature.data ? tb_map_get(&catalog->tables, signature) : NULL;
    if (known) {
        *table = *tb_table_copy(arena, known);
        table->identity = identity;
        return true;
    }
    if (!read_table(link, arena, signature.data != NULL, table, err))
        return false;
    if (signature.data && table->kind != TB_TABLE_MISSING)
        tb_map_put(&catalog->arena, &catalog->tables, tb_str_copy(&catalog->arena, signature),
                   tb_table_copy(&catalog->arena, table));
    return true;
}

/* A view has no engine, so nothing is known of the tables under it. */
static bool check_rollback(tb_mysql_link *link, tb_arena *arena, tb_table *table, tb_error *err)
{
    tb_str sql = tb_format(arena,
                           "SELECT EXISTS (SELECT 1 FROM information_schema.ENGINES e WHERE e.ENGINE = t.ENGINE AND "
                           "e.TRANSACTIONS = 'YES') FROM information_schema.TABLES t WHERE %s LIMIT 1",
                           is_table(link, arena, table->identity.name));
    tb_str answer;
    if (!tb_mysql_ask(link, arena, sql.data, &answer, 1, err))
        return false;
    table->cannot_roll_back = tb_str_is(answer, "0");
    return true;
}

bool tb_mysql_resolve(tb_mysql_link *link, tb_arena *arena, tb_statement *statement, tb_error *err)
{
    tb_map described = {0};
    tb_sql_identify_functions(&link->grammar, link->schemas, statement);
    TB_EACH (reference, statement->tables) {
        tb_table *table = &reference->table;
        table->identity = tb_sql_identify(&link->grammar, link->schemas, reference->name);
        if ((reference->wants & TB_WANTS_ROLLBACK) && !check_rollback(link, arena, table, err))
            return false;
        if (!(reference->wants & TB_WANTS_COLUMNS))
            continue;
        tb_sql_name name = table->identity.name;
        tb_str key = tb_format(arena, "%zu %s", name.schema.len, tb_sql_name_text(arena, name).data);
        const tb_table *same = tb_map_put(arena, &described, key, table);
        if (same)
            *table = *same;
        else if (!describe(link, arena, table, err))
            return false;
    }
    TB_EACH (reference, statement->unsure_ctes) {
        reference->table.identity = tb_sql_identify(&link->grammar, link->schemas, reference->name);
        if (reference->wants && !describe(link, arena, &reference->table, err))
            return false;
    }
    return true;
}

static bool find_schema(tb_mysql_link *link, tb_arena *arena, tb_table_search *search, tb_error *err)
{
    const char *schema = tb_mysql_literal(link, arena, search->name.schema);
    tb_names found = {0}, tables = {0};
    tb_str schema_query =
        tb_format(arena, "SELECT 1 FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = %s LIMIT 1", schema);
    tb_str table_query =
        tb_format(arena,
                  "SELECT TABLE_NAME FROM information_schema.TABLES WHERE TABLE_SCHEMA = %s AND " TB_MYSQL_IS_PLAIN
                      TB_MYSQL_ALL_ROWS,
                  schema);
    if (!tb_mysql_ask_all(link, arena, schema_query, &found, err) ||
        !tb_mysql_ask_all(link, arena, table_query, &tables, err))
        return false;
    search->exists = found.count > 0;
    TB_EACH (table, tables)
        TB_PUSH(arena, &search->tables, (tb_sql_name){search->name.schema, tb_str_of(*table)});
    return true;
}

bool tb_mysql_find(tb_mysql_link *link, tb_arena *arena, tb_table_search *search, tb_error *err)
{
    tb_sql_name name = search->name;
    if (!name.name.data)
        return find_schema(link, arena, search, err);
    bool anywhere = !name.schema.data && search->in_any_schema;
    if (!name.schema.data)
        name.schema = link->schemas.home;
    if (!anywhere && !name.schema.len)
        return tb_fail(err, TB_ERR_CONFIG, "it names no schema, and the source has no \"database\"");
    const char *condition = anywhere
                                ? tb_format(arena, "TABLE_NAME = %s", tb_mysql_literal(link, arena, name.name)).data
                                : is_table(link, arena, name);
    tb_str sql = tb_format(
        arena, "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES WHERE %s" TB_MYSQL_ALL_ROWS, condition);
    tb_names cells = {0};
    if (!tb_mysql_ask_all(link, arena, sql, &cells, err))
        return false;
    for (size_t i = 0; i + 1 < cells.count; i += 2) {
        tb_sql_name found = {tb_str_of(cells.items[i]), tb_str_of(cells.items[i + 1])};
        /* The catalogue compares without case, even where a statement's names keep it. */
        tb_table_identity identity = tb_sql_identify(&link->grammar, link->schemas, found);
        identity.found_bare = true;
        if (tb_sql_entry_matches(search->name, &identity))
            TB_PUSH(arena, &search->tables, found);
    }
    search->exists = search->tables.count > 0;
    return true;
}
