#include "drivers/bigquery/cells.h"

#include "base/number.h"
#include "drivers/bigquery/rest.h"

#include <math.h>

enum { NANO_DIGITS = 9, MICRO_DIGITS = 6, MILLION = 1000000, MAX_EXPONENT = 100 };

/* The years 1 to 9999, in seconds since 1970. */
#define FIRST_MOMENT INT64_C(-62135596800)
#define LAST_MOMENT INT64_C(253402300799)

typedef bool (*scalar_reader)(tb_arena *arena, tb_str text, tb_value *out);

typedef struct {
    tb_str name, type;
    bool repeated, is_range;
    scalar_reader read; /* of a range, its elements'; NULL for a record or an unknown type */
    const bq_columns *fields;
} column;

struct bq_columns {
    TB_VEC(column) list;
};

typedef struct {
    tb_arena *arena;
    bool names_fields; /* a record is an object, not upstream's list */
    tb_error *err;
} conversion;

static bool read_text(tb_arena *arena, tb_str text, tb_value *out)
{
    (void)arena;
    *out = tb_string(text);
    return true;
}

static bool read_integer(tb_arena *arena, tb_str text, tb_value *out)
{
    (void)arena;
    *out = tb_int(0);
    return tb_parse_int(text, &out->integer);
}

static bool read_boolean(tb_arena *arena, tb_str text, tb_value *out)
{
    (void)arena;
    *out = tb_bool(tb_str_is_nocase(text, "true"));
    return out->boolean || tb_str_is_nocase(text, "false");
}

static bool read_float(tb_arena *arena, tb_str text, tb_value *out)
{
    (void)arena;
    tb_str magnitude = text;
    bool negative = tb_str_skip(&magnitude, "-");
    *out = tb_float(NAN);
    if (tb_str_is_nocase(magnitude, "Infinity") || tb_str_is_nocase(magnitude, "Inf"))
        out->real = negative ? -INFINITY : INFINITY;
    else if (!tb_str_is_nocase(text, "NaN"))
        return tb_parse_float(text, &out->real);
    return true;
}

static bool take_sign(tb_str *rest) /* true for a minus */
{
    if (tb_str_skip(rest, "+"))
        return false;
    return tb_str_skip(rest, "-");
}

static tb_str take_digits(tb_str *rest)
{
    size_t count = 0;
    while (count < rest->len && tb_is_digit(rest->data[count]))
        count++;
    tb_str digits = tb_str_slice(*rest, 0, count);
    *rest = tb_str_from(*rest, count);
    return digits;
}

/* A decimal number times ten to `shift`, without exponent or needless zeros. */
static bool plain_decimal(tb_arena *arena, tb_str text, int64_t shift, tb_str *out)
{
    bool negative = take_sign(&text);
    tb_str whole = take_digits(&text);
    tb_str fraction = tb_str_skip(&text, ".") ? take_digits(&text) : TB_STR("");
    int64_t exponent = 0;
    if (text.len && (tb_lower(text.data[0]) != 'e' || !tb_parse_int(tb_str_from(text, 1), &exponent)))
        return false;
    if (whole.len + fraction.len == 0 || exponent < -MAX_EXPONENT || exponent > MAX_EXPONENT)
        return false;

    /* The significant digits, and how many places after their start the point stands. That may be outside them. */
    tb_str digits = tb_format(arena, "%.*s%.*s", TB_STR_ARG(whole), TB_STR_ARG(fraction));
    int64_t point = (int64_t)whole.len + exponent + shift;
    while (tb_str_skip(&digits, "0"))
        point--;
    while (tb_str_ends(digits, "0"))
        digits.len--;

    /* Zeros fill the places between the digits and the point, and one stands before a point that would be first. */
    tb_buf number = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&number, negative ? "-" : "");
    for (int64_t i = TB_MIN(point - 1, 0); i < TB_MAX(point, (int64_t)digits.len); i++) {
        tb_buf_add_text(&number, i == point ? "." : "");
        tb_buf_add_char(&number, (char)(i >= 0 && i < (int64_t)digits.len ? digits.data[i] : '0'));
    }
    *out = digits.len ? tb_buf_str(&number) : TB_STR("0");
    return true;
}

static bool read_numeric(tb_arena *arena, tb_str text, tb_value *out)
{
    *out = tb_string(text);
    return plain_decimal(arena, text, 0, &out->text);
}

/* Microseconds, as we ask for; a server that ignores the wish sends seconds with a point or an exponent. */
static bool read_timestamp(tb_arena *arena, tb_str text, tb_value *out)
{
    int64_t micros;
    if (!tb_parse_int(text, &micros)) {
        tb_str scaled, whole;
        if (!plain_decimal(arena, text, MICRO_DIGITS, &scaled))
            return false;
        tb_str_next(&scaled, '.', &whole);
        if (!tb_parse_int(whole, &micros))
            return false;
    }
    /* Rounded down, so that the fraction is positive before 1970 too. */
    int64_t fraction = ((micros % MILLION) + MILLION) % MILLION;
    int64_t seconds = (micros / MILLION) - (micros % MILLION < 0);
    if (seconds < FIRST_MOMENT || seconds > LAST_MOMENT)
        return false;
    tb_buf moment = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_utc_time(&moment, seconds, (int32_t)(fraction * 1000));
    *out = tb_string(tb_buf_str(&moment));
    return true;
}

/* What follows the seconds: nothing, or a point and up to nine digits. */
static bool read_nanos(tb_str rest, int64_t *nanos)
{
    tb_str digits = tb_str_skip(&rest, ".") ? take_digits(&rest) : TB_STR("");
    *nanos = 0;
    for (size_t i = 0; i < NANO_DIGITS; i++)
        *nanos = (*nanos * 10) + (i < digits.len ? digits.data[i] - '0' : 0);
    return rest.len == 0;
}

static bool read_clock_time(tb_arena *arena, tb_str text, tb_value *out)
{
    const char *point = memchr(text.data, '.', text.len);
    size_t length = point ? (size_t)(point - text.data) : text.len;
    int64_t nanos;
    if (!read_nanos(tb_str_from(text, length), &nanos))
        return false;
    text.len = length;
    *out = tb_string(nanos ? tb_format(arena, "%.*s.%09lld", TB_STR_ARG(text), (long long)nanos) : text);
    return true;
}

/* Y-M D H:M:S.F, in which a sign covers its whole group. */
static bool read_interval(tb_arena *arena, tb_str text, tb_value *out)
{
    static const struct {
        const char *name, *before;
        bool starts_group;
    } parts[] = {{"Years", "", true},  {"Months", "-", false},  {"Days", " ", true},
                 {"Hours", " ", true}, {"Minutes", ":", false}, {"Seconds", ":", false}};
    *out = tb_object();
    int64_t sign = 1;
    int64_t amount;
    for (size_t i = 0; i < TB_COUNT(parts); i++) {
        if (!tb_str_skip(&text, parts[i].before))
            return false;
        if (parts[i].starts_group)
            sign = take_sign(&text) ? -1 : 1;
        if (!tb_parse_int(take_digits(&text), &amount))
            return false;
        tb_object_add(arena, out, parts[i].name, tb_int(sign * amount));
    }
    if (!read_nanos(text, &amount))
        return false;
    tb_object_add(arena, out, "SubSecondNanos", tb_int(sign * amount));
    return true;
}

static scalar_reader reader_of(tb_str type)
{
    static const struct {
        const char *type;
        scalar_reader read;
    } readers[] = {
        {"STRING", read_text},         {"BYTES", read_text},          {"DATE", read_text},
        {"GEOGRAPHY", read_text},      {"JSON", read_text},           {"INTEGER", read_integer},
        {"INT64", read_integer},       {"FLOAT", read_float},         {"FLOAT64", read_float},
        {"BOOLEAN", read_boolean},     {"BOOL", read_boolean},        {"NUMERIC", read_numeric},
        {"BIGNUMERIC", read_numeric},  {"TIMESTAMP", read_timestamp}, {"TIME", read_clock_time},
        {"DATETIME", read_clock_time}, {"INTERVAL", read_interval},
    };
    for (size_t i = 0; i < TB_COUNT(readers); i++)
        if (tb_str_is(type, readers[i].type))
            return readers[i].read;
    return NULL;
}

bool tb_bq_scalar(tb_arena *arena, const char *type, tb_str text, tb_value *out)
{
    scalar_reader read = reader_of(tb_str_of(type));
    return read && text.data && read(arena, text, out);
}

static bool read_bound(tb_arena *arena, scalar_reader read, tb_str text, const char *key, tb_value *range)
{
    tb_value bound = {.type = TB_NULL};
    text = tb_str_trim(text);
    bool ok = tb_str_is(text, "UNBOUNDED") || tb_str_is(text, "NULL") || read(arena, text, &bound);
    tb_object_add(arena, range, key, bound);
    return ok;
}

static bool read_range(tb_arena *arena, scalar_reader read, tb_str text, tb_value *out)
{
    tb_str start;
    if (!tb_str_skip(&text, "[") || !tb_str_ends(text, ")"))
        return false;
    text.len--;
    *out = tb_object();
    tb_str_next(&text, ',', &start);
    if (!text.data)
        return false;
    return read_bound(arena, read, start, "start", out) && read_bound(arena, read, text, "end", out);
}

static const bq_columns *columns_of(tb_arena *arena, const tb_value *fields)
{
    bq_columns *columns = TB_NEW(arena, bq_columns);
    if (!tb_is(fields, TB_ARRAY))
        return tb_is_missing(fields) ? columns : NULL;
    TB_EACH (field, fields->array) {
        tb_str name = tb_as_str(tb_get(field, "name"));
        tb_str type = tb_as_str(tb_get(field, "type"));
        column entry = {.name = tb_str_copy(arena, name),
                        .type = tb_str_copy(arena, type),
                        .repeated = tb_str_is(tb_as_str(tb_get(field, "mode")), "REPEATED"),
                        .is_range = tb_str_is(type, "RANGE")};
        entry.read = reader_of(entry.is_range ? tb_as_str(tb_get_path(field, "rangeElementType.type")) : type);
        bool is_record = tb_str_is(type, "RECORD") || tb_str_is(type, "STRUCT");
        if (is_record)
            entry.fields = columns_of(arena, tb_get(field, "fields"));
        if (!name.data || (is_record && !entry.fields))
            return NULL;
        TB_PUSH(arena, &columns->list, entry);
    }
    return columns;
}

static bool convert_row(const conversion *how, const bq_columns *columns, const tb_value *row, tb_value *out);

static bool fail_cell(const conversion *how, const column *of)
{
    return tb_fail(how->err, TB_ERR_TOOL, "column \"%s\" holds a value that cannot be read as its type, %s",
                   of->name.data, of->type.data);
}

static tb_value named_record(tb_arena *arena, const bq_columns *fields, const tb_value *values)
{
    tb_value record = tb_object();
    for (size_t i = 0; i < fields->list.count; i++)
        tb_object_add(arena, &record, fields->list.items[i].name.data, values->array.items[i]);
    return record;
}

static bool convert_single(const conversion *how, const column *of, const tb_value *cell, tb_value *out)
{
    *out = (tb_value){.type = TB_NULL};
    if (tb_is(cell, TB_NULL))
        return true;
    if (of->fields) {
        if (!convert_row(how, of->fields, cell, out))
            return false;
        if (how->names_fields)
            *out = named_record(how->arena, of->fields, out);
        return true;
    }
    if (!of->read || !tb_is(cell, TB_STRING))
        return fail_cell(how, of);
    bool ok = of->is_range ? read_range(how->arena, of->read, cell->text, out) : of->read(how->arena, cell->text, out);
    if (!ok)
        return fail_cell(how, of);
    return true;
}

static bool convert_cell(const conversion *how, const column *of, const tb_value *cell, tb_value *out)
{
    if (!of->repeated || tb_is(cell, TB_NULL))
        return convert_single(how, of, cell, out);
    if (!tb_is(cell, TB_ARRAY))
        return fail_cell(how, of);
    *out = tb_array();
    TB_EACH (item, cell->array) {
        tb_value element;
        if (!convert_single(how, of, tb_get(item, "v"), &element))
            return false;
        tb_array_add(how->arena, out, element);
    }
    return true;
}

static bool convert_row(const conversion *how, const bq_columns *columns, const tb_value *row, tb_value *out)
{
    const tb_value *cells = tb_get(row, "f");
    if (!tb_is(cells, TB_ARRAY) || cells->array.count != columns->list.count)
        return tb_rest_fail_malformed("a row does not fit the schema", how->err);
    *out = tb_array();
    for (size_t i = 0; i < columns->list.count; i++) {
        tb_value value;
        if (!convert_cell(how, &columns->list.items[i], tb_get(&cells->array.items[i], "v"), &value))
            return false;
        tb_array_add(how->arena, out, value);
    }
    return true;
}

const bq_columns *tb_bq_start_rows(tb_call *call, const tb_value *fields, tb_error *err)
{
    const bq_columns *columns = columns_of(call->arena, fields);
    if (!columns) {
        tb_rest_fail_malformed("its schema is not a list of named fields", err);
        return NULL;
    }
    tb_str *names = TB_NEW_ARRAY(call->arena, tb_str, columns->list.count);
    for (size_t i = 0; i < columns->list.count; i++)
        names[i] = columns->list.items[i].name;
    tb_result_columns(&call->result, names, columns->list.count);
    return columns;
}

tb_flow tb_bq_add_rows(tb_call *call, const bq_columns *columns, const tb_value *rows, tb_error *err)
{
    if (tb_is_missing(rows))
        return TB_MORE;
    if (!tb_is(rows, TB_ARRAY)) {
        tb_rest_fail_malformed("its rows are not a list", err);
        return TB_FAILED;
    }
    tb_flow flow = TB_MORE;
    for (size_t i = 0; i < rows->array.count && flow == TB_MORE; i++) {
        tb_arena scratch = {0};
        conversion how = {&scratch, call->result.options.format == TB_FORMAT_TABLE, err};
        tb_value cells;
        if (convert_row(&how, columns, &rows->array.items[i], &cells))
            flow = tb_result_row(&call->result, cells.array.items, err);
        else
            flow = TB_FAILED;
        tb_arena_release(&scratch);
    }
    return flow;
}
