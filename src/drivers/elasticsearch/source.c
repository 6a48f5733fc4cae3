#include "drivers/elasticsearch/source.h"

#include "base/encoding.h"
#include "config/decode.h"
#include "drivers/elasticsearch/answer.h"
#include "engine/rest_verbs.h"
#include "net/backoff.h"
#include "rest/url.h"

#define PING_TIMEOUT (30 * TB_SECOND)

typedef struct {
    tb_names addresses;
    const char *username;
    tb_secret password, api_key;

    atomic_size_t preferred; /* the address that answered last */
} source_config;

static const tb_field fields[] = {
    TB_FIELD(source_config, addresses, "addresses", .required = true,
             .doc = "The URLs of nodes. A query goes to the next if one does not answer."),
    TB_FIELD(source_config, username, "username", .doc = "The user to sign in as."),
    TB_FIELD(source_config, password, "password", .doc = "That user's password."),
    TB_FIELD(source_config, api_key, "apikey", .doc = "An encoded API key, in place of a user and a password."),
    {0},
};

static bool has_user(const source_config *config)
{
    return config->username && *config->username && tb_secret_is_given(&config->password);
}

static bool prepare(tb_source *source, tb_error *err)
{
    source_config *config = source->config;
    if (!has_user(config) && !tb_secret_is_given(&config->api_key))
        return tb_fail(err, TB_ERR_CONFIG, "it needs either \"username\" and \"password\", or \"apikey\"");
    if (!config->addresses.count)
        return tb_fail(err, TB_ERR_CONFIG, "\"addresses\" needs at least one URL");
    for (size_t i = 0; i < config->addresses.count; i++) {
        const char *address = config->addresses.items[i];
        if (!strstr(address, "://")) /* a password goes in the clear only where the address says so */
            address = tb_format(&source->arena, "https://%s", address).data;
        tb_rest_root root;
        if (!tb_rest_root_parse(&source->arena, "addresses", address, &root, err))
            return false;
        config->addresses.items[i] = root.whole;
    }
    return true;
}

static bool authorize(const source_config *config, tb_arena *arena, tb_rest_client *client, tb_error *err)
{
    const char *secret;
    if (!tb_secret_read(has_user(config) ? &config->password : &config->api_key, arena, &secret, err))
        return false;
    tb_buf value = tb_buf_new(arena, TB_NO_LIMIT);
    if (has_user(config)) {
        tb_buf_add_text(&value, "Basic ");
        tb_buf_add_base64(&value, tb_format(arena, "%s:%s", config->username, secret), TB_BASE64);
    } else {
        tb_buf_printf(&value, "ApiKey %s", secret);
    }
    TB_PUSH(arena, &client->headers, (tb_pair){"Authorization", tb_buf_str(&value)});
    return true;
}

/* Nothing that we send changes anything, so it may go to one node after another, and then round again. `request.url` is
 * a path. An answer that has begun is never asked for twice. */
static bool send_to_any_node(void *connection, tb_call *call, tb_arena *arena, tb_rest_request request,
                             const bool *has_begun, tb_error *err)
{
    source_config *config = call->source->config;
    tb_rest_client client = tb_call_rest_client(connection, call);
    if (!authorize(config, arena, &client, err))
        return false;
    const char *path = request.url;
    request.retries = TB_REST_TRIED_ONCE;
    size_t count = config->addresses.count, first = config->preferred;
    for (size_t tries = 1;; tries++) {
        size_t node = (first + tries - 1) % count;
        request.url = tb_format(arena, "%s%s", config->addresses.items[node], path).data;
        tb_rest_reply reply;
        bool ok = tb_rest_send(&client, arena, &request, &reply, err);
        if (ok || *has_begun)
            config->preferred = node;
        if (ok || *has_begun || !reply.is_transient)
            return ok;
        bool ends_round = tries % count == 0;
        if (ends_round && !tb_back_off((int)(tries / count), call->stop))
            return false;
    }
}

typedef struct {
    tb_esql_answer *answer;
    bool has_begun;
    tb_flow flow;
} reading;

static bool take(void *context, const tb_fetched *head, tb_str piece, tb_error *err)
{
    (void)head;
    reading *self = context;
    self->has_begun = true;
    self->flow = tb_esql_answer_feed(self->answer, piece, err);
    if (self->flow == TB_ENOUGH)
        return tb_fail(err, TB_ERR_TOOL, "the answer was left unread");
    return self->flow == TB_MORE;
}

/* A stop closes the connection, on which Elasticsearch cancels the query's task. */
bool tb_elasticsearch_query(void *connection, tb_call *call, tb_str body, tb_error *err)
{
    reading rows = {.answer = tb_esql_answer_new(call->arena, &call->result, call->source->max_result_bytes)};
    tb_rest_request request = {.url = "/_query?filter_path=columns,values,is_partial",
                               .body = body,
                               .timeout = TB_NEVER,
                               .take = take,
                               .context = &rows};
    if (!send_to_any_node(connection, call, call->arena, request, &rows.has_begun, err))
        return rows.flow == TB_ENOUGH;
    return tb_esql_answer_finish(rows.answer, err);
}

static bool ping(void *connection, tb_call *call, tb_error *err)
{
    tb_rest_request request = {.url = "/", .timeout = PING_TIMEOUT};
    return send_to_any_node(connection, call, call->arena, request, &(bool){false}, err);
}

const tb_engine tb_elasticsearch_engine = {
    .type = "elasticsearch",
    .fields = fields,
    .config_size = sizeof(source_config),
    /* ES|QL has no command that writes, so the write modes hold of themselves. */
    .enforces = TB_ENFORCES_BLOCKED | TB_ENFORCES_CONFIRM | TB_ENFORCES_TABLE_FORMAT,
    .prepare = prepare,
    .connect = tb_rest_connect,
    .verify = ping,
    .ping = ping,
    .close = tb_rest_close,
};
