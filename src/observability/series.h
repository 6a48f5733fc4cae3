/* A metric: one series of measurements for each set of labels, counted from the start of the process.
 * A metric is a static struct of which the first group is filled in. Any thread may record, and take a snapshot. */
#pragma once

#include "base/clock.h"
#include "base/map.h"

#include <pthread.h>

enum { TB_MAX_BOUNDS = 16 };

typedef struct {
    tb_pairs labels;
    uint64_t count;
    double sum, least, greatest;
    uint64_t buckets[TB_MAX_BOUNDS + 1]; /* each counts what is above the bound before it and not above its own */
} tb_series;

typedef struct {
    const char *name, *unit, *help;
    const double *bounds; /* of a histogram; without them only the sum matters */
    size_t bound_count;
    pthread_mutex_t lock; /* PTHREAD_MUTEX_INITIALIZER */

    /* private */
    tb_arena arena;
    tb_map by_labels;
    TB_VEC(tb_series *) series;
} tb_metric;

/* A label with an absent value is left out. Past 5,000 series, new sets of labels share one that is labelled
 * overflow="true". */
void tb_metric_record(tb_metric *metric, const tb_pair *labels, size_t label_count, double value);

static inline double tb_seconds_between(int64_t start, int64_t end)
{
    return (double)(end - start) / TB_SECOND;
}

/* The series as they are now. Their labels last as long as the process. */
typedef TB_VEC(tb_series) tb_snapshot;
tb_snapshot tb_metric_snapshot(tb_metric *metric, tb_arena *arena);
