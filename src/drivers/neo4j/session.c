#include "drivers/neo4j/session.h"

#include "base/system.h"
#include "net/http_client.h"

enum {
    CONNECT_SECONDS = 30,
    RESET_SECONDS = 5,
    LEAST_MESSAGE_LIMIT = 1 << 20, /* a summary with its warnings is no result, and has to fit under any ceiling */
    LONGEST_ROUTE_SECONDS = 3600,
};

/* A version is a 32-bit number. */
#define VERSION(major, minor) ((minor) << 8 | (major))

/* The protocol's signature, and four offers: 5.4 with the four minor versions before it, 4.4, and none twice. */
#define HANDSHAKE \
    TB_STR("\x60\x60\xb0\x17" \
           "\0\x04\x04\x05" \
           "\0\0\x04\x04" \
           "\0\0\0\0" \
           "\0\0\0\0")

bool tb_bolt_send(tb_bolt_session *session, const tb_bolt_request *requests, size_t count, tb_error *err)
{
    tb_arena scratch = {0};
    tb_buf bytes = tb_buf_new(&scratch, TB_NO_LIMIT);
    bool ok = true;
    if (!session->input.link)
        ok = tb_fail(err, TB_ERR_TOOL, "the connection is closed");
    for (size_t i = 0; i < count && ok; i++)
        ok = tb_bolt_write(&bytes, &requests[i], err);
    if (ok) {
        session->unanswered += count;
        ok = tb_link_write(session->input.link, tb_buf_str(&bytes), session->input.deadline, err);
        if (!ok)
            tb_input_close(&session->input);
    }
    tb_arena_release(&scratch);
    return ok;
}

tb_str tb_bolt_failure_code(const tb_bolt_reply *reply)
{
    return reply->tag == TB_BOLT_FAILURE ? tb_as_str(tb_get(&reply->body, "code")) : (tb_str){0};
}

bool tb_bolt_receive(tb_bolt_session *session, tb_arena *arena, tb_result *result, tb_bolt_reply *reply, tb_error *err)
{
    tb_bolt_reader reader = {.input = &session->input,
                             .zones = &session->zones,
                             .limit = TB_MAX(session->source->max_result_bytes, LEAST_MESSAGE_LIMIT),
                             .result = result};
    if (!tb_bolt_read(&reader, arena, reply, err)) {
        *reply = (tb_bolt_reply){0};
        tb_input_close(&session->input);
        return false;
    }
    if (reply->tag == TB_BOLT_RECORD)
        return true;
    session->unanswered--;
    if (reply->tag == TB_BOLT_IGNORED)
        return tb_fail(err, TB_ERR_TOOL, "the server ignored the request");
    if (reply->tag == TB_BOLT_FAILURE)
        return tb_fail(err, TB_ERR_TOOL, "Neo4jError: %.*s (%.*s)", TB_STR_ARG(tb_bolt_failure_code(reply)),
                       TB_STR_ARG(tb_as_str(tb_get(&reply->body, "message"))));
    return true;
}

bool tb_bolt_await(tb_bolt_session *session, tb_arena *arena, tb_bolt_reply *reply, tb_error *err)
{
    if (!tb_bolt_receive(session, arena, NULL, reply, err))
        return false;
    if (reply->tag == TB_BOLT_SUCCESS)
        return true;
    tb_input_close(&session->input);
    return tb_bolt_fail_malformed(err);
}

bool tb_bolt_ask(tb_bolt_session *session, tb_arena *arena, const tb_bolt_request *request, tb_bolt_reply *reply,
                 tb_error *err)
{
    *reply = (tb_bolt_reply){0};
    return tb_bolt_send(session, request, 1, err) && tb_bolt_await(session, arena, reply, err);
}

void tb_bolt_reset(tb_bolt_session *session)
{
    tb_arena scratch = {0};
    tb_error ignored = {.arena = &scratch};
    tb_deadline own_deadline = session->input.deadline;
    session->input.deadline = tb_deadline_within(own_deadline, RESET_SECONDS * TB_SECOND);
    bool is_ready = tb_bolt_send(session, &(tb_bolt_request){.tag = TB_BOLT_RESET}, 1, &ignored);
    while (session->input.link && session->unanswered) {
        tb_bolt_reply reply;
        is_ready = tb_bolt_receive(session, &scratch, NULL, &reply, &ignored);
        tb_arena_release(&scratch);
        ignored = (tb_error){.arena = &scratch};
    }
    if (!is_ready)
        tb_input_close(&session->input);
    session->input.deadline = own_deadline;
    tb_arena_release(&scratch);
}

static bool shake_hands(tb_input *input, bool *has_logon, tb_error *err)
{
    uint64_t version;
    if (!tb_link_write(input->link, HANDSHAKE, input->deadline, err) || !tb_input_read_number(input, 4, &version, err))
        return false;
    *has_logon = version != VERSION(4, 4) && version != VERSION(5, 0);
    if (version == VERSION(4, 4) || ((version & UINT8_MAX) == 5 && version <= VERSION(5, 4)))
        return true;
    return tb_fail(err, TB_ERR_TOOL, "the server speaks no version of Bolt from 4.4 to 5.4; is this its Bolt port?");
}

static tb_value greeting(const tb_neo4j_source *config, tb_arena *arena, bool has_logon)
{
    tb_value hello = tb_object(), agent = tb_object(), patches = tb_array();
    tb_bolt_put_text(arena, &hello, "user_agent", tb_user_agent());
    if (config->uri.routing.type != TB_NULL)
        tb_object_add(arena, &hello, "routing", config->uri.routing);
    tb_bolt_put_text(arena, &agent, "product", tb_user_agent());
    tb_array_add(arena, &patches, tb_string(TB_STR("utc"))); /* 4.4 then sends moments as 5 does */
    tb_object_add(arena, &hello, has_logon ? "bolt_agent" : "patch_bolt", has_logon ? agent : patches);
    return hello;
}

/* From 5.1 on the login is a message of its own. */
static bool log_in(tb_bolt_session *session, tb_arena *arena, tb_bolt_reply *reply, tb_error *err)
{
    const tb_neo4j_source *config = session->config;
    const char *password;
    bool has_logon;
    if (!tb_secret_read(&config->password, arena, &password, err) || !shake_hands(&session->input, &has_logon, err))
        return false;
    tb_bolt_request hello = {TB_BOLT_HELLO, 1, {greeting(config, arena, has_logon)}};
    tb_bolt_request logon = {TB_BOLT_LOGON, 1, {tb_object()}};
    tb_value *login = has_logon ? logon.fields : hello.fields;
    tb_bolt_put_text(arena, login, "scheme", "basic");
    tb_bolt_put_text(arena, login, "principal", config->user);
    tb_bolt_put_text(arena, login, "credentials", password);
    if (!tb_bolt_ask(session, arena, &hello, reply, err))
        return false;
    if (!has_logon)
        return true;
    return tb_bolt_ask(session, arena, &logon, reply, err);
}

/* What a search for a server has found. With `asks_for_routes`, a server counts only if it names one to use. */
typedef struct {
    tb_bolt_session *session;
    tb_arena *arena;
    bool asks_for_routes;
    tb_hosts writers;
    bool is_at_writer;
} search;

static tb_hosts servers_with_role(tb_arena *arena, const tb_value *table, const char *role)
{
    tb_hosts hosts = {0};
    const tb_value *groups = tb_get(table, "servers");
    for (size_t i = 0; tb_is(groups, TB_ARRAY) && i < groups->array.count; i++) {
        const tb_value *group = &groups->array.items[i], *addresses = tb_get(group, "addresses");
        if (!tb_str_is(tb_as_str(tb_get(group, "role")), role) || !tb_is(addresses, TB_ARRAY))
            continue;
        tb_host host;
        TB_EACH (address, addresses->array)
            if (tb_host_parse(arena, tb_as_str(address), TB_BOLT_PORT, &host))
                TB_PUSH(arena, &hosts, host);
    }
    return hosts;
}

static bool learn_routes(search *self, const tb_host *router, tb_bolt_reply *reply, tb_error *err)
{
    tb_bolt_session *session = self->session;
    tb_bolt_request route = {TB_BOLT_ROUTE, 3, {session->config->uri.routing, tb_array(), tb_object()}};
    tb_bolt_put_text(self->arena, &route.fields[2], "db", session->config->database);
    if (!tb_bolt_ask(session, self->arena, &route, reply, err))
        return false;
    const tb_value *table = tb_get(&reply->body, "rt");
    int64_t seconds = 0;
    tb_as_int(tb_get(table, "ttl"), &seconds);
    session->route_expires_at = tb_now() + TB_MAX(1, TB_MIN(seconds, LONGEST_ROUTE_SECONDS)) * TB_SECOND;
    tb_learnt_hosts_replace(session->config->routers, servers_with_role(self->arena, table, "ROUTE"));

    self->writers = servers_with_role(self->arena, table, "WRITE");
    if (!self->writers.count && session->source->is_read_only)
        self->writers = servers_with_role(self->arena, table, "READ");
    self->is_at_writer = tb_hosts_have(self->writers, router);
    if (!self->writers.count)
        return tb_fail(err, TB_ERR_TOOL, "no server takes the database's writes at the moment");
    return true;
}

static tb_attempt try_server(void *context, const tb_address *address, tb_deadline deadline, tb_error *err)
{
    search *self = context;
    tb_bolt_session *session = self->session;
    tb_bolt_reply reply = {0};
    session->unanswered = 0;
    session->input.deadline = deadline;
    session->input.link = tb_link_open_address(address, &session->config->uri.tls, deadline, err);
    if (!session->input.link)
        return TB_ATTEMPT_FAILED;
    bool ok = log_in(session, self->arena, &reply, err);
    if (ok && self->asks_for_routes)
        ok = learn_routes(self, address->host, &reply, err);
    if (ok)
        return TB_ATTEMPT_SUCCEEDED;
    tb_input_close(&session->input);
    bool is_refused = tb_str_starts(tb_bolt_failure_code(&reply), "Neo.ClientError.Security.");
    return is_refused ? TB_ATTEMPT_FATAL : TB_ATTEMPT_FAILED;
}

static bool try_servers(search *self, tb_hosts hosts, tb_deadline deadline, tb_error *err)
{
    tb_input_close(&self->session->input);
    tb_failover failover = {.hosts = hosts.items,
                            .host_count = hosts.count,
                            .timeout = CONNECT_SECONDS * TB_SECOND,
                            .deadline = deadline,
                            .attempt = try_server,
                            .context = self};
    return tb_try_hosts(&failover, err);
}

bool tb_bolt_reconnect(tb_bolt_session *session, tb_error *err)
{
    const tb_neo4j_source *config = session->config;
    tb_deadline deadline = session->input.deadline;
    tb_arena scratch = {0};
    tb_hosts first = {0};
    TB_PUSH(&scratch, &first, config->uri.host);
    tb_hosts routers = tb_learnt_hosts_get(config->routers, &scratch, first);
    TB_EACH (router, routers)
        TB_PUSH(&scratch, &first, *router);

    search self = {.session = session, .arena = &scratch, .asks_for_routes = config->uri.routing.type != TB_NULL};
    bool ok = try_servers(&self, first, deadline, err);
    if (ok && self.asks_for_routes && !self.is_at_writer) {
        self.asks_for_routes = false;
        ok = try_servers(&self, self.writers, deadline, err);
    }
    session->input.deadline = deadline;
    tb_arena_release(&scratch);
    return ok;
}

tb_bolt_session *tb_bolt_open(tb_source *source, tb_deadline deadline, tb_error *err)
{
    tb_bolt_session *session = tb_alloc_owner(sizeof *session);
    session->source = source;
    session->config = source->config;
    session->zones.arena = &session->arena;
    session->id = tb_random_uuid(&session->arena);
    session->route_expires_at = TB_NEVER;
    session->input.deadline = deadline;
    if (tb_bolt_reconnect(session, err))
        return session;
    tb_bolt_close(session);
    return NULL;
}

bool tb_bolt_is_usable(const tb_bolt_session *session)
{
    return tb_input_is_quiet(&session->input) && tb_now() < session->route_expires_at;
}

void tb_bolt_close(tb_bolt_session *session)
{
    tb_input_close(&session->input);
    tb_http_client_free(session->http);
    tb_arena_release(&session->arena);
}
