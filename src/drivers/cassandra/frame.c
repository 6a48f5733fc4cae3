#include "drivers/cassandra/frame.h"

#include "base/big_endian.h"

enum {
    IS_REPLY = 0x80, /* in the version's byte */
    OLDEST_VERSION = 3,
    NEWEST_VERSION = 5, /* whose head is the same, and in which a server may refuse ours */
    HAS_PAYLOAD = 0x04,
    HAS_WARNINGS = 0x08,
    MAX_KEPT_BYTES = 4 << 20,
};

void tb_cql_add_frame(tb_buf *out, int version, tb_cql_opcode opcode, tb_str body)
{
    tb_buf_add_char(out, (char)version);
    tb_buf_add_char(out, 0);                     /* no flags */
    tb_buf_add_big_endian(out, 0, TB_CQL_SHORT); /* one request at a time, so always the same stream */
    tb_buf_add_char(out, (char)opcode);
    tb_cql_add_sized(out, TB_CQL_INT, body);
}

void tb_cql_add_sized(tb_buf *out, tb_cql_width width, tb_str bytes)
{
    tb_buf_add_big_endian(out, bytes.len, width);
    tb_buf_add(out, bytes);
}

bool tb_cql_fail_malformed(tb_error *err)
{
    return tb_fail(err, TB_ERR_TOOL, "the server's reply is malformed");
}

bool tb_cql_skip_sized(tb_cql_frame *frame, tb_cql_width width, tb_error *err)
{
    int64_t size;
    return tb_cql_read_number(frame, width, &size, err) && tb_cql_read_bytes(frame, (size_t)TB_MAX(size, 0), NULL, err);
}

/* Warnings are a list of strings, and in a payload each string has bytes after it. */
static bool skip_extras(tb_cql_frame *frame, bool has_values, tb_error *err)
{
    int64_t count;
    if (!tb_cql_read_number(frame, TB_CQL_SHORT, &count, err))
        return false;
    for (; count; count--)
        if (!tb_cql_skip_sized(frame, TB_CQL_SHORT, err) || (has_values && !tb_cql_skip_sized(frame, TB_CQL_INT, err)))
            return false;
    return true;
}

bool tb_cql_frame_open(tb_input *input, tb_cql_frame *frame, tb_error *err)
{
    uint64_t version, flags, stream, opcode, size;
    if (!tb_input_read_number(input, 1, &version, err))
        return false;
    if (version < (IS_REPLY | OLDEST_VERSION) || version > (IS_REPLY | NEWEST_VERSION))
        return tb_fail(err, TB_ERR_TOOL, "the server's reply is not in CQL's native protocol, version 3 or 4");
    if (!tb_input_read_number(input, 1, &flags, err) || !tb_input_read_number(input, TB_CQL_SHORT, &stream, err) ||
        !tb_input_read_number(input, 1, &opcode, err) || !tb_input_read_number(input, TB_CQL_INT, &size, err))
        return false;
    /* We ask for no compression, tracing or events. Only an error may be meant for no request in particular. */
    if (flags & ~(uint64_t)(HAS_WARNINGS | HAS_PAYLOAD) || (stream && opcode != TB_CQL_ERROR) || size > INT32_MAX)
        return tb_cql_fail_malformed(err);
    *frame = (tb_cql_frame){.input = input, .opcode = (tb_cql_opcode)opcode, .left = size, .allowance = MAX_KEPT_BYTES};
    if (flags & HAS_WARNINGS && !skip_extras(frame, false, err))
        return false;
    if (!(flags & HAS_PAYLOAD))
        return true;
    return skip_extras(frame, true, err);
}

bool tb_cql_read_bytes(tb_cql_frame *frame, size_t size, tb_buf *out, tb_error *err)
{
    if (size > frame->left)
        return tb_cql_fail_malformed(err);
    frame->left -= size;
    return tb_input_read(frame->input, size, out, err);
}

bool tb_cql_skip_rest(tb_cql_frame *frame, tb_error *err)
{
    return tb_cql_read_bytes(frame, frame->left, NULL, err);
}

bool tb_cql_read_number(tb_cql_frame *frame, tb_cql_width width, int64_t *number, tb_error *err)
{
    uint64_t bits;
    if (width > frame->left)
        return tb_cql_fail_malformed(err);
    frame->left -= width;
    if (!tb_input_read_number(frame->input, width, &bits, err))
        return false;
    *number = width == TB_CQL_INT ? (int32_t)bits : (int64_t)bits;
    return true;
}

bool tb_cql_spend(tb_cql_frame *frame, size_t bytes, tb_error *err)
{
    if (bytes > frame->allowance)
        return tb_fail(err, TB_ERR_TOOL, "the server's reply has more than %d bytes besides its rows", MAX_KEPT_BYTES);
    frame->allowance -= bytes;
    return true;
}

bool tb_cql_read_sized(tb_cql_frame *frame, tb_cql_width width, tb_arena *arena, tb_str *bytes, tb_error *err)
{
    int64_t size;
    *bytes = (tb_str){0};
    if (!tb_cql_read_number(frame, width, &size, err))
        return false;
    if (size < 0)
        return true;
    tb_buf copy = tb_buf_new(arena, (size_t)size);
    if (!tb_cql_spend(frame, (size_t)size, err) || !tb_cql_read_bytes(frame, (size_t)size, &copy, err))
        return false;
    *bytes = size ? tb_buf_str(&copy) : TB_STR("");
    return true;
}
