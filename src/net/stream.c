#include "net/stream.h"

#include "os/socket.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

enum { MAX_TRANSFER = 1 << 30 };

tb_progress tb_socket_progress(int64_t result, short event)
{
    if (result >= 0)
        return (tb_progress){.moved = (size_t)result};
    if (errno == EAGAIN || errno == EINTR)
        return (tb_progress){.awaits = event};
    return (tb_progress){.system_error = errno};
}

/* SSL_get_error goes by the thread's queue of errors, which every user of OpenSSL shares. What a failed request or
 * signature check left there would make a healthy connection look broken. */
static void prepare_tls_call(void)
{
    if (ERR_peek_last_error()) /* clearing walks the whole queue, even if it is empty */
        ERR_clear_error();
    errno = 0;
}

static tb_progress tls_progress(const SSL *tls, int result)
{
    if (result > 0)
        return (tb_progress){.moved = (size_t)result};
    int system_error = errno;
    int cause = SSL_get_error(tls, result);
    if (cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE)
        return (tb_progress){.awaits = cause == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT};
    tb_progress failure = {.system_error = cause == SSL_ERROR_SYSCALL ? system_error : 0,
                           .tls_error = ERR_peek_last_error()};
    ERR_clear_error(); /* the next library on this thread may not look first */
    return failure;
}

tb_progress tb_stream_read(tb_stream stream, char *out, size_t size)
{
    size = TB_MIN(size, MAX_TRANSFER);
    if (!stream.tls)
        return tb_socket_progress(tb_socket_receive(stream.fd, out, size), POLLIN);
    prepare_tls_call();
    return tls_progress(stream.tls, SSL_read(stream.tls, out, (int)size));
}

tb_progress tb_stream_write(tb_stream stream, const char *data, size_t size)
{
    size = TB_MIN(size, MAX_TRANSFER);
    if (!stream.tls)
        return tb_socket_progress(tb_socket_send(stream.fd, data, size), POLLOUT);
    prepare_tls_call();
    return tls_progress(stream.tls, SSL_write(stream.tls, data, (int)size));
}

tb_progress tb_stream_shake_hands(tb_stream stream)
{
    prepare_tls_call();
    return tls_progress(stream.tls, SSL_connect(stream.tls));
}

static const char *tls_error_text(unsigned long code)
{
    const char *reason = ERR_SYSTEM_ERROR(code) ? tb_errno_text(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    return reason ? reason : "unknown cause";
}

const char *tb_progress_problem(tb_progress failure)
{
    if (failure.tls_error)
        return tls_error_text(failure.tls_error);
    return failure.system_error ? tb_errno_text(failure.system_error) : "the server closed the connection";
}

void tb_tls_forget_errors(void)
{
    ERR_clear_error();
}

const char *tb_tls_problem(void)
{
    unsigned long code = ERR_get_error();
    ERR_clear_error();
    return tls_error_text(code);
}
