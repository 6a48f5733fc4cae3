#include "catalog/schema.h"

#include "base/json.h"
#include "catalog/loader.h"
#include "catalog/source_url.h"

/* Many types share a field, and a shape may contain itself, so each field is a definition of its own. */
typedef struct {
    tb_buf buf;
    TB_VEC(const tb_field *) fields;
} writer;

static void write_reference(writer *w, const tb_field *field)
{
    size_t index = 0;
    while (index < w->fields.count && w->fields.items[index] != field)
        index++;
    if (index == w->fields.count)
        TB_PUSH(w->buf.arena, &w->fields, field);
    tb_buf_printf(&w->buf, "\"%s\":{\"$ref\":\"#/definitions/%s.%zu\"}", field->key, field->key, index);
}

/* `envelope` names the keys that are checked elsewhere. */
static void write_layout(writer *w, const tb_layout *layout, const char *const *envelope)
{
    tb_names keys = {0}, required = {0};
    bool takes_url = false; /* which can stand for any required field */
    tb_buf_add_text(&w->buf, "{\"type\":\"object\",\"additionalProperties\":false,\"properties\":{");
    for (size_t i = 0; i < TB_MAX_TABLES; i++) {
        takes_url |= layout->tables[i] == tb_url_fields;
        for (const tb_field *field = layout->tables[i]; field && field->key; field++) {
            if (tb_names_has(keys, tb_str_of(field->key)))
                continue;
            TB_PUSH(w->buf.arena, &keys, field->key);
            if (field->required && !tb_node_entry(layout->defaults, field->key))
                TB_PUSH(w->buf.arena, &required, field->key);
            tb_json_separate(&w->buf);
            write_reference(w, field);
        }
    }
    for (; envelope && *envelope; envelope++)
        if (!tb_names_has(keys, tb_str_of(*envelope)))
            tb_json_writef(&w->buf, ",%s:true", *envelope);
    tb_buf_printf(&w->buf, "},%s\"required\":", takes_url ? "\"if\":{\"required\":[\"url\"]},\"else\":{" : "");
    tb_json_write_names(&w->buf, required);
    tb_buf_add_text(&w->buf, takes_url ? "}}" : "}");
}

static void write_enum(writer *w, tb_names words)
{
    tb_buf_add_text(&w->buf, "{\"enum\":");
    tb_json_write_names(&w->buf, words);
    tb_buf_add_char(&w->buf, '}');
}

static void write_value_schema(writer *w, const tb_field *field)
{
    const tb_field_type *type = field->type;
    bool is_list = type->is_list || (field->one_of && type == &tb_names_field);
    if (is_list)
        tb_buf_add_text(&w->buf, "{\"type\":\"array\",\"items\":");
    if (field->one_of)
        write_enum(w, tb_names_of(w->buf.arena, field->one_of));
    else if (field->not_negative)
        tb_buf_printf(&w->buf, "{\"minimum\":0,\"allOf\":[%s]}", type->json_schema);
    else if (type->json_schema)
        tb_buf_add_text(&w->buf, type->json_schema);
    else
        write_layout(w, &(tb_layout){.tables = {(type->shape ? type->shape : field->shape)->fields}}, NULL);
    if (is_list)
        tb_buf_add_char(&w->buf, '}');
}

static void write_field(writer *w, const tb_field *field, size_t index)
{
    tb_buf_printf(&w->buf, ",\"%s.%zu\":{", field->key, index);
    if (field->doc)
        tb_json_writef(&w->buf, "\"description\":%s,", field->doc);
    if (field->fallback && *field->fallback) {
        tb_node fallback = {.plain = true, .substituted = true, .text = tb_str_of(field->fallback)};
        tb_value value = tb_node_value(w->buf.arena, &fallback);
        tb_json_writef(&w->buf, "\"default\":%p,", (void *)&value);
    }
    tb_buf_printf(&w->buf,
                  "\"if\":{\"$ref\":\"#/definitions/%s\"},\"else\":", field->required ? "variable" : "unknown");
    write_value_schema(w, field);
    tb_buf_add_char(&w->buf, '}');
}

static tb_layouts layouts_of(tb_arena *arena, tb_kind kind)
{
    switch (kind) {
    case TB_KIND_SOURCE:
        return tb_source_layouts(arena);
    case TB_KIND_AUTH_SERVICE:
        return tb_auth_service_layouts(arena);
    case TB_KIND_EMBEDDING_MODEL:
        return tb_embedding_model_layouts(arena);
    case TB_KIND_RESOURCE:
    case TB_KIND_RESOURCE_TEMPLATE:
        return tb_resource_layouts(arena, kind == TB_KIND_RESOURCE_TEMPLATE);
    case TB_KIND_TOOL:
        return tb_tool_layouts(arena);
    case TB_KIND_PROMPT:
        return tb_prompt_layouts(arena);
    default:
        return tb_group_layouts(arena);
    }
}

/* It serves both formats: in the nested one, `kind` may stand for `type`. */
static void write_typed_kind(writer *w, const char *kind, tb_layouts layouts)
{
    tb_names types = {0};
    tb_buf_add_text(&w->buf, "{\"type\":\"object\",\"allOf\":[");
    TB_EACH (layout, layouts) {
        TB_PUSH(w->buf.arena, &types, layout->type);
        tb_json_separate(&w->buf);
        tb_json_writef(&w->buf,
                       "{\"if\":{\"anyOf\":[{\"required\":[\"type\"],\"properties\":{\"type\":{\"const\":%s}}},"
                       "{\"required\":[\"kind\"],\"properties\":{\"kind\":{\"const\":%s}}}]},\"then\":",
                       layout->type, layout->type);
        write_layout(w, layout, TB_WORDS("kind", "name", "type"));
        tb_buf_add_char(&w->buf, '}');
    }
    tb_names_sort(&types);
    tb_buf_add_text(&w->buf, "],\"properties\":{\"type\":{\"if\":{\"$ref\":\"#/definitions/variable\"},\"else\":");
    write_enum(w, types);
    tb_buf_printf(&w->buf,
                  "}},\"if\":{\"properties\":{\"kind\":{\"const\":\"%s\"}}},\"then\":{\"required\":[\"type\"]},"
                  "\"else\":{\"properties\":{\"kind\":{\"$ref\":\"#/definitions/%s/properties/type\"}}}}",
                  kind, kind);
}

static void write_definitions(writer *w)
{
    tb_buf_add_text(&w->buf, "\"definitions\":{\"variable\":{\"type\":\"string\",\"pattern\":\"\\\\$\\\\{\\\\w+[:}]\"},"
                             "\"unknown\":{\"anyOf\":[{\"type\":\"null\"},{\"$ref\":\"#/definitions/variable\"}]}");
    for (tb_kind kind = 0; kind < TB_KIND_COUNT; kind++) {
        tb_layouts layouts = layouts_of(w->buf.arena, kind);
        tb_json_writef(&w->buf, ",%s:", tb_kind_names[kind]);
        if (layouts.items[0].type)
            write_typed_kind(w, tb_kind_names[kind], layouts);
        else
            write_layout(w, &layouts.items[0], TB_WORDS("kind", "name"));
    }
    for (size_t i = 0; i < w->fields.count; i++) /* the list grows on the way */
        write_field(w, w->fields.items[i], i);
    tb_buf_add_char(&w->buf, '}');
}

static void write_flat_format(writer *w)
{
    tb_buf_add_text(&w->buf, "{\"properties\":{\"name\":{\"type\":\"string\"},\"kind\":");
    write_enum(w, tb_names_of(w->buf.arena, tb_kind_names));
    tb_buf_add_text(&w->buf, "},\"allOf\":[");
    for (tb_kind kind = 0; kind < TB_KIND_COUNT; kind++) {
        tb_json_separate(&w->buf);
        tb_buf_printf(&w->buf,
                      "{\"if\":{\"properties\":{\"kind\":{\"const\":\"%s\"}}},"
                      "\"then\":{\"required\":[%s],\"allOf\":[{\"$ref\":\"#/definitions/%s\"}]}}",
                      tb_kind_names[kind], kind == TB_KIND_GROUP ? "" : "\"name\"", tb_kind_names[kind]);
    }
    tb_buf_add_text(&w->buf, "]}");
}

static void write_nested_format(writer *w)
{
    tb_buf_add_text(&w->buf, "{\"additionalProperties\":false,\"properties\":{");
    for (tb_kind kind = 0; kind < TB_KIND_COUNT; kind++) {
        const char *as_list = kind == TB_KIND_TOOLSET ? tb_names_field.json_schema : "false";
        tb_json_separate(&w->buf);
        tb_buf_printf(&w->buf,
                      "\"%s\":{\"type\":\"object\",\"additionalProperties\":"
                      "{\"if\":{\"type\":\"array\"},\"then\":%s,\"else\":{\"$ref\":\"#/definitions/%s\"}}}",
                      tb_section_names[kind], as_list, tb_kind_names[kind]);
    }
    tb_buf_add_text(&w->buf, "}}");
}

tb_str tb_config_schema(tb_arena *arena)
{
    writer w = {.buf = tb_buf_new(arena, TB_NO_LIMIT)};
    tb_buf_add_text(&w.buf, "{\"$schema\":\"http://json-schema.org/draft-07/schema#\","
                            "\"title\":\"A document of a toolbox configuration\",\"type\":[\"object\",\"null\"],"
                            "\"if\":{\"type\":\"object\",\"required\":[\"kind\"]},\"then\":");
    write_flat_format(&w);
    tb_buf_add_text(&w.buf, ",\"else\":");
    write_nested_format(&w);
    tb_buf_add_char(&w.buf, ',');
    write_definitions(&w);
    tb_buf_add_char(&w.buf, '}');
    return tb_buf_str(&w.buf);
}
