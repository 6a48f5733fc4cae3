#include "base/iso_time.h"

#include "base/number.h"
#include "os/clock.h"

#include <stdlib.h>
#include <time.h>

enum { DAYS_PER_CYCLE = 146097, YEARS_PER_CYCLE = 400 }; /* after which the calendar repeats */

tb_division tb_divide_down(int64_t number, int64_t unit)
{
    bool borrows = number % unit < 0;
    return (tb_division){number / unit - borrows, number % unit + (borrows ? unit : 0)};
}

/* A number that is not negative, with zeros up to `width`. A result may have a time in each row, and printf is slow. */
static void add_padded(tb_buf *buf, const char *separator, int64_t number, int width)
{
    tb_buf_add_text(buf, separator);
    int64_t place = 10;
    for (int digits = 1; digits < width; digits++, place *= 10)
        if (number < place)
            tb_buf_add_char(buf, '0');
    tb_buf_add_int(buf, number);
}

void tb_buf_add_iso_date(tb_buf *buf, int64_t days)
{
    tb_division cycles = tb_divide_down(days, DAYS_PER_CYCLE);
    struct tm day = {0};
    gmtime_r(&(time_t){cycles.rest * TB_SECONDS_PER_DAY}, &day);
    long long year = cycles.whole * YEARS_PER_CYCLE + day.tm_year + 1900;
    if (year < 0)
        tb_buf_add_char(buf, '-');
    add_padded(buf, "", llabs(year), 4);
    add_padded(buf, "-", day.tm_mon + 1, 2);
    add_padded(buf, "-", day.tm_mday, 2);
}

static void add_fraction(tb_buf *buf, int64_t nanoseconds)
{
    int digits = 9;
    for (; nanoseconds && nanoseconds % 10 == 0; nanoseconds /= 10)
        digits--;
    if (nanoseconds)
        add_padded(buf, ".", nanoseconds, digits);
}

void tb_buf_add_iso_time(tb_buf *buf, int64_t nanoseconds)
{
    tb_division seconds = tb_divide_down(nanoseconds, TB_SECOND);
    int of_day = (int)tb_divide_down(seconds.whole, TB_SECONDS_PER_DAY).rest;
    add_padded(buf, "", of_day / 3600, 2);
    add_padded(buf, ":", of_day / 60 % 60, 2);
    add_padded(buf, ":", of_day % 60, 2);
    add_fraction(buf, seconds.rest);
}

void tb_buf_add_iso_offset(tb_buf *buf, int32_t seconds)
{
    long long size = llabs(seconds);
    if (size)
        tb_buf_printf(buf, "%c%02lld:%02lld", seconds < 0 ? '-' : '+', size / 3600, size / 60 % 60);
    else
        tb_buf_add_char(buf, 'Z');
    if (size % 60)
        tb_buf_printf(buf, ":%02lld", size % 60);
}

void tb_buf_add_iso_datetime(tb_buf *buf, int64_t seconds, int32_t nanoseconds)
{
    tb_division days = tb_divide_down(seconds, TB_SECONDS_PER_DAY);
    tb_buf_add_iso_date(buf, days.whole);
    tb_buf_add_char(buf, 'T');
    tb_buf_add_iso_time(buf, days.rest * TB_SECOND + nanoseconds);
}

static void add_part(tb_buf *buf, int64_t count, char unit)
{
    if (count)
        tb_buf_printf(buf, "%lld%c", (long long)count, unit);
}

void tb_buf_add_iso_duration(tb_buf *buf, int64_t months, int64_t days, int64_t seconds, int32_t nanoseconds)
{
    tb_buf_add_char(buf, 'P');
    add_part(buf, months / 12, 'Y');
    add_part(buf, months % 12, 'M');
    add_part(buf, days, 'D');
    if ((months || days) && !seconds && !nanoseconds)
        return;
    bool is_negative = seconds < 0;
    if (is_negative && nanoseconds) { /* -1 and 0.25 is written as -0.75 */
        seconds++;
        nanoseconds = (int32_t)(TB_SECOND - nanoseconds);
    }
    tb_buf_add_char(buf, 'T');
    add_part(buf, seconds / 3600, 'H');
    add_part(buf, seconds / 60 % 60, 'M');
    if (seconds && seconds % 60 == 0 && !nanoseconds)
        return;
    tb_buf_printf(buf, "%s%d", is_negative ? "-" : "", abs((int)(seconds % 60)));
    add_fraction(buf, nanoseconds);
    tb_buf_add_char(buf, 'S');
}
