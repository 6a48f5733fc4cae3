#include "net/address.h"

#include "base/number.h"
#include "base/system.h"

#include <pthread.h>
#include <stdio.h>

enum { SILENT_SLOTS = 32 };

#define SILENCE_MEMORY (30 * TB_SECOND)

/* An attempt that is stopped sooner than this says nothing about the server. */
#define LEAST_SILENCE (200 * TB_MILLISECOND)

typedef TB_VEC(tb_address) address_list;

bool tb_is_numeric_address(const char *name)
{
    struct in6_addr parsed;
    return inet_pton(AF_INET, name, &parsed) == 1 || inet_pton(AF_INET6, name, &parsed) == 1;
}

bool tb_host_parse(tb_arena *arena, tb_str text, int default_port, tb_host *host)
{
    tb_str name = text, port_text = text;
    if (tb_str_skip(&port_text, "[")) {
        tb_str_next(&port_text, ']', &name);
        if (!port_text.data || (port_text.len && !tb_str_skip(&port_text, ":")))
            return false;
    } else if (!tb_str_has_nul(text) && tb_is_numeric_address(tb_str_copy(arena, text).data)) {
        port_text = (tb_str){0};
    } else {
        tb_str_next(&port_text, ':', &name);
    }
    int64_t port = default_port;
    if (port_text.len && !tb_parse_int(port_text, &port))
        return false;
    for (size_t i = 0; i < name.len; i++)
        if (!tb_is_word(name.data[i]) && !memchr(".-:%", name.data[i], 4))
            return false;
    if (!name.len || name.len >= NI_MAXHOST || port < 1 || port > UINT16_MAX)
        return false;
    *host = (tb_host){.name = tb_str_copy(arena, name).data, .port = (int)port};
    return true;
}

const char *tb_address_text(tb_arena *arena, const tb_address *address)
{
    char text[128];
    if (address->socket.ss_family == AF_UNIX || getnameinfo((const struct sockaddr *)&address->socket, address->size,
                                                            text, sizeof text, NULL, 0, NI_NUMERICHOST) != 0)
        return NULL;
    return tb_text_copy(arena, text);
}

static void add_address(tb_arena *arena, address_list *list, const tb_host *host, const void *socket, size_t size)
{
    tb_address address = {.host = host, .size = (socklen_t)size};
    memcpy(&address.socket, socket, size);
    TB_PUSH(arena, list, address);
}

static bool resolve_path(tb_arena *arena, const tb_host *host, address_list *list, tb_error *err)
{
    struct sockaddr_un socket = {.sun_family = AF_UNIX};
    size_t len = strlen(host->name);
    if (len >= sizeof socket.sun_path)
        return tb_fail(err, TB_ERR_TOOL, "the socket's path is too long");
    memcpy(socket.sun_path, host->name, len);
    bool is_abstract = host->name[0] == '@'; /* such a name starts with a NUL, and its length counts */
    if (is_abstract)
        socket.sun_path[0] = '\0';
    add_address(arena, list, host, &socket, is_abstract ? offsetof(struct sockaddr_un, sun_path) + len : sizeof socket);
    return true;
}

static bool resolve(tb_arena *arena, const tb_host *host, address_list *list, tb_error *err)
{
    if (!host->numeric && tb_is_socket_path(host->name))
        return resolve_path(arena, host, list, err);
    char service[16];
    snprintf(service, sizeof service, "%d", host->port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = host->numeric ? AI_NUMERICHOST : 0};
    struct addrinfo *found;
    int code = getaddrinfo(host->numeric ? host->numeric : host->name, service, &hints, &found);
    if (code)
        return tb_fail(err, TB_ERR_TOOL, "%s", gai_strerror(code));
    for (const struct addrinfo *each = found; each; each = each->ai_next)
        add_address(arena, list, host, each->ai_addr, each->ai_addrlen);
    freeaddrinfo(found);
    return true;
}

/* The addresses that lately let an attempt run out of time, for the whole process. A slot counts until its `until`,
 * and the one that ends first makes room. Losing an entry costs one more wait, and nothing else. */
static pthread_mutex_t silent_lock = PTHREAD_MUTEX_INITIALIZER;
static struct silent_slot {
    struct sockaddr_storage socket;
    int64_t until;
} silent[SILENT_SLOTS];

static struct silent_slot *find_silent(const tb_address *address)
{
    for (struct silent_slot *slot = silent; slot < silent + SILENT_SLOTS; slot++)
        if (memcmp(&slot->socket, &address->socket, address->size) == 0)
            return slot;
    return NULL;
}

static bool was_silent(const tb_address *address)
{
    pthread_mutex_lock(&silent_lock);
    const struct silent_slot *slot = find_silent(address);
    bool is_recent = slot && tb_now() < slot->until;
    pthread_mutex_unlock(&silent_lock);
    return is_recent;
}

static void note_silence(const tb_address *address, bool is_silent)
{
    pthread_mutex_lock(&silent_lock);
    struct silent_slot *slot = find_silent(address);
    if (!slot && is_silent) {
        slot = silent;
        for (size_t i = 1; i < SILENT_SLOTS; i++)
            if (silent[i].until < slot->until)
                slot = &silent[i];
    }
    if (slot)
        *slot = (struct silent_slot){address->socket, is_silent ? tb_now() + SILENCE_MEMORY : 0};
    pthread_mutex_unlock(&silent_lock);
}

typedef struct {
    const tb_failover *failover;
    tb_arena arena;
    address_list postponed;
    tb_buf reasons;
    tb_attempt outcome;
    bool met_full_server; /* which is worth waiting for, whatever the others said */
} search;

static bool goes_on(const search *self)
{
    return self->outcome == TB_ATTEMPT_FAILED && !tb_deadline_passed(self->failover->deadline);
}

static void add_reason(search *self, const tb_host *host, const char *numeric, tb_str reason)
{
    tb_buf *text = &self->reasons;
    tb_buf_printf(text, "%s%s", text->len ? "; " : "", host->name);
    if (numeric && strcmp(numeric, host->name) != 0)
        tb_buf_printf(text, " (%s)", numeric);
    if (numeric || !tb_is_socket_path(host->name))
        tb_buf_printf(text, ":%d", host->port);
    tb_buf_printf(text, ": %.*s", TB_STR_ARG(reason));
}

/* `remaining` counts this address and those that still have to fit within the deadline. */
static void try_address(search *self, const tb_address *address, size_t remaining)
{
    const tb_failover *failover = self->failover;
    tb_deadline deadline = failover->deadline;
    if (failover->timeout)
        deadline = tb_deadline_within(deadline, failover->timeout);
    else if (deadline.at)
        deadline = tb_deadline_within(deadline, (deadline.at - tb_now()) / (int64_t)remaining);
    tb_error err = {.arena = &self->arena};
    int64_t start = tb_now();
    self->outcome = failover->attempt(failover->context, address, deadline, &err);
    if (self->outcome == TB_ATTEMPT_SUCCEEDED) {
        note_silence(address, false);
        return;
    }
    self->met_full_server |= err.kind == TB_ERR_FULL;
    if (!tb_stopped(deadline.stop) || tb_now() - start >= LEAST_SILENCE)
        note_silence(address, tb_deadline_passed(deadline));
    add_reason(self, address->host, tb_address_text(&self->arena, address), err.message);
}

/* The numbers below `count`, rising or else at random. */
static size_t *new_order(search *self, size_t count)
{
    size_t *order = TB_NEW_ARRAY(&self->arena, size_t, count);
    for (size_t i = 0; i < count; i++) {
        size_t place = i;
        if (self->failover->shuffle) {
            tb_random_bytes(&place, sizeof place);
            place %= i + 1;
        }
        order[i] = order[place];
        order[place] = i;
    }
    return order;
}

static void try_host(search *self, const tb_host *host)
{
    address_list list = {0};
    tb_error err = {.arena = &self->arena};
    if (!resolve(&self->arena, host, &list, &err))
        add_reason(self, host, host->numeric, err.message);
    const size_t *order = new_order(self, list.count);
    for (size_t i = 0; i < list.count && goes_on(self); i++) {
        const tb_address *address = &list.items[order[i]];
        if (was_silent(address))
            TB_PUSH(&self->arena, &self->postponed, *address);
        else
            try_address(self, address, list.count - i + self->postponed.count);
    }
}

bool tb_try_hosts(const tb_failover *failover, tb_error *err)
{
    search self = {.failover = failover, .outcome = TB_ATTEMPT_FAILED};
    self.reasons = tb_buf_new(&self.arena, TB_NO_LIMIT);
    const size_t *order = new_order(&self, failover->host_count);
    for (size_t i = 0; i < failover->host_count && goes_on(&self); i++)
        try_host(&self, &failover->hosts[order[i]]);
    for (size_t i = 0; i < self.postponed.count && goes_on(&self); i++)
        try_address(&self, &self.postponed.items[i], self.postponed.count - i);

    bool succeeded = self.outcome == TB_ATTEMPT_SUCCEEDED;
    if (!succeeded && tb_check_running(failover->deadline, err)) {
        if (!self.reasons.len)
            add_reason(&self, failover->hosts, NULL, TB_STR("timed out waiting for the server"));
        tb_error_set(err, self.met_full_server ? TB_ERR_FULL : TB_ERR_TOOL, "unable to connect to %s",
                     tb_buf_str(&self.reasons).data);
    }
    tb_arena_release(&self.arena);
    return succeeded;
}
