#include "drivers/snowflake/cells.h"

#include "base/clock.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/number.h"
#include "drivers/snowflake/arrow.h"
#include "engine/cell_values.h"

enum { MAX_SCALE = 38, NANOSECOND_DIGITS = 9, ZONE_BIAS = 1440 };

/* Far beyond the year 9999, and far from overflowing. */
#define MAX_SECONDS INT64_C(10000000000000)

tb_snowflake_type tb_snowflake_type_of(const tb_value *column)
{
    static const char *const names[] = {"text", "fixed", "real",          "decfloat",      "boolean",     "binary",
                                        "date", "time",  "timestamp_ntz", "timestamp_ltz", "timestamp_tz"};
    tb_snowflake_type type = {0};
    for (unsigned i = 0; i < TB_COUNT(names); i++)
        if (tb_str_is_nocase(tb_as_str(tb_get(column, "type")), names[i]))
            type.kind = i;
    int64_t scale;
    if (tb_as_int(tb_get(column, "scale"), &scale) && scale > 0 && scale <= MAX_SCALE)
        type.scale = (unsigned)scale;
    return type;
}

typedef struct {
    int64_t seconds, nanoseconds; /* the second may be negative */
    int64_t zone;                 /* minutes ahead of UTC, plus ZONE_BIAS */
} moment;

static moment from_scaled(int64_t number, unsigned scale)
{
    int64_t unit = 1;
    for (unsigned i = 0; i < TB_MIN(scale, NANOSECOND_DIGITS); i++)
        unit *= 10;
    return (moment){number / unit, number % unit * (TB_SECOND / unit), ZONE_BIAS};
}

/* "-1.500000000 1500" */
static bool from_text(tb_str text, moment *out)
{
    tb_str number, whole;
    tb_str_next(&text, ' ', &number);
    tb_str_next(&number, '.', &whole);
    int64_t fraction = 0;
    if (number.len > NANOSECOND_DIGITS ||
        (number.len && (!tb_is_digit(number.data[0]) || !tb_parse_int(number, &fraction))))
        return false;
    *out = from_scaled(tb_str_starts(whole, "-") ? -fraction : fraction, (unsigned)number.len);
    return tb_parse_int(whole, &out->seconds) && (!text.data || tb_parse_int(text, &out->zone));
}

/* Where the number would not fit 64 bits, the fraction is a member of its own. */
static bool from_struct(const tb_value *cell, unsigned scale, moment *out)
{
    const tb_value *fraction = tb_get(cell, "fraction"), *zone = tb_get(cell, "timezone");
    int64_t epoch;
    if (!tb_as_int(tb_get(cell, "epoch"), &epoch))
        return false;
    *out = from_scaled(epoch, fraction ? 0 : scale);
    return (!fraction || tb_as_int(fraction, &out->nanoseconds)) && (!zone || tb_as_int(zone, &out->zone));
}

static bool read_moment(const tb_value *cell, unsigned scale, moment *out)
{
    if (cell->type == TB_INT)
        *out = from_scaled(cell->integer, scale);
    else if (!(cell->type == TB_STRING ? from_text(cell->text, out) : from_struct(cell, scale, out)))
        return false;
    if (out->seconds > MAX_SECONDS || out->seconds < -MAX_SECONDS || out->nanoseconds >= TB_SECOND ||
        out->nanoseconds <= -TB_SECOND || out->zone < 0 || out->zone > 2 * (int64_t)ZONE_BIAS)
        return false;
    out->seconds -= out->nanoseconds < 0;
    out->nanoseconds += out->nanoseconds < 0 ? TB_SECOND : 0;
    return true;
}

static bool convert_time(tb_arena *arena, tb_snowflake_type type, tb_value *cell)
{
    moment time;
    if (!read_moment(cell, type.kind == TB_SNOWFLAKE_DATE ? 0 : type.scale, &time))
        return false;
    int32_t nanoseconds = (int32_t)time.nanoseconds;
    if (type.kind == TB_SNOWFLAKE_DATE &&
        (time.seconds > MAX_SECONDS / TB_SECONDS_PER_DAY || time.seconds < -MAX_SECONDS / TB_SECONDS_PER_DAY))
        return false;
    if (type.kind == TB_SNOWFLAKE_DATE)
        *cell = tb_date_cell(arena, time.seconds);
    else if (type.kind == TB_SNOWFLAKE_TIME)
        *cell = tb_time_cell(arena, time.seconds, nanoseconds);
    else if (type.kind == TB_SNOWFLAKE_TIMESTAMP_NTZ)
        *cell = tb_datetime_cell(arena, time.seconds, nanoseconds);
    else
        *cell = tb_moment_cell(arena, time.seconds, nanoseconds, (int)(time.zone - ZONE_BIAS) * 60);
    return true;
}

static bool convert_hex(tb_arena *arena, tb_value *cell)
{
    tb_str hex = cell->text;
    char *bytes = tb_alloc(arena, (hex.len / 2) + 1);
    for (size_t i = 0; i + 1 < hex.len; i += 2) {
        int high = tb_hex_digit(hex.data[i]), low = tb_hex_digit(hex.data[i + 1]);
        if (high < 0 || low < 0)
            return false;
        bytes[i / 2] = (char)(high << 4 | low);
    }
    *cell = tb_text_value(TB_BYTES, (tb_str){bytes, hex.len / 2});
    return hex.len % 2 == 0;
}

static bool convert_decfloat(tb_arena *arena, tb_value *cell)
{
    const tb_value *significand = tb_get(cell, "significand");
    int64_t exponent;
    if (!tb_is(significand, TB_BYTES) || significand->text.len > 16 || !tb_as_int(tb_get(cell, "exponent"), &exponent))
        return false;
    tb_str digits = tb_wide_integer_text(arena, significand->text, true);
    if (exponent <= 0 && exponent >= -MAX_SCALE)
        *cell = tb_decimal_cell(arena, digits, (size_t)-exponent);
    else
        *cell = tb_string(tb_format(arena, "%se%lld", digits.data, (long long)exponent));
    return true;
}

static void convert_real(tb_value *cell)
{
    double real;
    if (tb_parse_float(cell->text, &real))
        *cell = tb_float(real);
    else if (tb_str_ends(cell->text, "inf"))
        cell->text = tb_str_starts(cell->text, "-") ? TB_STR("-Infinity") : TB_STR("Infinity");
}

bool tb_snowflake_convert(tb_arena *arena, tb_snowflake_type type, tb_value *cell)
{
    bool is_text = cell->type == TB_STRING;
    if (cell->type == TB_NULL)
        return true;
    if (type.kind >= TB_SNOWFLAKE_DATE)
        return convert_time(arena, type, cell);
    if (type.kind == TB_SNOWFLAKE_FIXED && (cell->type == TB_INT || cell->type == TB_NUMBER))
        *cell = tb_decimal_cell(arena, tb_json_text(arena, cell), type.scale);
    else if (type.kind == TB_SNOWFLAKE_REAL && is_text)
        convert_real(cell);
    else if (type.kind == TB_SNOWFLAKE_BOOLEAN && is_text)
        *cell = tb_bool(tb_str_is(cell->text, "1") || tb_str_is_nocase(cell->text, "true"));
    else if (type.kind == TB_SNOWFLAKE_BINARY && is_text)
        return convert_hex(arena, cell);
    else if (type.kind == TB_SNOWFLAKE_DECFLOAT && !is_text)
        return convert_decfloat(arena, cell);
    return true;
}
