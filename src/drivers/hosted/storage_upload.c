/* A text or a file on its way into an object: in one request if it is small, and otherwise a chunk at a time. Its
 * checksum goes first, so the service refuses bytes that were damaged, or a file that changed while it was sent. */
#include "base/encoding.h"
#include "base/json.h"
#include "base/number.h"
#include "drivers/hosted/crc32c.h"
#include "drivers/hosted/local_file.h"
#include "drivers/hosted/storage.h"
#include "engine/reply_size.h"
#include "os/random.h"
#include "rest/url.h"

#include <errno.h>

enum {
    CHUNK_BYTES = 8 << 20, /* the service wants a multiple of 256 KiB */
    SNIFFED_BYTES = 512,
    RESUME_INCOMPLETE = 308,
};

typedef struct {
    tb_storage_work work;
    tb_str text; /* the content, unless there is a file */
    int fd;
    char *buffer; /* for a chunk of the file; NULL for a text */

    tb_str given_type, type;
    uint64_t size;
    uint32_t crc;
} upload;

/* Only the last chunk is short. It lasts until the next is taken. */
static bool take_chunk(const upload *u, uint64_t offset, tb_str *chunk)
{
    if (tb_stopped(u->work.call->stop))
        return tb_fail_stopped(u->work.err);
    if (!u->buffer) {
        *chunk = tb_str_slice(u->text, offset, TB_MIN(offset + CHUNK_BYTES, u->text.len));
        return true;
    }
    *chunk = (tb_str){u->buffer, 0};
    ssize_t got = 1;
    while (got > 0 && chunk->len < CHUNK_BYTES) {
        got = tb_file_read_at(u->fd, u->buffer + chunk->len, CHUNK_BYTES - chunk->len, offset + chunk->len);
        if (got < 0)
            return tb_fail(u->work.err, TB_ERR_TOOL, "the file cannot be read: %s", tb_errno_text(errno));
        chunk->len += (size_t)got;
    }
    return true;
}

static tb_str sniffed_type(tb_str content)
{
    tb_str start = tb_utf8_clip(content, SNIFFED_BYTES);
    if (!tb_utf8_is_valid(start) || tb_str_has_nul(start))
        return TB_STR("application/octet-stream");
    return TB_STR("text/plain; charset=utf-8");
}

static bool measure(upload *u)
{
    tb_str chunk = {0};
    do {
        if (!take_chunk(u, u->size, &chunk))
            return false;
        if (!u->size)
            u->type = u->given_type.len ? u->given_type : sniffed_type(chunk);
        u->size += chunk.len;
        u->crc = tb_crc32c(u->crc, chunk);
    } while (chunk.len == CHUNK_BYTES);
    return true;
}

static tb_str metadata_of(const upload *u)
{
    tb_arena *arena = u->work.arena;
    tb_value metadata = tb_object();
    tb_object_add(arena, &metadata, "bucket", tb_string(u->work.bucket));
    if (u->given_type.len)
        tb_object_add(arena, &metadata, "contentType", tb_string(u->given_type));
    tb_object_add(arena, &metadata, "crc32c", tb_string(tb_storage_crc32c_text(arena, u->crc)));
    tb_object_add(arena, &metadata, "name", tb_string(u->work.object));
    return tb_json_text(arena, &metadata);
}

static const char *url_with(const upload *u, tb_str query)
{
    tb_buf url = tb_buf_new(u->work.arena, TB_NO_LIMIT);
    tb_buf_printf(&url, "%s/upload/storage/v1", u->work.access.root);
    tb_rest_url_add(&url, "b", u->work.bucket);
    tb_buf_printf(&url, "/o?%.*s", TB_STR_ARG(query));
    return tb_buf_str(&url).data;
}

static const char *first_url(const upload *u, const char *upload_type)
{
    tb_buf query = tb_buf_new(u->work.arena, TB_NO_LIMIT);
    tb_buf_printf(&query, "uploadType=%s&name=", upload_type);
    tb_buf_add_url(&query, u->work.object, TB_URL_QUERY);
    return url_with(u, tb_buf_str(&query));
}

static bool send_whole(const upload *u, tb_rest_reply *reply)
{
    tb_arena *arena = u->work.arena;
    tb_str content = {0};
    if (!take_chunk(u, 0, &content))
        return false;
    char noise[30];
    tb_random_bytes(noise, sizeof noise);
    tb_buf digits = tb_buf_new(arena, TB_NO_LIMIT), body = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_hex(&digits, (tb_str){noise, sizeof noise});
    const char *boundary = tb_buf_str(&digits).data;
    tb_buf_printf(&body, "--%s\r\nContent-Type: application/json\r\n\r\n%s\n\r\n", boundary, metadata_of(u).data);
    tb_buf_printf(&body, "--%s\r\nContent-Type: %.*s\r\n\r\n", boundary, TB_STR_ARG(u->type));
    tb_buf_add(&body, content);
    tb_buf_printf(&body, "\r\n--%s--\r\n", boundary);
    tb_rest_request request = {.url = first_url(u, "multipart"),
                               .body = tb_buf_str(&body),
                               .content_type = tb_format(arena, "multipart/related; boundary=%s", boundary).data,
                               .retries = TB_REST_AT_MOST_ONCE};
    return tb_storage_commit(&u->work, &request, reply);
}

/* Gives the URL that takes the chunks, or NULL. Only the query is the service's, so the token goes to no other host. */
static const char *open_session(const upload *u)
{
    tb_rest_request request = {.url = first_url(u, "resumable"), .body = metadata_of(u)};
    TB_PUSH(u->work.arena, &request.headers, (tb_pair){"X-Upload-Content-Type", u->type});
    request.expects = TB_REST_TEXT;
    tb_rest_reply reply;
    if (!tb_rest_send(&u->work.access.client, u->work.arena, &request, &reply, u->work.err))
        return NULL;
    tb_str query = tb_pairs_get_nocase(reply.headers, "Location"), place;
    tb_str_next(&query, '?', &place);
    if (query.len)
        return url_with(u, query);
    tb_rest_fail_malformed("it names no place for the upload", u->work.err);
    return NULL;
}

/* The service may keep less than it was sent. It says how much. */
static bool advance(const upload *u, const tb_rest_reply *reply, uint64_t *offset)
{
    tb_str kept = tb_pairs_get_nocase(reply->headers, "Range");
    int64_t last;
    if (!tb_str_skip(&kept, "bytes=0-") || !tb_parse_int(kept, &last) || (uint64_t)last < *offset ||
        (uint64_t)last >= u->size - 1)
        return tb_rest_fail_malformed("the upload does not advance", u->work.err);
    *offset = (uint64_t)last + 1;
    return true;
}

/* A chunk may arrive twice, since the service knows it by its place. `reply` is the final one if that is a success. */
static bool send_chunk(const upload *u, const char *url, tb_arena *scratch, uint64_t *offset, tb_rest_reply *reply)
{
    tb_rest_request request = {.method = "PUT", .url = url, .content_type = "application/octet-stream"};
    if (!take_chunk(u, *offset, &request.body))
        return false;
    uint64_t end = TB_MIN(*offset + CHUNK_BYTES, u->size);
    if (request.body.len != end - *offset)
        return tb_fail(u->work.err, TB_ERR_TOOL, "the file changed while it was sent");
    tb_str range = tb_format(scratch, "bytes %llu-%llu/%llu", (unsigned long long)*offset, (unsigned long long)end - 1,
                             (unsigned long long)u->size);
    TB_PUSH(scratch, &request.headers, (tb_pair){"Content-Range", range});
    bool is_last = end == u->size;
    bool ok = is_last ? tb_storage_commit(&u->work, &request, reply)
                      : tb_rest_send(&u->work.access.client, scratch, &request, reply, u->work.err);
    if (reply->status == RESUME_INCOMPLETE) {
        u->work.call->result.commit = TB_UNCOMMITTED;
        return advance(u, reply, offset);
    }
    if (ok && !is_last) {
        u->work.call->result.commit = TB_COMMIT_UNKNOWN;
        return tb_rest_fail_malformed("the upload ended before its last chunk", u->work.err);
    }
    *offset = end;
    return ok;
}

static bool send_in_chunks(const upload *u, tb_rest_reply *reply)
{
    const char *url = open_session(u);
    bool ok = url != NULL;
    for (uint64_t offset = 0; ok && offset < u->size;) {
        tb_arena scratch = {0};
        ok = send_chunk(u, url, &scratch, &offset, reply);
        tb_arena_release(&scratch);
    }
    return ok;
}

static bool store(upload *u, tb_value *out)
{
    for (size_t i = 0; i < u->given_type.len; i++) /* it becomes a header */
        if ((unsigned char)u->given_type.data[i] < ' ')
            return tb_fail(u->work.err, TB_ERR_TOOL, "the content type has a control character");
    if (!tb_storage_confirm(&u->work, "store the object, replacing any of its name") || !measure(u))
        return false;
    tb_rest_reply reply = {0};
    bool ok = u->size < CHUNK_BYTES ? send_whole(u, &reply) : send_in_chunks(u, &reply);
    if (!ok)
        return false;
    tb_str stored_type = tb_str_copy(u->work.arena, tb_as_str(tb_get(reply.json, "contentType")));
    *out = tb_object();
    tb_object_add(u->work.arena, out, "bytes", tb_int((int64_t)u->size));
    tb_object_add(u->work.arena, out, "contentType", tb_string(stored_type));
    return true;
}

bool tb_storage_write(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    upload u = {.text = tb_as_str(&args[2]), .given_type = tb_as_str(&args[3])};
    if (!tb_storage_begin(evaluation, args, &u.work))
        return false;
    return store(&u, out);
}

bool tb_storage_upload(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    upload u = {.given_type = tb_as_str(&args[3])};
    char real[TB_PATH_SIZE];
    if (!tb_storage_begin(evaluation, args, &u.work) ||
        !tb_local_path(tb_as_str(&args[2]), u.work.source->local_roots, NULL, real, u.work.err))
        return false;
    u.fd = tb_local_open(u.work.arena, real, u.work.err);
    if (u.fd < 0 || !tb_result_make_room(&u.work.call->result, (size_t)3 * CHUNK_BYTES, u.work.err))
        return false;
    u.buffer = tb_alloc_raw(u.work.arena, CHUNK_BYTES);
    return store(&u, out);
}
