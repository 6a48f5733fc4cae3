#include "param/decode.h"

#include "base/map.h"
#include "config/yaml.h"
#include "param/binding.h"
#include "param/pattern.h"

#include <math.h>

/* A parameter as it is written. The members that depend on its type are read once that is known. */
typedef struct declaration {
    tb_param param;
    unsigned type;
    tb_optional_bool required;
    const char *escape, *value_type, *audit;
    const tb_node *allowed, *excluded;
    const struct declaration *items;
} declaration;

static const char *const escape_names[] = {"single-quotes", "double-quotes", "backticks", "square-brackets", NULL};

static const char *const audit_names[] = {"hash", "value", NULL};

static bool fits_type(tb_decoder *decoder, const tb_node *map, tb_param_type type)
{
    static const struct {
        const char *key;
        tb_param_type first, last;
    } limited[] = {
        {"escape", TB_PARAM_STRING, TB_PARAM_STRING},   {"embeddedBy", TB_PARAM_STRING, TB_PARAM_STRING},
        {"minValue", TB_PARAM_INTEGER, TB_PARAM_FLOAT}, {"maxValue", TB_PARAM_INTEGER, TB_PARAM_FLOAT},
        {"items", TB_PARAM_ARRAY, TB_PARAM_ARRAY},      {"valueType", TB_PARAM_MAP, TB_PARAM_MAP},
    };
    bool ok = true;
    for (size_t i = 0; i < TB_COUNT(limited); i++) {
        const tb_node *node = tb_node_get(map, limited[i].key);
        bool is_set = node && (node->kind != TB_NODE_SCALAR || node->text.len);
        if (is_set && (type < limited[i].first || type > limited[i].last))
            ok = tb_reject(decoder, node, "a parameter of type \"%s\" cannot specify \"%s\"", tb_param_type_name(type),
                           limited[i].key);
    }
    return ok;
}

static bool read_integer(tb_decoder *decoder, const tb_field *field, const tb_node *node, tb_value *out)
{
    tb_value written = node->kind == TB_NODE_SCALAR ? tb_node_scalar(node) : (tb_value){0};
    *out = tb_int(0);
    if (written.type != TB_FLOAT || !(fabs(written.real) < 0x1p63))
        return tb_int_field.read(decoder, field, node, &out->integer);
    out->integer = (int64_t)written.real;
    if (written.real != trunc(written.real))
        tb_report(decoder, TB_FAULT_WARNING, node, "\"%s\" of an integer loses its fraction", field->key);
    return true;
}

static bool read_collection(tb_decoder *decoder, const tb_node *node, tb_value *out)
{
    if (node)
        *out = tb_node_value(decoder->arena, node);
    return node != NULL;
}

/* Reads the value under `key` as the parameter's own type. */
static bool read_typed(tb_decoder *decoder, const tb_node *map, const char *key, tb_param_type type, tb_value *out)
{
    const tb_field field = {.key = key};
    const tb_node *node = tb_node_get(map, key);
    *out = (tb_value){0};
    if (!node || (type != TB_PARAM_STRING && node->plain && tb_node_scalar(node).type == TB_NULL))
        return true;
    switch (type) {
    case TB_PARAM_STRING:
        out->type = TB_STRING;
        return tb_str_field.read(decoder, &field, node, &out->text);
    case TB_PARAM_INTEGER:
        return read_integer(decoder, &field, node, out);
    case TB_PARAM_FLOAT:
        out->type = TB_FLOAT;
        return tb_float_field.read(decoder, &field, node, &out->real);
    case TB_PARAM_BOOLEAN:
        out->type = TB_BOOL;
        return tb_bool_field.read(decoder, &field, node, &out->boolean);
    case TB_PARAM_ARRAY:
        return read_collection(decoder, tb_decode_list(decoder, &field, node), out);
    default:
        return read_collection(decoder, tb_decode_map(decoder, &field, node), out);
    }
}

/* `infinity` is YAML's word for the bound that admits every float. */
static bool read_bound(tb_decoder *decoder, const tb_node *map, const char *key, const char *infinity,
                       tb_param_type type, tb_value *out)
{
    bool is_open = type == TB_PARAM_FLOAT && tb_str_is_nocase(tb_node_text(tb_node_get(map, key)), infinity);
    return read_typed(decoder, is_open ? NULL : map, key, type, out);
}

/* An allowed entry has to match all of a value, unless it has an anchor of its own. An excluded one matches any part.
 */
static const tb_pattern *compile_entry(tb_arena *arena, tb_str text, bool allows)
{
    if (allows && !tb_pattern_has_operators(text))
        return NULL;
    bool whole = allows && !tb_str_starts(text, "^") && !tb_str_ends(text, "$");
    return tb_pattern_compile(arena, text, whole ? TB_MATCH_WHOLE : TB_MATCH_ANYWHERE);
}

/* For a string parameter a variable's value is text, even if it looks like a number. */
static tb_value_list compile_list(tb_arena *arena, const tb_node *written, tb_param_type type, bool allows)
{
    tb_value_list list = {0};
    if (!written)
        return list;
    TB_EACH (item, written->items) {
        tb_str text = tb_node_text(*item);
        bool is_text = type == TB_PARAM_STRING && text.data && (*item)->substituted;
        tb_value value = is_text ? tb_string(tb_str_copy(arena, text)) : tb_node_value(arena, *item);
        const tb_pattern *pattern = value.type == TB_STRING ? compile_entry(arena, value.text, allows) : NULL;
        TB_PUSH(arena, &list, (tb_listed_value){value, pattern});
    }
    return list;
}

static tb_escape read_escape(tb_decoder *decoder, const tb_node *map, const char *name)
{
    if (!name)
        return TB_ESCAPE_NONE;
    int index = tb_words_index(escape_names, tb_str_of(name));
    if (index >= 0)
        return (tb_escape)(TB_ESCAPE_SINGLE_QUOTES + index);
    const tb_node *node = tb_node_near(map, "escape");
    tb_report(decoder, TB_FAULT_DEFECT, node,
              "\"escape\" must be single-quotes, double-quotes, backticks or square-brackets, not %s",
              tb_node_show(decoder->arena, node));
    return TB_ESCAPE_UNKNOWN;
}

/* Who gives a value, and who may see it, is decided for a whole argument. On `items` such a field would do nothing,
 * and leave the array to the model. */
static const char *misplaced_field(const tb_param *items)
{
    if (items->sensitive)
        return "sensitive";
    if (tb_param_is_bound(items))
        return items->bound_header ? "boundHeader" : "boundValue";
    return items->audit ? "audit" : NULL;
}

static bool read_items(tb_decoder *decoder, const tb_node *map, declaration *declared)
{
    if (declared->param.type == TB_PARAM_ARRAY && !declared->items)
        return tb_reject(decoder, map, "an array needs \"items\"");
    if (!declared->items)
        return true;
    const tb_param *items = &declared->items->param;
    const tb_node *node = tb_node_near(map, "items");
    if (items->claims.count)
        return tb_reject(decoder, node, "\"items\" cannot have \"authServices\"");
    const char *misplaced = misplaced_field(items);
    if (misplaced)
        return tb_reject(decoder, node, "\"%s\" belongs on the array, not on its \"items\"", misplaced);
    if (items->secure) /* not an error, since files that have it must go on loading */
        tb_report(decoder, TB_FAULT_DEFECT, node,
                  "\"secure\" has no effect on \"items\", so the model sets this array; put it on the array");
    declared->param.items = items;
    return true;
}

static bool read_value_type(tb_decoder *decoder, const tb_node *map, declaration *declared)
{
    if (!declared->value_type || !*declared->value_type)
        return true;
    int index = tb_words_index(tb_param_type_names, tb_str_of(declared->value_type));
    const tb_node *node = tb_node_near(map, "valueType");
    if (index < 0 || TB_PARAM_STRING + index > TB_PARAM_BOOLEAN)
        return tb_reject(decoder, node, "\"valueType\" must be string, integer, float or boolean, not %s",
                         tb_node_show(decoder->arena, node));
    declared->param.value_type = (tb_param_type)(TB_PARAM_STRING + index);
    return true;
}

static bool check_secure(tb_decoder *decoder, const tb_node *map, const tb_param *param)
{
    const char *conflict = NULL;
    if (param->claims.count)
        conflict = "'authServices' specified";
    else if (param->fallback.type != TB_NULL)
        conflict = "'default' specified";
    else if (param->optional)
        conflict = "'required' set to false";
    if (param->secure && conflict)
        return tb_reject(decoder, tb_node_near(map, "secure"), "cannot have both 'secure' set to true and %s",
                         conflict);
    return true;
}

static void review_default(tb_decoder *decoder, const tb_node *map, const tb_param *param)
{
    tb_arena scratch = {0};
    tb_error err = {.arena = &scratch};
    tb_value checked;
    if (param->fallback.type != TB_NULL && !tb_param_check_private(&scratch, param, NULL, &checked, &err))
        tb_report(decoder, TB_FAULT_WARNING, tb_node_near(map, "default"),
                  "\"default\" breaks the parameter's own rules, so a call that leaves it out fails");
    tb_arena_release(&scratch);
}

static const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

static bool complete(tb_decoder *decoder, const tb_node *map, void *decoded)
{
    declaration *declared = decoded;
    tb_param *param = &declared->param;
    param->type = (tb_param_type)(TB_PARAM_STRING + declared->type);
    if (!fits_type(decoder, map, param->type))
        return false;
    param->optional = declared->required.given && !declared->required.value;
    param->embedded_by = unless_empty(param->embedded_by);
    param->value_from = unless_empty(param->value_from);
    param->escape = read_escape(decoder, map, declared->escape);
    param->audit = (tb_param_audit)(TB_AUDIT_HASH + tb_words_index(audit_names, tb_str_of(declared->audit)));
    param->allowed = compile_list(decoder->arena, declared->allowed, param->type, true);
    param->excluded = compile_list(decoder->arena, declared->excluded, param->type, false);

    bool ok = read_items(decoder, map, declared);
    ok &= read_value_type(decoder, map, declared);
    ok &= read_typed(decoder, map, "default", param->type, &param->fallback);
    ok &= read_bound(decoder, map, "minValue", "-.inf", param->type, &param->minimum);
    ok &= read_bound(decoder, map, "maxValue", ".inf", param->type, &param->maximum);
    ok &= check_secure(decoder, map, param);
    if (!ok)
        return false;
    review_default(decoder, map, param);
    return tb_param_read_binding(decoder, map, param);
}

static bool complete_session_param(tb_decoder *decoder, const tb_node *map, void *decoded)
{
    const tb_param *param = &((declaration *)decoded)->param;
    if (!complete(decoder, map, decoded))
        return false;
    if (!tb_param_is_private(param) || param->value_from)
        return tb_reject(decoder, map,
                         "each of \"sessionParameters\" must be \"secure\" or filled from a token by \"authServices\", "
                         "or have \"boundValue\" or \"boundHeader\", so that a model cannot set it");
    return true;
}

static bool read_values(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    const tb_node **list = member;
    *list = tb_decode_list(decoder, field, node);
    return *list != NULL;
}

static const tb_field_type values_field = {.read = read_values, .json_schema = "{\"type\":\"array\"}"};

static const tb_field claim_fields[] = {
    TB_FIELD(tb_param_claim, service, "name", .required = true, .doc = "The auth service."),
    TB_FIELD(tb_param_claim, field, "field", .required = true, .doc = "The claim that gives the value."),
    {0},
};
static const tb_shape claim_shape = {.fields = claim_fields, .size = sizeof(tb_param_claim)};

static const tb_shape param_shape;

/* clang-format off */
#define PARAM_FIELDS(type_is_required) \
    TB_FIELD(declaration, param.name, "name", .required = true, .doc = "The argument's name."), \
    TB_FIELD(declaration, type, "type", .required = (type_is_required), .one_of = tb_param_type_names, \
             .doc = "The type of the argument."), \
    TB_FIELD(declaration, param.description, "description", .required = true, .doc = "What the model is told."), \
    TB_FIELD(declaration, required, "required", .doc = "Whether a call must give it; true unless it has a default."), \
    TB_FIELD(declaration, param.fallback, "default", .doc = "The value when a call gives none."), \
    TB_FIELD(declaration, param.secure, "secure", .doc = "Only the application may set it, never the model."), \
    TB_FIELD_AS(declaration, allowed, "allowedValues", &values_field, .doc = "The only values or patterns accepted."), \
    TB_FIELD_AS(declaration, excluded, "excludedValues", &values_field, .doc = "Values or patterns to refuse."), \
    TB_FIELD(declaration, param.minimum, "minValue", .doc = "The least number accepted."), \
    TB_FIELD(declaration, param.maximum, "maxValue", .doc = "The greatest number accepted."), \
    TB_FIELD(declaration, escape, "escape", \
             .doc = "Quotes a string: single-quotes, double-quotes, backticks or square-brackets."), \
    TB_POINTER_FIELD(declaration, items, "items", &param_shape, .doc = "The rules for each item of an array."), \
    TB_FIELD(declaration, value_type, "valueType", .doc = "A map's values: string, integer, float or boolean."), \
    TB_LIST_FIELD(declaration, param.claims, "authServices", &claim_shape, .doc = "Takes the value from a token."), \
    TB_FIELD(declaration, param.embedded_by, "embeddedBy", .doc = "The model that turns the text into a vector."), \
    TB_FIELD(declaration, param.value_from, "valueFromParam", .doc = "The parameter whose argument it copies.")

#define TOOL_PARAM_FIELDS \
    PARAM_FIELDS(true), \
    TB_FIELD(declaration, param.bound_value, "boundValue", .doc = "The value of every call, hidden from clients."), \
    TB_FIELD(declaration, param.bound_header, "boundHeader", .doc = "The header in which a gateway gives the value."), \
    TB_FIELD(declaration, param.sensitive, "sensitive", .doc = "The model gives it, but errors and logs hide it."), \
    TB_FIELD(declaration, audit, "audit", .one_of = audit_names, .doc = "Puts the argument into the audit log.")
/* clang-format on */

static const tb_field param_fields[] = {TOOL_PARAM_FIELDS, {0}};
static const tb_field argument_fields[] = {PARAM_FIELDS(false), {0}};
static const tb_field session_fields[] = {
    TOOL_PARAM_FIELDS,
    TB_FIELD(declaration, param.setting, "setting",
             .doc = "On PostgreSQL, a setting that holds the value during a call."),
    {0},
};

static const tb_shape param_shape = {param_fields, sizeof(declaration), complete, "parameter"};
static const tb_shape argument_shape = {argument_fields, sizeof(declaration), complete, "promptArgument"};
static const tb_shape session_shape = {session_fields, sizeof(declaration), complete_session_param, "sessionParameter"};

static tb_decoder decoder_for(const tb_decoder *decoder, const tb_node *map, size_t index)
{
    tb_str name = map->kind == TB_NODE_MAP ? tb_node_text(tb_node_get(map, "name")) : (tb_str){0};
    return name.len ? tb_decoder_within(decoder, "parameter \"%s\"", name.data)
                    : tb_decoder_within(decoder, "parameter %zu", index + 1);
}

static bool read_params(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    const tb_node *list = tb_decode_list(decoder, field, node);
    tb_params params = {0};
    tb_map names = {0};
    bool ok = list != NULL;
    for (size_t i = 0; list && i < list->items.count; i++) {
        const tb_node *map = list->items.items[i];
        tb_decoder within = decoder_for(decoder, map, i);
        declaration declared = {0};
        if (!tb_decode_shape(&within, map, field->type->shape, &declared))
            ok = false;
        else if (tb_map_put(decoder->arena, &names, tb_str_of(declared.param.name), map))
            ok = tb_reject(&within, tb_node_near(map, "name"), "it is declared twice; names must be unique");
        else
            TB_PUSH(decoder->arena, &params, declared.param);
    }
    *(tb_params *)member = params;
    return ok;
}

const tb_field_type tb_params_field = {.read = read_params, .shape = &param_shape, .is_list = true};
const tb_field_type tb_prompt_arguments_field = {.read = read_params, .shape = &argument_shape, .is_list = true};
const tb_field_type tb_session_params_field = {.read = read_params, .shape = &session_shape, .is_list = true};
