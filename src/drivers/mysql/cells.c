#include "drivers/mysql/cells.h"

#include "base/encoding.h"
#include "base/json.h"
#include "base/number.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { BINARY_CHARSET = 63, DATE_LENGTH = sizeof "2024-01-02" - 1, DATETIME_LENGTH = sizeof "2024-01-02 03:04:05" - 1 };

static MYSQL_BIND bind_text(tb_str text)
{
    return (MYSQL_BIND){
        .buffer_type = MYSQL_TYPE_STRING, .buffer = (void *)(text.data ? text.data : ""), .buffer_length = text.len};
}

static MYSQL_BIND bind_value(tb_arena *arena, const tb_value *value)
{
    static const int64_t truth[] = {0, 1};
    switch (value->type) {
    case TB_NULL:
        return (MYSQL_BIND){.buffer_type = MYSQL_TYPE_NULL};
    case TB_BOOL:
        return (MYSQL_BIND){.buffer_type = MYSQL_TYPE_LONGLONG, .buffer = (void *)&truth[value->boolean]};
    case TB_INT:
        return (MYSQL_BIND){.buffer_type = MYSQL_TYPE_LONGLONG, .buffer = (void *)&value->integer};
    case TB_FLOAT:
        return (MYSQL_BIND){.buffer_type = MYSQL_TYPE_DOUBLE, .buffer = (void *)&value->real};
    case TB_ARRAY:
    case TB_OBJECT:
        return bind_text(tb_json_text(arena, value));
    default:
        return bind_text(value->text);
    }
}

MYSQL_BIND *tb_mysql_bind_values(tb_arena *arena, const tb_value *values, size_t count)
{
    MYSQL_BIND *bindings = TB_NEW_ARRAY(arena, MYSQL_BIND, count);
    for (size_t i = 0; i < count; i++)
        bindings[i] = bind_value(arena, &values[i]);
    return bindings;
}

static bool is_integer(enum enum_field_types type)
{
    return type == MYSQL_TYPE_TINY || type == MYSQL_TYPE_SHORT || type == MYSQL_TYPE_INT24 || type == MYSQL_TYPE_LONG ||
           type == MYSQL_TYPE_LONGLONG || type == MYSQL_TYPE_YEAR;
}

MYSQL_BIND tb_mysql_bind_column(tb_mysql_column *column)
{
    enum enum_field_types type = column->field->type;
    MYSQL_BIND binding = {.length = &column->length, .is_null = &column->is_null, .error = &column->is_cut};
    bool is_real = type == MYSQL_TYPE_FLOAT || type == MYSQL_TYPE_DOUBLE;
    binding.buffer_type = is_integer(type) ? MYSQL_TYPE_LONGLONG : is_real ? type : MYSQL_TYPE_STRING;
    binding.is_unsigned = (my_bool)((column->field->flags & UNSIGNED_FLAG) != 0);
    if (binding.buffer_type != MYSQL_TYPE_STRING)
        binding.buffer = &column->integer;
    return binding;
}

static tb_value unsigned_cell(tb_mysql_column *column, uint64_t number)
{
    if (number <= INT64_MAX)
        return tb_int((int64_t)number);
    snprintf(column->text, sizeof column->text, "%" PRIu64, number);
    return tb_text_value(TB_NUMBER, tb_str_of(column->text));
}

static tb_value integer_cell(tb_mysql_column *column, tb_str text)
{
    int64_t integer;
    if (tb_parse_int(text, &integer))
        return tb_int(integer);
    uint64_t number = 0;
    for (size_t i = 0; i < text.len; i++)
        if (!tb_is_digit(text.data[i]) || __builtin_mul_overflow(number, 10U, &number) ||
            __builtin_add_overflow(number, (unsigned)(text.data[i] - '0'), &number))
            return tb_string(text);
    return unsigned_cell(column, number);
}

/* A column's bits come as bytes, and those of some expressions in digits. MariaDB flags these. On MySQL they show
 * only by not fitting the column's width. */
static tb_value bit_cell(tb_mysql_column *column, tb_str bytes)
{
    uint64_t number = 0, width = column->field->length;
    for (size_t i = 0; i < bytes.len; i++)
        number = number << 8 | (unsigned char)bytes.data[i];
    bool fits = bytes.len == (width + 7) / 8 && (width >= 64 || !(number >> width));
    if (fits && !(column->field->flags & BINARY_FLAG))
        return unsigned_cell(column, number);
    tb_value digits = integer_cell(column, bytes);
    return digits.type == TB_STRING ? unsigned_cell(column, number) : digits;
}

static int number_at(tb_str text, size_t start, size_t len)
{
    int64_t number;
    return start + len <= text.len && tb_parse_int(tb_str_slice(text, start, start + len), &number) ? (int)number : 0;
}

static tb_value zoned_cell(const tb_zone *zone, tb_mysql_column *column, tb_str text)
{
    struct tm clock = {.tm_year = number_at(text, 0, 4) - 1900,
                       .tm_mon = number_at(text, 5, 2) - 1,
                       .tm_mday = number_at(text, 8, 2),
                       .tm_hour = number_at(text, 11, 2),
                       .tm_min = number_at(text, 14, 2),
                       .tm_sec = number_at(text, 17, 2)};
    long minutes = tb_zone_offset(zone, clock) / 60;
    char offset[8] = "Z";
    if (minutes)
        snprintf(offset, sizeof offset, "%c%02ld:%02ld", minutes < 0 ? '-' : '+', labs(minutes) / 60 % 100,
                 labs(minutes) % 60);
    tb_str time = text.len > DATE_LENGTH ? tb_str_from(text, DATE_LENGTH + 1) : TB_STR("00:00:00");
    snprintf(column->text, sizeof column->text, "%.10sT%.*s%s", text.data, TB_STR_ARG(time), offset);
    return tb_string(tb_str_of(column->text));
}

static tb_value date_cell(const tb_mysql_config *config, tb_mysql_column *column, tb_str text)
{
    if (!config->parse_time || text.len >= sizeof column->text || !number_at(text, 5, 2) || !number_at(text, 8, 2))
        return tb_string(text);
    while (text.len > DATETIME_LENGTH && (text.data[text.len - 1] == '0' || text.data[text.len - 1] == '.'))
        text.len--;
    if (config->zone)
        return zoned_cell(config->zone, column, text);
    if (text.len == DATE_LENGTH)
        return tb_text_value(TB_DATE, text);
    memcpy(column->text, text.data, text.len);
    column->text[DATE_LENGTH] = 'T';
    return tb_text_value(TB_DATETIME, (tb_str){column->text, text.len});
}

tb_value tb_mysql_text_cell(const tb_mysql_config *config, tb_mysql_column *column, tb_str text)
{
    double real;
    if (!text.data)
        return (tb_value){.type = TB_NULL};
    if (is_integer(column->field->type))
        return integer_cell(column, text);
    switch (column->field->type) {
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
        return tb_parse_float(text, &real) ? tb_float(real) : tb_string(text);
    case MYSQL_TYPE_BIT:
        return bit_cell(column, text);
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_NEWDATE:
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
        return date_cell(config, column, text);
    case MYSQL_TYPE_JSON:
        return tb_text_value(tb_json_is_valid(text) ? TB_JSON : TB_STRING, text);
    default:
        return tb_text_value(
            column->field->charsetnr == BINARY_CHARSET && !tb_utf8_is_valid(text) ? TB_BYTES : TB_STRING, text);
    }
}

tb_value tb_mysql_bound_cell(const tb_mysql_config *config, tb_mysql_column *column, const MYSQL_BIND *binding)
{
    if (column->is_null)
        return (tb_value){.type = TB_NULL};
    switch (binding->buffer_type) {
    case MYSQL_TYPE_LONGLONG:
        return binding->is_unsigned ? unsigned_cell(column, (uint64_t)column->integer) : tb_int(column->integer);
    case MYSQL_TYPE_FLOAT:
        return tb_float(tb_widen_float(column->single));
    case MYSQL_TYPE_DOUBLE:
        return tb_float(column->real);
    default:
        return tb_mysql_text_cell(config, column, (tb_str){binding->buffer, column->length});
    }
}
