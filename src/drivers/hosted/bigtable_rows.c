#include "drivers/hosted/bigtable_rows.h"

#include "base/encoding.h"
#include "base/map.h"
#include "base/number.h"
#include "base/protobuf.h"
#include "drivers/hosted/crc32c.h"
#include "expr/expr.h"
#include "rest/request.h"

/* The numbers of fields in google/bigtable/v2/data.proto. */
enum { ROWS_VALUES = 2, ARRAY_VALUES = 1 };
enum {
    VALUE_BYTES = 2,
    VALUE_STRING = 3,
    VALUE_ARRAY = 4,
    VALUE_INT = 6,
    VALUE_TYPE = 7,
    VALUE_BOOL = 10,
    VALUE_FLOAT = 11,
    VALUE_TIMESTAMP = 12,
    VALUE_DATE = 13,
};

enum { MAX_ROW_MEMORY = 512 << 20 }; /* a NULL in an array grows from two bytes to a tb_value */

#define FIRST_SECOND (-62135596800) /* of the year 1 */
#define LAST_SECOND 253402300799    /* of 9999 */

typedef enum {
    KIND_BYTES,
    KIND_STRING,
    KIND_INT64,
    KIND_FLOAT32,
    KIND_FLOAT64,
    KIND_BOOL,
    KIND_TIMESTAMP,
    KIND_DATE,
    KIND_ARRAY,
    KIND_MAP,
    KIND_STRUCT,
    KIND_PROTO,
    KIND_ENUM
} kind;

static const struct {
    const char *key, *spelling;
    unsigned field; /* of a Value of this type */
    tb_proto_type encoding;
} kinds[] = {
    [KIND_BYTES] = {"bytesType", "BYTES", VALUE_BYTES, TB_PROTO_DELIMITED},
    [KIND_STRING] = {"stringType", "STRING", VALUE_STRING, TB_PROTO_DELIMITED},
    [KIND_INT64] = {"int64Type", "INT64", VALUE_INT, TB_PROTO_VARINT},
    [KIND_FLOAT32] = {"float32Type", "FLOAT32", VALUE_FLOAT, TB_PROTO_FIXED64},
    [KIND_FLOAT64] = {"float64Type", "FLOAT64", VALUE_FLOAT, TB_PROTO_FIXED64},
    [KIND_BOOL] = {"boolType", "BOOL", VALUE_BOOL, TB_PROTO_VARINT},
    [KIND_TIMESTAMP] = {"timestampType", "TIMESTAMP", VALUE_TIMESTAMP, TB_PROTO_DELIMITED},
    [KIND_DATE] = {"dateType", "DATE", VALUE_DATE, TB_PROTO_DELIMITED},
    [KIND_ARRAY] = {"arrayType", "ARRAY", VALUE_ARRAY, TB_PROTO_DELIMITED},
    [KIND_MAP] = {"mapType", "MAP", VALUE_ARRAY, TB_PROTO_DELIMITED},
    [KIND_STRUCT] = {"structType", "STRUCT", VALUE_ARRAY, TB_PROTO_DELIMITED},
    [KIND_PROTO] = {"protoType", "PROTO", VALUE_BYTES, TB_PROTO_DELIMITED},
    [KIND_ENUM] = {"enumType", "ENUM", VALUE_INT, TB_PROTO_VARINT},
};

/* Types */

static bool add_type(tb_arena *arena, tb_str name, const tb_value *given, tb_bigtable_types *types, tb_error *err);

static bool add_named_types(tb_arena *arena, const tb_value *list, const char *name_key, tb_bigtable_types *types,
                            tb_error *err)
{
    if (tb_is(list, TB_ARRAY))
        TB_EACH (item, list->array)
            if (!add_type(arena, tb_as_str(tb_get(item, name_key)), tb_get(item, "type"), types, err))
                return false;
    return true;
}

static bool add_type(tb_arena *arena, tb_str name, const tb_value *given, tb_bigtable_types *types, tb_error *err)
{
    tb_bigtable_type type = {.name = name.len ? name : tb_format(arena, "_field_%zu", types->count + 1)};
    while (type.kind < TB_COUNT(kinds) && !tb_get(given, kinds[type.kind].key))
        type.kind++;
    if (type.kind == TB_COUNT(kinds))
        return tb_fail(err, TB_ERR_TOOL, "a column has a type that this server cannot read; cast it to another");
    const tb_value *details = tb_get(given, kinds[type.kind].key);
    if (type.kind == KIND_ARRAY && !add_type(arena, name, tb_get(details, "elementType"), &type.parts, err))
        return false;
    if (type.kind == KIND_MAP && (!add_type(arena, name, tb_get(details, "keyType"), &type.parts, err) ||
                                  !add_type(arena, name, tb_get(details, "valueType"), &type.parts, err)))
        return false;
    if (type.kind == KIND_STRUCT && !add_named_types(arena, tb_get(details, "fields"), "fieldName", &type.parts, err))
        return false;
    TB_PUSH(arena, types, type);
    return true;
}

bool tb_bigtable_columns(tb_arena *arena, const tb_value *metadata, tb_bigtable_types *columns, tb_error *err)
{
    *columns = (tb_bigtable_types){0};
    if (!add_named_types(arena, tb_get_path(metadata, "protoSchema.columns"), "name", columns, err))
        return false;
    if (!columns->count)
        return tb_rest_fail_malformed("it names no columns", err);
    return true;
}

void tb_bigtable_spell_type(tb_buf *text, const tb_bigtable_type *type)
{
    tb_buf_add_text(text, kinds[type->kind].spelling);
    TB_EACH (part, type->parts) {
        tb_buf_add_text(text, part == type->parts.items ? "<" : ", ");
        if (type->kind == KIND_STRUCT)
            tb_buf_printf(text, "%.*s ", TB_STR_ARG(part->name));
        tb_bigtable_spell_type(text, part);
    }
    tb_buf_add_text(text, type->parts.count ? ">" : "");
}

/* Values. These functions are false for bytes that do not fit the type. */

/* Takes the next item of a repeated message off `message`. After the last, nothing is left unless it is malformed. */
static bool next_item(tb_str *message, unsigned number, tb_str *item)
{
    tb_proto_field field;
    for (tb_str rest = *message; tb_proto_next(&rest, &field); *message = rest) {
        if (field.number != number)
            continue;
        if (field.type != TB_PROTO_DELIMITED)
            return false;
        *message = rest;
        *item = field.bytes;
        return true;
    }
    return false;
}

/* Finds which of a Value's kinds is set. Its number is 0 for a NULL. */
static bool find_content(tb_str value, tb_proto_field *content)
{
    *content = (tb_proto_field){0};
    for (tb_proto_field field; tb_proto_next(&value, &field);)
        if (field.number != VALUE_TYPE)
            *content = field;
    return !value.len;
}

/* A Timestamp and a Date are both whole numbers in the fields from 1 on. */
static bool read_numbers(tb_str message, int64_t numbers[static 3])
{
    for (tb_proto_field field; tb_proto_next(&message, &field);) {
        if (field.type != TB_PROTO_VARINT || field.number < 1 || field.number > 3)
            return false;
        numbers[field.number - 1] = (int64_t)field.varint;
    }
    return !message.len;
}

static bool read_timestamp(tb_arena *arena, tb_str message, tb_value *out)
{
    int64_t numbers[3] = {0};
    if (!read_numbers(message, numbers))
        return false;
    int64_t seconds = numbers[0], nanos = numbers[1];
    if (seconds < FIRST_SECOND || seconds > LAST_SECOND || nanos < 0 || nanos >= TB_SECOND)
        return false;
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_utc_time(&text, seconds, (int32_t)nanos);
    *out = tb_string(tb_buf_str(&text));
    return true;
}

static bool read_date(tb_arena *arena, tb_str message, tb_value *out)
{
    int64_t numbers[3] = {0};
    if (!read_numbers(message, numbers))
        return false;
    *out = tb_string(tb_format(arena, "%04d-%02d-%02d", (int)numbers[0], (int)numbers[1], (int)numbers[2]));
    return true;
}

static double read_double(tb_str little_endian)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < little_endian.len; i++)
        bits |= (uint64_t)(unsigned char)little_endian.data[i] << (8 * i);
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static bool read_value(tb_arena *arena, tb_str value, const tb_bigtable_type *type, tb_value *out);

static bool read_array(tb_arena *arena, tb_str array, const tb_bigtable_type *item_type, tb_value *out)
{
    *out = tb_array();
    for (tb_str bytes; next_item(&array, ARRAY_VALUES, &bytes);) {
        tb_value item;
        if (!read_value(arena, bytes, item_type, &item))
            return false;
        tb_array_add(arena, out, item);
    }
    return !array.len;
}

static bool read_struct(tb_arena *arena, tb_str array, tb_bigtable_types fields, tb_value *out)
{
    *out = tb_object();
    tb_str bytes;
    TB_EACH (field, fields) {
        tb_value value;
        if (!next_item(&array, ARRAY_VALUES, &bytes) || !read_value(arena, bytes, field, &value))
            return false;
        TB_PUSH(arena, &out->object, (tb_member){field->name, value});
    }
    return !next_item(&array, ARRAY_VALUES, &bytes) && !array.len;
}

static tb_str key_text(tb_arena *arena, const tb_value *key)
{
    if (key->type != TB_BYTES)
        return tb_expr_text(arena, key);
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_base64(&text, key->text, TB_BASE64);
    return tb_buf_str(&text);
}

/* A map is an array of pairs. Of those with one key, the last counts. */
static bool read_map(tb_arena *arena, tb_str array, tb_bigtable_types key_and_value, tb_value *out)
{
    tb_value pairs;
    if (!read_array(arena, array, &(tb_bigtable_type){.kind = KIND_STRUCT, .parts = key_and_value}, &pairs))
        return false;
    *out = tb_object();
    out->object.items = TB_NEW_ARRAY(arena, tb_member, pairs.array.count + 1);
    tb_map members = {0};
    TB_EACH (pair, pairs.array) {
        if (pair->type == TB_NULL || pair->object.items[0].value.type == TB_NULL)
            return false;
        tb_str key = key_text(arena, &pair->object.items[0].value);
        tb_member *member = tb_map_get(&members, key);
        if (!member) {
            member = &out->object.items[out->object.count++];
            tb_map_put(arena, &members, key, member);
        }
        *member = (tb_member){key, pair->object.items[1].value};
    }
    return true;
}

static bool read_value(tb_arena *arena, tb_str value, const tb_bigtable_type *type, tb_value *out)
{
    tb_proto_field content;
    *out = (tb_value){0};
    if (arena->size > MAX_ROW_MEMORY || !find_content(value, &content))
        return false;
    if (!content.number)
        return true;
    if (content.number != kinds[type->kind].field || content.type != kinds[type->kind].encoding)
        return false;
    switch ((kind)type->kind) {
    case KIND_BYTES:
    case KIND_PROTO:
        *out = tb_text_value(TB_BYTES, content.bytes);
        return true;
    case KIND_STRING:
        *out = tb_string(content.bytes);
        return true;
    case KIND_INT64:
    case KIND_ENUM:
        *out = tb_int((int64_t)content.varint);
        return true;
    case KIND_FLOAT32:
        *out = tb_float(tb_widen_float((float)read_double(content.bytes)));
        return true;
    case KIND_FLOAT64:
        *out = tb_float(read_double(content.bytes));
        return true;
    case KIND_BOOL:
        *out = tb_bool(content.varint != 0);
        return true;
    case KIND_TIMESTAMP:
        return read_timestamp(arena, content.bytes, out);
    case KIND_DATE:
        return read_date(arena, content.bytes, out);
    case KIND_ARRAY:
        return read_array(arena, content.bytes, type->parts.items, out);
    case KIND_MAP:
        return read_map(arena, content.bytes, type->parts, out);
    case KIND_STRUCT:
        return read_struct(arena, content.bytes, type->parts, out);
    }
    return false;
}

/* Batches */

static bool read_row(tb_arena *arena, tb_str *batches, tb_bigtable_types columns, tb_value *cells, tb_error *err)
{
    for (size_t i = 0; i < columns.count; i++) {
        tb_str value;
        if (!next_item(batches, ROWS_VALUES, &value))
            return tb_rest_fail_malformed("a row is incomplete", err);
        if (read_value(arena, value, &columns.items[i], &cells[i]))
            continue;
        if (arena->size > MAX_ROW_MEMORY)
            return tb_fail(err, TB_ERR_TOOL, "a row is too large to read; select fewer columns");
        return tb_rest_fail_malformed("a value does not fit its column's type", err);
    }
    return true;
}

/* Messages that are joined read as one with all their items, so a row may lie in several batches. */
static tb_flow give_rows(tb_bigtable_rows *rows, tb_error *err)
{
    tb_flow flow = TB_MORE;
    for (tb_str batches = tb_buf_str(&rows->pending); batches.len && flow == TB_MORE;) {
        tb_arena scratch = {0};
        tb_value *cells = TB_NEW_ARRAY(&scratch, tb_value, rows->columns.count);
        bool is_read = read_row(&scratch, &batches, rows->columns, cells, err);
        flow = is_read ? rows->take_row(rows->context, cells, err) : TB_FAILED;
        tb_arena_release(&scratch);
    }
    return flow;
}

static bool add_data(tb_bigtable_rows *rows, tb_str base64, tb_error *err)
{
    tb_arena scratch = {0};
    tb_str bytes;
    bool is_decoded = tb_base64_decode(&scratch, base64, TB_BASE64, &bytes);
    if (is_decoded)
        tb_buf_add(&rows->pending, bytes);
    tb_arena_release(&scratch);
    if (rows->pending.overflowed)
        return tb_fail(err, TB_ERR_TOOL, "a batch of rows exceeds the limit of %zu bytes", rows->pending.limit);
    if (!is_decoded)
        return tb_rest_fail_malformed("a batch is not in base64", err);
    return true;
}

static bool end_batch(tb_bigtable_rows *rows, const tb_value *checksum, tb_error *err)
{
    int64_t stated;
    if (!tb_as_int(checksum, &stated) || stated != tb_crc32c(0, tb_str_from(tb_buf_str(&rows->pending), rows->checked)))
        return tb_rest_fail_malformed("a batch of rows does not match its checksum", err);
    rows->checked = rows->pending.len;
    return true;
}

void tb_bigtable_rows_rewind(tb_bigtable_rows *rows)
{
    rows->pending.len = rows->checked = 0;
}

tb_flow tb_bigtable_rows_add(tb_bigtable_rows *rows, const tb_value *message, tb_error *err)
{
    tb_str data = tb_as_str(tb_get_path(message, "protoRowsBatch.batchData"));
    const tb_value *checksum = tb_get(message, "batchChecksum");
    tb_str token = tb_as_str(tb_get(message, "resumeToken"));
    if (tb_is_true(tb_get(message, "reset")))
        tb_bigtable_rows_rewind(rows);
    if (data.len && !add_data(rows, data, err))
        return TB_FAILED;
    if (checksum && !end_batch(rows, checksum, err))
        return TB_FAILED;
    if (!token.len)
        return TB_MORE;
    if (rows->checked != rows->pending.len) {
        tb_rest_fail_malformed("a batch of rows has no checksum", err);
        return TB_FAILED;
    }
    tb_flow flow = give_rows(rows, err);
    tb_bigtable_rows_rewind(rows);
    rows->token.len = 0;
    tb_buf_add(&rows->token, token);
    return flow;
}
