/* The messages of PostgreSQL's protocol, on a link. Rows are read where they lie in the buffer. */
#pragma once

#include "net/link.h"

#define TB_PG_ROW_TOO_LARGE "a row is larger than --max-result-bytes allows"

typedef struct {
    char *data;
    size_t start, end, capacity;
} tb_pg_bytes;

typedef struct {
    tb_link *link;
    size_t message_limit;
    bool broken;      /* nothing more can be sent or received */
    const char *loss; /* why, if it was the link that failed */
    tb_pg_bytes in, out;

    /* While a connection is set up nobody can cancel it, so this ends a wait. It is all zeros afterwards. */
    tb_deadline deadline;

    size_t unread;    /* the size of the last message, if only its head was received */
    size_t length_at; /* where the message being written has its length */
} tb_pg_wire;

/* Its bytes may be changed in place, and last until the next one is received. The `take` functions consume them;
 * reading past the end gives zeros and sets `malformed`. */
typedef struct {
    char type;
    char *next, *end;
    size_t size;  /* of all of it */
    bool is_head; /* it is long, and these are only its first bytes */
    bool malformed;
} tb_pg_message;

/* The wire owns the link. */
void tb_pg_wire_open(tb_pg_wire *wire, tb_link *link, size_t message_limit);
void tb_pg_wire_free(tb_pg_wire *wire);

/* Tells the server that we leave, which keeps its log clean, unless that would have to wait. */
void tb_pg_say_goodbye(tb_pg_wire *wire);

/* Gives back the memory that a large message took. */
void tb_pg_wire_shrink(tb_pg_wire *wire);

/* False if the server has hung up or has spoken unasked, as it does when it shuts down. */
bool tb_pg_wire_is_quiet(const tb_pg_wire *wire);

/* Messages pile up, and leave together when a reply is first awaited. */
void tb_pg_begin(tb_pg_wire *wire, char type);
void tb_pg_begin_startup(tb_pg_wire *wire); /* the one message without a type */
void tb_pg_put(tb_pg_wire *wire, tb_str bytes);
void tb_pg_put_text(tb_pg_wire *wire, tb_str text); /* and a NUL */
void tb_pg_put_int(tb_pg_wire *wire, uint32_t value, size_t size);
void tb_pg_end(tb_pg_wire *wire);

/* Both block, and a failure breaks the wire. SQL can make a row, an error or a notice of a gigabyte. So of a long
 * message the first gives the head, and its rest is dropped unless the second asks for the whole. */
bool tb_pg_receive(tb_pg_wire *wire, tb_pg_message *message, tb_error *err);
bool tb_pg_receive_whole(tb_pg_wire *wire, tb_pg_message *message, tb_error *err);

bool tb_pg_break(tb_pg_wire *wire, const char *reason, tb_error *err);

static inline char *tb_pg_take(tb_pg_message *message, size_t size)
{
    if (size > (size_t)(message->end - message->next)) {
        message->malformed = true;
        return NULL;
    }
    message->next += size;
    return message->next - size;
}

static inline uint32_t tb_pg_take_int(tb_pg_message *message, size_t size)
{
    const unsigned char *bytes = (const unsigned char *)tb_pg_take(message, size);
    if (!bytes)
        return 0;
    if (size == 4)
        return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
    return size == 2 ? (uint32_t)bytes[0] << 8 | bytes[1] : bytes[0];
}

/* A cell of a row; NULL for SQL's NULL. */
static inline char *tb_pg_take_cell(tb_pg_message *message, size_t *len)
{
    *len = tb_pg_take_int(message, 4);
    return *len == UINT32_MAX ? NULL : tb_pg_take(message, *len);
}

tb_str tb_pg_take_text(tb_pg_message *message); /* up to a NUL */
