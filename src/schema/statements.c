#include "schema/statements.h"

#include "base/number.h"
#include "engine/in_list.h"
#include "engine/source.h"

/* Room for about 250,000 tables. The caps on results are for what a model reads, which is far less. */
enum { MAX_CATALOGUE_BYTES = 64 << 20 };

tb_schema_table *tb_schema_add_table(tb_arena *arena, tb_schema_tables *tables, tb_table_identity identity, tb_str kind)
{
    tb_schema_table *table = TB_NEW(arena, tb_schema_table);
    table->table.identity = identity;
    table->table.kind = tb_str_is(kind, "table") ? TB_TABLE_PLAIN : TB_TABLE_INDIRECT;
    table->kind = kind;
    table->rows = -1;
    TB_PUSH(arena, tables, table);
    return table;
}

tb_str tb_schema_key_of(tb_arena *arena, tb_sql_name name)
{
    tb_buf key = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add(&key, name.schema);
    tb_buf_add_char(&key, '\0');
    tb_buf_add(&key, name.name);
    return tb_buf_str(&key);
}

/* Running */

/* The text is ours and only reads, so no guard applies. The session's settings do, since one may choose the role. */
static bool run(const tb_schema_request *request, tb_query query, tb_kept_rows *rows, tb_error *err)
{
    const tb_engine *engine = request->call->source->engine;
    tb_policy policy = {.session_params = request->call->policy->session_params,
                        .timeout = request->call->policy->timeout};
    tb_call inner = *request->call;
    inner.arena = request->arena;
    inner.policy = &policy;
    tb_result_options options = {.keeps_cells = true, .ceiling = MAX_CATALOGUE_BYTES};
    options.max_rows = INT32_MAX; /* or else CockroachDB's maxRowLimit would stand in for it */
    tb_result_init(&inner.result, request->arena, options);
    inner.result.reservation.stop = inner.stop;

    tb_quoting quoting = engine->quoting ? engine->quoting(request->connection) : TB_QUOTING_STANDARD;
    bool ok = tb_expand_in_lists(request->arena, engine->placeholders, quoting, &query, err) &&
              engine->query(request->connection, &inner, &query, err);
    if (inner.result.passed_ceiling)
        tb_error_set(err, TB_ERR_TOOL, "the catalogue is larger than the limit of %d bytes", MAX_CATALOGUE_BYTES);
    *rows = inner.result.kept;
    tb_result_end_work(&inner.result);
    return ok;
}

static bool run_plain(const tb_schema_request *request, const char *sql, tb_kept_rows *rows, tb_error *err)
{
    return run(request, (tb_query){.sql = tb_str_of(sql)}, rows, err);
}

tb_str tb_schema_ask_version(void *connection, tb_call *call)
{
    const char *sql = call->source->engine->schema->version;
    tb_call without_settings = *call;
    without_settings.policy = &(tb_policy){0};
    tb_schema_request request = {.connection = connection, .call = &without_settings, .arena = call->arena};
    tb_kept_rows rows;
    if (!sql || !run_plain(&request, sql, &rows, &(tb_error){.arena = call->arena}) || !rows.cells.count)
        return (tb_str){0};
    return rows.cells.items[0];
}

/* Reading rows */

typedef struct {
    const tb_kept_rows *all;
    const tb_str *cells;
} row;

static bool next_row(row *self)
{
    if (!self->all->cells.count)
        return false;
    self->cells = self->cells ? self->cells + self->all->column_count : self->all->cells.items;
    return self->cells < self->all->cells.items + self->all->cells.count;
}

/* Absent for NULL, and if the statement has no such column. */
static tb_str cell(const row *self, const char *name)
{
    tb_str wanted = tb_str_of(name);
    for (size_t i = 0; i < self->all->column_count; i++)
        if (tb_str_equal_nocase(self->all->names[i], wanted))
            return self->cells[i];
    return (tb_str){0};
}

/* Some catalogues have an empty text where others have NULL. */
static tb_str text(const row *self, const char *name)
{
    tb_str found = cell(self, name);
    return found.len ? found : (tb_str){0};
}

static bool flag(const row *self, const char *name)
{
    return tb_str_is(cell(self, name), "1") || tb_str_is_nocase(cell(self, name), "true");
}

static tb_sql_name name_of(const row *self)
{
    return (tb_sql_name){text(self, "table_schema"), cell(self, "table_name")};
}

static void take_size(tb_arena *arena, const row *self, tb_schema_table *table)
{
    (void)arena;
    int64_t count;
    if (tb_parse_int(cell(self, "row_count"), &count))
        table->rows = count;
}

/* The list */

static tb_schema_table *add_listed(tb_arena *arena, const row *self, tb_schema_tables *tables)
{
    tb_table_identity identity = {
        .name = name_of(self), .found_bare = flag(self, "is_bare"), .folds_case = flag(self, "folds_case")};
    tb_schema_table *table = tb_schema_add_table(arena, tables, identity, cell(self, "kind"));
    if (flag(self, "is_indirect"))
        table->table.kind = TB_TABLE_INDIRECT;
    table->comment = text(self, "remark");
    table->is_partition = flag(self, "is_partition");
    table->is_incidental = flag(self, "is_incidental");
    table->is_unreadable = flag(self, "is_unreadable");
    take_size(arena, self, table);
    return table;
}

bool tb_schema_list_by_sql(tb_schema_request *request, tb_schema_tables *tables, tb_error *err)
{
    const tb_schema_reader *reader = request->call->source->engine->schema;
    tb_arena *arena = request->arena;
    tb_kept_rows rows;
    bool ok = run_plain(request, reader->tables, &rows, err);
    if (!ok && reader->tables_of_old_servers && !tb_stopped(request->call->stop))
        ok = run_plain(request, reader->tables_of_old_servers, &rows, err);
    if (!ok)
        return false;
    tb_map known = {0};
    for (row each = {.all = &rows}; next_row(&each);) {
        tb_str key = tb_schema_key_of(arena, name_of(&each));
        tb_schema_table *table = tb_map_get(&known, key);
        if (!table) {
            table = add_listed(arena, &each, tables);
            tb_map_put(arena, &known, key, table);
        }
        tb_sql_name parent = {text(&each, "parent_schema"), text(&each, "parent_name")};
        if (parent.name.data)
            TB_PUSH(arena, &table->parents, parent);
    }
    return true;
}

/* Describing */

static void take_column(tb_arena *arena, const row *self, tb_schema_table *table)
{
    TB_PUSH(arena, &table->columns,
            (tb_schema_column){.name = cell(self, "column_name"),
                               .type = cell(self, "data_type"),
                               .short_type = text(self, "short_type"),
                               .fallback = text(self, "column_default"),
                               .comment = text(self, "remark"),
                               .is_required = flag(self, "is_required")});
}

static bool continues_key(const row *self)
{
    if (self->cells == self->all->cells.items)
        return false;
    row previous = {self->all, self->cells - self->all->column_count};
    for (const char *const *name = TB_WORDS("table_schema", "table_name", "kind", "key_name"); *name; name++)
        if (!tb_str_equal(cell(self, *name), cell(&previous, *name)))
            return false;
    return true;
}

static void take_key_part(tb_arena *arena, const row *self, tb_schema_table *table)
{
    if (!continues_key(self))
        TB_PUSH(arena, &table->keys,
                (tb_schema_key){.kind = cell(self, "kind"),
                                .name = flag(self, "is_nameless") ? (tb_str){0} : text(self, "key_name"),
                                .target = {text(self, "target_schema"), text(self, "target_name")}});
    tb_key_part part = {text(self, "column_name"), text(self, "expression"), text(self, "target_column")};
    TB_PUSH(arena, &table->keys.items[table->keys.count - 1].parts, part);
}

typedef struct {
    const tb_schema_request *request;
    tb_map tables;
    tb_value lists[2]; /* of the schemas, and of the names */
} batch;

typedef void row_taker(tb_arena *arena, const row *self, tb_schema_table *table);

/* The two lists also select namesakes in each other's schemas, whose rows are passed over. */
static bool read_rows(const batch *self, const char *sql, row_taker *take, tb_error *err)
{
    static const tb_param name = {.name = "name", .type = TB_PARAM_STRING};
    tb_param params[] = {{.name = "schemas", .type = TB_PARAM_ARRAY, .items = &name},
                         {.name = "names", .type = TB_PARAM_ARRAY, .items = &name}};
    if (!sql)
        return true;
    tb_query query = {.sql = tb_str_of(sql), .params = {params, 2, 2}, .values = self->lists};
    tb_kept_rows rows;
    if (!run(self->request, query, &rows, err))
        return false;
    tb_arena *arena = self->request->arena;
    for (row each = {.all = &rows}; next_row(&each);) {
        tb_schema_table *table = tb_map_get(&self->tables, tb_schema_key_of(arena, name_of(&each)));
        if (table)
            take(arena, &each, table);
    }
    return true;
}

static void add_once(tb_arena *arena, tb_map *seen, tb_value *list, tb_str name)
{
    if (!tb_map_put(arena, seen, name, list))
        tb_array_add(arena, list, tb_string(name));
}

bool tb_schema_describe_by_sql(tb_schema_request *request, tb_schema_tables tables, tb_error *err)
{
    const tb_schema_reader *reader = request->call->source->engine->schema;
    tb_arena *arena = request->arena;
    batch self = {.request = request, .lists = {tb_array(), tb_array()}};
    tb_map schemas = {0}, names = {0};
    TB_EACH (table, tables) {
        tb_sql_name name = (*table)->table.identity.name;
        tb_map_put(arena, &self.tables, tb_schema_key_of(arena, name), *table);
        add_once(arena, &schemas, &self.lists[0], name.schema.data ? name.schema : TB_STR(""));
        add_once(arena, &names, &self.lists[1], name.name);
    }
    if (!read_rows(&self, reader->columns, take_column, err))
        return false;
    if (!request->wants_keys)
        return true;
    if (!read_rows(&self, reader->keys, take_key_part, err) || !read_rows(&self, reader->sizes, take_size, err))
        return false;
    if (!request->wants_details)
        return true;
    return read_rows(&self, reader->indexes, take_key_part, err);
}
