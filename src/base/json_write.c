#include "base/encoding.h"
#include "base/json.h"
#include "base/number.h"

#include <math.h>
#include <stdlib.h>

/* The high bit of each byte that is a control character, a quote, a backslash or not ASCII.
 * Only the lowest such bit is reliable, and that is the one wanted. */
static uint64_t special_bytes(uint64_t word)
{
    const uint64_t ones = 0x0101010101010101U;
    return (word | (word - ones * 0x20) | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones)) & ones * 0x80;
}

enum { WORD_SIZE = sizeof(uint64_t), LONGEST_ESCAPE = sizeof "\\\\u0000" };

/* Copies up to a word of leading bytes that need no escape, and returns their number. `out` has room for a word. */
static size_t copy_plain(char *out, tb_str text)
{
    if (text.len >= WORD_SIZE) {
        uint64_t word;
        memcpy(&word, text.data, WORD_SIZE);
        memcpy(out, &word, WORD_SIZE);
        uint64_t special = special_bytes(le64toh(word));
        return special ? (size_t)__builtin_ctzll(special) / 8 : WORD_SIZE;
    }
    size_t len = 0;
    for (; len < text.len && !(special_bytes((unsigned char)text.data[len]) & 0x80); len++)
        out[len] = text.data[len];
    return len;
}

/* Returns the end of the escape. Escaping twice puts a backslash before each of its backslashes and quotes. */
static char *put_escape(char *out, char c, bool twice, size_t *added)
{
    static const char letters[128] = {['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    size_t more = !twice ? 0 : c < ' ' ? 1 : 2;
    *added += more;
    memset(out, '\\', 3);
    out += 1 + more;
    if (letters[(int)c])
        *out++ = letters[(int)c];
    else
        out = mempcpy(out, (char[]){'u', '0', '0', (char)('0' + c / 16), "0123456789abcdef"[c % 16]}, 5);
    return out;
}

/* Gathers pieces on the stack, so that the buffer's ceiling is checked once for many. Returns the bytes that
 * escaping twice has added. */
static size_t write_escaped(tb_buf *buf, tb_str text, bool twice)
{
    size_t added = 0;
    while (text.len && !buf->overflowed) {
        char piece[1024], *out = piece;
        while (text.len && out < piece + sizeof piece - WORD_SIZE - LONGEST_ESCAPE) {
            size_t taken = copy_plain(out, text);
            out += taken;
            text = (tb_str){text.data + taken, text.len - taken};
            if (taken == WORD_SIZE || !text.len)
                continue;
            taken = (unsigned char)text.data[0] < 0x80 ? 1 : tb_utf8_length(text);
            if (taken == 1)
                out = put_escape(out, text.data[0], twice, &added);
            else
                out = taken ? mempcpy(out, text.data, taken) : mempcpy(out, "\xef\xbf\xbd", 3);
            text = tb_str_from(text, TB_MAX(taken, 1));
        }
        tb_buf_add(buf, (tb_str){piece, (size_t)(out - piece)});
    }
    return added;
}

void tb_json_write_escaped(tb_buf *buf, tb_str text)
{
    write_escaped(buf, text, false);
}

size_t tb_json_write_inner_string(tb_buf *buf, tb_str text)
{
    tb_buf_add(buf, TB_STR("\\\""));
    size_t added = write_escaped(buf, text, true);
    tb_buf_add(buf, TB_STR("\\\""));
    return added + 2;
}

void tb_json_write_string(tb_buf *buf, tb_str text)
{
    tb_buf_add_char(buf, '"');
    tb_json_write_escaped(buf, text);
    tb_buf_add_char(buf, '"');
}

static void write_compact(tb_buf *buf, tb_str json)
{
    tb_json_scanner scanner = {0};
    for (size_t i = 0; i < json.len; i++)
        if (tb_json_in_string(&scanner, json.data[i]) || !tb_is_space(json.data[i]))
            tb_buf_add_char(buf, json.data[i]);
}

static void write_float(tb_buf *buf, double real)
{
    tb_str quote = isfinite(real) ? TB_STR("") : TB_STR("\"");
    tb_buf_add(buf, quote);
    tb_buf_add_float(buf, real);
    tb_buf_add(buf, quote);
}

static void write_value(tb_buf *buf, const tb_value *value, bool with_zones)
{
    switch (value ? value->type : TB_NULL) {
    case TB_NULL:
        tb_buf_add_text(buf, "null");
        break;
    case TB_BOOL:
        tb_buf_add(buf, value->boolean ? TB_STR("true") : TB_STR("false"));
        break;
    case TB_INT:
        tb_buf_add_int(buf, value->integer);
        break;
    case TB_FLOAT:
        write_float(buf, value->real);
        break;
    case TB_NUMBER:
        tb_buf_add(buf, value->text);
        break;
    case TB_STRING:
        tb_json_write_string(buf, value->text);
        break;
    case TB_JSON:
        write_compact(buf, value->text);
        break;
    case TB_BYTES:
        tb_buf_add_char(buf, '"');
        tb_buf_add_base64(buf, value->text, TB_BASE64);
        tb_buf_add_char(buf, '"');
        break;
    case TB_DATE:
    case TB_DATETIME:
        tb_buf_add_char(buf, '"');
        tb_json_write_escaped(buf, value->text);
        tb_buf_add_text(buf, !with_zones ? "\"" : value->type == TB_DATE ? "T00:00:00Z\"" : "Z\"");
        break;
    case TB_ARRAY:
        tb_buf_add_char(buf, '[');
        TB_EACH (item, value->array) {
            tb_json_separate(buf);
            write_value(buf, item, with_zones);
        }
        tb_buf_add_char(buf, ']');
        break;
    case TB_OBJECT:
        tb_buf_add_char(buf, '{');
        TB_EACH (member, value->object) {
            tb_json_separate(buf);
            tb_json_write_string(buf, member->key);
            tb_buf_add_char(buf, ':');
            write_value(buf, &member->value, with_zones);
        }
        tb_buf_add_char(buf, '}');
        break;
    }
}

void tb_json_write(tb_buf *buf, const tb_value *value)
{
    write_value(buf, value, false);
}

void tb_json_write_with_zones(tb_buf *buf, const tb_value *value)
{
    write_value(buf, value, true);
}

void tb_json_write_names(tb_buf *buf, tb_names names)
{
    tb_buf_add_char(buf, '[');
    TB_EACH (name, names) {
        tb_json_separate(buf);
        tb_json_write_string(buf, tb_str_of(*name));
    }
    tb_buf_add_char(buf, ']');
}

tb_str tb_json_text(tb_arena *arena, const tb_value *value)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_json_write(&text, value);
    return tb_buf_str(&text);
}

void tb_json_separate(tb_buf *buf)
{
    if (buf->len && buf->data[buf->len - 1] != '[' && buf->data[buf->len - 1] != '{')
        tb_buf_add_char(buf, ',');
}

void tb_json_writef(tb_buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    for (tb_str rest = tb_str_of(format), literal; tb_str_next(&rest, '%', &literal);) {
        tb_buf_add(buf, literal);
        if (tb_str_skip(&rest, "s")) {
            const char *text = va_arg(args, const char *);
            tb_json_write(buf, text ? &(tb_value){.type = TB_STRING, .text = tb_str_of(text)} : NULL);
        } else if (tb_str_skip(&rest, ".*s")) {
            size_t len = (size_t)va_arg(args, int);
            tb_json_write_string(buf, (tb_str){va_arg(args, const char *), len});
        } else if (tb_str_skip(&rest, "p")) {
            tb_json_write(buf, va_arg(args, const tb_value *));
        } else if (tb_str_skip(&rest, "d")) {
            tb_buf_add_int(buf, va_arg(args, int));
        } else if (tb_str_skip(&rest, "zu")) {
            tb_buf_add_int(buf, (int64_t)va_arg(args, size_t));
        } else if (tb_str_skip(&rest, "lld")) {
            tb_buf_add_int(buf, va_arg(args, long long));
        } else if (rest.data) {
            abort(); /* the remaining arguments cannot be told apart */
        }
    }
    va_end(args);
}

static void start_line(tb_buf *buf, size_t depth)
{
    tb_buf_add_char(buf, '\n');
    for (size_t i = 0; i < TB_MIN(depth, TB_MAX_DEPTH); i++)
        tb_buf_add_text(buf, "  ");
}

void tb_json_indent(tb_json_indenter *state, tb_buf *buf, tb_str piece)
{
    for (size_t i = 0; i < piece.len; i++) {
        char c = piece.data[i];
        bool structural = !tb_json_in_string(&state->scanner, c);
        if (structural && tb_is_space(c))
            continue;
        bool opens = structural && (c == '[' || c == '{');
        bool closes = structural && (c == ']' || c == '}');
        state->depth -= closes;
        if (state->just_opened != closes)
            start_line(buf, state->depth);
        tb_buf_add_char(buf, c);
        state->depth += opens;
        state->just_opened = opens;
        if (structural && c == ',')
            start_line(buf, state->depth);
        else if (structural && c == ':')
            tb_buf_add_char(buf, ' ');
    }
}
