#include "limits/tallies.h"

#include "base/list.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

typedef struct window {
    tb_counter_key key;
    int64_t used, ends_at;
    TAILQ_ENTRY(window) link;
} window;

/* All windows of a measure have the same length, so they end in the order in which they began. */
typedef struct {
    void *by_key;
    TAILQ_HEAD(, window) by_age;
    size_t count;
} window_table;

/* The counts belong to the process, and outlive any catalog. `lock` guards the tables and their windows. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static window_table tables[TB_MEASURE_COUNT];

static window_table *current_windows(tb_measure measure, int64_t now)
{
    window_table *table = &tables[measure];
    while (table->count && TAILQ_FIRST(&table->by_age)->ends_at <= now) {
        window *ended = TAILQ_FIRST(&table->by_age);
        TAILQ_REMOVE(&table->by_age, ended, link);
        tdelete(ended, &table->by_key, tb_counter_key_compare);
        table->count--;
        free(ended);
    }
    if (!table->count)
        TAILQ_INIT(&table->by_age);
    return table;
}

static window *find(window_table *table, const tb_counter *counter)
{
    window **found = (window **)tfind(&counter->key, &table->by_key, tb_counter_key_compare);
    return found ? *found : NULL;
}

static window *begin(window_table *table, const tb_counter *counter, int64_t ends_at)
{
    window *begun = tb_must(malloc(sizeof *begun));
    *begun = (window){.key = counter->key, .ends_at = ends_at};
    tb_must(tsearch(begun, &table->by_key, tb_counter_key_compare));
    TAILQ_INSERT_TAIL(&table->by_age, begun, link);
    table->count++;
    return begun;
}

static bool charge_locked(tb_charge *charge, int64_t now)
{
    tb_counters *counters = &charge->counters;
    window_table *table = current_windows(counters->measure, now);
    window *windows[TB_MAX_RULES] = {0};
    size_t missing = 0;
    for (size_t i = 0; i < counters->count; i++) {
        windows[i] = find(table, &counters->items[i]);
        missing += !windows[i];
        int64_t used = windows[i] ? windows[i]->used : 0;
        if (charge->amount > counters->items[i].limit - used) {
            charge->exceeded = &counters->items[i];
            charge->used = used;
            charge->time_left.nanoseconds = windows[i] ? windows[i]->ends_at - now : 0;
            return true;
        }
    }
    if (table->count + missing > TB_MAX_TALLIES)
        return false;
    for (size_t i = 0; i < counters->count; i++) {
        if (!windows[i])
            windows[i] = begin(table, &counters->items[i], tb_time_after(now, tb_window_length(counters->measure)));
        windows[i]->used += charge->amount;
        counters->items[i].window = windows[i]->ends_at;
    }
    return true;
}

bool tb_tallies_charge(tb_charge *charge, int64_t now, tb_error *err)
{
    pthread_mutex_lock(&lock);
    bool had_room = charge_locked(charge, now);
    pthread_mutex_unlock(&lock);
    if (!had_room)
        return tb_fail(err, TB_ERR_TOOL, "the server is at its limit of %d callers that it counts for; try again later",
                       TB_MAX_TALLIES);
    return true;
}

void tb_tallies_correct(const tb_charge *charge, int64_t difference, int64_t now)
{
    const tb_counters *counters = &charge->counters;
    pthread_mutex_lock(&lock);
    window_table *table = current_windows(counters->measure, now);
    for (size_t i = 0; i < counters->count; i++) {
        window *charged = find(table, &counters->items[i]);
        if (charged && charged->ends_at == counters->items[i].window)
            charged->used += TB_MIN(difference, INT64_MAX - charged->used);
    }
    pthread_mutex_unlock(&lock);
}
