#include "tool/redact.h"

#include "base/encoding.h"
#include "base/json.h"
#include "base/map.h"

#include <stdlib.h>

enum {
    MAX_SHORT_TEXTS = 2000,
    MAX_FRAGMENTS = 1 << 18,
    SHORTEST_WORD = 3, /* a shorter value is found only where it stands apart, and a shorter word not at all */
    FRAGMENT_SIZE = sizeof(uint64_t),
};

static bool is_word_byte(char c)
{
    return tb_is_letter(c) || tb_is_digit(c) || (unsigned char)c >= 0x80;
}

/* Moves `word` to the next one of the text. It starts zeroed. */
static bool next_word(tb_str text, tb_text_range *word)
{
    size_t at = word->end;
    while (at < text.len && !is_word_byte(text.data[at]))
        at++;
    word->start = at;
    while (at < text.len && is_word_byte(text.data[at]))
        at++;
    word->end = at;
    return word->start < text.len;
}

/* The fragment that ends in `last`, from the one before it. */
static uint64_t slide(uint64_t fragment, char last)
{
    return fragment << 8 | (unsigned char)tb_lower(last);
}

static void look_for(tb_redactor *redactor, tb_arena *arena, tb_str text)
{
    redactor->overflowed |=
        redactor->short_texts.count == MAX_SHORT_TEXTS || redactor->fragments.count + text.len > MAX_FRAGMENTS;
    if (redactor->overflowed || !text.len)
        return;
    if (text.len < FRAGMENT_SIZE)
        TB_PUSH(arena, &redactor->short_texts, text);
    uint64_t fragment = 0;
    for (size_t end = 1; end <= text.len; end++) {
        fragment = slide(fragment, text.data[end - 1]);
        if (end >= FRAGMENT_SIZE)
            TB_PUSH(arena, &redactor->fragments, fragment);
    }
}

static void add_text(tb_redactor *redactor, tb_arena *arena, tb_str text, bool by_words)
{
    text = tb_str_trim(text);
    look_for(redactor, arena, text);
    if (!by_words || redactor->overflowed)
        return;
    tb_buf in_url = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_url(&in_url, text, TB_URL_PATH);
    if (in_url.len != text.len)
        look_for(redactor, arena, tb_buf_str(&in_url));
    for (tb_text_range word = {0}; next_word(text, &word);)
        if (word.end - word.start >= SHORTEST_WORD && word.end - word.start < TB_MIN(text.len, FRAGMENT_SIZE))
            look_for(redactor, arena, tb_str_slice(text, word.start, word.end));
}

static void add_value(tb_redactor *redactor, tb_arena *arena, const tb_value *value, bool is_secret)
{
    if (redactor->overflowed || value->type == TB_NULL || (value->type == TB_BOOL && !is_secret))
        return;
    if (value->type == TB_ARRAY) {
        TB_EACH (item, value->array)
            add_value(redactor, arena, item, is_secret);
    } else if (value->type == TB_OBJECT) {
        TB_EACH (member, value->object) {
            add_text(redactor, arena, member->key, is_secret);
            add_value(redactor, arena, &member->value, is_secret);
        }
    } else {
        add_text(redactor, arena, value->type == TB_STRING ? value->text : tb_json_text(arena, value), is_secret);
    }
}

void tb_redactor_add_secret(tb_redactor *redactor, tb_arena *arena, const tb_value *value)
{
    add_value(redactor, arena, value, true);
}

void tb_redactor_add_decoy(tb_redactor *redactor, tb_arena *arena, const tb_value *value)
{
    add_value(redactor, arena, value, false);
}

/* Digits stand apart from letters, so that the 42 of "orders42" is found. */
static bool are_joined(char a, char b)
{
    return is_word_byte(a) && is_word_byte(b) && tb_is_digit(a) == tb_is_digit(b);
}

static bool stands_apart(tb_str text, size_t start, size_t end)
{
    return (start == 0 || !are_joined(text.data[start - 1], text.data[start])) &&
           (end == text.len || !are_joined(text.data[end - 1], text.data[end]));
}

static void mark_short_text(tb_str wanted, tb_str text, bool *hidden)
{
    for (size_t start = 0, end = wanted.len; end <= text.len; start++, end++)
        if (tb_str_equal_nocase(tb_str_slice(text, start, end), wanted) &&
            (wanted.len >= SHORTEST_WORD || stands_apart(text, start, end)))
            memset(hidden + start, true, wanted.len);
}

static int compare_fragments(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static void mark_fragments(tb_redactor *redactor, tb_str text, bool *hidden)
{
    uint64_t *wanted = redactor->fragments.items, fragment = 0;
    size_t count = redactor->fragments.count;
    if (!count)
        return;
    qsort(wanted, count, sizeof *wanted, compare_fragments);
    for (size_t end = 1; end <= text.len; end++) {
        fragment = slide(fragment, text.data[end - 1]);
        if (end >= FRAGMENT_SIZE && bsearch(&fragment, wanted, count, sizeof *wanted, compare_fragments))
            memset(hidden + end - FRAGMENT_SIZE, true, FRAGMENT_SIZE);
    }
}

/* A word that is hidden whole stays so: the model could have written it as a guess. */
static void spare_public_words(tb_str public_text, tb_str text, bool *hidden)
{
    tb_arena scratch = {0};
    tb_map partly_hidden = {0}, known = {0};
    for (tb_text_range word = {0}; next_word(text, &word);) {
        size_t length = word.end - word.start;
        if (memchr(hidden + word.start, true, length) && memchr(hidden + word.start, false, length))
            tb_map_put(&scratch, &partly_hidden, tb_str_slice(text, word.start, word.end), hidden);
    }
    for (tb_text_range word = {0}; partly_hidden.count && next_word(public_text, &word);)
        if (tb_map_get(&partly_hidden, tb_str_slice(public_text, word.start, word.end)))
            tb_map_put(&scratch, &known, tb_str_slice(public_text, word.start, word.end), hidden);
    for (tb_text_range word = {0}; known.count && next_word(text, &word);)
        if (tb_map_get(&known, tb_str_slice(text, word.start, word.end)) &&
            memchr(hidden + word.start, false, word.end - word.start))
            memset(hidden + word.start, false, word.end - word.start);
    tb_arena_release(&scratch);
}

static bool *find_values(tb_redactor *redactor, tb_arena *arena, tb_str text)
{
    bool *found = TB_NEW_ARRAY(arena, bool, text.len);
    if (redactor->overflowed)
        return memset(found, true, text.len);
    TB_EACH (wanted, redactor->short_texts)
        mark_short_text(*wanted, text, found);
    mark_fragments(redactor, text, found);
    spare_public_words(redactor->public_text, text, found);
    return found;
}

tb_str tb_redact_parts(tb_redactor *redactor, tb_arena *arena, tb_str text, tb_text_ranges parts)
{
    if ((tb_redactor_is_empty(redactor) && !redactor->overflowed) || !text.len || !parts.count)
        return text;
    /* The whole is searched, since a value may run from one part into the next. */
    const bool *found = find_values(redactor, arena, text);
    bool *hidden = TB_NEW_ARRAY(arena, bool, text.len);
    TB_EACH (part, parts)
        for (size_t at = part->start; at < TB_MIN(part->end, text.len); at++)
            hidden[at] = found[at];
    tb_buf out = tb_buf_new(arena, TB_NO_LIMIT);
    for (size_t at = 0; at < text.len; at++)
        if (!hidden[at])
            tb_buf_add_char(&out, text.data[at]);
        else if (at == 0 || !hidden[at - 1])
            tb_buf_add_text(&out, TB_REDACTED);
    if (redactor->overflowed)
        tb_buf_add_text(&out, " (the details are withheld, since they may quote a secure value)");
    return tb_buf_str(&out);
}

tb_str tb_redact(tb_redactor *redactor, tb_arena *arena, tb_str text)
{
    return tb_redact_parts(redactor, arena, text, (tb_text_ranges){.items = &(tb_text_range){0, text.len}, .count = 1});
}
