/* The frames of CQL's native protocol, in versions 3 and 4. A reply is read as it arrives, so a page of any size takes
 * the memory of one row. Failures are TB_ERR_TOOL, and leave the stream out of step. */
#pragma once

#include "net/input.h"

typedef enum {
    TB_CQL_ERROR = 0x00,
    TB_CQL_STARTUP = 0x01,
    TB_CQL_READY = 0x02,
    TB_CQL_AUTHENTICATE = 0x03,
    TB_CQL_QUERY = 0x07,
    TB_CQL_RESULT = 0x08,
    TB_CQL_PREPARE = 0x09,
    TB_CQL_EXECUTE = 0x0a,
    TB_CQL_AUTH_RESPONSE = 0x0f,
    TB_CQL_AUTH_SUCCESS = 0x10,
} tb_cql_opcode;

/* The sizes of the protocol's two kinds of number, which also come before its strings and bytes. */
typedef enum { TB_CQL_SHORT = 2, TB_CQL_INT = 4 } tb_cql_width;

void tb_cql_add_frame(tb_buf *out, int version, tb_cql_opcode opcode, tb_str body);
void tb_cql_add_sized(tb_buf *out, tb_cql_width width, tb_str bytes);

typedef struct {
    tb_input *input;
    tb_cql_opcode opcode;
    size_t left;      /* of the body */
    size_t allowance; /* of the bytes that may still be kept, by all but the rows */
} tb_cql_frame;

/* Reads the head, and passes over any warnings and custom payload. */
bool tb_cql_frame_open(tb_input *input, tb_cql_frame *frame, tb_error *err);

/* A short has no sign, and an int has one. */
bool tb_cql_read_number(tb_cql_frame *frame, tb_cql_width width, int64_t *number, tb_error *err);

/* Takes from the allowance, before something is kept. */
bool tb_cql_spend(tb_cql_frame *frame, size_t bytes, tb_error *err);

/* A copy, which is absent for a null. */
bool tb_cql_read_sized(tb_cql_frame *frame, tb_cql_width width, tb_arena *arena, tb_str *bytes, tb_error *err);

/* Adds `size` bytes to `out`, or with NULL passes over them. */
bool tb_cql_read_bytes(tb_cql_frame *frame, size_t size, tb_buf *out, tb_error *err);
bool tb_cql_skip_sized(tb_cql_frame *frame, tb_cql_width width, tb_error *err);
bool tb_cql_skip_rest(tb_cql_frame *frame, tb_error *err);

bool tb_cql_fail_malformed(tb_error *err); /* returns false */
