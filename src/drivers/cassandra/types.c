#include "drivers/cassandra/types.h"

#include "base/encoding.h"
#include "base/number.h"

enum { MAX_NESTING = 64, MAX_DIMENSIONS = 1 << 16 };

#define CLASS_PACKAGE "org.apache.cassandra.db.marshal."

/* A type that is newer than the protocol's version comes as a custom one, named by its Java class. So do all the types
 * within it. To a vector, the size of some types varies although it does not. */
static const struct {
    const char *name, *class_name;
    size_t size;
    bool varies_in_vectors;
} kinds[] = {
    [TB_CQL_CUSTOM] = {.name = "custom"},
    [TB_CQL_ASCII] = {"ascii", "AsciiType", 0, true},
    [TB_CQL_BIGINT] = {"bigint", "LongType", 8, false},
    [TB_CQL_BLOB] = {"blob", "BytesType", 0, true},
    [TB_CQL_BOOLEAN] = {"boolean", "BooleanType", 1, false},
    [TB_CQL_COUNTER] = {"counter", "CounterColumnType", 8, true},
    [TB_CQL_DECIMAL] = {"decimal", "DecimalType", 0, true},
    [TB_CQL_DOUBLE] = {"double", "DoubleType", 8, false},
    [TB_CQL_FLOAT] = {"float", "FloatType", 4, false},
    [TB_CQL_INT32] = {"int", "Int32Type", 4, false},
    [TB_CQL_TEXT] = {.name = "text"},
    [TB_CQL_TIMESTAMP] = {"timestamp", "TimestampType", 8, false},
    [TB_CQL_UUID] = {"uuid", "UUIDType", 16, false},
    [TB_CQL_VARCHAR] = {"text", "UTF8Type", 0, true},
    [TB_CQL_VARINT] = {"varint", "IntegerType", 0, true},
    [TB_CQL_TIMEUUID] = {"timeuuid", "TimeUUIDType", 16, false},
    [TB_CQL_INET] = {"inet", "InetAddressType", 0, true},
    [TB_CQL_DATE] = {"date", "SimpleDateType", 4, true},
    [TB_CQL_TIME] = {"time", "TimeType", 8, true},
    [TB_CQL_SMALLINT] = {"smallint", "ShortType", 2, true},
    [TB_CQL_TINYINT] = {"tinyint", "ByteType", 1, true},
    [TB_CQL_DURATION] = {"duration", "DurationType", 0, true},
    [TB_CQL_LIST] = {"list", "ListType", 0, true},
    [TB_CQL_MAP] = {"map", "MapType", 0, true},
    [TB_CQL_SET] = {"set", "SetType", 0, true},
    [TB_CQL_UDT] = {"user-defined type", "UserType", 0, true},
    [TB_CQL_TUPLE] = {"tuple", "TupleType", 0, true},
    [TB_CQL_VECTOR] = {"vector", "VectorType", 0, true},
};

const char *tb_cql_kind_name(tb_cql_kind kind)
{
    return kinds[kind].name;
}

size_t tb_cql_value_size(tb_cql_kind kind)
{
    return kinds[kind].size;
}

size_t tb_cql_element_size(const tb_cql_type *type)
{
    if (type->kind == TB_CQL_VECTOR) /* no value is as long as this ceiling, so it only keeps the product in range */
        return TB_MIN((uint64_t)tb_cql_element_size(type->parts.items) * type->dimensions, INT32_MAX);
    return kinds[type->kind].varies_in_vectors ? 0 : kinds[type->kind].size;
}

/* Takes the text up to the next bracket, comma or colon. */
static tb_str take_word(tb_str *text)
{
    size_t len = 0;
    while (len < text->len && !memchr("(),:", text->data[len], 4))
        len++;
    tb_str word = tb_str_trim(tb_str_slice(*text, 0, len));
    *text = tb_str_from(*text, len);
    return word;
}

static bool take_mark(tb_str *text, const char *mark)
{
    *text = tb_str_trim(*text);
    return tb_str_skip(text, mark);
}

static bool take_field_name(tb_arena *arena, tb_str *text, tb_str *name)
{
    tb_str hex = take_word(text);
    tb_buf bytes = tb_buf_new(arena, hex.len);
    for (size_t i = 0; i + 1 < hex.len; i += 2) {
        int high = tb_hex_digit(hex.data[i]), low = tb_hex_digit(hex.data[i + 1]);
        if (high < 0 || low < 0)
            return false;
        tb_buf_add_char(&bytes, (char)(high << 4 | low));
    }
    *name = tb_buf_str(&bytes);
    return take_mark(text, ":");
}

static bool take_class(tb_arena *arena, tb_str *text, size_t depth, tb_cql_type *type);

/* As in VectorType(FloatType , 3), MapType(A,B) and UserType(keyspace,name,field:A,field:B), whose names are in hex. */
static bool take_arguments(tb_arena *arena, tb_str *text, size_t depth, tb_cql_type *type)
{
    for (int skipped = 0; type->kind == TB_CQL_UDT && skipped < 2; skipped++) {
        take_word(text);
        take_mark(text, ",");
    }
    do {
        tb_cql_type part = {0};
        tb_str name = {0};
        if ((type->kind == TB_CQL_UDT && !take_field_name(arena, text, &name)) ||
            !take_class(arena, text, depth + 1, &part))
            return false;
        part.name = name;
        TB_PUSH(arena, &type->parts, part);
    } while (take_mark(text, ",") && type->kind != TB_CQL_VECTOR);

    int64_t dimensions = 0;
    if (type->kind == TB_CQL_VECTOR &&
        (!tb_parse_int(take_word(text), &dimensions) || dimensions < 1 || dimensions > MAX_DIMENSIONS))
        return false;
    type->dimensions = (size_t)dimensions;
    bool takes_any_count = type->kind == TB_CQL_UDT || type->kind == TB_CQL_TUPLE;
    return (takes_any_count || type->parts.count == (type->kind == TB_CQL_MAP ? 2 : 1)) && take_mark(text, ")");
}

static bool take_class(tb_arena *arena, tb_str *text, size_t depth, tb_cql_type *type)
{
    tb_str name = take_word(text);
    if (depth > MAX_NESTING || !tb_str_skip(&name, CLASS_PACKAGE))
        return false;
    if (tb_str_is(name, "FrozenType") || tb_str_is(name, "ReversedType"))
        return take_mark(text, "(") && take_class(arena, text, depth + 1, type) && take_mark(text, ")");
    for (size_t kind = 0; kind < TB_COUNT(kinds); kind++) {
        if (!kinds[kind].class_name || !tb_str_is(name, kinds[kind].class_name))
            continue;
        type->kind = (tb_cql_kind)kind;
        return kind < TB_CQL_LIST || (take_mark(text, "(") && take_arguments(arena, text, depth, type));
    }
    return false;
}

static bool read_custom(tb_cql_frame *frame, tb_arena *arena, size_t depth, tb_cql_type *type, tb_error *err)
{
    tb_str text;
    if (!tb_cql_read_sized(frame, TB_CQL_SHORT, arena, &text, err))
        return false;
    if (!take_class(arena, &text, depth, type) || text.len)
        *type = (tb_cql_type){.kind = TB_CQL_CUSTOM};
    return true;
}

static bool read_type(tb_cql_frame *frame, tb_arena *arena, size_t depth, tb_cql_type *type, tb_error *err)
{
    int64_t kind;
    if (!tb_cql_spend(frame, sizeof *type, err) || !tb_cql_read_number(frame, TB_CQL_SHORT, &kind, err))
        return false;
    if (depth > MAX_NESTING || kind >= TB_CQL_VECTOR || !kinds[kind].name)
        return tb_cql_fail_malformed(err);
    *type = (tb_cql_type){.kind = (tb_cql_kind)kind};
    if (kind == TB_CQL_CUSTOM)
        return read_custom(frame, arena, depth, type, err);

    tb_str name = {0};
    for (int skipped = 0; kind == TB_CQL_UDT && skipped < 2; skipped++) /* its keyspace and its name */
        if (!tb_cql_read_sized(frame, TB_CQL_SHORT, arena, &name, err))
            return false;
    int64_t count = kind == TB_CQL_MAP ? 2 : kind >= TB_CQL_LIST;
    if ((kind == TB_CQL_UDT || kind == TB_CQL_TUPLE) && !tb_cql_read_number(frame, TB_CQL_SHORT, &count, err))
        return false;
    for (; count; count--) {
        tb_cql_type part;
        if (kind == TB_CQL_UDT && !tb_cql_read_sized(frame, TB_CQL_SHORT, arena, &name, err))
            return false;
        if (!read_type(frame, arena, depth + 1, &part, err))
            return false;
        part.name = name;
        TB_PUSH(arena, &type->parts, part);
    }
    return true;
}

bool tb_cql_read_type(tb_cql_frame *frame, tb_arena *arena, tb_cql_type *type, tb_error *err)
{
    return read_type(frame, arena, 0, type, err);
}
