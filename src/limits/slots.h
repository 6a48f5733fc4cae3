/* `concurrentCalls` within this process: a call runs once it has a slot of each of its counters. There is a count only
 * while a caller has a call, so their number is bounded by that of the calls. It has no lock of its own. */
#pragma once

#include "base/list.h"
#include "limits/counters.h"

typedef struct tb_slot_claim {
    const tb_counters *counters;
    const tb_counter *waits_for; /* while it waits: the counter that has no slot free */

    /* private */
    TAILQ_ENTRY(tb_slot_claim) link;
} tb_slot_claim;

typedef TAILQ_HEAD(, tb_slot_claim) tb_slot_claims;

typedef enum { TB_SLOTS_TAKEN, TB_SLOTS_WAITING, TB_SLOTS_TOO_MANY_WAITING } tb_slots_outcome;

/* Takes all of the slots or none, so a call that waits for its tool keeps no other call from the source. */
tb_slots_outcome tb_slots_take(tb_slot_claim *claim);
void tb_slots_stop_waiting(tb_slot_claim *claim);

/* Adds to `granted` the waiting claims that have their slots now. */
void tb_slots_give_back(const tb_slot_claim *claim, tb_slot_claims *granted);
