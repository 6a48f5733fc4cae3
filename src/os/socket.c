#include "os/socket.h"

#include "os/user.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#ifdef TB_OS_LINUX
#include <sys/sendfile.h>
enum { CREATION_FLAGS = SOCK_NONBLOCK | SOCK_CLOEXEC, SEND_FLAGS = MSG_NOSIGNAL, MORE_FOLLOWS = MSG_MORE };
#else
enum { CREATION_FLAGS = 0, SEND_FLAGS = MSG_NOSIGNAL, MORE_FOLLOWS = 0 };
#endif

#ifdef __APPLE__
#define TCP_KEEPIDLE TCP_KEEPALIVE
#define POLLRDHUP POLLHUP /* which macOS reports as soon as the peer stops sending */
#endif

/* Does what CREATION_FLAGS could not. */
static int finish_creating(int fd)
{
#ifndef TB_OS_LINUX
    if (fd >= 0) {
        fcntl(fd, F_SETFD, FD_CLOEXEC);
        tb_socket_set_blocking(fd, false);
    }
#endif
    return fd;
}

int tb_socket_open(int family)
{
    return finish_creating(socket(family, SOCK_STREAM | CREATION_FLAGS, 0));
}

bool tb_socket_pair(int ends[2])
{
    if (socketpair(AF_UNIX, SOCK_STREAM | CREATION_FLAGS, 0, ends) != 0)
        return false;
    finish_creating(ends[0]);
    finish_creating(ends[1]);
    return true;
}

int tb_socket_duplicate(int fd)
{
    return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

void tb_socket_close(int fd)
{
    int cause = errno;
    if (fd >= 0)
        close(fd);
    errno = cause;
}

bool tb_socket_listen(int fd, const struct sockaddr *address, socklen_t size, int backlog)
{
    tb_socket_set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
    if (bind(fd, address, size) != 0)
        return false;
    return listen(fd, backlog) == 0;
}

int tb_socket_accept(int listener, struct sockaddr *peer, socklen_t size)
{
#ifdef TB_OS_LINUX
    return accept4(listener, peer, peer ? &size : NULL, CREATION_FLAGS);
#else
    return finish_creating(accept(listener, peer, peer ? &size : NULL));
#endif
}

int tb_socket_connect(int fd, const struct sockaddr *address, socklen_t size)
{
    return connect(fd, address, size) == 0 ? 0 : errno;
}

int tb_socket_connect_result(int fd)
{
    int cause = 0;
    return getsockopt(fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause}) == 0 ? cause : errno;
}

bool tb_socket_set_blocking(int fd, bool blocking)
{
    int flags = fcntl(fd, F_GETFL);
    if (flags < 0)
        return false;
    return fcntl(fd, F_SETFL, blocking ? flags & ~O_NONBLOCK : flags | O_NONBLOCK) == 0;
}

bool tb_socket_set_option(int fd, int level, int name, int value)
{
    return setsockopt(fd, level, name, &value, sizeof value) == 0;
}

void tb_socket_keep_alive(int fd, int idle_seconds, int interval_seconds, int count)
{
    tb_socket_set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
    if (idle_seconds)
        tb_socket_set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, idle_seconds);
    if (interval_seconds)
        tb_socket_set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, interval_seconds);
    if (count)
        tb_socket_set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, count);
}

void tb_socket_limit_unacknowledged(int fd, int milliseconds)
{
#ifdef TB_OS_LINUX
    tb_socket_set_option(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, milliseconds);
#else
    (void)fd, (void)milliseconds;
#endif
}

ssize_t tb_socket_receive(int fd, void *out, size_t size)
{
    return recv(fd, out, size, 0);
}

ssize_t tb_socket_send(int fd, const void *bytes, size_t size)
{
    return send(fd, bytes, size, SEND_FLAGS);
}

ssize_t tb_socket_send_pieces(int fd, const struct iovec *pieces, size_t count, bool more_follows)
{
    struct msghdr message = {.msg_iov = (struct iovec *)pieces, .msg_iovlen = count};
    return sendmsg(fd, &message, SEND_FLAGS | (more_follows ? MORE_FOLLOWS : 0));
}

ssize_t tb_socket_send_file(int fd, int file, size_t offset, size_t size)
{
#ifdef TB_OS_LINUX
    return sendfile(fd, file, &(off_t){(off_t)offset}, size);
#else
    char piece[1 << 16];
    ssize_t got = pread(file, piece, size < sizeof piece ? size : sizeof piece, (off_t)offset);
    return got > 0 ? tb_socket_send(fd, piece, (size_t)got) : got;
#endif
}

void tb_socket_end_output(int fd)
{
    shutdown(fd, SHUT_WR);
}

void tb_socket_sever(int fd)
{
    shutdown(fd, SHUT_RDWR);
}

int tb_poll(struct pollfd *sockets, size_t count, int milliseconds)
{
    return poll(sockets, (nfds_t)count, milliseconds);
}

bool tb_socket_is_quiet(int fd)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) == 0;
}

bool tb_socket_peer_hung_up(int fd)
{
    struct pollfd watched = {.fd = fd, .events = POLLIN | POLLRDHUP};
    return poll(&watched, 1, 0) == 1 && (watched.revents & (POLLRDHUP | POLLHUP | POLLERR));
}

bool tb_socket_peer_user(int fd, char *name, size_t size)
{
#ifdef __linux__
    struct ucred peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0)
        return false;
    uid_t user = peer.uid;
#else
    uid_t user;
    if (getpeereid(fd, &user, &(gid_t){0}) != 0)
        return false;
#endif
    return tb_user_name_of(user, name, size);
}
