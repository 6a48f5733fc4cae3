#include "os/clock.h"

#include <windows.h>

/* A FILETIME counts ticks of 100 ns since 1601. */
#define TICKS_PER_SECOND INT64_C(10000000)
#define SECONDS_BEFORE_1970 INT64_C(11644473600)

static int64_t ticks_of(FILETIME time)
{
    return (int64_t)((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime);
}

int64_t tb_now(void)
{
    LARGE_INTEGER count, rate;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    return count.QuadPart / rate.QuadPart * TB_SECOND + count.QuadPart % rate.QuadPart * TB_SECOND / rate.QuadPart;
}

int64_t tb_wall_time(void)
{
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    return (ticks_of(now) - SECONDS_BEFORE_1970 * TICKS_PER_SECOND) * (TB_SECOND / TICKS_PER_SECOND);
}

void tb_pause(int64_t nanoseconds)
{
    Sleep((DWORD)((nanoseconds + TB_MILLISECOND - 1) / TB_MILLISECOND));
}

/* The C library's localtime refuses years before 1970, and reads TZ by rules of its own. */
int tb_local_offset(int64_t seconds)
{
    if (seconds < -SECONDS_BEFORE_1970 || seconds > INT64_MAX / TICKS_PER_SECOND - SECONDS_BEFORE_1970)
        return 0;
    int64_t ticks = (seconds + SECONDS_BEFORE_1970) * TICKS_PER_SECOND;
    FILETIME moment = {.dwLowDateTime = (DWORD)ticks, .dwHighDateTime = (DWORD)(ticks >> 32)}, shifted;
    SYSTEMTIME utc, local;
    if (!FileTimeToSystemTime(&moment, &utc) || !SystemTimeToTzSpecificLocalTime(NULL, &utc, &local) ||
        !SystemTimeToFileTime(&local, &shifted))
        return 0;
    return (int)((ticks_of(shifted) - ticks) / TICKS_PER_SECOND);
}

bool tb_local_zone_is_utc(void)
{
    TIME_ZONE_INFORMATION zone;
    return GetTimeZoneInformation(&zone) == TIME_ZONE_ID_UNKNOWN && zone.Bias == 0; /* unknown: no summer time */
}
