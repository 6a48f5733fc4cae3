#include "drivers/cassandra/bind.h"

#include "base/big_endian.h"
#include "base/encoding.h"
#include "base/iso_time.h"
#include "base/json.h"
#include "base/number.h"
#include "drivers/cassandra/cells.h"
#include "drivers/cassandra/numbers.h"

#include <math.h>

enum { NULL_SIZE = -1, DATE_LENGTH = 10, TIME_LENGTH = 8, UUID_SIZE = 16, IPV4_SIZE = 4 };

#define MILLISECONDS_PER_DAY (TB_SECONDS_PER_DAY * INT64_C(1000))

/* The functions here add a value without its size, and are false if the type cannot hold it. Numbers, booleans and
 * collections may also come as strings, as the keys of a map have to. */
static bool encode(tb_buf *out, const tb_cql_type *type, const tb_value *value);

static bool as_integer(const tb_value *value, int64_t *integer)
{
    return value->type == TB_STRING ? tb_parse_int(value->text, integer) : tb_as_int(value, integer);
}

static bool encode_integer(tb_buf *out, size_t size, const tb_value *value)
{
    int64_t integer, most = (int64_t)(UINT64_MAX >> (65 - size * 8));
    if (!as_integer(value, &integer) || integer > most || integer < -most - 1)
        return false;
    tb_buf_add_big_endian(out, (uint64_t)integer, size);
    return true;
}

static bool encode_real(tb_buf *out, tb_cql_kind kind, const tb_value *value)
{
    double real;
    if (!(value->type == TB_STRING ? tb_parse_float(value->text, &real) : tb_as_float(value, &real)))
        return false;
    if (kind == TB_CQL_DOUBLE) {
        tb_buf_add_big_endian_double(out, real);
        return true;
    }
    float single = (float)real;
    uint32_t bits;
    memcpy(&bits, &single, sizeof bits);
    tb_buf_add_big_endian(out, bits, sizeof bits);
    return isfinite(single);
}

static tb_str as_digits(tb_arena *arena, const tb_value *value)
{
    return tb_is_number(value) ? tb_json_text(arena, value) : tb_as_str(value);
}

static bool encode_boolean(tb_buf *out, const tb_value *value)
{
    bool is_true = tb_is_true(value) || tb_str_is(tb_as_str(value), "true");
    tb_buf_add_char(out, is_true ? 1 : 0);
    return is_true || value->type == TB_BOOL || tb_str_is(tb_as_str(value), "false");
}

static bool encode_uuid(tb_buf *out, tb_str text)
{
    size_t start = out->len;
    for (tb_str_skip(&text, "-"); text.len >= 2; tb_str_skip(&text, "-")) {
        int high = tb_hex_digit(text.data[0]), low = tb_hex_digit(text.data[1]);
        if (high < 0 || low < 0)
            return false;
        tb_buf_add_char(out, (char)(high << 4 | low));
        text = tb_str_from(text, 2);
    }
    return !text.len && out->len - start == UUID_SIZE;
}

/* NULL for a text with a NUL, which the C library would cut short. */
static const char *as_text(tb_arena *arena, const tb_value *value)
{
    return value->type == TB_STRING && !tb_str_has_nul(value->text) ? tb_str_copy(arena, value->text).data : NULL;
}

static bool encode_inet(tb_buf *out, const char *text)
{
    struct in6_addr address;
    bool is_ipv4 = text && inet_pton(AF_INET, text, &address) == 1;
    if (!is_ipv4 && (!text || inet_pton(AF_INET6, text, &address) != 1))
        return false;
    tb_buf_add(out, (tb_str){(const char *)&address, is_ipv4 ? IPV4_SIZE : sizeof address});
    return true;
}

/* Milliseconds since 1970, as they are or from RFC 3339 or a date. */
static bool as_moment(tb_arena *arena, const tb_value *value, int64_t *milliseconds)
{
    const char *text = as_text(arena, value);
    if (!text)
        return tb_as_int(value, milliseconds);
    return tb_parse_time(strlen(text) == DATE_LENGTH ? tb_format(arena, "%sT00:00:00Z", text).data : text,
                         milliseconds);
}

/* Of a moment with an offset, the date is the one that it shows. */
static bool encode_date(tb_buf *out, const tb_value *value)
{
    int64_t milliseconds;
    if (!as_moment(out->arena, value, &milliseconds))
        return false;
    if (value->type == TB_STRING && value->text.len > DATE_LENGTH) {
        tb_value date = tb_string(tb_str_slice(value->text, 0, DATE_LENGTH));
        return encode_date(out, &date);
    }
    int64_t day = tb_divide_down(milliseconds, MILLISECONDS_PER_DAY).whole + TB_CQL_DAY_OF_1970;
    tb_buf_add_big_endian(out, (uint64_t)day, sizeof(uint32_t));
    return day >= 0 && day <= UINT32_MAX;
}

static bool encode_timestamp(tb_buf *out, const tb_value *value)
{
    int64_t milliseconds;
    if (!as_moment(out->arena, value, &milliseconds))
        return false;
    tb_buf_add_big_endian(out, (uint64_t)milliseconds, sizeof milliseconds);
    return true;
}

/* 03:04:05, with up to nine more digits. */
static bool parse_time_of_day(tb_arena *arena, tb_str text, int64_t *nanoseconds)
{
    tb_str fraction = text, clock = {0};
    tb_str_next(&fraction, '.', &clock);
    int64_t milliseconds;
    if (clock.len != TIME_LENGTH || fraction.len > 9 ||
        !tb_parse_time(tb_format(arena, "1970-01-01T%.*sZ", TB_STR_ARG(clock)).data, &milliseconds))
        return false;
    *nanoseconds = milliseconds * TB_MILLISECOND;
    int64_t unit = TB_SECOND;
    for (size_t i = 0; i < fraction.len; i++) {
        if (!tb_is_digit(fraction.data[i]))
            return false;
        unit /= 10;
        *nanoseconds += (fraction.data[i] - '0') * unit;
    }
    return true;
}

static bool encode_time(tb_buf *out, const tb_value *value)
{
    int64_t nanoseconds;
    if (!as_integer(value, &nanoseconds) && !parse_time_of_day(out->arena, tb_as_str(value), &nanoseconds))
        return false;
    tb_buf_add_big_endian(out, (uint64_t)nanoseconds, sizeof nanoseconds);
    return nanoseconds >= 0 && nanoseconds < TB_SECONDS_PER_DAY * TB_SECOND;
}

/* An object as results have it, nanoseconds, or a text such as 1h30m. */
static bool encode_duration(tb_buf *out, const tb_value *value)
{
    enum { MONTHS, DAYS, NANOSECONDS, PARTS };
    int64_t counts[PARTS] = {0};
    if (value->type == TB_OBJECT) {
        TB_EACH (member, value->object) {
            int part = tb_words_index(TB_WORDS("Months", "Days", "Nanoseconds"), member->key);
            if (part < 0 || !tb_as_int(&member->value, &counts[part]))
                return false;
        }
    } else if (!tb_as_int(value, &counts[NANOSECONDS])) {
        tb_str text = tb_as_str(value);
        bool is_negative = tb_str_skip(&text, "-");
        tb_duration duration;
        if (!text.len || !tb_parse_duration(text, &duration))
            return false;
        counts[NANOSECONDS] = is_negative ? -duration.nanoseconds : duration.nanoseconds;
    }
    for (size_t i = 0; i < PARTS; i++)
        tb_cql_add_vint(out, counts[i] < 0 ? ~((uint64_t)counts[i] << 1) : (uint64_t)counts[i] << 1);
    return counts[MONTHS] == (int32_t)counts[MONTHS] && counts[DAYS] == (int32_t)counts[DAYS];
}

static bool encode_sized(tb_buf *out, const tb_cql_type *type, const tb_value *value)
{
    size_t size_at = out->len;
    tb_buf_add_big_endian(out, (uint64_t)NULL_SIZE, TB_CQL_INT);
    if (tb_is_missing(value))
        return true;
    if (!encode(out, type, value))
        return false;
    size_t size = out->len - size_at - TB_CQL_INT;
    for (size_t i = TB_CQL_INT; i--; size >>= 8)
        out->data[size_at + i] = (char)size;
    return true;
}

static bool encode_items(tb_buf *out, const tb_cql_type *type, const tb_value *value)
{
    bool is_tuple = type->kind == TB_CQL_TUPLE;
    if (value->type != TB_ARRAY || (is_tuple && value->array.count != type->parts.count))
        return false;
    if (!is_tuple)
        tb_buf_add_big_endian(out, value->array.count, TB_CQL_INT);
    for (size_t i = 0; i < value->array.count; i++)
        if (!encode_sized(out, &type->parts.items[is_tuple ? i : 0], &value->array.items[i]))
            return false;
    return true;
}

static bool encode_map(tb_buf *out, const tb_cql_type *type, const tb_value *value)
{
    if (value->type != TB_OBJECT)
        return false;
    tb_buf_add_big_endian(out, value->object.count, TB_CQL_INT);
    TB_EACH (member, value->object) {
        tb_value key = tb_string(member->key);
        if (!encode_sized(out, &type->parts.items[0], &key) ||
            !encode_sized(out, &type->parts.items[1], &member->value))
            return false;
    }
    return true;
}

/* A member that is no field would be lost, and so is refused. */
static bool encode_fields(tb_buf *out, const tb_cql_type *type, const tb_value *value)
{
    size_t used = 0;
    TB_EACH (field, type->parts) {
        const tb_value *member = tb_get_key(value, field->name);
        used += member != NULL;
        if (!encode_sized(out, field, member))
            return false;
    }
    return value->type == TB_OBJECT && used == value->object.count;
}

static bool encode_vector(tb_buf *out, const tb_cql_type *type, const tb_value *value)
{
    if (value->type != TB_ARRAY || value->array.count != type->dimensions)
        return false;
    bool sizes_vary = !tb_cql_element_size(type->parts.items);
    tb_buf element = tb_buf_new(out->arena, TB_NO_LIMIT);
    TB_EACH (item, value->array) {
        element.len = 0;
        if (!encode(&element, type->parts.items, item))
            return false;
        if (sizes_vary)
            tb_cql_add_vint(out, element.len);
        tb_buf_add(out, tb_buf_str(&element));
    }
    return true;
}

static bool encode_collection(tb_buf *out, const tb_cql_type *type, const tb_value *value)
{
    if (value->type == TB_STRING)
        value = tb_json_parse(out->arena, value->text, &(tb_error){.arena = out->arena});
    if (!value)
        return false;
    switch (type->kind) {
    case TB_CQL_MAP:
        return encode_map(out, type, value);
    case TB_CQL_UDT:
        return encode_fields(out, type, value);
    case TB_CQL_VECTOR:
        return encode_vector(out, type, value);
    default:
        return encode_items(out, type, value);
    }
}

static bool encode(tb_buf *out, const tb_cql_type *type, const tb_value *value)
{
    switch (type->kind) {
    case TB_CQL_ASCII:
    case TB_CQL_TEXT:
    case TB_CQL_VARCHAR:
    case TB_CQL_BLOB:
    case TB_CQL_CUSTOM:
        tb_buf_add(out, tb_as_str(value));
        return value->type == TB_STRING;
    case TB_CQL_BIGINT:
    case TB_CQL_COUNTER:
    case TB_CQL_INT32:
    case TB_CQL_SMALLINT:
    case TB_CQL_TINYINT:
        return encode_integer(out, tb_cql_value_size(type->kind), value);
    case TB_CQL_DOUBLE:
    case TB_CQL_FLOAT:
        return encode_real(out, type->kind, value);
    case TB_CQL_VARINT:
        return tb_cql_add_varint(out, as_digits(out->arena, value));
    case TB_CQL_DECIMAL:
        return tb_cql_add_decimal(out, as_digits(out->arena, value));
    case TB_CQL_BOOLEAN:
        return encode_boolean(out, value);
    case TB_CQL_UUID:
    case TB_CQL_TIMEUUID:
        return encode_uuid(out, tb_as_str(value));
    case TB_CQL_INET:
        return encode_inet(out, as_text(out->arena, value));
    case TB_CQL_DATE:
        return encode_date(out, value);
    case TB_CQL_TIMESTAMP:
        return encode_timestamp(out, value);
    case TB_CQL_TIME:
        return encode_time(out, value);
    case TB_CQL_DURATION:
        return encode_duration(out, value);
    default:
        return encode_collection(out, type, value);
    }
}

bool tb_cql_bind(tb_buf *out, const tb_cql_type *type, const tb_value *value, tb_error *err)
{
    if (encode_sized(out, type, value))
        return true;
    return tb_fail(err, TB_ERR_TOOL, "the value does not suit the %s that \"%.*s\" takes", tb_cql_kind_name(type->kind),
                   TB_STR_ARG(type->name));
}
