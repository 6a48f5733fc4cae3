#include "drivers/postgres/guard.h"

#include "base/buf.h"
#include "engine/refusal.h"
#include "sql/lexer.h"

#include <stdlib.h>

enum { MAX_COLUMN_SEARCH_STEPS = 10000 };

/* Built-in functions that are not volatile, yet read tables by name, settings, or other sessions' work. */
static const char *const revealing_functions[] = {
    "current_setting",
    "pg_prepared_statement",
    "pg_cursor",
    NULL,
};

static const char *const harmless_volatile_functions[] = {
    "random",
    "random_normal",
    "array_sample",
    "array_shuffle",
    "gen_random_uuid",
    "uuidv4",
    "uuidv7",
    "clock_timestamp",
    "timeofday",
    "pg_sleep",
    "pg_sleep_for",
    "pg_sleep_until",
    "pg_is_in_recovery",
    NULL,
};

/* type(value) is a cast where no function has the type's name. */
static const char *const types_without_function[] = {"uuid",  "inet",     "json",    "jsonb",
                                                     "bytea", "tsvector", "tsquery", NULL};

/* A database that overloads one of these has extended its types, as it does with a cast. */
static const char *const everyday_operators[] = {
    "=",   "<>",  "<",    ">", "<=", ">=", "+",   "-",  "*",   "/",  "%",   "^",  "||", "&&", "~~",
    "~~*", "!~~", "!~~*", "~", "~*", "!~", "!~*", "->", "->>", "#>", "#>>", "@>", "<@", NULL,
};

static const char *const showable_settings[] = {
    "server_version",
    "server_version_num",
    "server_encoding",
    "client_encoding",
    "timezone",
    "datestyle",
    "intervalstyle",
    "search_path",
    "transaction_isolation",
    "transaction_read_only",
    "statement_timeout",
    "application_name",
    "default_transaction_read_only",
    "max_connections",
    "shared_buffers",
    "work_mem",
    NULL,
};

typedef TB_VEC(tb_pg_name) entries;

typedef struct {
    tb_pg_judgement *judgement;
    const tb_policy *policy;
    tb_arena *arena;
    entries tables, functions;
    tb_error *err;
} judge;

static bool is_any(const char *const *words, const char *word)
{
    return tb_words_index(words, tb_str_of(word)) >= 0;
}

static const tb_value *ask(judge *self, tb_pg_fact_kind kind, const char *name)
{
    return tb_pg_fact(&self->judgement->inquiry, kind, name);
}

const char *tb_pg_name_text(tb_arena *arena, tb_pg_name name)
{
    const char *last = name.name ? name.name : "*";
    return name.schema ? tb_format(arena, "%s.%s", name.schema, last).data : last;
}

static const char *identifier(tb_arena *arena, tb_token token)
{
    if (!tb_token_is_name(&token))
        return NULL;
    tb_str name = tb_token_unquote(arena, &token);
    return (token.kind == TB_TOKEN_WORD ? tb_str_lower(arena, name) : tb_str_copy(arena, name)).data;
}

bool tb_pg_parse_entry(tb_arena *arena, const char *text, tb_pg_name *entry)
{
    tb_lexer lexer = {.dialect = &tb_postgres_dialect, .sql = tb_str_of(text)};
    *entry = (tb_pg_name){.name = identifier(arena, tb_lexer_next(&lexer))};
    tb_token token = tb_lexer_next(&lexer);
    if (!entry->name || !tb_token_is_symbol(&token, '.'))
        return entry->name && token.kind == TB_TOKEN_END;
    token = tb_lexer_next(&lexer);
    *entry = (tb_pg_name){entry->name, identifier(arena, token)};
    return (entry->name || tb_token_is_symbol(&token, '*')) && tb_lexer_next(&lexer).kind == TB_TOKEN_END;
}

static entries parse_entries(tb_arena *arena, tb_names texts)
{
    entries parsed = {0};
    tb_pg_name entry;
    TB_EACH (text, texts)
        if (tb_pg_parse_entry(arena, *text, &entry))
            TB_PUSH(arena, &parsed, entry);
    return parsed;
}

static bool lists_bare(entries list, const char *name)
{
    TB_EACH (entry, list)
        if (!entry->schema && tb_pg_same(entry->name, name))
            return true;
    return false;
}

static bool lists_qualified(entries list, const char *schema, const char *name)
{
    TB_EACH (entry, list)
        if (tb_pg_same(entry->schema, schema) && (!entry->name || tb_pg_same(entry->name, name)))
            return true;
    return false;
}

/* The statement as a whole */

static bool binds_setting(const tb_policy *policy, const char *setting)
{
    TB_EACH (param, policy->session_params)
        if (tb_str_is_nocase(tb_str_of(param->setting), setting))
            return true;
    return false;
}

static bool refuse_under(judge *self, const char *what, const char *field)
{
    return tb_refuse_statement(self->policy, tb_format(self->arena, "%s, under %s,", what, field).data, self->err);
}

static bool refuse_show(judge *self, const char *setting)
{
    tb_names showable = {0};
    for (const char *const *name = showable_settings; *name; name++)
        if (!binds_setting(self->policy, *name))
            TB_PUSH(self->arena, &showable, *name);
    tb_refuse_statement(self->policy, tb_format(self->arena, "SHOW %s", setting).data, self->err);
    return tb_fail(self->err, TB_ERR_REFUSED, "%s, or SHOW of %s", self->err->message.data,
                   tb_names_join(self->arena, showable, ", "));
}

bool tb_pg_judge_countable(const tb_policy *policy, const tb_pg_statement *statement, tb_error *err)
{
    const char *uncounted = statement->effect > TB_PG_WRITES ? statement->what : statement->uncounted;
    return !policy->limits_rows_affected || !uncounted || tb_refuse_uncounted(policy, uncounted, err);
}

static bool judge_effect(judge *self, const tb_pg_statement *statement)
{
    const tb_policy *policy = self->policy;
    const char *shown = statement->shown_setting;
    if (shown &&
        (!is_any(showable_settings, tb_str_lower(self->arena, tb_str_of(shown)).data) || binds_setting(policy, shown)))
        return refuse_show(self, shown);
    if (statement->effect == TB_PG_READS)
        return true;
    if (statement->syntax_error)
        return tb_fail(self->err, TB_ERR_REFUSED, "%s", statement->syntax_error);
    if (tb_policy_is_read_only(policy))
        return tb_refuse_write(statement->what, self->err);
    if (statement->effect == TB_PG_UNCLASSIFIED)
        return tb_refuse_statement(policy, statement->what, self->err);
    bool defines = statement->effect == TB_PG_DEFINES;
    if (!tb_pg_judge_countable(policy, statement, self->err))
        return false;
    if (policy->session_params.count && defines) /* row security does not hold back DDL or TRUNCATE */
        return refuse_under(self, statement->what, "sessionParameters");
    if (policy->allowed_tables.given && statement->reaches_others)
        return refuse_under(self, statement->reaches_others, "allowedTables");
    return true;
}

/* Tables */

static bool may_be_catalogue(tb_pg_name table)
{
    if (table.schema)
        return is_any(TB_WORDS("pg_catalog", "information_schema", "pg_toast"), table.schema);
    return tb_str_starts(tb_str_of(table.name), "pg_");
}

/* pg_settings leaves out the role, and the settings that an application makes up, which have a dot. */
static bool pg_settings_shows_a_tenant(const tb_policy *policy)
{
    TB_EACH (param, policy->session_params)
        if (!strchr(param->setting, '.') && !tb_str_is_nocase(tb_str_of(param->setting), "role"))
            return true;
    return false;
}

/* All tenants log in as one role, and so these views would show each the queries of the others. */
static bool shows_other_tenants(const tb_policy *policy, tb_pg_name table)
{
    return policy->session_params.count && !policy->allowed_tables.given &&
           is_any(TB_WORDS("pg_stat_activity", "pg_stat_statements"), table.name);
}

/* A write to a catalogue could change settings or what a function does, and a view over one would pass writes on. */
static bool judge_catalogue(judge *self, const tb_pg_statement *statement, const tb_pg_table_use *table)
{
    bool changes = statement->effect == TB_PG_DEFINES || (statement->effect == TB_PG_WRITES && table->written);
    if (!may_be_catalogue(table->name) ||
        !(changes || (tb_pg_same(table->name.name, "pg_settings") && pg_settings_shows_a_tenant(self->policy))))
        return true;
    const char *name = tb_pg_name_text(self->arena, table->name);
    const char *what =
        tb_format(self->arena, "%s the system catalogue %s", changes ? "a change to or over" : "reading", name).data;
    return tb_refuse_statement(self->policy, what, self->err);
}

static const char *schema_of(judge *self, const char *table)
{
    return tb_as_str(ask(self, TB_PG_SCHEMA_OF, table)).data;
}

static bool lists_table(judge *self, const tb_pg_table_use *table)
{
    tb_pg_name name = table->name;
    if (table->database && !tb_pg_same(table->database, self->judgement->database))
        return false;
    bool listed_bare = lists_bare(self->tables, name.name);
    if (listed_bare && !name.schema && tb_pg_same(table->placed_by, name.name))
        return true;
    const char *schema = name.schema ? name.schema : schema_of(self, table->placed_by);
    return lists_qualified(self->tables, schema, name.name) ||
           (listed_bare && tb_pg_same(schema_of(self, name.name), schema));
}

static bool judge_table(judge *self, const tb_pg_statement *statement, const tb_pg_table_use *table)
{
    if (self->policy->allowed_tables.given && !lists_table(self, table))
        return tb_refuse_table(self->policy, tb_str_of(tb_pg_name_text(self->arena, table->name)), self->err);
    if (shows_other_tenants(self->policy, table->name))
        return refuse_under(self, tb_format(self->arena, "reading %s", table->name.name).data, "sessionParameters");
    return judge_catalogue(self, statement, table);
}

/* Functions */

static bool flag(const tb_value *overload, const char *name)
{
    return tb_is_true(tb_get(overload, name));
}

static bool is_revealing(const char *name)
{
    tb_str text = tb_str_of(name);
    return is_any(revealing_functions, name) || tb_str_contains(text, "_to_xml") ||
           tb_str_starts(text, "pg_stat_get_") || tb_str_starts(text, "pg_show_all_");
}

static bool is_safe_builtin(const char *name, const tb_value *overloads)
{
    bool builtin = false;
    for (size_t i = 0; i < tb_pg_count(overloads); i++) {
        const tb_value *overload = &overloads->array.items[i];
        if (flag(overload, "builtin") && flag(overload, "volatile") && !is_any(harmless_volatile_functions, name))
            return false;
        builtin |= flag(overload, "builtin");
    }
    return builtin && !is_revealing(name);
}

/* How the functions that a name can reach stand to the lists. */
typedef struct {
    bool safe_builtin;
    size_t admitted, refused;
} candidates;

static candidates weigh(judge *self, tb_pg_name name, bool unary_only)
{
    const tb_value *overloads = ask(self, TB_PG_FUNCTIONS, name.name);
    candidates found = {.safe_builtin = is_safe_builtin(name.name, overloads)};
    for (size_t i = 0; i < tb_pg_count(overloads); i++) {
        const tb_value *overload = &overloads->array.items[i];
        const char *schema = tb_pg_text(overload, "schema");
        if ((name.schema && !tb_pg_same(name.schema, schema)) || (unary_only && !flag(overload, "unary")))
            continue;
        /* An extension such as citext gives its own types the built-in functions. */
        bool extends = flag(overload, "extension") &&
                       (!flag(overload, "volatile") || is_any(harmless_volatile_functions, name.name));
        bool safe = found.safe_builtin && (flag(overload, "builtin") || extends);
        bool listed =
            !safe && (lists_bare(self->functions, name.name) || lists_qualified(self->functions, schema, name.name));
        self->judgement->calls_listed |= listed;
        found.admitted += safe || listed;
        found.refused += !safe && !listed;
    }
    return found;
}

static bool refuse_function(judge *self, tb_pg_name name)
{
    return tb_refuse_function(self->policy, tb_str_of(tb_pg_name_text(self->arena, name)), self->err);
}

static bool judge_function(judge *self, const tb_pg_function_use *use)
{
    tb_pg_name name = use->name;
    if (lists_qualified(self->functions, name.schema, name.name)) {
        self->judgement->calls_listed = true;
        return true;
    }
    candidates found = weigh(self, name, false);
    if (found.refused && found.safe_builtin && !name.schema) {
        TB_PUSH(self->arena, &self->judgement->overloaded, *use);
        return true;
    }
    bool is_cast = !name.schema && is_any(types_without_function, name.name);
    return (!found.refused && (found.admitted || is_cast)) || refuse_function(self, name);
}

/* A server on which the word is not yet a keyword would call the database's own function of that name. */
static bool judge_keyword_call(judge *self, const tb_pg_function_use *use)
{
    if (!weigh(self, use->name, false).refused || tb_is_true(ask(self, TB_PG_IS_KEYWORD, use->name.name)))
        return true;
    return judge_function(self, use);
}

static void add_quoted(tb_buf *text, const char *name)
{
    tb_buf_add_char(text, '"');
    for (; *name; name++)
        tb_buf_add(text, *name == '"' ? TB_STR("\"\"") : (tb_str){name, 1});
    tb_buf_add_char(text, '"');
}

static bool table_has_column(void *context, tb_pg_name table, const char *column)
{
    judge *self = context;
    tb_buf quoted = tb_buf_new(self->arena, TB_NO_LIMIT);
    if (table.schema) {
        add_quoted(&quoted, table.schema);
        tb_buf_add_char(&quoted, '.');
    }
    add_quoted(&quoted, table.name);
    const tb_value *columns = ask(self, TB_PG_COLUMNS_OF, tb_buf_str(&quoted).data);
    for (size_t i = 0; i < tb_pg_count(columns); i++)
        if (tb_str_is(tb_as_str(&columns->array.items[i]), column))
            return true;
    return false;
}

static bool judge_field(judge *self, tb_pg_column_search *search, const tb_pg_field_use *field)
{
    tb_pg_name function = {.name = field->name};
    if (!weigh(self, function, true).refused ||
        (field->item && tb_pg_is_column(search, field->scope, field->item, field->name)))
        return true;
    refuse_function(self, function);
    return tb_wrap(self->err, "\".%s\" may be a call (if it is a column, write it without the qualifier)", field->name);
}

/* An operator that the database defines is a function by another name. */
static bool judge_operator(judge *self, tb_pg_name name)
{
    if (!name.schema && (tb_is_letter(name.name[0]) || is_any(everyday_operators, name.name)))
        return true;
    const tb_value *operators = ask(self, TB_PG_OPERATORS, name.name);
    for (size_t i = 0; i < tb_pg_count(operators); i++) {
        const tb_value *defined = &operators->array.items[i];
        tb_pg_name function = {tb_pg_text(defined, "function_schema"), tb_pg_text(defined, "function")};
        bool reached = name.schema ? tb_pg_same(name.schema, tb_pg_text(defined, "schema")) : flag(defined, "visible");
        if (reached && function.name && !judge_function(self, &(tb_pg_function_use){.name = function}))
            return tb_wrap(self->err, "operator %s", name.name);
    }
    return true;
}

/* It goes on after a refusal that may rest on an unknown fact, so that one round trip can learn them all. */
bool tb_pg_judge(tb_pg_judgement *judgement, const tb_pg_statement *statement, tb_error *err)
{
    tb_arena *arena = judgement->inquiry.arena;
    const tb_policy *policy = judgement->policy;
    const size_t *unknown = &judgement->inquiry.unknown;
    judge self = {judgement,
                  policy,
                  arena,
                  parse_entries(arena, policy->allowed_tables.entries),
                  parse_entries(arena, policy->allowed_functions.entries),
                  err};
    tb_pg_column_search search = {arena, table_has_column, &self, MAX_COLUMN_SEARCH_STEPS};
    if (!judge_effect(&self, statement))
        return false;
    TB_EACH (table, statement->tables)
        if (!judge_table(&self, statement, table) && !*unknown)
            return false;
    TB_EACH (function, statement->functions)
        if (!judge_function(&self, function) && !*unknown)
            return false;
    TB_EACH (call, statement->keyword_calls)
        if (!judge_keyword_call(&self, call) && !*unknown)
            return false;
    TB_EACH (field, statement->fields)
        if (!judge_field(&self, &search, field) && !*unknown)
            return false;
    TB_EACH (name, statement->operators)
        if (!judge_operator(&self, *name) && !*unknown)
            return false;
    return !*unknown;
}

static int by_position(const void *a, const void *b)
{
    size_t left = ((const tb_pg_function_use *)a)->position;
    size_t right = ((const tb_pg_function_use *)b)->position;
    return (left > right) - (left < right);
}

tb_str tb_pg_pin_builtins(tb_pg_judgement *judgement, tb_str sql)
{
    qsort(judgement->overloaded.items, judgement->overloaded.count, sizeof(tb_pg_function_use), by_position);
    tb_buf pinned = tb_buf_new(judgement->inquiry.arena, TB_NO_LIMIT);
    size_t copied = 0;
    TB_EACH (use, judgement->overloaded) {
        if (use->position <= copied || use->position > sql.len) /* the tree repeats the source of SET (a, b) = ... */
            continue;
        tb_buf_add(&pinned, tb_str_slice(sql, copied, use->position));
        tb_buf_add_text(&pinned, " pg_catalog.");
        copied = use->position;
    }
    tb_buf_add(&pinned, tb_str_from(sql, copied));
    return tb_buf_str(&pinned);
}
