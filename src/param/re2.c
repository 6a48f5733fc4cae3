#include "param/re2.h"

#include "base/buf.h"
#include "base/encoding.h"

enum { MOST_REPEATS = 1000 };

/* The letters after a backslash. */
#define CHARACTER_ESCAPES "afnrtxdDwW"
#define ASSERTION_ESCAPES "AzbB"
#define SET_ESCAPES "dDsSwWpP"

/* Unlike PCRE2's, RE2's \s has no vertical tab. */
#define SPACES "\\t\\n\\f\\r\\x20"
#define NOT_SPACES "\\x00-\\x08\\x0b\\x0e-\\x1f\\x21-\\x{10ffff}"

/* The named classes, such as [:digit:], which both keep to ASCII. PCRE2's own lose the characters past U+00FF that a
 * \W or a [:^alpha:] before them has admitted, so they are written out. */
static const struct {
    const char *name, *members;
} named_classes[] = {
    {"[:alnum:]", "0-9A-Za-z"},
    {"[:alpha:]", "A-Za-z"},
    {"[:ascii:]", "\\x00-\\x7f"},
    {"[:blank:]", "\\t\\x20"},
    {"[:cntrl:]", "\\x00-\\x1f\\x7f"},
    {"[:digit:]", "0-9"},
    {"[:graph:]", "!-~"},
    {"[:lower:]", "a-z"},
    {"[:print:]", "\\x20-~"},
    {"[:punct:]", "!-/:-@\\[-`{-~"},
    {"[:space:]", SPACES "\\x0b"},
    {"[:upper:]", "A-Z"},
    {"[:word:]", "0-9A-Z_a-z"},
    {"[:xdigit:]", "0-9A-Fa-f"},
};

/* Each take_ function moves one construct from `rest` to `out`, and is false if RE2 would refuse it. */
typedef struct {
    tb_str rest;
    tb_buf out;
} translator;

static bool is_at(tb_str text, size_t index, const char *set)
{
    return index < text.len && text.data[index] && strchr(set, text.data[index]);
}

static void replace(translator *t, size_t len, const char *replacement)
{
    tb_buf_add_text(&t->out, replacement);
    t->rest = tb_str_from(t->rest, len);
}

static void copy(translator *t, size_t len)
{
    tb_buf_add(&t->out, tb_str_slice(t->rest, 0, len));
    t->rest = tb_str_from(t->rest, len);
}

/* Copies up to and with `end`. False, and nothing is copied, if that never comes. */
static bool copy_through(translator *t, const char *end)
{
    const char *found = memmem(t->rest.data + 2, t->rest.len - 2, end, strlen(end));
    if (found)
        copy(t, (size_t)(found - t->rest.data) + strlen(end));
    return found != NULL;
}

/* One digit other than 0 would be a back reference. */
static bool take_octal(translator *t)
{
    size_t end = 2;
    while (end < 4 && is_at(t->rest, end, "01234567"))
        end++;
    tb_buf_printf(&t->out, "\\o{%.*s}", (int)end - 1, t->rest.data + 1);
    bool is_octal = end > 2 || t->rest.data[1] == '0';
    t->rest = tb_str_from(t->rest, end);
    return is_octal;
}

/* \Q...\E. Without its end it runs to the pattern's, and would swallow what a search puts after that. */
static void take_quoted(translator *t)
{
    if (copy_through(t, "\\E"))
        return;
    copy(t, t->rest.len);
    tb_buf_add_text(&t->out, "\\E");
}

/* The length of an escape that means the same to both, or 0. */
static size_t shared_escape_length(tb_str text)
{
    if (is_at(text, 1, "pP")) /* a category of one letter, as in \pL */
        return text.len > 2 ? 3 : 0;
    bool is_punctuation = !tb_is_letter(text.data[1]) && !tb_is_digit(text.data[1]);
    return is_punctuation || is_at(text, 1, CHARACTER_ESCAPES) ? 2 : 0;
}

static bool take_escape(translator *t, bool in_class)
{
    if (t->rest.len < 2 || (unsigned char)t->rest.data[1] >= 0x80)
        return false;
    if (is_at(t->rest, 1, "pPx") && is_at(t->rest, 2, "{"))
        return copy_through(t, "}");
    if (is_at(t->rest, 1, "01234567"))
        return take_octal(t);

    char c = t->rest.data[1];
    size_t shared = shared_escape_length(t->rest);
    if (c == 'v')
        replace(t, 2, "\\x0b");
    else if (c == 's')
        replace(t, 2, in_class ? SPACES : "[" SPACES "]");
    else if (c == 'S')
        replace(t, 2, in_class ? NOT_SPACES : "[^" SPACES "]");
    else if (c == 'Q' && !in_class)
        take_quoted(t);
    else if (shared)
        copy(t, shared);
    else
        return false;
    return true;
}

/* False, and nothing is taken, unless the text goes on with [:NAME:]. PCRE2 judges a name that is not in the table. */
static bool take_named_class(translator *t)
{
    for (size_t i = 0; i < TB_COUNT(named_classes); i++) {
        if (tb_str_starts(t->rest, named_classes[i].name)) {
            replace(t, strlen(named_classes[i].name), named_classes[i].members);
            return true;
        }
    }
    return tb_str_starts(t->rest, "[:") && copy_through(t, ":]");
}

static bool is_at_set_escape(const translator *t)
{
    return is_at(t->rest, 0, "\\") && is_at(t->rest, 1, SET_ESCAPES);
}

/* One character of a class. In RE2 [.a.], [=a=] and [:a:] are ordinary classes, and a "-" after a set is itself. */
static bool take_class_character(translator *t)
{
    if (is_at(t->rest, 0, "\\"))
        return take_escape(t, true);
    if (is_at(t->rest, 0, "[.=:-"))
        tb_buf_add_char(&t->out, '\\');
    copy(t, TB_MAX(tb_utf8_length(t->rest), 1));
    return true;
}

/* A set, a character or a range. A set cannot end a range, so the one in [.-[:alnum:]] ends at the bracket. */
static bool take_class_member(translator *t)
{
    if (is_at_set_escape(t))
        return take_escape(t, true);
    if (take_named_class(t))
        return true;
    if (!take_class_character(t))
        return false;
    bool is_range = is_at(t->rest, 0, "-") && t->rest.len > 1 && !is_at(t->rest, 1, "]");
    if (!is_range)
        return true;
    copy(t, 1);
    if (is_at_set_escape(t))
        return false;
    return take_class_character(t);
}

static bool take_class(translator *t)
{
    copy(t, is_at(t->rest, 1, "^") ? 2 : 1);
    for (bool first = true; t->rest.len; first = false) {
        if (!first && is_at(t->rest, 0, "]")) {
            copy(t, 1);
            return true;
        }
        if (!take_class_member(t))
            return false;
    }
    return false;
}

static bool take_group_opening(translator *t)
{
    tb_str rest = t->rest;
    if (!tb_str_skip(&rest, "(?")) {
        copy(t, 1);
        return !is_at(t->rest, 0, "*"); /* which would open one of PCRE2's verbs */
    }
    /* A name, as in (?P<year>, or else flags, as in (?i) and (?i: */
    bool is_named = tb_str_skip(&rest, "P<") || tb_str_skip(&rest, "<");
    size_t len = 0;
    while (len < rest.len && (is_named ? tb_is_word(rest.data[len]) : is_at(rest, len, "imsU-")))
        len++;
    size_t whole = t->rest.len - rest.len + len + 1;
    if (is_named && len && is_at(rest, len, ">"))
        replace(t, whole, "(?:"); /* the two differ in the names that they allow, and nothing is captured anyway */
    else if (!is_named && is_at(rest, len, ":)"))
        copy(t, whole);
    else
        return false;
    return true;
}

static size_t skip_count(tb_str text, size_t at, bool *too_many)
{
    for (size_t count = 0; is_at(text, at, "0123456789"); at++) {
        count = TB_MIN(count * 10 + (size_t)(text.data[at] - '0'), (size_t)MOST_REPEATS + 1);
        *too_many |= count > MOST_REPEATS;
    }
    return at;
}

/* The length of the *, +, ?, {n}, {n,} or {n,m} that starts `text`, or 0. */
static size_t repeat_length(tb_str text, bool *too_many)
{
    if (!is_at(text, 0, "{"))
        return is_at(text, 0, "*+?");
    size_t end = skip_count(text, 1, too_many);
    if (end > 1 && is_at(text, end, ","))
        end = skip_count(text, end + 1, too_many);
    return end > 1 && is_at(text, end, "}") ? end + 1 : 0;
}

/* RE2 lets ^, $ or \b be repeated, as in ^*_secret. PCRE2 does so only for a group. */
static void take_assertion(translator *t, size_t len)
{
    bool is_repeated = repeat_length(tb_str_from(t->rest, len), &(bool){false}) > 0;
    tb_buf_add_text(&t->out, is_repeated ? "(?:" : "");
    copy(t, len);
    tb_buf_add_text(&t->out, is_repeated ? ")" : "");
}

static bool take_piece(translator *t)
{
    bool too_many = false;
    size_t repeat = repeat_length(t->rest, &too_many);
    if (repeat) {
        copy(t, repeat + is_at(t->rest, repeat, "?"));
        return !too_many && !repeat_length(t->rest, &too_many); /* to PCRE2, a++ is possessive */
    }
    switch (t->rest.data[0]) {
    case '[':
        return take_class(t);
    case '(':
        return take_group_opening(t);
    case '\\':
        if (!is_at(t->rest, 1, ASSERTION_ESCAPES))
            return take_escape(t, false);
        take_assertion(t, 2);
        return true;
    case '^':
    case '$':
        take_assertion(t, 1);
        return true;
    case '{':
        replace(t, 1, "\\{");
        return true;
    default:
        copy(t, 1);
        return true;
    }
}

tb_str tb_re2_as_pcre2(tb_arena *arena, tb_str source)
{
    translator t = {source, tb_buf_new(arena, TB_NO_LIMIT)};
    while (t.rest.len)
        if (!take_piece(&t))
            return (tb_str){0};
    return source.len ? tb_buf_str(&t.out) : TB_STR("");
}
