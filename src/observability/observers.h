/* The observers behind "observability/observe.h". Each is told of a finished call on whichever thread finished it. */
#pragma once

#include "observability/observe.h"

/* One word for how a call ended: ok, error, refused, timeout, unauthorized, ... */
const char *tb_call_outcome(const tb_invocation *invocation);

static inline double tb_seconds_between(int64_t start, int64_t end)
{
    return (double)(end - start) / TB_SECOND;
}

void tb_metrics_note_call(const tb_invocation *invocation);

bool tb_audit_open(const char *path, bool all_arguments, tb_error *err);
void tb_audit_close(void);
void tb_audit_note_call(const tb_invocation *invocation);
uint64_t tb_audit_lost_lines(void);

bool tb_telemetry_start(const tb_observe_options *options, tb_error *err);
void tb_telemetry_end(void);
void tb_telemetry_note_call(const tb_invocation *invocation);
