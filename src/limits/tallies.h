/* Counts over a window of time, kept in this process. Any thread may use them. `now` is tb_now(). */
#pragma once

#include "limits/counters.h"

enum { TB_MAX_TALLIES = 100000 }; /* for each measure */

/* False only if it needs a new counter and there are too many. None is dropped early to make room, since a flood of new
 * callers would then reset the count of another. */
bool tb_tallies_charge(tb_charge *charge, int64_t now, tb_error *err);

/* Adds `difference`, which may be negative, to the windows that took the charge and have not ended. */
void tb_tallies_correct(const tb_charge *charge, int64_t difference, int64_t now);
