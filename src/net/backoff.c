#include "net/backoff.h"

#include "base/system.h"

int64_t tb_backoff_pause(const tb_backoff *backoff, int64_t tries)
{
    int64_t pause = TB_MIN(backoff->first, backoff->longest);
    for (; tries > 1 && pause && pause < backoff->longest; tries--)
        pause += TB_MIN(pause, backoff->longest - pause);
    if (!backoff->jitters)
        return pause;
    uint64_t random;
    tb_random_bytes(&random, sizeof random);
    return pause - (int64_t)(random % (uint64_t)(pause / 2 + 1));
}

bool tb_backoff_wait(const tb_backoff *backoff, int64_t tries, const tb_stop *stop)
{
    if (backoff->max_tries && tries >= backoff->max_tries)
        return false;
    return tb_sleep(tb_backoff_pause(backoff, tries), stop);
}

bool tb_back_off(int tries, const tb_stop *stop)
{
    static const tb_backoff hosted = {
        .first = 250 * TB_MILLISECOND, .longest = 2 * TB_SECOND, .max_tries = 5, .jitters = true};
    return tb_backoff_wait(&hosted, tries, stop);
}
