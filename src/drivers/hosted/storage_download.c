/* An object's bytes on their way into a result or a file. */
#include "base/number.h"
#include "drivers/hosted/crc32c.h"
#include "drivers/hosted/local_file.h"
#include "drivers/hosted/storage.h"
#include "rest/url.h"

enum { MAX_READ_BYTES = 8 << 20, PARTIAL_CONTENT = 206 };

/* It ends a try that has stalled. One that was merely slow goes on from where it was. */
#define TRY_TIMEOUT (600 * TB_SECOND)

typedef struct {
    tb_storage_work work;
    tb_str range;          /* empty for the whole object */
    tb_local_draft *draft; /* where the bytes go; NULL for `text` */
    tb_buf text;

    tb_pairs headers; /* of the first answer */
    int status;
    uint64_t size, size_before_try;
    uint32_t crc;
    bool has_refused; /* this side ended the try */
} download;

static tb_str header(const download *d, const char *name)
{
    return tb_pairs_get_nocase(d->headers, name);
}

/* An object that is stored compressed arrives unpacked, so neither its checksum nor its offsets apply. */
static bool is_unpacked(const download *d)
{
    return tb_str_is(header(d, "x-goog-stored-content-encoding"), "gzip") ||
           tb_str_is(header(d, "Content-Encoding"), "gzip");
}

static bool fail_too_large(tb_error *err)
{
    return tb_fail(err, TB_ERR_TOOL, "that is more than %d bytes; read a smaller 'range'", MAX_READ_BYTES);
}

static bool admit_answer(download *d, const tb_fetched *head, tb_error *err)
{
    if (d->size) {
        tb_str start = tb_format(d->work.arena, "bytes %llu-", (unsigned long long)d->size);
        if (!tb_str_starts(tb_pairs_get_nocase(head->headers, "Content-Range"), start.data))
            return tb_rest_fail_malformed("it does not go on where the download broke off", err);
        return true;
    }
    d->headers = head->headers;
    d->status = head->status;
    int64_t length;
    if (!d->draft && tb_parse_int(header(d, "Content-Length"), &length) && length > MAX_READ_BYTES)
        return fail_too_large(err);
    if (d->status == PARTIAL_CONTENT && is_unpacked(d))
        return tb_fail(err, TB_ERR_TOOL, "the object is compressed, so it can only be read whole");
    return true;
}

static bool keep_piece(download *d, const tb_fetched *head, tb_str piece, tb_error *err)
{
    if (d->size == d->size_before_try && !admit_answer(d, head, err))
        return false;
    d->size += piece.len;
    d->crc = tb_crc32c(d->crc, piece);
    if (d->draft)
        return tb_local_draft_add(d->draft, piece, err);
    if (d->size > MAX_READ_BYTES)
        return fail_too_large(err);
    tb_buf_add(&d->text, piece);
    return tb_reserve(d->work.access.client.reservation, 2 * d->text.len, err); /* buffers double */
}

static bool take_piece(void *context, const tb_fetched *head, tb_str piece, tb_error *err)
{
    download *d = context;
    d->has_refused = !keep_piece(d, head, piece, err);
    return !d->has_refused;
}

/* A later try asks for the rest of the same generation, since the object may have been replaced meanwhile. */
static bool try_download(download *d, tb_rest_reply *reply)
{
    tb_arena *arena = d->work.arena;
    tb_buf url = tb_storage_object_url(&d->work);
    tb_rest_url_query(&url, "alt", TB_STR("media"));
    tb_rest_url_query(&url, "generation", header(d, "x-goog-generation"));
    tb_rest_request request = {.url = tb_buf_str(&url).data,
                               .timeout = TRY_TIMEOUT,
                               .expects = TB_REST_TEXT,
                               .take = take_piece,
                               .context = d};
    TB_PUSH(arena, &request.headers, (tb_pair){"Accept-Encoding", TB_STR("identity")});
    tb_str range = d->size ? tb_format(arena, "bytes=%llu-", (unsigned long long)d->size) : d->range;
    if (range.len)
        TB_PUSH(arena, &request.headers, (tb_pair){"Range", range});
    d->size_before_try = d->size;
    return tb_rest_send(&d->work.access.client, arena, &request, reply, d->work.err);
}

static bool can_resume(const download *d)
{
    bool has_advanced = d->size > d->size_before_try && !d->has_refused && !tb_stopped(d->work.call->stop);
    return has_advanced && !d->range.len && !is_unpacked(d) && header(d, "x-goog-generation").len;
}

static bool check_checksum(const download *d)
{
    if (d->status == PARTIAL_CONTENT || is_unpacked(d))
        return true;
    tb_str ours = tb_format(d->work.arena, "crc32c=%s", tb_storage_crc32c_text(d->work.arena, d->crc).data);
    TB_EACH (pair, d->headers) {
        bool is_checksum =
            tb_str_is_nocase(tb_str_of(pair->name), "x-goog-hash") && tb_str_contains(pair->value, "crc32c=");
        if (is_checksum && !tb_str_contains(pair->value, ours.data))
            return tb_fail(d->work.err, TB_ERR_TOOL, "the object arrived damaged: its checksum differs");
    }
    return true;
}

/* Begins the function's result. */
static bool fetch(download *d, tb_value *out)
{
    tb_rest_reply reply;
    while (!try_download(d, &reply))
        if (!can_resume(d))
            return false;
    if (!d->size)
        d->headers = reply.headers;
    *out = tb_object();
    tb_object_add(d->work.arena, out, "contentType", tb_string(tb_str_copy(d->work.arena, header(d, "Content-Type"))));
    return check_checksum(d);
}

bool tb_storage_read(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    download d = {.range = tb_as_str(&args[2]), .text = tb_buf_new(evaluation->arena, TB_NO_LIMIT)};
    if (!tb_storage_begin(evaluation, args, &d.work) || !fetch(&d, out))
        return false;
    tb_object_add(d.work.arena, out, "content", tb_string(tb_buf_str(&d.text)));
    tb_object_add(d.work.arena, out, "isRange", tb_bool(d.status == PARTIAL_CONTENT));
    return true;
}

static bool save(download *d, const char *real, bool overwrites, tb_arena *scratch, tb_value *out)
{
    d->draft = tb_local_draft_new(scratch, real, overwrites, d->work.err);
    if (!d->draft || !fetch(d, out) || !tb_local_draft_finish(d->draft, d->work.err))
        return false;
    d->work.call->result.commit = TB_COMMITTED;
    tb_object_add(d->work.arena, out, "bytes", tb_int((int64_t)d->size));
    return true;
}

bool tb_storage_download(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    download d = {0};
    if (!tb_storage_begin(evaluation, args, &d.work))
        return false;
    const char *folder = tb_expr_is_true(&args[4]) ? tb_expr_text(d.work.arena, &args[4]).data : NULL;
    char real[TB_PATH_SIZE];
    if (!tb_local_path(tb_as_str(&args[2]), d.work.source->local_roots, folder, real, d.work.err))
        return false;
    if (!tb_storage_confirm(&d.work, "save the object as a local file"))
        return false;
    tb_arena scratch = {0}; /* so that a failed draft is gone before the caller hears of it */
    bool ok = save(&d, real, tb_is_true(&args[3]), &scratch, out);
    tb_arena_release(&scratch);
    return ok;
}
