/* Reads the reply of a streaming method, which over REST is one JSON array, a message at a time and in flat memory. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/json_scan.h"

/* Set the members up to `may_lack_array`; the rest starts zeroed. */
typedef struct {
    tb_buf message; /* its limit is that of one message */

    /* Gets each message's text, which it may not keep. False ends the stream. */
    bool (*take)(void *context, tb_str message, tb_error *err);
    void *context;
    bool may_lack_array; /* grpc-gateway, which some emulators use, writes one message on each line */

    bool lacks_array;
    enum {
        TB_STREAM_UNOPENED,
        TB_STREAM_FIRST,
        TB_STREAM_NEXT,
        TB_STREAM_INSIDE,
        TB_STREAM_AFTER,
        TB_STREAM_CLOSED
    } at;
    tb_json_scanner scanner;
    size_t depth;
} tb_rest_stream;

/* The pieces may be cut anywhere. */
bool tb_rest_stream_add(tb_rest_stream *stream, tb_str piece, tb_error *err);

/* False if the text ended before its array did, so that messages may be missing. */
static inline bool tb_rest_stream_is_whole(const tb_rest_stream *stream)
{
    return stream->at == (stream->lacks_array ? TB_STREAM_NEXT : TB_STREAM_CLOSED);
}
