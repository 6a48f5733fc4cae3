#include "base/str.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

bool tb_str_equal_nocase(tb_str a, tb_str b)
{
    if (a.len != b.len)
        return false;
    for (size_t i = 0; i < a.len; i++)
        if (tb_lower(a.data[i]) != tb_lower(b.data[i]))
            return false;
    return true;
}

bool tb_str_is_nocase(tb_str a, const char *text)
{
    return tb_str_equal_nocase(a, tb_str_of(text));
}

int tb_str_compare(tb_str a, tb_str b)
{
    size_t shared = TB_MIN(a.len, b.len);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

bool tb_str_ends(tb_str text, const char *suffix)
{
    size_t len = strlen(suffix);
    return text.len >= len && tb_str_is(tb_str_from(text, text.len - len), suffix);
}

bool tb_str_contains(tb_str text, const char *part)
{
    return text.data && memmem(text.data, text.len, part, strlen(part));
}

bool tb_str_has_nul(tb_str text)
{
    return text.len && memchr(text.data, 0, text.len);
}

tb_str tb_str_trim(tb_str text)
{
    while (text.len && tb_is_space(text.data[0]))
        text = tb_str_from(text, 1);
    while (text.len && tb_is_space(text.data[text.len - 1]))
        text.len--;
    return text;
}

bool tb_str_skip(tb_str *text, const char *prefix)
{
    if (!tb_str_starts(*text, prefix))
        return false;
    *text = tb_str_from(*text, strlen(prefix));
    return true;
}

bool tb_str_next(tb_str *rest, char separator, tb_str *piece)
{
    if (!rest->data)
        return false;
    const char *end = memchr(rest->data, separator, rest->len);
    *piece = end ? tb_str_slice(*rest, 0, (size_t)(end - rest->data)) : *rest;
    *rest = end ? tb_str_from(*rest, piece->len + 1) : (tb_str){0};
    return true;
}

tb_str tb_str_copy(tb_arena *arena, tb_str text)
{
    char *copy = tb_alloc_raw(arena, text.len + 1);
    if (text.len)
        memcpy(copy, text.data, text.len);
    copy[text.len] = '\0';
    return (tb_str){copy, text.len};
}

tb_str tb_str_lower(tb_arena *arena, tb_str text)
{
    char *copy = tb_alloc(arena, text.len + 1);
    for (size_t i = 0; i < text.len; i++)
        copy[i] = tb_lower(text.data[i]);
    return (tb_str){copy, text.len};
}

const char *tb_text_copy(tb_arena *arena, const char *text)
{
    return text ? tb_str_copy(arena, tb_str_of(text)).data : NULL;
}

tb_str tb_vformat(tb_arena *arena, const char *format, va_list args)
{
    char usual[256]; /* most texts fit, and so are formatted only once */
    va_list again;
    va_copy(again, args);
    int written = vsnprintf(usual, sizeof usual, format, args);
    size_t len = (size_t)TB_MAX(written, 0);
    char *text = tb_alloc_raw(arena, len + 1);
    if (len < sizeof usual)
        memcpy(text, usual, len);
    else
        vsnprintf(text, len + 1, format, again);
    text[len] = '\0';
    va_end(again);
    return (tb_str){text, len};
}

tb_str tb_format(tb_arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tb_str text = tb_vformat(arena, format, args);
    va_end(args);
    return text;
}

int tb_words_index(const char *const *words, tb_str word)
{
    for (int i = 0; words[i]; i++)
        if (tb_str_is(word, words[i]))
            return i;
    return -1;
}

bool tb_names_has(tb_names names, tb_str name)
{
    TB_EACH (entry, names)
        if (tb_str_is(name, *entry))
            return true;
    return false;
}

tb_names tb_names_of(tb_arena *arena, const char *const *words)
{
    tb_names names = {0};
    for (; *words; words++)
        TB_PUSH(arena, &names, *words);
    return names;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void tb_names_sort(tb_names *names)
{
    if (names->count)
        qsort(names->items, names->count, sizeof *names->items, compare_names);
}

static const char *separator_before(size_t index, size_t count, const char *last_separator)
{
    if (index == 0)
        return "";
    return index + 1 == count ? last_separator : ", ";
}

const char *tb_names_join(tb_arena *arena, tb_names names, const char *last_separator)
{
    size_t len = 0;
    for (size_t i = 0; i < names.count; i++)
        len += strlen(separator_before(i, names.count, last_separator)) + tb_str_of(names.items[i]).len;
    char *text = tb_alloc(arena, len + 1), *end = text;
    for (size_t i = 0; i < names.count; i++) {
        const char *separator = separator_before(i, names.count, last_separator);
        end = mempcpy(end, separator, strlen(separator));
        if (names.items[i])
            end = mempcpy(end, names.items[i], strlen(names.items[i]));
    }
    return text;
}

enum { SPELLING_MAX = 48 };

/* Insertions, deletions, changes and swaps of neighbours, without regard to case. */
static unsigned edit_distance(tb_str a, tb_str b)
{
    unsigned cost[SPELLING_MAX + 1][SPELLING_MAX + 1];
    for (size_t i = 0; i <= a.len; i++)
        for (size_t j = 0; j <= b.len; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (unsigned)(i + j);
                continue;
            }
            unsigned best = cost[i - 1][j - 1] + (tb_lower(a.data[i - 1]) != tb_lower(b.data[j - 1]));
            best = TB_MIN(best, TB_MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                best = TB_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[a.len][b.len];
}

const char *tb_names_nearest(tb_names candidates, tb_str word)
{
    const char *nearest = NULL;
    unsigned allowed = word.len < 3 ? 0 : word.len < 6 ? 1 : word.len < 8 ? 2 : 3;
    TB_EACH (candidate, candidates) {
        tb_str other = tb_str_of(*candidate);
        if (word.len > SPELLING_MAX || other.len > SPELLING_MAX || other.len > word.len + allowed ||
            word.len > other.len + allowed)
            continue;
        unsigned distance = edit_distance(word, other);
        if (distance < allowed || (distance == allowed && !nearest)) {
            nearest = *candidate;
            allowed = distance;
        }
    }
    return nearest;
}

tb_str tb_pairs_get(tb_pairs pairs, const char *name)
{
    TB_EACH (pair, pairs)
        if (strcmp(pair->name, name) == 0)
            return pair->value;
    return (tb_str){0};
}

tb_str tb_pairs_get_nocase(tb_pairs pairs, const char *name)
{
    TB_EACH (pair, pairs)
        if (tb_lower(pair->name[0]) == tb_lower(name[0]) && strcasecmp(pair->name, name) == 0)
            return pair->value;
    return (tb_str){0};
}
