#include "observability/metrics.h"

#include "base/log.h"
#include "base/number.h"
#include "build_info.h"
#include "observability/audit.h"
#include "observability/outcome.h"
#include "observability/series.h"

#include <stdio.h>

static const double latency_bounds[] = {0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,
                                        0.25,   0.5,   1,      2.5,   5,    10,    30,   120};

static tb_metric calls = {
    .name = "toolbox_calls_total",
    .help = "Finished calls, by tool and outcome.",
    .lock = PTHREAD_MUTEX_INITIALIZER,
};
static tb_metric refusals = {
    .name = "toolbox_refusals_total",
    .help = "Calls that a guard or an access rule turned down.",
    .lock = PTHREAD_MUTEX_INITIALIZER,
};
static tb_metric latency = {
    .name = "toolbox_call_duration_seconds",
    .help = "Time from the start of a call to its result, waiting included.",
    .bounds = latency_bounds,
    .bound_count = TB_COUNT(latency_bounds),
    .lock = PTHREAD_MUTEX_INITIALIZER,
};
static tb_metric http_errors = {
    .name = "toolbox_http_errors_total",
    .help = "Requests that were answered with a status of 400 or more.",
    .lock = PTHREAD_MUTEX_INITIALIZER,
};
static tb_metric reloads = {
    .name = "toolbox_reloads_total",
    .help = "Reloads of the configuration, by outcome.",
    .lock = PTHREAD_MUTEX_INITIALIZER,
};

static const char *refusal_reason(tb_error_kind kind)
{
    if (kind == TB_ERR_AUTH || kind == TB_ERR_CLAIM)
        return "token";
    if (kind == TB_ERR_FORBIDDEN)
        return "scope";
    return kind == TB_ERR_REFUSED ? "guard" : NULL;
}

void tb_metrics_note_call(const tb_invocation *invocation)
{
    tb_pair tool = {"tool", tb_str_of(invocation->tool->name)};
    tb_metric_record(&calls, (tb_pair[]){tool, {"outcome", tb_str_of(tb_call_outcome(invocation))}}, 2, 1);
    tb_metric_record(&latency, &tool, 1, tb_seconds_between(invocation->started, invocation->finished));
    const char *reason = invocation->job.ok ? NULL : refusal_reason(invocation->job.error.kind);
    if (reason)
        tb_metric_record(&refusals, (tb_pair[]){tool, {"reason", tb_str_of(reason)}}, 2, 1);
}

void tb_metrics_note_http_error(int status)
{
    char digits[sizeof "-2147483648"];
    snprintf(digits, sizeof digits, "%d", status);
    tb_metric_record(&http_errors, &(tb_pair){"status", tb_str_of(digits)}, 1, 1);
}

void tb_metrics_note_reload(bool ok)
{
    tb_metric_record(&reloads, &(tb_pair){"outcome", tb_str_of(ok ? "ok" : "error")}, 1, 1);
}

static void write_heading(tb_buf *out, const char *name, const char *type, const char *help)
{
    tb_buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_label(tb_buf *out, tb_pair label)
{
    tb_buf_printf(out, "%s=\"", label.name);
    for (size_t i = 0; i < label.value.len; i++) {
        char c = label.value.data[i];
        if (c == '"' || c == '\\' || c == '\n')
            tb_buf_add_char(out, '\\');
        tb_buf_add_char(out, (char)(c == '\n' ? 'n' : c));
    }
    tb_buf_add_char(out, '"');
}

/* `last` is one more label, unless it has no name. */
static void write_sample(tb_buf *out, const char *name, const char *suffix, tb_pairs labels, tb_pair last, double value)
{
    tb_buf_printf(out, "%s%s", name, suffix);
    size_t count = labels.count + (last.name != NULL);
    for (size_t i = 0; i < count; i++) {
        tb_buf_add_char(out, i ? ',' : '{');
        write_label(out, i < labels.count ? labels.items[i] : last);
    }
    tb_buf_add_text(out, count ? "} " : " ");
    tb_buf_add_float(out, value);
    tb_buf_add_char(out, '\n');
}

static void write_histogram(tb_buf *out, tb_arena *scratch, const tb_metric *metric, const tb_series *series)
{
    uint64_t so_far = 0;
    for (size_t i = 0; i <= metric->bound_count; i++) {
        tb_str bound = i < metric->bound_count ? tb_format(scratch, "%g", metric->bounds[i]) : TB_STR("+Inf");
        so_far += series->buckets[i];
        write_sample(out, metric->name, "_bucket", series->labels, (tb_pair){"le", bound}, (double)so_far);
    }
    write_sample(out, metric->name, "_sum", series->labels, (tb_pair){0}, series->sum);
    write_sample(out, metric->name, "_count", series->labels, (tb_pair){0}, (double)series->count);
}

static void write_metric(tb_buf *out, tb_arena *scratch, tb_metric *metric)
{
    write_heading(out, metric->name, metric->bounds ? "histogram" : "counter", metric->help);
    tb_snapshot snapshot = tb_metric_snapshot(metric, scratch);
    TB_EACH (series, snapshot) {
        if (metric->bounds)
            write_histogram(out, scratch, metric, series);
        else
            write_sample(out, metric->name, "", series->labels, (tb_pair){0}, series->sum);
    }
}

static void write_pools(tb_buf *out, const tb_catalog *catalog)
{
    static const struct {
        const char *name, *help;
    } gauges[] = {
        {"toolbox_pool_connections", "Open connections of a source."},
        {"toolbox_pool_max_connections", "The most connections that a source may open."},
        {"toolbox_pool_busy_connections", "Calls that a source is running."},
        {"toolbox_pool_queued_calls", "Calls that wait for a connection of a source."},
        {"toolbox_pool_failing", "1 if the last try to connect to a source failed."},
    };
    for (size_t i = 0; i < TB_COUNT(gauges); i++) {
        write_heading(out, gauges[i].name, "gauge", gauges[i].help);
        TB_EACH (each, catalog->sources) {
            const tb_source *source = *each;
            tb_pool_stats pool = tb_pool_measure(source->pool);
            size_t values[] = {pool.connections, (size_t)source->max_connections, pool.busy, pool.waiting,
                               pool.failing};
            write_sample(out, gauges[i].name, "", (tb_pairs){0}, (tb_pair){"source", tb_str_of(source->name)},
                         (double)values[i]);
        }
    }
}

void tb_metrics_write(tb_buf *out, const tb_catalog *catalog)
{
    tb_arena scratch = {0};
    write_heading(out, "toolbox_build_info", "gauge", "The version that is running.");
    write_sample(out, "toolbox_build_info", "", (tb_pairs){0}, (tb_pair){"version", TB_STR(TB_VERSION)}, 1);
    write_metric(out, &scratch, &calls);
    write_metric(out, &scratch, &refusals);
    write_metric(out, &scratch, &latency);
    write_metric(out, &scratch, &http_errors);
    write_metric(out, &scratch, &reloads);
    write_pools(out, catalog);
    const char *lost = "toolbox_audit_lost_lines_total";
    write_heading(out, lost, "counter", "Calls that could not be written to the audit log.");
    write_sample(out, lost, "", (tb_pairs){0}, (tb_pair){0}, (double)tb_audit_lost_lines());
    const char *dropped = "toolbox_log_dropped_lines_total";
    write_heading(out, dropped, "counter", "Log lines that could not be written, or that nothing read in time.");
    write_sample(out, dropped, "", (tb_pairs){0}, (tb_pair){0}, (double)tb_log_dropped_lines());
    tb_arena_release(&scratch);
}
