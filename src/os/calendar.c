/* timegm and gmtime_r for any year. Those of macOS stop at 1900, and those of Windows at 1970.
 * Years are counted from March here, which puts the leap day last. */
#include "os/libc.h"

enum {
    DAY = 86400,
    DAYS_IN_400_YEARS = 146097,
    EPOCH_DAY = 719468, /* 1970-01-01, counted from 0000-03-01 */
    EPOCH_WEEKDAY = 4,
};

static int64_t divide_down(int64_t number, int64_t divisor)
{
    return number / divisor - (number % divisor < 0);
}

static int64_t days_before_year(int64_t year)
{
    return year * 365 + divide_down(year, 4) - divide_down(year, 100) + divide_down(year, 400);
}

/* From March on, each five months have 153 days. */
static int64_t days_before_month(int64_t month)
{
    return (153 * month + 2) / 5;
}

/* Of the first of a month, in days since 1970. January is 0, and any month may overflow into other years. */
static int64_t first_of_month(int64_t year, int64_t month)
{
    int64_t months = year * 12 + month - 2;
    int64_t march_year = divide_down(months, 12);
    return days_before_year(march_year) + days_before_month(months - march_year * 12) - EPOCH_DAY;
}

struct tm *tb_gmtime_r(const time_t *moment, struct tm *out)
{
    int64_t days = divide_down(*moment, DAY);
    int second = (int)((*moment % DAY + DAY) % DAY);
    int64_t march_year = divide_down((days + EPOCH_DAY) * 400, DAYS_IN_400_YEARS) + 1;
    while (days_before_year(march_year) > days + EPOCH_DAY)
        march_year--;
    int64_t march_month = (5 * (days + EPOCH_DAY - days_before_year(march_year)) + 2) / 153;
    int64_t year = march_year + (march_month >= 10), month = (march_month + 2) % 12;
    if (year - 1900 != (int)(year - 1900))
        return NULL;
    *out = (struct tm){.tm_year = (int)(year - 1900),
                       .tm_mon = (int)month,
                       .tm_mday = (int)(days - first_of_month(year, month)) + 1,
                       .tm_yday = (int)(days - first_of_month(year, 0)),
                       .tm_wday = (int)(((days + EPOCH_WEEKDAY) % 7 + 7) % 7),
                       .tm_hour = second / 3600,
                       .tm_min = second / 60 % 60,
                       .tm_sec = second % 60};
    return out;
}

time_t tb_timegm(struct tm *time)
{
    int64_t days = first_of_month(time->tm_year + INT64_C(1900), time->tm_mon) + time->tm_mday - 1;
    time_t moment = ((days * 24 + time->tm_hour) * 60 + time->tm_min) * 60 + time->tm_sec;
    tb_gmtime_r(&moment, time);
    return moment;
}
