#include "drivers/cassandra/cells.h"

#include "base/big_endian.h"
#include "base/encoding.h"
#include "base/iso_time.h"
#include "base/json.h"
#include "base/number.h"
#include "drivers/cassandra/numbers.h"
#include "engine/cell_values.h"

enum { IPV4_SIZE = 4, IPV6_SIZE = 16, MAX_KEY_NESTING = 4 };

/* The functions here are false for bytes that are no value of the type. */
static bool decode(tb_arena *arena, const tb_cql_type *type, tb_str bytes, tb_value *value);

static bool take(tb_str *rest, uint64_t size, tb_str *bytes)
{
    if (size > rest->len)
        return false;
    *bytes = tb_str_slice(*rest, 0, size);
    *rest = tb_str_from(*rest, size);
    return true;
}

static bool take_int(tb_str *rest, int64_t *number)
{
    tb_str bytes;
    if (!take(rest, TB_CQL_INT, &bytes))
        return false;
    *number = tb_big_endian_signed(bytes);
    return true;
}

static bool take_part(tb_arena *arena, const tb_cql_type *type, tb_str *rest, tb_value *value)
{
    int64_t size;
    tb_str bytes = {0};
    if (!take_int(rest, &size) || (size >= 0 && !take(rest, (uint64_t)size, &bytes)))
        return false;
    return decode(arena, type, bytes, value);
}

static bool decode_list(tb_arena *arena, const tb_cql_type *type, tb_str bytes, tb_value *value)
{
    int64_t count;
    if (!take_int(&bytes, &count))
        return false;
    *value = tb_array();
    for (tb_value item; count > 0; count--) {
        if (!take_part(arena, type->parts.items, &bytes, &item))
            return false;
        tb_array_add(arena, value, item);
    }
    return !bytes.len;
}

/* A key that is no string in JSON becomes its JSON text. */
static tb_str key_text(tb_arena *arena, const tb_value *key)
{
    if (key->type == TB_STRING)
        return key->text;
    tb_buf json = tb_buf_new(arena, TB_NO_LIMIT);
    tb_json_write_with_zones(&json, key);
    tb_str text = tb_buf_str(&json);
    return tb_str_starts(text, "\"") ? tb_str_slice(text, 1, text.len - 1) : text;
}

/* How deep maps lie within the keys of maps. Each level doubles the escapes in a key's text. */
static size_t key_nesting(const tb_cql_type *type)
{
    size_t deepest = 0;
    for (size_t i = 0; i < type->parts.count; i++) {
        size_t depth = key_nesting(&type->parts.items[i]) + (type->kind == TB_CQL_MAP && i == 0);
        deepest = TB_MAX(deepest, depth);
    }
    return deepest;
}

static bool decode_map(tb_arena *arena, const tb_cql_type *type, tb_str bytes, tb_value *value)
{
    int64_t count;
    if (!take_int(&bytes, &count))
        return false;
    *value = tb_object();
    for (tb_value key, item; count > 0; count--) {
        if (!take_part(arena, &type->parts.items[0], &bytes, &key) ||
            !take_part(arena, &type->parts.items[1], &bytes, &item))
            return false;
        TB_PUSH(arena, &value->object, (tb_member){key_text(arena, &key), item});
    }
    return !bytes.len;
}

/* A value that was written before a field was added ends early. */
static bool decode_fields(tb_arena *arena, const tb_cql_type *type, tb_str bytes, tb_value *value)
{
    *value = type->kind == TB_CQL_UDT ? tb_object() : tb_array();
    TB_EACH (field, type->parts) {
        tb_value item = {.type = TB_NULL};
        if (bytes.len && !take_part(arena, field, &bytes, &item))
            return false;
        if (type->kind == TB_CQL_UDT)
            TB_PUSH(arena, &value->object, (tb_member){field->name, item});
        else
            tb_array_add(arena, value, item);
    }
    return !bytes.len;
}

static bool decode_vector(tb_arena *arena, const tb_cql_type *type, tb_str bytes, tb_value *value)
{
    size_t fixed_size = tb_cql_element_size(type->parts.items);
    *value = tb_array();
    for (size_t i = 0; i < type->dimensions; i++) {
        uint64_t size = fixed_size;
        tb_str element;
        tb_value item;
        if ((!fixed_size && !tb_cql_take_vint(&bytes, &size)) || !take(&bytes, size, &element) ||
            !decode(arena, type->parts.items, element, &item))
            return false;
        tb_array_add(arena, value, item);
    }
    return !bytes.len;
}

/* The lowest bit of each count is its sign. */
static bool decode_duration(tb_arena *arena, tb_str bytes, tb_value *value)
{
    *value = tb_object();
    for (const char *const *key = TB_WORDS("Months", "Days", "Nanoseconds"); *key; key++) {
        uint64_t bits;
        if (!tb_cql_take_vint(&bytes, &bits))
            return false;
        tb_object_add(arena, value, *key, tb_int((int64_t)(bits & 1 ? ~(bits >> 1) : bits >> 1)));
    }
    return !bytes.len;
}

static tb_value uuid_cell(tb_arena *arena, tb_str bytes)
{
    static const size_t group_ends[] = {4, 6, 8, 10, 16};
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    for (size_t i = 0, start = 0; i < TB_COUNT(group_ends); start = group_ends[i++]) {
        tb_buf_add_text(&text, i ? "-" : "");
        tb_buf_add_hex(&text, tb_str_slice(bytes, start, group_ends[i]));
    }
    return tb_string(tb_buf_str(&text));
}

static bool decode_inet(tb_arena *arena, tb_str bytes, tb_value *value)
{
    struct in6_addr address;
    char text[INET6_ADDRSTRLEN];
    if (bytes.len != IPV4_SIZE && bytes.len != IPV6_SIZE)
        return false;
    memcpy(&address, bytes.data, bytes.len);
    if (!inet_ntop(bytes.len == IPV4_SIZE ? AF_INET : AF_INET6, &address, text, sizeof text))
        return false;
    *value = tb_string(tb_str_copy(arena, tb_str_of(text)));
    return true;
}

static tb_value timestamp_cell(tb_arena *arena, tb_str bytes)
{
    tb_division seconds = tb_divide_down(tb_big_endian_signed(bytes), 1000);
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_iso_datetime(&text, seconds.whole, (int32_t)(seconds.rest * TB_MILLISECOND));
    tb_buf_add_char(&text, 'Z');
    return tb_string(tb_buf_str(&text));
}

static tb_value float_cell(tb_str bytes)
{
    uint32_t bits = (uint32_t)tb_big_endian(bytes);
    float real;
    memcpy(&real, &bits, sizeof real);
    return tb_float(tb_widen_float(real));
}

static tb_value fixed_size_cell(tb_arena *arena, tb_cql_kind kind, tb_str bytes)
{
    switch (kind) {
    case TB_CQL_BOOLEAN:
        return tb_bool(bytes.data[0] != 0);
    case TB_CQL_DOUBLE:
        return tb_float(tb_big_endian_double(bytes));
    case TB_CQL_FLOAT:
        return float_cell(bytes);
    case TB_CQL_UUID:
    case TB_CQL_TIMEUUID:
        return uuid_cell(arena, bytes);
    case TB_CQL_DATE:
        return tb_date_cell(arena, (int64_t)tb_big_endian(bytes) - TB_CQL_DAY_OF_1970);
    case TB_CQL_TIMESTAMP:
        return timestamp_cell(arena, bytes);
    default: /* the integers, and a time, which upstream gives in nanoseconds */
        return tb_int(tb_big_endian_signed(bytes));
    }
}

static bool decode(tb_arena *arena, const tb_cql_type *type, tb_str bytes, tb_value *value)
{
    bool is_text = type->kind == TB_CQL_ASCII || type->kind == TB_CQL_TEXT || type->kind == TB_CQL_VARCHAR;
    bool is_bytes = type->kind == TB_CQL_BLOB || type->kind == TB_CQL_CUSTOM;
    *value = (tb_value){.type = TB_NULL};
    if (bytes.data && (is_text || is_bytes)) {
        *value = tb_text_value(is_text ? TB_STRING : TB_BYTES, bytes);
        return true;
    }
    if (!bytes.data || !bytes.len) /* old clients can write an empty value of any type */
        return true;
    switch (type->kind) {
    case TB_CQL_VARINT:
        value->type = TB_NUMBER;
        return tb_cql_varint_text(arena, bytes, &value->text);
    case TB_CQL_DECIMAL:
        value->type = TB_STRING;
        return tb_cql_decimal_text(arena, bytes, &value->text);
    case TB_CQL_INET:
        return decode_inet(arena, bytes, value);
    case TB_CQL_DURATION:
        return decode_duration(arena, bytes, value);
    case TB_CQL_LIST:
    case TB_CQL_SET:
        return decode_list(arena, type, bytes, value);
    case TB_CQL_MAP:
        return decode_map(arena, type, bytes, value);
    case TB_CQL_UDT:
    case TB_CQL_TUPLE:
        return decode_fields(arena, type, bytes, value);
    case TB_CQL_VECTOR:
        return decode_vector(arena, type, bytes, value);
    default:
        if (bytes.len != tb_cql_value_size(type->kind))
            return false;
        *value = fixed_size_cell(arena, type->kind, bytes);
        return true;
    }
}

bool tb_cql_decode(tb_arena *arena, const tb_cql_type *type, tb_str bytes, tb_value *value, tb_error *err)
{
    if (key_nesting(type) <= MAX_KEY_NESTING && decode(arena, type, bytes, value))
        return true;
    return tb_fail(err, TB_ERR_TOOL,
                   "column \"%.*s\" holds a value that is malformed, has more than %d digits, or nests maps too deeply "
                   "within keys",
                   TB_STR_ARG(type->name), TB_CQL_MAX_DIGITS);
}
