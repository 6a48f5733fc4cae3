#include "config/mask.h"

#include "base/encoding.h"

/* The mask of a character c below U+0100 is U+DFF00 + c, in a plane that Unicode leaves unassigned.
 * The line and paragraph separators, U+2028 and U+2029, are shifted to just past the controls. */
enum { FIRST_MASK = 0xdff00, MASK_SIZE = 4, LAST_CONTROL = 0x9f, SEPARATOR_SHIFT = 0x2028 - (LAST_CONTROL + 1) };
enum { ESCAPE_SIZE = 6, PAIR_SIZE = 2 * ESCAPE_SIZE };

int tb_masked_character(tb_str text)
{
    if (text.len < MASK_SIZE || memcmp(text.data, "\xf3\x9f", 2) != 0 || ((unsigned char)text.data[2] | 3) != 0xbf)
        return -1;
    return (text.data[2] & 3) << 6 | (text.data[3] & 0x3f);
}

size_t tb_find_mask(tb_str text)
{
    for (size_t at = 0; at < text.len; at++) {
        const char *lead = memchr(text.data + at, '\xf3', text.len - at);
        if (!lead)
            break;
        at = (size_t)(lead - text.data);
        if (tb_masked_character(tb_str_from(text, at)) >= 0)
            return at;
    }
    return text.len;
}

static void add_masked(tb_buf *out, char c)
{
    if ((unsigned char)c < 0x80)
        tb_buf_add_utf8(out, FIRST_MASK + (uint32_t)c);
    else
        tb_buf_add_char(out, c);
}

size_t tb_placeholder_opening(tb_str text)
{
    if (!tb_str_starts(text, "${"))
        return 0;
    size_t end = 2;
    while (end < text.len && tb_is_word(text.data[end]))
        end++;
    return end > 2 && end < text.len && (text.data[end] == '}' || text.data[end] == ':') ? end + 1 : 0;
}

/* The escapes in a default are left to the parser, since they belong to the quotes around the placeholder. */
static void mask_default(tb_buf *out, tb_str text)
{
    for (size_t i = 0; i < text.len; i++) {
        tb_str rest = tb_str_from(text, i);
        if (tb_str_starts(rest, "''") || (rest.len > 2 && rest.data[0] == '\\')) {
            tb_buf_add(out, tb_str_slice(rest, 0, 2));
            i++;
        } else if (tb_is_word(text.data[i])) {
            tb_buf_add_char(out, text.data[i]);
        } else {
            add_masked(out, text.data[i]);
        }
    }
}

/* The UTF-16 unit of an escape such as \ud83d, or 0. */
static uint32_t escaped_unit(tb_str text)
{
    if (text.len < ESCAPE_SIZE || !tb_str_starts(text, "\\u"))
        return 0;
    uint32_t unit = 0;
    for (size_t i = 2; i < ESCAPE_SIZE; i++) {
        int digit = tb_hex_digit(text.data[i]);
        if (digit < 0)
            return 0;
        unit = unit << 4 | (uint32_t)digit;
    }
    return unit;
}

/* JSON writes a character beyond U+FFFF as two escapes, which libyaml refuses, so these are masked too. */
static uint32_t escaped_pair(tb_str text)
{
    uint32_t high = escaped_unit(text);
    uint32_t low = high >> 10 == 0x36 ? escaped_unit(tb_str_from(text, ESCAPE_SIZE)) : 0;
    return low >> 10 == 0x37 ? 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff)) : 0;
}

static void mask_line(tb_buf *out, tb_str line)
{
    const char *last_brace = memrchr(line.data, '}', line.len);
    while (line.len) {
        size_t opening = tb_placeholder_opening(line);
        size_t taken = opening ? opening : escaped_pair(line) ? PAIR_SIZE : 0;
        for (size_t i = 0; i < taken; i++)
            add_masked(out, line.data[i]);
        /* A default that goes on in the next line stays as it is, so that the lines keep their meaning. */
        if (opening && line.data[opening - 1] == ':' && last_brace && last_brace > line.data) {
            taken = (size_t)((const char *)memchr(line.data, '}', line.len) - line.data) + 1;
            mask_default(out, tb_str_slice(line, opening, taken));
        }
        if (!taken) {
            taken = tb_str_starts(line, "\\\\") ? 2 : 1;
            while (taken < line.len && line.data[taken] != '$' && line.data[taken] != '\\')
                taken++;
            tb_buf_add(out, tb_str_slice(line, 0, taken));
        }
        line = tb_str_from(line, taken);
    }
}

/* Text that was pasted in may have these. libyaml refuses the controls, and ends a line at the others. */
static bool is_unreadable(uint32_t c)
{
    if (c < ' ')
        return c && c != '\t' && c != '\n' && c != '\r';
    return (c >= 0x7f && c <= LAST_CONTROL) || c == 0x2028 || c == 0x2029;
}

static tb_str with_unreadable_masked(tb_arena *arena, tb_str text)
{
    tb_buf out = tb_buf_new(arena, TB_NO_LIMIT);
    size_t copied = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] >= ' ' && text.data[i] <= '~')
            continue;
        tb_str rest = tb_str_from(text, i);
        uint32_t c;
        if (!tb_utf8_next(&rest, &c) || !is_unreadable(c))
            continue;
        tb_buf_add(&out, tb_str_slice(text, copied, i));
        tb_buf_add_utf8(&out, FIRST_MASK + (c > LAST_CONTROL ? c - SEPARATOR_SHIFT : c));
        copied = text.len - rest.len;
    }
    if (!copied)
        return text;
    tb_buf_add(&out, tb_str_from(text, copied));
    return tb_buf_str(&out);
}

static bool is_idle(tb_str line)
{
    tb_str content = tb_str_trim(line);
    return !content.len || content.data[0] == '#';
}

static bool opens_block_scalar(tb_str line)
{
    line.len -= tb_str_ends(line, "-") || tb_str_ends(line, "+");
    return tb_str_ends(line, ": |") || tb_str_ends(line, ": >");
}

/* libyaml refuses a tab before a comment or on a blank line, and takes a block's indent from a blank line. */
static tb_str without_stray_space(tb_str line, tb_str last_content)
{
    tb_str content = tb_str_trim(line);
    bool is_stray =
        tb_str_starts(line, "\t") ? is_idle(line) : !content.len && line.len && opens_block_scalar(last_content);
    return is_stray ? content : line;
}

static bool is_end_marker(tb_str line)
{
    return tb_str_skip(&line, "...") && (!line.len || tb_is_space(line.data[0]));
}

tb_str tb_mask(tb_arena *arena, tb_str text)
{
    text = with_unreadable_masked(arena, text);
    tb_buf out = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_reserve(&out, text.len);
    tb_str last_content = {0};
    size_t last_start = 0;
    for (tb_str line; tb_str_next(&text, '\n', &line);) {
        if (!is_idle(line)) {
            /* libyaml wants "---" even after "...", so that becomes one, unless a directive follows it. */
            if (is_end_marker(last_content) && line.data[0] != '%')
                memset(out.data + last_start, '-', strlen("..."));
            last_content = line;
            while (tb_is_space(last_content.data[last_content.len - 1]))
                last_content.len--;
            last_start = out.len;
        }
        mask_line(&out, without_stray_space(line, last_content));
        if (text.data)
            tb_buf_add_char(&out, '\n');
    }
    return tb_buf_str(&out);
}

char tb_unmask_next(tb_buf *out, tb_str *masked)
{
    int hidden = tb_masked_character(*masked);
    char first = (char)(hidden < 0 ? masked->data[0] : hidden);
    if (hidden < 0)
        tb_buf_add_char(out, first);
    else
        tb_buf_add_utf8(out, (uint32_t)hidden + (hidden > LAST_CONTROL ? SEPARATOR_SHIFT : 0));
    *masked = tb_str_from(*masked, hidden < 0 ? 1 : MASK_SIZE);
    return first;
}

void tb_unmask_pair(tb_buf *out, tb_str *masked)
{
    size_t start = out->len;
    for (size_t i = 0; i < PAIR_SIZE && masked->len; i++)
        tb_unmask_next(out, masked);
    uint32_t character = escaped_pair(tb_str_from(tb_buf_str(out), start));
    if (character) {
        out->len = start;
        tb_buf_add_utf8(out, character);
    }
}
