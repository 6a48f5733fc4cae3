#include "drivers/neo4j/packstream.h"

#include "base/big_endian.h"
#include "tool/graph.h"

/* A marker opens each value. A TINY one holds a size below 16, and an _8 one is followed by those for sizes or numbers
 * of 16, 32 and 64 bits. All other markers are small integers themselves. */
enum {
    TINY_STRING = 0x80,
    TINY_LIST = 0x90,
    TINY_MAP = 0xa0,
    TINY_STRUCTURE = 0xb0,
    NULL_MARKER = 0xc0,
    FLOAT_MARKER = 0xc1,
    FALSE_MARKER = 0xc2,
    TRUE_MARKER = 0xc3,
    INT_8 = 0xc8,
    BYTES_8 = 0xcc,
    STRING_8 = 0xd0,
    LIST_8 = 0xd4,
    MAP_8 = 0xd8,
    LEAST_TINY_INT = -16,
    TINY_SIZES = 16,
    STRUCTURE_WEIGHT = 16, /* how many values' memory a converted structure takes */
};

static void write_size(tb_buf *out, int tiny_marker, int marker_8, size_t size)
{
    if (size < TINY_SIZES) {
        tb_buf_add_char(out, (char)(tiny_marker + (int)size));
        return;
    }
    int step = size <= UINT8_MAX ? 0 : size <= UINT16_MAX ? 1 : 2;
    tb_buf_add_char(out, (char)(marker_8 + step));
    tb_buf_add_big_endian(out, size, (size_t)1 << step);
}

static void write_string(tb_buf *out, tb_str text)
{
    write_size(out, TINY_STRING, STRING_8, text.len);
    tb_buf_add(out, text);
}

static void write_int(tb_buf *out, int64_t integer)
{
    if (integer >= LEAST_TINY_INT && integer <= INT8_MAX) {
        tb_buf_add_char(out, (char)integer);
        return;
    }
    int step = integer == (int8_t)integer ? 0 : integer == (int16_t)integer ? 1 : integer == (int32_t)integer ? 2 : 3;
    tb_buf_add_char(out, (char)(INT_8 + step));
    tb_buf_add_big_endian(out, (uint64_t)integer, (size_t)1 << step);
}

bool tb_packstream_write(tb_buf *out, const tb_value *value, tb_error *err)
{
    tb_value number;
    switch (value->type) {
    case TB_NULL:
        tb_buf_add_char(out, (char)NULL_MARKER);
        return true;
    case TB_BOOL:
        tb_buf_add_char(out, (char)(value->boolean ? TRUE_MARKER : FALSE_MARKER));
        return true;
    case TB_INT:
        write_int(out, value->integer);
        return true;
    case TB_FLOAT:
        tb_buf_add_char(out, (char)FLOAT_MARKER);
        tb_buf_add_big_endian_double(out, value->real);
        return true;
    case TB_NUMBER:
        return tb_graph_number(value->text, &number, err) && tb_packstream_write(out, &number, err);
    case TB_ARRAY:
        write_size(out, TINY_LIST, LIST_8, value->array.count);
        TB_EACH (item, value->array)
            if (!tb_packstream_write(out, item, err))
                return false;
        return true;
    case TB_OBJECT:
        write_size(out, TINY_MAP, MAP_8, value->object.count);
        TB_EACH (member, value->object) {
            write_string(out, member->key);
            if (!tb_packstream_write(out, &member->value, err))
                return false;
        }
        return true;
    default:
        write_string(out, value->text);
        return true;
    }
}

/* A whole scalar, or the start of a collection whose values follow. */
typedef struct {
    enum { SCALAR, LIST, MAP, STRUCTURE } kind;
    tb_value scalar;
    size_t count;
    char tag;
} token;

static bool take(tb_str *rest, size_t size, tb_str *bytes)
{
    if (!rest->data || size > rest->len)
        return false;
    *bytes = tb_str_slice(*rest, 0, size);
    *rest = tb_str_from(*rest, size);
    return true;
}

/* After a marker that has a size. `family` is its TINY or _8 form. */
static bool take_sized(tb_str *rest, int family, size_t size, token *out)
{
    tb_str tag;
    out->count = size;
    switch (family) {
    case TINY_STRING:
    case STRING_8:
    case BYTES_8:
        out->scalar.type = family == BYTES_8 ? TB_BYTES : TB_STRING;
        return take(rest, size, &out->scalar.text);
    case TINY_LIST:
    case LIST_8:
        out->kind = LIST;
        return true;
    case TINY_MAP:
    case MAP_8:
        out->kind = MAP;
        return true;
    default:
        out->kind = STRUCTURE;
        if (!take(rest, 1, &tag))
            return false;
        out->tag = tag.data[0];
        return true;
    }
}

static bool take_token(tb_str *rest, token *out)
{
    tb_str bytes;
    *out = (token){.kind = SCALAR};
    if (!take(rest, 1, &bytes))
        return false;
    int marker = (unsigned char)bytes.data[0];
    int family = marker & ~3, step = marker & 3;
    if (tb_big_endian_signed(bytes) >= LEAST_TINY_INT) {
        out->scalar = tb_int(tb_big_endian_signed(bytes));
    } else if (marker < NULL_MARKER) {
        return take_sized(rest, marker - marker % TINY_SIZES, (size_t)(marker % TINY_SIZES), out);
    } else if (marker == FALSE_MARKER || marker == TRUE_MARKER) {
        out->scalar = tb_bool(marker == TRUE_MARKER);
    } else if (marker == FLOAT_MARKER && take(rest, sizeof(double), &bytes)) {
        out->scalar = tb_float(tb_big_endian_double(bytes));
    } else if (family == INT_8 && take(rest, (size_t)1 << step, &bytes)) {
        out->scalar = tb_int(tb_big_endian_signed(bytes));
    } else if (family >= BYTES_8 && family <= MAP_8 && step < 3 && take(rest, (size_t)1 << step, &bytes)) {
        return take_sized(rest, family, tb_big_endian(bytes), out);
    } else {
        return marker == NULL_MARKER;
    }
    return true;
}

size_t tb_packstream_tree_size(tb_str bytes)
{
    size_t values = 0;
    for (token each; take_token(&bytes, &each);)
        values += each.kind == STRUCTURE ? STRUCTURE_WEIGHT : 1;
    return values * sizeof(tb_value);
}

typedef struct {
    tb_arena *arena;
    tb_zone_cache *zones;
    tb_str rest;
    size_t values_left; /* each takes a byte, so counts that promise more than that get no memory */
    bool in_path;
} reader;

static bool read_value(reader *r, size_t depth, tb_value *out);

static bool read_list(reader *r, size_t count, size_t depth, tb_value *out)
{
    *out = tb_array();
    out->array.items = TB_NEW_ARRAY(r->arena, tb_value, count);
    out->array.count = out->array.capacity = count;
    TB_EACH (item, out->array)
        if (!read_value(r, depth + 1, item))
            return false;
    return true;
}

static bool read_map(reader *r, size_t count, size_t depth, tb_value *out)
{
    *out = tb_object();
    out->object.items = TB_NEW_ARRAY(r->arena, tb_member, count);
    out->object.count = out->object.capacity = count;
    TB_EACH (member, out->object) {
        token key;
        if (!take_token(&r->rest, &key) || key.scalar.type != TB_STRING || !read_value(r, depth + 1, &member->value))
            return false;
        member->key = key.scalar.text;
    }
    return true;
}

/* A path repeats its nodes, so paths within paths would grow without bound. No server sends them. */
static bool read_structure(reader *r, const token *head, size_t depth, tb_value *out)
{
    bool is_path = head->tag == TB_BOLT_PATH_TAG;
    if (is_path && r->in_path)
        return false;
    r->in_path |= is_path;
    tb_value fields;
    if (!read_list(r, head->count, depth, &fields))
        return false;
    r->in_path &= !is_path;
    return tb_bolt_convert_structure(r->arena, r->zones, head->tag, &fields, out);
}

static bool read_value(reader *r, size_t depth, tb_value *out)
{
    token head;
    if (depth >= TB_MAX_DEPTH || !take_token(&r->rest, &head))
        return false;
    if (head.kind == SCALAR) {
        *out = head.scalar;
        return true;
    }
    if (head.count > r->values_left)
        return false;
    r->values_left -= head.count;
    if (head.kind == STRUCTURE)
        return read_structure(r, &head, depth, out);
    return (head.kind == LIST ? read_list : read_map)(r, head.count, depth, out);
}

bool tb_packstream_read(tb_arena *arena, tb_str bytes, tb_zone_cache *zones, tb_value *value, tb_error *err)
{
    reader r = {.arena = arena, .zones = zones, .rest = bytes, .values_left = bytes.len};
    if (read_value(&r, 0, value) && !r.rest.len)
        return true;
    return tb_fail(err, TB_ERR_TOOL, "the server's reply is malformed, or nested deeper than %d levels", TB_MAX_DEPTH);
}
