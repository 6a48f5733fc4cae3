/* The checks of a policy against its database, at the start. A misspelt entry would otherwise protect nothing. */
#include "base/log.h"
#include "policy/confine.h"
#include "policy/judge.h"
#include "policy/pipeline.h"
#include "policy/verbs.h"

/* Of one schema. The others are tried when a call names them. */
enum { MAX_TRIED_TABLES = 200, MAX_TRIED_MEMBERS = 5 };

enum { MAX_WARNINGS = 50 };

typedef struct {
    tb_sql_call sql;
    const tb_sql_verbs *verbs;
    const tb_policy *policy;
    tb_arena *arena;
    const char *owner; /* `source "crm"` or `tool "ask"` */
    tb_error *err;
} verifier;

/* Any setting at all if `name` is NULL. */
static bool has_setting(const tb_policy *policy, const char *name)
{
    TB_EACH (param, policy->session_params)
        if (param->setting && (!name || tb_str_is_nocase(tb_str_of(param->setting), name)))
            return true;
    return false;
}

/* Then a call may find, and be allowed to read, a table that the source's own session cannot. */
static bool changes_what_is_seen(const tb_policy *policy)
{
    return has_setting(policy, "role") || has_setting(policy, "search_path");
}

static bool fail_missing(const verifier *self, const char *field, const char *entry)
{
    tb_str text = tb_str_of(entry);
    bool lost_capitals = self->verbs->syntax->lowers_plain_names && !tb_str_contains(text, "\"") &&
                         !tb_str_equal(tb_str_lower(self->arena, text), text);
    const char *advice = lost_capitals ? "; as in SQL, capitals count only inside double quotes" : "";
    if (self->verbs->syntax->has_nested_fields && tb_str_ends(tb_str_of(field), "Columns"))
        advice = "; an entry names a whole column, so to hide a field of a STRUCT, mask its column with a STRUCT that "
                 "lacks the field";
    return tb_fail(self->err, TB_ERR_CONFIG, "\"%s\" lists \"%s\", which does not exist%s", field, entry, advice);
}

static bool find(verifier *self, const char *field, const char *entry, tb_table_search *search)
{
    if (!self->verbs->find(&self->sql, search, self->err))
        return tb_wrap(self->err, "\"%s\" lists \"%s\"", field, entry);
    if (!search->exists)
        return fail_missing(self, field, entry);
    return true;
}

/* A tool's are among its source's, if that has any. */
static bool verify_allowed_datasets(verifier *self)
{
    const tb_call *call = self->sql.call;
    if (call->tool_name && call->source->policy.allowed_datasets.given)
        return true;
    TB_EACH (name, self->policy->allowed_datasets.names)
        if (!self->verbs->find(&self->sql, &(tb_table_search){.name = *name}, self->err))
            return tb_wrap(self->err, "unable to verify the allowed dataset '%.*s'", TB_STR_ARG(name->schema));
    return true;
}

static bool verify_allowed_tables(verifier *self)
{
    const tb_allow_list *list = &self->policy->allowed_tables;
    for (size_t i = 0; i < list->names.count; i++) {
        tb_table_search search = {.name = list->names.items[i], .in_any_schema = has_setting(self->policy, NULL)};
        if (!find(self, "allowedTables", list->entries.items[i], &search))
            return false;
    }
    return true;
}

static const tb_table *describe_table(verifier *self, tb_sql_name name)
{
    tb_statement statement = {.dialect = self->verbs->syntax->dialect};
    TB_PUSH(self->arena, &statement.tables, (tb_table_reference){.name = name, .wants = TB_WANTS_COLUMNS});
    return self->verbs->resolve(&self->sql, &statement, self->err) ? &statement.tables.items[0].table : NULL;
}

/* Rules whose parameters the source lacks are verified with the tools that declare them. */
static bool try_access(verifier *self, const tb_table_access *access)
{
    if (tb_table_access_is_plain(access) || changes_what_is_seen(self->policy) ||
        !tb_policy_declares_rule_params(self->policy))
        return true;
    return tb_try_table_rules(&self->sql, self->verbs->syntax->dialect, access, self->err);
}

static tb_table_access *access_of(const verifier *self, const tb_table *table)
{
    return tb_table_access_of(self->arena, self->policy, self->verbs->syntax, table);
}

static bool verify_schema_filter(verifier *self, const tb_row_filter *filter, tb_sql_names tables)
{
    size_t warnings = 0;
    for (size_t i = 0; filter->condition.text.data && i < TB_MIN(tables.count, MAX_TRIED_TABLES); i++) {
        const tb_table *table = describe_table(self, tables.items[i]);
        if (!table)
            return false;
        const tb_table_access *access = access_of(self, table);
        bool is_allowed =
            !self->policy->allowed_tables.given || tb_lists_table(&self->policy->allowed_tables, &table->identity);
        if (!access || !access->by_wildcard || !is_allowed || try_access(self, access))
            continue;
        if (!tb_engine_rejects_text(&self->sql))
            return false;
        if (warnings++ < MAX_WARNINGS)
            tb_log(TB_WARN,
                   "%s refuses table \"%s\": the condition that \"rowFilters\" has for \"%s\" does not fit it: %s",
                   self->owner, tb_sql_name_text(self->arena, tables.items[i]).data, filter->entry,
                   self->err->message.data);
    }
    return true;
}

static bool try_filter(verifier *self, const tb_row_filter *filter, const tb_table_access *access)
{
    if (!try_access(self, access))
        return tb_wrap(self->err, "\"rowFilters\" has \"%s\", whose condition or masks the database rejects",
                       filter->entry);
    return true;
}

/* Some of the tables that a prefix reaches may have entries of their own, so they cannot be tried as one. */
static bool verify_prefix_filter(verifier *self, const tb_row_filter *filter, const tb_table *wildcard)
{
    for (size_t i = 0; i < TB_MIN(wildcard->members.count, MAX_TRIED_MEMBERS); i++) {
        const tb_table *table = describe_table(self, wildcard->members.items[i].identity.name);
        if (!table)
            return false;
        const tb_table_access *access = access_of(self, table);
        if (access && !try_filter(self, filter, access))
            return false;
    }
    return true;
}

/* A parent shows its children's rows, under its own rules. */
static bool check_parents_are_filtered(verifier *self, const tb_row_filter *filter, const tb_table *table)
{
    TB_EACH (ancestor, table->ancestors) {
        const tb_table *parent = describe_table(self, ancestor->name);
        if (!parent)
            return false;
        const tb_table_access *access = access_of(self, parent);
        bool is_allowed =
            !self->policy->allowed_tables.given || tb_lists_table(&self->policy->allowed_tables, ancestor);
        if (access && is_allowed && !access->conditions.count)
            return tb_fail(self->err, TB_ERR_CONFIG,
                           "\"rowFilters\" has \"%s\", all of whose rows \"%s\" would still show; filter that table",
                           filter->entry, tb_sql_name_text(self->arena, ancestor->name).data);
    }
    return true;
}

static bool verify_filter(verifier *self, const tb_row_filter *filter)
{
    tb_table_search search = {
        .name = filter->table, .in_any_schema = changes_what_is_seen(self->policy), .wants_tables = true};
    if (!find(self, "rowFilters", filter->entry, &search))
        return false;
    if (changes_what_is_seen(self->policy))
        return true;
    if (!filter->table.name.data)
        return verify_schema_filter(self, filter, search.tables);
    const tb_table *table = describe_table(self, filter->table);
    if (!table)
        return false;
    const tb_table_access *access = access_of(self, table);
    if (!access && table->members.count)
        return verify_prefix_filter(self, filter, table);
    if (!access)
        return tb_fail(
            self->err, TB_ERR_CONFIG,
            "a tool can only narrow its source, and \"rowFilters\" widens it: the source has no entry for \"%s\"",
            filter->entry);
    return check_parents_are_filtered(self, filter, table) && try_filter(self, filter, access);
}

static bool has_column(const verifier *self, const tb_table *table, tb_str name)
{
    TB_EACH (column, table->columns)
        if (tb_sql_names_equal(column->name, name, !self->verbs->syntax->lowers_plain_names))
            return true;
    return false;
}

static bool check_parents_are_covered(verifier *self, const tb_column_rule *rule, const tb_table *table)
{
    TB_EACH (ancestor, table->ancestors) {
        bool is_covered = false;
        TB_EACH (other, self->policy->rules.columns)
            is_covered |= tb_str_equal(other->column, rule->column) && tb_column_rule_covers(other, ancestor);
        const tb_table *parent = is_covered ? NULL : describe_table(self, ancestor->name);
        if (!is_covered && !parent)
            return false;
        if (parent && has_column(self, parent, rule->column))
            return tb_fail(self->err, TB_ERR_CONFIG,
                           "\"%s\" lists \"%s\", which \"%s\" would still show; name that table", rule->field,
                           rule->entry, tb_sql_name_text(self->arena, ancestor->name).data);
    }
    return true;
}

static void add_schema(const verifier *self, tb_sql_names *schemas, tb_str schema)
{
    TB_EACH (known, *schemas)
        if (tb_str_equal(known->schema, schema))
            return;
    if (schema.data)
        TB_PUSH(self->arena, schemas, (tb_sql_name){.schema = schema});
}

static tb_sql_names listed_schemas(const verifier *self)
{
    tb_sql_names schemas = {0};
    TB_EACH (name, self->policy->allowed_datasets.names)
        add_schema(self, &schemas, name->schema);
    TB_EACH (name, self->policy->allowed_tables.names)
        add_schema(self, &schemas, name->schema);
    TB_EACH (filter, self->policy->rules.filters.list)
        add_schema(self, &schemas, filter->table.schema);
    return schemas;
}

/* An entry for any table may be meant for columns that are yet to come. */
static bool verify_column_rule(verifier *self, const tb_column_rule *rule)
{
    if (!rule->table.name.data && !rule->table.schema.data)
        return true;
    tb_table_search search = {.name = rule->table, .in_any_schema = true, .likely_schemas = listed_schemas(self)};
    if (!find(self, rule->field, rule->entry, &search))
        return false;
    bool exists = !rule->table.name.data;
    for (size_t i = 0; rule->table.name.data && i < TB_MIN(search.tables.count, MAX_TRIED_TABLES); i++) {
        const tb_table *table = describe_table(self, search.tables.items[i]);
        if (!table)
            return false;
        exists |= table->may_have_more_columns;
        if (!has_column(self, table, rule->column))
            continue;
        exists = true;
        if (!check_parents_are_covered(self, rule, table))
            return false;
        tb_table_access *access = rule->mask.text.data ? access_of(self, table) : NULL;
        if (access)
            access->conditions.count = 0;
        if (access && !try_access(self, access))
            return tb_wrap(self->err, "\"%s\" has \"%s\", but the database rejects that table's masks", rule->field,
                           rule->entry);
    }
    if (!exists)
        return fail_missing(self, rule->field, rule->entry);
    return true;
}

static bool verify_table_rules(verifier *self)
{
    const tb_table_rules *rules = &self->policy->rules;
    TB_EACH (rule, rules->columns)
        if (!verify_column_rule(self, rule))
            return false;
    const tb_row_filters *layers[] = {&rules->filters, &rules->further_filters};
    for (size_t i = 0; i < TB_COUNT(layers); i++)
        TB_EACH (filter, layers[i]->list)
            if (!verify_filter(self, filter))
                return false;
    return true;
}

static bool verify_cross_check(verifier *self)
{
    if (!self->verbs->can_cross_check || !tb_policy_needs_function_list(self->policy))
        return true;
    return self->verbs->can_cross_check(&self->sql, self->err);
}

static bool verify_plan_cost(verifier *self)
{
    bool lacks = self->policy->max_plan_cost > 0 && self->verbs->lacks_costs && self->verbs->lacks_costs(&self->sql);
    if (lacks)
        return tb_fail(self->err, TB_ERR_CONFIG,
                       "this server cannot enforce \"maxPlanCost\", since its plans have no cost");
    return true;
}

/* A server may refuse the question, but it has to answer. */
static bool warn_of_rights(verifier *self)
{
    tb_source *source = self->sql.call->source;
    if (!self->verbs->excess_rights || atomic_exchange(&source->warned_of_rights, true))
        return true;
    tb_error problem = {.arena = self->arena};
    const char *excess = self->verbs->excess_rights(&self->sql, &problem);
    if (problem.kind && !source->engine->usable(self->sql.connection))
        return tb_fail(self->err, problem.kind, "%s", problem.message.data);
    if (excess)
        tb_log(TB_WARN,
               "source \"%s\" is guarded, but its %s; a guard is a second wall, so grant only what its tools need",
               source->name, excess);
    return true;
}

/* A setting confines nothing by itself: it needs row security on every table that can be read. */
static bool warn_of_open_tables(verifier *self)
{
    const tb_policy *policy = self->policy;
    tb_open_tables tables = {0};
    if (!self->verbs->find_open_tables || !has_setting(policy, NULL))
        return true;
    if (!self->verbs->find_open_tables(&self->sql, &tables, self->err))
        return false;
    size_t count = 0;
    TB_EACH (table, tables) {
        if (tb_row_filters_cover(&policy->rules.filters, &table->identity) ||
            (policy->allowed_tables.given && !tb_lists_table(&policy->allowed_tables, &table->identity)))
            continue;
        if (count++ < MAX_WARNINGS)
            tb_log(TB_WARN, "%s sets a tenant, but \"%s\" %s, so every tenant can read all of it", self->owner,
                   tb_sql_name_text(self->arena, table->identity.name).data, table->lack);
    }
    if (count > MAX_WARNINGS)
        tb_log(TB_WARN, "%s: the same holds for %zu more tables and views", self->owner, count - MAX_WARNINGS);
    return true;
}

bool tb_pipeline_verify(void *connection, tb_call *call, tb_error *err)
{
    if (!tb_policy_is_guarded(call->policy))
        return true;
    const char *owner = call->tool_name ? tb_format(call->arena, "tool \"%s\"", call->tool_name).data
                                        : tb_format(call->arena, "source \"%s\"", call->source->name).data;
    if (call->source->caller_token_header) { /* there is no token to ask with */
        if (call->policy->states.table_rules)
            tb_log(TB_WARN,
                   "%s uses each caller's token, so its table rules cannot be checked at the start, and a misspelt "
                   "column would not be hidden; validate them with credentials of your own",
                   owner);
        return true;
    }
    verifier self = {.sql = {.connection = connection,
                             .call = call,
                             .query = &(tb_query){.check_only = true},
                             .is_confined = tb_has_table_rules(&call->policy->rules)},
                     .verbs = call->source->engine->sql,
                     .policy = call->policy,
                     .arena = call->arena,
                     .owner = owner,
                     .err = err};
    if (self.verbs->acquire)
        self.verbs->acquire(&self.sql);
    bool ok = verify_cross_check(&self) && verify_allowed_datasets(&self) && verify_allowed_tables(&self) &&
              verify_table_rules(&self) && verify_plan_cost(&self) && warn_of_open_tables(&self) &&
              warn_of_rights(&self);
    if (self.verbs->release)
        self.verbs->release(&self.sql);
    return ok;
}
