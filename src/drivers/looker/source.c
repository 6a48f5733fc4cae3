/* The looker source: its login, and where its requests go. A worker's connection is an HTTP client. */
#include "base/log.h"
#include "drivers/looker/functions.h"
#include "engine/rest_verbs.h"
#include "rest/login.h"
#include "rest/url.h"
#include "tool/tool.h"

typedef struct {
    const char *base_url, *client_id, *client_oauth, *project, *location, *quota_project;
    tb_secret client_secret;
    bool verifies_tls, shows_hidden_models, shows_hidden_explores, shows_hidden_fields;
    tb_duration timeout;
    int64_t embed_seconds;

    const char *api_root;
    tb_rest_login *login; /* NULL with callers' tokens */
    atomic_bool in_dev_mode;
    tb_rest_identity *google;
} looker_source;

static const tb_field fields[] = {
    TB_FIELD(looker_source, base_url, "base_url", .required = true, .doc = "The instance's URL, without /api."),
    TB_FIELD(looker_source, client_id, "client_id", .doc = "The id of an API key."),
    TB_FIELD(looker_source, client_secret, "client_secret", .doc = "That key's secret."),
    TB_FIELD(looker_source, verifies_tls, "verify_ssl", .fallback = "true", .doc = "False accepts any certificate."),
    TB_FIELD(looker_source, client_oauth, "use_client_oauth", .fallback = "false",
             .doc = "True, or a header's name: use each caller's token, from Authorization or that header."),
    TB_FIELD(looker_source, timeout, "timeout", .fallback = "600s", .doc = "The time for one request and its answer."),
    TB_FIELD(looker_source, shows_hidden_models, "show_hidden_models", .fallback = "true",
             .doc = "Lists hidden models too."),
    TB_FIELD(looker_source, shows_hidden_explores, "show_hidden_explores", .fallback = "true",
             .doc = "Lists hidden explores too."),
    TB_FIELD(looker_source, shows_hidden_fields, "show_hidden_fields", .fallback = "true",
             .doc = "Lists hidden fields too."),
    TB_FIELD(looker_source, project, "project", .doc = "The Google Cloud project for conversational analytics."),
    TB_FIELD(looker_source, location, "location", .fallback = "us", .doc = "Its location."),
    TB_FIELD(looker_source, quota_project, "quotaProject", .doc = "The project whose quota that uses."),
    TB_FIELD(looker_source, embed_seconds, "sessionLength", .fallback = "1200",
             .doc = "The seconds that the session of an embed URL lasts."),
    {0},
};

/* The workspace belongs to a session, and a new one starts in production. Without this, an hour after entering
 * development mode the tools would read production's LookML in silence. */
static bool restore_dev_mode(looker_source *looker, tb_rest_client client, tb_arena *arena, tb_str token, tb_error *err)
{
    TB_PUSH(arena, &client.headers, (tb_pair){"Authorization", tb_format(arena, "Bearer %.*s", TB_STR_ARG(token))});
    tb_rest_request request = {.method = "PATCH",
                               .url = tb_format(arena, "%s/session", looker->api_root).data,
                               .body = TB_STR("{\"workspace_id\":\"dev\"}")};
    tb_rest_reply reply;
    if (tb_rest_send(&client, arena, &request, &reply, err))
        return true;
    if (!reply.is_transient &&
        err->kind != TB_ERR_CANCELLED) /* the right is gone: say so once, and go on in production */
        looker->in_dev_mode = false;
    return tb_wrap(err, "the new session could not return to development mode");
}

static bool sign_in(const tb_rest_client *client, void *context, tb_arena *arena, tb_rest_session *session,
                    tb_error *err)
{
    looker_source *looker = context;
    /* Not a fault at load, so that a prebuilt set can list its tools before it has a key. */
    if (!tb_str_of(looker->client_id).len || !tb_secret_is_given(&looker->client_secret))
        return tb_fail(err, TB_ERR_TOOL, "it needs \"client_id\" and \"client_secret\", or \"use_client_oauth\"");
    const char *secret;
    if (!tb_secret_read(&looker->client_secret, arena, &secret, err))
        return false;
    tb_pairs pairs = {0};
    TB_PUSH(arena, &pairs, (tb_pair){"client_id", tb_str_of(looker->client_id)});
    TB_PUSH(arena, &pairs, (tb_pair){"client_secret", tb_str_of(secret)});
    tb_buf form = tb_buf_new(arena, TB_NO_LIMIT);
    tb_rest_add_form(&form, pairs);
    tb_rest_request request = {.url = tb_format(arena, "%s/login", looker->api_root).data,
                               .body = tb_buf_str(&form),
                               .content_type = "application/x-www-form-urlencoded"};
    tb_rest_reply reply;
    if (!tb_rest_send(client, arena, &request, &reply, err)) {
        if (reply.status / 100 == 4) /* Looker may say no more than "Not found" to a wrong key */
            tb_error_append(err, "; check \"base_url\", \"client_id\" and \"client_secret\"");
        return false;
    }
    session->token = tb_as_str(tb_get(reply.json, "access_token"));
    tb_as_int(tb_get(reply.json, "expires_in"), &session->seconds);
    if (!looker->in_dev_mode)
        return true;
    return restore_dev_mode(looker, *client, arena, session->token, err);
}

static bool choose_credentials(tb_source *source, tb_error *err)
{
    looker_source *looker = source->config;
    tb_str mode = tb_str_of(looker->client_oauth);
    if (mode.len && !tb_str_is_nocase(mode, "false")) {
        source->caller_token_header = tb_str_is_nocase(mode, "true") ? "Authorization" : mode.data;
        if (!tb_http_is_token(mode.data))
            return tb_fail(err, TB_ERR_CONFIG, "\"use_client_oauth\" must be true, false or the name of a header");
        return true;
    }
    looker->login = tb_rest_login_new(&source->arena, sign_in, looker);
    return true;
}

static bool prepare(tb_source *source, tb_error *err)
{
    looker_source *looker = source->config;
    tb_rest_root root;
    if (!tb_rest_root_parse(&source->arena, "base_url", looker->base_url, &root, err) ||
        !choose_credentials(source, err))
        return false;
    looker->base_url = root.whole;
    looker->api_root = tb_format(&source->arena, "%s/api/4.0", root.whole).data;
    looker->google = tb_rest_identity_new(&source->arena, (tb_google_options){0}, looker->quota_project);
    if (!looker->verifies_tls)
        tb_log(TB_WARN, "source \"%s\" does not verify TLS certificates, so its traffic can be intercepted",
               source->name);
    return true;
}

static void *open_client(tb_source *source, const tb_stop *stop, tb_error *err)
{
    (void)stop;
    const looker_source *looker = source->config;
    return tb_http_client_new(&(tb_http_client_options){.skip_tls_verification = !looker->verifies_tls}, err);
}

static bool reach(void *connection, tb_call *call, tb_rest_target target, tb_rest_access *access, tb_error *err)
{
    (void)err;
    const looker_source *looker = call->source->config;
    if (target.service.len) { /* Google gets no Looker token, and a connection that `verify_ssl` does not weaken */
        access->client.caller_token = (tb_str){0};
        access->client.identity = looker->google;
        access->root = tb_google_regional_root(call->arena, target.service.data, target.region);
        return true;
    }
    access->root = looker->api_root;
    access->client.http = connection;
    access->client.timeout = looker->timeout.nanoseconds;
    if (looker->login)
        tb_rest_use_login(&access->client, looker->login);
    return true;
}

static bool ping(void *connection, tb_call *call, tb_error *err)
{
    if (call->source->caller_token_header) /* there is no token to ask with */
        return true;
    tb_rest_access access;
    if (!tb_call_reach(connection, call, (tb_rest_target){0}, &access, err))
        return false;
    tb_rest_request request = {.url = tb_format(call->arena, "%s/user?fields=id", access.root).data};
    return tb_rest_send(&access.client, call->arena, &request, &(tb_rest_reply){0}, err);
}

/* keep_workspace(id): the one that the next session is to start in. */
bool tb_looker_keep_workspace(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    looker_source *looker = tb_evaluation_call(evaluation)->source->config;
    looker->in_dev_mode = tb_str_is(tb_as_str(&args[0]), "dev");
    *out = args[0];
    return true;
}

/* credentials(): what Google's agent reaches the instance with, as {token} or {id, secret}. */
bool tb_looker_credentials(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    (void)args;
    const tb_call *call = tb_evaluation_call(evaluation);
    const looker_source *looker = call->source->config;
    *out = tb_object();
    if (!looker->login) {
        tb_object_add(evaluation->arena, out, "token", tb_string(call->caller_token));
        return true;
    }
    const char *secret;
    if (!tb_secret_read(&looker->client_secret, evaluation->arena, &secret, evaluation->err))
        return false;
    tb_object_add(evaluation->arena, out, "id", tb_string(tb_str_of(looker->client_id)));
    tb_object_add(evaluation->arena, out, "secret", tb_string(tb_str_of(secret)));
    return true;
}

static const tb_engine engine = {
    .type = "looker",
    .fields = fields,
    .config_size = sizeof(looker_source),
    .enforces = TB_ENFORCES_BLOCKED | TB_ENFORCES_CONFIRM,
    .default_max_connections = 32,
    .prepare = prepare,
    .connect = open_client,
    .verify = ping,
    .ping = ping,
    .rest = &(const tb_rest_verbs){.reach = reach, .functions = tb_looker_functions},
    .close = tb_rest_close,
};

static const tb_engine *const engines[] = {&engine, NULL};
static const tb_tool_type *const tool_types[] = {NULL};

const tb_driver tb_looker_driver = {engines, tool_types};
