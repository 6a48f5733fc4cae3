#include "drivers/clickhouse/source.h"

#include "base/encoding.h"
#include "base/system.h"
#include "drivers/clickhouse/answer.h"
#include "drivers/clickhouse/outcome.h"
#include "drivers/clickhouse/schema.h"
#include "drivers/clickhouse/statement.h"
#include "engine/source.h"
#include "engine/url_form.h"
#include "net/http_client.h"

#define HTTP_PORT "8123"

enum { CONNECT_SECONDS = 30, KILL_MS = 500, MAX_STATEMENT = 128 << 20, MAX_SHORT_ANSWER = 1 << 20 };

typedef struct {
    const char *host, *database, *user, *protocol;
    tb_secret password;
    int64_t port;
    bool secure;

    const char *url; /* ends in a query, to which settings are added */
} source_config;

typedef struct {
    tb_arena arena;
    const source_config *config;
    tb_http_client *client;
    const char *settings;
} connection;

static const tb_field fields[] = {
    TB_FIELD(source_config, host, "host", .required = true, .doc = "The server's name or address."),
    TB_FIELD(source_config, port, "port", .required = true, .doc = "The port of its HTTP interface."),
    TB_FIELD(source_config, database, "database", .required = true, .doc = "The default database."),
    TB_FIELD(source_config, user, "user", .required = true, .doc = "The user."),
    TB_FIELD(source_config, password, "password", .doc = "The user's password."),
    TB_FIELD(source_config, protocol, "protocol", .one_of = TB_WORDS("http", "https"), .fallback = "https",
             .doc = "The scheme."),
    TB_FIELD(source_config, secure, "secure", .doc = "Uses https, whatever the protocol says."),
    {0},
};

/* A URL that names no protocol means http on that protocol's own port, and https on any other. */
static bool add_url_defaults(tb_arena *arena, tb_str scheme, tb_url *url, tb_error *err)
{
    (void)scheme;
    (void)err;
    bool has_port = url->ports.count && *url->ports.items[0];
    if (has_port && strcmp(url->ports.items[0], HTTP_PORT) == 0 && !tb_pairs_get(url->query, "protocol").data)
        TB_PUSH(arena, &url->query, (tb_pair){"protocol", TB_STR("http")});
    if (!has_port && tb_str_is(tb_pairs_get(url->query, "protocol"), "http") && !tb_pairs_get(url->query, "port").data)
        TB_PUSH(arena, &url->query, (tb_pair){"port", TB_STR(HTTP_PORT)});
    if (!url->user)
        url->user = "default";
    if (!url->path.count)
        TB_PUSH(arena, &url->path, "default");
    return true;
}

static const tb_url_form url_form = {.schemes = TB_WORDS("clickhouse"),
                                     .example = "clickhouse://USER@HOST/DATABASE",
                                     .default_port = "8443",
                                     .path = TB_WORDS("database"),
                                     .adjust = add_url_defaults};

static bool prepare(tb_source *source, tb_error *err)
{
    source_config *config = source->config;
    if (config->port < 1 || config->port > UINT16_MAX)
        return tb_fail(err, TB_ERR_CONFIG, "\"port\" must be from 1 to %d", UINT16_MAX);
    if (strpbrk(config->host, "/?#@ "))
        return tb_fail(err, TB_ERR_CONFIG, "\"host\" must be a name or an address, not a URL");
    bool needs_brackets = strchr(config->host, ':') && config->host[0] != '[';
    tb_buf url = tb_buf_new(&source->arena, TB_NO_LIMIT);
    tb_buf_printf(&url, needs_brackets ? "%s://[%s]:%d/?database=" : "%s://%s:%d/?database=",
                  config->secure ? "https" : config->protocol, config->host, (int)config->port);
    tb_buf_add_url(&url, tb_str_of(config->database), TB_URL_QUERY);
    config->url = tb_buf_str(&url).data;
    return true;
}

static bool post(connection *self, tb_arena *arena, tb_fetch request, tb_fetched *answer, tb_error *err)
{
    request.user = self->config->user;
    if (!tb_secret_read(&self->config->password, arena, &request.password, err)) {
        *answer = (tb_fetched){.outcome = TB_FETCH_UNREACHABLE};
        return false;
    }
    request.max_bytes = MAX_SHORT_ANSWER;
    request.repeatable = tb_clickhouse_only_reads(request.body); /* the server closes idle connections after seconds */
    if (!tb_http_fetch(self->client, arena, &request, answer, err))
        return false;
    return tb_fetched_ok(answer) || tb_fail(err, TB_ERR_TOOL, "[HTTP %d] %.*s", answer->status,
                                            TB_STR_ARG(tb_clickhouse_exception(arena, answer->body)));
}

/* Old servers lack some of the settings that we want, and a user with readonly=1 may change none. */
static bool choose_settings(connection *self, const tb_stop *stop, tb_error *err)
{
    static const char sql[] = "SELECT name FROM system.settings WHERE name = 'date_time_output_format' OR "
                              "(name = 'readonly' AND value = '1') FORMAT TabSeparated";
    tb_fetch request = {
        .url = self->config->url, .body = tb_str_of(sql), .timeout = CONNECT_SECONDS * TB_SECOND, .stop = stop};
    tb_fetched answer;
    if (!post(self, &self->arena, request, &answer, err))
        return false;
    self->settings = tb_str_contains(answer.body, "readonly") ? ""
                     : tb_str_contains(answer.body, "date_time_output_format")
                         ? "&output_format_json_quote_denormals=1&date_time_output_format=iso"
                         : "&output_format_json_quote_denormals=1";
    return true;
}

static void close_connection(void *own_connection)
{
    connection *self = own_connection;
    tb_http_client_free(self->client);
    tb_arena_release(&self->arena);
}

static void *open_connection(tb_source *source, const tb_stop *stop, tb_error *err)
{
    connection *self = tb_alloc_owner(sizeof *self);
    self->config = source->config;
    self->client = tb_http_client_new(NULL, err);
    if (self->client && choose_settings(self, stop, err))
        return self;
    close_connection(self);
    return NULL;
}

static bool ping(void *own_connection, tb_call *call, tb_error *err)
{
    connection *self = own_connection;
    tb_fetch request = {.url = self->config->url, .body = TB_STR("SELECT 1"), .stop = call->stop};
    return post(self, call->arena, request, &(tb_fetched){0}, err);
}

/* The server goes on with a query whose client has left. */
static void kill_query(connection *self, tb_arena *arena, const char *id)
{
    tb_fetch request = {.url = self->config->url,
                        .body = tb_format(arena, "KILL QUERY WHERE query_id = '%s' ASYNC", id),
                        .timeout = KILL_MS * TB_MILLISECOND};
    post(self, arena, request, &(tb_fetched){0}, &(tb_error){.arena = arena});
}

static bool take(void *answer, const tb_fetched *head, tb_str piece, tb_error *err)
{
    (void)head;
    return tb_clickhouse_answer_feed(answer, piece) || tb_fail(err, TB_ERR_TOOL, "the answer was left unread");
}

static bool execute(connection *self, tb_call *call, tb_str statement, tb_error *err)
{
    const char *id = tb_random_uuid(call->arena);
    tb_clickhouse_answer *answer = tb_clickhouse_answer_new(call->arena, &call->result, call->source->max_result_bytes);
    tb_fetch request = {
        .url =
            tb_format(call->arena, "%s&default_format=JSONCompact&query_id=%s%s", self->config->url, id, self->settings)
                .data,
        .body = statement,
        .stop = call->stop,
        .take = take,
        .context = answer,
    };
    tb_fetched head;
    bool answered = post(self, call->arena, request, &head, err);
    if (head.outcome != TB_FETCH_ANSWERED && head.outcome != TB_FETCH_UNREACHABLE)
        kill_query(self, call->arena, id);
    tb_flow flow = tb_clickhouse_answer_finish(answer, err);
    bool ok = flow == TB_ENOUGH || (flow == TB_MORE && answered);
    if (head.outcome == TB_FETCH_UNREACHABLE || tb_clickhouse_only_reads(statement))
        return ok;
    if (ok)
        call->result.commit = TB_COMMITTED;
    else
        call->result.commit =
            head.outcome == TB_FETCH_ANSWERED ? tb_clickhouse_outcome_of_exception(err->message) : TB_COMMIT_UNKNOWN;
    return ok;
}

static bool run_query(void *self, tb_call *call, const tb_query *query, tb_error *err)
{
    if (query->check_only) {
        size_t wanted = query->params.count ? tb_clickhouse_placeholders(query->sql) : 0;
        return wanted == query->params.count ||
               tb_fail(err, TB_ERR_TOOL, "the statement has %zu placeholders for %zu parameters", wanted,
                       query->params.count);
    }
    tb_buf statement = tb_buf_new(call->arena, MAX_STATEMENT);
    tb_buf_add(&statement, query->comment);
    if (tb_clickhouse_bind(&statement, query->sql, query->values, query->params.count, err) &&
        execute(self, call, tb_buf_str(&statement), err))
        return true;
    return tb_fail(err, err->kind, TB_QUERY_FAILED "%.*s", TB_STR_ARG(err->message));
}

static tb_quoting quoting(void *self)
{
    (void)self;
    return TB_QUOTING_BACKSLASH;
}

const tb_engine tb_clickhouse_engine = {
    .type = "clickhouse",
    .fields = fields,
    .url = &url_form,
    .schema = &tb_clickhouse_schema_reader,
    .config_size = sizeof(source_config),
    .enforces = TB_ENFORCES_TABLE_FORMAT,
    .prepare = prepare,
    .connect = open_connection,
    .ping = ping,
    .query = run_query,
    .quoting = quoting,
    .close = close_connection,
};
