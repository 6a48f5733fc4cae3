#include "drivers/snowflake/arrow.h"

#include "base/number.h"
#include "drivers/snowflake/flatbuffer.h"

/* The numbers of Message.fbs and Schema.fbs. */
enum { MESSAGE_KIND = 1, MESSAGE_HEADER = 2, MESSAGE_BODY_SIZE = 3 };
enum { KIND_SCHEMA = 1, KIND_BATCH = 3 };
enum { SCHEMA_FIELDS = 1 };
enum { FIELD_NAME = 0, FIELD_TYPE_KIND = 2, FIELD_TYPE = 3, FIELD_DICTIONARY = 4, FIELD_CHILDREN = 5 };
enum { INT_BITS = 0, INT_IS_SIGNED = 1, FLOAT_PRECISION = 0, DECIMAL_BITS = 2, TIME_BITS = 1, FIXED_LIST_SIZE = 0 };
enum { PRECISION_SINGLE = 1, PRECISION_DOUBLE = 2 };
enum { BATCH_ROWS = 0, BATCH_NODES = 1, BATCH_BUFFERS = 2, BATCH_COMPRESSION = 3 };
enum {
    TYPE_NULL = 1,
    TYPE_INT = 2,
    TYPE_FLOAT = 3,
    TYPE_BINARY = 4,
    TYPE_TEXT = 5,
    TYPE_BOOL = 6,
    TYPE_DECIMAL = 7,
    TYPE_DATE = 8,
    TYPE_TIME = 9,
    TYPE_TIMESTAMP = 10,
    TYPE_LIST = 12,
    TYPE_STRUCT = 13,
    TYPE_FIXED_LIST = 16,
    TYPE_MAP = 17,
    TYPE_LARGE_BINARY = 19,
    TYPE_LARGE_TEXT = 20,
};

enum { PREFIX_SIZE = 8, PAIR_SIZE = 16, MAX_FIELDS = 50000, MAX_NESTING = 16, MAX_EMPTY_VALUES = 1 << 20 };

/* The order counts: those from TEXT on are no plain values of one width, and those from LIST on have children. */
typedef enum { NOTHING, INTEGER, UNSIGNED, REAL, TRUTH, DECIMAL, TEXT, BYTES, LIST, FIXED_LIST, STRUCT } layout;

typedef struct field {
    tb_str name;
    layout layout;
    size_t width; /* the bytes of a value or of an offset, or the items of a FIXED_LIST */
    struct field *children;
    size_t child_count;

    /* In the current batch. */
    size_t length;
    tb_str validity, values, text;
} field;

struct tb_arrow_stream {
    tb_arena *arena;
    tb_arrow_take_row *take_row;
    void *context;
    tb_buf pending;
    bool has_schema;
    field row;
    size_t field_count;
};

tb_arrow_stream *tb_arrow_stream_new(tb_arena *arena, size_t limit, tb_arrow_take_row *take_row, void *context)
{
    tb_arrow_stream *stream = TB_NEW(arena, tb_arrow_stream);
    *stream = (tb_arrow_stream){
        .arena = arena, .take_row = take_row, .context = context, .pending = tb_buf_new(arena, limit)};
    return stream;
}

size_t tb_arrow_pending_bytes(const tb_arrow_stream *stream)
{
    return stream->pending.len;
}

/* The schema */

static bool set_layout(field *out, layout how, int64_t width)
{
    out->layout = how;
    out->width = (size_t)width;
    return width > 0;
}

/* False for a type that is not supported. */
static bool read_type(field *out, int64_t kind, tb_flat_table type)
{
    int64_t bits, precision;
    if ((kind == TYPE_LIST || kind == TYPE_MAP || kind == TYPE_FIXED_LIST) && out->child_count != 1)
        return false;
    switch (kind) {
    case TYPE_NULL:
        return set_layout(out, NOTHING, 1);
    case TYPE_INT:
        bits = tb_flat_number(type, INT_BITS, 4);
        if (bits > 64)
            return false;
        return set_layout(out, tb_flat_number(type, INT_IS_SIGNED, 1) ? INTEGER : UNSIGNED, bits / 8);
    case TYPE_FLOAT:
        precision = tb_flat_number(type, FLOAT_PRECISION, 2);
        if (precision != PRECISION_SINGLE && precision != PRECISION_DOUBLE)
            return false;
        return set_layout(out, REAL, precision == PRECISION_SINGLE ? 4 : 8);
    case TYPE_BOOL:
        return set_layout(out, TRUTH, 1);
    case TYPE_DECIMAL:
        bits = tb_flat_number(type, DECIMAL_BITS, 4); /* may be left out if it is 128 */
        if (bits && bits != 128)
            return false;
        return set_layout(out, DECIMAL, 16);
    case TYPE_DATE: /* Snowflake's are in days */
        return set_layout(out, INTEGER, 4);
    case TYPE_TIME:
        return set_layout(out, INTEGER, tb_flat_number(type, TIME_BITS, 4) == 64 ? 8 : 4);
    case TYPE_TIMESTAMP:
        return set_layout(out, INTEGER, 8);
    case TYPE_TEXT:
    case TYPE_LARGE_TEXT:
        return set_layout(out, TEXT, kind == TYPE_TEXT ? 4 : 8);
    case TYPE_BINARY:
    case TYPE_LARGE_BINARY:
        return set_layout(out, BYTES, kind == TYPE_BINARY ? 4 : 8);
    case TYPE_LIST:
    case TYPE_MAP:
        return set_layout(out, LIST, 4);
    case TYPE_FIXED_LIST:
        return set_layout(out, FIXED_LIST, tb_flat_number(type, FIXED_LIST_SIZE, 4));
    case TYPE_STRUCT:
        return set_layout(out, STRUCT, 1);
    default:
        return false;
    }
}

static bool read_fields(tb_arrow_stream *self, tb_flat_vector fields, field *parent, size_t depth)
{
    self->field_count += fields.count;
    if (self->field_count > MAX_FIELDS || depth > MAX_NESTING)
        return false;
    parent->child_count = fields.count;
    parent->children = TB_NEW_ARRAY(self->arena, field, fields.count);
    for (size_t i = 0; i < fields.count; i++) {
        tb_flat_table table = tb_flat_table_in(fields, i);
        field *child = &parent->children[i];
        tb_flat_vector name = tb_flat_items(table, FIELD_NAME, 1);
        if (depth) /* the columns are named elsewhere */
            child->name =
                tb_str_copy(self->arena, tb_str_slice(name.buffer, name.at, name.at + TB_MIN(name.count, 1024)));
        if (tb_flat_child(table, FIELD_DICTIONARY).at ||
            !read_fields(self, tb_flat_items(table, FIELD_CHILDREN, 4), child, depth + 1) ||
            !read_type(child, tb_flat_number(table, FIELD_TYPE_KIND, 1), tb_flat_child(table, FIELD_TYPE)))
            return false;
    }
    return true;
}

/* A batch */

typedef struct {
    tb_flat_vector nodes, buffers; /* what is left of them */
    tb_str body;
    size_t values_left; /* bounds the work for those that take no bytes */
} batch;

static bool take_pair(tb_flat_vector *pairs, size_t *first, size_t *second)
{
    if (!pairs->count)
        return false;
    *first = (size_t)tb_little_endian(pairs->buffer, pairs->at, 8);
    *second = (size_t)tb_little_endian(pairs->buffer, pairs->at + 8, 8);
    pairs->at += PAIR_SIZE;
    pairs->count--;
    return true;
}

static bool take_buffer(batch *from, tb_str *buffer)
{
    size_t start, size;
    if (!take_pair(&from->buffers, &start, &size) || start > from->body.len || size > from->body.len - start)
        return false;
    *buffer = tb_str_slice(from->body, start, start + size);
    return true;
}

/* Finds the buffers of a field and its children in the batch, and checks that they are long enough for its values. */
static bool place_field(batch *from, field *self)
{
    size_t nulls;
    if (!take_pair(&from->nodes, &self->length, &nulls) || self->length > from->values_left)
        return false;
    from->values_left -= self->length;
    if (self->layout == NOTHING)
        return true;
    if (!take_buffer(from, &self->validity) || (nulls && self->validity.len * 8 < self->length))
        return false;
    self->validity.len = nulls ? self->validity.len : 0;
    bool has_text = self->layout == TEXT || self->layout == BYTES;
    if (self->layout != STRUCT && self->layout != FIXED_LIST) {
        size_t count = self->length + (self->length && (has_text || self->layout == LIST));
        size_t needed = self->layout == TRUTH ? (count + 7) / 8 : count * self->width;
        if (!take_buffer(from, &self->values) || self->values.len < needed)
            return false;
    }
    if (has_text && !take_buffer(from, &self->text))
        return false;
    for (size_t i = 0; self->layout >= LIST && i < self->child_count; i++)
        if (!place_field(from, &self->children[i]))
            return false;
    return true;
}

static bool bit_at(tb_str bits, size_t index)
{
    return (unsigned char)bits.data[index / 8] >> (index % 8) & 1;
}

tb_str tb_wide_integer_text(tb_arena *arena, tb_str bytes, bool is_big_endian)
{
    __extension__ unsigned __int128 number = 0;
    bool is_negative = bytes.len && (bytes.data[is_big_endian ? 0 : bytes.len - 1] & 0x80);
    number -= is_negative;
    for (size_t i = 0; i < bytes.len; i++)
        number = number << 8 | (unsigned char)bytes.data[is_big_endian ? i : bytes.len - 1 - i];
    number = is_negative ? -number : number;
    char digits[48], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + (int)(number % 10));
    while (number /= 10);
    if (is_negative)
        *--first = '-';
    return tb_str_copy(arena, (tb_str){first, (size_t)(digits + sizeof digits - first)});
}

static bool read_value(tb_arena *scratch, const field *self, size_t index, tb_value *out);

static bool read_items(tb_arena *scratch, const field *item, size_t start, size_t end, tb_value *out)
{
    *out = tb_array();
    if (start > end || end > item->length)
        return false;
    for (size_t index = start; index < end; index++) {
        tb_value value;
        if (!read_value(scratch, item, index, &value))
            return false;
        tb_array_add(scratch, out, value);
    }
    return true;
}

static bool read_members(tb_arena *scratch, const field *self, size_t index, tb_value *out)
{
    *out = tb_object();
    for (size_t i = 0; i < self->child_count; i++) {
        tb_member member = {.key = self->children[i].name};
        if (!read_value(scratch, &self->children[i], index, &member.value))
            return false;
        TB_PUSH(scratch, &out->object, member);
    }
    return true;
}

static tb_value read_scalar(tb_arena *scratch, const field *self, size_t index)
{
    size_t at = index * self->width;
    if (self->layout == TRUTH)
        return tb_bool(bit_at(self->values, index));
    if (self->layout == INTEGER)
        return tb_int(tb_little_endian(self->values, at, self->width));
    char bytes[17] = {0}; /* with a byte more, so that an unsigned number has no sign */
    memcpy(bytes, self->values.data + at, self->width);
    if (self->layout != REAL)
        return tb_text_value(
            TB_NUMBER, tb_wide_integer_text(scratch, (tb_str){bytes, self->width + (self->layout == UNSIGNED)}, false));
    float narrow;
    double wide;
    memcpy(&narrow, bytes, sizeof narrow);
    memcpy(&wide, bytes, sizeof wide);
    return tb_float(self->width == sizeof narrow ? tb_widen_float(narrow) : wide);
}

static bool read_value(tb_arena *scratch, const field *self, size_t index, tb_value *out)
{
    *out = (tb_value){.type = TB_NULL};
    if (index >= self->length)
        return false;
    if (self->layout == NOTHING || (self->validity.len && !bit_at(self->validity, index)))
        return true;
    if (self->layout == STRUCT)
        return read_members(scratch, self, index, out);
    if (self->layout == FIXED_LIST)
        return read_items(scratch, self->children, index * self->width, (index + 1) * self->width, out);
    if (self->layout < TEXT) {
        *out = read_scalar(scratch, self, index);
        return true;
    }
    size_t start = (size_t)tb_little_endian(self->values, index * self->width, self->width);
    size_t end = (size_t)tb_little_endian(self->values, (index + 1) * self->width, self->width);
    if (self->layout == LIST)
        return read_items(scratch, self->children, start, end, out);
    if (start > end || end > self->text.len)
        return false;
    *out = tb_text_value(self->layout == TEXT ? TB_STRING : TB_BYTES, tb_str_slice(self->text, start, end));
    return true;
}

static tb_flow fail_malformed(tb_error *err)
{
    tb_error_set(err, TB_ERR_TOOL, "the server's rows are malformed, or of a kind that is not supported");
    return TB_FAILED;
}

static tb_flow read_row(tb_arrow_stream *self, size_t index, tb_error *err)
{
    tb_arena scratch = {0};
    tb_value *cells = TB_NEW_ARRAY(&scratch, tb_value, self->row.child_count);
    bool ok = true;
    for (size_t i = 0; ok && i < self->row.child_count; i++)
        ok = read_value(&scratch, &self->row.children[i], index, &cells[i]);
    tb_flow flow =
        ok ? self->take_row(self->context, &scratch, cells, self->row.child_count, err) : fail_malformed(err);
    tb_arena_release(&scratch);
    return flow;
}

static tb_flow read_batch(tb_arrow_stream *self, tb_flat_table header, tb_str body, tb_error *err)
{
    batch from = {.nodes = tb_flat_items(header, BATCH_NODES, PAIR_SIZE),
                  .buffers = tb_flat_items(header, BATCH_BUFFERS, PAIR_SIZE),
                  .body = body,
                  .values_left = (16 * body.len) + MAX_EMPTY_VALUES};
    bool ok = self->row.child_count && !tb_flat_child(header, BATCH_COMPRESSION).at;
    for (size_t i = 0; ok && i < self->row.child_count; i++)
        ok = place_field(&from, &self->row.children[i]);
    tb_flow flow = ok ? TB_MORE : fail_malformed(err);
    size_t rows = (size_t)tb_flat_number(header, BATCH_ROWS, 8);
    for (size_t index = 0; index < rows && flow == TB_MORE; index++)
        flow = read_row(self, index, err);
    return flow;
}

/* Messages */

/* Takes the first message off `rest`, if it is whole. One without metadata ends the stream. */
static tb_flow take_message(tb_arrow_stream *self, tb_str *rest, bool *is_whole, tb_error *err)
{
    *is_whole = false;
    if (rest->len < PREFIX_SIZE)
        return TB_MORE;
    int64_t metadata_size = tb_little_endian(*rest, 4, 4);
    if (tb_little_endian(*rest, 0, 4) != -1 || metadata_size < 0)
        return fail_malformed(err);
    size_t body_start = PREFIX_SIZE + (size_t)metadata_size;
    if (rest->len < body_start)
        return TB_MORE;
    tb_flat_table message = tb_flat_root(tb_str_slice(*rest, PREFIX_SIZE, body_start));
    size_t body_size = (size_t)tb_flat_number(message, MESSAGE_BODY_SIZE, 8);
    if (rest->len - body_start < body_size)
        return TB_MORE;
    tb_str body = tb_str_slice(*rest, body_start, body_start + body_size);
    *rest = tb_str_from(*rest, body_start + body_size);
    *is_whole = true;

    int64_t kind = tb_flat_number(message, MESSAGE_KIND, 1);
    tb_flat_table header = tb_flat_child(message, MESSAGE_HEADER);
    if (kind == KIND_BATCH)
        return read_batch(self, header, body, err);
    if (kind == KIND_SCHEMA && !self->has_schema) {
        self->has_schema = read_fields(self, tb_flat_items(header, SCHEMA_FIELDS, 4), &self->row, 0);
        return self->has_schema ? TB_MORE : fail_malformed(err);
    }
    return metadata_size ? fail_malformed(err) : TB_MORE;
}

tb_flow tb_arrow_feed(tb_arrow_stream *stream, tb_str piece, tb_error *err)
{
    tb_buf *pending = &stream->pending;
    tb_buf_add(pending, piece);
    if (pending->overflowed) {
        tb_error_set(err, TB_ERR_TOOL, "a batch of the server's rows is larger than %zu bytes", pending->limit);
        return TB_FAILED;
    }
    tb_str rest = {pending->data, pending->len};
    tb_flow flow = TB_MORE;
    for (bool is_whole = true; is_whole && flow == TB_MORE;)
        flow = take_message(stream, &rest, &is_whole, err);
    if (rest.len < pending->len)
        memmove(pending->data, rest.data, rest.len);
    pending->len = rest.len;
    return flow;
}
