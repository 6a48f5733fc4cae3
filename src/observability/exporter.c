#include "observability/exporter.h"

#include "base/log.h"
#include "base/system.h"

#define SPAN_DELAY (5 * TB_SECOND)
#define METRIC_INTERVAL (60 * TB_SECOND)
#define LAST_EXPORT_TIME (2 * TB_SECOND)
enum { BATCH_BYTES = 256 << 10, QUEUE_BYTES = 2 << 20 };

/* Any thread adds spans, and the exporter's own thread sends them.
 *
 *   IDLE --> RUNNING --> ENDING --> IDLE
 *
 *   RUNNING  Spans are queued. In the other states they are dropped.
 *   ENDING   tb_exporter_end waits while the thread sends what is left. The thread sets IDLE as it ends.
 *
 * The members before `lock` are set before the thread starts; of them only `stop`, which is atomic, changes later.
 * `lock` guards the members after it. The thread takes the whole queue under the lock and sends it outside, so a slow
 * collector holds up no call. `changed` tells of a full batch or a new state. */
static struct {
    tb_collectors collectors;
    tb_metric *const *metrics;
    int64_t since, span_delay, metric_interval;
    tb_stop stop;

    pthread_mutex_t lock;
    tb_cond changed;
    tb_arena queue_arena;
    tb_buf queue;
    size_t dropped;
    enum { IDLE, RUNNING, ENDING } state;
} exporter = {.lock = PTHREAD_MUTEX_INITIALIZER};

void tb_exporter_add(const tb_span *span)
{
    pthread_mutex_lock(&exporter.lock);
    size_t before = exporter.queue.len;
    if (exporter.state == RUNNING && before < QUEUE_BYTES)
        tb_otlp_write_span(&exporter.queue, span);
    else
        exporter.dropped++;
    if (before < BATCH_BYTES && exporter.queue.len >= BATCH_BYTES)
        tb_cond_broadcast(&exporter.changed);
    pthread_mutex_unlock(&exporter.lock);
}

static void send_to_all(tb_otlp_signal signal, tb_str entries)
{
    TB_EACH (collector, exporter.collectors)
        if (entries.len)
            tb_collector_send(*collector, signal, entries, &exporter.stop);
}

/* Waits for a batch, for `moment` or for the end, and sends the spans. False at the end. */
static bool export_spans(int64_t moment)
{
    pthread_mutex_lock(&exporter.lock);
    while (exporter.state == RUNNING && exporter.queue.len < BATCH_BYTES &&
           tb_cond_wait_until(&exporter.changed, &exporter.lock, moment))
        continue;
    bool running = exporter.state == RUNNING;
    tb_str spans = {exporter.queue.data, exporter.queue.len};
    tb_arena arena = exporter.queue_arena;
    size_t dropped = exporter.dropped;
    exporter.queue_arena = (tb_arena){0};
    exporter.queue = tb_buf_new(&exporter.queue_arena, TB_NO_LIMIT);
    exporter.dropped = 0;
    pthread_mutex_unlock(&exporter.lock);

    if (dropped)
        tb_log(TB_DEBUG, "%zu spans were dropped, because the collector does not keep up", dropped);
    send_to_all(TB_OTLP_TRACES, spans);
    tb_arena_release(&arena);
    return running;
}

static void export_metrics(void)
{
    tb_arena scratch = {0};
    tb_buf entries = tb_buf_new(&scratch, TB_NO_LIMIT);
    for (tb_metric *const *metric = exporter.metrics; *metric; metric++)
        tb_otlp_write_metric(&entries, *metric, exporter.since, tb_wall_time());
    send_to_all(TB_OTLP_METRICS, tb_buf_str(&entries));
    tb_arena_release(&scratch);
}

static void *export_until_end(void *unused)
{
    int64_t metrics_due = tb_now() + exporter.metric_interval;
    for (bool running = true; running;) {
        int64_t spans_due = tb_now() + exporter.span_delay;
        running = export_spans(TB_MIN(spans_due, metrics_due));
        if (!running || tb_now() >= metrics_due) {
            export_metrics();
            metrics_due = tb_now() + exporter.metric_interval;
        }
    }
    pthread_mutex_lock(&exporter.lock);
    exporter.state = IDLE;
    tb_cond_broadcast(&exporter.changed);
    pthread_mutex_unlock(&exporter.lock);
    return unused;
}

bool tb_exporter_start(tb_collectors collectors, tb_metric *const *metrics, tb_error *err)
{
    tb_cond_init(&exporter.changed);
    exporter.collectors = collectors;
    exporter.metrics = metrics;
    exporter.since = tb_wall_time();
    exporter.span_delay = tb_telemetry_interval("OTEL_BSP_SCHEDULE_DELAY", SPAN_DELAY);
    exporter.metric_interval = tb_telemetry_interval("OTEL_METRIC_EXPORT_INTERVAL", METRIC_INTERVAL);
    exporter.queue = tb_buf_new(&exporter.queue_arena, TB_NO_LIMIT);
    exporter.state = RUNNING;
    if (!tb_thread_start(export_until_end, NULL))
        return tb_fail(err, TB_ERR_INTERNAL, "unable to start a thread");
    return true;
}

void tb_exporter_end(void)
{
    int64_t limit = tb_now() + tb_telemetry_interval(TB_EXPORT_TIMEOUT_VARIABLE, LAST_EXPORT_TIME);
    pthread_mutex_lock(&exporter.lock);
    exporter.state = ENDING;
    tb_cond_broadcast(&exporter.changed);
    while (exporter.state != IDLE && tb_cond_wait_until(&exporter.changed, &exporter.lock, limit))
        continue;
    exporter.stop.reason = TB_TIMED_OUT;
    while (exporter.state != IDLE)
        tb_cond_wait(&exporter.changed, &exporter.lock);
    pthread_mutex_unlock(&exporter.lock);
}
