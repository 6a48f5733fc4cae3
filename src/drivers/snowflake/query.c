#include "drivers/snowflake/query.h"

#include "base/json.h"
#include "base/number.h"
#include "base/system.h"
#include "drivers/snowflake/rows.h"
#include "drivers/snowflake/session.h"
#include "engine/binder.h"
#include "engine/source.h"
#include "net/backoff.h"

enum { ABORT_MS = 500, POLL_MS = 50, REPLY_ALLOWANCE = 32 << 20, MAX_BATCH_BYTES = 256 << 20 };

#define CODE_IN_PROGRESS "333333"
#define CODE_IN_PROGRESS_ASYNC "333334"

/* The classes of an answer's "statementTypeId". */
enum { STATEMENT_CLASS = 0xf000, CLASS_DML = 0x3000 };

/* Parameters */

static void write_binding(void *context, tb_buf *out, const tb_value *value, tb_str written)
{
    (void)written;
    tb_value *bindings = context, binding = tb_object();
    const char *type = value->type == TB_BOOL    ? "BOOLEAN"
                       : value->type == TB_INT   ? "FIXED"
                       : value->type == TB_FLOAT ? "REAL"
                                                 : "TEXT";
    bool is_text = value->type == TB_STRING || value->type == TB_NULL;
    tb_object_add(out->arena, &binding, "type", tb_string(tb_str_of(type)));
    tb_object_add(out->arena, &binding, "value", is_text ? *value : tb_string(tb_json_text(out->arena, value)));
    tb_object_add(out->arena, bindings, tb_format(out->arena, "%zu", bindings->object.count + 1).data, binding);
    tb_buf_add_char(out, '?');
}

static const tb_binder binder = {
    .dialect = &tb_snowflake_dialect, .empty_list = "SELECT NULL WHERE FALSE", .write = write_binding};

/* The statement */

typedef struct {
    tb_snowflake_connection *connection;
    tb_snowflake_session session;
    tb_call *call;
    const tb_run *run;
    tb_str text;
    tb_value bindings;

    const char *request_id;
    tb_snowflake_reply reply;
    bool may_be_running; /* or may have ended unseen */
} query;

static bool is_in_progress(const tb_snowflake_reply *reply)
{
    return tb_str_is(reply->code, CODE_IN_PROGRESS) || tb_str_is(reply->code, CODE_IN_PROGRESS_ASYNC);
}

static bool submit(query *self, tb_error *err)
{
    tb_arena *arena = self->call->arena;
    if (!tb_snowflake_log_in(self->connection, self->session, self->call->stop, err))
        return false;
    self->connection->sequence++;
    tb_buf body = tb_buf_new(arena, TB_NO_LIMIT);
    tb_value describes = tb_bool(self->run->mode == TB_RUN_DESCRIBE);
    tb_json_writef(&body,
                   "{\"sqlText\":%.*s,\"asyncExec\":false,\"sequenceId\":%lld,\"describeOnly\":%p,\"bindings\":%p,"
                   "\"parameters\":{\"MULTI_STATEMENT_COUNT\":1}}",
                   TB_STR_ARG(self->text), (long long)self->connection->sequence, (void *)&describes,
                   (void *)&self->bindings);
    self->request_id = tb_random_uuid(arena);
    tb_fetch request = {.url = tb_format(arena, "queries/v1/query-request?requestId=%s", self->request_id).data,
                        .body = tb_buf_str(&body),
                        .stop = self->call->stop,
                        .repeatable = !self->run->may_write,
                        .reservation = &self->call->result.reservation};
    bool has_reply = tb_snowflake_send(self->connection, self->session, arena, request, &self->reply, err);
    const tb_fetched *fetched = &self->reply.fetched;
    if (has_reply)
        self->may_be_running = is_in_progress(&self->reply) || fetched->status >= 500;
    else
        self->may_be_running = fetched->outcome != TB_FETCH_UNREACHABLE && fetched->status / 100 != 4;
    return has_reply;
}

/* Each request waits for up to 45 s. A session's token lasts an hour, and another of the same user may ask too. */
static bool await_end(query *self, tb_error *err)
{
    tb_arena *arena = self->call->arena;
    const char *path = tb_format(arena, "%.*s", TB_STR_ARG(tb_as_str(tb_get(self->reply.data, "getResultUrl")))).data;
    for (bool has_renewed = false;;) {
        tb_fetch request = {.url = path, .stop = self->call->stop, .reservation = &self->call->result.reservation};
        if (!tb_snowflake_send(self->connection, self->session, arena, request, &self->reply, err))
            return false;
        bool has_expired = tb_snowflake_session_has_expired(&self->reply);
        if (has_expired && has_renewed)
            return tb_snowflake_succeeded(&self->reply, err);
        if (!has_expired && !is_in_progress(&self->reply))
            break;
        if (has_expired)
            self->connection->authorizations[self->session].len = 0;
        has_renewed = has_expired;
        if (!tb_snowflake_log_in(self->connection, self->session, self->call->stop, err))
            return false;
        if (!tb_sleep(POLL_MS * TB_MILLISECOND, self->call->stop))
            return tb_fail_stopped(err);
    }
    self->may_be_running = self->reply.fetched.status >= 500;
    return true;
}

/* The server goes on with a query whose client has left. */
static void abort_query(const query *self)
{
    tb_arena *arena = self->call->arena;
    tb_fetch request = {.url = tb_format(arena, "queries/v1/abort-request?requestId=%s", tb_random_uuid(arena)).data,
                        .body = tb_format(arena, "{\"requestId\":\"%s\"}", self->request_id),
                        .timeout = ABORT_MS * TB_MILLISECOND};
    tb_snowflake_send(self->connection, self->session, arena, request, &(tb_snowflake_reply){0},
                      &(tb_error){.arena = arena});
}

static bool run_to_end(query *self, tb_error *err)
{
    bool ok = submit(self, err);
    if (ok && tb_snowflake_session_has_expired(&self->reply)) {
        self->connection->authorizations[self->session].len = 0;
        ok = submit(self, err);
    }
    if (ok && is_in_progress(&self->reply))
        ok = await_end(self, err);
    if (self->may_be_running)
        abort_query(self);
    return ok && tb_snowflake_succeeded(&self->reply, err);
}

/* Its rows */

typedef struct {
    tb_snowflake_rows rows;
    tb_flow flow;
} download;

static bool take_piece(void *context, const tb_fetched *head, tb_str piece, tb_error *err)
{
    (void)head;
    download *self = context;
    self->flow = tb_snowflake_chunk_feed(&self->rows, piece, err);
    if (self->flow == TB_ENOUGH) /* only a failure ends a transfer */
        return tb_fail(err, TB_ERR_TOOL, "the rest was left unread");
    return self->flow == TB_MORE;
}

/* Chunks lie in the cloud's storage, encrypted with the query's key. The session's token does not go there. */
static tb_pairs chunk_headers(tb_arena *arena, const tb_value *data)
{
    tb_pairs headers = {0};
    const tb_value *given = tb_get(data, "chunkHeaders");
    if (tb_is(given, TB_OBJECT))
        TB_EACH (header, given->object)
            TB_PUSH(arena, &headers, (tb_pair){header->key.data, tb_as_str(&header->value)});
    tb_str key = tb_as_str(tb_get(data, "qrmk"));
    if (!headers.count && key.len) {
        TB_PUSH(arena, &headers, (tb_pair){"x-amz-server-side-encryption-customer-algorithm", TB_STR("AES256")});
        TB_PUSH(arena, &headers, (tb_pair){"x-amz-server-side-encryption-customer-key", key});
    }
    return headers;
}

/* It is tried again only while none of its rows has been taken. */
static bool fetch_chunk(const query *self, download *into, const tb_value *chunk, tb_error *err)
{
    tb_arena scratch = {0};
    tb_fetch request = {.url = tb_format(&scratch, "%.*s", TB_STR_ARG(tb_as_str(tb_get(chunk, "url")))).data,
                        .headers = chunk_headers(&scratch, self->reply.data),
                        .stop = self->call->stop,
                        .max_bytes = 1 << 20,
                        .compressed = true,
                        .take = take_piece,
                        .context = into};
    int64_t before = into->rows.count;
    tb_fetched fetched;
    bool has_answer, is_worth_again;
    int tries = 0;
    do {
        tb_snowflake_chunk_begin(&into->rows, &scratch);
        has_answer = tb_http_fetch(self->connection->client, &scratch, &request, &fetched, err);
        is_worth_again =
            has_answer ? fetched.status >= 500 || fetched.status == 429 : fetched.outcome != TB_FETCH_REFUSED;
    } while (is_worth_again && into->rows.count == before && tb_back_off(++tries, self->call->stop));
    tb_arena_release(&scratch);
    if (into->flow == TB_ENOUGH)
        return true;
    if (has_answer && !tb_fetched_ok(&fetched))
        return tb_fail(err, TB_ERR_TOOL, "unable to fetch a part of the rows: HTTP %d", fetched.status);
    return has_answer;
}

static bool read_rows(const query *self, tb_error *err)
{
    const tb_value *data = self->reply.data, *chunks = tb_get(data, "chunks");
    download into = {.rows = {.arena = self->call->arena, .result = &self->call->result, .limit = MAX_BATCH_BYTES}};
    into.flow = tb_snowflake_rows_begin(&into.rows, data, err);
    for (size_t i = 0; tb_is(chunks, TB_ARRAY) && i < chunks->array.count && into.flow == TB_MORE; i++)
        if (!fetch_chunk(self, &into, &chunks->array.items[i], err))
            return false;
    int64_t total;
    if (into.flow == TB_MORE && tb_as_int(tb_get(data, "total"), &total) && total != into.rows.count)
        return tb_fail(err, TB_ERR_TOOL, "the server sent %lld of its %lld rows", (long long)into.rows.count,
                       (long long)total);
    return into.flow != TB_FAILED;
}

/* A write's answer is one row, of counts. The last of an UPDATE's counts some rows again. */
static void count_changes(const query *self)
{
    const tb_value *data = self->reply.data, *rows = tb_get(data, "rowset"), *columns = tb_get(data, "rowtype");
    int64_t type, count, sum = 0;
    if (!tb_as_int(tb_get(data, "statementTypeId"), &type) || (type & STATEMENT_CLASS) != CLASS_DML ||
        !tb_is(rows, TB_ARRAY) || !rows->array.count || !tb_is(rows->array.items, TB_ARRAY) ||
        !tb_is(columns, TB_ARRAY))
        return;
    const tb_value *row = rows->array.items;
    for (size_t i = 0; i < TB_MIN(row->array.count, columns->array.count); i++)
        if (tb_str_starts(tb_as_str(tb_get(&columns->array.items[i], "name")), "number of rows ") &&
            tb_parse_int(tb_as_str(&row->array.items[i]), &count) && count >= 0 && count <= INT64_MAX - sum)
            sum += count;
    self->call->result.rows_affected = sum;
}

static bool failed_to_compile(const tb_snowflake_reply *reply)
{
    return tb_str_starts(tb_as_str(tb_get(reply->json, "message")), "SQL compilation error");
}

static tb_sql_failure failure_of(const tb_snowflake_reply *reply)
{
    tb_str state = tb_as_str(tb_get(reply->data, "sqlState"));
    if (tb_is_true(tb_get(reply->json, "success")) || !reply->json || tb_snowflake_session_has_expired(reply))
        return TB_FAILED_OTHERWISE;
    /* SQLSTATE's class 42 is a fault of syntax or of rights, and Snowflake gives 02 for a name that it lacks. */
    bool is_of_text = tb_str_starts(state, "42") || tb_str_starts(state, "02") || failed_to_compile(reply);
    return is_of_text ? TB_FAILED_ON_TEXT : TB_FAILED_ON_VALUE;
}

/* BEGIN may also open a block of statements. */
static bool begins_transaction(tb_str sql)
{
    tb_lexer lexer = {.dialect = &tb_snowflake_dialect, .sql = sql};
    tb_token first = tb_lexer_next(&lexer), second = tb_lexer_next(&lexer);
    return tb_token_is_any(&first, TB_WORDS("begin", "start")) &&
           (!tb_token_is_name(&second) || tb_token_is_any(&second, TB_WORDS("transaction", "work", "name")));
}

/* One statement takes effect as a whole, but a procedure or a script may have committed some before it failed.
 * Anything but a plain write may change the session, as even CREATE SCHEMA does, so the next call gets a new one. */
static bool conclude_write(query *self, bool ok, tb_error *err)
{
    tb_statement read = tb_statement_read(self->call->arena, &self->connection->base.grammar, self->run->query->sql);
    tb_result *result = &self->call->result;
    bool is_one_statement = read.kind <= TB_STATEMENT_DEFINITION;
    bool was_turned_away = !self->request_id || !self->reply.json || failed_to_compile(&self->reply);
    if (ok)
        result->commit = TB_COMMITTED;
    else if (!self->may_be_running && (is_one_statement || was_turned_away))
        result->commit = TB_UNCOMMITTED;
    else
        result->commit = TB_COMMIT_UNKNOWN;
    if (read.kind != TB_STATEMENT_WRITE)
        tb_snowflake_log_out(self->connection, self->session);
    if (!ok || !begins_transaction(self->run->query->sql))
        return ok;
    result->commit = TB_UNCOMMITTED;
    return tb_fail_open_transaction(err);
}

bool tb_snowflake_run(void *connection, tb_call *call, tb_run *run, tb_error *err)
{
    if (run->query->check_only)
        return tb_check_placeholders(&binder, run->query, err);
    query self = {.connection = connection,
                  .session = run->is_judged ? TB_SNOWFLAKE_GUARDED : TB_SNOWFLAKE_ORDINARY,
                  .call = call,
                  .run = run,
                  .bindings = tb_object()};
    tb_query whole = *run->query;
    if (run->mode == TB_RUN_EXPLAIN)
        whole.sql = tb_format(call->arena, "EXPLAIN %.*s", TB_STR_ARG(whole.sql));
    if (!tb_bind(call->arena, &binder, &self.bindings, &whole, &self.text, err))
        return false;
    bool ok = run_to_end(&self, err);
    run->failure = failure_of(&self.reply);
    if (run->may_write)
        ok = conclude_write(&self, ok, err);
    if (!ok)
        return false;
    bool has_rows = read_rows(&self, err);
    count_changes(&self);
    return has_rows;
}

/* The connection */

bool tb_snowflake_ping(void *connection, tb_call *call, tb_error *err)
{
    tb_run run = {.query = &(tb_query){.sql = TB_STR("SELECT 1")}};
    query self = {.connection = connection, .call = call, .run = &run, .text = run.query->sql, .bindings = tb_object()};
    return run_to_end(&self, err);
}

void tb_snowflake_close(void *connection)
{
    tb_snowflake_connection *self = connection;
    for (tb_snowflake_session session = 0; session < TB_SNOWFLAKE_SESSIONS; session++)
        tb_snowflake_log_out(self, session);
    tb_http_client_free(self->client);
    tb_arena_release(&self->base.arena);
}

void *tb_snowflake_connect(tb_source *source, const tb_stop *stop, tb_error *err)
{
    const tb_snowflake_config *config = source->config;
    tb_snowflake_connection *self = tb_alloc_owner(sizeof *self);
    tb_arena *arena = &self->base.arena;
    self->config = config;
    self->max_reply_bytes = source->max_result_bytes + REPLY_ALLOWANCE;
    self->base.grammar = tb_warehouse_grammar(
        TB_FAMILY_SNOWFLAKE, tb_warehouse_stored_name(arena, TB_FAMILY_SNOWFLAKE, tb_str_of(config->database)));
    self->base.schema = tb_warehouse_stored_name(arena, TB_FAMILY_SNOWFLAKE, tb_str_of(config->schema));
    for (tb_snowflake_session session = 0; session < TB_SNOWFLAKE_SESSIONS; session++)
        self->authorizations[session] = tb_buf_new(arena, TB_NO_LIMIT);
    self->client = tb_http_client_new(NULL, err);
    if (self->client && tb_snowflake_log_in(self, TB_SNOWFLAKE_ORDINARY, stop, err))
        return self;
    tb_snowflake_close(self);
    return NULL;
}
