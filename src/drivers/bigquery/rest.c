#include "drivers/bigquery/rest.h"

#include "base/encoding.h"
#include "drivers/bigquery/page_trim.h"
#include "engine/reply_size.h"
#include "engine/rest_verbs.h"

enum { SHOWN_REASON_BYTES = 40 };

static tb_rest_client rest_client_of(const bq_client *client, bq_scope scope)
{
    tb_rest_client rest = tb_call_rest_client(client->http, client->call);
    rest.identity = client->source->identities[scope];
    return rest;
}

bool tb_bq_fail(const bq_client *client, int status, tb_str reason, tb_str message, tb_error *err)
{
    tb_rest_client rest = rest_client_of(client, BQ_OWN_SCOPES);
    tb_rest_fail(&rest, status, message, err);
    if (!client->withholds_messages || !message.len)
        return false;
    return tb_fail(err, err->kind,
                   "the job failed (%.*s), and BigQuery's message is withheld because it could quote rows that this "
                   "tool does not show; if a value may be at fault, use SAFE_CAST, SAFE_DIVIDE and their kin",
                   TB_STR_ARG(tb_utf8_clip(reason.len ? reason : TB_STR("no reason given"), SHOWN_REASON_BYTES)));
}

typedef struct {
    tb_result *result;
    bool *was_trimmed;
} reply_limits;

static bool admit_reply(void *context, tb_arena *arena, tb_str *text, tb_error *err)
{
    const reply_limits *limits = context;
    if (limits->was_trimmed)
        *limits->was_trimmed = tb_bq_trim_page(arena, text, tb_result_useful_bytes(limits->result));
    return tb_result_make_room_for_json(limits->result, *text, err);
}

bool tb_bq_send(const bq_client *client, tb_arena *arena, const bq_request *request, tb_rest_reply *reply,
                tb_error *err)
{
    tb_buf url = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&url, request->url);
    if (request->scope == BQ_OWN_SCOPES)
        tb_rest_url_query(&url, "prettyPrint", TB_STR("false"));
    tb_rest_client rest = rest_client_of(client, request->scope);
    tb_rest_request wanted = {.url = tb_buf_str(&url).data,
                              .body = request->body,
                              .retries = request->retries,
                              .timeout = request->timeout,
                              .grace = request->grace,
                              .expects = request->is_list ? TB_REST_LIST : TB_REST_OBJECT,
                              .admit = admit_reply,
                              .context = &(reply_limits){&client->call->result, request->was_trimmed}};
    if (tb_rest_send(&rest, arena, &wanted, reply, err))
        return true;
    if (reply->message.len)
        tb_bq_fail(client, reply->status, reply->reason, reply->message, err);
    return false;
}

const tb_value *tb_bq_get(const bq_client *client, tb_buf *url, tb_error *err)
{
    tb_rest_reply reply;
    return tb_bq_send(client, url->arena, &(bq_request){.url = tb_buf_str(url).data}, &reply, err) ? reply.json : NULL;
}

tb_buf tb_bq_url(const bq_client *client, tb_arena *arena, tb_str project)
{
    tb_buf url = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&url, client->source->base_url);
    tb_rest_url_add(&url, "projects", project);
    return url;
}

tb_buf tb_bq_dataset_url(const bq_client *client, bq_dataset dataset)
{
    tb_buf url = tb_bq_url(client, client->arena, dataset.project);
    tb_rest_url_add(&url, "datasets", dataset.dataset);
    return url;
}
