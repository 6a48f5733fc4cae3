#include "observability/series.h"

#include "base/encoding.h"

enum { MAX_SERIES = 5000, MAX_LABELS = 12, MAX_LABEL_BYTES = 128 };

/* Exporters take UTF-8 only. */
static tb_str label_text(tb_str value)
{
    value = tb_utf8_clip(value, MAX_LABEL_BYTES);
    return tb_str_slice(value, 0, tb_utf8_valid_prefix(value));
}

static tb_str key_of(char *room, const tb_pair *labels, size_t count)
{
    size_t len = 0;
    for (size_t i = 0; i < count; i++) {
        tb_str value = labels[i].value.data ? label_text(labels[i].value) : (tb_str){0};
        room[len++] = (char)(value.data ? value.len + 1 : 0);
        if (value.len)
            memcpy(room + len, value.data, value.len);
        len += value.len;
    }
    return (tb_str){room, len};
}

static tb_series *add_series(tb_metric *metric, tb_str key, const tb_pair *labels, size_t count)
{
    tb_arena *arena = &metric->arena;
    tb_series *series = TB_NEW(arena, tb_series);
    for (size_t i = 0; i < count; i++)
        if (labels[i].value.data)
            TB_PUSH(arena, &series->labels, (tb_pair){labels[i].name, tb_str_copy(arena, label_text(labels[i].value))});
    tb_map_put(arena, &metric->by_labels, tb_str_copy(arena, key), series);
    TB_PUSH(arena, &metric->series, series);
    return series;
}

static tb_series *find_series(tb_metric *metric, tb_str key, const tb_pair *labels, size_t count)
{
    tb_series *series = tb_map_get(&metric->by_labels, key);
    if (series)
        return series;
    if (metric->series.count < MAX_SERIES)
        return add_series(metric, key, labels, count);
    if (metric->series.count == MAX_SERIES)
        return add_series(metric, TB_STR(""), &(tb_pair){"overflow", TB_STR("true")}, 1);
    return metric->series.items[MAX_SERIES];
}

void tb_metric_record(tb_metric *metric, const tb_pair *labels, size_t label_count, double value)
{
    char room[MAX_LABELS * (MAX_LABEL_BYTES + 1)];
    label_count = TB_MIN(label_count, MAX_LABELS);
    tb_str key = key_of(room, labels, label_count);
    size_t bucket = 0;
    while (bucket < metric->bound_count && value > metric->bounds[bucket])
        bucket++;

    pthread_mutex_lock(&metric->lock);
    tb_series *series = find_series(metric, key, labels, label_count);
    series->least = series->count ? TB_MIN(series->least, value) : value;
    series->greatest = series->count ? TB_MAX(series->greatest, value) : value;
    series->count++;
    series->sum += value;
    series->buckets[bucket]++;
    pthread_mutex_unlock(&metric->lock);
}

tb_snapshot tb_metric_snapshot(tb_metric *metric, tb_arena *arena)
{
    tb_snapshot snapshot = {0};
    pthread_mutex_lock(&metric->lock);
    TB_EACH (series, metric->series)
        TB_PUSH(arena, &snapshot, **series);
    pthread_mutex_unlock(&metric->lock);
    return snapshot;
}
