#include "engine/cell_values.h"

#include "base/clock.h"

tb_value tb_date_cell(tb_arena *arena, int64_t days)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_iso_date(&text, days);
    return tb_text_value(TB_DATE, tb_buf_str(&text));
}

tb_value tb_datetime_cell(tb_arena *arena, int64_t seconds, int32_t nanoseconds)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_iso_datetime(&text, seconds, nanoseconds);
    return tb_text_value(TB_DATETIME, tb_buf_str(&text));
}

tb_value tb_time_cell(tb_arena *arena, int64_t seconds, int32_t nanoseconds)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_iso_time(&text, (tb_divide_down(seconds, TB_SECONDS_PER_DAY).rest * TB_SECOND) + nanoseconds);
    return tb_string(tb_buf_str(&text));
}

tb_value tb_moment_cell(tb_arena *arena, int64_t utc_seconds, int32_t nanoseconds, int offset)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_iso_datetime(&text, utc_seconds + offset, nanoseconds);
    tb_buf_add_iso_offset(&text, offset);
    return tb_string(tb_buf_str(&text));
}

tb_value tb_decimal_cell(tb_arena *arena, tb_str digits, size_t scale)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    if (tb_str_skip(&digits, "-"))
        tb_buf_add_char(&text, '-');
    size_t whole = digits.len > scale ? digits.len - scale : 0;
    tb_buf_add(&text, whole ? tb_str_slice(digits, 0, whole) : TB_STR("0"));
    if (scale)
        tb_buf_add_char(&text, '.');
    for (size_t i = digits.len; i < scale; i++)
        tb_buf_add_char(&text, '0');
    tb_buf_add(&text, tb_str_from(digits, whole));
    return tb_string(tb_buf_str(&text));
}
