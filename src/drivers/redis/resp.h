/* Redis's protocol, in versions 2 and 3: commands to bytes, and replies straight to JSON. It knows no socket.
 * Debian's hiredis cannot stand in for it. That reads only version 2, where a hash, a stream or a score is a flat list
 * or a string, so upstream's objects and numbers would take a table of every command's reply. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/reservation.h"

typedef TB_VEC(tb_str) tb_resp_command;

void tb_resp_write(tb_buf *out, tb_resp_command command);

/* Gives the next bytes, at least one, which stay valid until it is called again. */
typedef bool tb_resp_fill(void *context, tb_str *bytes, tb_error *err);

typedef struct {
    tb_resp_fill *fill;
    tb_str (*redact)(void *context, tb_str message); /* optional: for an error within a collection, as from EXEC */
    void *context;
    tb_str unread;
    size_t useful_bytes;         /* optional: a reply whose JSON is longer is read to its end, and not kept */
    tb_reservation *reservation; /* optional */
} tb_resp_input;

typedef struct {
    bool is_error;
    bool is_dropped; /* for its length; there is no text then */
    tb_str text;     /* the server's message for an error, and otherwise JSON */
} tb_resp_reply;

/* Reads one reply. One that is malformed, too deep or longer than `limit` is a TB_ERR_TOOL. */
bool tb_resp_read(tb_resp_input *input, tb_arena *arena, size_t limit, tb_resp_reply *reply, tb_error *err);

/* For a reply that is too long to hold. Of an array it reads only the count, and the items are then read as replies.
 * Anything else is read whole, and has the count -1. */
bool tb_resp_read_head(tb_resp_input *input, tb_arena *arena, size_t limit, int64_t *count, tb_resp_reply *reply,
                       tb_error *err);

/* The cluster slot of a key, which honours {tags}. */
enum { TB_RESP_SLOTS = 16384 };
unsigned tb_resp_slot(tb_str key);
