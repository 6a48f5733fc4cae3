#include "drivers/bigquery/tables.h"

#include "base/number.h"
#include "drivers/bigquery/dry_run.h"
#include "drivers/bigquery/names.h"

enum { MAX_MEMBERS = 20000 };

const bq_lookup *tb_bq_look_up(bq_catalogue *catalogue, tb_sql_name name, tb_error *err)
{
    const bq_client *client = catalogue->client;
    tb_buf url = tb_bq_dataset_url(client, tb_bq_dataset_of(name.schema));
    if (name.name.data)
        tb_rest_url_add(&url, "tables", name.name);
    bq_lookup *lookup = tb_map_get(&catalogue->by_url, tb_buf_str(&url));
    if (lookup)
        return lookup;
    lookup = TB_NEW(client->arena, bq_lookup);
    lookup->error.arena = err->arena;
    tb_rest_reply reply;
    bool ok = tb_bq_send(client, client->arena, &(bq_request){.url = url.data}, &reply, &lookup->error);
    lookup->resource = ok ? reply.json : NULL;
    lookup->is_denied = reply.status == 403 && tb_str_is(reply.reason, "accessDenied");
    bool is_absent = reply.status == 404 || reply.status == 400; /* the second for a name that nothing can have */
    if (!ok && !is_absent && !lookup->is_denied) {
        *err = lookup->error;
        return NULL;
    }
    tb_map_put(client->arena, &catalogue->by_url, tb_buf_str(&url), lookup);
    return lookup;
}

static tb_flow take_items(const tb_value *items, bq_item_taker *take, void *context, tb_error *err)
{
    if (tb_is_missing(items))
        return TB_MORE;
    if (!tb_is(items, TB_ARRAY)) {
        tb_rest_fail_malformed("it holds no list", err);
        return TB_FAILED;
    }
    tb_flow flow = TB_MORE;
    for (size_t i = 0; i < items->array.count && flow == TB_MORE; i++)
        flow = take(context, &items->array.items[i], err);
    return flow;
}

bool tb_bq_list(const bq_client *client, tb_str parent_url, const char *collection, bq_item_taker *take, void *context,
                tb_error *err)
{
    tb_rest_pager pager = {0};
    tb_flow flow;
    do {
        tb_arena scratch = {0};
        tb_buf url = tb_buf_new(&scratch, TB_NO_LIMIT);
        tb_buf_printf(&url, "%s/%s?maxResults=1000", parent_url.data, collection);
        tb_rest_url_query(&url, "pageToken", pager.token);
        const tb_value *page = tb_bq_get(client, &url, err);
        if (!page || !tb_rest_turn_page(client->arena, &pager, tb_get(page, "nextPageToken"), err))
            flow = TB_FAILED;
        else
            flow = take_items(tb_get(page, collection), take, context, err);
        tb_arena_release(&scratch);
    } while (flow == TB_MORE && pager.token.len);
    return flow != TB_FAILED;
}

tb_table_kind tb_bq_kind_of(const tb_value *resource)
{
    bool is_plain = tb_str_is(tb_as_str(tb_get(resource, "type")), "TABLE") && !tb_get(resource, "cloneDefinition");
    return is_plain ? TB_TABLE_PLAIN : TB_TABLE_INDIRECT;
}

/* Columns */

static const struct column_type {
    const char *rest_name, *sql_name;
    tb_comparability compares;
} column_types[] = {
    {"INTEGER", "INT64", TB_COMPARES_AS_EXACT_NUMBER},
    {"NUMERIC", "NUMERIC", TB_COMPARES_AS_EXACT_NUMBER},
    {"BIGNUMERIC", "BIGNUMERIC", TB_COMPARES_AS_EXACT_NUMBER},
    {"FLOAT", "FLOAT64", TB_COMPARES_AS_FLOAT},
    {"STRING", "STRING", TB_COMPARES_AS_TEXT},
    {"DATE", "DATE", TB_COMPARES_AS_TIME},
    {"DATETIME", "DATETIME", TB_COMPARES_AS_TIME},
    {"TIMESTAMP", "TIMESTAMP", TB_COMPARES_AS_TIME},
    {"TIME", "TIME", TB_COMPARES_WITHIN_TYPE},
    {"BOOLEAN", "BOOL", TB_COMPARES_WITHIN_TYPE},
    {"BYTES", "BYTES", TB_COMPARES_WITH_NOTHING},
    {"GEOGRAPHY", "GEOGRAPHY", TB_COMPARES_WITH_NOTHING},
    {"INTERVAL", "INTERVAL", TB_COMPARES_WITH_NOTHING},
    {"JSON", "JSON", TB_COMPARES_WITH_NOTHING},
};

/* One that is new to us is masked by a NULL of the type STRING. */
static const struct column_type *type_of(const tb_value *field)
{
    static const struct column_type unknown = {"", "STRING", TB_COMPARES_WITH_NOTHING};
    tb_str name = tb_as_str(tb_get(field, "type"));
    for (size_t i = 0; i < TB_COUNT(column_types); i++)
        if (tb_str_is(name, column_types[i].rest_name) || tb_str_is(name, column_types[i].sql_name))
            return &column_types[i];
    return &unknown;
}

static bool is_repeated(const tb_value *field)
{
    return tb_str_is(tb_as_str(tb_get(field, "mode")), "REPEATED");
}

static void write_type(tb_buf *out, const tb_value *field)
{
    const tb_value *members = tb_get(field, "fields"), *element = tb_get(field, "rangeElementType");
    tb_buf_add_text(out, is_repeated(field) ? "ARRAY<" : "");
    if (tb_is(members, TB_ARRAY) && members->array.count) {
        TB_EACH (member, members->array) {
            tb_buf_add_text(out, member == members->array.items ? "STRUCT<" : ", ");
            tb_sql_write_name(out, &tb_bq_syntax, tb_as_str(tb_get(member, "name")));
            tb_buf_add_char(out, ' ');
            write_type(out, member);
        }
        tb_buf_add_char(out, '>');
    } else if (!tb_is_missing(element)) {
        tb_buf_printf(out, "RANGE<%s>", type_of(element)->sql_name);
    } else {
        tb_buf_add_text(out, type_of(field)->sql_name);
    }
    tb_buf_add_text(out, is_repeated(field) ? ">" : "");
}

static bool add_columns(const bq_catalogue *catalogue, tb_table *table, const tb_value *fields, tb_error *err)
{
    tb_arena *arena = catalogue->client->arena;
    if (!tb_is(fields, TB_ARRAY) || !fields->array.count) {
        if (catalogue->needs_columns)
            return tb_fail(err, TB_ERR_TOOL, "BigQuery does not tell the columns of '%.*s'",
                           TB_STR_ARG(tb_sql_name_text(arena, table->identity.name)));
        return true;
    }
    TB_EACH (field, fields->array) {
        tb_buf type = tb_buf_new(arena, TB_NO_LIMIT);
        write_type(&type, field);
        tb_column column = {.name = tb_as_str(tb_get(field, "name")), .type = tb_buf_str(&type)};
        if (!column.name.len)
            return tb_rest_fail_malformed("a column has no name", err);
        if (!is_repeated(field))
            column.compares = type_of(field)->compares;
        if (column.compares && tb_as_str(tb_get(field, "collation")).len) /* LIKE then fails on some patterns */
            column.compares = TB_COMPARES_WITHIN_TYPE;
        TB_PUSH(arena, &table->columns, column);
    }
    return true;
}

static void add_pseudo_column(tb_arena *arena, tb_table *table, const char *name, const char *type)
{
    tb_comparability compares = strcmp(type, "STRING") == 0 ? TB_COMPARES_AS_TEXT : TB_COMPARES_AS_TIME;
    TB_PUSH(arena, &table->columns,
            (tb_column){.name = tb_str_of(name), .type = tb_str_of(type), .compares = compares, .is_implicit = true});
}

static void add_partitioning(tb_arena *arena, tb_table *table, const tb_value *resource)
{
    const tb_value *by_time = tb_get(resource, "timePartitioning");
    tb_str key =
        tb_as_str(tb_is_missing(by_time) ? tb_get_path(resource, "rangePartitioning.field") : tb_get(by_time, "field"));
    if (!tb_is_missing(by_time) && !key.len) {
        key = TB_STR("_PARTITIONTIME");
        add_pseudo_column(arena, table, key.data, "TIMESTAMP");
        if (tb_str_is(tb_as_str(tb_get(by_time, "type")), "DAY"))
            add_pseudo_column(arena, table, "_PARTITIONDATE", "DATE");
    }
    bool is_required =
        tb_is_true(tb_get(resource, "requirePartitionFilter")) || tb_is_true(tb_get(by_time, "requirePartitionFilter"));
    TB_EACH (column, table->columns)
        column->must_be_compared = is_required && tb_str_equal_nocase(column->name, key);
}

/* Tables */

/* The rules go by names, so a table that is reached by another one does not exist: by its project's number, or with
 * a decorator for a partition or a moment. */
static bool is_own_name(tb_sql_name name)
{
    tb_str project = tb_bq_dataset_of(name.schema).project;
    bool is_number = true, has_capitals = false;
    for (size_t i = 0; i < project.len; i++) {
        is_number &= tb_is_digit(project.data[i]);
        has_capitals |= tb_lower(project.data[i]) != project.data[i];
    }
    bool is_decorated = tb_str_contains(name.name, "$") || tb_str_contains(name.name, "@");
    bool is_path =
        tb_str_contains(name.schema, "/") || tb_str_contains(name.name, "/") || tb_str_starts(name.name, ".");
    return !is_number && !has_capitals && !is_decorated && !is_path;
}

static bool describe_stored(bq_catalogue *catalogue, tb_sql_name name, tb_table *table, tb_error *err)
{
    tb_arena *arena = catalogue->client->arena;
    const bq_lookup *lookup = tb_bq_look_up(catalogue, name, err);
    if (!lookup || !lookup->resource)
        return lookup != NULL;
    table->kind = tb_bq_kind_of(lookup->resource);
    /* A hidden dataset holds the results of other calls, and __TABLES__ counts rows. */
    if (bq_is_hidden(tb_bq_dataset_of(name.schema).dataset) || tb_str_starts(name.name, "__"))
        table->kind = TB_TABLE_INDIRECT;
    if (!add_columns(catalogue, table, tb_get_path(lookup->resource, "schema.fields"), err))
        return false;
    add_partitioning(arena, table, lookup->resource);
    return true;
}

/* It is not in the catalogue, so a dry run tells its columns. If that is rejected, there is no such view. */
static bool describe_system_view(const bq_catalogue *catalogue, tb_table *table, tb_error *err)
{
    tb_arena *arena = catalogue->client->arena;
    tb_buf sql = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&sql, "SELECT * FROM ");
    tb_sql_write_name(&sql, &tb_bq_syntax, tb_sql_name_text(arena, table->identity.name));
    bq_job job = {.sql = tb_buf_str(&sql)};
    if (!tb_bq_dry_run(catalogue->client, &job, err))
        return job.is_rejected;
    table->kind = TB_TABLE_INDIRECT;
    return add_columns(catalogue, table, tb_get_path(job.dry_run, "statistics.query.schema.fields"), err);
}

typedef struct {
    tb_arena *arena;
    tb_table *wildcard;
    tb_sql_name newest;
    int64_t newest_time;
} member_search;

static tb_flow take_member(void *context, const tb_value *item, tb_error *err)
{
    member_search *search = context;
    tb_table *wildcard = search->wildcard;
    tb_table_member member = {.identity = wildcard->identity, .kind = tb_bq_kind_of(item)};
    member.identity.name.name = tb_as_str(tb_get_path(item, "tableReference.tableId"));
    if (!tb_sql_entry_matches(wildcard->identity.name, &member.identity))
        return TB_MORE;
    if (wildcard->members.count == MAX_MEMBERS) {
        tb_error_set(err, TB_ERR_REFUSED, "a wildcard that reaches more than %d tables is not allowed", MAX_MEMBERS);
        return TB_FAILED;
    }
    if (bq_is_hidden(tb_bq_dataset_of(member.identity.name.schema).dataset))
        member.kind = TB_TABLE_INDIRECT;
    member.identity.name.name = tb_str_copy(search->arena, member.identity.name.name);
    TB_PUSH(search->arena, &wildcard->members, member);
    int64_t created = 0;
    tb_parse_int(tb_as_str(tb_get(item, "creationTime")), &created);
    if (!search->newest.name.data || created >= search->newest_time) {
        search->newest = member.identity.name;
        search->newest_time = created;
    }
    return TB_MORE;
}

/* It has the columns of the newest table that it reaches. */
static bool describe_wildcard(bq_catalogue *catalogue, tb_table *table, tb_error *err)
{
    const bq_client *client = catalogue->client;
    member_search search = {.arena = client->arena, .wildcard = table};
    tb_buf url = tb_bq_dataset_url(client, tb_bq_dataset_of(table->identity.name.schema));
    if (!tb_bq_list(client, tb_buf_str(&url), "tables", take_member, &search, err))
        return false;
    if (!table->members.count)
        return true;
    if (!describe_stored(catalogue, search.newest, table, err))
        return false;
    /* Only its full description tells that the newest is a clone. */
    TB_EACH (member, table->members)
        if (member->identity.name.name.data == search.newest.name.data && table->kind == TB_TABLE_INDIRECT)
            member->kind = TB_TABLE_INDIRECT;
    add_pseudo_column(client->arena, table, "_TABLE_SUFFIX", "STRING");
    return true;
}

bool tb_bq_describe_table(bq_catalogue *catalogue, tb_table *table, bool wants_case, tb_error *err)
{
    tb_sql_name name = table->identity.name;
    if (!name.schema.data || !is_own_name(name))
        return true;
    bool is_wildcard = tb_str_ends(name.name, "*");
    if (wants_case || is_wildcard) {
        const bq_lookup *dataset = tb_bq_look_up(catalogue, (tb_sql_name){.schema = name.schema}, err);
        if (!dataset || !dataset->resource)
            return dataset != NULL;
        table->identity.folds_case = tb_is_true(tb_get(dataset->resource, "isCaseInsensitive"));
    }
    if (is_wildcard)
        return describe_wildcard(catalogue, table, err);
    if (tb_str_starts(name.name, "INFORMATION_SCHEMA."))
        return describe_system_view(catalogue, table, err);
    return describe_stored(catalogue, name, table, err);
}
