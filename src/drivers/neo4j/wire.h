/* Bolt's messages, and the chunks that they travel in. Failures are TB_ERR_TOOL, and leave the stream out of step. */
#pragma once

#include "drivers/neo4j/structures.h"
#include "engine/result.h"
#include "net/input.h"

typedef enum {
    TB_BOLT_HELLO = 0x01,
    TB_BOLT_RESET = 0x0f,
    TB_BOLT_RUN = 0x10,
    TB_BOLT_BEGIN = 0x11,
    TB_BOLT_COMMIT = 0x12,
    TB_BOLT_DISCARD = 0x2f,
    TB_BOLT_PULL = 0x3f,
    TB_BOLT_ROUTE = 0x66,
    TB_BOLT_LOGON = 0x6a,
    /* The server answers each of those with one of the next three. Records come before the answer to a PULL. */
    TB_BOLT_SUCCESS = 0x70,
    TB_BOLT_IGNORED = 0x7e,
    TB_BOLT_FAILURE = 0x7f,
    TB_BOLT_RECORD = 0x71,
} tb_bolt_tag;

typedef struct {
    tb_bolt_tag tag;
    size_t field_count;
    tb_value fields[3];
} tb_bolt_request;

bool tb_bolt_write(tb_buf *out, const tb_bolt_request *request, tb_error *err);

typedef struct {
    tb_bolt_tag tag;
    tb_value body;   /* a record's array, an object for a success or a failure, or else null */
    bool is_dropped; /* a record too long for the result's cap, which has no body */
} tb_bolt_reply;

typedef struct {
    tb_input *input;
    tb_zone_cache *zones; /* may be NULL */
    size_t limit;         /* of one message */
    tb_result *result;    /* where records are going, or NULL */
} tb_bolt_reader;

bool tb_bolt_read(const tb_bolt_reader *reader, tb_arena *arena, tb_bolt_reply *reply, tb_error *err);
bool tb_bolt_fail_malformed(tb_error *err); /* returns false */
