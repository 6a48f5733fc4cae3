#include "schema/survey.h"

#include "engine/source.h"
#include "engine/sql_verbs.h"
#include "policy/judge.h"
#include "rewrite/table_access.h"
#include "schema/statements.h"

#include <stdlib.h>

/* SQL Server takes 2,100 bound values, and older Firebirds 1,500 in a list. */
enum { BATCH_SIZE = 500 };

static const tb_policy *policy_of(const tb_survey *self)
{
    return self->request.call->policy;
}

static bool has_rules(const tb_survey *self)
{
    return tb_has_table_rules(&policy_of(self)->rules);
}

/* A count would be of all tenants' rows. */
static bool hides_counts(const tb_survey *self)
{
    return policy_of(self)->rules.filters.given || policy_of(self)->session_params.count;
}

static tb_table_access *access_of(const tb_survey *self, tb_arena *arena, const tb_table *table)
{
    return tb_table_access_of(arena, policy_of(self), self->request.call->source->engine->sql->syntax, table);
}

static tb_schema_table *find(const tb_survey *self, tb_sql_name name)
{
    return tb_map_get(&self->by_name, tb_schema_key_of(self->request.arena, name));
}

/* The list */

static bool has_ancestor(const tb_table *table, const tb_schema_table *ancestor)
{
    TB_EACH (known, table->ancestors)
        if (known->name.name.data == ancestor->table.identity.name.name.data)
            return true;
    return false;
}

static void add_ancestors(const tb_survey *self, tb_table *table, const tb_schema_table *descendant)
{
    TB_EACH (name, descendant->parents) {
        const tb_schema_table *parent = find(self, *name);
        if (!parent || has_ancestor(table, parent))
            continue;
        TB_PUSH(self->request.arena, &table->ancestors, parent->table.identity);
        add_ancestors(self, table, parent);
    }
}

static bool is_admitted(const tb_survey *self, const tb_schema_table *table)
{
    const tb_policy *policy = policy_of(self);
    const tb_table_identity *identity = &table->table.identity;
    if (table->is_unreadable)
        return false;
    if (policy->allowed_datasets.given && !tb_lists_table(&policy->allowed_datasets, identity))
        return false;
    if (policy->allowed_tables.given && !tb_lists_table(&policy->allowed_tables, identity))
        return false;
    if (!has_rules(self))
        return true;
    tb_arena scratch = {0};
    bool admits = access_of(self, &scratch, &table->table) != NULL;
    tb_arena_release(&scratch);
    return admits;
}

/* A partition stands for itself only if a statement cannot reach it through an ancestor. */
static void fold_into_ancestors(const tb_survey *self, tb_schema_table *partition)
{
    TB_EACH (identity, partition->table.ancestors) {
        tb_schema_table *ancestor = find(self, identity->name);
        partition->is_folded |= ancestor->is_shown;
        if (!ancestor->note.data)
            ancestor->note = TB_STR("partitioned");
        if (partition->rows >= 0)
            ancestor->rows = TB_MAX(ancestor->rows, 0) + partition->rows;
    }
}

static int by_schema_and_name(const void *a, const void *b)
{
    tb_sql_name first = (*(tb_schema_table *const *)a)->table.identity.name;
    tb_sql_name second = (*(tb_schema_table *const *)b)->table.identity.name;
    int order = tb_str_compare(first.schema, second.schema);
    return order ? order : tb_str_compare(first.name, second.name);
}

/* Only the tables without children have rows of their own. */
static void fold_partitions(const tb_survey *self, tb_schema_tables all)
{
    tb_arena *arena = self->request.arena;
    tb_schema_tables unsized = {0};
    TB_EACH (table, all)
        if ((*table)->is_partition && (*table)->rows < 0)
            TB_PUSH(arena, &unsized, *table);
    TB_EACH (table, unsized) /* before any sum has been given to one of them, which would then count twice */
        fold_into_ancestors(self, *table);
    TB_EACH (table, all)
        if ((*table)->is_partition && !(*table)->note.data && (*table)->rows >= 0)
            fold_into_ancestors(self, *table);
}

/* The entries of the narrowest list that there is. */
static tb_sql_names listed_names(tb_arena *arena, const tb_policy *policy)
{
    if (policy->allowed_tables.given)
        return policy->allowed_tables.names;
    tb_sql_names filtered = {0};
    TB_EACH (filter, policy->rules.filters.list)
        TB_PUSH(arena, &filtered, filter->table);
    return filtered.count ? filtered : policy->allowed_datasets.names;
}

bool tb_survey_open(tb_survey *self, void *connection, tb_call *call, tb_sql_names schemas, tb_error *err)
{
    tb_arena *arena = call->arena;
    tb_sql_names listed = listed_names(arena, call->policy);
    *self = (tb_survey){
        .reader = call->source->engine->schema,
        .most_described = call->source->engine->schema->most_described,
        .request = {.connection = connection, .call = call, .arena = arena, .reach = listed.count ? listed : schemas}};
    tb_schema_tables all = {0};
    if (!(self->reader->list ? self->reader->list : tb_schema_list_by_sql)(&self->request, &all, err))
        return false;
    TB_EACH (table, all)
        tb_map_put(arena, &self->by_name, tb_schema_key_of(arena, (*table)->table.identity.name), *table);
    TB_EACH (table, all) {
        add_ancestors(self, &(*table)->table, *table);
        (*table)->is_shown = is_admitted(self, *table);
        (*table)->is_incidental &= !listed.count;
        if ((*table)->is_shown)
            TB_PUSH(arena, &self->tables, *table);
    }
    fold_partitions(self, all);
    if (self->tables.count)
        qsort((void *)self->tables.items, self->tables.count, sizeof(tb_schema_table *), by_schema_and_name);
    return true;
}

/* Columns and keys */

typedef enum { HIDDEN, MASKED, VISIBLE } visibility;

static bool some_rule_may_name(const tb_survey *self, tb_str column)
{
    TB_EACH (rule, policy_of(self)->rules.columns)
        if (tb_str_equal_nocase(rule->column, column))
            return true;
    return false;
}

/* Of a table that is admitted. */
static visibility visibility_of(const tb_survey *self, const tb_schema_table *table, tb_str column)
{
    if (!some_rule_may_name(self, column)) /* the full answer walks through every entry of the lists */
        return VISIBLE;
    tb_arena scratch = {0};
    tb_table alone = table->table;
    alone.columns = (tb_columns){&(tb_column){.name = column}, 1, 1};
    const tb_table_access *access = access_of(self, &scratch, &alone);
    visibility found = HIDDEN;
    if (access && access->columns.count)
        found = access->has_masks ? MASKED : VISIBLE;
    tb_arena_release(&scratch);
    return found;
}

/* A default may be a real value or name a hidden column, and a mask may lack some of a column's nested fields. */
static void apply_column_rules(const tb_survey *self, tb_schema_table *table)
{
    size_t kept = 0;
    TB_EACH (column, table->columns) {
        bool is_nested = column->outer_column.data != NULL;
        visibility seen = visibility_of(self, table, is_nested ? column->outer_column : column->name);
        if (seen == HIDDEN || (seen == MASKED && is_nested))
            continue;
        column->fallback = (tb_str){0};
        column->is_required &= seen == VISIBLE;
        table->columns.items[kept++] = *column;
    }
    table->columns.count = kept;
}

static bool has_column(const tb_schema_table *table, tb_str name)
{
    TB_EACH (column, table->columns)
        if (tb_str_equal_nocase(column->name, name))
            return true;
    return false;
}

/* What a key says of a masked column is untrue of the mask, and an expression could mention any column. */
static bool shows_part(const tb_survey *self, const tb_schema_table *table, const tb_schema_key *key,
                       const tb_key_part *part)
{
    if (!part->column.data)
        return part->expression.data && !has_rules(self);
    if (!has_column(table, part->column) || visibility_of(self, table, part->column) != VISIBLE)
        return false;
    return !key->target_table || !part->target_column.data ||
           visibility_of(self, key->target_table, part->target_column) == VISIBLE;
}

static bool shows_key(const tb_survey *self, const tb_schema_table *table, tb_schema_key *key)
{
    if (tb_str_is(key->kind, TB_FOREIGN_KEY)) {
        key->target_table = find(self, key->target);
        if (!key->target_table || !key->target_table->is_shown || key->target_table->is_folded)
            return false;
    }
    TB_EACH (part, key->parts)
        if (!shows_part(self, table, key, part))
            return false;
    return true;
}

static void drop_unseen(const tb_survey *self, tb_schema_table *table)
{
    if (has_rules(self) && !is_admitted(self, table)) /* describing it may have shown that it draws on others */
        table->columns.count = 0;
    if (has_rules(self))
        apply_column_rules(self, table);
    size_t kept = 0;
    TB_EACH (key, table->keys)
        if (shows_key(self, table, key))
            table->keys.items[kept++] = *key;
    table->keys.count = kept;
    if (hides_counts(self))
        table->rows = -1;
}

tb_schema_tables tb_survey_next_batch(const tb_survey *self, tb_schema_tables *rest)
{
    size_t count = TB_MIN(rest->count, BATCH_SIZE);
    if (self->most_described)
        count = TB_MIN(count, self->most_described - self->described);
    tb_schema_tables batch = {rest->items, count, count};
    if (count)
        *rest = (tb_schema_tables){rest->items + count, rest->count - count, rest->count - count};
    return batch;
}

bool tb_survey_describe(tb_survey *self, tb_schema_tables batch, tb_error *err)
{
    if (!self->reader->describe && !tb_schema_describe_by_sql(&self->request, batch, err))
        return false;
    TB_EACH (table, batch) {
        if (self->reader->describe && !self->reader->describe(&self->request, *table, err))
            return false;
        drop_unseen(self, *table);
        (*table)->is_shown = (*table)->columns.count > 0;
    }
    self->described += batch.count;
    return true;
}
