#include "drivers/neo4j/wire.h"

#include "base/big_endian.h"
#include "drivers/neo4j/packstream.h"
#include "engine/reply_size.h"

enum {
    CHUNK_HEAD = 2,
    MAX_CHUNK = UINT16_MAX,
    MESSAGE_HEAD = 2, /* a structure's marker, and the tag */
    NO_FIELDS = 0xb0, /* that marker, to which the number of fields is added */
    COPIES = 2,       /* in a buffer that doubles */
    ALWAYS_SMALL = 1 << 16,
};

bool tb_bolt_write(tb_buf *out, const tb_bolt_request *request, tb_error *err)
{
    tb_arena scratch = {0};
    tb_buf message = tb_buf_new(&scratch, TB_NO_LIMIT);
    tb_buf_add_char(&message, (char)(NO_FIELDS + request->field_count));
    tb_buf_add_char(&message, (char)request->tag);
    bool ok = true;
    for (size_t i = 0; i < request->field_count && ok; i++)
        ok = tb_packstream_write(&message, &request->fields[i], err);
    for (tb_str rest = tb_buf_str(&message); rest.len;) {
        size_t size = TB_MIN(rest.len, MAX_CHUNK);
        tb_buf_add_big_endian(out, size, CHUNK_HEAD);
        tb_buf_add(out, tb_str_slice(rest, 0, size));
        rest = tb_str_from(rest, size);
    }
    tb_buf_add_big_endian(out, 0, CHUNK_HEAD);
    tb_arena_release(&scratch);
    return ok;
}

bool tb_bolt_fail_malformed(tb_error *err)
{
    return tb_fail(err, TB_ERR_TOOL, "the server's reply is malformed");
}

/* An empty chunk ends a message. Between messages it only shows that the server is there. */
static bool read_chunks(const tb_bolt_reader *reader, tb_buf *message, bool *is_dropped, tb_error *err)
{
    size_t useful = reader->result ? tb_result_useful_bytes(reader->result) : SIZE_MAX;
    for (size_t total = 0;;) {
        uint64_t size;
        if (!tb_input_read_number(reader->input, CHUNK_HEAD, &size, err))
            return false;
        if (!size && total)
            return true;
        total += size;
        if (total > reader->limit)
            return tb_fail(err, TB_ERR_TOOL, "the server's reply exceeds the limit of %zu bytes (--max-result-bytes)",
                           reader->limit);
        *is_dropped = total > useful && message->len >= MESSAGE_HEAD && message->data[1] == TB_BOLT_RECORD;
        if (reader->result && !*is_dropped && !tb_reserve(&reader->result->reservation, COPIES * total, err))
            return false;
        if (!tb_input_read(reader->input, size, *is_dropped ? NULL : message, err))
            return false;
    }
}

static tb_type body_type(tb_bolt_tag tag)
{
    return tag == TB_BOLT_RECORD ? TB_ARRAY : TB_OBJECT;
}

bool tb_bolt_read(const tb_bolt_reader *reader, tb_arena *arena, tb_bolt_reply *reply, tb_error *err)
{
    tb_buf message = tb_buf_new(arena, TB_NO_LIMIT);
    *reply = (tb_bolt_reply){0};
    if (!read_chunks(reader, &message, &reply->is_dropped, err))
        return false;
    if (message.len < MESSAGE_HEAD)
        return tb_bolt_fail_malformed(err);
    int field_count = (unsigned char)message.data[0] - NO_FIELDS;
    reply->tag = (unsigned char)message.data[1];
    if (reply->is_dropped || (reply->tag == TB_BOLT_IGNORED && !field_count))
        return true;
    bool has_body = reply->tag == TB_BOLT_SUCCESS || reply->tag == TB_BOLT_FAILURE || reply->tag == TB_BOLT_RECORD;
    if (!has_body || field_count != 1)
        return tb_bolt_fail_malformed(err);

    tb_str body = tb_str_from(tb_buf_str(&message), MESSAGE_HEAD);
    if (reader->result && body.len > ALWAYS_SMALL &&
        !tb_result_make_room(reader->result, body.len + tb_packstream_tree_size(body), err))
        return false;
    if (!tb_packstream_read(arena, body, reader->zones, &reply->body, err))
        return false;
    if (reply->body.type != body_type(reply->tag))
        return tb_bolt_fail_malformed(err);
    return true;
}
