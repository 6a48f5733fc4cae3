#include "drivers/mongodb/transport.h"

#include <errno.h>

typedef struct tb_mongo_stream {
    mongoc_stream_t methods;
    tb_mongo_transport *transport;
    tb_link *link;
    struct tb_mongo_stream *next;
} stream;

static stream *own(mongoc_stream_t *methods)
{
    return TB_OWNER_OF(methods, stream, methods);
}

/* To libmongoc a negative timeout is none, and 0 asks only for what has arrived. */
static tb_deadline deadline_of(const tb_mongo_transport *transport, int32_t milliseconds)
{
    return milliseconds < 0 ? transport->deadline
                            : tb_deadline_within(transport->deadline, milliseconds * TB_MILLISECOND);
}

static ssize_t fail(stream *self)
{
    self->transport->failed = true;
    errno = ECONNABORTED;
    return -1;
}

static bool await_sockets(struct pollfd *sockets, size_t count, tb_deadline deadline)
{
    tb_arena scratch = {0};
    bool ready = tb_poll_until(sockets, count, deadline, &(tb_error){.arena = &scratch});
    tb_arena_release(&scratch);
    return ready;
}

/* A message comes in many small pieces, which are better sent as one. */
static ssize_t write_pieces(mongoc_stream_t *methods, mongoc_iovec_t *pieces, size_t count, int32_t timeout)
{
    stream *self = own(methods);
    tb_arena scratch = {0};
    tb_buf bytes = tb_buf_new(&scratch, TB_NO_LIMIT);
    for (size_t i = 0; i < count; i++)
        tb_buf_add(&bytes, (tb_str){pieces[i].iov_base, pieces[i].iov_len});
    bool ok = tb_link_write(self->link, tb_buf_str(&bytes), deadline_of(self->transport, timeout),
                            &(tb_error){.arena = &scratch});
    tb_arena_release(&scratch);
    return ok ? (ssize_t)bytes.len : fail(self);
}

static ssize_t read_pieces(mongoc_stream_t *methods, mongoc_iovec_t *pieces, size_t count, size_t least,
                           int32_t timeout)
{
    stream *self = own(methods);
    tb_arena scratch = {0};
    tb_error err = {.arena = &scratch};
    /* The monitor reads with no timeout of its own once a socket is readable, but a TLS record may be incomplete. */
    tb_deadline deadline = deadline_of(self->transport, timeout ? timeout : MONGOC_DEFAULT_CONNECTTIMEOUTMS);
    size_t total = 0;
    least = TB_MAX(least, 1);
    for (size_t i = 0; i < count; i++)
        for (size_t filled = 0; filled < pieces[i].iov_len && total < least && !err.kind;) {
            size_t got = tb_link_read(self->link, (char *)pieces[i].iov_base + filled, pieces[i].iov_len - filled,
                                      deadline, &err);
            filled += got;
            total += got;
        }
    tb_arena_release(&scratch);
    return err.kind ? fail(self) : (ssize_t)total;
}

static ssize_t poll_streams(mongoc_stream_poll_t *streams, size_t count, int32_t timeout)
{
    struct pollfd *sockets = tb_must(calloc(count, sizeof *sockets));
    const tb_mongo_transport *transport = own(streams[0].stream)->transport;
    bool has_buffered = false;
    for (size_t i = 0; i < count; i++) {
        sockets[i] = (struct pollfd){tb_link_stream(own(streams[i].stream)->link).fd, (short)streams[i].events, 0};
        has_buffered |= tb_link_has_buffered(own(streams[i].stream)->link);
    }
    await_sockets(sockets, count, deadline_of(transport, has_buffered ? 0 : timeout));
    bool given_up = tb_deadline_passed(transport->deadline);
    ssize_t ready = 0;
    for (size_t i = 0; i < count; i++) {
        streams[i].revents =
            given_up ? POLLERR : sockets[i].revents | (tb_link_has_buffered(own(streams[i].stream)->link) ? POLLIN : 0);
        ready += streams[i].revents != 0;
    }
    free(sockets);
    return ready;
}

static bool check_closed(mongoc_stream_t *methods)
{
    return !tb_link_is_quiet(own(methods)->link);
}

/* Nothing is buffered, and the link closes with the stream. */
static int nothing_to_do(mongoc_stream_t *methods)
{
    (void)methods;
    return 0;
}

static void destroy(mongoc_stream_t *methods)
{
    stream *self = own(methods);
    stream **place = &self->transport->streams;
    while (*place != self)
        place = &(*place)->next;
    *place = self->next;
    self->transport->failed = true;
    tb_link_close(self->link);
    free(self);
}

static tb_link_tls tls_of(const mongoc_uri_t *uri)
{
    bool insecure = mongoc_uri_get_option_as_bool(uri, MONGOC_URI_TLSINSECURE, false);
    return (tb_link_tls){
        .enabled = mongoc_uri_get_tls(uri),
        .skip_certificate_check = mongoc_uri_get_option_as_bool(uri, MONGOC_URI_TLSALLOWINVALIDCERTIFICATES, insecure),
        .skip_name_check = mongoc_uri_get_option_as_bool(uri, MONGOC_URI_TLSALLOWINVALIDHOSTNAMES, insecure),
        .roots_path = mongoc_uri_get_option_as_utf8(uri, MONGOC_URI_TLSCAFILE, NULL),
        .identity_path = mongoc_uri_get_option_as_utf8(uri, MONGOC_URI_TLSCERTIFICATEKEYFILE, NULL),
        .identity_password = mongoc_uri_get_option_as_utf8(uri, MONGOC_URI_TLSCERTIFICATEKEYFILEPASSWORD, NULL),
    };
}

static mongoc_stream_t *open_stream(const mongoc_uri_t *uri, const mongoc_host_list_t *host, void *context,
                                    bson_error_t *error)
{
    tb_mongo_transport *transport = context;
    tb_arena scratch = {0};
    tb_error err = {.arena = &scratch};
    tb_link_tls tls = tls_of(uri);
    int32_t timeout = mongoc_uri_get_option_as_int32(uri, MONGOC_URI_CONNECTTIMEOUTMS, MONGOC_DEFAULT_CONNECTTIMEOUTMS);
    tb_link *link = tb_link_open(host->host, host->port, &tls, deadline_of(transport, timeout), &err);
    if (!link)
        bson_set_error(error, MONGOC_ERROR_STREAM, MONGOC_ERROR_STREAM_CONNECT, "%.*s", TB_STR_ARG(err.message));
    tb_arena_release(&scratch);
    transport->failed |= !link;
    if (!link)
        return NULL;
    stream *self = tb_must(malloc(sizeof *self));
    *self = (stream){.methods = {.destroy = destroy,
                                 .close = nothing_to_do,
                                 .flush = nothing_to_do,
                                 .writev = write_pieces,
                                 .readv = read_pieces,
                                 .check_closed = check_closed,
                                 .poll = poll_streams},
                     .transport = transport,
                     .link = link,
                     .next = transport->streams};
    transport->streams = self;
    return &self->methods;
}

void tb_mongo_transport_attach(tb_mongo_transport *transport, mongoc_client_t *client)
{
    mongoc_client_set_stream_initiator(client, open_stream, transport);
}

bool tb_mongo_transport_is_sound(const tb_mongo_transport *transport)
{
    for (const stream *each = transport->streams; each; each = each->next)
        if (!tb_link_is_quiet(each->link))
            return false;
    return !transport->failed;
}
