#include "drivers/spanner/catalog.h"

#include "drivers/spanner/analysis.h"
#include "drivers/spanner/calls.h"
#include "drivers/spanner/session.h"
#include "sql/builtins.h"

#define ROUTINES_LIFETIME (60 * TB_SECOND)

/* The statements of describe_schema. The two dialects differ only in what these arguments give. */
#define SCHEMA_READER(home, names_wanted) \
    .tables = "SELECT table_schema, table_name, CASE WHEN table_type = 'BASE TABLE' THEN 'table'" \
              " ELSE LOWER(table_type) END AS kind, table_schema = '" home "' AS is_bare" \
              ", '" home "' = '' AS folds_case FROM information_schema.tables" \
              " WHERE LOWER(table_schema) NOT IN ('information_schema', 'spanner_sys', 'pg_catalog')", \
    .columns = "SELECT table_schema, table_name, column_name, spanner_type AS data_type," \
               " is_nullable = 'NO' AS is_required, column_default FROM information_schema.columns" \
               " WHERE " names_wanted("") " ORDER BY ordinal_position", \
    .keys = \
        "SELECT k.table_schema, k.table_name, LOWER(c.constraint_type) AS kind, k.constraint_name AS key_name," \
        " k.column_name, t.table_schema AS target_schema, t.table_name AS target_name," \
        " t.column_name AS target_column FROM information_schema.key_column_usage AS k" \
        " JOIN information_schema.table_constraints AS c" \
        "  ON c.constraint_schema = k.constraint_schema AND c.constraint_name = k.constraint_name" \
        " LEFT JOIN information_schema.referential_constraints AS r" \
        "  ON r.constraint_schema = k.constraint_schema AND r.constraint_name = k.constraint_name" \
        " LEFT JOIN information_schema.key_column_usage AS t ON t.constraint_schema = r.unique_constraint_schema" \
        "  AND t.constraint_name = r.unique_constraint_name AND t.ordinal_position = k.position_in_unique_constraint" \
        " WHERE c.constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY') AND " names_wanted( \
            "k.") " ORDER BY k.constraint_schema, k.constraint_name, k.ordinal_position", \
    .indexes = "SELECT table_schema, table_name, 'index' AS kind, index_name AS key_name, column_name" \
               " FROM information_schema.index_columns WHERE index_type = 'INDEX' AND ordinal_position IS NOT NULL" \
               " AND " names_wanted("") " ORDER BY table_schema, index_name, ordinal_position"

#define GOOGLESQL_NAMES(alias) alias "table_schema IN UNNEST(@schemas) AND " alias "table_name IN UNNEST(@names)"
#define POSTGRES_NAMES(alias) alias "table_schema IN ($1) AND " alias "table_name IN ($2)"

const tb_schema_reader tb_spanner_googlesql_schema = {
    .dialect = "Spanner's GoogleSQL", .name_quote = '`', SCHEMA_READER("", GOOGLESQL_NAMES)};
const tb_schema_reader tb_spanner_postgres_schema = {.dialect = "Spanner's PostgreSQL dialect",
                                                     .name_quote = '"',
                                                     .plain_case = TB_NAMES_LOWERED,
                                                     SCHEMA_READER("public", POSTGRES_NAMES)};

static const spanner_source *source_of(const tb_sql_call *sql)
{
    return sql->call->source->config;
}

static bool fetch(tb_sql_call *sql, const char *text, tb_value *rows, tb_error *err)
{
    return tb_spanner_fetch_rows(sql->connection, sql->call, &(tb_query){.sql = tb_str_of(text)}, rows, err);
}

/* The rows of `text`, which ends in WHERE, whose `column` is one of some names in lower case. They come in the order of
 * its first column. */
static bool fetch_named(tb_sql_call *sql, const char *text, const char *column, tb_value names, tb_value *rows,
                        tb_error *err)
{
    static const tb_param item = {.type = TB_PARAM_STRING};
    tb_param param = {.name = "names", .type = TB_PARAM_ARRAY, .items = &item};
    const char *test = source_of(sql)->is_postgres ? "= ANY($1)" : "IN UNNEST(@names)";
    tb_query query = {.sql = tb_format(sql->call->arena, "%s LOWER(%s) %s ORDER BY 1", text, column, test),
                      .params = {.items = &param, .count = 1},
                      .values = &names};
    return tb_spanner_fetch_rows(sql->connection, sql->call, &query, rows, err);
}

static tb_str cell(const tb_value *row, const char *name)
{
    return tb_as_str(tb_get(row, name));
}

static tb_table_identity identity_of(const tb_sql_call *sql, const tb_value *row)
{
    return tb_spanner_identify(source_of(sql), (tb_sql_name){cell(row, "table_schema"), cell(row, "table_name")});
}

static tb_str key_of(tb_arena *arena, const tb_table_identity *identity)
{
    tb_str key = tb_format(arena, "%zu %.*s%.*s", identity->name.schema.len, TB_STR_ARG(identity->name.schema),
                           TB_STR_ARG(identity->name.name));
    return identity->folds_case ? tb_str_lower(arena, key) : key;
}

static bool is_system_schema(tb_str schema)
{
    return tb_word_list_has(" information_schema pg_catalog spanner_sys ", schema);
}

static tb_table_kind kind_of(const tb_value *row)
{
    bool is_plain = tb_str_is(cell(row, "table_type"), "BASE TABLE") && !is_system_schema(cell(row, "table_schema"));
    return is_plain ? TB_TABLE_PLAIN : TB_TABLE_INDIRECT;
}

/* Columns */

/* A cast takes STRING, and neither STRING(MAX) nor ARRAY<FLOAT32>(vector_length=>3). */
static tb_str cast_type(tb_arena *arena, tb_str declared)
{
    tb_buf type = tb_buf_new(arena, TB_NO_LIMIT);
    bool in_parentheses = false;
    for (size_t i = 0; i < declared.len; i++) {
        in_parentheses |= declared.data[i] == '(';
        if (!in_parentheses)
            tb_buf_add_char(&type, declared.data[i]);
        in_parentheses &= declared.data[i] != ')';
    }
    return tb_buf_str(&type);
}

static tb_comparability comparability_of(tb_str type)
{
    static const struct {
        const char *const types[5];
        tb_comparability compares;
    } kinds[] = {
        {{"INT64", "NUMERIC", "bigint", "numeric"}, TB_COMPARES_AS_EXACT_NUMBER},
        {{"FLOAT32", "FLOAT64", "real", "double precision"}, TB_COMPARES_AS_FLOAT},
        {{"STRING", "character varying", "text"}, TB_COMPARES_AS_TEXT},
        {{"DATE", "TIMESTAMP", "date", "timestamp with time zone"}, TB_COMPARES_AS_TIME},
        {{"BOOL", "UUID", "boolean", "uuid"}, TB_COMPARES_WITHIN_TYPE},
    };
    for (size_t i = 0; i < TB_COUNT(kinds); i++)
        if (tb_words_index(kinds[i].types, type) >= 0)
            return kinds[i].compares;
    return TB_COMPARES_WITH_NOTHING;
}

static void add_column(tb_arena *arena, tb_table *table, const tb_value *row)
{
    tb_str type = cast_type(arena, cell(row, "spanner_type"));
    tb_column column = {.name = cell(row, "column_name"), .type = type, .compares = comparability_of(type)};
    /* A search index's tokens are those of other columns, hidden ones too, and no subquery can give them. */
    if (!tb_str_ends(tb_str_lower(arena, type), "tokenlist"))
        TB_PUSH(arena, &table->columns, column);
}

static bool describe_tables(tb_sql_call *sql, tb_table_references *lists[2], tb_error *err)
{
    tb_arena *arena = sql->call->arena;
    tb_value names = tb_array(), rows;
    tb_map tables = {0};
    for (size_t i = 0; i < 2; i++)
        TB_EACH (reference, *lists[i])
            if (reference->wants & TB_WANTS_COLUMNS)
                tb_array_add(arena, &names, tb_string(tb_str_lower(arena, reference->name.name)));
    if (!names.array.count)
        return true;
    const char *text = "SELECT c.ordinal_position, t.table_schema, t.table_name, t.table_type, c.column_name,"
                       " c.spanner_type FROM information_schema.tables AS t JOIN information_schema.columns AS c"
                       " ON c.table_schema = t.table_schema AND c.table_name = t.table_name WHERE";
    if (!fetch_named(sql, text, "t.table_name", names, &rows, err))
        return false;
    TB_EACH (row, rows.array) {
        tb_table_identity identity = identity_of(sql, row);
        tb_table *table = tb_map_get(&tables, key_of(arena, &identity));
        if (!table) {
            table = TB_NEW(arena, tb_table);
            *table = (tb_table){.identity = identity, .kind = kind_of(row)};
            tb_map_put(arena, &tables, key_of(arena, &identity), table);
        }
        add_column(arena, table, row);
    }
    for (size_t i = 0; i < 2; i++)
        TB_EACH (reference, *lists[i]) {
            const tb_table *table = tb_map_get(&tables, key_of(arena, &reference->table.identity));
            if (table)
                reference->table = *table;
        }
    return true;
}

/* After FROM, a.b may be an array. It counts as a table if there is a schema "a", and otherwise cannot be one. */
static bool drop_arrays(tb_sql_call *sql, tb_statement *statement, tb_error *err)
{
    tb_arena *arena = sql->call->arena;
    tb_value names = tb_array(), rows;
    TB_EACH (reference, statement->tables)
        if (reference->hint)
            tb_array_add(arena, &names, tb_string(tb_str_lower(arena, reference->name.schema)));
    if (!names.array.count)
        return true;
    if (!fetch_named(sql, "SELECT schema_name FROM information_schema.schemata WHERE", "schema_name", names, &rows,
                     err))
        return false;
    tb_table_references kept = {0};
    TB_EACH (reference, statement->tables) {
        bool is_table = !reference->hint || is_system_schema(reference->name.schema);
        TB_EACH (row, rows.array)
            is_table |= tb_str_equal_nocase(cell(row, "schema_name"), reference->name.schema);
        if (is_table)
            TB_PUSH(arena, &kept, *reference);
    }
    statement->tables = kept;
    return true;
}

/* Functions */

static bool refresh_routines(tb_sql_call *sql, tb_error *err)
{
    spanner_connection *connection = sql->connection;
    tb_value rows;
    if (tb_now() < connection->routines_expire_at)
        return true;
    if (!fetch(sql, "SELECT routine_name FROM information_schema.routines WHERE routine_schema IN ('', 'public')",
               &rows, err))
        return false;
    tb_arena *arena = &connection->routines_arena;
    tb_arena_release(arena);
    connection->routines = (tb_map){0};
    TB_EACH (row, rows.array)
        tb_map_put(arena, &connection->routines, tb_str_lower(arena, cell(row, "routine_name")), connection);
    connection->routines_expire_at = tb_now() + ROUTINES_LIFETIME;
    return true;
}

static void add_function(tb_sql_call *sql, tb_statement *statement, tb_sql_name name)
{
    const spanner_source *source = source_of(sql);
    TB_PUSH(sql->call->arena, &statement->functions,
            (tb_function_reference){
                .name = name, .identity = tb_spanner_identify(source, name), .name_folds_case = !source->is_postgres});
}

/* A name without a schema is a built-in function unless the database has one of that name. READ_x is taken for that of
 * a change stream, which shows a table's rows, even if it is newer than the list. */
static bool add_own_functions(tb_sql_call *sql, tb_statement *statement, tb_error *err)
{
    tb_arena *arena = sql->call->arena;
    const spanner_connection *connection = sql->connection;
    tb_spanner_calls calls;
    if (!tb_spanner_find_calls(arena, connection->source, statement->text, &calls, err))
        return false;
    TB_EACH (call, calls) {
        if (call->name.schema.data) {
            if (statement->reaches_others) /* otherwise the analysis has found it */
                add_function(sql, statement, call->name);
            continue;
        }
        if (!refresh_routines(sql, err))
            return false;
        tb_str key = tb_str_lower(arena, call->name.name);
        if (tb_map_get(&connection->routines, key) || (!call->may_be_column && tb_str_starts(key, "read_")))
            add_function(sql, statement, call->name);
    }
    return true;
}

bool tb_spanner_resolve(tb_sql_call *sql, tb_statement *statement, tb_error *err)
{
    TB_EACH (reference, statement->tables)
        reference->table.identity = tb_spanner_identify(source_of(sql), reference->name);
    if (statement->wants_functions && !add_own_functions(sql, statement, err))
        return false;
    if (!drop_arrays(sql, statement, err))
        return false;
    return describe_tables(sql, (tb_table_references *[]){&statement->tables, &statement->unsure_ctes}, err);
}

bool tb_spanner_find(tb_sql_call *sql, tb_table_search *search, tb_error *err)
{
    tb_arena *arena = sql->call->arena;
    bool is_schema = !search->name.name.data;
    tb_value names = tb_array(), rows;
    tb_array_add(arena, &names, tb_string(tb_str_lower(arena, is_schema ? search->name.schema : search->name.name)));
    if (!fetch_named(sql, "SELECT table_schema, table_name, table_type FROM information_schema.tables WHERE",
                     is_schema ? "table_schema" : "table_name", names, &rows, err))
        return false;
    TB_EACH (row, rows.array) {
        tb_table_identity identity = identity_of(sql, row);
        identity.found_bare |= search->in_any_schema;
        if (!tb_sql_entry_matches(search->name, &identity))
            continue;
        search->exists = true;
        if (!is_schema || kind_of(row) == TB_TABLE_PLAIN)
            TB_PUSH(arena, &search->tables, identity.name);
    }
    return true;
}
