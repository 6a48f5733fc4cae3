/* The memory that connections and unanswered requests hold together. Only the event loop's thread uses it.
 *
 * Each holder has a charge. Its first 32 KiB, which is all of a usual request, come out of `basic`, and the rest out of
 * `large`. So large requests cannot shut usual ones out, and the number of those is limited only by the machine. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t basic_limit, large_limit;
    size_t basic, large;
    size_t peak; /* of their sum, since memory was last given back */
} tb_budget;

/* Changes `*charge`, which starts at 0, to `bytes`. False, and nothing changes, if a rise does not fit. */
bool tb_budget_charge(tb_budget *budget, size_t *charge, size_t bytes);

/* After the holder's memory is freed. */
void tb_budget_refund(tb_budget *budget, size_t charge);
