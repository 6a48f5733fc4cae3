/* One try at reading from or writing to a socket, with or without TLS. The server's channels and the clients' links
 * are both built on it, and do their own waiting. */
#pragma once

#include "base/error.h"

typedef struct {
    int fd;
    struct ssl_st *tls; /* NULL for a plain socket */
} tb_stream;

/* A try has failed if it moved no bytes and awaits no event. */
typedef struct {
    size_t moved;
    short awaits;            /* POLLIN or POLLOUT: try again after that event, a write with the same bytes */
    int system_error;        /* of a failure: errno, or 0 */
    unsigned long tls_error; /* of a failure: OpenSSL's code, or 0. With neither, the peer has closed */
} tb_progress;

static inline bool tb_progress_failed(tb_progress made)
{
    return !made.moved && !made.awaits;
}

/* These wait only if the socket is in blocking mode. */
tb_progress tb_stream_read(tb_stream stream, char *out, size_t size);
tb_progress tb_stream_write(tb_stream stream, const char *data, size_t size);

/* A client's side of the TLS handshake. `moved` is 1 once it is complete. */
tb_progress tb_stream_shake_hands(tb_stream stream);

/* The outcome of a system call that moves bytes, such as tb_socket_send_pieces. */
tb_progress tb_socket_progress(int64_t result, short event);

const char *tb_progress_problem(tb_progress failure);

/* Before a library reads or writes TLS by itself. It would take for its own what others left in the thread's queue of
 * errors, and report a healthy connection as lost. OpenSSL has to be loaded. */
void tb_tls_forget_errors(void);

/* Why this thread's last call into OpenSSL failed. It empties the thread's queue of errors. */
const char *tb_tls_problem(void);
