#include "config/yaml.h"

#include "base/encoding.h"
#include "base/map.h"
#include "config/mask.h"
#include "config/placeholders.h"

#include <yaml.h>

#define NO_BREAK_SPACE "\xc2\xa0"

/* Text weighs too, or many aliases of one long scalar could fill the memory. */
enum { BYTES_PER_NODE = 64 };

typedef struct {
    tb_arena *arena;
    tb_faults *faults;
    tb_str text;
    const char *file;
    const tb_node *origin; /* set when `text` is that scalar's value, which is neither masked nor expanded again */
    tb_variables variables;
    yaml_parser_t parser;
    yaml_event_t event;
    tb_map anchors;
    size_t weight;
} reader;

static const tb_node *read_node(reader *r, unsigned depth);
static bool read_documents(reader *r, tb_documents *documents);

static tb_position position_of(const reader *r, yaml_mark_t mark)
{
    return r->origin ? r->origin->at : (tb_position){r->file, (uint32_t)mark.line + 1, (uint32_t)mark.column + 1};
}

static tb_position position_at_offset(const char *file, tb_str text, size_t offset)
{
    tb_position at = {file, 1, 1};
    for (size_t i = 0; i < TB_MIN(offset, text.len); i++) {
        if (text.data[i] == '\n')
            at = (tb_position){file, at.line + 1, 1};
        else
            at.column += (text.data[i] & 0xc0) != 0x80;
    }
    return at;
}

static bool refuse(tb_faults *faults, tb_position at, const char *reason)
{
    tb_faults_add(faults, TB_FAULT_ERROR, at, "%s", reason);
    return false;
}

/* The line that the parser stopped in, after the one before it. */
static tb_str lines_at_fault(const reader *r, tb_str *before)
{
    tb_str rest = r->text, line = {0};
    for (size_t i = 0; i <= r->parser.problem_mark.line && rest.data; i++) {
        *before = line;
        tb_str_next(&rest, '\n', &line);
    }
    return line;
}

static const char *syntax_advice(const reader *r)
{
    static const struct {
        const char *problem, *advice;
    } advice[] = {
        {"mapping values are not allowed", "; check the indentation, and quote text that contains \": \""},
        {"cannot start any token", "; quote text that starts with \"@\", \"`\" or \"%\""},
        {"expected key", "; check the indentation and the quotes"},
        {"unknown escape", "; use single quotes around text with backslashes"},
    };
    tb_str before = {0}, line = lines_at_fault(r, &before);
    if (tb_str_starts(line, "```"))
        return "; remove the Markdown fence";
    if (tb_str_starts(line, "\t") || tb_str_contains(line, " \t"))
        return "; indent with spaces, not tabs";
    if (tb_str_contains(line, NO_BREAK_SPACE) || tb_str_contains(before, NO_BREAK_SPACE))
        return "; this line or the one before has a no-break space, as text from a web page may";
    for (size_t i = 0; i < TB_COUNT(advice); i++)
        if (strstr(r->parser.problem, advice[i].problem))
            return advice[i].advice;
    return "";
}

static bool advance(reader *r)
{
    yaml_event_delete(&r->event);
    if (yaml_parser_parse(&r->parser, &r->event))
        return true;
    const yaml_parser_t *parser = &r->parser;
    tb_must((void *)parser->problem); /* there is none only when memory ran out */
    tb_position at = parser->error == YAML_READER_ERROR ? position_at_offset(r->file, r->text, parser->problem_offset)
                                                        : position_of(r, parser->problem_mark);
    const char *context = "";
    if (parser->context && parser->context_mark.line != parser->problem_mark.line)
        context =
            tb_format(r->arena, " %s that starts in line %zu", parser->context, parser->context_mark.line + 1).data;
    tb_faults_add(r->faults, TB_FAULT_ERROR, at, "invalid YAML: %s%s%s", parser->problem, context, syntax_advice(r));
    return false;
}

static bool admit(reader *r, size_t weight, unsigned depth)
{
    tb_position at = position_of(r, r->event.start_mark);
    r->weight += weight;
    if (r->weight > TB_YAML_MAX_NODES)
        tb_faults_add(r->faults, TB_FAULT_ERROR, at, "the file is past the limit of %d nodes, aliases included",
                      TB_YAML_MAX_NODES);
    else if (depth > TB_MAX_DEPTH)
        tb_faults_add(r->faults, TB_FAULT_ERROR, at, "the file is nested deeper than the limit of %d levels",
                      TB_MAX_DEPTH);
    return r->weight <= TB_YAML_MAX_NODES && depth <= TB_MAX_DEPTH;
}

static tb_node *new_node(reader *r, tb_node_kind kind)
{
    tb_node *node = TB_NEW(r->arena, tb_node);
    node->kind = kind;
    node->weight = 1;
    node->substituted = r->origin != NULL;
    node->at = position_of(r, r->event.start_mark);
    return node;
}

/* The one document that a variable's value holds, or NULL. */
static const tb_node *parse_value(tb_arena *arena, const tb_node *scalar)
{
    tb_faults faults = {.arena = arena};
    reader r = {.arena = arena, .faults = &faults, .text = scalar->text, .origin = scalar};
    tb_documents documents = {0};
    bool parsed = read_documents(&r, &documents) && !tb_faults_errors(&faults);
    return parsed && documents.count == 1 ? documents.items[0] : NULL;
}

/* Upstream pastes values into the file, so people put YAML's quotes into their variables. */
static void unquote(reader *r, tb_node *node)
{
    tb_str text = node->text;
    if (text.len < 2 || (text.data[0] != '"' && text.data[0] != '\'') || text.data[text.len - 1] != text.data[0])
        return;
    const tb_node *inner = parse_value(r->arena, node);
    if (inner && inner->kind == TB_NODE_SCALAR) {
        node->text = inner->text;
        node->plain = false;
    }
}

static bool resolve_scalar(reader *r, tb_node *node, tb_str masked)
{
    tb_resolution resolution = {
        .variables = r->variables,
        .double_quoted = r->event.data.scalar.style == YAML_DOUBLE_QUOTED_SCALAR_STYLE,
        .faults = r->faults,
        .at = node->at,
    };
    tb_buf text = tb_buf_new(r->arena, TB_YAML_MAX_BYTES);
    tb_resolve_placeholders(&text, masked, &resolution);
    node->text = tb_buf_str(&text);
    node->substituted = resolution.substituted;
    node->unresolved = resolution.unresolved;
    if (resolution.alone && node->plain)
        unquote(r, node);
    if (text.overflowed)
        return refuse(r->faults, node->at, "with its variables, this text is past the limit of 16 MiB");
    return true;
}

static const tb_node *read_scalar(reader *r)
{
    tb_node *node = new_node(r, TB_NODE_SCALAR);
    tb_str text = {(const char *)r->event.data.scalar.value, r->event.data.scalar.length};
    const char *tag = (const char *)r->event.data.scalar.tag;
    node->plain = r->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE && !(tag && strcmp(tag, YAML_STR_TAG) == 0);
    if (r->origin || tb_find_mask(text) == text.len)
        node->text = tb_str_copy(r->arena, text);
    else if (!resolve_scalar(r, node, text))
        return NULL;
    node->weight += (uint32_t)(node->text.len / BYTES_PER_NODE);
    return admit(r, node->weight, 0) ? node : NULL;
}

static const tb_node *read_alias(reader *r, unsigned depth)
{
    const tb_node *node = tb_map_get(&r->anchors, tb_str_of((const char *)r->event.data.alias.anchor));
    if (node)
        return admit(r, node->weight, depth + node->depth) ? node : NULL;
    /* It goes unnamed, because it may be a password. */
    refuse(r->faults, position_of(r, r->event.start_mark),
           "this alias has no anchor before it; quote text that starts with \"*\"");
    return NULL;
}

static const tb_node *read_child(reader *r, tb_node *parent, unsigned depth)
{
    const tb_node *child = read_node(r, depth + 1);
    if (child) {
        parent->weight += child->weight;
        parent->depth = (uint16_t)TB_MAX(parent->depth, child->depth + 1);
    }
    return child;
}

/* Upstream pastes the value in, so for it [${NAMES}] has as many items as the value lists. */
static void warn_of_pasted_items(reader *r, const tb_node *item)
{
    bool is_pasted = !r->origin && item->plain && item->substituted;
    if (is_pasted && (!item->text.len || tb_str_contains(item->text, ",")))
        tb_faults_add(r->faults, TB_FAULT_WARNING, item->at,
                      "this variable gives exactly one item, though its value %s; put the whole list, with its "
                      "brackets, in the variable, or quote it if one item is meant",
                      item->text.len ? "has a comma" : "is empty");
}

static const tb_node *read_list(reader *r, unsigned depth)
{
    tb_node *list = new_node(r, TB_NODE_LIST);
    bool has_brackets = r->event.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    while (advance(r)) {
        if (r->event.type == YAML_SEQUENCE_END_EVENT)
            return list;
        const tb_node *item = read_child(r, list, depth);
        if (!item)
            break;
        if (has_brackets)
            warn_of_pasted_items(r, item);
        TB_PUSH(r->arena, &list->items, item);
    }
    return NULL;
}

typedef struct {
    tb_node *node;
    tb_arena scratch;
    tb_map keys;
    TB_VEC(const tb_node *) merged;
} open_map;

static void add_entry(reader *r, open_map *map, tb_entry entry)
{
    const tb_node *key = entry.key;
    if (key->kind != TB_NODE_SCALAR) {
        refuse(r->faults, key->at, "a key must be text; quote text that starts with \"{\" or \"[\"");
    } else if (key->plain && !key->substituted && tb_str_is(key->text, "<<")) {
        if (entry.value->kind != TB_NODE_LIST)
            TB_PUSH(&map->scratch, &map->merged, entry.value);
        else
            TB_EACH (item, entry.value->items)
                TB_PUSH(&map->scratch, &map->merged, *item);
    } else {
        const tb_node *earlier = tb_map_put(&map->scratch, &map->keys, key->text, key);
        if (earlier)
            tb_faults_add(r->faults, TB_FAULT_ERROR, key->at, "the key %s is already defined in line %u%s",
                          tb_node_show(&map->scratch, key), earlier->at.line,
                          tb_str_is(key->text, "kind") ? "; is a \"---\" missing between two documents?" : "");
        else
            TB_PUSH(r->arena, &map->node->entries, entry);
    }
}

/* The map's own keys win, then those of the earlier merge. */
static void apply_merges(reader *r, open_map *map)
{
    TB_EACH (merged, map->merged) {
        if ((*merged)->kind != TB_NODE_MAP) {
            refuse(r->faults, (*merged)->at, "\"<<\" takes a map or a list of maps");
            continue;
        }
        TB_EACH (entry, (*merged)->entries)
            if (!tb_map_put(&map->scratch, &map->keys, entry->key->text, entry->key))
                TB_PUSH(r->arena, &map->node->entries, *entry);
    }
}

static const tb_node *read_map(reader *r, unsigned depth)
{
    open_map map = {.node = new_node(r, TB_NODE_MAP)};
    while (advance(r) && r->event.type != YAML_MAPPING_END_EVENT) {
        const tb_node *key = read_child(r, map.node, depth);
        const tb_node *value = key && advance(r) ? read_child(r, map.node, depth) : NULL;
        if (!value) {
            yaml_event_delete(&r->event);
            break;
        }
        add_entry(r, &map, (tb_entry){key, value});
    }
    apply_merges(r, &map);
    tb_arena_release(&map.scratch);
    return r->event.type == YAML_MAPPING_END_EVENT ? map.node : NULL;
}

/* Starts at the node's first event and ends at its last. */
static const tb_node *read_node(reader *r, unsigned depth)
{
    yaml_event_type_t type = r->event.type;
    if (type == YAML_ALIAS_EVENT)
        return read_alias(r, depth);
    const yaml_char_t *name = type == YAML_SCALAR_EVENT           ? r->event.data.scalar.anchor
                              : type == YAML_SEQUENCE_START_EVENT ? r->event.data.sequence_start.anchor
                                                                  : r->event.data.mapping_start.anchor;
    const char *anchor = tb_text_copy(r->arena, (const char *)name);
    const tb_node *node = NULL;
    if (type == YAML_SCALAR_EVENT)
        node = read_scalar(r);
    else if (admit(r, 1, depth + 1))
        node = type == YAML_SEQUENCE_START_EVENT ? read_list(r, depth) : read_map(r, depth);
    if (!node || !anchor)
        return node;
    tb_map_put(r->arena, &r->anchors, tb_str_of(anchor), node);
    return admit(r, 1, 0) ? node : NULL; /* an anchor takes as much memory as a node */
}

static bool read_documents(reader *r, tb_documents *documents)
{
    tb_must(yaml_parser_initialize(&r->parser) ? r : NULL);
    yaml_parser_set_encoding(&r->parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&r->parser, (const unsigned char *)r->text.data, r->text.len);
    while (advance(r) && r->event.type != YAML_STREAM_END_EVENT) {
        if (r->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        const tb_node *document = advance(r) ? read_node(r, 0) : NULL;
        if (!document)
            break;
        if (!tb_node_is_null(document))
            TB_PUSH(r->arena, documents, document);
    }
    bool complete = r->event.type == YAML_STREAM_END_EVENT;
    yaml_event_delete(&r->event);
    yaml_parser_delete(&r->parser);
    return complete;
}

static bool check_encoding(const char *file, tb_str text, tb_faults *faults)
{
    if (tb_str_starts(text, "\xff\xfe") || tb_str_starts(text, "\xfe\xff"))
        return refuse(faults, (tb_position){file, 1, 1}, "the file is in UTF-16; save it as UTF-8");
    size_t valid = tb_utf8_valid_prefix(text);
    if (valid < text.len)
        return refuse(faults, position_at_offset(file, text, valid), "the file is not in UTF-8; save it as UTF-8");
    size_t mask = tb_find_mask(text);
    if (mask != text.len)
        return refuse(faults, position_at_offset(file, text, mask),
                      "the characters U+DFF00 to U+DFFFF are not allowed");
    return true;
}

bool tb_yaml_parse(tb_arena *arena, const char *file, tb_str text, tb_variables variables, tb_faults *faults,
                   tb_documents *documents)
{
    tb_str_skip(&text, "\xef\xbb\xbf");
    if (!check_encoding(file, text, faults))
        return false;
    tb_arena scratch = {0};
    reader r = {.arena = arena, .faults = faults, .file = file, .variables = variables};
    r.text = tb_mask(&scratch, text);
    bool parsed = read_documents(&r, documents);
    tb_arena_release(&scratch);
    return parsed;
}

const tb_node *tb_yaml_reread(tb_arena *arena, const tb_node *node)
{
    const tb_node *value = node->plain && node->substituted ? parse_value(arena, node) : NULL;
    return value && value->kind != TB_NODE_SCALAR ? value : node;
}

static tb_value scalar_value(tb_arena *arena, const tb_node *node)
{
    if (node->substituted && (tb_str_starts(node->text, "[") || tb_str_starts(node->text, "{"))) {
        tb_arena scratch = {0};
        const tb_node *collection = tb_yaml_reread(&scratch, node);
        tb_value value = collection == node ? (tb_value){0} : tb_node_value(arena, collection);
        tb_arena_release(&scratch);
        if (value.type != TB_NULL)
            return value;
    }
    tb_value value = tb_node_scalar(node);
    return tb_value_copy(arena, &value);
}

tb_value tb_node_value(tb_arena *arena, const tb_node *node)
{
    if (!node)
        return (tb_value){0};
    if (node->kind == TB_NODE_SCALAR)
        return scalar_value(arena, node);
    if (node->kind == TB_NODE_LIST) {
        tb_value array = tb_array();
        TB_EACH (item, node->items)
            tb_array_add(arena, &array, tb_node_value(arena, *item));
        return array;
    }
    tb_value object = tb_object();
    TB_EACH (entry, node->entries) {
        tb_member member = {tb_str_copy(arena, entry->key->text), tb_node_value(arena, entry->value)};
        TB_PUSH(arena, &object.object, member);
    }
    return object;
}
