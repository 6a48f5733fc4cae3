/* Reads a stream in Arrow's IPC format as it arrives, a batch at a time, without dictionaries or compression. No I/O.
 *
 * Values come as they are stored. Dates, times and timestamps are a TB_INT, a decimal is a TB_NUMBER without its
 * scale, a struct is a TB_OBJECT, and any list or map a TB_ARRAY. */
#pragma once

#include "engine/result.h"

typedef struct tb_arrow_stream tb_arrow_stream;

/* The cells may be changed, and live in `scratch`. */
typedef tb_flow tb_arrow_take_row(void *context, tb_arena *scratch, tb_value *cells, size_t count, tb_error *err);

/* `limit` bounds one message. */
tb_arrow_stream *tb_arrow_stream_new(tb_arena *arena, size_t limit, tb_arrow_take_row *take_row, void *context);
tb_flow tb_arrow_feed(tb_arrow_stream *stream, tb_str piece, tb_error *err);

/* Of a message that is not whole yet. */
size_t tb_arrow_pending_bytes(const tb_arrow_stream *stream);

/* The digits of a two's complement number of up to 16 bytes. */
tb_str tb_wide_integer_text(tb_arena *arena, tb_str bytes, bool is_big_endian);
