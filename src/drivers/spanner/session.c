#include "drivers/spanner/session.h"

#include "base/json.h"
#include "drivers/spanner/parameters.h"
#include "engine/reply_size.h"
#include "net/backoff.h"
#include "rest/stream.h"
#include "rest/url.h"

enum { MAX_MESSAGE_BYTES = 64 << 20, MAX_FETCHED_BYTES = 256 << 20 };

#define CLEANUP_TIMEOUT (2 * TB_SECOND)
#define LONGEST_PAUSE (5 * TB_SECOND)

static const tb_backoff conflict_backoff = {
    .first = 20 * TB_MILLISECOND, .longest = TB_SECOND, .max_tries = 8, .jitters = true};

static tb_rest_client rest_client_of(const spanner_client *client)
{
    tb_rest_client rest = tb_call_rest_client(client->connection->http, client->call);
    rest.identity = client->connection->source->identity;
    return rest;
}

static const char *session_url(tb_arena *arena, const spanner_connection *connection, const char *method)
{
    tb_buf url = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_printf(&url, "%s%s", connection->source->root, connection->source->database_path);
    tb_rest_url_add(&url, "sessions", tb_str_of(connection->session));
    tb_buf_add_text(&url, method);
    return tb_buf_str(&url).data;
}

static bool open_session(spanner_client *client, tb_error *err)
{
    spanner_connection *connection = client->connection;
    tb_arena *arena = client->call->arena;
    tb_rest_client rest = rest_client_of(client);
    tb_rest_request request = {
        .url = tb_format(arena, "%s%s/sessions", connection->source->root, connection->source->database_path).data,
        .body = TB_STR("{}")};
    tb_rest_reply reply;
    if (!tb_rest_send(&rest, arena, &request, &reply, err))
        return false;
    tb_str name = tb_as_str(tb_get(reply.json, "name")), id = {0};
    while (tb_str_next(&name, '/', &id))
        continue;
    if (!id.len || id.len >= sizeof connection->session)
        return tb_rest_fail_malformed("it names no session", err);
    memcpy(connection->session, id.data, id.len);
    connection->session[id.len] = '\0';
    return true;
}

void tb_spanner_delete_session(spanner_connection *connection)
{
    if (!*connection->session)
        return;
    tb_arena scratch = {0};
    tb_rest_client rest = {.http = connection->http, .identity = connection->source->identity};
    tb_rest_request request = {.method = "DELETE",
                               .url = session_url(&scratch, connection, ""),
                               .retries = TB_REST_CLEANUP,
                               .timeout = CLEANUP_TIMEOUT};
    tb_rest_send(&rest, &scratch, &request, &(tb_rest_reply){0}, &(tb_error){.arena = &scratch});
    tb_arena_release(&scratch);
}

static int64_t retry_delay_of(const tb_value *error)
{
    const tb_value *details = tb_get(error, "details");
    tb_duration delay = {0};
    if (tb_is(details, TB_ARRAY))
        TB_EACH (detail, details->array)
            if (tb_get(detail, "retryDelay"))
                tb_parse_duration(tb_as_str(tb_get(detail, "retryDelay")), &delay);
    return TB_MIN(delay.nanoseconds, LONGEST_PAUSE);
}

/* The emulator's gateway gives no status, and gRPC's number for it as the code. */
static tb_str status_of(const tb_value *error)
{
    static const char *const names[] = {
        [3] = "INVALID_ARGUMENT", [5] = "NOT_FOUND",      [9] = "FAILED_PRECONDITION", [10] = "ABORTED",
        [11] = "OUT_OF_RANGE",    [12] = "UNIMPLEMENTED", [14] = "UNAVAILABLE"};
    int64_t code;
    if (tb_as_int(tb_get(error, "code"), &code) && code >= 0 && (size_t)code < TB_COUNT(names))
        return tb_str_of(names[code]);
    return tb_as_str(tb_get(error, "status"));
}

/* A parent row can be missing too, or in PostgreSQL's dialect a table. */
static bool tells_of_lost_session(const tb_value *error)
{
    const tb_value *details = tb_get(error, "details");
    bool is_session = tb_str_starts(tb_as_str(tb_get(error, "message")), "Session not found");
    if (tb_is(details, TB_ARRAY))
        TB_EACH (detail, details->array)
            is_session |= tb_str_ends(tb_as_str(tb_get(detail, "resourceType")), "/google.spanner.v1.Session");
    return is_session && tb_str_is(status_of(error), "NOT_FOUND");
}

static void classify(spanner_client *client, const tb_value *error)
{
    const char *const *rejections = TB_WORDS("INVALID_ARGUMENT", "NOT_FOUND", "FAILED_PRECONDITION", "UNIMPLEMENTED");
    tb_str status = status_of(error);
    bool lost_session = tells_of_lost_session(error);
    client->wanted_pause = retry_delay_of(error);
    if (lost_session)
        client->connection->session[0] = '\0';
    if (lost_session || tb_str_is(status, "ABORTED"))
        client->failure = SPANNER_MAY_START_AGAIN;
    else if (tb_words_index(rejections, status) >= 0)
        client->failure = SPANNER_REJECTED_TEXT;
    else if (tb_str_is(status, "OUT_OF_RANGE"))
        client->failure = SPANNER_FAILED_ON_ROWS;
}

/* For a method that does not stream, the emulator's gateway gives the error as the whole reply. */
static const tb_value *error_of(tb_arena *arena, const tb_rest_reply *reply)
{
    if (tb_is(reply->json, TB_OBJECT) || !reply->text.len)
        return reply->json;
    return tb_json_parse_reply(arena, reply->text, &(tb_error){.arena = arena});
}

bool tb_spanner_pause_for_retry(const spanner_client *client, int tries)
{
    const tb_stop *stop = client->call->stop;
    if (client->failure != SPANNER_MAY_START_AGAIN)
        return false;
    if (!tb_backoff_wait(&conflict_backoff, tries, stop))
        return false;
    return tb_sleep(client->wanted_pause, stop);
}

/* Statements */

typedef struct {
    tb_rest_stream stream;
    tb_spanner_rows *rows;
    tb_result *result;
    bool stops_early;
} transfer;

static bool take_message(void *context, tb_str message, tb_error *err)
{
    transfer *self = context;
    if (!tb_result_make_room_for_json(self->result, message, err))
        return false;
    return tb_spanner_rows_add(self->rows, message, err);
}

static bool take_piece(void *context, const tb_fetched *head, tb_str piece, tb_error *err)
{
    (void)head;
    transfer *self = context;
    if (!tb_rest_stream_add(&self->stream, piece, err))
        return false;
    bool hangs_up = self->stops_early && self->rows->has_enough; /* which ends the query */
    return !hangs_up;
}

static tb_str body_of(const spanner_client *client, const tb_query *query, spanner_mode mode, tb_error *err)
{
    tb_buf body = tb_buf_new(client->call->arena, TB_NO_LIMIT);
    tb_buf_add_char(&body, '{');
    if (!tb_spanner_write_statement(&body, query, client->connection->source->is_postgres, err))
        return (tb_str){0};
    if (mode.begins_transaction)
        tb_buf_add_text(&body, ",\"transaction\":{\"begin\":{\"readWrite\":{}}},\"seqno\":\"1\"");
    else
        tb_buf_add_text(&body, ",\"transaction\":{\"singleUse\":{\"readOnly\":{\"strong\":true}}}");
    tb_buf_add_text(&body, mode.only_plans ? ",\"queryMode\":\"PLAN\"}" : "}");
    return tb_buf_str(&body);
}

/* Nothing lasts before a commit, and a session's new transaction ends its last, so even DML may arrive twice. */
bool tb_spanner_execute(spanner_client *client, const tb_query *query, spanner_mode mode, tb_spanner_rows *rows,
                        tb_error *err)
{
    client->failure = SPANNER_FAILED;
    client->wanted_pause = 0;
    tb_str body = body_of(client, query, mode, err);
    if (!body.data)
        return false;
    if (!*client->connection->session && !open_session(client, err))
        return false;

    tb_arena *arena = client->call->arena;
    transfer progress = {.rows = rows, .result = &client->call->result, .stops_early = !mode.begins_transaction};
    progress.stream =
        (tb_rest_stream){.message = tb_buf_new(arena, MAX_MESSAGE_BYTES), .take = take_message, .context = &progress};
    progress.stream.may_lack_array = !client->connection->source->identity; /* only an emulator has none */
    tb_rest_client rest = rest_client_of(client);
    tb_rest_request request = {.url = session_url(arena, client->connection, ":executeStreamingSql"),
                               .body = body,
                               .timeout = TB_NEVER,
                               .take = take_piece,
                               .context = &progress};
    tb_rest_reply reply;
    rows->arena = arena;
    rows->max_row_bytes = client->call->source->max_result_bytes;
    bool ok = tb_rest_send(&rest, arena, &request, &reply, err);
    tb_arena_release(&rows->scratch);

    if (progress.stops_early && rows->has_enough) /* we ended the request ourselves */
        return true;
    if (ok && !tb_rest_stream_is_whole(&progress.stream))
        return tb_rest_fail_malformed("it ends too early", err);
    if (ok)
        return tb_spanner_rows_finish(rows, err);

    /* An error comes as the stream's last message, or else in place of the stream. */
    classify(client, rows->failure.type != TB_NULL ? &rows->failure : reply.json);
    bool broke_off = progress.stream.at != TB_STREAM_UNOPENED && reply.is_transient;
    if (broke_off || tb_str_is(status_of(&rows->failure), "UNAVAILABLE"))
        client->failure = SPANNER_MAY_START_AGAIN;
    return false;
}

static tb_flow keep_row(tb_spanner_rows *rows, tb_value *cells, tb_error *err)
{
    tb_value row = tb_object();
    for (size_t i = 0; i < rows->columns.count; i++)
        TB_PUSH(rows->arena, &row.object,
                (tb_member){tb_str_lower(rows->arena, rows->columns.items[i]), tb_value_copy(rows->arena, &cells[i])});
    tb_array_add(rows->arena, rows->context, row);
    if (rows->arena->size <= MAX_FETCHED_BYTES)
        return TB_MORE;
    tb_error_set(err, TB_ERR_TOOL, "the catalogue is larger than the limit of %d bytes", MAX_FETCHED_BYTES);
    return TB_FAILED;
}

bool tb_spanner_fetch_rows(spanner_connection *connection, tb_call *call, const tb_query *query, tb_value *rows,
                           tb_error *err)
{
    spanner_client client = {.connection = connection, .call = call};
    for (int tries = 1;; tries++) {
        *rows = tb_array();
        if (tb_spanner_execute(&client, query, (spanner_mode){0}, &(tb_spanner_rows){.take = keep_row, .context = rows},
                               err))
            return true;
        if (!tb_spanner_pause_for_retry(&client, tries))
            return false;
    }
}

/* The end of a transaction */

static tb_rest_request ending(const spanner_client *client, const char *method, tb_str transaction)
{
    tb_buf body = tb_buf_new(client->call->arena, TB_NO_LIMIT);
    tb_json_writef(&body, "{\"transactionId\":%.*s}", TB_STR_ARG(transaction));
    return (tb_rest_request){.url = session_url(body.arena, client->connection, method), .body = tb_buf_str(&body)};
}

bool tb_spanner_commit(spanner_client *client, tb_str transaction, tb_error *err)
{
    tb_result *result = &client->call->result;
    client->failure = SPANNER_FAILED;
    if (!transaction.len)
        return tb_rest_fail_malformed("it names no transaction", err);
    tb_rest_client rest = rest_client_of(client);
    tb_rest_request request = ending(client, ":commit", transaction);
    request.retries = TB_REST_AT_MOST_ONCE;
    request.grace = CLEANUP_TIMEOUT;
    tb_rest_reply reply;
    bool ok = tb_rest_send(&rest, client->call->arena, &request, &reply, err);
    if (ok && !tb_get(reply.json, "commitTimestamp"))
        ok = tb_rest_fail_malformed("it does not confirm the commit", err);
    if (ok)
        result->commit = TB_COMMITTED;
    else if (reply.may_have_acted)
        result->commit = TB_COMMIT_UNKNOWN;
    else
        classify(client, error_of(client->call->arena, &reply));
    return ok;
}

/* Spanner would abort it anyway, but only after it had held its locks for ten seconds. */
void tb_spanner_roll_back(spanner_client *client, tb_str transaction)
{
    if (!transaction.len || !*client->connection->session)
        return;
    tb_arena *arena = client->call->arena;
    tb_rest_client rest = rest_client_of(client);
    tb_rest_request request = ending(client, ":rollback", transaction);
    request.retries = TB_REST_CLEANUP;
    request.timeout = CLEANUP_TIMEOUT;
    tb_rest_send(&rest, arena, &request, &(tb_rest_reply){0}, &(tb_error){.arena = arena});
}
