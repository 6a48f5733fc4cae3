/* How long blocking network code may wait. */
#pragma once

#include "base/clock.h"
#include "base/error.h"
#include "os/socket.h"

typedef struct {
    const tb_stop *stop; /* noticed within 50 ms; may be NULL */
    int64_t at;          /* by tb_now; 0: none */
} tb_deadline;

/* The same, but at most `nanoseconds` from now. */
tb_deadline tb_deadline_within(tb_deadline deadline, int64_t nanoseconds);

/* True also if `stop` is set. */
bool tb_deadline_passed(tb_deadline deadline);

/* False, with a TB_ERR_CANCELLED, if `stop` is set. */
bool tb_check_running(tb_deadline deadline, tb_error *err);

/* Waits until one of the sockets is ready. */
bool tb_poll_until(struct pollfd *sockets, size_t count, tb_deadline deadline, tb_error *err);
