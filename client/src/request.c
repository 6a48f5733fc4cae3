#include "request.h"

#include "base/encoding.h"
#include "base/json.h"
#include "reply.h"

#include <stdlib.h>

#define META "io.modelcontextprotocol/"

typedef struct {
    tbc_request *request;
    int64_t deadline;
    const tbc_version *version;
    const char *session_id;
    unsigned refused_versions;
} attempt;

static const tbc_reply failed = {.outcome = TBC_FAILED};

bool tbc_request_add_header(tbc_request *request, const tbx_value *given, tbc_role role)
{
    const tb_value *value = tbc_resolve(request->arena, given, role, request->err);
    if (!value)
        return false;
    const char *name = role == TBC_TOKEN ? tbc_token_header(request->arena, given->name) : given->name;
    TB_PUSH(request->arena, &request->headers, (tb_pair){name, value->text});
    tb_redactor_add_secret(&request->secrets, request->arena, value);
    return true;
}

static bool fits(const tbc_request *request, const tbc_version *version)
{
    if (version->is_modern || !request->needs_modern)
        return true;
    return tbc_fail(request->err, TBX_VERSION,
                    "tool '%s' has secure parameters, which protocol version %s cannot carry", request->tool_name,
                    version->name);
}

static const char *url_of(const tbc_request *request, const char *toolset)
{
    tb_buf url = tb_buf_new(request->arena, TB_NO_LIMIT);
    tb_buf_add_text(&url, request->client->base_url);
    if (toolset && !tb_str_ends(tb_buf_str(&url), "/"))
        tb_buf_add_char(&url, '/');
    tb_buf_add_url(&url, tb_str_of(toolset), TB_URL_PATH);
    tb_buf_add_text(&url, request->client->query);
    return tb_buf_str(&url).data;
}

/* MCP sends in base64 a name that a header cannot hold as it is. */
static tb_str name_for_header(tb_arena *arena, tb_str name)
{
    bool plain = !tb_str_starts(name, "=?base64?") && tb_str_trim(name).len == name.len;
    for (size_t i = 0; i < name.len; i++)
        plain = plain && name.data[i] >= ' ' && name.data[i] <= '~';
    if (plain)
        return name;
    tb_buf encoded = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&encoded, "=?base64?");
    tb_buf_add_base64(&encoded, name, TB_BASE64);
    tb_buf_add_text(&encoded, "?=");
    return tb_buf_str(&encoded);
}

static tb_pairs headers_of(const attempt *self, const char *method)
{
    const tbc_request *request = self->request;
    tb_arena *arena = request->arena;
    tb_pairs headers = {0};
    TB_EACH (header, request->headers)
        TB_PUSH(arena, &headers, *header);
    if (!tb_pairs_get_nocase(headers, "Accept").data)
        TB_PUSH(arena, &headers, (tb_pair){"Accept", TB_STR("application/json")});
    if (self->version->has_version_header)
        TB_PUSH(arena, &headers, (tb_pair){"MCP-Protocol-Version", tb_str_of(self->version->name)});
    if (self->session_id)
        TB_PUSH(arena, &headers, (tb_pair){"Mcp-Session-Id", tb_str_of(self->session_id)});
    if (self->version->is_modern)
        TB_PUSH(arena, &headers, (tb_pair){"Mcp-Method", tb_str_of(method)});
    if (self->version->is_modern && request->tool_name)
        TB_PUSH(arena, &headers, (tb_pair){"Mcp-Name", name_for_header(arena, tb_str_of(request->tool_name))});
    return headers;
}

static void write_params(tb_buf *body, const attempt *self, const tbc_question *question)
{
    const tbx_client *client = self->request->client;
    if (question->is_initialize)
        tb_json_writef(body, "\"protocolVersion\":%s,\"capabilities\":{},\"clientInfo\":{\"name\":%s,\"version\":%s}",
                       self->version->name, client->name, client->software_version);
    if (question->is_initialize || !question->id)
        return;
    if (self->version->is_modern)
        tb_json_writef(body,
                       "\"_meta\":{\"" META "protocolVersion\":%s,\"" META "clientInfo\":{\"name\":%s,\"version\":%s},"
                       "\"" META "clientCapabilities\":{\"extensions\":{\"com.google.cloud/toolbox.v1\":{}}}}",
                       self->version->name, client->name, client->software_version);
    TB_EACH (member, self->request->params.object) {
        tb_json_separate(body);
        tb_json_writef(body, "%s:%p", member->key.data, (const void *)&member->value);
    }
}

static tb_str body_of(const attempt *self, const char *method, const tbc_question *question)
{
    tb_buf body = tb_buf_new(self->request->arena, TB_NO_LIMIT);
    tb_buf_add_text(&body, "{\"jsonrpc\":\"2.0\",");
    if (question->id)
        tb_json_writef(&body, "\"id\":%lld,", (long long)question->id);
    tb_json_writef(&body, "\"method\":%s,\"params\":{", method);
    write_params(&body, self, question);
    tb_buf_add_text(&body, "}}");
    return tb_buf_str(&body);
}

static bool time_is_up(const attempt *self)
{
    return tbc_fail(self->request->err, TBX_NETWORK, "the request timed out after %s",
                    tb_duration_text(self->request->arena, (tb_duration){self->request->client->timeout}));
}

static bool post(const attempt *self, tb_fetch *fetch, tb_fetched *answer)
{
    const tbc_request *request = self->request;
    fetch->content_type = "application/json";
    fetch->max_bytes = request->client->max_response_bytes;
    fetch->timeout = self->deadline - tb_now();
    if (fetch->timeout <= 0)
        return time_is_up(self);
    tb_error cause = {.arena = request->arena};
    bool answered = tb_http_pool_fetch(request->client->connections, request->arena, fetch, answer, &cause);
    if (answer->outcome == TB_FETCH_TIMED_OUT)
        return time_is_up(self);
    if (!answered)
        return tbc_fail(request->err, TBX_NETWORK, "%s", cause.message.data);
    return true;
}

/* The next request starts a new session, unless another thread has already. */
static void forget_session(const attempt *self)
{
    tbx_client *client = self->request->client;
    pthread_mutex_lock(&client->mutex);
    if (tb_str_is(tb_str_of(client->session_id), self->session_id))
        client->greeted = NULL;
    pthread_mutex_unlock(&client->mutex);
}

static tbc_reply round_trip(const attempt *self, const char *method, const char *toolset)
{
    tbc_request *request = self->request;
    tbc_question question = {
        .id = tb_str_starts(tb_str_of(method), "notifications/") ? 0 : ++request->client->last_id,
        .is_initialize = strcmp(method, "initialize") == 0,
        .is_call = strcmp(method, "tools/call") == 0,
        .version = self->version,
        .secrets = &request->secrets,
    };
    tb_fetch fetch = {
        .url = url_of(request, toolset), .headers = headers_of(self, method), .body = body_of(self, method, &question)};
    fetch.repeatable = !question.is_call;
    tb_fetched answer = {0};
    if (!post(self, &fetch, &answer))
        return failed;
    if (self->session_id && answer.status == 404) /* MCP's sign of a session that has ended */
        forget_session(self);
    return tbc_reply_read(request->arena, &question, &answer, request->err);
}

static void record_greeting(const attempt *self)
{
    tbx_client *client = self->request->client;
    pthread_mutex_lock(&client->mutex);
    client->greeted = self->version;
    free(client->session_id);
    client->session_id = self->session_id ? tb_must(strdup(self->session_id)) : NULL;
    pthread_mutex_unlock(&client->mutex);
}

typedef enum { JOINED, MY_TURN, TOO_LATE } turn;

/* Takes over a handshake that is done, or else waits for the turn to do one. */
static turn await_turn(attempt *self)
{
    tbx_client *client = self->request->client;
    struct timespec deadline = {self->deadline / TB_SECOND, self->deadline % TB_SECOND};
    turn outcome = TOO_LATE;
    pthread_mutex_lock(&client->mutex);
    do {
        if (client->greeted == self->version) {
            self->session_id = tb_text_copy(self->request->arena, client->session_id);
            outcome = JOINED;
        } else if (!client->greeting) {
            client->greeting = true;
            outcome = MY_TURN;
        }
    } while (outcome == TOO_LATE && pthread_cond_timedwait(&client->greeting_ended, &client->mutex, &deadline) == 0);
    pthread_mutex_unlock(&client->mutex);
    return outcome;
}

static void end_turn(tbx_client *client)
{
    pthread_mutex_lock(&client->mutex);
    client->greeting = false;
    pthread_cond_broadcast(&client->greeting_ended);
    pthread_mutex_unlock(&client->mutex);
}

static tbc_reply shake_hands(attempt *self)
{
    turn outcome = await_turn(self);
    if (outcome == JOINED)
        return (tbc_reply){.outcome = TBC_ANSWERED};
    if (outcome == TOO_LATE) {
        time_is_up(self);
        return failed;
    }
    tbc_reply reply = round_trip(self, "initialize", NULL);
    self->session_id = reply.session_id;
    if (reply.outcome == TBC_ANSWERED)
        reply = round_trip(self, "notifications/initialized", NULL);
    if (reply.outcome == TBC_ANSWERED)
        record_greeting(self);
    end_turn(self->request->client);
    return reply;
}

static tbc_reply try_version(attempt *self)
{
    const tbc_request *request = self->request;
    self->session_id = NULL;
    if (!fits(request, self->version))
        return failed;
    if (!self->version->is_modern) {
        tbc_reply greeting = shake_hands(self);
        if (greeting.outcome != TBC_ANSWERED)
            return greeting;
    }
    tbc_reply reply = round_trip(self, request->method, request->toolset);
    /* Only an answer moves the client, so that a server's bad moment does not leave it on an old version. */
    if (reply.outcome == TBC_ANSWERED && self->refused_versions)
        request->client->version = self->version;
    return reply;
}

/* No version is tried twice, so a server cannot keep the client going round. */
static bool change_version(attempt *self, unsigned offered)
{
    const tbc_request *request = self->request;
    unsigned allowed = request->client->allowed_versions;
    const tbc_version *next = tbc_newest_version(offered & allowed);
    self->refused_versions |= tbc_version_bit(self->version);
    if (!next)
        return tbc_fail(request->err, TBX_VERSION,
                        "No mutually supported protocol version: the server refused %s, and this client allows %s",
                        self->version->name, tbc_versions_text(request->arena, allowed));
    if (self->refused_versions & tbc_version_bit(next))
        return tbc_fail(request->err, TBX_VERSION, "the server asks for protocol version %s, which it has refused",
                        next->name);
    self->version = next;
    return true;
}

const tb_value *tbc_request_send(tbc_request *request)
{
    TB_EACH (header, request->client->headers)
        if (!tbc_request_add_header(request, header, TBC_HEADER))
            return NULL;
    attempt self = {request, tb_now() + request->client->timeout, .version = request->client->version};
    tbc_reply reply;
    do {
        reply = try_version(&self);
    } while (reply.outcome == TBC_OTHER_VERSION && change_version(&self, reply.versions));
    return reply.outcome == TBC_ANSWERED ? reply.result : NULL;
}
