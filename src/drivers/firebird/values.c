#include "drivers/firebird/values.h"

#include "base/encoding.h"
#include "base/json.h"
#include "base/number.h"
#include "engine/cell_values.h"
#include "engine/reply_size.h"

enum { MAX_TEXT = 32000, LONGEST_AS_TEXT = 128, BLOB_OF_TEXT = 1, MAX_CHARACTER_SIZE = 4 };
enum { DAYS_FROM_1858_TO_1970 = 40587, TICKS_IN_SECOND = 10000 };
enum { SEGMENT_GOES_ON = 335544366, BLOB_HAS_ENDED = 335544367 };

tb_fb_variables *tb_fb_variables_new(tb_arena *arena, int16_t capacity)
{
    tb_fb_variables *variables = tb_alloc(arena, sizeof *variables + ((size_t)capacity * sizeof(tb_fb_variable)));
    variables->version = TB_FB_VARIABLES_VERSION;
    variables->capacity = capacity;
    return variables;
}

static int type_of(const tb_fb_variable *variable)
{
    return variable->type & ~1;
}

/* Parameters */

static void set(tb_arena *arena, tb_fb_variable *parameter, int type, const void *data, size_t size)
{
    parameter->type = (int16_t)(type | 1);
    parameter->scale = 0;
    parameter->length = (int16_t)size;
    parameter->data = memcpy(tb_alloc(arena, size + 1), data, size);
}

static bool set_blob(tb_fb_work *work, tb_arena *arena, tb_fb_variable *parameter, tb_str text)
{
    tb_fb_handle blob = 0;
    tb_fb_blob_id id;
    if (!tb_fb_check(work, tb_fb.create_blob(work->status, work->database, &work->transaction, &blob, &id)))
        return false;
    for (size_t at = 0; at < text.len; at += MAX_TEXT)
        if (!tb_fb_check(work, tb_fb.put_segment(work->status, &blob, (uint16_t)TB_MIN(text.len - at, MAX_TEXT),
                                                 text.data + at)))
            return false;
    bool was_blob = type_of(parameter) == TB_FB_BLOB;
    int16_t character_set = parameter->scale;
    if (!tb_fb_check(work, tb_fb.close_blob(work->status, &blob)))
        return false;
    set(arena, parameter, TB_FB_BLOB, &id, sizeof id);
    parameter->scale = (int16_t)(was_blob ? character_set : TB_FB_UTF8);
    parameter->subtype = (int16_t)(was_blob ? parameter->subtype : BLOB_OF_TEXT);
    return true;
}

static bool set_text(tb_fb_work *work, tb_arena *arena, tb_fb_variable *parameter, tb_str text)
{
    if (type_of(parameter) == TB_FB_BLOB || text.len > MAX_TEXT)
        return set_blob(work, arena, parameter, text);
    if (type_of(parameter) != TB_FB_CHAR && type_of(parameter) != TB_FB_VARCHAR)
        parameter->subtype = 0;
    tb_buf varying = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add(&varying, (tb_str){(const char *)&(uint16_t){(uint16_t)text.len}, sizeof(uint16_t)});
    tb_buf_add(&varying, text);
    /* The server counts a character for each four bytes of the declared length. */
    size_t declared = TB_MIN(text.len * MAX_CHARACTER_SIZE, (size_t)INT16_MAX - 3);
    while (varying.len < declared + sizeof(uint16_t))
        tb_buf_add_char(&varying, 0);
    set(arena, parameter, TB_FB_VARCHAR, varying.data, varying.len);
    parameter->length = (int16_t)declared;
    return true;
}

bool tb_fb_set_parameter(tb_fb_work *work, tb_arena *arena, tb_fb_variable *parameter, const tb_value *value)
{
    parameter->indicator = TB_NEW(arena, int16_t);
    *parameter->indicator = (int16_t)(value->type == TB_NULL ? -1 : 0);
    if (value->type == TB_NULL || type_of(parameter) == TB_FB_NULL) { /* the second is the type in `? IS NULL` */
        parameter->type |= 1;
        parameter->data = tb_alloc(arena, (size_t)(uint16_t)parameter->length + sizeof(int64_t));
        return true;
    }
    bool takes_numbers = type_of(parameter) != TB_FB_BLOB;
    if (value->type == TB_BOOL && type_of(parameter) == TB_FB_BOOLEAN)
        set(arena, parameter, TB_FB_BOOLEAN, &value->boolean, 1);
    else if ((value->type == TB_BOOL || value->type == TB_INT) && takes_numbers)
        set(arena, parameter, TB_FB_BIGINT, &(int64_t){value->type == TB_INT ? value->integer : value->boolean},
            sizeof(int64_t));
    else if (value->type == TB_FLOAT && takes_numbers)
        set(arena, parameter, TB_FB_DOUBLE, &value->real, sizeof(double));
    else
        return set_text(work, arena, parameter, value->type == TB_STRING ? value->text : tb_json_text(arena, value));
    parameter->subtype = 0;
    return true;
}

/* Columns */

void tb_fb_prepare_column(tb_arena *arena, tb_fb_variable *column)
{
    /* INT128, DECFLOAT and the times with zones, from Firebird 4. */
    if (type_of(column) > TB_FB_BIGINT && type_of(column) < TB_FB_BOOLEAN) {
        column->type = TB_FB_VARCHAR;
        column->length = LONGEST_AS_TEXT;
        column->scale = column->subtype = 0;
    }
    column->type |= 1;
    column->data = tb_alloc(arena, (size_t)(uint16_t)column->length + sizeof(int64_t));
    column->indicator = TB_NEW(arena, int16_t);
}

static bool read_segments(tb_fb_work *work, tb_fb_handle *blob, tb_result *result, tb_buf *bytes)
{
    for (;;) {
        if (bytes->len > result->options.ceiling)
            return tb_fail(work->err, TB_ERR_TOOL, "a BLOB exceeds the limit of %zu bytes (--max-result-bytes)",
                           result->options.ceiling);
        if (!tb_result_make_room(result, 2 * bytes->len, work->err) || !tb_buf_reserve(bytes, MAX_TEXT))
            return false;
        uint16_t size = 0;
        intptr_t outcome = tb_fb.get_segment(work->status, blob, &size, MAX_TEXT, bytes->data + bytes->len);
        if (outcome == BLOB_HAS_ENDED)
            return true;
        if (outcome != SEGMENT_GOES_ON && !tb_fb_check(work, outcome))
            return false;
        bytes->len += size;
    }
}

/* One that is left open closes with its transaction. */
static bool read_blob(tb_fb_work *work, tb_arena *arena, tb_result *result, const tb_fb_variable *column,
                      tb_value *cell)
{
    tb_fb_handle blob = 0;
    tb_buf bytes = tb_buf_new(arena, TB_NO_LIMIT);
    if (!tb_fb_check(work,
                     tb_fb.open_blob(work->status, work->database, &work->transaction, &blob, (void *)column->data)) ||
        !read_segments(work, &blob, result, &bytes))
        return false;
    tb_str text = tb_buf_str(&bytes);
    *cell = tb_text_value(column->subtype == BLOB_OF_TEXT || tb_utf8_is_valid(text) ? TB_STRING : TB_BYTES, text);
    return tb_fb_check(work, tb_fb.close_blob(work->status, &blob));
}

/* A CHAR comes with spaces for the most bytes that its characters could take. */
static tb_value text_cell(const tb_fb_variable *column)
{
    bool is_binary = (column->subtype & 0xff) == TB_FB_OCTETS;
    tb_str text = {column->data, (uint16_t)column->length};
    if (type_of(column) == TB_FB_VARCHAR)
        text =
            (tb_str){column->data + sizeof(uint16_t), TB_MIN(*(const uint16_t *)(const void *)column->data, text.len)};
    while (type_of(column) == TB_FB_CHAR && !is_binary && tb_str_ends(text, " "))
        text.len--;
    return tb_text_value(is_binary ? TB_BYTES : TB_STRING, text);
}

static tb_value exact_cell(tb_arena *arena, const tb_fb_variable *column, int64_t number)
{
    if (column->scale >= 0)
        return tb_int(number);
    return tb_decimal_cell(arena, tb_format(arena, "%lld", (long long)number), (size_t)-column->scale);
}

static int32_t nanoseconds_of(uint32_t ticks)
{
    return (int32_t)(ticks % TICKS_IN_SECOND) * (1000000000 / TICKS_IN_SECOND);
}

bool tb_fb_read_cell(tb_fb_work *work, tb_arena *arena, tb_result *result, const tb_fb_variable *column, tb_value *cell)
{
    union {
        int16_t small;
        int32_t integer;
        int64_t big;
        float narrow;
        double wide;
        struct {
            int32_t day;
            uint32_t ticks;
        } stamp;
    } value;
    memcpy(&value, column->data, sizeof value);
    int64_t day = (int64_t)value.stamp.day - DAYS_FROM_1858_TO_1970;
    switch (*column->indicator < 0 ? TB_FB_NULL : type_of(column)) {
    case TB_FB_NULL:
        *cell = (tb_value){.type = TB_NULL};
        break;
    case TB_FB_BOOLEAN:
        *cell = tb_bool(column->data[0] != 0);
        break;
    case TB_FB_SMALLINT:
        *cell = exact_cell(arena, column, value.small);
        break;
    case TB_FB_INTEGER:
        *cell = exact_cell(arena, column, value.integer);
        break;
    case TB_FB_BIGINT:
        *cell = exact_cell(arena, column, value.big);
        break;
    case TB_FB_FLOAT:
        *cell = tb_float(tb_widen_float(value.narrow));
        break;
    case TB_FB_DOUBLE:
        *cell = tb_float(value.wide);
        break;
    case TB_FB_DATE:
        *cell = tb_date_cell(arena, day);
        break;
    case TB_FB_TIME:
        *cell = tb_time_cell(arena, (uint32_t)value.integer / TICKS_IN_SECOND, nanoseconds_of((uint32_t)value.integer));
        break;
    case TB_FB_TIMESTAMP:
        *cell = tb_datetime_cell(arena, (day * TB_SECONDS_PER_DAY) + (value.stamp.ticks / TICKS_IN_SECOND),
                                 nanoseconds_of(value.stamp.ticks));
        break;
    case TB_FB_CHAR:
    case TB_FB_VARCHAR:
        *cell = text_cell(column);
        break;
    case TB_FB_BLOB:
        return read_blob(work, arena, result, column, cell);
    default:
        return tb_fail(work->err, TB_ERR_TOOL, "a column is an array; select its elements, as in name[1]");
    }
    return true;
}
