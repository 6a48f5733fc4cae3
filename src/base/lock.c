#include "base/lock.h"

#include "os/thread.h"

#define TICK (20 * TB_MILLISECOND)

bool tb_lock_or_stop(pthread_mutex_t *mutex, const tb_stop *stop, tb_error *err)
{
    while (!tb_stopped(stop))
        if (tb_mutex_lock_until(mutex, tb_now() + TICK))
            return true;
    return tb_fail(err, TB_ERR_CANCELLED, "the call was cancelled");
}
