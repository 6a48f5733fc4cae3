/* bigquery-search-catalog: a semantic search of Dataplex's catalogue. The list of datasets does not bind it. */
#include "drivers/bigquery/rest.h"
#include "drivers/bigquery/tools.h"

enum { MAX_RESULTS = 1000 }; /* Dataplex's largest page */

static const tb_param id_item = {.name = "id", .description = "An id.", .type = TB_PARAM_STRING};
static const tb_param type_item = {
    .name = "type",
    .description = "CONNECTION, POLICY, DATASET, MODEL, ROUTINE, TABLE or VIEW.",
    .type = TB_PARAM_STRING,
};

static bool prepare(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    tb_bq_add_text_param(tool, arena, "prompt", "What to look for, in the user's own words.");
    tb_bq_add_list_param(tool, arena, "datasetIds", "Search only these datasets.", &id_item);
    tb_bq_add_list_param(tool, arena, "projectIds", "Search only these projects.", &id_item);
    tb_bq_add_list_param(tool, arena, "types", "Find only entries of these types.", &type_item);
    tb_bq_add_count_param(tool, arena, "pageSize", "The most entries to give.", 5);
    return tb_tool_check_states_no_list(tool, err);
}

static void add_term(tb_buf *query, const char *predicate, const tb_value *values)
{
    size_t count = values->array.count;
    for (size_t i = 0; i < count; i++) {
        const char *opening = count > 1 ? "(" : "";
        tb_buf_printf(query, "%s%s=%.*s", i ? " OR " : opening, predicate, TB_STR_ARG(values->array.items[i].text));
    }
    if (count)
        tb_buf_add_text(query, count > 1 ? ") AND " : " AND ");
}

static tb_str search_query(const tb_call *call)
{
    tb_buf query = tb_buf_new(call->arena, TB_NO_LIMIT);
    tb_buf_printf(&query, "%.*s ", TB_STR_ARG(bq_text_argument(call, "prompt")));
    add_term(&query, "projectid", tb_call_argument(call, "projectIds"));
    add_term(&query, "parent", tb_call_argument(call, "datasetIds"));
    add_term(&query, "type", tb_call_argument(call, "types"));
    tb_buf_add_text(&query, "system=bigquery");
    return tb_buf_str(&query);
}

static tb_str type_of(tb_str entry_type)
{
    static const struct {
        const char *suffix, *type;
    } types[] = {
        {"/bigquery-connection", "CONNECTION"},
        {"/bigquery-data-policy", "POLICY"},
        {"/bigquery-dataset", "DATASET"},
        {"/bigquery-model", "MODEL"},
        {"/bigquery-routine", "ROUTINE"},
        {"/bigquery-table", "TABLE"},
        {"/bigquery-view", "VIEW"},
    };
    for (size_t i = 0; i < TB_COUNT(types); i++)
        if (tb_str_ends(entry_type, types[i].suffix))
            return tb_str_of(types[i].type);
    return TB_STR("");
}

static tb_value summary(tb_arena *arena, const tb_value *entry)
{
    tb_value item = tb_object();
    tb_object_add(arena, &item, "DisplayName", tb_string(tb_as_str(tb_get_path(entry, "entrySource.displayName"))));
    tb_object_add(arena, &item, "Description", tb_string(tb_as_str(tb_get_path(entry, "entrySource.description"))));
    tb_object_add(arena, &item, "Type", tb_string(type_of(tb_as_str(tb_get(entry, "entryType")))));
    tb_object_add(arena, &item, "Resource", tb_string(tb_as_str(tb_get_path(entry, "entrySource.resource"))));
    tb_object_add(arena, &item, "DataplexEntry", tb_string(tb_as_str(tb_get(entry, "name"))));
    return item;
}

static const tb_value *fetch_page(const bq_client *client, size_t wanted, tb_str token, tb_error *err)
{
    tb_buf url = tb_buf_new(client->arena, TB_NO_LIMIT);
    tb_buf_printf(&url, "%s/v1", tb_google_api_root(client->arena, "dataplex"));
    tb_rest_url_add(&url, "projects", client->source->project);
    tb_buf_printf(&url, "/locations/global:searchEntries?semanticSearch=true&pageSize=%zu", wanted);
    tb_rest_url_query(&url, "query", search_query(client->call));
    tb_rest_url_query(&url, "pageToken", token);
    bq_request request = {.url = tb_buf_str(&url).data, .body = TB_STR(""), .scope = BQ_CLOUD_SCOPE};
    tb_rest_reply reply;
    return tb_bq_send(client, client->arena, &request, &reply, err) ? reply.json : NULL;
}

static bool run(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    (void)tool;
    bq_client client = bq_client_of(connection, call);
    int64_t page_size = tb_call_argument(call, "pageSize")->integer;
    size_t wanted = page_size > 0 && page_size < MAX_RESULTS ? (size_t)page_size : MAX_RESULTS;
    tb_value found = tb_array();
    tb_rest_pager pager = {0};
    do {
        const tb_value *page = fetch_page(&client, wanted, pager.token, err);
        if (!page || !tb_rest_turn_page(client.arena, &pager, tb_get(page, "nextPageToken"), err))
            return false;
        const tb_value *results = tb_get(page, "results");
        if (tb_is_missing(results))
            continue;
        if (results->type != TB_ARRAY)
            return tb_rest_fail_malformed("it holds no list", err);
        for (size_t i = 0; i < results->array.count && found.array.count < wanted; i++)
            tb_array_add(call->arena, &found, summary(call->arena, tb_get(&results->array.items[i], "dataplexEntry")));
    } while (pager.token.len && found.array.count < wanted);
    return tb_result_single(&call->result, &found, err);
}

const tb_tool_type tb_bq_search_catalog_tool = {
    .name = "bigquery-search-catalog",
    .source_types = tb_bq_source_types,
    .description = "Finds tables, views, models, routines and connections by what they are about.",
    .only_reads = true,
    .prepare = prepare,
    .run = run,
};
