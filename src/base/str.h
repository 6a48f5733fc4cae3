/* Borrowed runs of bytes. Those that a function here makes in an arena also end in a NUL. */
#pragma once

#include "base/arena.h"
#include "os/libc.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *data; /* NULL: absent */
    size_t len;
} tb_str;

typedef TB_VEC(const char *) tb_names;

typedef struct {
    const char *name;
    tb_str value;
} tb_pair;
typedef TB_VEC(tb_pair) tb_pairs;

#define TB_STR(literal) ((tb_str){"" literal, sizeof(literal) - 1})
#define TB_STR_ARG(str) (int)(str).len, ((str).data ? (str).data : "") /* for "%.*s" */
#define TB_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static inline tb_str tb_str_of(const char *text)
{
    return (tb_str){text, text ? strlen(text) : 0};
}

static inline bool tb_str_equal(tb_str a, tb_str b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

static inline bool tb_str_is(tb_str a, const char *text)
{
    return tb_str_equal(a, tb_str_of(text));
}

static inline tb_str tb_str_slice(tb_str text, size_t start, size_t end)
{
    return text.data ? (tb_str){text.data + start, end - start} : (tb_str){0};
}

static inline tb_str tb_str_from(tb_str text, size_t start)
{
    return tb_str_slice(text, start, text.len);
}

static inline bool tb_str_starts(tb_str text, const char *prefix)
{
    tb_str wanted = tb_str_of(prefix);
    return text.len >= wanted.len && tb_str_equal(tb_str_slice(text, 0, wanted.len), wanted);
}

/* Character classes and case are ASCII's, whatever the locale. */
static inline bool tb_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool tb_is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool tb_is_word(char c)
{
    return tb_is_letter(c) || tb_is_digit(c) || c == '_';
}

static inline bool tb_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline char tb_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

bool tb_str_equal_nocase(tb_str a, tb_str b);
bool tb_str_is_nocase(tb_str a, const char *text);
int tb_str_compare(tb_str a, tb_str b);
bool tb_str_ends(tb_str text, const char *suffix);
bool tb_str_contains(tb_str text, const char *part);
bool tb_str_has_nul(tb_str text);
tb_str tb_str_trim(tb_str text);

/* Removes `prefix` from the front of `text`, if it is there. */
bool tb_str_skip(tb_str *text, const char *prefix);

/* Takes the text up to the next `separator` off `rest`. After the last piece, rest->data is NULL:
 *     while (tb_str_next(&rest, ',', &piece)) ... */
bool tb_str_next(tb_str *rest, char separator, tb_str *piece);

tb_str tb_str_copy(tb_arena *arena, tb_str text);
tb_str tb_str_lower(tb_arena *arena, tb_str text);
const char *tb_text_copy(tb_arena *arena, const char *text); /* NULL stays NULL */
tb_str tb_format(tb_arena *arena, const char *format, ...) TB_PRINTF(2, 3);
tb_str tb_vformat(tb_arena *arena, const char *format, va_list args) TB_PRINTF(2, 0);

/* `words` ends with NULL. The index is -1 for a word that is not there. */
int tb_words_index(const char *const *words, tb_str word);
bool tb_names_has(tb_names names, tb_str name);
tb_names tb_names_of(tb_arena *arena, const char *const *words);
void tb_names_sort(tb_names *names);

/* "a, b or c", with `last_separator` as " or ". */
const char *tb_names_join(tb_arena *arena, tb_names names, const char *last_separator);

/* The candidate that `word` is likely a misspelling of, or NULL. */
const char *tb_names_nearest(tb_names candidates, tb_str word);

/* The value of the first pair of that name; absent if there is none. */
tb_str tb_pairs_get(tb_pairs pairs, const char *name);
tb_str tb_pairs_get_nocase(tb_pairs pairs, const char *name);
