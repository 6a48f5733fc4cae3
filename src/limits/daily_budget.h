/* `bytesBilledPerDay`, for a driver whose jobs are billed by the byte. For a worker, since both may block. */
#pragma once

#include "limits/counters.h"

bool tb_daily_budget_applies(const tb_call *call);

/* Before a job: takes the estimate from the caller's budgets, so that jobs at the same time cannot each spend what is
 * left. A TB_ERR_REFUSED if it does not fit. */
bool tb_daily_budget_reserve(tb_call *call, int64_t estimate, tb_charge *reservation, tb_error *err);

/* After the job: replaces the estimate with what was billed, which may pass the limit. */
void tb_daily_budget_correct(tb_call *call, const tb_charge *reservation, int64_t billed);
