/* The thread that sends spans and metrics to the collectors. Spans wait in a bounded queue, and past its bound
 * they are dropped, so no collector can slow a call or make memory grow. There is one exporter in a process. */
#pragma once

#include "observability/collector.h"
#include "observability/otlp.h"

/* `metrics` ends with NULL. All is borrowed until the end. */
bool tb_exporter_start(tb_collectors collectors, tb_metric *const *metrics, tb_error *err);

/* Sends what is left, for two seconds at most unless a timeout is set. */
void tb_exporter_end(void);

/* Any thread. */
void tb_exporter_add(const tb_span *span);
