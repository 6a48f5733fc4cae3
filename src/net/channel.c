#include "net/channel.h"

#include "base/system.h"
#include "build_info.h"
#include "os/file.h"
#include "os/socket.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#define PLAIN_HTTP_REPLY "HTTP/1.0 400 Bad Request\r\nContent-Length: 24\r\n\r\nThis port serves HTTPS.\n"

static void free_tls(void *tls)
{
    SSL_CTX_free(tls);
}

static bool load_identity(tb_tls *tls, const char *certificate_path, const char *key_path, tb_error *err)
{
    ERR_clear_error();
    SSL_CTX_set_default_passwd_cb_userdata(tls, ""); /* an encrypted key fails instead of prompting */
    if (SSL_CTX_use_certificate_chain_file(tls, certificate_path) != 1)
        return tb_fail(err, TB_ERR_CONFIG, "unable to load the TLS certificate \"%s\": %s", certificate_path,
                       tb_tls_problem());
    if (SSL_CTX_use_PrivateKey_file(tls, key_path, SSL_FILETYPE_PEM) != 1 || SSL_CTX_check_private_key(tls) != 1)
        return tb_fail(err, TB_ERR_CONFIG, "unable to load the TLS key \"%s\": %s", key_path, tb_tls_problem());
    return true;
}

tb_tls *tb_tls_new(tb_arena *arena, const char *certificate_path, const char *key_path, tb_error *err)
{
    if (!tb_library_load(TB_LIBRARY_SSL, err))
        return NULL;
    tb_tls *tls = tb_must(SSL_CTX_new(TLS_server_method()));
    tb_arena_defer(arena, free_tls, tls);
    SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
    SSL_CTX_set_options(tls, SSL_OP_NO_RENEGOTIATION | SSL_OP_CIPHER_SERVER_PREFERENCE);
    SSL_CTX_set_mode(tls,
                     SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_session_cache_mode(tls, SSL_SESS_CACHE_OFF); /* tickets resume sessions without memory of ours */
    return load_identity(tls, certificate_path, key_path, err) ? tls : NULL;
}

tb_channel tb_channel_open(int fd, tb_tls *tls)
{
    tb_channel channel = {.fd = fd};
    if (tls) {
        channel.tls = tb_must(SSL_new(tls));
        SSL_set_fd(channel.tls, fd);
        SSL_set_accept_state(channel.tls);
    }
    return channel;
}

static void end_tls(tb_channel *channel)
{
    if (!channel->tls)
        return;
    SSL_shutdown(channel->tls);
    ERR_clear_error();
    SSL_free(channel->tls);
    channel->tls = NULL;
}

void tb_channel_end_output(tb_channel *channel)
{
    end_tls(channel);
    tb_socket_end_output(channel->fd);
}

void tb_channel_close(tb_channel *channel)
{
    end_tls(channel);
    tb_socket_close(channel->fd);
}

/* Without renegotiation a write never waits for input, and a handshake fits a fresh socket's buffer. */
static ssize_t outcome(tb_channel *channel, tb_progress made, short not_ready)
{
    if (made.moved || made.awaits == not_ready)
        return (ssize_t)made.moved;
    if (ERR_GET_REASON(made.tls_error) == SSL_R_HTTP_REQUEST)
        tb_socket_send(channel->fd, PLAIN_HTTP_REPLY, strlen(PLAIN_HTTP_REPLY));
    if (channel->tls)
        SSL_set_quiet_shutdown(channel->tls, 1);
    return -1;
}

static ssize_t plain_outcome(tb_channel *channel, ssize_t sent)
{
    return outcome(channel, tb_socket_progress(sent, POLLOUT), POLLOUT);
}

ssize_t tb_channel_read(tb_channel *channel, char *out, size_t size)
{
    return outcome(channel, tb_stream_read(*channel, out, size), POLLIN);
}

static ssize_t write_run(tb_channel *channel, const char *data, size_t len)
{
    return outcome(channel, tb_stream_write(*channel, data, len), POLLOUT);
}

static ssize_t write_joined(tb_channel *channel, const tb_str *runs, size_t count)
{
    char joined[TB_TLS_RECORD_SIZE];
    size_t len = 0;
    for (size_t i = 0; i < count; i++) {
        size_t taken = TB_MIN(runs[i].len, sizeof joined - len);
        if (taken)
            memcpy(joined + len, runs[i].data, taken);
        len += taken;
    }
    return write_run(channel, joined, len);
}

ssize_t tb_channel_write(tb_channel *channel, const tb_str *runs, size_t count)
{
    struct iovec vectors[TB_CHANNEL_MAX_RUNS];
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        vectors[i] = (struct iovec){(void *)runs[i].data, runs[i].len};
        total += runs[i].len;
    }
    /* Joining a little text here costs less than the kernel's walk over several vectors. */
    if (channel->tls || total <= TB_TLS_RECORD_SIZE)
        return write_joined(channel, runs, count);
    return plain_outcome(channel, tb_socket_send_pieces(channel->fd, vectors, count, false));
}

ssize_t tb_channel_write_file(tb_channel *channel, int fd, size_t offset, size_t size)
{
    if (!channel->tls)
        return plain_outcome(channel, tb_socket_send_file(channel->fd, fd, offset, size));
    char record[TB_TLS_RECORD_SIZE];
    ssize_t got = tb_file_read_at(fd, record, TB_MIN(size, sizeof record), offset);
    return got > 0 ? write_run(channel, record, (size_t)got) : -1;
}

ssize_t tb_channel_write_mirrored(tb_channel *channel, const tb_str lead[2], int fd, size_t size)
{
    struct iovec vectors[] = {{(void *)lead[0].data, lead[0].len}, {(void *)lead[1].data, lead[1].len}};
    ssize_t led = plain_outcome(channel, tb_socket_send_pieces(channel->fd, vectors, TB_COUNT(vectors), true));
    if (led != (ssize_t)(lead[0].len + lead[1].len))
        return led;
    ssize_t rest = tb_channel_write_file(channel, fd, 0, size);
    return led + TB_MAX(rest, 0); /* the next write finds a failure again */
}
