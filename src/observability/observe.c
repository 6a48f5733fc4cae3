#include "observability/observe.h"

#include "catalog/invoke.h"
#include "observability/audit.h"
#include "observability/metrics.h"
#include "observability/telemetry.h"

static void note_call(const tb_invocation *invocation)
{
    tb_metrics_note_call(invocation);
    tb_audit_note_call(invocation);
    tb_telemetry_note_call(invocation);
}

bool tb_observe_start(const tb_observe_options *options, tb_error *err)
{
    bool has_audit_log = options->audit_log && *options->audit_log;
    if (options->audit_arguments && !has_audit_log)
        return tb_fail(err, TB_ERR_CONFIG, "--audit-arguments needs --audit-log");
    if (has_audit_log && !tb_audit_open(options->audit_log, options->audit_arguments, err))
        return false;
    if (!tb_telemetry_start(options, err)) {
        tb_audit_close();
        return tb_wrap(err, "error setting up OpenTelemetry");
    }
    tb_invoke_add_observer(note_call);
    return true;
}

void tb_observe_end(void)
{
    tb_telemetry_end();
    tb_audit_close();
}
