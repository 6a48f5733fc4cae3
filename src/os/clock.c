#include "os/clock.h"

#include <string.h>
#include <time.h>

static int64_t read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * TB_SECOND + time.tv_nsec;
}

int64_t tb_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t tb_wall_time(void)
{
    return read_clock(CLOCK_REALTIME);
}

void tb_pause(int64_t nanoseconds)
{
    nanosleep(&(struct timespec){.tv_sec = nanoseconds / TB_SECOND, .tv_nsec = nanoseconds % TB_SECOND}, NULL);
}

int tb_local_offset(int64_t seconds)
{
    struct tm time = {0};
    localtime_r(&(time_t){seconds}, &time);
    return (int)time.tm_gmtoff;
}

bool tb_local_zone_is_utc(void)
{
    tzset();
    return !daylight && timezone == 0 && strcmp(tzname[0], "UTC") == 0;
}
