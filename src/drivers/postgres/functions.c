#include "drivers/postgres/functions.h"

#include "base/buf.h"
#include "drivers/postgres/names.h"

enum { MAX_COLUMN_SEARCH_STEPS = 10000 };

static const char *const harmless_volatile_functions[] = {
    "random",   "random_normal", "array_sample",   "array_shuffle",   "gen_random_uuid",   "uuidv4",    "uuidv7",
    "pg_sleep", "pg_sleep_for",  "pg_sleep_until", "clock_timestamp", "pg_is_in_recovery", "timeofday", NULL,
};

/* type(value) is a cast where no function has the type's name. */
static const char *const types_without_function[] = {"uuid",  "inet",     "json",    "jsonb",
                                                     "bytea", "tsvector", "tsquery", NULL};

typedef struct {
    tb_pg_inquiry *inquiry;
    tb_arena *arena;
    tb_statement *statement;
} lister;

/* One way of reaching the functions of a name. */
typedef struct {
    tb_pg_name name;
    bool unary_only;
    bool measures_named_table; /* pg_relation_size('orders'), whose table is among the statement's */
    const char *position;      /* of a plain call in the text */
    const char *context;
    const char *operator_oid;
} reach;

static bool is_any(const char *const *words, const char *word)
{
    return tb_words_index(words, tb_str_of(word)) >= 0;
}

static bool flag(const tb_value *fact, const char *name)
{
    return tb_is_true(tb_get(fact, name));
}

/* Facts last only until the next look-up. */
static tb_str copy_of(const lister *self, const tb_value *fact, const char *name)
{
    tb_str text = tb_as_str(tb_get(fact, name));
    return text.data ? tb_str_copy(self->arena, text) : text;
}

/* These are not volatile, yet read tables by name, settings, or other sessions' work. */
static bool is_revealing(const char *name)
{
    tb_str text = tb_str_of(name);
    return is_any(TB_WORDS("current_setting", "pg_prepared_statement", "pg_cursor"), name) ||
           tb_str_contains(text, "_to_xml") || tb_str_starts(text, "pg_stat_get_") ||
           tb_str_starts(text, "pg_show_all_");
}

/* These tell of a table's columns, size or activity without reading its rows. */
static bool describes_tables(const char *name)
{
    tb_str text = tb_str_of(name);
    const char *const *about_values =
        TB_WORDS("pg_typeof", "pg_size_pretty", "pg_size_bytes", "pg_column_size", "pg_collation_for");
    const char *const *type_inputs = TB_WORDS("record_in", "array_in", "domain_in");
    if (is_any(about_values, name) || tb_str_starts(text, "pg_sleep"))
        return false;
    return tb_str_starts(text, "pg_") || tb_str_starts(text, "txid_") || tb_str_ends(text, "_privilege") ||
           tb_str_ends(text, "_description") || is_any(type_inputs, name);
}

static bool is_safe_builtin(const reach *way, const tb_value *overloads)
{
    bool is_harmless = way->measures_named_table || is_any(harmless_volatile_functions, way->name.name);
    bool builtin = false;
    for (size_t i = 0; i < tb_pg_count(overloads); i++) {
        const tb_value *overload = &overloads->array.items[i];
        if (flag(overload, "builtin") && flag(overload, "volatile") && !is_harmless)
            return false;
        builtin |= flag(overload, "builtin");
    }
    return builtin && !is_revealing(way->name.name);
}

static bool can_reach(const reach *way, const tb_value *overload)
{
    if (way->unary_only && !flag(overload, "unary"))
        return false;
    return way->name.schema ? tb_pg_same(way->name.schema, tb_pg_text(overload, "schema")) : flag(overload, "visible");
}

static tb_function_reference *add_function(lister *self, const reach *way)
{
    tb_sql_name name = tb_pg_sql_name(way->name);
    tb_function_references *functions = &self->statement->functions;
    TB_PUSH(self->arena, functions,
            (tb_function_reference){.name = name,
                                    .identity.name = name,
                                    .context = way->context,
                                    .in_doubt = way->operator_oid != NULL,
                                    .hint = way->operator_oid});
    return &functions->items[functions->count - 1];
}

/* Adds the overloads that are not safe. False if the name reaches no function at all. */
static bool add_overloads(lister *self, const reach *way)
{
    const char *name = way->name.name;
    const tb_value *overloads = tb_pg_fact(self->inquiry, TB_PG_FUNCTIONS, name);
    bool has_safe_builtin = is_safe_builtin(way, overloads), exists = false;
    for (size_t i = 0; i < tb_pg_count(overloads); i++) {
        const tb_value *overload = &overloads->array.items[i];
        if (!can_reach(way, overload))
            continue;
        exists = true;
        if (flag(overload, "builtin") && describes_tables(name) && !way->unary_only)
            self->statement->describes_tables = tb_format(self->arena, "the function %s", name).data;
        /* An extension such as citext gives its own types the built-in functions. */
        bool extends = tb_pg_text(overload, "extension") &&
                       (!flag(overload, "volatile") || is_any(harmless_volatile_functions, name));
        if (has_safe_builtin && (flag(overload, "builtin") || extends))
            continue;
        tb_function_reference *function = add_function(self, way);
        function->identity.name.schema = copy_of(self, overload, "schema");
        function->identity.found_bare = flag(overload, "visible");
        function->extension = copy_of(self, overload, "extension");
        function->overloads_at = has_safe_builtin && !way->name.schema ? way->position : NULL;
    }
    return exists;
}

static reach reach_of_call(const lister *self, const tb_pg_function_use *call)
{
    return (reach){.name = call->name,
                   .measures_named_table = tb_pg_measures_table(call->name.name),
                   .position = self->statement->text.data + TB_MIN(call->position, self->statement->text.len)};
}

static void add_call(lister *self, const tb_pg_function_use *call)
{
    reach way = reach_of_call(self, call);
    bool is_cast = !call->name.schema && is_any(types_without_function, call->name.name);
    if (!add_overloads(self, &way) && !is_cast)
        add_function(self, &way);
}

/* A server on which the word is not yet a keyword would call the database's own function of that name. */
static void add_keyword_call(lister *self, const tb_pg_function_use *call)
{
    size_t before = self->statement->functions.count;
    reach way = reach_of_call(self, call);
    add_overloads(self, &way);
    if (self->statement->functions.count > before &&
        tb_is_true(tb_pg_fact(self->inquiry, TB_PG_IS_KEYWORD, call->name.name)))
        self->statement->functions.count = before;
}

static bool table_has_column(void *context, tb_pg_name table, const char *column)
{
    lister *self = context;
    const tb_value *columns = tb_pg_fact(self->inquiry, TB_PG_COLUMNS_OF, tb_pg_table_key(self->arena, table));
    for (size_t i = 0; i < tb_pg_count(columns); i++)
        if (tb_str_is(tb_as_str(&columns->array.items[i]), column))
            return true;
    return false;
}

static void add_field(lister *self, tb_pg_column_search *search, const tb_pg_field_use *field)
{
    tb_statement *statement = self->statement;
    size_t before = statement->functions.count;
    bool exists = add_overloads(self, &(reach){.name.name = field->name, .unary_only = true});
    bool describes = exists && describes_tables(field->name);
    if (statement->functions.count == before && !describes)
        return;
    if (field->item && tb_pg_is_column(search, field->scope, field->item, field->name)) {
        statement->functions.count = before;
        return;
    }
    const char *context =
        tb_format(self->arena, "\".%s\" may be a call (if it is a column, write it without the qualifier)", field->name)
            .data;
    for (size_t i = before; i < statement->functions.count; i++)
        statement->functions.items[i].context = context;
    if (describes)
        statement->describes_tables = tb_format(self->arena, "the function %s", field->name).data;
}

/* An operator that the database defines is a function by another name. Whether it is the one that is meant depends on
 * the types of its operands, which only the server knows. */
static void add_operator(lister *self, tb_pg_name name)
{
    const tb_value *operators = tb_pg_fact(self->inquiry, TB_PG_OPERATORS, name.name);
    for (size_t i = 0; i < tb_pg_count(operators); i++) {
        const tb_value *defined = &operators->array.items[i];
        reach way = {.name = {copy_of(self, defined, "function_schema").data, copy_of(self, defined, "function").data},
                     .context = tb_format(self->arena, "operator %s", name.name).data,
                     .operator_oid = copy_of(self, defined, "oid").data};
        if (can_reach(&(reach){.name = name}, defined) && way.name.name && !add_overloads(self, &way))
            add_function(self, &way);
    }
}

void tb_pg_list_functions(tb_pg_inquiry *inquiry, const tb_pg_statement *parsed, tb_statement *statement)
{
    lister self = {inquiry, inquiry->arena, statement};
    tb_pg_column_search search = {self.arena, table_has_column, &self, MAX_COLUMN_SEARCH_STEPS};
    tb_map operators = {0};
    statement->functions.count = 0;
    statement->describes_tables = NULL;
    TB_EACH (call, parsed->functions)
        add_call(&self, call);
    TB_EACH (call, parsed->keyword_calls)
        add_keyword_call(&self, call);
    TB_EACH (field, parsed->fields)
        add_field(&self, &search, field);
    TB_EACH (name, parsed->operators)
        if (!tb_map_put(self.arena, &operators, tb_sql_name_text(self.arena, tb_pg_sql_name(*name)), name))
            add_operator(&self, *name);
}
