/* From a list of hosts to the first of their addresses that will serve. */
#pragma once

#include "net/deadline.h"

typedef struct {
    const char *name;    /* as certificates have it. One that starts with "/" or "@" is a Unix socket's */
    const char *numeric; /* an address to use in place of looking `name` up, or NULL */
    int port;
} tb_host;

typedef struct {
    const tb_host *host;
    struct sockaddr_storage socket;
    socklen_t size;
} tb_address;

static inline bool tb_is_socket_path(const char *name)
{
    return name[0] == '/' || name[0] == '@';
}

bool tb_is_numeric_address(const char *name);

/* Reads host, host:port, ::1, [::1] or [::1]:port. It takes no path of a socket, so a server cannot name one. */
bool tb_host_parse(tb_arena *arena, tb_str text, int default_port, tb_host *host);

/* Such as "10.0.0.1" or "::1"; NULL for a Unix socket. */
const char *tb_address_text(tb_arena *arena, const tb_address *address);

typedef enum {
    TB_ATTEMPT_SUCCEEDED,
    TB_ATTEMPT_FAILED, /* another address may do better */
    TB_ATTEMPT_FATAL,  /* none would, as with a wrong password */
} tb_attempt;

typedef struct {
    const tb_host *hosts;
    size_t host_count;
    bool shuffle;    /* the hosts, and the addresses of each */
    int64_t timeout; /* of each attempt, in nanoseconds. 0: the addresses of a host share what the deadline leaves */
    tb_deadline deadline;

    /* Connects and greets, since a server that has hung still accepts connections. `address` lasts for the call. */
    tb_attempt (*attempt)(void *context, const tb_address *address, tb_deadline deadline, tb_error *err);
    void *context;
} tb_failover;

/* Makes attempts in order until one succeeds. An address that stayed silent lately is tried last, so that it does
 * not use up the time of every call. The error has each attempt's reason. Only DNS cannot be stopped. */
bool tb_try_hosts(const tb_failover *failover, tb_error *err);
