/* From the REST API, which bills nothing and needs no right to run jobs. Each dataset and table costs a request. */
#include "drivers/bigquery/schema.h"

#include "base/number.h"
#include "drivers/bigquery/names.h"
#include "drivers/bigquery/tables.h"

enum { MAX_DATASETS = 100, MAX_TABLES = 250000, MAX_DESCRIBED = 100, DATE_DIGITS = 8 };

/* The list */

typedef struct {
    tb_schema_request *request;
    bq_client client;
    tb_names datasets; /* each as project.dataset */
    tb_str current;
    tb_schema_tables *tables;
} listing;

static tb_str kind_in_words(const tb_value *resource)
{
    static const char *const types[] = {"VIEW", "MATERIALIZED_VIEW", "EXTERNAL", "SNAPSHOT", NULL};
    static const char *const kinds[] = {"table", "view", "materialized view", "external table", "snapshot"};
    return tb_str_of(kinds[tb_words_index(types, tb_as_str(tb_get(resource, "type"))) + 1]);
}

static tb_schema_table *add_table(const listing *self, tb_str name, tb_str kind)
{
    tb_arena *arena = self->request->arena;
    bq_dataset dataset = tb_bq_dataset_of(self->current);
    tb_schema_table *table = tb_schema_add_table(arena, self->tables, tb_bq_identity(arena, dataset, name), kind);
    if (tb_str_equal(dataset.project, self->client.source->project))
        table->short_schema = dataset.dataset;
    return table;
}

static tb_flow take_table(void *context, const tb_value *item, tb_error *err)
{
    const listing *self = context;
    tb_str name = tb_as_str(tb_get_path(item, "tableReference.tableId"));
    if (self->tables->count == MAX_TABLES) {
        tb_error_set(err, TB_ERR_TOOL, "there are more than %d tables; name a dataset", MAX_TABLES);
        return TB_FAILED;
    }
    if (!name.len)
        return TB_MORE;
    tb_schema_table *table = add_table(self, name, kind_in_words(item));
    bool holds_results = bq_is_hidden(tb_bq_dataset_of(self->current).dataset);
    table->table.kind = holds_results ? TB_TABLE_INDIRECT : tb_bq_kind_of(item);
    return TB_MORE;
}

/* "events_" of events_20240101. Absent for a name that does not end in a date. */
static tb_str shard_prefix(const tb_schema_table *table)
{
    tb_str name = table->table.identity.name.name;
    size_t length = name.len;
    while (length && tb_is_digit(name.data[length - 1]))
        length--;
    if (!length || name.len - length != DATE_DIGITS || !tb_str_is(table->kind, "table"))
        return (tb_str){0};
    tb_str date = tb_str_from(name, length);
    return tb_str_starts(date, "19") || tb_str_starts(date, "20") ? tb_str_slice(name, 0, length) : (tb_str){0};
}

/* Its members are all that a query of it would reach, and the newest shard is the last of them. */
static void add_wildcard(const listing *self, tb_str prefix, tb_schema_tables shards, size_t start, size_t end)
{
    tb_arena *arena = self->request->arena;
    tb_schema_table *wildcard = add_table(self, tb_format(arena, "%.*s*", TB_STR_ARG(prefix)), TB_STR("table"));
    const tb_table *first = &shards.items[0]->table, *last = first;
    TB_EACH (shard, shards) {
        const tb_table *table = &(*shard)->table;
        first = tb_str_compare(table->identity.name.name, first->identity.name.name) < 0 ? table : first;
        last = tb_str_compare(table->identity.name.name, last->identity.name.name) > 0 ? table : last;
        (*shard)->is_partition = true;
        TB_PUSH(arena, &(*shard)->parents, wildcard->table.identity.name);
    }
    for (size_t i = start; i < end; i++) {
        const tb_table *table = &self->tables->items[i]->table;
        if (table != last && tb_sql_entry_matches(wildcard->table.identity.name, &table->identity))
            TB_PUSH(arena, &wildcard->table.members, (tb_table_member){table->identity, table->kind});
    }
    TB_PUSH(arena, &wildcard->table.members, (tb_table_member){last->identity, last->kind});
    wildcard->note = tb_format(arena, "%zu shards, _TABLE_SUFFIX '%s' to '%s'", shards.count,
                               first->identity.name.name.data + prefix.len, last->identity.name.name.data + prefix.len);
}

/* Among the tables from `start` on, which are one dataset's. */
static void gather_shards(const listing *self, size_t start)
{
    tb_arena *arena = self->request->arena;
    size_t end = self->tables->count;
    tb_map by_prefix = {0};
    TB_VEC(tb_schema_tables *) families = {0};
    for (size_t i = start; i < end; i++) {
        tb_str prefix = shard_prefix(self->tables->items[i]);
        if (!prefix.data)
            continue;
        tb_schema_tables *family = tb_map_get(&by_prefix, prefix);
        if (!family) {
            family = TB_NEW(arena, tb_schema_tables);
            tb_map_put(arena, &by_prefix, prefix, family);
            TB_PUSH(arena, &families, family);
        }
        TB_PUSH(arena, family, self->tables->items[i]);
    }
    TB_EACH (family, families)
        if ((*family)->count > 1)
            add_wildcard(self, shard_prefix((*family)->items[0]), **family, start, end);
}

/* A role may have been given single tables, and no right to their dataset. */
static bool add_named_tables(listing *self, bq_catalogue *catalogue, tb_error *err)
{
    TB_EACH (name, self->request->reach) {
        if (!name->name.data || !tb_str_equal(name->schema, self->current))
            continue;
        const bq_lookup *lookup = tb_bq_look_up(catalogue, *name, err);
        if (!lookup)
            return false;
        if (lookup->resource && take_table(self, lookup->resource, err) == TB_FAILED)
            return false;
    }
    return true;
}

static bool list_dataset(listing *self, tb_str schema, tb_error *err)
{
    size_t start = self->tables->count;
    self->current = schema;
    tb_buf url = tb_bq_dataset_url(&self->client, tb_bq_dataset_of(schema));
    if (tb_bq_list(&self->client, tb_buf_str(&url), "tables", take_table, self, err)) {
        gather_shards(self, start);
        return true;
    }
    bq_catalogue catalogue = {.client = &self->client};
    const bq_lookup *dataset =
        tb_bq_look_up(&catalogue, (tb_sql_name){.schema = schema}, &(tb_error){.arena = self->request->arena});
    bool is_absent_or_denied = dataset && !dataset->resource;
    if (!is_absent_or_denied)
        return false; /* the list's own error stands */
    return add_named_tables(self, &catalogue, err);
}

/* A model can choose the name, which goes into a URL's path. */
static bool is_id(tb_str part)
{
    return part.len && !tb_str_starts(part, ".") && !tb_str_contains(part, "/") && !tb_str_has_nul(part);
}

static tb_flow add_dataset(listing *self, tb_str schema)
{
    bq_dataset dataset = tb_bq_dataset_of(schema);
    if (!is_id(dataset.project) || !is_id(dataset.dataset) || tb_names_has(self->datasets, schema))
        return TB_MORE;
    if (self->datasets.count == MAX_DATASETS) {
        self->request->omission =
            tb_format(self->request->arena, "Only the first %d datasets were read; name another to see its tables.",
                      MAX_DATASETS);
        return TB_ENOUGH;
    }
    TB_PUSH(self->request->arena, &self->datasets, tb_str_copy(self->request->arena, schema).data);
    return TB_MORE;
}

static tb_flow take_dataset(void *context, const tb_value *item, tb_error *err)
{
    (void)err;
    listing *self = context;
    bq_dataset dataset = {self->client.source->project, tb_as_str(tb_get_path(item, "datasetReference.datasetId"))};
    return add_dataset(self, tb_bq_schema_of(self->request->arena, dataset));
}

static bool list(tb_schema_request *request, tb_schema_tables *tables, tb_error *err)
{
    listing self = {.request = request, .client = bq_client_of(request->connection, request->call), .tables = tables};
    TB_EACH (name, request->reach)
        if (name->schema.data)
            add_dataset(&self, name->schema);
    tb_buf url = tb_bq_url(&self.client, request->arena, self.client.source->project);
    if (!request->reach.count && !tb_bq_list(&self.client, tb_buf_str(&url), "datasets", take_dataset, &self, err))
        return false;
    TB_EACH (dataset, self.datasets)
        if (!list_dataset(&self, tb_str_of(*dataset), err))
            return false;
    return true;
}

/* One table */

static size_t count_of(const tb_value *array)
{
    return tb_is(array, TB_ARRAY) ? array->array.count : 0;
}

static tb_str type_of(tb_arena *arena, const tb_value *field)
{
    static const char *const rest_names[] = {"INTEGER", "FLOAT", "BOOLEAN", "RECORD", NULL};
    static const char *const sql_names[] = {"INT64", "FLOAT64", "BOOL", "STRUCT"};
    tb_str type = tb_as_str(tb_get(field, "type"));
    int renamed = tb_words_index(rest_names, type);
    if (renamed >= 0)
        type = tb_str_of(sql_names[renamed]);
    bool is_array = tb_str_is(tb_as_str(tb_get(field, "mode")), "REPEATED");
    return is_array ? tb_format(arena, "ARRAY<%.*s>", TB_STR_ARG(type)) : type;
}

/* `outer` is NULL for the table's own columns. */
static void add_fields(const tb_schema_request *request, tb_schema_table *table, const tb_value *fields,
                       const tb_schema_column *outer)
{
    tb_arena *arena = request->arena;
    for (size_t i = 0; i < count_of(fields); i++) {
        const tb_value *field = &fields->array.items[i];
        tb_schema_column column = {.name = tb_as_str(tb_get(field, "name")),
                                   .type = type_of(arena, field),
                                   .fallback = tb_as_str(tb_get(field, "defaultValueExpression")),
                                   .comment = tb_as_str(tb_get(field, "description")),
                                   .is_required = tb_str_is(tb_as_str(tb_get(field, "mode")), "REQUIRED")};
        if (!column.name.len)
            continue;
        if (outer) {
            column.name = tb_sql_name_text(arena, (tb_sql_name){outer->name, column.name});
            column.outer_column = outer->outer_column.data ? outer->outer_column : outer->name;
        }
        TB_PUSH(arena, &table->columns, column);
        if (request->wants_details)
            add_fields(request, table, tb_get(field, "fields"), &column);
    }
}

static void add_key_of_columns(tb_arena *arena, tb_schema_table *table, const char *kind, const tb_value *names)
{
    tb_schema_key key = {.kind = tb_str_of(kind)};
    for (size_t i = 0; i < count_of(names); i++)
        TB_PUSH(arena, &key.parts, (tb_key_part){.column = tb_as_str(&names->array.items[i])});
    if (key.parts.count)
        TB_PUSH(arena, &table->keys, key);
}

static void add_foreign_key(tb_arena *arena, tb_schema_table *table, const tb_value *constraint)
{
    const tb_value *target = tb_get(constraint, "referencedTable"), *pairs = tb_get(constraint, "columnReferences");
    bq_dataset dataset = {tb_as_str(tb_get(target, "projectId")), tb_as_str(tb_get(target, "datasetId"))};
    tb_schema_key key = {.kind = TB_STR(TB_FOREIGN_KEY),
                         .target = {tb_bq_schema_of(arena, dataset), tb_as_str(tb_get(target, "tableId"))}};
    for (size_t i = 0; i < count_of(pairs); i++)
        TB_PUSH(arena, &key.parts,
                (tb_key_part){.column = tb_as_str(tb_get(&pairs->array.items[i], "referencingColumn")),
                              .target_column = tb_as_str(tb_get(&pairs->array.items[i], "referencedColumn"))});
    if (key.parts.count)
        TB_PUSH(arena, &table->keys, key);
}

static void add_partitioning(tb_arena *arena, tb_schema_table *table, const tb_value *resource)
{
    const tb_value *by_time = tb_get(resource, "timePartitioning");
    tb_str column = tb_as_str(tb_get_path(resource, "rangePartitioning.field")), unit = TB_STR("range");
    if (!tb_is_missing(by_time)) {
        column = tb_as_str(tb_get(by_time, "field"));
        unit = tb_str_lower(arena, tb_as_str(tb_get(by_time, "type")));
    }
    if (!tb_is_missing(by_time) && !column.len) {
        column = TB_STR("_PARTITIONTIME");
        TB_PUSH(arena, &table->columns,
                (tb_schema_column){.name = column, .type = TB_STR("TIMESTAMP"), .comment = TB_STR("not in SELECT *")});
    }
    if (!column.len)
        return;
    tb_schema_key key = {.kind = tb_format(arena, "partitioned by %.*s", TB_STR_ARG(unit))};
    TB_PUSH(arena, &key.parts, (tb_key_part){.column = column});
    TB_PUSH(arena, &table->keys, key);
    bool needs_filter =
        tb_is_true(tb_get(resource, "requirePartitionFilter")) || tb_is_true(tb_get(by_time, "requirePartitionFilter"));
    if (!table->note.data)
        table->note = needs_filter ? TB_STR("partitioned, needs a partition filter") : TB_STR("partitioned");
}

/* A wildcard has the columns of its newest shard. */
static bool describe(tb_schema_request *request, tb_schema_table *table, tb_error *err)
{
    tb_arena *arena = request->arena;
    size_t members = table->table.members.count;
    tb_sql_name name = members ? table->table.members.items[members - 1].identity.name : table->table.identity.name;
    bq_client client = bq_client_of(request->connection, request->call);
    const bq_lookup *lookup = tb_bq_look_up(&(bq_catalogue){.client = &client}, name, err);
    if (!lookup || !lookup->resource)
        return lookup != NULL;

    const tb_value *resource = lookup->resource;
    if (tb_bq_kind_of(resource) == TB_TABLE_INDIRECT) /* the list does not tell a clone from a table */
        table->table.kind = TB_TABLE_INDIRECT;
    table->comment = tb_as_str(tb_get(resource, "description"));
    int64_t rows;
    if (!members && tb_str_is(table->kind, "table") && tb_parse_int(tb_as_str(tb_get(resource, "numRows")), &rows))
        table->rows = rows;
    add_fields(request, table, tb_get_path(resource, "schema.fields"), NULL);
    add_key_of_columns(arena, table, TB_PRIMARY_KEY, tb_get_path(resource, "tableConstraints.primaryKey.columns"));
    const tb_value *foreign_keys = tb_get_path(resource, "tableConstraints.foreignKeys");
    for (size_t i = 0; i < count_of(foreign_keys); i++)
        add_foreign_key(arena, table, &foreign_keys->array.items[i]);
    add_partitioning(arena, table, resource);
    add_key_of_columns(arena, table, "clustered by", tb_get_path(resource, "clustering.fields"));
    return true;
}

const tb_schema_reader tb_bq_schema_reader = {
    .dialect = "GoogleSQL",
    .name_quote = '`',
    .schemas_are_paths = true,
    .list = list,
    .describe = describe,
    .most_described = MAX_DESCRIBED,
};
