#include "engine/job.h"

void tb_job_explain_stop(tb_job *job)
{
    job->was_stopped = true;
    if (job->stop.reason == TB_CANCELLED)
        tb_error_set(&job->error, TB_ERR_CANCELLED, "the call was cancelled");
    else
        tb_error_set(&job->error, TB_ERR_TOOL, "the query timed out after %s",
                     tb_duration_text(job->error.arena, job->timeout));
}
