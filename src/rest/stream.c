#include "rest/stream.h"

#include "rest/request.h"

/* Takes what is left of the current message off `piece`, or all of it. */
static bool read_message(tb_rest_stream *stream, tb_str *piece, tb_error *err)
{
    size_t len = 0;
    do {
        char c = piece->data[len++];
        if (!tb_json_in_string(&stream->scanner, c))
            stream->depth += (size_t)tb_json_nesting(c);
    } while (stream->depth && len < piece->len);
    tb_buf_add(&stream->message, tb_str_slice(*piece, 0, len));
    *piece = tb_str_from(*piece, len);
    if (stream->message.overflowed)
        return tb_fail(err, TB_ERR_TOOL, "a part of the reply exceeds the limit of %zu bytes", stream->message.limit);
    if (stream->depth)
        return true;
    stream->at = stream->lacks_array ? TB_STREAM_NEXT : TB_STREAM_AFTER;
    tb_str message = tb_buf_str(&stream->message);
    stream->message.len = 0;
    return stream->take(stream->context, message, err);
}

static bool read_separator(tb_rest_stream *stream, char c)
{
    if (c == '[' && stream->at == TB_STREAM_UNOPENED)
        stream->at = TB_STREAM_FIRST;
    else if (c == ',' && stream->at == TB_STREAM_AFTER)
        stream->at = TB_STREAM_NEXT;
    else if (c == ']' && (stream->at == TB_STREAM_FIRST || stream->at == TB_STREAM_AFTER))
        stream->at = TB_STREAM_CLOSED;
    else
        return tb_is_space(c);
    return true;
}

bool tb_rest_stream_add(tb_rest_stream *stream, tb_str piece, tb_error *err)
{
    while (piece.len) {
        if (piece.data[0] == '{' && stream->at == TB_STREAM_UNOPENED && stream->may_lack_array) {
            stream->lacks_array = true;
            stream->at = TB_STREAM_NEXT;
        }
        if (piece.data[0] == '{' && (stream->at == TB_STREAM_FIRST || stream->at == TB_STREAM_NEXT))
            stream->at = TB_STREAM_INSIDE;
        if (stream->at == TB_STREAM_INSIDE) {
            if (!read_message(stream, &piece, err))
                return false;
        } else if (read_separator(stream, piece.data[0])) {
            piece = tb_str_from(piece, 1);
        } else {
            return tb_rest_fail_malformed("it is not a list of messages", err);
        }
    }
    return true;
}
