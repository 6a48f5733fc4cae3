#include "drivers/redis/resp.h"

#include "base/json.h"
#include "base/number.h"

#include <math.h>

enum {
    MAX_LINE = 1 << 20,
    VERBATIM_PREFIX = 4 /* "txt:" */,
    COPIES = 4 /* as text and JSON, in buffers that double */
};

/* The first byte of a value. Each of the second group has a size after it. */
enum {
    TYPE_SIMPLE_STRING = '+',
    TYPE_SIMPLE_ERROR = '-',
    TYPE_INTEGER = ':',
    TYPE_BIG_INTEGER = '(',
    TYPE_DOUBLE = ',',
    TYPE_BOOLEAN = '#',
    TYPE_NULL = '_',

    TYPE_STRING = '$',
    TYPE_VERBATIM_STRING = '=',
    TYPE_ERROR = '!',
    TYPE_ARRAY = '*',
    TYPE_SET = '~',
    TYPE_PUSH = '>',
    TYPE_MAP = '%',
    TYPE_ATTRIBUTES = '|',
};

typedef struct {
    tb_resp_input *input;
    tb_buf json, text; /* `text` holds the line or the string that was read last */
    size_t limit, bytes_left;
    bool may_drop; /* `json` is limited by what is useful, so its overflow is no error */
    bool is_error;
    tb_error *err;
} reader;

void tb_resp_write(tb_buf *out, tb_resp_command command)
{
    tb_buf_printf(out, "*%zu\r\n", command.count);
    TB_EACH (word, command) {
        tb_buf_printf(out, "$%zu\r\n", word->len);
        tb_buf_add(out, *word);
        tb_buf_add_text(out, "\r\n");
    }
}

static bool malformed(const reader *r)
{
    return tb_fail(r->err, TB_ERR_TOOL, "the server's reply is malformed");
}

static bool too_long(const reader *r)
{
    return tb_fail(r->err, TB_ERR_TOOL, "the server's reply exceeds the limit of %zu bytes (--max-result-bytes)",
                   r->limit);
}

static bool have_input(reader *r)
{
    if (r->input->unread.len)
        return true;
    return r->input->fill(r->input->context, &r->input->unread, r->err);
}

static bool take(reader *r, size_t count)
{
    if (count > r->bytes_left)
        return too_long(r);
    if (!tb_reserve(r->input->reservation, COPIES * (r->json.len + r->text.len + count), r->err))
        return false;
    r->bytes_left -= count;
    tb_buf_add(&r->text, tb_str_slice(r->input->unread, 0, count));
    r->input->unread = tb_str_from(r->input->unread, count);
    return true;
}

static bool drop_line_end(reader *r)
{
    if (!tb_str_ends(tb_buf_str(&r->text), "\r\n"))
        return malformed(r);
    r->text.len -= 2;
    return true;
}

static bool read_line(reader *r)
{
    r->text.len = 0;
    for (const char *end = NULL; !end;) {
        if (r->text.len > MAX_LINE)
            return malformed(r);
        if (!have_input(r))
            return false;
        tb_str unread = r->input->unread;
        end = memchr(unread.data, '\n', unread.len);
        if (!take(r, end ? (size_t)(end - unread.data) + 1 : unread.len))
            return false;
    }
    if (!drop_line_end(r))
        return false;
    if (!r->text.len)
        return malformed(r);
    return true;
}

static bool skip(reader *r, size_t len)
{
    r->json.overflowed = true;
    while (len) {
        if (!have_input(r))
            return false;
        size_t count = TB_MIN(r->input->unread.len, len);
        r->input->unread = tb_str_from(r->input->unread, count);
        r->bytes_left -= count;
        len -= count;
    }
    return true;
}

static bool read_string(reader *r, size_t len)
{
    if (len > r->bytes_left)
        return too_long(r);
    r->text.len = 0;
    /* Of a string that is too long to keep, only so much is read as the shortest string of any type has. */
    if (r->may_drop && len > r->json.limit && len > VERBATIM_PREFIX) {
        if (!skip(r, len - VERBATIM_PREFIX))
            return false;
        len = VERBATIM_PREFIX;
    }
    while (r->text.len < len + 2)
        if (!have_input(r) || !take(r, TB_MIN(r->input->unread.len, len + 2 - r->text.len)))
            return false;
    return drop_line_end(r);
}

/* Within a collection an error is one more string. */
static void add_string(reader *r, tb_str text, bool is_error, size_t depth)
{
    r->is_error = is_error && !depth;
    if (is_error && depth && r->input->redact)
        text = r->input->redact(r->input->context, text);
    if (r->is_error)
        tb_buf_add(&r->json, text);
    else
        tb_json_write_string(&r->json, text);
}

static bool add_double(reader *r, tb_str text)
{
    tb_value value = tb_float(tb_str_ends(text, "nan") ? NAN : tb_str_is(text, "-inf") ? -INFINITY : INFINITY);
    if (!tb_str_ends(text, "nan") && !tb_str_ends(text, "inf") && !tb_parse_float(text, &value.real))
        return malformed(r);
    tb_json_write(&r->json, &value);
    return true;
}

static bool add_integer(reader *r, tb_str text)
{
    tb_str_skip(&text, "+");
    if (tb_str_skip(&text, "-"))
        tb_buf_add_char(&r->json, '-');
    while (text.len > 1 && text.data[0] == '0')
        text = tb_str_from(text, 1);
    for (size_t i = 0; i < text.len; i++)
        if (!tb_is_digit(text.data[i]))
            return malformed(r);
    tb_buf_add(&r->json, text);
    if (!text.len)
        return malformed(r);
    return true;
}

static bool read_value(reader *r, size_t depth);

static bool read_key(reader *r, size_t depth)
{
    size_t start = r->json.len;
    if (!read_value(r, depth))
        return false;
    tb_str key = tb_str_from(tb_buf_str(&r->json), start);
    if (!r->json.overflowed && !tb_str_starts(key, "\"")) {
        r->text.len = 0;
        tb_buf_add(&r->text, key);
        r->json.len = start;
        tb_json_write_string(&r->json, tb_buf_str(&r->text));
    }
    tb_buf_add_char(&r->json, ':');
    return true;
}

static bool read_collection(reader *r, int64_t count, bool is_map, size_t depth)
{
    tb_buf_add_char(&r->json, is_map ? '{' : '[');
    for (int64_t i = 0; i < count; i++) {
        tb_buf_add_text(&r->json, i ? "," : "");
        if ((is_map && !read_key(r, depth + 1)) || !read_value(r, depth + 1))
            return false;
    }
    tb_buf_add_char(&r->json, is_map ? '}' : ']');
    return true;
}

/* Attributes describe the value that follows them, and are dropped. */
static bool read_attributed(reader *r, int64_t count, size_t depth)
{
    size_t start = r->json.len;
    if (!read_collection(r, count, true, depth))
        return false;
    r->json.len = start;
    return read_value(r, depth + 1);
}

static bool read_sized(reader *r, char type, int64_t size, size_t depth)
{
    if (size == -1 && (type == TYPE_STRING || type == TYPE_ARRAY)) { /* the nulls of version 2 */
        tb_buf_add_text(&r->json, "null");
        return true;
    }
    size_t prefix = type == TYPE_VERBATIM_STRING ? VERBATIM_PREFIX : 0;
    if (size < (int64_t)prefix)
        return malformed(r);
    switch (type) {
    case TYPE_STRING:
    case TYPE_VERBATIM_STRING:
    case TYPE_ERROR:
        if (!read_string(r, (size_t)size))
            return false;
        add_string(r, tb_str_from(tb_buf_str(&r->text), prefix), type == TYPE_ERROR, depth);
        return true;
    case TYPE_ARRAY:
    case TYPE_SET:
    case TYPE_PUSH:
    case TYPE_MAP:
        return read_collection(r, size, type == TYPE_MAP, depth);
    case TYPE_ATTRIBUTES:
        return read_attributed(r, size, depth);
    default:
        return malformed(r);
    }
}

static bool read_value(reader *r, size_t depth)
{
    if (depth >= TB_MAX_DEPTH)
        return tb_fail(r->err, TB_ERR_TOOL, "the server's reply is nested deeper than %d levels", TB_MAX_DEPTH);
    if (r->json.overflowed && !r->may_drop)
        return too_long(r);
    if (!read_line(r))
        return false;
    char type = r->text.data[0];
    tb_str rest = tb_str_from(tb_buf_str(&r->text), 1);
    int64_t size;
    switch (type) {
    case TYPE_SIMPLE_STRING:
    case TYPE_SIMPLE_ERROR:
        add_string(r, rest, type == TYPE_SIMPLE_ERROR, depth);
        return true;
    case TYPE_INTEGER:
    case TYPE_BIG_INTEGER:
        return add_integer(r, rest);
    case TYPE_DOUBLE:
        return add_double(r, rest);
    case TYPE_BOOLEAN:
        tb_buf_add_text(&r->json, tb_str_is(rest, "t") ? "true" : "false");
        if (!tb_str_is(rest, "t") && !tb_str_is(rest, "f"))
            return malformed(r);
        return true;
    case TYPE_NULL:
        tb_buf_add_text(&r->json, "null");
        if (rest.len)
            return malformed(r);
        return true;
    default:
        return tb_parse_int(rest, &size) ? read_sized(r, type, size, depth) : malformed(r);
    }
}

bool tb_resp_read(tb_resp_input *input, tb_arena *arena, size_t limit, tb_resp_reply *reply, tb_error *err)
{
    tb_arena scratch = {0};
    reader r = {.input = input,
                .text = tb_buf_new(&scratch, TB_NO_LIMIT),
                .limit = limit,
                .bytes_left = limit,
                .may_drop = input->useful_bytes && input->useful_bytes < limit,
                .err = err};
    r.json = tb_buf_new(arena, r.may_drop ? input->useful_bytes : limit);
    bool ok = read_value(&r, 0);
    if (ok && r.json.overflowed && !r.may_drop)
        ok = too_long(&r);
    if (r.json.overflowed)
        *reply = (tb_resp_reply){.is_dropped = true, .text = TB_STR("")};
    else
        *reply = (tb_resp_reply){.is_error = r.is_error, .text = tb_buf_str(&r.json)};
    tb_arena_release(&scratch);
    return ok;
}

bool tb_resp_read_head(tb_resp_input *input, tb_arena *arena, size_t limit, int64_t *count, tb_resp_reply *reply,
                       tb_error *err)
{
    reader r = {
        .input = input, .text = tb_buf_new(arena, TB_NO_LIMIT), .limit = limit, .bytes_left = limit, .err = err};
    *count = -1;
    *reply = (tb_resp_reply){.text = TB_STR("")};
    if (!have_input(&r))
        return false;
    if (input->unread.data[0] != TYPE_ARRAY)
        return tb_resp_read(input, arena, limit, reply, err);
    if (!read_line(&r))
        return false;
    if (tb_parse_int(tb_str_from(tb_buf_str(&r.text), 1), count) && *count >= 0)
        return true;
    return malformed(&r);
}

unsigned tb_resp_slot(tb_str key)
{
    tb_str rest = key, before, tag;
    if (tb_str_next(&rest, '{', &before) && tb_str_next(&rest, '}', &tag) && rest.data && tag.len)
        key = tag;
    unsigned crc = 0; /* CRC-16/XMODEM */
    for (size_t i = 0; i < key.len; i++) {
        crc ^= (unsigned)(unsigned char)key.data[i] << 8;
        for (int bit = 0; bit < 8; bit++)
            crc = (crc << 1 ^ (crc & 0x8000 ? 0x1021 : 0)) & 0xffff;
    }
    return crc % TB_RESP_SLOTS;
}
