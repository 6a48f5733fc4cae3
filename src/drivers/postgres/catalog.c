#include "drivers/postgres/catalog.h"

#include "base/json.h"
#include "drivers/postgres/connection.h"
#include "drivers/postgres/names.h"
#include "drivers/postgres/statement.h"
#include "sql/builtins.h"

enum { DEFAULT_COLLATION = 100 };

/* Facts last only until the next look-up. */
static tb_str copy_of(tb_arena *arena, const tb_value *fact, const char *name)
{
    return tb_str_copy(arena, tb_as_str(tb_get(fact, name)));
}

static tb_table_identity identity_from(tb_arena *arena, const tb_value *fact)
{
    return (tb_table_identity){.name = {copy_of(arena, fact, "schema"), copy_of(arena, fact, "name")},
                               .found_bare = tb_is_true(tb_get(fact, "visible"))};
}

/* `base` is the name of a built-in type under any domain, or "enum" or "citext". */
static tb_comparability comparability_of(tb_str base, int64_t collation)
{
    if (tb_word_list_has(" int2 int4 int8 numeric ", base))
        return TB_COMPARES_AS_EXACT_NUMBER;
    if (tb_word_list_has(" float4 float8 ", base))
        return TB_COMPARES_AS_FLOAT;
    if (tb_word_list_has(" date timestamp timestamptz ", base))
        return TB_COMPARES_AS_TIME;
    if (tb_word_list_has(" bpchar text varchar ", base)) /* LIKE fails under a nondeterministic collation */
        return collation == DEFAULT_COLLATION ? TB_COMPARES_AS_TEXT : TB_COMPARES_WITHIN_TYPE;
    return tb_word_list_has(" bool bytea citext enum time uuid ", base) ? TB_COMPARES_WITHIN_TYPE
                                                                        : TB_COMPARES_WITH_NOTHING;
}

static tb_column column_from(tb_arena *arena, const tb_value *fact)
{
    tb_str base = tb_as_str(tb_get(fact, "base"));
    tb_column column = {
        .name = copy_of(arena, fact, "name"),
        .type = copy_of(arena, fact, "type"),
        .in_primary_key = tb_is_true(tb_get(fact, "key")),
        .is_unreadable = !tb_is_true(tb_get(fact, "readable")),
        .lacks_equality = tb_word_list_has(" box circle json jsonpath line lseg path point polygon xml ", base),
    };
    tb_as_int(tb_get(fact, "collation"), &column.collation);
    if (!tb_is_true(tb_get(fact, "computed"))) /* on each read, which may fail */
        column.compares = comparability_of(base, column.collation);
    return column;
}

static void describe(tb_pg_inquiry *inquiry, tb_pg_name name, tb_table *table)
{
    tb_arena *arena = inquiry->arena;
    const tb_value *fact = tb_get(tb_pg_fact(inquiry, TB_PG_TABLE, tb_pg_table_key(arena, name)), "table");
    if (!tb_is(fact, TB_OBJECT))
        return;
    *table = (tb_table){.identity = identity_from(arena, fact),
                        .kind = tb_is_true(tb_get(fact, "plain")) ? TB_TABLE_PLAIN : TB_TABLE_INDIRECT};
    const tb_value *columns = tb_get(fact, "columns"), *ancestors = tb_get(fact, "ancestors");
    for (size_t i = 0; i < tb_pg_count(columns); i++)
        TB_PUSH(arena, &table->columns, column_from(arena, &columns->array.items[i]));
    for (size_t i = 0; i < tb_pg_count(ancestors); i++)
        TB_PUSH(arena, &table->ancestors, identity_from(arena, &ancestors->array.items[i]));
}

static tb_str schema_of(tb_pg_inquiry *inquiry, const char *table)
{
    return tb_str_copy(inquiry->arena, tb_as_str(tb_pg_fact(inquiry, TB_PG_SCHEMA_OF, table)));
}

static void identify(tb_pg_inquiry *inquiry, const tb_pg_table_use *use, tb_table_identity *identity)
{
    identity->name = tb_pg_sql_name(use->name);
    if (!use->name.schema)
        identity->name.schema = schema_of(inquiry, use->placed_by);
    identity->found_bare = tb_str_equal(schema_of(inquiry, use->name.name), identity->name.schema);
}

static void check_row_type(tb_pg_inquiry *inquiry, tb_pg_name type, tb_statement *statement)
{
    if (tb_is_true(tb_pg_fact(inquiry, TB_PG_IS_ROW_TYPE, tb_pg_table_key(inquiry->arena, type))))
        statement->describes_tables = tb_format(inquiry->arena, "the row type %s", type.name).data;
}

/* (NULL::customers).* would name a table's columns. The commonest types need no question. */
static void check_row_types(tb_pg_inquiry *inquiry, const tb_pg_statement *parsed, tb_statement *statement)
{
    TB_EACH (type, parsed->types) {
        bool is_common = type->schema
                             ? tb_pg_same(type->schema, "pg_catalog")
                             : tb_word_list_has(" bool bytea date float4 float8 int2 int4 int8 json jsonb text "
                                                "timestamptz uuid ",
                                                tb_str_of(type->name));
        if (!is_common)
            check_row_type(inquiry, *type, statement);
    }
    TB_EACH (field, parsed->fields)
        if (field->name[0] == '_') /* (text)._customers is a cast to an array of its rows */
            check_row_type(inquiry, (tb_pg_name){.name = field->name}, statement);
}

void tb_pg_fill_in_tables(const tb_sql_call *sql, tb_pg_inquiry *inquiry, tb_statement *statement)
{
    const tb_pg_connection *connection = sql->connection;
    TB_EACH (reference, statement->tables) {
        const tb_pg_table_use *use = reference->hint;
        if (!use) {
            tb_pg_table_use *made = TB_NEW(inquiry->arena, tb_pg_table_use);
            made->name.name = made->placed_by = tb_str_copy(inquiry->arena, reference->name.name).data;
            if (reference->name.schema.data)
                made->name.schema = tb_str_copy(inquiry->arena, reference->name.schema).data;
            reference->hint = use = made;
        }
        if (use->database && !tb_pg_same(use->database, connection->config->database))
            continue;
        if (reference->wants & TB_WANTS_COLUMNS)
            describe(inquiry, use->name, &reference->table);
        else if (reference->wants & TB_WANTS_IDENTITY)
            identify(inquiry, use, &reference->table.identity);
    }
    if (statement->seeks_descriptions)
        check_row_types(inquiry, statement->hint, statement);
}

/* The checks at the start */

#define IS_SYSTEM_SCHEMA "(n.nspname = 'information_schema' OR n.nspname LIKE 'pg\\_%')"

static bool ask(tb_sql_call *sql, const char *text, const tb_str *values, size_t count, tb_names *cells, tb_error *err)
{
    tb_pg_connection *connection = sql->connection;
    return tb_pg_ask(&connection->session, text, values, count, sql->call->arena, cells, err);
}

bool tb_pg_find(tb_sql_call *sql, tb_table_search *search, tb_error *err)
{
    static const char find_schemas[] =
        "SELECT n.nspname FROM pg_catalog.pg_namespace n WHERE n.nspname = coalesce($1::name, n.nspname)"
        " AND ($2::name IS NULL OR EXISTS (SELECT FROM pg_catalog.pg_class c WHERE c.relnamespace = n.oid"
        " AND c.relname = $2 AND ($1 IS NOT NULL OR $3 OR pg_catalog.pg_table_is_visible(c.oid))))";
    static const char list_tables[] =
        "SELECT c.relname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace"
        " WHERE n.nspname = $1::name AND c.relkind IN ('r', 'p') AND NOT " IS_SYSTEM_SCHEMA
        " AND pg_catalog.has_any_column_privilege(c.oid, 'SELECT') ORDER BY 1";
    tb_sql_name name = search->name;
    tb_str values[] = {name.schema, name.name, search->in_any_schema ? TB_STR("true") : TB_STR("false")};
    tb_names schemas = {0}, tables = {0};
    if (!ask(sql, find_schemas, values, TB_COUNT(values), &schemas, err))
        return false;
    search->exists = schemas.count > 0;
    if (!name.name.data && search->wants_tables && !ask(sql, list_tables, values, 1, &tables, err))
        return false;
    TB_EACH (table, tables)
        TB_PUSH(sql->call->arena, &search->tables, (tb_sql_name){name.schema, tb_str_of(*table)});
    for (size_t i = 0; name.name.data && i < schemas.count; i++)
        TB_PUSH(sql->call->arena, &search->tables, (tb_sql_name){tb_str_of(schemas.items[i]), name.name});
    return true;
}

const char *tb_pg_excess_rights(tb_sql_call *sql, tb_error *err)
{
    static const char question[] = "SELECT 'role \"' || rolname::text || CASE WHEN rolsuper THEN '\" is a superuser'"
                                   " ELSE '\" bypasses row security' END FROM pg_catalog.pg_roles"
                                   " WHERE rolname = current_user AND (rolsuper OR rolbypassrls)";
    tb_names excess = {0};
    return ask(sql, question, NULL, 0, &excess, err) && excess.count ? excess.items[0] : NULL;
}

/* An extension's own tables hold no tenant's rows. A superuser has a warning of its own. */
bool tb_pg_find_open_tables(tb_sql_call *sql, tb_open_tables *tables, tb_error *err)
{
    static const char question[] =
        "SELECT pg_catalog.to_json(t) FROM (SELECT n.nspname AS schema, c.relname AS name,"
        " pg_catalog.pg_table_is_visible(c.oid) AS visible, CASE"
        " WHEN c.relkind = 'v' THEN CASE WHEN NOT EXISTS (SELECT FROM pg_catalog.pg_options_to_table(c.reloptions) o"
        "  WHERE CASE WHEN o.option_name = 'security_invoker' THEN o.option_value::boolean END)"
        "  THEN 'is a view without security_invoker' END"
        " WHEN NOT c.relrowsecurity THEN 'has no row security'"
        " WHEN NOT c.relforcerowsecurity AND pg_catalog.pg_has_role(c.relowner, 'USAGE') AND NOT r.rolsuper"
        "  THEN 'belongs to the role, and does not force row security' END AS lack"
        " FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace"
        " JOIN pg_catalog.pg_roles r ON r.rolname = current_user"
        " WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT " IS_SYSTEM_SCHEMA
        " AND pg_catalog.has_schema_privilege(n.oid, 'USAGE') AND pg_catalog.has_any_column_privilege(c.oid, 'SELECT')"
        " AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend d WHERE d.classid = 'pg_catalog.pg_class'::regclass"
        "  AND d.objid = c.oid AND d.deptype = 'e') ORDER BY 1, 2) t WHERE lack IS NOT NULL";
    const tb_pg_connection *connection = sql->connection;
    tb_arena *arena = sql->call->arena;
    tb_names rows = {0};
    if (!ask(sql, question, NULL, 0, &rows, err)) /* a relative may lack these catalogues */
        return !connection->session.wire.broken;
    TB_EACH (row, rows) {
        const tb_value *fact = tb_json_parse_reply(arena, tb_str_of(*row), err);
        if (!fact)
            return false;
        TB_PUSH(arena, tables, (tb_open_table){identity_from(arena, fact), tb_pg_text(fact, "lack")});
    }
    return true;
}
