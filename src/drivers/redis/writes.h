/* Follows a call's commands, to say what has become of their writes if the call fails. */
#pragma once

#include "drivers/redis/resp.h"
#include "engine/result.h"

/* Zeroed at the start of a call. */
typedef struct {
    bool in_transaction, has_queued_write;
    bool may_have_written;
    bool has_doubt; /* a write was not answered, or was answered with an error */
} tb_redis_writes;

/* For each command that was sent. `reply` is NULL if none was read. A command that is not known to read is a write. */
void tb_redis_writes_note(tb_redis_writes *writes, tb_str name, const tb_resp_reply *reply);

tb_commit tb_redis_writes_outcome(const tb_redis_writes *writes, bool all_commands_ran);
