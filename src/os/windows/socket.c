/* A SOCKET is a kernel handle, of which only 32 bits count, so it fits an int. OpenSSL relies on the same. */
#include "os/socket.h"

#include "os/file.h"
#include "os/windows/errors.h"

#include <errno.h>
#include <event2/util.h>

enum { MOST_PIECES = 16, PIECE_SIZE = 1 << 16, SEVER_CHECK_MS = 250 };

/* Winsock takes a whole send into the kernel's memory, whatever its size, if there is room for any of it. */
enum { LARGEST_SEND = 1 << 20 };

static int outcome(int result)
{
    if (result < 0)
        tb_note_last_error();
    return result;
}

static int finish_creating(SOCKET made)
{
    int fd = outcome((int)made);
    if (fd >= 0)
        tb_socket_set_blocking(fd, false);
    return fd;
}

int tb_socket_open(int family)
{
    return finish_creating(
        WSASocketW(family, SOCK_STREAM, 0, NULL, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT));
}

bool tb_socket_pair(int ends[2])
{
    evutil_socket_t made[2];
    if (outcome(evutil_socketpair(AF_INET, SOCK_STREAM, 0, made)) != 0)
        return false;
    for (int i = 0; i < 2; i++) {
        ends[i] = finish_creating((SOCKET)made[i]);
        tb_socket_set_option(ends[i], IPPROTO_TCP, TCP_NODELAY, 1);
    }
    return true;
}

int tb_socket_duplicate(int fd)
{
    WSAPROTOCOL_INFOW description;
    if (outcome(WSADuplicateSocketW((SOCKET)fd, GetCurrentProcessId(), &description)) != 0)
        return -1;
    return outcome((int)WSASocketW(FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, &description, 0,
                                   WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT));
}

void tb_socket_close(int fd)
{
    if (fd >= 0)
        closesocket((SOCKET)fd);
}

bool tb_socket_listen(int fd, const struct sockaddr *address, socklen_t size, int backlog)
{
    /* Here SO_REUSEADDR would share the port with a running server, and without this another could take it over. */
    tb_socket_set_option(fd, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, 1);
    if (outcome(bind((SOCKET)fd, address, size)) != 0)
        return false;
    return outcome(listen((SOCKET)fd, backlog)) == 0;
}

int tb_socket_accept(int listener, struct sockaddr *peer, socklen_t size)
{
    return finish_creating(accept((SOCKET)listener, peer, peer ? &size : NULL));
}

int tb_socket_connect(int fd, const struct sockaddr *address, socklen_t size)
{
    if (outcome(connect((SOCKET)fd, address, size)) == 0)
        return 0;
    return errno == EAGAIN ? EINPROGRESS : errno;
}

int tb_socket_connect_result(int fd)
{
    int cause = 0;
    if (outcome(getsockopt((SOCKET)fd, SOL_SOCKET, SO_ERROR, (char *)&cause, &(int){sizeof cause})) != 0)
        return errno;
    return cause ? tb_errno_of((unsigned long)cause) : 0;
}

bool tb_socket_set_blocking(int fd, bool blocking)
{
    return outcome(ioctlsocket((SOCKET)fd, (long)FIONBIO, &(u_long){!blocking})) == 0;
}

bool tb_socket_set_option(int fd, int level, int name, int value)
{
    return outcome(setsockopt((SOCKET)fd, level, name, (const char *)&value, sizeof value)) == 0;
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
    (void)fd, (void)milliseconds;
}

ssize_t tb_socket_receive(int fd, void *out, size_t size)
{
    return outcome(recv((SOCKET)fd, out, (int)min(size, INT_MAX), 0));
}

ssize_t tb_socket_send(int fd, const void *bytes, size_t size)
{
    return outcome(send((SOCKET)fd, bytes, (int)min(size, LARGEST_SEND), 0));
}

ssize_t tb_socket_send_pieces(int fd, const struct iovec *pieces, size_t count, bool more_follows)
{
    (void)more_follows;
    WSABUF buffers[MOST_PIECES];
    DWORD used = 0, sent;
    for (size_t room = LARGEST_SEND; room && used < min(count, MOST_PIECES); used++) {
        buffers[used] = (WSABUF){.len = (ULONG)min(pieces[used].iov_len, room), .buf = pieces[used].iov_base};
        room -= buffers[used].len;
    }
    return outcome(WSASend((SOCKET)fd, buffers, used, &sent, 0, NULL, NULL)) == 0 ? (ssize_t)sent : -1;
}

ssize_t tb_socket_send_file(int fd, int file, size_t offset, size_t size)
{
    char piece[PIECE_SIZE];
    ssize_t got = tb_file_read_at(file, piece, min(size, sizeof piece), offset);
    return got > 0 ? tb_socket_send(fd, piece, (size_t)got) : got;
}

void tb_socket_end_output(int fd)
{
    shutdown((SOCKET)fd, SD_SEND);
}

void tb_socket_sever(int fd)
{
    shutdown((SOCKET)fd, SD_BOTH);
    CancelIoEx((HANDLE)(intptr_t)fd, NULL); /* a shutdown alone does not end a receive that is waiting */
}

static bool is_severed(SOCKET fd)
{
    return send(fd, "", 0, 0) < 0 && WSAGetLastError() == WSAESHUTDOWN;
}

int tb_poll(struct pollfd *sockets, size_t count, int milliseconds)
{
    if (!count) {
        Sleep((DWORD)milliseconds);
        return 0;
    }
    if (milliseconds >= 0)
        return outcome(WSAPoll(sockets, (ULONG)count, milliseconds));
    /* WSAPoll does not tell of a shutdown at our own end, so a wait without a limit looks for one now and then. */
    for (;;) {
        int ready = outcome(WSAPoll(sockets, (ULONG)count, SEVER_CHECK_MS));
        if (ready)
            return ready;
        for (size_t i = 0; i < count; i++) {
            if (is_severed(sockets[i].fd)) {
                sockets[i].revents = POLLHUP;
                return 1;
            }
        }
    }
}

bool tb_socket_is_quiet(int fd)
{
    return tb_poll(&(struct pollfd){.fd = (SOCKET)fd, .events = POLLIN}, 1, 0) == 0;
}

bool tb_socket_peer_hung_up(int fd)
{
    struct pollfd watched = {.fd = (SOCKET)fd, .events = POLLIN};
    return tb_poll(&watched, 1, 0) == 1 && (watched.revents & (POLLHUP | POLLERR));
}

bool tb_socket_peer_user(int fd, char *name, size_t size)
{
    (void)fd, (void)name, (void)size;
    errno = ENOSYS;
    return false;
}
