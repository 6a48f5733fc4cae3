/* bigquery-conversational-analytics: a question about some tables, put to the Gemini Data Analytics API. */
#include "base/json.h"
#include "drivers/bigquery/names.h"
#include "drivers/bigquery/rest.h"
#include "drivers/bigquery/tools.h"
#include "policy/catalogue.h"
#include "rest/transcript.h"

#define ANSWER_TIMEOUT (330 * TB_SECOND)
#define PREAMBLE \
    "Answer in plain text, with no charts or images. Give the supporting data first, then your conclusion.\n\n" \
    "The question and its context:\n"

static bool prepare(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    (void)err;
    tb_bq_add_text_param(tool, arena, "user_query_with_context",
                         "The user's question, with whatever of the conversation it depends on.");
    const char *tables = "The tables to answer from, as the JSON text of a list: "
                         "[{\"projectId\": \"p\", \"datasetId\": \"d\", \"tableId\": \"t\"}].";
    tb_bq_add_text_param(tool, arena, "table_references", tb_tool_describe_datasets(tool, arena, tables));
    return true;
}

static bool fail_references(tb_error *err)
{
    return tb_fail(err, TB_ERR_TOOL,
                   "'table_references' must be the JSON text of a list of objects, each with a projectId, a datasetId "
                   "and a tableId");
}

/* Only the three members that were checked are passed on. */
static bool write_references(const bq_client *client, tb_buf *body, tb_error *err)
{
    const tb_value *references = tb_json_parse(client->arena, bq_text_argument(client->call, "table_references"), err);
    if (!tb_is(references, TB_ARRAY) || !references->array.count)
        return fail_references(err);
    TB_EACH (reference, references->array) {
        bq_dataset dataset = {tb_as_str(tb_get(reference, "projectId")), tb_as_str(tb_get(reference, "datasetId"))};
        tb_str table = tb_as_str(tb_get(reference, "tableId"));
        if (!dataset.project.len || !dataset.dataset.len || !table.len || strcspn(table.data, "/`") != table.len)
            return fail_references(err);
        tb_table_identity identity = tb_bq_identity(client->arena, dataset, table);
        const tb_table_access *access;
        if (!tb_admit_table(client->http, client->call, &identity, &access, err))
            return false;
        tb_json_separate(body);
        tb_json_writef(body, "{\"projectId\":%.*s,\"datasetId\":%.*s,\"tableId\":%.*s}", TB_STR_ARG(dataset.project),
                       TB_STR_ARG(dataset.dataset), TB_STR_ARG(table));
    }
    return true;
}

static const tb_value *ask(const bq_client *client, tb_error *err)
{
    tb_buf body = tb_buf_new(client->arena, TB_NO_LIMIT);
    tb_str question = tb_format(client->arena, PREAMBLE "%.*s",
                                TB_STR_ARG(bq_text_argument(client->call, "user_query_with_context")));
    tb_json_writef(&body, "{\"messages\":[{\"userMessage\":{\"text\":%.*s}}],", TB_STR_ARG(question));
    tb_buf_add_text(&body, "\"inlineContext\":{\"datasourceReferences\":{\"bq\":{\"tableReferences\":[");
    if (!write_references(client, &body, err))
        return NULL;
    tb_buf_add_text(&body, "]}}}}");

    tb_buf url = tb_buf_new(client->arena, TB_NO_LIMIT);
    tb_str location =
        client->source->location.len ? tb_str_lower(client->arena, client->source->location) : TB_STR("us");
    tb_buf_printf(&url, "%s/v1", tb_google_regional_root(client->arena, "geminidataanalytics", location));
    tb_rest_url_add(&url, "projects", client->source->project);
    tb_rest_url_add(&url, "locations", location);
    tb_buf_add_text(&url, ":chat");
    bq_request request = {.url = tb_buf_str(&url).data,
                          .body = tb_buf_str(&body),
                          .scope = BQ_CLOUD_SCOPE,
                          .timeout = ANSWER_TIMEOUT,
                          .is_list = true};
    tb_rest_reply reply;
    return tb_bq_send(client, client->arena, &request, &reply, err) ? reply.json : NULL;
}

static bool run(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    (void)tool;
    bq_client client = bq_client_of(connection, call);
    const tb_value *messages = ask(&client, err);
    if (!messages)
        return false;
    tb_value answer = tb_string(tb_rest_transcript(call->arena, messages, call->result.options.max_rows));
    return tb_result_single(&call->result, &answer, err);
}

const tb_tool_type tb_bq_conversation_tool = {
    .name = "bigquery-conversational-analytics",
    .source_types = tb_bq_source_types,
    .only_reads = true,
    .prepare = prepare,
    .run = run,
};
