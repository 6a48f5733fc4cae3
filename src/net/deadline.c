#include "net/deadline.h"

#include <errno.h>

enum { STOP_CHECK_MILLISECONDS = 50 };

tb_deadline tb_deadline_within(tb_deadline deadline, int64_t nanoseconds)
{
    int64_t at = tb_now() + nanoseconds;
    deadline.at = deadline.at ? TB_MIN(deadline.at, at) : at;
    return deadline;
}

bool tb_deadline_passed(tb_deadline deadline)
{
    return tb_stopped(deadline.stop) || (deadline.at && tb_now() >= deadline.at);
}

bool tb_check_running(tb_deadline deadline, tb_error *err)
{
    if (tb_stopped(deadline.stop))
        return tb_fail(err, TB_ERR_CANCELLED, "the call was cancelled");
    return true;
}

bool tb_poll_until(struct pollfd *sockets, size_t count, tb_deadline deadline, tb_error *err)
{
    while (tb_check_running(deadline, err)) {
        int64_t left = deadline.at ? TB_MAX(deadline.at - tb_now(), 0) : INT64_MAX;
        int milliseconds = (int)TB_MIN(left / TB_MILLISECOND + (left > 0), STOP_CHECK_MILLISECONDS);
        int ready = tb_poll(sockets, count, deadline.stop || deadline.at ? milliseconds : -1);
        if (ready > 0)
            return true;
        if (ready < 0 && errno != EINTR)
            return tb_fail(err, TB_ERR_TOOL, "%s", tb_errno_text(errno));
        if (!left)
            return tb_fail(err, TB_ERR_TOOL, "timed out waiting for the server");
    }
    return false;
}
