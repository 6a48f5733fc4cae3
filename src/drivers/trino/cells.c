#include "drivers/trino/cells.h"

#include "base/iso_time.h"
#include "base/number.h"

tb_trino_conversion tb_trino_conversion_of(tb_str type)
{
    if (tb_str_is(type, "date"))
        return TB_TRINO_DATE;
    if (tb_str_starts(type, "timestamp"))
        return TB_TRINO_TIMESTAMP;
    return tb_str_starts(type, "time") ? TB_TRINO_TIME : TB_TRINO_AS_SENT;
}

/* Whether the text starts as the pattern does, in which 0 is any digit. */
static bool starts_like(tb_str text, const char *pattern)
{
    for (size_t i = 0; pattern[i]; i++)
        if (i == text.len || (pattern[i] == '0' ? !tb_is_digit(text.data[i]) : text.data[i] != pattern[i]))
            return false;
    return true;
}

/* Takes 03:04:05.120 off the front, and gives it without the fraction's trailing zeros. */
static tb_str take_time(tb_str *text)
{
    size_t length = strlen("00:00:00"), kept = length;
    if (length < text->len && text->data[length] == '.') {
        for (length++; length < text->len && tb_is_digit(text->data[length]); length++)
            if (text->data[length] != '0')
                kept = length + 1;
    }
    tb_str time = tb_str_slice(*text, 0, kept);
    *text = tb_str_trim(tb_str_from(*text, length));
    return time;
}

static int number_at(tb_str text, size_t start, size_t length)
{
    int64_t number = 0;
    tb_parse_int(tb_str_slice(text, start, start + length), &number);
    return (int)number;
}

/* A zone that this machine does not know keeps its name. */
static tb_str offset_text(tb_arena *arena, tb_zone_cache *zones, tb_str stamp, tb_str zone_name)
{
    if (tb_words_index(TB_WORDS("UTC", "Z", "Etc/UTC", "+00:00"), zone_name) >= 0)
        return TB_STR("Z");
    if (zone_name.data[0] == '+' || zone_name.data[0] == '-')
        return zone_name;
    const tb_zone *zone = tb_zone_cache_get(zones, zone_name);
    struct tm clock = {.tm_year = number_at(stamp, 0, 4) - 1900,
                       .tm_mon = number_at(stamp, 5, 2) - 1,
                       .tm_mday = number_at(stamp, 8, 2),
                       .tm_hour = number_at(stamp, 11, 2),
                       .tm_min = number_at(stamp, 14, 2),
                       .tm_sec = number_at(stamp, 17, 2)};
    if (!zone)
        return tb_format(arena, " %.*s", TB_STR_ARG(zone_name));
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_iso_offset(&text, (int32_t)tb_zone_offset(zone, clock));
    return tb_buf_str(&text);
}

/* Years before 0 or after 9999 stay as Trino writes them. */
void tb_trino_convert(tb_arena *arena, tb_zone_cache *zones, tb_trino_conversion conversion, tb_value *cell)
{
    tb_str text = tb_as_str(cell), rest = text;
    if (conversion == TB_TRINO_DATE && text.len == strlen("0000-00-00") && starts_like(text, "0000-00-00")) {
        cell->type = TB_DATE;
    } else if (conversion == TB_TRINO_TIME && starts_like(text, "00:00:00")) {
        tb_str time = take_time(&rest);
        *cell = tb_string(tb_format(arena, "%.*s%.*s", TB_STR_ARG(time), TB_STR_ARG(rest)));
    } else if (conversion == TB_TRINO_TIMESTAMP && starts_like(text, "0000-00-00 00:00:00")) {
        rest = tb_str_from(text, strlen("0000-00-00 "));
        tb_str time = take_time(&rest), offset = rest.len ? offset_text(arena, zones, text, rest) : rest;
        *cell = tb_text_value(rest.len ? TB_STRING : TB_DATETIME,
                              tb_format(arena, "%.10sT%.*s%.*s", text.data, TB_STR_ARG(time), TB_STR_ARG(offset)));
    }
}
