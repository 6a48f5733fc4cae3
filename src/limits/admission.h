/* The way of a call with `callerLimits` into its source's pool, and out again. Nothing here blocks. */
#pragma once

#include "engine/pool.h"
#include "limits/counters.h"

typedef struct tb_admission tb_admission;

/* It lives in the call's arena. `done` stands in for the job's own: it comes once, on any thread, whether or not the
 * job ever reached the pool. The job's own `done` has to call tb_admission_leave. */
tb_admission *tb_admission_new(const tb_call *call, tb_pool *pool, tb_job *job, void (*done)(tb_job *job));

void tb_admission_enter(tb_admission *self);
void tb_admission_leave(tb_admission *self);

/* After tb_pool_cancel on the job: ends a wait that is not the pool's. */
void tb_admission_notice_cancel(tb_admission *self);
