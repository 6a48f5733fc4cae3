#include "drivers/bigquery/job_body.h"

#include "base/json.h"

enum { MAX_LABEL_LENGTH = 63, MAX_PAGE_ROWS = 1000000 };

#define TOOL_LABEL "mcp-toolbox-tool"

static tb_str label_text(tb_arena *arena, tb_str text)
{
    tb_buf label = tb_buf_new(arena, TB_NO_LIMIT);
    for (size_t i = 0; i < text.len && label.len < MAX_LABEL_LENGTH; i++) {
        char c = text.data[i];
        if ((c & 0xc0) != 0x80) /* one underscore for a character, not for each of its bytes */
            tb_buf_add_char(&label, (char)(tb_is_word(c) || c == '-' ? tb_lower(c) : '_'));
    }
    return tb_buf_str(&label);
}

static void write_labels(tb_buf *body, const tb_call *call)
{
    tb_value labels = tb_object();
    tb_object_add(call->arena, &labels, TOOL_LABEL, tb_string(label_text(call->arena, tb_str_of(call->tool_type))));
    TB_EACH (attribute, call->attributes) {
        tb_str key = label_text(call->arena, tb_str_of(attribute->name));
        if (tb_is_letter(key.data[0]) && !tb_get(&labels, key.data))
            tb_object_add(call->arena, &labels, key.data, tb_string(label_text(call->arena, attribute->value)));
    }
    tb_json_writef(body, "\"labels\":%p,", (void *)&labels);
}

/* Members that end in a comma. The timeout is for the case that this process is gone before it can cancel. */
static void write_run_settings(tb_buf *body, const tb_call *call)
{
    long long timeout = tb_call_timeout(call).nanoseconds;
    if (timeout)
        tb_json_writef(body, "\"jobTimeoutMs\":\"%lld\",", (timeout / TB_MILLISECOND) + 1000);
    write_labels(body, call);
}

/* The members that a job's configuration and a request to jobs.query have in common. */
static void write_query(tb_buf *body, const bq_client *client, const bq_job *job, bq_purpose why)
{
    tb_json_writef(body, "\"query\":%.*s,\"useLegacySql\":false", TB_STR_ARG(job->sql));
    if (client->max_bytes_billed)
        tb_json_writef(body, ",\"maximumBytesBilled\":\"%lld\"", (long long)client->max_bytes_billed);
    if (job->parameters.data)
        tb_buf_printf(body, ",\"queryParameters\":%.*s", TB_STR_ARG(job->parameters));
    if (why != BQ_RUN) /* a hit in the cache would list no tables */
        tb_buf_add_text(body, ",\"useQueryCache\":false");
    if (why == BQ_OPEN_SESSION)
        tb_buf_add_text(body, ",\"createSession\":true");
    if (job->session.id.len)
        tb_json_writef(body, ",\"connectionProperties\":[{\"key\":\"session_id\",\"value\":%.*s}]",
                       TB_STR_ARG(job->session.id));
}

tb_str tb_bq_location_of(const bq_client *client, const bq_job *job)
{
    return job->location.len ? job->location : client->source->location;
}

int64_t tb_bq_rows_to_ask_for(const tb_result *result)
{
    if (result->options.max_rows <= 0)
        return 0;
    return TB_MIN(result->options.max_rows - result->rows, MAX_PAGE_ROWS) + 1;
}

tb_str tb_bq_job_body(const bq_client *client, const bq_job *job, bq_purpose why, tb_str id)
{
    tb_buf body = tb_buf_new(client->arena, TB_NO_LIMIT);
    tb_str location = tb_bq_location_of(client, job);
    tb_json_writef(&body, "{\"jobReference\":{\"projectId\":%.*s", TB_STR_ARG(client->source->project));
    if (location.len)
        tb_json_writef(&body, ",\"location\":%.*s", TB_STR_ARG(location));
    if (why == BQ_RUN)
        tb_json_writef(&body, ",\"jobId\":%.*s", TB_STR_ARG(id));
    tb_buf_add_text(&body, "},\"configuration\":{");
    if (why == BQ_RUN)
        write_run_settings(&body, client->call);
    else
        tb_buf_add_text(&body, "\"dryRun\":true,");
    tb_buf_add_text(&body, "\"query\":{");
    write_query(&body, client, job, why);
    tb_buf_add_text(&body, "}}}");
    return tb_buf_str(&body);
}

tb_str tb_bq_query_body(const bq_client *client, const bq_job *job, tb_str request_id, int64_t wait)
{
    tb_buf body = tb_buf_new(client->arena, TB_NO_LIMIT);
    tb_json_writef(&body, "{\"requestId\":%.*s,\"timeoutMs\":%lld,\"formatOptions\":{\"useInt64Timestamp\":true},",
                   TB_STR_ARG(request_id), (long long)(wait / TB_MILLISECOND));
    tb_str location = tb_bq_location_of(client, job);
    if (location.len)
        tb_json_writef(&body, "\"location\":%.*s,", TB_STR_ARG(location));
    long long rows = tb_bq_rows_to_ask_for(&client->call->result);
    if (rows)
        tb_json_writef(&body, "\"maxResults\":%lld,", rows);
    write_run_settings(&body, client->call);
    write_query(&body, client, job, BQ_RUN);
    tb_buf_add_char(&body, '}');
    return tb_buf_str(&body);
}
