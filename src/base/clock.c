#include "base/clock.h"

#include "base/iso_time.h"
#include "base/number.h"

#include <math.h>
#include <time.h>

static const struct {
    const char *name;
    int64_t size;
} units[] = {
    {"h", 3600 * TB_SECOND}, {"m", 60 * TB_SECOND}, {"s", TB_SECOND},    {"ms", TB_MILLISECOND},
    {"\xc2\xb5s", 1000},     {"us", 1000},          {"\xce\xbcs", 1000}, {"ns", 1},
};

static tb_str take_run(tb_str *text, bool numeric)
{
    size_t len = 0;
    while (len < text->len && (tb_is_digit(text->data[len]) || text->data[len] == '.') == numeric)
        len++;
    tb_str run = tb_str_slice(*text, 0, len);
    *text = tb_str_from(*text, len);
    return run;
}

/* Adds one term, such as 1.5s, and takes it off `text`. */
static bool add_term(tb_str *text, int64_t *total)
{
    const int64_t longest = INT64_MAX / 2; /* so that a deadline can be added up */
    tb_str digits = take_run(text, true), name = take_run(text, false);
    size_t unit = 0;
    while (unit < TB_COUNT(units) && !tb_str_is(name, units[unit].name))
        unit++;
    if (unit == TB_COUNT(units))
        return false;
    double amount;
    if (!tb_parse_float(digits, &amount) || amount * (double)units[unit].size > (double)longest)
        return false;
    int64_t whole; /* a double would lose its last digits */
    int64_t term = tb_parse_int(digits, &whole) ? whole * units[unit].size : llround(amount * (double)units[unit].size);
    return !__builtin_add_overflow(*total, term, total) && *total <= longest;
}

bool tb_parse_duration(tb_str text, tb_duration *out)
{
    int64_t total = 0;
    if (!tb_str_is(text, "0"))
        do {
            if (!add_term(&text, &total))
                return false;
        } while (text.len);
    out->nanoseconds = total;
    return true;
}

const char *tb_duration_text(tb_arena *arena, tb_duration duration)
{
    int64_t left = duration.nanoseconds;
    long long minutes = left / (60 * TB_SECOND);
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    if (minutes >= 60)
        tb_buf_printf(&text, "%lldh", minutes / 60);
    if (minutes)
        tb_buf_printf(&text, "%lldm", minutes % 60);
    /* The rest is in seconds, or for less than one in the largest unit that fits. */
    size_t unit = 0;
    while (units[unit].size > TB_SECOND || (left && units[unit].size > left))
        unit++;
    left %= 60 * TB_SECOND;
    int64_t place = units[unit].size;
    tb_buf_printf(&text, "%lld%s", (long long)(left / place), left % place ? "." : "");
    for (; left % place; place /= 10)
        tb_buf_add_char(&text, (char)('0' + left % place / (place / 10)));
    tb_buf_add_text(&text, units[unit].name);
    return tb_buf_str(&text).data;
}

void tb_buf_add_utc_time(tb_buf *buf, int64_t seconds, int32_t nanoseconds)
{
    tb_buf_add_iso_datetime(buf, seconds, nanoseconds);
    tb_buf_add_iso_offset(buf, 0);
}

void tb_buf_add_local_time(tb_buf *buf, int64_t seconds, int32_t nanoseconds)
{
    int offset = tb_local_offset(seconds);
    if (offset % 60) /* RFC 3339 has no seconds in an offset, as local mean times need */
        offset = 0;
    tb_buf_add_iso_datetime(buf, seconds + offset, nanoseconds);
    tb_buf_add_iso_offset(buf, offset);
}

/* Takes a number of up to `width` digits off `text`. -1 if there is none. */
static int take_number(const char **text, int width)
{
    int number = -1;
    for (; width && tb_is_digit(**text); width--)
        number = TB_MAX(number, 0) * 10 + (*(*text)++ - '0');
    return number;
}

/* Takes 2024-01-02T03:04:05 off `text`, and gives it in seconds since 1970 as if it were in UTC. */
static bool take_clock(const char **text, int64_t *seconds)
{
    static const struct {
        int width, least, most;
        char separator;
    } fields[] = {{4, 0, 9999, '-'}, {2, 1, 12, '-'}, {2, 1, 31, 'T'}, {2, 0, 23, ':'}, {2, 0, 59, ':'}, {2, 0, 61, 0}};
    int values[TB_COUNT(fields)];
    for (size_t i = 0; i < TB_COUNT(fields); i++) {
        values[i] = take_number(text, fields[i].width);
        if (values[i] < fields[i].least || values[i] > fields[i].most)
            return false;
        if (fields[i].separator && *(*text)++ != fields[i].separator)
            return false;
    }
    struct tm day = {.tm_year = values[0] - 1900, .tm_mon = values[1] - 1, .tm_mday = values[2]};
    *seconds = (int64_t)timegm(&day) + values[3] * 3600 + values[4] * 60 + values[5];
    return day.tm_mday == values[2]; /* timegm moves February 30 into March */
}

/* Z, +01, +0130 or +01:30. */
static bool parse_offset(const char *text, int *seconds)
{
    *seconds = 0;
    if (*text != '+' && *text != '-')
        return strcmp(text, "Z") == 0;
    const char *rest = text + 1;
    int hours = take_number(&rest, 2), minutes = 0;
    if (rest != text + strlen("+01"))
        return false;
    if (*rest) {
        rest += *rest == ':';
        if (strlen(rest) != 2)
            return false;
        minutes = take_number(&rest, 2);
    }
    *seconds = (hours * 3600 + minutes * 60) * (*text == '-' ? -1 : 1);
    return !*rest && minutes < 60;
}

tb_str tb_shortest_time(tb_arena *arena, tb_str time)
{
    const char *point = time.len ? memchr(time.data, '.', time.len) : NULL;
    if (!point)
        return time;
    size_t start = (size_t)(point - time.data), zone = start + 1;
    while (zone < time.len && tb_is_digit(time.data[zone]))
        zone++;
    size_t end = zone;
    while (end > start && (time.data[end - 1] == '0' || time.data[end - 1] == '.'))
        end--;
    return tb_format(arena, "%.*s%.*s", (int)end, time.data, TB_STR_ARG(tb_str_from(time, zone)));
}

bool tb_parse_time(const char *text, int64_t *milliseconds)
{
    int64_t seconds;
    if (!take_clock(&text, &seconds))
        return false;
    int fraction = 0;
    if (text[0] == '.' && tb_is_digit(text[1])) {
        text++;
        for (int unit = 100; tb_is_digit(*text); unit /= 10)
            fraction += (*text++ - '0') * unit;
    }
    int offset;
    if (!parse_offset(text, &offset))
        return false;
    *milliseconds = (seconds - offset) * 1000 + fraction;
    return true;
}

bool tb_sleep(int64_t nanoseconds, const tb_stop *stop)
{
    int64_t end = tb_now() + nanoseconds;
    for (int64_t left = nanoseconds; left > 0 && !tb_stopped(stop); left = end - tb_now())
        tb_pause(TB_MIN(left, 20 * TB_MILLISECOND));
    return !tb_stopped(stop);
}
