#include "base/protobuf.h"

enum { MAX_VARINT_BYTES = 10 };

static void add_varint(tb_buf *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        tb_buf_add_char(out, (char)(number | 0x80));
    tb_buf_add_char(out, (char)number);
}

void tb_proto_add_tag(tb_buf *out, unsigned field, tb_proto_type type)
{
    add_varint(out, field << 3 | type);
}

void tb_proto_write_varint(tb_buf *out, unsigned field, uint64_t number)
{
    tb_proto_add_tag(out, field, TB_PROTO_VARINT);
    add_varint(out, number);
}

void tb_proto_write_bytes(tb_buf *out, unsigned field, tb_str bytes)
{
    tb_proto_add_tag(out, field, TB_PROTO_DELIMITED);
    add_varint(out, bytes.len);
    tb_buf_add(out, bytes);
}

static bool take_varint(tb_str *rest, uint64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < rest->len && i < MAX_VARINT_BYTES; i++) {
        *number |= (uint64_t)(rest->data[i] & 0x7f) << (7 * i);
        if (!(rest->data[i] & 0x80)) {
            *rest = tb_str_from(*rest, i + 1);
            return true;
        }
    }
    return false;
}

static bool take_bytes(tb_str *rest, uint64_t count, tb_str *bytes)
{
    if (count > rest->len)
        return false;
    *bytes = tb_str_slice(*rest, 0, count);
    *rest = tb_str_from(*rest, count);
    return true;
}

static bool take_value(tb_str *rest, tb_proto_field *field)
{
    uint64_t length;
    switch (field->type) {
    case TB_PROTO_VARINT:
        return take_varint(rest, &field->varint);
    case TB_PROTO_FIXED64:
        return take_bytes(rest, 8, &field->bytes);
    case TB_PROTO_DELIMITED:
        return take_varint(rest, &length) && take_bytes(rest, length, &field->bytes);
    case TB_PROTO_FIXED32:
        return take_bytes(rest, 4, &field->bytes);
    }
    return false;
}

bool tb_proto_next(tb_str *message, tb_proto_field *field)
{
    tb_str rest = *message;
    uint64_t tag;
    if (!take_varint(&rest, &tag))
        return false;
    *field = (tb_proto_field){.number = tag >> 3, .type = (tb_proto_type)(tag & 7)};
    if (!take_value(&rest, field))
        return false;
    *message = rest;
    return true;
}
