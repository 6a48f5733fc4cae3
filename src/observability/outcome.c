#include "observability/outcome.h"

const char *tb_call_outcome(const tb_invocation *invocation)
{
    if (invocation->job.ok)
        return "ok";
    if (invocation->job.stop.reason == TB_TIMED_OUT)
        return "timeout";
    switch (invocation->job.error.kind) {
    case TB_ERR_REQUEST:
    case TB_ERR_CAPABILITY:
        return "invalid";
    case TB_ERR_AUTH:
    case TB_ERR_CLAIM:
        return "unauthorized";
    case TB_ERR_FORBIDDEN:
        return "forbidden";
    case TB_ERR_REFUSED:
        return "refused";
    case TB_ERR_CONFIRM:
        return "unconfirmed";
    case TB_ERR_CANCELLED:
        return "cancelled";
    default:
        return "error";
    }
}
