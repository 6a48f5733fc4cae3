/* A client's blocking connection over TCP, TLS or a Unix socket, which can be stopped at any point but DNS.
 * One thread uses it at a time. Failures are TB_ERR_TOOL; after one, the link is only good for closing. */
#pragma once

#include "net/address.h"
#include "net/stream.h"
#include "net/tls_client.h"

typedef struct tb_link tb_link;

/* How TCP notices a host that has vanished. A zero leaves the system's value. */
typedef struct {
    bool disabled;
    int idle_seconds, interval_seconds, count;
    int unacknowledged_milliseconds; /* TCP_USER_TIMEOUT, where the system has it */
} tb_keepalive;

/* To the first of the host's addresses that connects, and completes TLS if that is enabled. NULL on failure. */
tb_link *tb_link_open(const char *host, int port, const tb_link_tls *tls, tb_deadline deadline, tb_error *err);

/* The same for one address, within an attempt of tb_try_hosts. */
tb_link *tb_link_open_address(const tb_address *address, const tb_link_tls *tls, tb_deadline deadline, tb_error *err);

/* The steps of that, for a protocol that negotiates TLS. A NULL `keepalive` notices within half a minute. */
tb_link *tb_link_connect(const tb_address *address, const tb_keepalive *keepalive, tb_deadline deadline, tb_error *err);
bool tb_link_start_tls(tb_link *link, const char *host, const tb_link_tls *tls, tb_deadline deadline, tb_error *err);

extern const tb_keepalive tb_default_keepalive;

tb_link *tb_link_adopt(int fd);    /* takes over a connected socket that does not block */
void tb_link_close(tb_link *link); /* takes NULL */

/* Takes over a session whose handshake the caller has carried inside its own protocol. */
void tb_link_adopt_tls(tb_link *link, struct ssl_st *session);

/* Any thread, while the link is open. It does not block, and ends every wait on the link with a failure. */
void tb_link_sever(const tb_link *link);

bool tb_link_write(tb_link *link, tb_str bytes, tb_deadline deadline, tb_error *err);

/* At least one byte. 0 is a failure, which includes the end of the stream. */
size_t tb_link_read(tb_link *link, char *out, size_t size, tb_deadline deadline, tb_error *err);

/* False if the server has closed the connection, or has sent what nobody asked for. Does not block. */
bool tb_link_is_quiet(const tb_link *link);

/* For a protocol that does its own waiting. A link with buffered bytes is readable, whatever its socket says. */
tb_stream tb_link_stream(const tb_link *link);
bool tb_link_has_buffered(const tb_link *link);

/* A blocking read of the stream saves a poll on each reply, but only tb_link_sever can end it. The functions above
 * that take a deadline need a link that does not block, as a new one is. Setting the same mode again costs nothing. */
void tb_link_set_blocking(tb_link *link, bool blocks);
