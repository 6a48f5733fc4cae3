/* The verbs that tell of a statement and of its tables. */
#include "engine/warehouse.h"

#include "base/map.h"
#include "sql/builtins.h"

enum { SCHEMA_CELL, TABLE_CELL, PLAIN_CELL, COLUMN_CELL, TYPE_CELL, IMPLICIT_CELL, CATALOG_CELL };
enum { MAX_LOOKED_UP_TABLES = 200 };

static tb_table_identity identify(const tb_warehouse_connection *connection, tb_sql_name name)
{
    tb_table_identity identity = {.name = {name.schema.data ? name.schema : connection->schema, name.name},
                                  .folds_case = connection->grammar.folds_case};
    identity.found_bare = tb_sql_names_equal(identity.name.schema, connection->schema, identity.folds_case);
    return identity;
}

static bool ask(tb_sql_call *sql, const tb_query *query, tb_kept_rows *rows, tb_error *err)
{
    if (!tb_warehouse_ask(tb_warehouse_of_call(sql), sql->connection, sql->call, &(tb_run){.query = query}, rows, err))
        return tb_wrap(err, "unable to read the catalogue");
    return true;
}

static bool learn_functions(tb_sql_call *sql, tb_sql_grammar *grammar, tb_error *err)
{
    const char *question = ((const tb_warehouse_connection *)sql->connection)->functions_query;
    tb_kept_rows rows = {0};
    if (question && sql->is_judged && !ask(sql, &(tb_query){.sql = tb_str_of(question)}, &rows, err))
        return false;
    TB_EACH (name, rows.cells)
        TB_PUSH(sql->call->arena, &grammar->namesakes, tb_format(sql->call->arena, "%.*s", TB_STR_ARG(*name)).data);
    return true;
}

bool tb_warehouse_analyze(tb_sql_call *sql, tb_str text, tb_statement *statement, tb_error *err)
{
    const tb_warehouse_connection *connection = sql->connection;
    tb_sql_grammar *grammar = TB_NEW(sql->call->arena, tb_sql_grammar);
    *grammar = connection->grammar;
    if (!sql->statement && !learn_functions(sql, grammar, err))
        return false;
    *statement = tb_statement_read(sql->call->arena, grammar, text);
    if (!tb_warehouse_of_call(sql)->only_server_knows_names) {
        TB_EACH (reference, statement->tables)
            reference->table.identity = identify(connection, reference->name);
        TB_EACH (reference, statement->unsure_ctes)
            reference->table.identity = identify(connection, reference->name);
    }
    TB_EACH (function, statement->functions) {
        function->identity = identify(connection, function->name);
        function->name_folds_case = grammar->folds_case;
        function->may_be_builtin = !function->name.schema.data;
    }
    return true;
}

/* The catalogue */

static tb_value text_or_null(tb_str text)
{
    return text.data ? tb_string(text) : (tb_value){.type = TB_NULL};
}

static void write_part(tb_buf *out, const tb_sql_syntax *syntax, tb_str part)
{
    if (part.data)
        tb_sql_write_name(out, syntax, part);
}

/* `catalog` gets the one that the name's schema opens with, if any. */
static bool look_up(tb_sql_call *sql, const char *question, tb_sql_name name, tb_str *catalog, tb_kept_rows *rows,
                    tb_error *err)
{
    tb_arena *arena = sql->call->arena;
    const tb_warehouse_connection *connection = sql->connection;
    const tb_sql_syntax *syntax = tb_warehouse_of_call(sql)->verbs.syntax;
    *catalog = syntax->has_catalogs && name.schema.data ? tb_warehouse_take_catalog(&name.schema) : (tb_str){0};

    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT), path = text;
    for (const char *mark; (mark = strstr(question, "{catalog}")); question = mark + strlen("{catalog}")) {
        tb_buf_add(&text, (tb_str){question, (size_t)(mark - question)});
        write_part(&text, syntax, catalog->data ? *catalog : connection->grammar.catalog);
    }
    tb_buf_add_text(&text, question);

    const tb_str parts[] = {*catalog, name.schema, name.name};
    for (size_t i = 0; i < TB_COUNT(parts); i++) {
        tb_buf_add_text(&path, path.len ? "." : "");
        write_part(&path, syntax, parts[i]);
    }
    tb_param params[] = {{.name = "schema"}, {.name = "table"}, {.name = "path"}, {.name = "catalog"}};
    tb_value values[] = {text_or_null(name.schema), text_or_null(name.name), tb_string(tb_buf_str(&path)),
                         text_or_null(*catalog)};
    tb_query query = {.sql = tb_buf_str(&text), .params = {params, TB_COUNT(params), 0}, .values = values};
    if (!ask(sql, &query, rows, err))
        return false;
    if (rows->cells.count && rows->column_count <= PLAIN_CELL)
        return tb_fail(err, TB_ERR_TOOL, "the catalogue's answer lacks columns");
    return true;
}

static tb_sql_name name_in_row(tb_arena *arena, tb_str catalog, const tb_str *row)
{
    tb_str schema = row[SCHEMA_CELL];
    if (catalog.data)
        schema = tb_format(arena, "%.*s.%.*s", TB_STR_ARG(catalog), TB_STR_ARG(schema));
    return (tb_sql_name){schema, row[TABLE_CELL]};
}

static tb_comparability comparability_of(tb_sql_family family, tb_str type)
{
    while (tb_str_skip(&type, "Nullable(") || tb_str_skip(&type, "LowCardinality("))
        continue;
    size_t length = 0;
    while (length < type.len && tb_is_word(type.data[length]))
        length++;
    tb_str word = tb_str_slice(type, 0, length);
    if (tb_word_list_has(" bigint int int16 int32 int64 int8 integer smallint tinyint uint16 uint32 uint64 uint8 ",
                         word))
        return TB_COMPARES_AS_EXACT_NUMBER;
    if (tb_word_list_has(" decimal number numeric ", word)) /* ClickHouse's overflow when they are compared */
        return family == TB_FAMILY_CLICKHOUSE ? TB_COMPARES_WITH_NOTHING : TB_COMPARES_AS_EXACT_NUMBER;
    if (tb_word_list_has(" double float float32 float64 real ", word))
        return TB_COMPARES_AS_FLOAT;
    if (tb_word_list_has(" char nchar nvarchar string text varchar ", word))
        return TB_COMPARES_AS_TEXT;
    bool is_time = tb_word_list_has(" date date32 datetime datetime2 datetime64 datetimeoffset timestamp timestamp_ltz "
                                    "timestamp_ntz timestamp_tz ",
                                    word);
    return is_time ? TB_COMPARES_AS_TIME : TB_COMPARES_WITH_NOTHING;
}

/* What keeps a condition of the model's from being repeated beside a table's filter. */
typedef struct {
    bool filters_late;
    tb_map aliases; /* and some other names */
} hindrances;

static hindrances find_hindrances(const tb_sql_call *sql, const tb_statement *statement)
{
    static const char before_operands[] =
        " and between by distinct else having in like not on or prewhere select then using when where ";
    const tb_warehouse *warehouse = tb_warehouse_of_call(sql);
    hindrances found = {0};
    tb_lexer lexer = {.dialect = statement->dialect, .sql = statement->text};
    for (tb_token previous = {0}, token; (token = tb_lexer_next(&lexer)).kind != TB_TOKEN_END; previous = token) {
        if (warehouse->late_filter_words && previous.kind == TB_TOKEN_WORD && !tb_token_is_symbol(&token, '('))
            found.filters_late |= tb_word_list_has(warehouse->late_filter_words, previous.text);
        bool starts_operand = previous.kind == TB_TOKEN_SYMBOL ? !strchr(")]", previous.text.data[0])
                                                               : tb_word_list_has(before_operands, previous.text);
        if (warehouse->aliases_hide_columns && tb_token_is_name(&token) && !starts_operand)
            tb_map_put(sql->call->arena, &found.aliases, tb_token_unquote(sql->call->arena, &token), sql);
    }
    return found;
}

/* An engine may take other spellings of a catalog than we do, such as [shop ], and no rule would name those. */
static tb_str stored_catalog(const tb_sql_grammar *grammar, tb_str stored)
{
    return tb_sql_names_equal(stored, grammar->catalog, grammar->folds_case) ? (tb_str){0} : stored;
}

static bool describe_table(tb_sql_call *sql, tb_sql_name name, const hindrances *hindered, tb_table *table,
                           tb_error *err)
{
    const tb_warehouse_connection *connection = sql->connection;
    *table = (tb_table){.identity = identify(connection, name), .kind = TB_TABLE_MISSING};
    tb_str catalog;
    tb_kept_rows rows;
    if (!look_up(sql, tb_warehouse_of_call(sql)->columns_query,
                 tb_warehouse_of_call(sql)->only_server_knows_names ? name : table->identity.name, &catalog, &rows,
                 err))
        return false;
    for (size_t at = 0; rows.column_count > IMPLICIT_CELL && at < rows.cells.count; at += rows.column_count) {
        const tb_str *row = &rows.cells.items[at];
        if (catalog.data && rows.column_count > CATALOG_CELL && row[CATALOG_CELL].len)
            catalog = stored_catalog(&connection->grammar, row[CATALOG_CELL]);
        table->identity = identify(connection, name_in_row(sql->call->arena, catalog, row));
        table->kind = tb_str_is(row[PLAIN_CELL], "1") ? TB_TABLE_PLAIN : TB_TABLE_INDIRECT;
        tb_column column = {
            .name = row[COLUMN_CELL], .type = row[TYPE_CELL], .is_implicit = tb_str_is(row[IMPLICIT_CELL], "1")};
        if (!hindered->filters_late && !tb_map_get(&hindered->aliases, column.name))
            column.compares = comparability_of(connection->grammar.family, column.type);
        if (column.name.data)
            TB_PUSH(sql->call->arena, &table->columns, column);
    }
    return true;
}

static bool resolve_all(tb_sql_call *sql, tb_table_references references, const hindrances *hindered, tb_map *known,
                        tb_error *err)
{
    tb_arena *arena = sql->call->arena;
    unsigned needs_server = tb_warehouse_of_call(sql)->only_server_knows_names ? ~0U : TB_WANTS_COLUMNS;
    TB_EACH (reference, references) {
        if (!(reference->wants & needs_server)) {
            if (reference->wants)
                reference->table.identity = identify(sql->connection, reference->name);
            continue;
        }
        tb_str key =
            tb_format(arena, "%zu %s", reference->name.schema.len, tb_sql_name_text(arena, reference->name).data);
        const tb_table *earlier = tb_map_get(known, key);
        if (earlier) {
            reference->table = *earlier;
            continue;
        }
        if (known->count == MAX_LOOKED_UP_TABLES)
            return tb_fail(err, TB_ERR_REFUSED, "a statement with more than %d tables is not allowed",
                           MAX_LOOKED_UP_TABLES);
        if (!describe_table(sql, reference->name, hindered, &reference->table, err))
            return false;
        tb_map_put(arena, known, key, &reference->table);
    }
    return true;
}

bool tb_warehouse_resolve(tb_sql_call *sql, tb_statement *statement, tb_error *err)
{
    hindrances hindered = sql->is_confined ? find_hindrances(sql, statement) : (hindrances){0};
    tb_map known = {0};
    return resolve_all(sql, statement->tables, &hindered, &known, err) &&
           resolve_all(sql, statement->unsure_ctes, &hindered, &known, err);
}

bool tb_warehouse_find(tb_sql_call *sql, tb_table_search *search, tb_error *err)
{
    const tb_warehouse_connection *connection = sql->connection;
    tb_sql_name name = search->name;
    if (!name.schema.data && !search->in_any_schema)
        name.schema = connection->schema;
    tb_str catalog;
    tb_kept_rows rows;
    if (!look_up(sql, tb_warehouse_of_call(sql)->tables_query, name, &catalog, &rows, err))
        return false;
    search->exists = !name.name.data && rows.cells.count;
    for (size_t at = 0; at < rows.cells.count; at += rows.column_count) {
        const tb_str *row = &rows.cells.items[at];
        if (!row[TABLE_CELL].len || (!name.name.data && !tb_str_is(row[PLAIN_CELL], "1")))
            continue;
        search->exists = true;
        TB_PUSH(sql->call->arena, &search->tables, name_in_row(sql->call->arena, catalog, row));
    }
    return true;
}
