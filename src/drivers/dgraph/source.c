#include "drivers/dgraph/source.h"

#include "base/json.h"
#include "config/decode.h"
#include "engine/rest_verbs.h"
#include "rest/login.h"
#include "rest/url.h"

#define SHORT_TIMEOUT (30 * TB_SECOND)

typedef struct {
    const char *url, *user;
    tb_secret password, api_key;
    int64_t namespace_id;

    tb_rest_root root;
    tb_rest_login *login; /* NULL without a user */
} source_config;

static const tb_field fields[] = {
    TB_FIELD(source_config, url, "dgraphUrl", .required = true, .doc = "An Alpha's HTTP address. A path is ignored."),
    TB_FIELD(source_config, user, "user", .doc = "The user to log in as, where access control is on."),
    TB_FIELD(source_config, password, "password", .doc = "That user's password."),
    TB_FIELD(source_config, namespace_id, "namespace", .not_negative = true, .doc = "That user's namespace."),
    TB_FIELD(source_config, api_key, "apiKey", .doc = "The key of a hosted cluster."),
    {0},
};

/* Dgraph reports an error with the status 200. Absent if there is none. */
static tb_str errors_of(tb_arena *arena, const tb_value *reply)
{
    const tb_value *errors = tb_get(reply, "errors");
    if (!tb_is(errors, TB_ARRAY) || !errors->array.count)
        return (tb_str){0};
    tb_buf all = tb_buf_new(arena, TB_NO_LIMIT);
    TB_EACH (error, errors->array) {
        tb_buf_add_text(&all, all.len ? "; " : "");
        tb_buf_add(&all, tb_as_str(tb_get(error, "message")));
    }
    return all.len ? tb_buf_str(&all) : TB_STR("an error without a message");
}

static bool sign_in(const tb_rest_client *client, void *context, tb_arena *arena, tb_rest_session *session,
                    tb_error *err)
{
    const source_config *config = context;
    const char *password;
    if (!tb_secret_read(&config->password, arena, &password, err))
        return false;
    tb_buf body = tb_buf_new(arena, TB_NO_LIMIT);
    tb_json_writef(&body, "{\"userid\":%s,\"password\":%s,\"namespace\":%lld}", config->user ? config->user : "",
                   password ? password : "", (long long)config->namespace_id);
    tb_rest_request request = {.url = tb_format(arena, "%s/login", config->root.origin).data,
                               .body = tb_buf_str(&body),
                               .timeout = SHORT_TIMEOUT};
    tb_rest_reply reply;
    if (!tb_rest_send(client, arena, &request, &reply, err))
        return false;
    tb_str errors = errors_of(arena, reply.json);
    session->token = tb_as_str(tb_get_path(reply.json, "data.accessJWT"));
    if (errors.data)
        return tb_rest_fail(client, reply.status, errors, err);
    return true;
}

static bool prepare(tb_source *source, tb_error *err)
{
    source_config *config = source->config;
    if ((config->user && *config->user) || tb_secret_is_given(&config->password))
        config->login = tb_rest_login_new(&source->arena, sign_in, config);
    return tb_rest_root_parse(&source->arena, "dgraphUrl", config->url, &config->root, err);
}

static bool client_of(void *connection, tb_call *call, tb_rest_client *client, tb_error *err)
{
    const source_config *config = call->source->config;
    *client = tb_call_rest_client(connection, call);
    client->token_header = "X-Dgraph-AccessToken";
    if (config->login)
        tb_rest_use_login(client, config->login);
    const char *api_key;
    if (!tb_secret_read(&config->api_key, call->arena, &api_key, err))
        return false;
    if (api_key && *api_key)
        TB_PUSH(call->arena, &client->headers, (tb_pair){"Dg-Auth", tb_str_of(api_key)});
    return true;
}

static bool mentions_any(tb_arena *arena, tb_str message, const char *const *phrases)
{
    tb_str lower = tb_str_lower(arena, message);
    while (*phrases && !tb_str_contains(lower, *phrases))
        phrases++;
    return *phrases != NULL;
}

/* A token lasts six hours by default. Dgraph checks it before anything else, so even a mutation can be sent again. */
static bool send_with_live_token(const tb_rest_client *client, tb_arena *arena, const tb_rest_request *request,
                                 tb_rest_reply *reply, tb_error *err)
{
    tb_str token = {0}; /* the one that is about to be sent, to reject it by */
    if (client->log_in && !client->log_in(client, arena, (tb_str){0}, &token, err))
        return false;
    if (!tb_rest_send(client, arena, request, reply, err))
        return false;
    tb_str errors = errors_of(arena, reply->json);
    if (!client->log_in || !errors.data ||
        !mentions_any(arena, errors, TB_WORDS("token is expired", "unable to parse jwt token")))
        return true;
    *reply = (tb_rest_reply){0};
    if (!client->log_in(client, arena, token, &token, err))
        return false;
    return tb_rest_send(client, arena, request, reply, err);
}

/* Most errors end a mutation before its commit. With these the Alpha lost touch with its cluster, perhaps during it. */
static bool leaves_outcome_open(tb_arena *arena, tb_str errors)
{
    return mentions_any(arena, errors,
                        TB_WORDS("deadline exceeded", "context canceled", "code = unavailable", "connection"));
}

bool tb_dgraph_run(void *connection, tb_call *call, tb_rest_request request, tb_error *err)
{
    const source_config *config = call->source->config;
    tb_rest_client client;
    if (!client_of(connection, call, &client, err))
        return false;
    request.url = tb_format(call->arena, "%s%s", config->root.origin, request.url).data;
    request.timeout = TB_NEVER;
    request.admit = tb_call_admit_reply;
    request.context = call;
    tb_rest_reply reply = {0};
    bool answered = send_with_live_token(&client, call->arena, &request, &reply, err);
    tb_str errors = answered ? errors_of(call->arena, reply.json) : (tb_str){0};
    const tb_value *data = answered && !errors.data ? tb_get(reply.json, "data") : NULL;
    if (request.retries == TB_REST_AT_MOST_ONCE) {
        bool is_open = errors.data ? leaves_outcome_open(call->arena, errors) : reply.may_have_acted;
        if (tb_is(data, TB_OBJECT))
            call->result.commit = TB_COMMITTED;
        else if (is_open)
            call->result.commit = TB_COMMIT_UNKNOWN;
    }
    if (!answered)
        return false;
    if (errors.data)
        return tb_rest_fail(&client, reply.status, errors, err);
    if (!tb_is(data, TB_OBJECT))
        return tb_rest_fail_malformed("it holds no data", err);
    return tb_result_single(&call->result, data, err);
}

/* Asking for health logs in too, which shows a wrong password at the start. */
static bool ping(void *connection, tb_call *call, tb_error *err)
{
    const source_config *config = call->source->config;
    tb_rest_request request = {.url = tb_format(call->arena, "%s/health", config->root.origin).data,
                               .timeout = SHORT_TIMEOUT,
                               .expects = TB_REST_LIST};
    tb_rest_client client;
    tb_rest_reply reply;
    if (!client_of(connection, call, &client, err) || !tb_rest_send(&client, call->arena, &request, &reply, err))
        return false;
    TB_EACH (node, reply.json->array)
        if (tb_str_is(tb_as_str(tb_get(node, "status")), "healthy"))
            return true;
    return tb_fail(err, TB_ERR_TOOL, "no node of the cluster is healthy");
}

const tb_engine tb_dgraph_engine = {
    .type = "dgraph",
    .fields = fields,
    .config_size = sizeof(source_config),
    .enforces = TB_ENFORCES_BLOCKED | TB_ENFORCES_CONFIRM,
    .prepare = prepare,
    .connect = tb_rest_connect,
    .verify = ping,
    .ping = ping,
    .close = tb_rest_close,
};
