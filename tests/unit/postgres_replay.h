/* Plays bytes to the PostgreSQL driver as a server's reply to one statement. The fuzz target uses it too. */
#pragma once

#include "drivers/postgres/rows.h"

#include <sys/socket.h>
#include <unistd.h>

enum { MAX_REPLY_SIZE = 1 << 16 };

/* True if the driver took the statement for a success. Each read gets `packet` bytes at most. */
static inline bool replay_postgres(tb_str reply, size_t packet, tb_result *result, tb_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0)
        __builtin_trap();
    for (size_t at = 0; at < reply.len; at += packet)
        if (send(ends[1], reply.data + at, TB_MIN(packet, reply.len - at), MSG_DONTWAIT) < 0)
            __builtin_trap();
    close(ends[1]);

    tb_pg_session session = {.awaited_syncs = 1};
    tb_pg_wire_open(&session.wire, tb_link_adopt(ends[0]), MAX_REPLY_SIZE);
    tb_pg_rows rows = {.arena = err->arena, .result = result};
    bool ok = tb_pg_read_rows(&session, &rows, err) && tb_pg_await(&session, TB_PG_READY, NULL, NULL, err);
    tb_pg_settle(&session);
    tb_pg_session_free(&session);
    return ok && tb_result_finish(result, err);
}
