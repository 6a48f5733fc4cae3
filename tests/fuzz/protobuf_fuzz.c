/* Each field lies within what was taken off the message, and reads the same when it is written again. */
#include "base/protobuf.h"

#include <stdlib.h>

static void check_round_trip(tb_arena *arena, const tb_proto_field *field)
{
    tb_buf again = tb_buf_new(arena, TB_NO_LIMIT);
    if (field->type == TB_PROTO_VARINT)
        tb_proto_write_varint(&again, 1, field->varint);
    else
        tb_proto_write_bytes(&again, 1, field->bytes);
    tb_str rest = tb_buf_str(&again);
    tb_proto_field read;
    if (!tb_proto_next(&rest, &read) || rest.len || read.varint != field->varint ||
        !tb_str_equal(read.bytes, field->bytes))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tb_arena arena = {0};
    tb_str rest = {(const char *)data, size};
    tb_proto_field field;
    for (size_t left = rest.len; tb_proto_next(&rest, &field); left = rest.len) {
        if (rest.len >= left || field.bytes.len >= left - rest.len)
            abort();
        check_round_trip(&arena, &field);
    }
    tb_arena_release(&arena);
    return 0;
}
