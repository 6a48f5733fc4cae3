#include "rewrite/table_access.h"

/* How specific an entry is. A prefix adds its length to BY_PREFIX. */
typedef unsigned match;
enum { NO_MATCH, BY_WILDCARD, BY_PREFIX, BY_BARE_NAME = 1 << 16, BY_FULL_NAME };

static match match_of(tb_sql_name entry, const tb_table_identity *table)
{
    if (!tb_sql_entry_matches(entry, table))
        return NO_MATCH;
    if (!entry.name.data)
        return BY_WILDCARD;
    if (tb_sql_entry_is_prefix(entry, table))
        return (match)TB_MIN(BY_PREFIX + entry.name.len, (size_t)BY_BARE_NAME - 1);
    return entry.schema.data ? BY_FULL_NAME : BY_BARE_NAME;
}

static match best_filter(const tb_row_filters *filters, const tb_table_identity *table)
{
    match best = NO_MATCH;
    TB_EACH (filter, filters->list) {
        match found = match_of(filter->table, table);
        best = TB_MAX(best, found);
    }
    return best;
}

bool tb_row_filters_cover(const tb_row_filters *filters, const tb_table_identity *table)
{
    return best_filter(filters, table) != NO_MATCH;
}

static void add_condition(tb_arena *arena, tb_table_access *access, tb_str condition)
{
    TB_EACH (known, access->conditions)
        if (known->data == condition.data)
            return;
    TB_PUSH(arena, &access->conditions, condition);
}

static void add_filters(tb_arena *arena, tb_table_access *access, const tb_row_filters *filters,
                        const tb_table_identity *table, match best)
{
    TB_EACH (filter, filters->list)
        if (best != NO_MATCH && filter->condition.text.data && match_of(filter->table, table) == best) {
            add_condition(arena, access, filter->condition.text);
            access->by_wildcard |= best == BY_WILDCARD;
        }
}

/* A partition or a child table has its ancestors' rows, and so their conditions too. Gives the best match of all. */
static match add_layer(tb_arena *arena, tb_table_access *access, const tb_row_filters *filters)
{
    const tb_table *table = access->table;
    match inherited = NO_MATCH;
    TB_EACH (ancestor, table->ancestors) {
        match best = best_filter(filters, ancestor);
        add_filters(arena, access, filters, ancestor, best);
        inherited = TB_MAX(inherited, best);
    }
    match own = best_filter(filters, &table->identity);
    if (own != BY_WILDCARD || inherited <= BY_WILDCARD)
        add_filters(arena, access, filters, &table->identity, own);
    return TB_MAX(own, inherited);
}

bool tb_lists_table_by_name(const tb_allow_list *list, const tb_table_identity *table)
{
    TB_EACH (entry, list->names)
        if (match_of(*entry, table) >= BY_BARE_NAME)
            return true;
    return false;
}

bool tb_column_rule_covers(const tb_column_rule *rule, const tb_table_identity *table)
{
    tb_table_identity in_any_schema = *table;
    in_any_schema.found_bare = true;
    return tb_sql_entry_matches(rule->table, &in_any_schema);
}

static bool covers_lineage(const tb_column_rule *rule, const tb_table *table)
{
    TB_EACH (ancestor, table->ancestors)
        if (tb_column_rule_covers(rule, ancestor))
            return true;
    TB_EACH (member, table->members)
        if (tb_column_rule_covers(rule, &member->identity))
            return true;
    return tb_column_rule_covers(rule, &table->identity);
}

/* Hiding comes before NULL, NULL before any other mask, and among those the most specific entry comes first. */
static int strength(const tb_column_rule *rule)
{
    if (rule->hides || !rule->mask.text.data)
        return rule->hides ? 5 : 4;
    return (rule->table.name.data ? 2 : 0) + (rule->table.schema.data ? 1 : 0);
}

/* No start checks an entry for all tables, so *.passwordHash must not miss "passwordHash" for lack of quotes. */
static bool names_column(const tb_column_rule *rule, const tb_sql_syntax *syntax, const tb_column *column)
{
    return tb_sql_names_equal(rule->column, column->name, !syntax->lowers_plain_names || !rule->table.name.data);
}

static const tb_column_rule *rule_for(const tb_table_rules *rules, const tb_sql_syntax *syntax, const tb_table *table,
                                      const tb_column *column)
{
    const tb_column_rule *best = NULL;
    TB_EACH (rule, rules->columns)
        if (names_column(rule, syntax, column) && covers_lineage(rule, table) &&
            (!best || strength(rule) > strength(best)))
            best = rule;
    return best;
}

static void add_columns(tb_arena *arena, tb_table_access *access, const tb_table_rules *rules,
                        const tb_sql_syntax *syntax)
{
    const tb_table *table = access->table;
    TB_EACH (column, table->columns) {
        const tb_column_rule *rule = rule_for(rules, syntax, table, column);
        access->changes_columns |= rule != NULL;
        if (rule ? rule->hides : column->is_unreadable)
            continue;
        tb_visible_column visible = {.column = column, .is_masked = rule != NULL};
        if (rule)
            visible.mask = rule->mask.text;
        else if (table->kind == TB_TABLE_PLAIN)
            visible.compares = column->compares;
        access->has_masks |= visible.is_masked;
        TB_PUSH(arena, &access->columns, visible);
    }
    TB_EACH (visible, access->columns)
        tb_map_put(arena, &access->columns_by_key, tb_sql_column_key(arena, syntax, visible->column->name), visible);
}

/* False if the rules do not admit the table. */
static bool add_conditions(tb_arena *arena, tb_table_access *access, const tb_policy *policy)
{
    const tb_table_rules *rules = &policy->rules;
    const tb_table *table = access->table;
    match admitted = add_layer(arena, access, &rules->filters);
    if (rules->filters.given && admitted == NO_MATCH)
        return false;
    bool is_named = rules->filters.given ? admitted >= BY_BARE_NAME
                                         : tb_lists_table_by_name(&policy->allowed_tables, &table->identity);
    add_layer(arena, access, &rules->further_filters);
    return is_named || table->kind != TB_TABLE_INDIRECT;
}

static bool have_same_conditions(const tb_table_access *a, const tb_table_access *b)
{
    bool are_same = a->conditions.count == b->conditions.count;
    for (size_t i = 0; are_same && i < a->conditions.count; i++)
        are_same = tb_str_equal(a->conditions.items[i], b->conditions.items[i]);
    return are_same;
}

/* One subquery reads all that a wildcard table reaches, so one filter has to be right for each. */
static bool add_conditions_of_members(tb_arena *arena, tb_table_access *access, const tb_policy *policy)
{
    const tb_table *wildcard = access->table;
    TB_EACH (member, wildcard->members) {
        tb_table table = {.identity = member->identity, .kind = member->kind};
        tb_table_access own = {.table = &table};
        if (!add_conditions(arena, &own, policy))
            return false;
        if (member == wildcard->members.items)
            access->conditions = own.conditions;
        else if (!have_same_conditions(access, &own))
            return false;
    }
    return true;
}

tb_table_access *tb_table_access_of(tb_arena *arena, const tb_policy *policy, const tb_sql_syntax *syntax,
                                    const tb_table *table)
{
    tb_table_access *access = TB_NEW(arena, tb_table_access);
    access->table = table;
    bool is_admitted =
        table->members.count ? add_conditions_of_members(arena, access, policy) : add_conditions(arena, access, policy);
    if (!is_admitted)
        return NULL;
    add_columns(arena, access, &policy->rules, syntax);
    return access;
}
