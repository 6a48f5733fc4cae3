/* How clients see parameters: as JSON Schema over MCP, and as a manifest on /api. */
#include "base/json.h"
#include "param/param.h"

static const char *schema_type(tb_param_type type)
{
    if (type == TB_PARAM_FLOAT)
        return "number";
    return type == TB_PARAM_MAP ? "object" : tb_param_type_name(type);
}

static const char *manifest_type(tb_param_type type)
{
    return type == TB_PARAM_MAP ? "object" : tb_param_type_name(type);
}

static void write_member(tb_buf *buf, const char *key, const tb_value *value)
{
    if (value->type != TB_NULL)
        tb_json_writef(buf, ",%s:%p", key, (const void *)value);
}

static void write_map_values(tb_buf *buf, const tb_param *param, const char *(*type_name)(tb_param_type))
{
    if (param->value_type)
        tb_json_writef(buf, ",\"additionalProperties\":{\"type\":%s}", type_name(param->value_type));
    else if (param->type == TB_PARAM_MAP)
        tb_buf_add_text(buf, ",\"additionalProperties\":true");
}

/* "v1.0" is a pattern, since its dot stands for any character, but it is also a value that the pattern admits. */
static bool is_value_too(const tb_listed_value *entry)
{
    return !entry->pattern || !strpbrk(entry->value.text.data, "\\^$|?*+()[]{}");
}

tb_value tb_param_choices(tb_arena *arena, const tb_param *param, bool *is_complete)
{
    tb_value values = tb_array();
    *is_complete = true;
    if (param->type == TB_PARAM_ARRAY || param->type == TB_PARAM_MAP)
        return values;
    tb_param unlisted = *param;
    unlisted.allowed.count = 0;
    TB_EACH (entry, param->allowed) {
        if (entry->pattern)
            *is_complete = false;
        if (!is_value_too(entry))
            continue;
        tb_value value;
        tb_error ignored = {.arena = arena};
        bool accepted =
            entry->value.type == TB_STRING
                ? tb_param_check_text(arena, &unlisted, entry->value.text, &value, &ignored)
                : entry->value.type != TB_NULL && tb_param_check(arena, &unlisted, &entry->value, &value, &ignored);
        if (accepted)
            tb_array_add(arena, &values, value);
    }
    return values;
}

static const char *describe_with_choices(tb_arena *arena, const tb_param *param, const tb_value *choices)
{
    tb_names texts = {0};
    TB_EACH (choice, choices->array)
        TB_PUSH(arena, &texts, tb_json_text(arena, choice).data);
    tb_str description = tb_str_trim(tb_str_of(param->description));
    return tb_format(arena, "%.*s (allowed values: %s)", TB_STR_ARG(description), tb_names_join(arena, texts, ", "))
        .data;
}

/* Leaves the object open. Gemini refuses a whole request over an `enum` of anything but strings, so other values go
 * into the description. */
static void write_property(tb_buf *buf, const tb_param *param, bool shows_limits)
{
    tb_arena scratch = {0};
    bool is_complete = false;
    tb_value choices = shows_limits ? tb_param_choices(&scratch, param, &is_complete) : tb_array();
    bool has_choices = is_complete && choices.array.count, is_string = param->type == TB_PARAM_STRING;
    tb_json_writef(buf, "{\"type\":%s,\"description\":%s", schema_type(param->type),
                   has_choices && !is_string ? describe_with_choices(&scratch, param, &choices) : param->description);
    if (param->items) {
        tb_buf_add_text(buf, ",\"items\":");
        write_property(buf, param->items, shows_limits);
        tb_buf_add_char(buf, '}');
    }
    write_map_values(buf, param, schema_type);
    if (shows_limits) {
        write_member(buf, "minimum", &param->minimum);
        write_member(buf, "maximum", &param->maximum);
    }
    if (has_choices && is_string)
        write_member(buf, "enum", &choices);
    tb_arena_release(&scratch);
}

static bool is_in_schema(const tb_param *param, bool secure, const tb_pairs *bound)
{
    if (param->value_from || tb_param_is_bound(param))
        return false;
    return param->secure == secure && !(bound && tb_pairs_get(*bound, param->name).data);
}

void tb_params_write_schema(tb_buf *buf, tb_params params, bool secure, const tb_pairs *bound)
{
    tb_buf_add_text(buf, "{\"type\":\"object\",\"properties\":{");
    TB_EACH (param, params) {
        if (!is_in_schema(param, secure, bound))
            continue;
        tb_json_separate(buf);
        tb_json_writef(buf, "%s:", param->name);
        write_property(buf, param, !tb_param_is_private(param));
        write_member(buf, "default", &param->fallback);
        tb_buf_add_char(buf, '}');
    }
    tb_buf_add_text(buf, "},\"required\":[");
    TB_EACH (param, params) {
        if (is_in_schema(param, secure, bound) && tb_param_is_required(param) && !param->filled_by_bearer) {
            tb_json_separate(buf);
            tb_json_writef(buf, "%s", param->name);
        }
    }
    tb_buf_add_text(buf, "]}");
}

static void write_services(tb_buf *buf, const tb_param *param)
{
    tb_buf_add_char(buf, '[');
    TB_EACH (claim, param->claims) {
        tb_json_separate(buf);
        tb_json_writef(buf, "%s", claim->service);
    }
    tb_buf_add_char(buf, ']');
}

static void write_manifest_entry(tb_buf *buf, const tb_param *param, bool required)
{
    tb_json_writef(buf, "{\"name\":%s,\"type\":%s,\"required\":", param->name, manifest_type(param->type));
    tb_buf_add_text(buf, required ? "true" : "false");
    tb_json_writef(buf, ",\"description\":%s,\"authServices\":", param->description);
    write_services(buf, param);
    if (param->items) {
        tb_buf_add_text(buf, ",\"items\":");
        write_manifest_entry(buf, param->items, required);
    }
    write_member(buf, "default", &param->fallback);
    write_map_values(buf, param, manifest_type);
    tb_buf_add_char(buf, '}');
}

void tb_params_write_manifest(tb_buf *buf, tb_params params)
{
    tb_buf_add_char(buf, '[');
    TB_EACH (param, params) {
        if (is_in_schema(param, false, NULL)) {
            tb_json_separate(buf);
            write_manifest_entry(buf, param, tb_param_is_required(param));
        }
    }
    tb_buf_add_char(buf, ']');
}

void tb_params_write_claims(tb_buf *buf, tb_params params)
{
    tb_buf_add_char(buf, '{');
    TB_EACH (param, params) {
        if (param->claims.count) {
            tb_json_separate(buf);
            tb_json_writef(buf, "%s:", param->name);
            write_services(buf, param);
        }
    }
    tb_buf_add_char(buf, '}');
}
