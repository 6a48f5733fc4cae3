#include "limits/slots.h"

#include "engine/pool.h"

#include <search.h>
#include <stdlib.h>

/* It exists while `taken` is above zero. Claims wait only on one that is full, so none waits on one that has gone. */
typedef struct {
    tb_counter_key key;
    int64_t taken;
    tb_slot_claims waiting;
    size_t waiting_count;
} slot_count;

static void *counts_by_key; /* a tsearch tree, under the lock of "limits/admission.c" */

static slot_count *find(const tb_counter *counter)
{
    slot_count **found = (slot_count **)tfind(&counter->key, &counts_by_key, tb_counter_key_compare);
    return found ? *found : NULL;
}

static slot_count *find_or_add(const tb_counter *counter)
{
    slot_count *count = find(counter);
    if (count)
        return count;
    count = tb_must(calloc(1, sizeof *count));
    count->key = counter->key;
    TAILQ_INIT(&count->waiting);
    tb_must(tsearch(count, &counts_by_key, tb_counter_key_compare));
    return count;
}

static bool take_or_wait(tb_slot_claim *claim)
{
    const tb_counters *counters = claim->counters;
    for (size_t i = 0; i < counters->count; i++) {
        slot_count *count = find(&counters->items[i]);
        if (count && count->taken >= counters->items[i].limit) {
            claim->waits_for = &counters->items[i];
            TAILQ_INSERT_TAIL(&count->waiting, claim, link);
            count->waiting_count++;
            return false;
        }
    }
    for (size_t i = 0; i < counters->count; i++)
        find_or_add(&counters->items[i])->taken++;
    return true;
}

tb_slots_outcome tb_slots_take(tb_slot_claim *claim)
{
    if (take_or_wait(claim))
        return TB_SLOTS_TAKEN;
    if (find(claim->waits_for)->waiting_count <= TB_MAX_WAITING_JOBS)
        return TB_SLOTS_WAITING;
    tb_slots_stop_waiting(claim);
    return TB_SLOTS_TOO_MANY_WAITING;
}

void tb_slots_stop_waiting(tb_slot_claim *claim)
{
    slot_count *count = find(claim->waits_for);
    TAILQ_REMOVE(&count->waiting, claim, link);
    count->waiting_count--;
}

static void serve_waiting(slot_count *count, tb_slot_claims *granted)
{
    while (!TAILQ_EMPTY(&count->waiting)) {
        tb_slot_claim *claim = TAILQ_FIRST(&count->waiting);
        if (count->taken >= claim->waits_for->limit)
            break;
        tb_slots_stop_waiting(claim);
        if (take_or_wait(claim)) /* otherwise it now waits for its other counter */
            TAILQ_INSERT_TAIL(granted, claim, link);
    }
}

void tb_slots_give_back(const tb_slot_claim *claim, tb_slot_claims *granted)
{
    const tb_counters *counters = claim->counters;
    for (size_t i = 0; i < counters->count; i++)
        find(&counters->items[i])->taken--;
    /* The tool's line first. A call there has found room on the source before, and so is the older one. */
    for (size_t i = counters->count; i-- > 0;) {
        slot_count *count = find(&counters->items[i]);
        serve_waiting(count, granted);
        if (!count->taken) {
            tdelete(count, &counts_by_key, tb_counter_key_compare);
            free(count);
        }
    }
}
