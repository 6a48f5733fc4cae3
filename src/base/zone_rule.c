#include "base/zone_rule.h"

#include <time.h>

enum { HOUR = 3600, DAY = 24 * HOUR, AVERAGE_YEAR = 31556952, MAX_HOURS = 167, THURSDAY = 4, MARCH_FIRST = 60 };

static bool skip_name(tb_str *text)
{
    tb_str name;
    if (tb_str_skip(text, "<"))
        return tb_str_next(text, '>', &name) && text->data;
    size_t length = 0;
    while (length < text->len && tb_is_letter(text->data[length]))
        length++;
    *text = tb_str_from(*text, length);
    return length > 0;
}

static bool take_number(tb_str *text, int least, int most, int *number)
{
    size_t length = 0;
    for (*number = 0; length < text->len && tb_is_digit(text->data[length]) && *number <= most; length++)
        *number = *number * 10 + (text->data[length] - '0');
    *text = tb_str_from(*text, length);
    return length > 0 && *number >= least && *number <= most;
}

/* [+-]hh[:mm[:ss]] */
static bool take_time(tb_str *text, int32_t *time)
{
    int hours, minutes = 0, seconds = 0;
    int sign = tb_str_skip(text, "-") ? -1 : 1;
    if (sign > 0)
        tb_str_skip(text, "+");
    if (!take_number(text, 0, MAX_HOURS, &hours))
        return false;
    if (tb_str_skip(text, ":") && !take_number(text, 0, 59, &minutes))
        return false;
    if (tb_str_skip(text, ":") && !take_number(text, 0, 59, &seconds))
        return false;
    *time = sign * (hours * HOUR + minutes * 60 + seconds);
    return true;
}

/* The text counts hours west. */
static bool take_offset(tb_str *text, int32_t *offset)
{
    int32_t west = 0;
    bool ok = take_time(text, &west);
    *offset = -west;
    return ok;
}

static bool take_day(tb_str *text, tb_zone_change *change)
{
    if (tb_str_skip(text, "M")) {
        change->form = TB_DAY_OF_MONTH;
        return take_number(text, 1, 12, &change->month) && tb_str_skip(text, ".") &&
               take_number(text, 1, 5, &change->week) && tb_str_skip(text, ".") &&
               take_number(text, 0, 6, &change->day);
    }
    change->form = tb_str_skip(text, "J") ? TB_DAY_WITHOUT_LEAP : TB_DAY_OF_YEAR;
    return take_number(text, change->form == TB_DAY_WITHOUT_LEAP, 365, &change->day);
}

static bool take_change(tb_str *text, tb_zone_change *change)
{
    change->time = 2 * HOUR;
    if (!tb_str_skip(text, ",") || !take_day(text, change))
        return false;
    return !tb_str_skip(text, "/") || take_time(text, &change->time);
}

bool tb_zone_rule_read(tb_str text, tb_zone_rule *rule)
{
    *rule = (tb_zone_rule){0};
    if (!skip_name(&text) || !take_offset(&text, &rule->standard))
        return false;
    rule->summer = rule->standard;
    if (!text.len)
        return true;
    rule->summer += HOUR;
    if (!skip_name(&text))
        return false;
    bool has_own_offset = !tb_str_starts(text, ",");
    if (has_own_offset && !take_offset(&text, &rule->summer))
        return false;
    return take_change(&text, &rule->start) && take_change(&text, &rule->end) && !text.len;
}

/* Days since 1970. The thirteenth month is the next year's first. */
static int64_t first_of_month(int year, int month)
{
    struct tm date = {.tm_year = year - 1900 + (month - 1) / 12, .tm_mon = (month - 1) % 12, .tm_mday = 1};
    return timegm(&date) / DAY;
}

static int64_t day_of(const tb_zone_change *change, int year)
{
    if (change->form == TB_DAY_OF_YEAR)
        return first_of_month(year, 1) + change->day;
    if (change->form == TB_DAY_WITHOUT_LEAP)
        return change->day < MARCH_FIRST ? first_of_month(year, 1) + change->day - 1
                                         : first_of_month(year, 3) + change->day - MARCH_FIRST;
    int64_t first = first_of_month(year, change->month);
    int64_t day = first + ((change->day - first - THURSDAY) % 7 + 7) % 7 + INT64_C(7) * (change->week - 1);
    return day < first_of_month(year, change->month + 1) ? day : day - 7; /* the fifth week means the last */
}

/* The latest change that has passed decides. One near New Year may belong to the year before or after. */
int32_t tb_zone_rule_offset(const tb_zone_rule *rule, int64_t moment)
{
    if (rule->summer == rule->standard)
        return rule->standard;
    int about = (int)(1970 + moment / AVERAGE_YEAR);
    int64_t last_start = INT64_MIN, last_end = INT64_MIN;
    for (int year = about - 2; year <= about + 1; year++) {
        int64_t start = day_of(&rule->start, year) * DAY + rule->start.time - rule->standard;
        int64_t end = day_of(&rule->end, year) * DAY + rule->end.time - rule->summer;
        last_start = start <= moment ? start : last_start;
        last_end = end <= moment ? end : last_end;
    }
    return last_start >= last_end ? rule->summer : rule->standard;
}
