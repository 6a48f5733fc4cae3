/* The wire format of Protocol Buffers, field by field. */
#pragma once

#include "base/buf.h"

typedef enum { TB_PROTO_VARINT = 0, TB_PROTO_FIXED64 = 1, TB_PROTO_DELIMITED = 2, TB_PROTO_FIXED32 = 5 } tb_proto_type;

void tb_proto_add_tag(tb_buf *out, unsigned field, tb_proto_type type);
void tb_proto_write_varint(tb_buf *out, unsigned field, uint64_t number);
void tb_proto_write_bytes(tb_buf *out, unsigned field, tb_str bytes);

typedef struct {
    uint64_t number;
    tb_proto_type type;
    uint64_t varint; /* of TB_PROTO_VARINT */
    tb_str bytes;    /* of the other types */
} tb_proto_field;

/* Takes the next field off `message`. False at its end, and if it is malformed: then some of it is left. */
bool tb_proto_next(tb_str *message, tb_proto_field *field);
