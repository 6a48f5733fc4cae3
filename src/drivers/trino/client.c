#include "drivers/trino/client.h"

#include "base/encoding.h"
#include "base/json.h"
#include "base/number.h"
#include "drivers/trino/page.h"
#include "engine/binder.h"
#include "engine/source.h"
#include "net/backoff.h"
#include "net/http_client.h"

enum { CONNECT_SECONDS = 30, CANCEL_MS = 500, SHOWN_BYTES = 500 };

/* The server aims at pages of 1 MB, and never splits one of its own, which have up to 16. */
enum { PAGE_ALLOWANCE = 32 << 20 };

typedef struct {
    tb_warehouse_connection base;
    const tb_trino_config *config;
    tb_http_client *client;
    size_t max_page_bytes;
} connection;

/* Literals */

static void write_string(tb_buf *out, tb_str text)
{
    tb_buf_add_char(out, '\'');
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] == '\'')
            tb_buf_add_char(out, '\'');
        tb_buf_add_char(out, text.data[i]);
    }
    tb_buf_add_char(out, '\'');
}

/* The spaces keep a minus from joining one before it. */
static void write_literal(void *context, tb_buf *out, const tb_value *value, tb_str written)
{
    tb_buf_add_char(out, ' ');
    if (value->type == TB_STRING) {
        write_string(out, value->text);
    } else if (value->type == TB_OBJECT) {
        write_string(out, tb_json_text(out->arena, value));
    } else if (value->type == TB_FLOAT) { /* 2.5 alone would be a decimal */
        tb_buf_add_text(out, "DOUBLE '");
        tb_buf_add_float(out, value->real);
        tb_buf_add_char(out, '\'');
    } else if (value->type == TB_ARRAY) {
        tb_buf_add_text(out, "ARRAY[");
        TB_EACH (item, value->array) {
            tb_json_separate(out);
            write_literal(context, out, item, written);
        }
        tb_buf_add_char(out, ']');
    } else {
        tb_json_write(out, value);
    }
    tb_buf_add_char(out, ' ');
}

static const tb_binder binder = {
    .dialect = &tb_trino_dialect, .empty_list = "SELECT NULL WHERE false", .write = write_literal, .has_arrays = true};

/* Requests */

static void add_header(tb_arena *arena, tb_fetch *request, const char *name, const char *value)
{
    if (value && *value)
        TB_PUSH(arena, &request->headers, (tb_pair){name, tb_str_of(value)});
}

/* Trino takes no password without TLS, so none is sent. */
static bool prepare_request(const connection *self, tb_arena *arena, tb_fetch *request, tb_error *err)
{
    const tb_trino_config *config = self->config;
    if (config->uses_tls && !tb_str_starts(tb_str_of(request->url), "https://"))
        return tb_fail(err, TB_ERR_TOOL, "the server leads on to an address without TLS");
    add_header(arena, request, "X-Trino-User", config->user);
    add_header(arena, request, "X-Trino-Catalog", config->catalog);
    add_header(arena, request, "X-Trino-Schema", config->schema);
    add_header(arena, request, "X-Trino-Source", tb_user_agent());
    add_header(arena, request, "X-Trino-Client-Capabilities", "PARAMETRIC_DATETIME");
    request->trusted_certificates = config->certificate_path;
    request->trusted_pem = config->certificate;
    request->max_bytes = self->max_page_bytes;
    request->compressed = true;
    if (tb_secret_is_given(&config->access_token))
        return tb_secret_read(&config->access_token, arena, &request->bearer, err);
    if (!config->uses_tls || !tb_secret_is_given(&config->password))
        return true;
    request->user = config->user;
    return tb_secret_read(&config->password, arena, &request->password, err);
}

static bool is_busy(int status)
{
    return status == 429 || status == 502 || status == 503 || status == 504;
}

/* A page can be asked for again, and so can a statement that only reads. */
static bool fetch(const connection *self, tb_arena *arena, tb_fetch request, tb_fetched *answer, tb_error *err)
{
    *answer = (tb_fetched){.outcome = TB_FETCH_UNREACHABLE};
    if (!prepare_request(self, arena, &request, err))
        return false;
    bool may_repeat = request.repeatable || (!request.body.data && !request.method);
    bool has_answer;
    int tries = 0;
    do
        has_answer = tb_http_fetch(self->client, arena, &request, answer, err);
    while (has_answer && may_repeat && is_busy(answer->status) && tb_back_off(++tries, request.stop));
    if (!has_answer || tb_fetched_ok(answer))
        return has_answer;
    return tb_fail(err, TB_ERR_TOOL, "trino: [HTTP %d] %.*s", answer->status,
                   TB_STR_ARG(tb_str_trim(tb_utf8_clip(answer->body, SHOWN_BYTES))));
}

/* The server would go on for minutes with a query whose client has left. */
static void cancel(const connection *self, tb_arena *arena, const char *url)
{
    tb_fetch request = {.method = "DELETE", .url = url, .timeout = CANCEL_MS * TB_MILLISECOND};
    fetch(self, arena, request, &(tb_fetched){0}, &(tb_error){.arena = arena});
}

typedef struct {
    tb_str text;
    bool may_write;
    const tb_stop *stop;
    int64_t timeout; /* of each request */
    tb_trino_answer answer;
    bool may_have_started, has_ended;
} query;

static bool fetch_page(const connection *self, query *current, tb_fetch request, tb_error *err)
{
    tb_arena scratch = {0};
    tb_fetched page;
    request.stop = current->stop;
    request.timeout = current->timeout;
    request.reservation = &current->answer.result->reservation;
    bool ok = fetch(self, &scratch, request, &page, err);
    bool was_turned_away = page.outcome == TB_FETCH_UNREACHABLE || (page.status >= 400 && page.status < 500);
    current->may_have_started |= !was_turned_away;
    if (ok)
        ok = tb_trino_read_page(&current->answer, page.body, err);
    tb_arena_release(&scratch);
    return ok;
}

static bool follow(const connection *self, query *current, tb_error *err)
{
    tb_trino_answer *answer = &current->answer;
    /* The grace is for the address that a cancel needs. */
    tb_fetch post = {.url = self->config->statement_url,
                     .content_type = "text/plain; charset=utf-8",
                     .body = current->text,
                     .repeatable = !current->may_write,
                     .grace = CANCEL_MS * TB_MILLISECOND};
    bool ok = fetch_page(self, current, post, err);
    while (ok && answer->next_url.len && (answer->flow == TB_MORE || current->may_write))
        ok = fetch_page(self, current, (tb_fetch){.url = tb_buf_str(&answer->next_url).data}, err);
    current->has_ended = ok && !answer->next_url.len;
    if (answer->next_url.len)
        cancel(self, answer->arena, tb_buf_str(&answer->next_url).data);
    return ok && answer->flow != TB_FAILED;
}

static bool select_one(const connection *self, const tb_stop *stop, tb_error *err)
{
    tb_result *result = TB_NEW(err->arena, tb_result);
    tb_result_init(result, err->arena, (tb_result_options){.keeps_cells = true, .ceiling = 1 << 10});
    query current = {.text = TB_STR("SELECT 1"),
                     .stop = stop,
                     .timeout = CONNECT_SECONDS * TB_SECOND,
                     .answer = {.arena = err->arena, .result = result}};
    bool ok = follow(self, &current, err);
    tb_result_end_work(result);
    return ok;
}

void tb_trino_close(void *own_connection)
{
    connection *self = own_connection;
    tb_http_client_free(self->client);
    tb_arena_release(&self->base.arena);
}

void *tb_trino_connect(tb_source *source, const tb_stop *stop, tb_error *err)
{
    const tb_trino_config *config = source->config;
    connection *self = tb_alloc_owner(sizeof *self);
    tb_arena *arena = &self->base.arena;
    self->config = config;
    self->max_page_bytes = source->max_result_bytes + PAGE_ALLOWANCE;
    self->base.grammar = tb_warehouse_grammar(TB_FAMILY_TRINO, tb_str_lower(arena, tb_str_of(config->catalog)));
    self->base.schema = tb_str_lower(arena, tb_str_of(config->schema));
    self->client =
        tb_http_client_new(&(tb_http_client_options){.skip_tls_verification = config->skips_verification}, err);
    if (self->client && select_one(self, stop, err))
        return self;
    tb_trino_close(self);
    return NULL;
}

bool tb_trino_ping(void *own_connection, tb_call *call, tb_error *err)
{
    return select_one(own_connection, call->stop, err);
}

bool tb_trino_run(void *own_connection, tb_call *call, tb_run *run, tb_error *err)
{
    if (run->query->check_only)
        return tb_check_placeholders(&binder, run->query, err);
    tb_query whole = *run->query;
    whole.sql = tb_without_semicolons(&tb_trino_dialect, whole.sql); /* which Trino does not take */
    if (run->mode == TB_RUN_EXPLAIN || run->mode == TB_RUN_DESCRIBE)
        whole.sql =
            tb_format(call->arena, run->mode == TB_RUN_EXPLAIN ? "EXPLAIN %.*s" : "SELECT * FROM (%.*s\n) LIMIT 0",
                      TB_STR_ARG(whole.sql));
    query current = {
        .may_write = run->may_write, .stop = call->stop, .answer = {.arena = call->arena, .result = &call->result}};
    if (!tb_bind(call->arena, &binder, NULL, &whole, &current.text, err))
        return false;
    bool ok = follow(own_connection, &current, err);
    run->failure = current.answer.failure;
    /* Not every connector takes back what a failed write has done. */
    if (run->may_write && current.may_have_started && run->failure != TB_FAILED_ON_TEXT)
        call->result.commit = current.has_ended ? TB_COMMITTED : TB_COMMIT_UNKNOWN;
    return ok;
}
