#include "catalog/definition.h"

#include "config/decode.h"

const char *const tb_kind_names[] = {
    "source", "authService", "embeddingModel", "resource", "resourceTemplate",
    "tool",   "prompt",      "toolset",        "group",    NULL,
};
const char *const tb_section_names[] = {
    "sources", "authServices", "embeddingModels", "resources", "resourceTemplates",
    "tools",   "prompts",      "toolsets",        "groups",    NULL,
};

static const tb_node *new_text(tb_arena *arena, const char *text, tb_position at)
{
    tb_node *node = TB_NEW(arena, tb_node);
    *node = (tb_node){.plain = *text != '\0', .weight = 1, .at = at, .text = tb_str_of(text)};
    return node;
}

static tb_node *new_map(tb_arena *arena, tb_position at)
{
    tb_node *map = TB_NEW(arena, tb_node);
    map->kind = TB_NODE_MAP;
    map->at = at;
    return map;
}

static const char *advice_on(tb_decoder *decoder, const char *const *words, tb_str word)
{
    if (tb_faults_are_full(decoder->faults))
        return "";
    if (tb_str_starts(word, "promptset"))
        return "; list prompts in a group";
    if (tb_str_starts(word, "authSource"))
        return tb_format(decoder->arena, "; it is now called \"%s\"", words[TB_KIND_AUTH_SERVICE]).data;
    tb_names known = tb_names_of(decoder->arena, words);
    const char *suggestion = tb_suggestion(decoder, known, word);
    return *suggestion ? suggestion
                       : tb_format(decoder->arena, "; use %s", tb_names_join(decoder->arena, known, " or ")).data;
}

static bool check_name(tb_decoder *decoder, const tb_node *name, bool is_key)
{
    if (name->kind != TB_NODE_SCALAR || !(is_key || name->substituted || tb_node_scalar(name).type == TB_STRING))
        return tb_reject(decoder, name, "a name must be text, not %s; put it in quotes", tb_node_noun(name));
    if (tb_str_has_nul(name->text))
        return tb_reject(decoder, name, "a name may not contain a NUL character");
    return true;
}

static void add_malformed(tb_arena *arena, const tb_node *name, tb_definitions *definitions)
{
    if (tb_node_text(name).len)
        TB_PUSH(arena, definitions, (tb_definition){TB_KIND_MALFORMED, name, NULL});
}

static bool check_kind(tb_decoder *decoder, const tb_node *document, tb_kind *kind)
{
    const tb_entry *entry = tb_node_entry(document, "kind");
    if (!entry)
        return tb_reject(decoder, document, "this document has a \"name\" but no \"kind\"");
    tb_str word = tb_node_text(entry->value);
    int index = tb_words_index(tb_kind_names, word);
    if (index < 0)
        return tb_reject(decoder, entry->value, "unknown kind %s%s", tb_node_show(decoder->arena, entry->value),
                         advice_on(decoder, tb_kind_names, word));
    *kind = (tb_kind)index;
    return true;
}

static void add_flat(tb_decoder *decoder, const tb_node *document, tb_definitions *definitions)
{
    tb_arena *arena = decoder->arena;
    const tb_node *name = tb_node_get(document, "name");
    tb_kind kind = TB_KIND_MALFORMED;
    if (!check_kind(decoder, document, &kind) || (name && !check_name(decoder, name, false))) {
        add_malformed(arena, name, definitions);
    } else if (name || kind == TB_KIND_GROUP) {
        const tb_node *fields = tb_node_without(arena, tb_node_without(arena, document, "kind"), "name");
        TB_PUSH(arena, definitions, (tb_definition){kind, name ? name : new_text(arena, "", document->at), fields});
    } else {
        tb_report(decoder, TB_FAULT_ERROR, document, "this %s has no \"name\"", tb_kind_names[kind]);
        TB_EACH (entry, document->entries) /* any of them may be the name, under a misspelt key */
            add_malformed(arena, entry->value, definitions);
    }
}

static const tb_node *nested_fields(tb_decoder *decoder, tb_kind kind, tb_entry named)
{
    tb_arena *arena = decoder->arena;
    const tb_node *body = tb_yaml_reread(arena, named.value);
    tb_node *fields = new_map(arena, named.key->at);
    if (kind == TB_KIND_TOOLSET && body->kind != TB_NODE_MAP) {
        TB_PUSH(arena, &fields->entries, (tb_entry){new_text(arena, "tools", body->at), body});
        return fields;
    }
    if (body->kind != TB_NODE_MAP) {
        tb_report(decoder, TB_FAULT_ERROR, named.key, "%s %s must be a map of fields, not %s", tb_kind_names[kind],
                  tb_node_show(arena, named.key), tb_node_noun(body));
        return NULL;
    }
    TB_EACH (entry, body->entries) {
        const tb_node *key = entry->key;
        bool is_type = tb_str_is(key->text, "kind");
        if (is_type && tb_node_entry(body, "type"))
            tb_report(decoder, TB_FAULT_ERROR, key, "\"kind\" and \"type\" mean the same here; keep one");
        else if (tb_str_is(key->text, "name"))
            tb_report(decoder, TB_FAULT_ERROR, key, "\"name\" is already given by the key above; remove it");
        else
            TB_PUSH(arena, &fields->entries,
                    (tb_entry){is_type ? new_text(arena, "type", key->at) : key, entry->value});
    }
    return fields;
}

static void add_section(tb_decoder *decoder, tb_entry section, tb_definitions *definitions)
{
    tb_arena *arena = decoder->arena;
    int kind = tb_words_index(tb_section_names, section.key->text);
    if (kind < 0) {
        tb_report(decoder, TB_FAULT_ERROR, section.key, "unknown section %s%s", tb_node_show(arena, section.key),
                  advice_on(decoder, tb_section_names, section.key->text));
        if (section.value->kind == TB_NODE_MAP)
            TB_EACH (entry, section.value->entries)
                add_malformed(arena, entry->key, definitions);
        return;
    }
    const tb_node *map = tb_decode_map(decoder, &(tb_field){.key = tb_section_names[kind]}, section.value);
    if (!map)
        return;
    TB_EACH (entry, map->entries) {
        const tb_node *fields = nested_fields(decoder, (tb_kind)kind, *entry);
        if (fields && check_name(decoder, entry->key, true))
            TB_PUSH(arena, definitions, (tb_definition){(tb_kind)kind, entry->key, fields});
        else
            add_malformed(arena, entry->key, definitions);
    }
}

bool tb_document_is_nested(const tb_node *document)
{
    return document->kind == TB_NODE_MAP && !tb_node_entry(document, "kind") && !tb_node_entry(document, "name");
}

void tb_definitions_add(tb_arena *arena, const tb_node *document, tb_faults *faults, tb_definitions *definitions)
{
    tb_decoder decoder = {.arena = arena, .faults = faults};
    if (document->kind != TB_NODE_MAP)
        tb_report(&decoder, TB_FAULT_ERROR, document, "a document must be a map, not %s%s", tb_node_noun(document),
                  tb_str_contains(tb_node_text(document), ":") ? "; put a space after each key's colon" : "");
    else if (!tb_document_is_nested(document))
        add_flat(&decoder, document, definitions);
    else
        TB_EACH (section, document->entries)
            add_section(&decoder, *section, definitions);
}
