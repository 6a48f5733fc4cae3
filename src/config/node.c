#include "config/node.h"

#include "base/buf.h"
#include "base/encoding.h"
#include "base/map.h"
#include "base/number.h"

#include <errno.h>
#include <stdlib.h>

enum { LONGEST_NUMBER = 400, LONGEST_SHOWN = 80 };

const tb_entry *tb_node_entry(const tb_node *map, const char *key)
{
    if (!map || map->kind != TB_NODE_MAP)
        return NULL;
    tb_str wanted = tb_str_of(key);
    TB_EACH (entry, map->entries)
        if (tb_str_equal(entry->key->text, wanted))
            return entry;
    return NULL;
}

const tb_node *tb_node_get(const tb_node *map, const char *key)
{
    const tb_entry *entry = tb_node_entry(map, key);
    return entry && !tb_node_is_null(entry->value) ? entry->value : NULL;
}

const tb_node *tb_node_near(const tb_node *map, const char *key)
{
    const tb_entry *entry = tb_node_entry(map, key);
    return entry ? entry->value : map;
}

static bool spells_null(tb_str text)
{
    return !text.len || tb_words_index(TB_WORDS("~", "null", "Null", "NULL"), text) >= 0;
}

bool tb_node_is_null(const tb_node *node)
{
    if (!node)
        return true;
    return node->plain && (node->substituted ? node->text.len == 0 : spells_null(node->text));
}

tb_str tb_node_text(const tb_node *node)
{
    return tb_node_is_null(node) || node->kind != TB_NODE_SCALAR ? (tb_str){0} : node->text;
}

/* As in Go: 0x, 0o, 0b, and a leading 0 for octal. */
static bool read_integer(const char *text, int64_t *out)
{
    bool negative = text[0] == '-';
    text += negative || text[0] == '+';
    int base = 0;
    if (text[0] == '0' && (text[1] == 'o' || text[1] == 'b')) {
        base = text[1] == 'o' ? 8 : 2;
        text += 2;
    }
    if (!tb_is_digit(text[0]))
        return false;
    char *end;
    errno = 0;
    unsigned long long magnitude = strtoull(text, &end, base);
    if (*end || errno || magnitude > (unsigned long long)INT64_MAX + negative)
        return false;
    *out = (int64_t)(negative ? 0 - magnitude : magnitude);
    return true;
}

static bool read_number(tb_str text, tb_value *out)
{
    char digits[LONGEST_NUMBER + 1];
    if (text.len > LONGEST_NUMBER || tb_str_has_nul(text) || !strchr("+-.0123456789", text.data[0]))
        return false;
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] != '_')
            digits[len++] = text.data[i];
    digits[len] = '\0';
    *out = tb_int(0);
    if (read_integer(digits, &out->integer))
        return true;
    *out = tb_float(0);
    return !strpbrk(digits, "xX") && tb_parse_float((tb_str){digits, len}, &out->real);
}

tb_value tb_node_scalar(const tb_node *scalar)
{
    if (!scalar->plain)
        return tb_string(scalar->text);
    tb_str text = tb_str_trim(scalar->text); /* a variable that was filled from a file ends in a newline */
    if (spells_null(text))
        return (tb_value){0};
    int word = tb_words_index(TB_WORDS("true", "True", "TRUE", "false", "False", "FALSE"), text);
    if (word >= 0)
        return tb_bool(word < 3);
    tb_value number;
    return read_number(text, &number) ? number : tb_string(scalar->text);
}

const char *tb_node_noun(const tb_node *node)
{
    if (tb_node_is_null(node))
        return "null";
    if (node->kind != TB_NODE_SCALAR)
        return node->kind == TB_NODE_LIST ? "a list" : "a map";
    tb_value value = tb_node_scalar(node);
    return value.type == TB_STRING ? "text" : tb_value_noun(&value);
}

/* Controls, and the spaces and marks that come along when text is copied from a page. */
static bool is_invisible(uint32_t c)
{
    return c < ' ' || (c >= 0x7f && c <= 0xa0) || (c >= 0x2000 && c <= 0x200f) || c == 0xfeff;
}

const char *tb_node_show(tb_arena *arena, const tb_node *node)
{
    tb_str text = tb_node_text(node);
    if (text.data && node->substituted)
        return node->is_of_url ? "the value in the URL" : "the value from the environment";
    if (!text.data || text.len > LONGEST_SHOWN)
        return tb_node_noun(node);
    /* A lost space or a slipped indent joins two fields into one scalar, and the second may be a password. */
    tb_str shown = tb_str_slice(text, 0, strcspn(text.data, ":=\r\n"));
    const char *ending = shown.len < text.len ? "...\"" : "\"";
    tb_buf quoted = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_char(&quoted, '"');
    for (uint32_t c; tb_utf8_next(&shown, &c);) {
        if (is_invisible(c))
            tb_buf_printf(&quoted, "\\u%04x", c);
        else
            tb_buf_add_utf8(&quoted, c);
    }
    tb_buf_add_text(&quoted, ending);
    return tb_buf_str(&quoted).data;
}

static tb_node *empty_map_like(tb_arena *arena, const tb_node *map)
{
    tb_node *copy = TB_NEW(arena, tb_node);
    *copy = (tb_node){.kind = TB_NODE_MAP, .depth = map->depth, .weight = map->weight, .at = map->at, .entries = {0}};
    return copy;
}

const tb_node *tb_node_overlay(tb_arena *arena, const tb_node *over, const tb_node *under)
{
    tb_node *map = empty_map_like(arena, over);
    tb_map taken = {0};
    TB_EACH (entry, over->entries) {
        tb_map_put(arena, &taken, entry->key->text, entry);
        TB_PUSH(arena, &map->entries, *entry);
    }
    TB_EACH (entry, under->entries)
        if (!tb_map_get(&taken, entry->key->text))
            TB_PUSH(arena, &map->entries, *entry);
    return map;
}

const tb_node *tb_node_without(tb_arena *arena, const tb_node *map, const char *key)
{
    tb_node *rest = empty_map_like(arena, map);
    TB_EACH (entry, map->entries)
        if (!tb_str_is(entry->key->text, key))
            TB_PUSH(arena, &rest->entries, *entry);
    return rest;
}

static int by_key(const void *a, const void *b)
{
    return tb_str_compare(((const tb_entry *)a)->key->text, ((const tb_entry *)b)->key->text);
}

static void write_fingerprint(tb_buf *buf, const tb_node *node)
{
    if (node->kind == TB_NODE_SCALAR) {
        tb_str text = tb_node_text(node);
        tb_buf_printf(buf, "%zu%c", text.len, tb_node_is_null(node) ? '~' : ':');
        tb_buf_add(buf, text);
    } else if (node->kind == TB_NODE_LIST) {
        tb_buf_printf(buf, "%zu[", node->items.count);
        TB_EACH (item, node->items)
            write_fingerprint(buf, *item);
    } else {
        tb_buf_printf(buf, "%zu{", node->entries.count);
        tb_entry *sorted = TB_NEW_ARRAY(buf->arena, tb_entry, node->entries.count + 1);
        for (size_t i = 0; i < node->entries.count; i++)
            sorted[i] = node->entries.items[i];
        qsort(sorted, node->entries.count, sizeof *sorted, by_key);
        for (size_t i = 0; i < node->entries.count; i++) {
            write_fingerprint(buf, sorted[i].key);
            write_fingerprint(buf, sorted[i].value);
        }
    }
}

tb_str tb_node_fingerprint(tb_arena *arena, const tb_node *node)
{
    tb_buf buf = tb_buf_new(arena, TB_NO_LIMIT);
    write_fingerprint(&buf, node);
    return tb_buf_str(&buf);
}
