#include "config/decode.h"

#include "config/yaml.h"

void tb_report(tb_decoder *decoder, tb_severity severity, const tb_node *node, const char *format, ...)
{
    tb_arena scratch = {0};
    va_list args;
    va_start(args, format);
    const char *message = tb_vformat(&scratch, format, args).data;
    va_end(args);
    tb_position at = node ? node->at : (tb_position){0};
    if (decoder->subject)
        tb_faults_add(decoder->faults, severity, at, "%s: %s", decoder->subject, message);
    else
        tb_faults_add(decoder->faults, severity, at, "%s", message);
    tb_arena_release(&scratch);
}

tb_decoder tb_decoder_within(const tb_decoder *decoder, const char *format, ...)
{
    tb_decoder inner = *decoder;
    va_list args;
    va_start(args, format);
    inner.subject = tb_vformat(decoder->faults->arena, format, args).data;
    va_end(args);
    if (decoder->subject)
        inner.subject = tb_format(decoder->faults->arena, "%s: %s", decoder->subject, inner.subject).data;
    return inner;
}

const char *tb_suggestion(tb_decoder *decoder, tb_names candidates, tb_str word)
{
    /* Past the limit no message is kept, and a search for each fault would take quadratic time. */
    size_t reported = tb_faults_errors(decoder->faults) + decoder->faults->counts[TB_FAULT_DEFECT];
    const char *nearest = reported < TB_MAX_FAULTS ? tb_names_nearest(candidates, word) : NULL;
    return nearest ? tb_format(decoder->faults->arena, "; did you mean \"%s\"?", nearest).data : "";
}

static const tb_node *decode_collection(tb_decoder *decoder, const tb_field *field, const tb_node *node,
                                        tb_node_kind kind)
{
    node = tb_yaml_reread(decoder->faults->arena, node);
    if (node->kind == kind)
        return node;
    tb_report(decoder, TB_FAULT_ERROR, node, "\"%s\" must be %s, not %s", field->key,
              kind == TB_NODE_LIST ? "a list" : "a map", tb_node_noun(node));
    return NULL;
}

const tb_node *tb_decode_list(tb_decoder *decoder, const tb_field *field, const tb_node *node)
{
    return decode_collection(decoder, field, node, TB_NODE_LIST);
}

const tb_node *tb_decode_map(tb_decoder *decoder, const tb_field *field, const tb_node *node)
{
    return decode_collection(decoder, field, node, TB_NODE_MAP);
}

static bool is_known(const tb_part *parts, size_t count, tb_str key)
{
    for (size_t i = 0; i < count; i++)
        for (const tb_field *field = parts[i].fields; field && field->key; field++)
            if (tb_str_is(key, field->key))
                return true;
    return false;
}

static tb_names unused_keys(tb_arena *arena, const tb_node *map, const tb_part *parts, size_t count)
{
    tb_names keys = {0};
    for (size_t i = 0; i < count; i++)
        for (const tb_field *field = parts[i].fields; field && field->key; field++)
            if (!tb_node_entry(map, field->key) && !tb_names_has(keys, tb_str_of(field->key)))
                TB_PUSH(arena, &keys, field->key);
    return keys;
}

/* The nearest spelling, or else a key that the word starts with: "user" for "username". */
static const char *meant_key(tb_names keys, tb_str word)
{
    const char *nearest = tb_names_nearest(keys, word);
    TB_EACH (key, keys)
        if (!nearest && tb_str_starts(word, *key))
            nearest = *key;
    return nearest;
}

/* Gives the keys that were suggested, so that one misspelling is not also reported as a missing field. */
static tb_names reject_unknown_keys(tb_decoder *decoder, tb_arena *scratch, const tb_node *map, const tb_part *parts,
                                    size_t count)
{
    tb_names suggested = {0}, unused = {0};
    const char *others = NULL;
    TB_EACH (entry, map->entries) {
        if (is_known(parts, count, entry->key->text))
            continue;
        if (!others) {
            unused = unused_keys(scratch, map, parts, count);
            others = tb_names_join(scratch, unused, " and ");
        }
        const char *shown = tb_node_show(scratch, entry->key);
        const char *meant = tb_faults_are_full(decoder->faults) ? NULL : meant_key(unused, entry->key->text);
        if (meant) {
            TB_PUSH(scratch, &suggested, meant);
            tb_report(decoder, TB_FAULT_ERROR, entry->key, "unknown field %s; did you mean \"%s\"?", shown, meant);
        } else {
            tb_report(decoder, TB_FAULT_ERROR, entry->key, "unknown field %s%s%s", shown,
                      unused.count ? "; it also takes " : "", others);
        }
    }
    return suggested;
}

static bool decode_field(tb_decoder *decoder, const tb_node *map, const tb_field *field, void *out, tb_names suggested)
{
    void *member = (char *)out + field->offset;
    const tb_node *node = tb_node_get(map, field->key);
    bool is_text = field->type == &tb_text_field || field->type == &tb_str_field || field->type == &tb_secret_field;
    /* Where unset variables are allowed, a field that cannot hold the placeholder as text is passed over. */
    bool is_unset = node && node->unresolved && (!is_text || field->one_of);
    /* A variable that says "null" is text in a text field, and null in the others. */
    bool absent = !node || is_unset || (!is_text && node->plain && tb_node_scalar(node).type == TB_NULL);
    bool is_empty = !is_unset && (absent || (node->kind == TB_NODE_SCALAR && !node->text.len));
    if (field->required && is_empty) {
        if (tb_node_entry(map, field->key))
            return tb_reject(decoder, tb_node_near(map, field->key), "\"%s\" is required, and is empty", field->key);
        if (!tb_names_has(suggested, tb_str_of(field->key))) /* or else its misspelling is reported already */
            tb_report(decoder, TB_FAULT_ERROR, map, "\"%s\" is required", field->key);
        return false;
    }
    if (field->not_empty && is_empty && tb_node_entry(map, field->key))
        return tb_reject(decoder, tb_node_entry(map, field->key)->key, "\"%s\" is empty", field->key);
    if (!absent)
        return field->type->read(decoder, field, node, member);
    if (!field->fallback)
        return true;
    tb_node fallback = {.plain = true, .substituted = true, .at = map->at, .text = tb_str_of(field->fallback)};
    return field->type->read(decoder, field, &fallback, member);
}

static bool has_effect(const tb_node *map, const tb_field *field)
{
    return field->required || field->fallback || tb_node_entry(map, field->key);
}

bool tb_decode_parts(tb_decoder *decoder, const tb_node *map, const tb_part *parts, size_t count)
{
    map = tb_yaml_reread(decoder->faults->arena, map);
    if (map->kind != TB_NODE_MAP)
        return tb_reject(decoder, map, "expected a map of fields, not %s", tb_node_noun(map));
    tb_arena scratch = {0};
    size_t errors = tb_faults_errors(decoder->faults);
    tb_names suggested = reject_unknown_keys(decoder, &scratch, map, parts, count);
    bool decoded = true;
    for (size_t i = 0; i < count; i++)
        for (const tb_field *field = parts[i].fields; field && field->key; field++)
            if (has_effect(map, field) && !is_known(parts, i, tb_str_of(field->key)))
                decoded &= decode_field(decoder, map, field, parts[i].out, suggested);
    tb_arena_release(&scratch);
    return decoded && tb_faults_errors(decoder->faults) == errors;
}

bool tb_decode_shape(tb_decoder *decoder, const tb_node *map, const tb_shape *shape, void *out)
{
    map = tb_yaml_reread(decoder->faults->arena, map);
    if (!tb_decode_parts(decoder, map, &(tb_part){shape->fields, out}, 1))
        return false;
    if (!shape->check)
        return true;
    return shape->check(decoder, map, out);
}
