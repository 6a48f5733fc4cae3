#include "drivers/postgres/wire.h"

#include "engine/engine.h"

#include <stdlib.h>

enum { HEADER_SIZE = 5, READ_SIZE = 16 * 1024, KEPT_CAPACITY = 64 * 1024 };

enum { HEAD_SIZE = 32 * 1024, LARGEST_MESSAGE = 1 << 30 /* that a server can make */ };

/* A socket's buffer takes this much at once on every system. */
enum { SMALL_REQUEST_SIZE = 4096 };

#define TERMINATE_MESSAGE "X\0\0\0\4"

void tb_pg_wire_open(tb_pg_wire *wire, tb_link *link, size_t message_limit)
{
    *wire = (tb_pg_wire){.link = link, .message_limit = message_limit};
}

void tb_pg_say_goodbye(tb_pg_wire *wire)
{
    if (!wire->link || wire->broken)
        return;
    tb_link_set_blocking(wire->link, false);
    tb_stream_write(tb_link_stream(wire->link), TERMINATE_MESSAGE, HEADER_SIZE);
}

static void free_bytes(tb_pg_bytes *bytes)
{
    free(bytes->data);
    *bytes = (tb_pg_bytes){0};
}

void tb_pg_wire_free(tb_pg_wire *wire)
{
    tb_link_close(wire->link);
    wire->link = NULL;
    free_bytes(&wire->in);
    free_bytes(&wire->out);
}

void tb_pg_wire_shrink(tb_pg_wire *wire)
{
    if (wire->in.capacity > KEPT_CAPACITY && wire->in.start == wire->in.end)
        free_bytes(&wire->in);
    if (wire->out.capacity > KEPT_CAPACITY)
        free_bytes(&wire->out);
}

bool tb_pg_wire_is_quiet(const tb_pg_wire *wire)
{
    return wire->in.start == wire->in.end && tb_link_is_quiet(wire->link);
}

static void make_room(tb_pg_bytes *bytes, size_t size)
{
    if (bytes->capacity - bytes->end >= size)
        return;
    if (bytes->start) {
        memmove(bytes->data, bytes->data + bytes->start, bytes->end - bytes->start);
        bytes->end -= bytes->start;
        bytes->start = 0;
    }
    if (bytes->capacity - bytes->end < size) {
        bytes->capacity = TB_MAX(bytes->end + size, 2 * bytes->capacity);
        bytes->data = tb_must(realloc(bytes->data, bytes->capacity));
    }
}

void tb_pg_put(tb_pg_wire *wire, tb_str bytes)
{
    if (!bytes.len)
        return;
    make_room(&wire->out, bytes.len);
    memcpy(wire->out.data + wire->out.end, bytes.data, bytes.len);
    wire->out.end += bytes.len;
}

void tb_pg_put_text(tb_pg_wire *wire, tb_str text)
{
    tb_pg_put(wire, text);
    tb_pg_put_int(wire, 0, 1);
}

static void store_int(char *out, uint32_t value, size_t size)
{
    for (; size; value >>= 8)
        out[--size] = (char)value;
}

void tb_pg_put_int(tb_pg_wire *wire, uint32_t value, size_t size)
{
    make_room(&wire->out, size);
    store_int(wire->out.data + wire->out.end, value, size);
    wire->out.end += size;
}

void tb_pg_begin(tb_pg_wire *wire, char type)
{
    tb_pg_put(wire, (tb_str){(char[HEADER_SIZE]){type}, HEADER_SIZE});
    wire->length_at = wire->out.end - 4;
}

void tb_pg_begin_startup(tb_pg_wire *wire)
{
    tb_pg_put_int(wire, 0, 4);
    wire->length_at = wire->out.end - 4;
}

void tb_pg_end(tb_pg_wire *wire)
{
    store_int(wire->out.data + wire->length_at, (uint32_t)(wire->out.end - wire->length_at), 4);
}

bool tb_pg_break(tb_pg_wire *wire, const char *reason, tb_error *err)
{
    wire->broken = true;
    return tb_fail(err, TB_ERR_TOOL, TB_QUERY_FAILED "%s", reason);
}

static bool is_overdue(const tb_pg_wire *wire)
{
    return wire->deadline.at && tb_deadline_passed(wire->deadline);
}

static bool can_go_on(tb_pg_wire *wire, tb_progress made)
{
    if (tb_progress_failed(made))
        wire->loss = tb_progress_problem(made);
    return !wire->loss && !is_overdue(wire);
}

static tb_progress read_some(tb_pg_wire *wire)
{
    tb_pg_bytes *in = &wire->in;
    make_room(in, READ_SIZE);
    tb_progress made = tb_stream_read(tb_link_stream(wire->link), in->data + in->end, in->capacity - in->end);
    in->end += made.moved;
    return made;
}

/* The events that came; none if the deadline did, which the next try notices. */
static int await_events(const tb_pg_wire *wire, int events)
{
    tb_arena scratch = {0};
    struct pollfd watch = {.fd = tb_link_stream(wire->link).fd, .events = (short)events};
    tb_poll_until(&watch, 1, wire->deadline, &(tb_error){.arena = &scratch});
    tb_arena_release(&scratch);
    return watch.revents;
}

/* The link blocks as a rule, so that a call costs one send and one receive. A large request is sent without blocking
 * and with reads in between, because a server whose replies pile up stops reading in turn. */
static bool flush(tb_pg_wire *wire)
{
    tb_pg_bytes *out = &wire->out;
    tb_link_set_blocking(wire->link, !wire->deadline.at && out->end <= SMALL_REQUEST_SIZE);
    while (out->start < out->end) {
        tb_progress made = tb_stream_write(tb_link_stream(wire->link), out->data + out->start, out->end - out->start);
        out->start += made.moved;
        if (!can_go_on(wire, made) || wire->in.end - wire->in.start > wire->message_limit)
            return false;
        if (!made.awaits)
            continue;
        int events = await_events(wire, made.awaits | POLLIN);
        if (!(events & POLLIN))
            continue;
        made = read_some(wire);
        if (!can_go_on(wire, made))
            return false;
    }
    out->start = out->end = 0;
    return true;
}

static bool fill(tb_pg_wire *wire, size_t size)
{
    while (wire->in.end - wire->in.start < size) {
        tb_link_set_blocking(wire->link, !wire->deadline.at);
        tb_progress made = read_some(wire);
        if (!can_go_on(wire, made))
            return false;
        if (made.awaits)
            await_events(wire, made.awaits);
    }
    return true;
}

static bool fail_as_lost(tb_pg_wire *wire, tb_error *err)
{
    return tb_pg_break(
        wire, is_overdue(wire) ? "timed out waiting for the database" : "the connection to the database was lost", err);
}

static void consume(tb_pg_bytes *in, size_t size)
{
    in->start += size;
    if (in->start == in->end)
        in->start = in->end = 0;
}

static bool drop_unread(tb_pg_wire *wire)
{
    while (wire->unread) {
        if (!fill(wire, 1))
            return false;
        size_t dropped = TB_MIN(wire->unread, wire->in.end - wire->in.start);
        consume(&wire->in, dropped);
        wire->unread -= dropped;
    }
    return true;
}

/* A head stays in the buffer, so that the whole can follow it there. */
static bool take_message(tb_pg_wire *wire, size_t size, size_t wanted, tb_pg_message *message, tb_error *err)
{
    if (!fill(wire, wanted))
        return fail_as_lost(wire, err);
    char *start = wire->in.data + wire->in.start;
    *message = (tb_pg_message){
        .type = start[0], .next = start + HEADER_SIZE, .end = start + wanted, .size = size, .is_head = wanted < size};
    wire->unread = message->is_head ? size : 0;
    if (!message->is_head)
        consume(&wire->in, size);
    return true;
}

bool tb_pg_receive(tb_pg_wire *wire, tb_pg_message *message, tb_error *err)
{
    tb_pg_bytes *in = &wire->in;
    if (wire->broken)
        return fail_as_lost(wire, err);
    if (wire->out.end && !flush(wire))
        return fail_as_lost(wire, err);
    if (!drop_unread(wire) || !fill(wire, HEADER_SIZE))
        return fail_as_lost(wire, err);
    tb_pg_message header = {.next = in->data + in->start + 1, .end = in->data + in->end};
    size_t size = 1 + (size_t)tb_pg_take_int(&header, 4);
    if (size < HEADER_SIZE)
        return tb_pg_break(wire, "the database sent a malformed message", err);
    if (size > LARGEST_MESSAGE)
        return tb_pg_break(wire, TB_PG_ROW_TOO_LARGE, err);
    return take_message(wire, size, TB_MIN(size, HEAD_SIZE), message, err);
}

bool tb_pg_receive_whole(tb_pg_wire *wire, tb_pg_message *message, tb_error *err)
{
    if (!message->is_head)
        return true;
    if (message->size > wire->message_limit)
        return tb_pg_break(wire, TB_PG_ROW_TOO_LARGE, err);
    make_room(&wire->in, message->size + READ_SIZE); /* at once, since doubling could take twice as much */
    return take_message(wire, message->size, message->size, message, err);
}

tb_str tb_pg_take_text(tb_pg_message *message)
{
    size_t len = strnlen(message->next, (size_t)(message->end - message->next));
    const char *text = tb_pg_take(message, len + 1);
    return text ? (tb_str){text, len} : TB_STR("");
}
