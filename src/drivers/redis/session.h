/* One worker's connections to a Redis or Valkey source: one for each node that it has needed. They are opened
 * again on demand, so a session outlives a cluster's failover. One that has lost them all is the pool's to replace. */
#pragma once

#include "drivers/redis/resp.h"
#include "engine/source.h"

typedef struct tb_redis_session tb_redis_session;

tb_redis_session *tb_redis_session_open(tb_source *source, const tb_stop *stop, tb_error *err);
void tb_redis_session_close(tb_redis_session *session);
bool tb_redis_session_is_connected(const tb_redis_session *session); /* to any node; does not block */

/* Runs the first of `commands` on the node that owns its key; one without a key goes where the next key belongs.
 * It is never sent again after a server may have run it. A failed command is a reply, not a failure. */
bool tb_redis_session_run(tb_redis_session *session, tb_arena *arena, const tb_resp_command *commands, size_t count,
                          tb_call *call, tb_resp_reply *reply, tb_error *err);

/* Runs a command on a server that is no cluster, and leaves its whole reply to `read`. */
typedef bool tb_redis_reading(void *context, tb_resp_input *input, tb_error *err);
bool tb_redis_session_stream(tb_redis_session *session, tb_resp_command command, tb_call *call, tb_redis_reading *read,
                             void *context, tb_error *err);

/* How many of the calls' commands have been sent so far, in whole or in part. */
size_t tb_redis_session_sent(const tb_redis_session *session);

/* Ends a call: what its commands left behind on a connection does not reach the next one.
 * False if that was an open transaction, which is discarded. */
bool tb_redis_session_settle(tb_redis_session *session);
