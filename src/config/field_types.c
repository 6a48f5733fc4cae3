/* The readers of the members that TB_FIELD knows, and of nested structs. */
#include "base/number.h"
#include "config/decode.h"
#include "config/yaml.h"

static bool expected(tb_decoder *decoder, const tb_field *field, const tb_node *node, const char *wanted)
{
    return tb_reject(decoder, node, "\"%s\" must be %s, not %s", field->key, wanted,
                     tb_node_show(decoder->faults->arena, node));
}

static bool check_choice(tb_decoder *decoder, const tb_field *field, const tb_node *node)
{
    if (!field->one_of || tb_words_index(field->one_of, tb_node_text(node)) >= 0)
        return true;
    tb_arena *arena = decoder->faults->arena;
    return expected(decoder, field, node, tb_names_join(arena, tb_names_of(arena, field->one_of), " or "));
}

/* An empty text, as "${MODE:}" gives, chooses nothing. */
static bool is_blank_choice(const tb_field *field, const tb_node *node)
{
    return field->one_of && node->kind == TB_NODE_SCALAR && !node->text.len;
}

static bool read_str(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    if (node->kind != TB_NODE_SCALAR)
        return expected(decoder, field, node, "text");
    if (!check_choice(decoder, field, node))
        return false;
    *(tb_str *)member = tb_str_copy(decoder->arena, tb_node_text(node));
    return true;
}

static bool copy_text(tb_decoder *decoder, const tb_field *field, const tb_node *node, const char **out)
{
    tb_str text = {0};
    if (!read_str(decoder, field, node, &text))
        return false;
    *out = text.data;
    if (tb_str_has_nul(text))
        return tb_reject(decoder, node, "\"%s\" may not contain a NUL character", field->key);
    return true;
}

static bool read_text(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    if (!is_blank_choice(field, node))
        return copy_text(decoder, field, node, member);
    *(const char **)member = field->fallback;
    return true;
}

static bool read_enum(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    bool blank = is_blank_choice(field, node);
    if (!blank && !check_choice(decoder, field, node))
        return false;
    if (!blank || field->fallback)
        *(unsigned *)member = (unsigned)tb_words_index(field->one_of, blank ? tb_str_of(field->fallback) : node->text);
    return true;
}

/* What the scalar would stand for without its quotes, except that a leading zero does not make it octal. */
static tb_value unquoted_value(const tb_node *node)
{
    if (node->kind != TB_NODE_SCALAR)
        return (tb_value){0};
    int64_t decimal;
    if (!node->plain && tb_parse_int(node->text, &decimal))
        return tb_int(decimal);
    return tb_node_scalar(&(tb_node){.plain = true, .text = node->text});
}

static bool read_bool(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    tb_value value = unquoted_value(node);
    if (value.type != TB_BOOL)
        return expected(decoder, field, node, "true or false");
    if (!node->plain && !node->substituted)
        return tb_reject(decoder, node, "\"%s\" must be true or false, without quotes", field->key);
    *(bool *)member = value.boolean;
    return true;
}

static bool read_int(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    tb_value value = unquoted_value(node);
    int64_t integer;
    if (!tb_as_int(&value, &integer))
        return expected(decoder, field, node, "an integer");
    if (field->not_negative && integer < 0)
        return expected(decoder, field, node, "0 or more");
    *(int64_t *)member = integer;
    return true;
}

static bool read_float(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    tb_value value = unquoted_value(node);
    if (!tb_as_float(&value, member))
        return expected(decoder, field, node, "a number");
    return true;
}

static bool read_optional_bool(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    tb_optional_bool *optional = member;
    optional->given = read_bool(decoder, field, node, &optional->value);
    return optional->given;
}

static bool read_optional_int(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    tb_optional_int *optional = member;
    optional->given = read_int(decoder, field, node, &optional->value);
    return optional->given;
}

static bool read_duration(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    tb_str text = tb_node_text(node);
    if (text.data && !text.len) /* as "${TIMEOUT:}" gives */
        text = tb_str_of(field->fallback ? field->fallback : "0s");
    if (!text.data || !tb_parse_duration(text, member))
        return expected(decoder, field, node, "a duration such as 500ms, 30s or 1h30m");
    return true;
}

static bool read_names(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    const tb_node *list = tb_decode_list(decoder, field, node);
    if (!list)
        return false;
    /* An empty list has items, so that it differs from an absent one. */
    tb_names names = {TB_NEW_ARRAY(decoder->arena, const char *, list->items.count + 1), 0, list->items.count + 1};
    TB_EACH (item, list->items) {
        if ((*item)->kind != TB_NODE_SCALAR)
            tb_report(decoder, TB_FAULT_ERROR, *item, "each item of \"%s\" must be text, not %s", field->key,
                      tb_node_noun(*item));
        else if (copy_text(decoder, field, *item, &names.items[names.count]))
            names.count++;
    }
    *(tb_names *)member = names;
    return names.count == list->items.count;
}

static bool read_pairs(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    const tb_node *map = tb_decode_map(decoder, field, node);
    if (!map)
        return false;
    tb_pairs pairs = {0};
    TB_EACH (entry, map->entries) {
        const char *name, *value;
        if (entry->value->kind != TB_NODE_SCALAR)
            tb_report(decoder, TB_FAULT_ERROR, entry->value, "each value of \"%s\" must be text, not %s", field->key,
                      tb_node_noun(entry->value));
        else if (copy_text(decoder, field, entry->key, &name) && copy_text(decoder, field, entry->value, &value))
            TB_PUSH(decoder->arena, &pairs, (tb_pair){name, tb_str_of(value)});
    }
    *(tb_pairs *)member = pairs;
    return pairs.count == map->entries.count;
}

static bool read_value(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    (void)field;
    *(tb_value *)member = tb_node_value(decoder->arena, node);
    return true;
}

static bool read_struct(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    const tb_node *map = tb_decode_map(decoder, field, node);
    if (!map)
        return false;
    tb_decoder inner = tb_decoder_within(decoder, "%s", field->key);
    return tb_decode_shape(&inner, map, field->shape, member);
}

static bool read_pointer(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    void *target = tb_alloc(decoder->arena, field->shape->size);
    memcpy(member, (const void *)&target, sizeof target);
    return read_struct(decoder, field, node, target);
}

static bool read_list(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    const tb_node *list = tb_decode_list(decoder, field, node);
    if (!list)
        return false;
    size_t count = list->items.count;
    TB_VEC(char) structs = {tb_alloc(decoder->arena, field->shape->size * count), count, count};
    memcpy(member, &structs, sizeof structs);
    bool decoded = true;
    for (size_t i = 0; i < count; i++) {
        tb_decoder inner = tb_decoder_within(decoder, "%s[%zu]", field->key, i);
        decoded &= tb_decode_shape(&inner, list->items.items[i], field->shape, structs.items + i * field->shape->size);
    }
    return decoded;
}

#define TEXT_SCHEMA "{\"type\":[\"string\",\"number\",\"boolean\"]}"
#define INTEGER_SCHEMA "{\"type\":[\"integer\",\"string\"],\"pattern\":\"^[-+]?[0-9]+$\"}"
#define BOOLEAN_SCHEMA "{\"type\":\"boolean\"}"

const tb_field_type tb_text_field = {.read = read_text, .json_schema = TEXT_SCHEMA};
const tb_field_type tb_str_field = {.read = read_str, .json_schema = TEXT_SCHEMA};
const tb_field_type tb_enum_field = {.read = read_enum, .json_schema = TEXT_SCHEMA};
const tb_field_type tb_bool_field = {.read = read_bool, .json_schema = BOOLEAN_SCHEMA};
const tb_field_type tb_optional_bool_field = {.read = read_optional_bool, .json_schema = BOOLEAN_SCHEMA};
const tb_field_type tb_int_field = {.read = read_int, .json_schema = INTEGER_SCHEMA};
const tb_field_type tb_optional_int_field = {.read = read_optional_int, .json_schema = INTEGER_SCHEMA};
const tb_field_type tb_float_field = {.read = read_float, .json_schema = "{\"type\":\"number\"}"};
const tb_field_type tb_duration_field = {
    .read = read_duration,
    .json_schema = "{\"type\":\"string\",\"pattern\":\"^(0|([0-9.]+(ns|us|µs|ms|s|m|h))*)$\"}",
};
const tb_field_type tb_names_field = {
    .read = read_names,
    .json_schema = "{\"type\":\"array\",\"items\":" TEXT_SCHEMA "}",
};
const tb_field_type tb_pairs_field = {
    .read = read_pairs,
    .json_schema = "{\"type\":\"object\",\"additionalProperties\":" TEXT_SCHEMA "}",
};
const tb_field_type tb_value_field = {.read = read_value, .json_schema = "{}"};
const tb_field_type tb_struct_field = {.read = read_struct};
const tb_field_type tb_pointer_field = {.read = read_pointer};
const tb_field_type tb_list_field = {.read = read_list, .is_list = true};
