#include "steps/type_fields.h"

#include "base/json.h"
#include "expr/expr.h"
#include "param/decode.h"

/* Fields */

static bool read_text(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    tb_value *value = member;
    value->type = TB_STRING;
    return tb_str_field.read(decoder, field, node, &value->text);
}

static bool read_duration(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    tb_duration checked;
    return tb_duration_field.read(decoder, field, node, &checked) && read_text(decoder, field, node, member);
}

static bool read_integer(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    tb_value *value = member;
    value->type = TB_INT;
    return tb_int_field.read(decoder, field, node, &value->integer);
}

static bool read_float(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    tb_value *value = member;
    value->type = TB_FLOAT;
    return tb_float_field.read(decoder, field, node, &value->real);
}

static bool read_boolean(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    tb_value *value = member;
    value->type = TB_BOOL;
    return tb_bool_field.read(decoder, field, node, &value->boolean);
}

static bool read_list(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    const tb_node *list = tb_decode_list(decoder, field, node);
    return list && tb_value_field.read(decoder, field, list, member);
}

static bool read_map(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    const tb_node *map = tb_decode_map(decoder, field, node);
    return map && tb_value_field.read(decoder, field, map, member);
}

/* In the order of `kinds`, and then the one that is no value. */
static const char *const kind_names[] = {"string", "duration", "integer",    "float", "boolean",
                                         "array",  "map",      "parameters", NULL};
static const tb_field_type kinds[] = {
    {.read = read_text, .json_schema = "{\"type\":[\"string\",\"number\",\"boolean\"]}"},
    {.read = read_duration, .json_schema = "{\"type\":\"string\"}"},
    {.read = read_integer, .json_schema = "{\"type\":\"integer\"}"},
    {.read = read_float, .json_schema = "{\"type\":\"number\"}"},
    {.read = read_boolean, .json_schema = "{\"type\":\"boolean\"}"},
    {.read = read_list, .json_schema = "{\"type\":\"array\"}"},
    {.read = read_map, .json_schema = "{\"type\":\"object\"}"},
};

typedef struct {
    unsigned kind;
    bool required;
    const char *fallback, *description;
} declaration;

static const tb_field declaration_fields[] = {
    TB_FIELD(declaration, kind, "type", .one_of = kind_names),
    TB_FIELD(declaration, required, "required", .required = false),
    TB_FIELD(declaration, fallback, "default", .required = false),
    TB_FIELD(declaration, description, "description", .required = true),
    {0},
};

const tb_field *tb_type_fields(tb_decoder *decoder, const tb_node *fields, size_t offset, size_t *count)
{
    *count = fields && fields->kind == TB_NODE_MAP ? fields->entries.count : 0;
    tb_field *table = TB_NEW_ARRAY(decoder->arena, tb_field, *count + 1);
    for (size_t i = 0; i < *count; i++) {
        const tb_entry *entry = &fields->entries.items[i];
        declaration declared = {0};
        if (!tb_decode_parts(decoder, entry->value, &(tb_part){declaration_fields, &declared}, 1))
            return NULL;
        bool has_params = declared.kind == TB_COUNT(kinds);
        table[i] = (tb_field){
            .key = tb_str_copy(decoder->arena, entry->key->text).data,
            .offset =
                offset + i * sizeof(tb_type_field_value) + (has_params ? offsetof(tb_type_field_value, params) : 0),
            .type = has_params ? &tb_params_field : &kinds[declared.kind],
            .required = declared.required,
            .fallback = declared.fallback,
            .doc = declared.description,
        };
    }
    return table;
}

static tb_value names_value(tb_arena *arena, const tb_names *names)
{
    tb_value list = tb_array();
    TB_EACH (name, *names)
        tb_array_add(arena, &list, tb_string(tb_str_of(*name)));
    return list;
}

/* Parameters give their names and types, in order. */
static tb_value params_value(tb_arena *arena, const tb_params *params)
{
    tb_value list = tb_array();
    TB_EACH (param, *params) {
        tb_value item = tb_object();
        tb_object_add(arena, &item, "name", tb_string(tb_str_of(param->name)));
        tb_object_add(arena, &item, "type", tb_string(tb_str_of(tb_param_type_name(param->type))));
        if (param->items)
            tb_object_add(arena, &item, "items", tb_string(tb_str_of(tb_param_type_name(param->items->type))));
        tb_array_add(arena, &list, item);
    }
    return list;
}

static tb_value member_value(tb_arena *arena, const tb_field_type *type, const void *member)
{
    for (size_t i = 0; i < TB_COUNT(kinds); i++)
        if (type == &kinds[i])
            return *(const tb_value *)member;
    if (type == &tb_text_field && *(const char *const *)member)
        return tb_string(tb_str_of(*(const char *const *)member));
    if (type == &tb_str_field && ((const tb_str *)member)->data)
        return tb_string(*(const tb_str *)member);
    if (type == &tb_bool_field)
        return tb_bool(*(const bool *)member);
    if (type == &tb_int_field)
        return tb_int(*(const int64_t *)member);
    if (type == &tb_names_field)
        return names_value(arena, member);
    if (type == &tb_params_field)
        return params_value(arena, member);
    return (tb_value){0};
}

tb_value tb_fields_value(tb_arena *arena, const tb_field *fields, const void *decoded)
{
    tb_value map = tb_object();
    for (const tb_field *field = fields; field && field->key; field++)
        tb_object_add(arena, &map, field->key, member_value(arena, field->type, (const char *)decoded + field->offset));
    return map;
}

/* Arguments */

static const tb_node *node_of(tb_arena *arena, const tb_value *value)
{
    tb_node *node = TB_NEW(arena, tb_node);
    if (value->type == TB_ARRAY) {
        node->kind = TB_NODE_LIST;
        TB_EACH (item, value->array)
            TB_PUSH(arena, &node->items, node_of(arena, item));
    } else if (value->type == TB_OBJECT) {
        node->kind = TB_NODE_MAP;
        TB_EACH (member, value->object) {
            tb_value key = tb_string(member->key);
            TB_PUSH(arena, &node->entries, (tb_entry){node_of(arena, &key), node_of(arena, &member->value)});
        }
    } else {
        node->plain = value->type != TB_STRING;
        node->text = node->plain ? tb_json_text(arena, value) : tb_str_copy(arena, value->text);
    }
    return node;
}

static tb_value declaration_of(tb_arena *arena, tb_str name, const tb_value *given)
{
    tb_value declared = tb_object();
    tb_object_add(arena, &declared, "name", tb_string(name));
    tb_object_add(arena, &declared, "type", tb_string(TB_STR("string")));
    tb_object_add(arena, &declared, "description", tb_is(given, TB_STRING) ? *given : tb_string(TB_STR("An item.")));
    if (tb_is(given, TB_OBJECT))
        TB_EACH (member, given->object)
            tb_expr_put(arena, &declared, member->key, member->value);
    if (tb_str_is(tb_as_str(tb_get(given, "type")), "array"))
        tb_expr_put(arena, &declared, TB_STR("items"), declaration_of(arena, TB_STR("item"), tb_get(given, "items")));
    return declared;
}

bool tb_params_of_arguments(tb_arena *arena, const tb_value *arguments, tb_params *params, tb_error *err)
{
    tb_arena scratch = {0};
    tb_value list = tb_array();
    if (arguments->type == TB_OBJECT)
        TB_EACH (member, arguments->object)
            tb_array_add(&scratch, &list, declaration_of(&scratch, member->key, &member->value));
    tb_faults faults = {.arena = &scratch};
    tb_decoder decoder = {.arena = arena, .faults = &faults};
    const tb_field field = {.key = "arguments", .type = &tb_params_field};
    bool ok = tb_params_field.read(&decoder, &field, node_of(&scratch, &list), params);
    if (!ok)
        tb_error_set(err, TB_ERR_CONFIG, "%s", faults.list.items[0].message);
    tb_arena_release(&scratch);
    return ok;
}
