/* Lends a link to a library that insists on opening a socket of its own. The library connects to a loopback port, and a
 * thread carries the bytes between that socket and the link. The port admits that one socket and then closes, so no
 * other process of the machine can use the link.
 *
 * It is TCP rather than a Unix socket because MySQL's clients take those for secure, and then sign in differently. */
#pragma once

#include "net/link.h"

#define TB_RELAY_HOST "127.0.0.1"

typedef struct tb_relay tb_relay;

/* Owns the link from here on, also if it fails and gives NULL. */
tb_relay *tb_relay_open(tb_link *link, tb_error *err);
int tb_relay_port(const tb_relay *relay);

/* Starts carrying bytes, once `client` has connected to the port. Later calls do nothing. */
bool tb_relay_admit(tb_relay *relay, int client, tb_deadline deadline, tb_error *err);

/* The same for a library that talks before it tells its socket, and so from another thread than the library's. `greet`
 * gets each connection in turn, until it is true of one because that knows a secret. */
typedef bool tb_relay_greeter(void *context, tb_link *local, tb_deadline deadline, tb_error *err);
bool tb_relay_admit_by_greeting(tb_relay *relay, tb_relay_greeter *greet, void *context, tb_deadline deadline,
                                tb_error *err);

/* After the library has closed its socket. Takes NULL. */
void tb_relay_close(tb_relay *relay);
