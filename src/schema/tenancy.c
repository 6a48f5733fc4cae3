#include "schema/tenancy.h"

#include "base/map.h"
#include "engine/source.h"
#include "engine/sql_verbs.h"
#include "schema/text.h"
#include "sql/builtins.h"

/* Each step nests another subquery. */
enum { MAX_STEPS = 8 };

typedef struct {
    tb_arena *arena;
    const tb_engine *engine;
    const char *column;
    tb_tenancy *tenancy;
    tb_map by_table; /* from a table's address to its filter */

    /* By step: whether it followed keys that can be NULL, and whether any step so far has. */
    bool took_null_keys[MAX_STEPS + 1], may_lack_tenant[MAX_STEPS + 1];
} search;

static tb_str address_key(const tb_schema_table *const *table)
{
    return (tb_str){(const char *)table, sizeof(const tb_schema_table *)};
}

/* NULL for a table that is not among those to be filtered. */
static tb_tenant_filter *filter_of(const search *self, const tb_schema_table *table)
{
    return tb_map_get(&self->by_table, address_key(&table));
}

static const tb_schema_column *column_named(const tb_schema_table *table, tb_str name)
{
    TB_EACH (column, table->columns)
        if (tb_str_equal_nocase(column->name, name))
            return column;
    return NULL;
}

static bool is_integer(const tb_schema_column *column)
{
    tb_str type = column->short_type.data ? column->short_type : column->type;
    size_t length = 0;
    while (length < type.len && tb_is_word(type.data[length]))
        length++;
    return length && tb_word_list_has(
                         " bigint int int16 int32 int64 int8 integer mediumint smallint tinyint uint16 uint32 uint64 "
                         "uint8 ",
                         tb_str_slice(type, 0, length));
}

static tb_str equals_tenant(const search *self, tb_str column)
{
    tb_buf text = tb_buf_new(self->arena, TB_NO_LIMIT);
    tb_schema_write_identifier(&text, self->engine->schema, column);
    tb_buf_printf(&text, " = :%s", self->column);
    return tb_buf_str(&text);
}

static bool filter_directly(search *self)
{
    bool found = false;
    self->tenancy->is_integer = true;
    TB_EACH (filter, self->tenancy->filters) {
        const tb_schema_column *column = column_named(filter->table, tb_str_of(self->column));
        if (!column)
            continue;
        filter->condition = filter->shortest = equals_tenant(self, column->name);
        self->tenancy->is_integer &= is_integer(column);
        found = true;
    }
    return found;
}

/* The table of the tenants themselves is the one that their column refers to. */
static void filter_tenants_table(search *self)
{
    TB_EACH (filter, self->tenancy->filters)
        TB_EACH (key, filter->table->keys) {
            const tb_key_part *part = key->parts.items;
            tb_tenant_filter *target = filter_of(self, key->target_table);
            if (target && !target->condition.data && key->parts.count == 1 && part->target_column.data &&
                tb_str_is_nocase(part->column, self->column))
                target->condition = target->shortest = equals_tenant(self, part->target_column);
        }
}

static void write_columns(const search *self, tb_buf *out, const tb_schema_key *key, bool of_target)
{
    /* GoogleSQL's subquery gives one value, which for several columns is a STRUCT. */
    bool is_tuple = key->parts.count > 1 && (!of_target || self->engine->sql->syntax->has_nested_fields);
    tb_buf_add_text(out, is_tuple ? "(" : "");
    TB_EACH (part, key->parts) {
        tb_buf_add_text(out, part == key->parts.items ? "" : ", ");
        tb_schema_write_identifier(out, self->engine->schema, of_target ? part->target_column : part->column);
    }
    tb_buf_add_text(out, is_tuple ? ")" : "");
}

static tb_str condition_through(const search *self, const tb_schema_key *key, tb_str of_target)
{
    tb_buf text = tb_buf_new(self->arena, TB_NO_LIMIT);
    write_columns(self, &text, key, false);
    tb_buf_add_text(&text, " IN (SELECT ");
    write_columns(self, &text, key, true);
    tb_buf_add_text(&text, " FROM ");
    tb_schema_write_name(&text, self->engine->schema, key->target_table);
    tb_buf_printf(&text, " WHERE %s)", of_target.data);
    return tb_buf_str(&text);
}

static bool leads_to_tenant(const search *self, const tb_schema_table *table, const tb_schema_key *key,
                            bool may_be_null)
{
    const tb_tenant_filter *target = filter_of(self, key->target_table);
    bool leads = target && target->condition.data;
    TB_EACH (part, key->parts)
        leads &= part->target_column.data && (may_be_null || column_named(table, part->column)->is_required);
    return leads;
}

/* Filters the tables that are one key away from a filtered one. If there are several such keys, a row has to be the
 * tenant's by each of them. False if it found none. */
static bool take_step(search *self, int step, bool may_be_null)
{
    TB_VEC(tb_tenant_filter) found = {0};
    TB_EACH (filter, self->tenancy->filters) {
        tb_buf text = tb_buf_new(self->arena, TB_NO_LIMIT);
        TB_EACH (key, filter->table->keys)
            if (!filter->condition.data && leads_to_tenant(self, filter->table, key, may_be_null))
                tb_buf_printf(&text, "%s%s", text.len ? " AND " : "",
                              condition_through(self, key, filter_of(self, key->target_table)->shortest).data);
        if (text.len)
            TB_PUSH(self->arena, &found, (tb_tenant_filter){filter->table, tb_buf_str(&text), tb_buf_str(&text), step});
    }
    TB_EACH (filter, found)
        *filter_of(self, filter->table) = *filter;
    self->took_null_keys[step] = may_be_null;
    self->may_lack_tenant[step] = may_be_null || self->may_lack_tenant[step - 1];
    return found.count > 0;
}

/* A key that is NULL leads to no other tenant. */
static tb_str unless_null(const search *self, const tb_schema_table *table, const tb_schema_key *key, tb_str condition)
{
    tb_buf nulls = tb_buf_new(self->arena, TB_NO_LIMIT);
    TB_EACH (part, key->parts) {
        if (column_named(table, part->column)->is_required)
            continue;
        tb_schema_write_identifier(&nulls, self->engine->schema, part->column);
        tb_buf_add_text(&nulls, " IS NULL OR ");
    }
    return nulls.len ? tb_format(self->arena, "(%s%s)", tb_buf_str(&nulls).data, condition.data) : condition;
}

/* Absent if the key says nothing of whose the row is. Only a key that first tied the table takes its target's whole
 * condition, since the others can form a circle. */
static tb_str demand_of(const search *self, const tb_tenant_filter *filter, const tb_schema_key *key)
{
    const tb_tenant_filter *target = filter_of(self, key->target_table);
    if (target == filter || !leads_to_tenant(self, filter->table, key, true))
        return (tb_str){0};
    if (target->step < filter->step && leads_to_tenant(self, filter->table, key, self->took_null_keys[filter->step]))
        return condition_through(self, key, target->condition);
    /* A list that tenants may add to has rows of nobody, and a tenant's own row may well refer to one. */
    if (self->may_lack_tenant[target->step] && !self->may_lack_tenant[filter->step])
        return (tb_str){0};
    return unless_null(self, filter->table, key, condition_through(self, key, target->shortest));
}

/* The shortest way need not be the owner's: an order's line may be nearer to the tenant who sells the product than
 * to the one who ordered it. So the longer ways have to agree. Earlier steps must have been done. */
static void demand_every_key(const search *self, tb_tenant_filter *filter)
{
    tb_buf text = tb_buf_new(self->arena, TB_NO_LIMIT);
    TB_EACH (key, filter->table->keys) {
        tb_str demand = demand_of(self, filter, key);
        if (demand.data)
            tb_buf_printf(&text, "%s%s", text.len ? " AND " : "", demand.data);
    }
    filter->condition = tb_buf_str(&text);
}

static bool fail_for_column(const search *self, tb_schema_tables tables, tb_error *err)
{
    tb_names columns = {0};
    TB_EACH (table, tables)
        TB_EACH (column, (*table)->columns)
            TB_PUSH(self->arena, &columns, column->name.data);
    const char *nearest = tb_names_nearest(columns, tb_str_of(self->column));
    return tb_fail(err, TB_ERR_CONFIG, "no table has a column \"%s\"%s", self->column,
                   nearest ? tb_format(self->arena, "; did you mean \"%s\"?", nearest).data : "");
}

bool tb_find_tenancy(tb_arena *arena, const tb_source *source, tb_schema_tables tables, const char *column,
                     tb_tenancy *tenancy, tb_error *err)
{
    search self = {.arena = arena, .engine = source->engine, .column = column, .tenancy = tenancy};
    *tenancy = (tb_tenancy){0};
    TB_EACH (table, tables)
        TB_PUSH(arena, &tenancy->filters, (tb_tenant_filter){.table = *table});
    TB_EACH (filter, tenancy->filters)
        tb_map_put(arena, &self.by_table, address_key(&filter->table), filter);
    if (!filter_directly(&self))
        return fail_for_column(&self, tables, err);
    filter_tenants_table(&self);
    /* A row whose key is NULL is no tenant's, so a longer way without such a key comes first. */
    bool found = true;
    for (int step = 1; found && step <= MAX_STEPS; step++) {
        found = take_step(&self, step, false);
        if (!found)
            found = take_step(&self, step, true);
    }
    for (int step = 1; step <= MAX_STEPS; step++)
        TB_EACH (filter, tenancy->filters)
            if (filter->step == step)
                demand_every_key(&self, filter);
    return true;
}
