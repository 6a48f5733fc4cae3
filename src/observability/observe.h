/* Watching what the process does: telemetry, the audit log and /metrics. There is one of each, for the process. */
#pragma once

#include "base/error.h"
#include "observability/options.h"

/* Before the first call and after the last. The options are borrowed until the end, which sends what is left
 * and waits a short while at most. */
bool tb_observe_start(const tb_observe_options *options, tb_error *err);
void tb_observe_end(void);
