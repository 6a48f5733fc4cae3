/* Stream sockets. Include this instead of the system's headers: it also brings the address types, struct pollfd,
 * getaddrinfo, inet_pton and the like, which are the same everywhere.
 *
 * A socket is an int, but on Windows it is no file descriptor: never give it to close, read, write or fcntl.
 * A failure is -1 or false, with a POSIX code in errno. Sockets made here do not block, and raise no SIGPIPE. */
#pragma once

#include "os/libc.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#ifdef TB_OS_WINDOWS
#include "os/windows/winsock.h"
#else
#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>
#endif

int tb_socket_open(int family);
bool tb_socket_pair(int ends[2]);
int tb_socket_duplicate(int fd);
void tb_socket_close(int fd); /* takes -1, and leaves errno alone */

/* Binds too. The port of a server that has just ended can be taken, and that of a running one cannot. */
bool tb_socket_listen(int fd, const struct sockaddr *address, socklen_t size, int backlog);
int tb_socket_accept(int listener, struct sockaddr *peer, socklen_t size); /* `peer` may be NULL */

/* 0 or an errno value. After EINPROGRESS, poll for POLLOUT and then ask tb_socket_connect_result. */
int tb_socket_connect(int fd, const struct sockaddr *address, socklen_t size);
int tb_socket_connect_result(int fd);

bool tb_socket_set_blocking(int fd, bool blocking);
bool tb_socket_set_option(int fd, int level, int name, int value);

/* Turns on keep-alive probes. A zero leaves the system's own value. */
void tb_socket_keep_alive(int fd, int idle_seconds, int interval_seconds, int count);

/* Fails the connection when data stays unacknowledged for so long. Only Linux does. */
void tb_socket_limit_unacknowledged(int fd, int milliseconds);

/* The bytes moved. EAGAIN: the socket is not ready. */
ssize_t tb_socket_receive(int fd, void *out, size_t size);
ssize_t tb_socket_send(int fd, const void *bytes, size_t size);
ssize_t tb_socket_send_pieces(int fd, const struct iovec *pieces, size_t count, bool more_follows);
ssize_t tb_socket_send_file(int fd, int file, size_t offset, size_t size);

void tb_socket_end_output(int fd);
void tb_socket_sever(int fd); /* from any thread: ends both directions, and wakes one that polls the socket */

/* As poll, for sockets only. */
int tb_poll(struct pollfd *sockets, size_t count, int milliseconds);

/* Neither blocks. Quiet: open, with nothing to read. A hang-up is seen even behind bytes that are still unread. */
bool tb_socket_is_quiet(int fd);
bool tb_socket_peer_hung_up(int fd);

/* The name of the user at the other end of a Unix socket. */
bool tb_socket_peer_user(int fd, char *name, size_t size);
