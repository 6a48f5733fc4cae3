#include "drivers/redis/session.h"

#include "auth/google_credentials.h"
#include "base/json.h"
#include "base/number.h"
#include "drivers/redis/source.h"
#include "engine/reply_size.h"

enum { CONNECT_SECONDS = 10, MAX_REDIRECTS = 8, MAX_SETUP_REPLY = 16 << 20, READ_SIZE = 16 << 10 };

struct tb_redis_session {
    tb_arena arena;
    tb_source *source;
    const tb_redis_source *config;
    tb_google_credentials *credentials;
    TB_VEC(tb_link *) links; /* by node; NULL until it is needed */
    size_t node;             /* where commands go */
    tb_deadline deadline;
    const tb_call *call; /* the one whose command runs; NULL while the session opens */
    size_t sent;
    bool in_cluster, knows_slots;

    /* What the commands of the current call have left on the server. tb_redis_session_settle clears all three. */
    bool in_transaction; /* after MULTI */
    bool is_pinned;      /* the next command needs this very link, so it is neither routed nor sent on a new one */
    bool is_altered;     /* by SELECT, AUTH or their like, so the links are of no use to another call */

    char input[READ_SIZE];
};

static tb_link **current_link(tb_redis_session *session)
{
    while (session->links.count <= session->node)
        TB_PUSH(&session->arena, &session->links, NULL);
    return &session->links.items[session->node];
}

static void drop_link(tb_link **link)
{
    tb_link_close(*link);
    *link = NULL;
}

static bool fill(void *context, tb_str *bytes, tb_error *err)
{
    tb_redis_session *session = context;
    size_t len = tb_link_read(*current_link(session), session->input, sizeof session->input, session->deadline, err);
    *bytes = (tb_str){session->input, len};
    return len > 0;
}

static tb_str redact(void *context, tb_str message)
{
    const tb_call *call = ((const tb_redis_session *)context)->call;
    return call && call->redact ? call->redact(call, message) : message;
}

/* `result` is where the reply is going, or NULL for a command of the session's own. */
static bool round_trip(tb_redis_session *session, tb_arena *arena, tb_resp_command command, tb_result *result,
                       tb_resp_reply *reply, tb_error *err)
{
    tb_buf request = tb_buf_new(arena, TB_NO_LIMIT);
    tb_resp_write(&request, command);
    tb_resp_input input = {.fill = fill, .redact = redact, .context = session};
    if (result) {
        input.useful_bytes = tb_result_useful_bytes(result);
        input.reservation = &result->reservation;
    }
    size_t limit = result ? session->source->max_result_bytes : MAX_SETUP_REPLY;
    bool ok = tb_link_write(*current_link(session), tb_buf_str(&request), session->deadline, err) &&
              tb_resp_read(&input, arena, limit, reply, err);
    if (!ok || input.unread.len) /* the next reply could not be told from the rest of this one */
        drop_link(current_link(session));
    return ok;
}

/* The session's own commands. Their errors are shown only up to any quote, which may hold the password. */
static bool ask(tb_redis_session *session, tb_arena *arena, const char *const *words, tb_resp_reply *reply,
                tb_error *err)
{
    tb_resp_command command = {0};
    for (; *words; words++)
        TB_PUSH(arena, &command, tb_str_of(*words));
    *reply = (tb_resp_reply){0};
    if (!round_trip(session, arena, command, NULL, reply, err))
        return false;
    if (!*current_link(session)) {
        reply->is_error = false;
        return tb_fail(err, TB_ERR_TOOL, "the server's reply is malformed");
    }
    if (reply->is_error)
        return tb_fail(err, TB_ERR_TOOL, "%s failed: %.*s", command.items[0].data,
                       (int)strcspn(reply->text.data, "'`\""), reply->text.data);
    return true;
}

/* HELLO logs in as AUTH does, but also where the default user needs no password. A server that lacks it goes on in
 * version 2, and is taken to be what the configuration says. */
static bool log_in(tb_redis_session *session, tb_arena *arena, tb_error *err)
{
    const tb_redis_source *config = session->config;
    const char *user = !session->credentials && config->username && *config->username ? config->username : NULL;
    const char *configured;
    if (!tb_secret_read(&config->password, arena, &configured, err))
        return false;
    tb_str password = tb_str_of(configured);
    if (session->credentials && !tb_google_token(session->credentials, arena, session->deadline.stop, &password, err))
        return false;
    const char *secret = password.data ? password.data : "";
    bool has_login = password.len || user;
    const char *const *hello =
        has_login ? TB_WORDS("HELLO", "3", "AUTH", user ? user : "default", secret) : TB_WORDS("HELLO", "3");
    tb_resp_reply reply;
    if (ask(session, arena, hello, &reply, err)) {
        session->in_cluster = config->follows_cluster && tb_str_contains(reply.text, "\"mode\":\"cluster\"");
        return true;
    }
    if (!reply.is_error) /* the link has failed */
        return false;
    if (tb_str_starts(reply.text, "ERR max number of clients")) /* it has no code of its own */
        return tb_fail(err, TB_ERR_FULL, "%.*s", TB_STR_ARG(reply.text));
    session->in_cluster = config->follows_cluster;
    const char *const *auth = user ? TB_WORDS("AUTH", user, secret) : TB_WORDS("AUTH", secret);
    return ask(session, arena, has_login ? auth : TB_WORDS("PING"), &reply, err);
}

static bool learn_slots(tb_redis_session *session, tb_arena *arena, tb_error *err)
{
    tb_resp_reply reply;
    session->knows_slots = ask(session, arena, TB_WORDS("CLUSTER", "SLOTS"), &reply, err);
    if (session->knows_slots)
        tb_redis_nodes_learn(session->config->nodes, tb_json_parse_reply(arena, reply.text, err),
                             tb_redis_nodes_address(session->config->nodes, session->node).host);
    return session->knows_slots || reply.is_error; /* where it is forbidden, redirects teach the same */
}

static bool greet(tb_redis_session *session, tb_arena *arena, tb_error *err)
{
    const tb_redis_source *config = session->config;
    tb_resp_reply reply;
    if (!log_in(session, arena, err))
        return false;
    if (!session->in_cluster && tb_redis_nodes_count(config->nodes) > 1) /* or else writes would go to any of them */
        return tb_fail(err, TB_ERR_TOOL, "\"address\" lists several servers, but they are no cluster");
    const char *database = tb_format(arena, "%lld", (long long)config->database).data;
    if (config->database && !ask(session, arena, TB_WORDS("SELECT", database), &reply, err))
        return false;
    if (!session->in_cluster || session->knows_slots)
        return true;
    return learn_slots(session, arena, err);
}

/* Whether the current node has a link. One that the server has closed is dropped. */
static bool keep_link_if_sound(tb_redis_session *session)
{
    tb_link **link = current_link(session);
    if (*link && !tb_link_is_quiet(*link))
        drop_link(link);
    return *link;
}

/* The nodes to try, which are those from `first` on, and then those before it. */
typedef struct {
    tb_redis_session *session;
    const tb_host *hosts;
    size_t first, node_count;
} candidates;

static tb_attempt try_node(void *context, const tb_address *address, tb_deadline deadline, tb_error *err)
{
    const candidates *self = context;
    tb_redis_session *session = self->session;
    session->node = (self->first + (size_t)(address->host - self->hosts)) % self->node_count;
    if (keep_link_if_sound(session))
        return TB_ATTEMPT_SUCCEEDED;
    session->deadline = deadline;
    *current_link(session) = tb_link_open_address(address, &session->config->tls, deadline, err);
    if (*current_link(session) && greet(session, err->arena, err))
        return TB_ATTEMPT_SUCCEEDED;
    drop_link(current_link(session));
    return TB_ATTEMPT_FAILED;
}

static bool connect_within(tb_redis_session *session, size_t most_nodes, tb_error *err)
{
    if (keep_link_if_sound(session))
        return true;
    if (session->is_pinned)
        return tb_fail(err, TB_ERR_TOOL, "the connection was lost between two commands");
    tb_arena scratch = {0};
    size_t node_count = tb_redis_nodes_count(session->config->nodes);
    size_t count = TB_MIN(node_count, most_nodes);
    tb_host *hosts = TB_NEW_ARRAY(&scratch, tb_host, count);
    for (size_t i = 0; i < count; i++) {
        tb_redis_address address = tb_redis_nodes_address(session->config->nodes, (session->node + i) % node_count);
        hosts[i] = (tb_host){.name = address.host, .port = address.port};
    }
    candidates nodes = {session, hosts, session->node, node_count};
    tb_failover failover = {.hosts = hosts,
                            .host_count = count,
                            .timeout = CONNECT_SECONDS * TB_SECOND,
                            .deadline = session->deadline,
                            .attempt = try_node,
                            .context = &nodes};
    bool ok = tb_try_hosts(&failover, err);
    session->deadline = failover.deadline;
    if (!ok)
        session->node = nodes.first;
    tb_arena_release(&scratch);
    return ok;
}

static bool connect_node(tb_redis_session *session, tb_error *err)
{
    return connect_within(session, 1, err);
}

/* Any other node will do in place of one that is down, since it names the key's new owner. */
static bool connect_any(tb_redis_session *session, tb_error *err)
{
    return connect_within(session, TB_REDIS_MAX_NODES, err);
}

tb_redis_session *tb_redis_session_open(tb_source *source, const tb_stop *stop, tb_error *err)
{
    tb_redis_session *session = tb_alloc_owner(sizeof *session);
    session->source = source;
    session->config = source->config;
    session->deadline.stop = stop;
    if (session->config->use_iam)
        session->credentials = tb_google_credentials_new(&session->arena, (tb_google_options){0}, err);
    if ((session->credentials || !session->config->use_iam) && connect_any(session, err))
        return session;
    tb_redis_session_close(session);
    return NULL;
}

bool tb_redis_session_is_connected(const tb_redis_session *session)
{
    TB_EACH (link, session->links)
        if (*link && tb_link_is_quiet(*link))
            return true;
    return false;
}

static void drop_links(tb_redis_session *session)
{
    TB_EACH (link, session->links)
        drop_link(link);
}

void tb_redis_session_close(tb_redis_session *session)
{
    drop_links(session);
    tb_arena_release(&session->arena);
}

static bool is_any(tb_str name, const char *const *words)
{
    while (*words && !tb_str_is_nocase(name, *words))
        words++;
    return *words;
}

/* A wrong guess costs only a redirect. */
static void route(tb_redis_session *session, const tb_resp_command *commands, size_t count)
{
    for (const tb_resp_command *command = commands; command < commands + count; command++) {
        bool is_script =
            is_any(command->items[0], TB_WORDS("EVAL", "EVALSHA", "EVAL_RO", "EVALSHA_RO", "FCALL", "FCALL_RO"));
        size_t key = is_script ? 3 : 1;
        if (key < command->count) {
            tb_redis_nodes_owner(session->config->nodes, tb_resp_slot(command->items[key]), &session->node);
            return;
        }
    }
}

/* Takes "MOVED slot host:port" or "ASK slot host:port". True if the command is to be sent again, to the new node. */
static bool follow_redirect(tb_redis_session *session, tb_arena *arena, tb_str message, bool *asking)
{
    tb_redis_nodes *nodes = session->config->nodes;
    tb_redis_address address;
    tb_str slot_text;
    int64_t slot;
    *asking = tb_str_skip(&message, "ASK ");
    if ((!*asking && !tb_str_skip(&message, "MOVED ")) || !tb_str_next(&message, ' ', &slot_text) ||
        !tb_parse_int(slot_text, &slot) || !message.data || !tb_redis_address_parse(arena, message, &address))
        return false;
    if (!*address.host)
        address.host = tb_redis_nodes_address(nodes, session->node).host;
    size_t node;
    if (!tb_redis_nodes_add(nodes, address, &node))
        return false;
    if (!*asking)
        tb_redis_nodes_assign(nodes, slot, slot, node);
    if (session->is_pinned)
        return false;
    session->node = node;
    return true;
}

static void note_state(tb_redis_session *session, tb_str name)
{
    if (is_any(name, TB_WORDS("EXEC", "DISCARD")) || (!session->in_transaction && tb_str_is_nocase(name, "UNWATCH")))
        session->in_transaction = session->is_pinned = false;
    session->in_transaction |= tb_str_is_nocase(name, "MULTI");
    session->is_altered |= is_any(name, TB_WORDS("SELECT", "AUTH", "HELLO", "CLIENT", "RESET", "READONLY", "ASKING",
                                                 "MONITOR", "SUBSCRIBE", "PSUBSCRIBE", "SSUBSCRIBE", "SYNC", "PSYNC"));
    session->is_pinned |= is_any(name, TB_WORDS("MULTI", "WATCH")) || (session->is_altered && !session->in_cluster);
}

static bool connect_for_call(tb_redis_session *session, bool (*reach)(tb_redis_session *, tb_error *), tb_error *err)
{
    if (reach(session, err))
        return true;
    if (err->kind == TB_ERR_FULL) /* only the pool can wait for that */
        err->kind = TB_ERR_TOOL;
    return false;
}

bool tb_redis_session_run(tb_redis_session *session, tb_arena *arena, const tb_resp_command *commands, size_t count,
                          tb_call *call, tb_resp_reply *reply, tb_error *err)
{
    session->call = call;
    session->deadline.stop = call->stop;
    if (session->in_cluster && !session->is_pinned)
        route(session, commands, count);
    bool asking = false;
    for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
        if (!connect_for_call(session, redirects ? connect_node : connect_any, err))
            return false;
        if (asking && !ask(session, arena, TB_WORDS("ASKING"), reply, err))
            return false;
        session->sent++;
        if (!round_trip(session, arena, commands[0], &call->result, reply, err))
            return false;
        bool is_redirected = false;
        if (reply->is_error && session->in_cluster)
            is_redirected = follow_redirect(session, arena, reply->text, &asking);
        if (!is_redirected) {
            note_state(session, commands[0].items[0]);
            return true;
        }
    }
    return tb_fail(err, TB_ERR_TOOL, "stopped after %d redirects within the cluster", MAX_REDIRECTS);
}

bool tb_redis_session_stream(tb_redis_session *session, tb_resp_command command, tb_call *call, tb_redis_reading *read,
                             void *context, tb_error *err)
{
    session->call = call;
    session->deadline.stop = call->stop;
    if (!connect_for_call(session, connect_any, err))
        return false;
    tb_arena scratch = {0};
    tb_buf request = tb_buf_new(&scratch, TB_NO_LIMIT);
    tb_resp_write(&request, command);
    session->sent++;
    bool is_sent = tb_link_write(*current_link(session), tb_buf_str(&request), session->deadline, err);
    tb_arena_release(&scratch);
    tb_resp_input input = {.fill = fill, .context = session};
    bool ok = is_sent && read(context, &input, err);
    if (!ok || input.unread.len)
        drop_link(current_link(session));
    return ok;
}

size_t tb_redis_session_sent(const tb_redis_session *session)
{
    return session->sent;
}

bool tb_redis_session_settle(tb_redis_session *session)
{
    bool complete = !session->in_transaction;
    if (session->is_altered || session->is_pinned)
        drop_links(session);
    session->is_altered = session->is_pinned = session->in_transaction = false;
    return complete;
}
