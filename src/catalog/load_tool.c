#include "catalog/load_access.h"
#include "catalog/loader.h"

enum { LONGEST_NAME = 128 };

typedef struct {
    tb_optional_bool read_only, destructive, idempotent, open_world;
} hints;

typedef struct {
    const char *resource;
    tb_names visibility;
} ui_link;

typedef struct {
    const char *source;
    tb_str description;
    tb_names auth_required, scopes_required;
    const hints *hints;
    const ui_link *ui;
} common_config;

static const tb_field hint_fields[] = {
    TB_FIELD(hints, read_only, "readOnlyHint", .doc = "The tool changes nothing."),
    TB_FIELD(hints, destructive, "destructiveHint", .doc = "The tool may delete or overwrite."),
    TB_FIELD(hints, idempotent, "idempotentHint", .doc = "Repeating a call has no further effect."),
    TB_FIELD(hints, open_world, "openWorldHint", .doc = "The tool reaches outside systems."),
    {0},
};
static const tb_shape hints_shape = {.fields = hint_fields, .size = sizeof(hints), .name = "toolAnnotations"};

static const char *const viewers[] = {"model", "app", NULL};
static const tb_field ui_fields[] = {
    TB_FIELD(ui_link, resource, "resource", .required = true, .doc = "The name of the resource that shows the result."),
    TB_FIELD(ui_link, visibility, "visibility", .one_of = viewers, .fallback = "[model, app]",
             .doc = "Who may call the tool."),
    {0},
};
static const tb_shape ui_shape = {.fields = ui_fields, .size = sizeof(ui_link), .name = "toolUi"};

static const tb_field common_fields[] = {
    TB_FIELD(common_config, description, "description", .required = true,
             .doc = "What the model reads about the tool."),
    TB_FIELD(common_config, auth_required, "authRequired",
             .doc = "Auth services, one of which must verify the caller."),
    TB_FIELD(common_config, scopes_required, "scopesRequired", .doc = "Scopes that the caller's MCP token must have."),
    TB_POINTER_FIELD(common_config, hints, "annotations", &hints_shape,
                     .doc = "Hints for clients; they enforce nothing."),
    TB_POINTER_FIELD(common_config, ui, "ui", &ui_shape, .doc = "The tool's MCP App."),
    {0},
};

static const tb_field source_field[] = {
    TB_FIELD(common_config, source, "source", .required = true, .doc = "The name of the source that the tool runs on."),
    {0},
};

/* The fields that a tool of this form has unless it gives its own. */
static const tb_node *defaults_of(tb_arena *arena, const tb_tool_form *form)
{
    if (form->fields || !form->type->description)
        return form->fields;
    tb_node *nodes = TB_NEW_ARRAY(arena, tb_node, 3);
    nodes[0].kind = TB_NODE_MAP;
    nodes[1].text = TB_STR("description");
    nodes[2].text = tb_str_of(form->type->description);
    TB_PUSH(arena, &nodes[0].entries, (tb_entry){&nodes[1], &nodes[2]});
    return nodes;
}

static const tb_node *with_defaults(tb_arena *arena, const tb_node *fields, const tb_tool_form *form)
{
    const tb_node *defaults = defaults_of(arena, form);
    if (tb_node_entry(defaults, "description") && !tb_node_text(tb_node_get(fields, "description")).len)
        fields = tb_node_without(arena, fields, "description");
    return tb_node_without(arena, defaults ? tb_node_overlay(arena, fields, defaults) : fields, "type");
}

static bool check_name(tb_decoder *decoder, const tb_node *name)
{
    bool valid = name->text.len > 0 && name->text.len <= LONGEST_NAME;
    for (const char *c = name->text.data; *c; c++)
        valid &= tb_is_word(*c) || *c == '-' || *c == '.';
    if (!valid)
        return tb_reject(decoder, name, "a tool's name is 1 to %d letters, digits, \"_\", \"-\" or \".\"",
                         LONGEST_NAME);
    return true;
}

static bool attach_source(tb_loader *loader, tb_decoder *decoder, const tb_node *name, tb_tool *tool)
{
    const char *const *suitable = tool->type->source_types;
    if (!suitable)
        return true;
    const tb_declared *declared = tb_node_text(name).len ? tb_loader_find(loader, decoder, TB_KIND_SOURCE, name) : NULL;
    tool->source = declared ? declared->loaded : NULL;
    if (!tool->source)
        return false;
    const char *type = tool->source->engine->type;
    if (tb_words_index(suitable, tb_str_of(type)) < 0 &&
        tb_words_index(suitable, tb_str_of(tool->source->engine->acts_as)) < 0)
        return tb_reject(
            decoder, name, "a %s tool needs a source of type %s, and \"%s\" is of type %s", tool->type_name,
            tb_names_join(&loader->scratch, tb_names_of(&loader->scratch, suitable), " or "), declared->name, type);
    return true;
}

static bool attach_ui(tb_loader *loader, tb_decoder *decoder, const tb_node *fields, const ui_link *ui, tb_tool *tool)
{
    const tb_node *name = tb_node_get(tb_yaml_reread(&loader->scratch, tb_node_get(fields, "ui")), "resource");
    const tb_declared *declared = tb_map_get(&loader->declared[TB_KIND_RESOURCE_TEMPLATE].by_name, name->text);
    if (!declared || tb_map_get(&loader->declared[TB_KIND_RESOURCE].by_name, name->text))
        declared = tb_loader_find(loader, decoder, TB_KIND_RESOURCE, name);
    const tb_resource *resource = declared ? declared->loaded : NULL;
    tool->ui_uri = resource ? resource->uri : NULL;
    tool->ui_visibility = ui->visibility.count ? ui->visibility : tb_names_of(decoder->arena, viewers);
    return resource != NULL;
}

static tb_hint hint_of(tb_optional_bool hint)
{
    return !hint.given ? TB_HINT_UNSET : hint.value ? TB_HINT_TRUE : TB_HINT_FALSE;
}

static void apply_common(tb_tool *tool, const common_config *common)
{
    tool->description = common->description;
    tool->auth_required = common->auth_required;
    tool->scopes_required = common->scopes_required;
    const hints *given = common->hints;
    tool->annotations_given = given != NULL;
    if (given)
        tool->annotations = (tb_annotations){hint_of(given->read_only), hint_of(given->destructive),
                                             hint_of(given->idempotent), hint_of(given->open_world)};
}

static void review(tb_loader *loader, tb_decoder *decoder, const tb_node *fields, const tb_tool *tool)
{
    TB_EACH (fault, tool->faults)
        tb_report(decoder, TB_FAULT_DEFECT, tb_node_near(fields, "statement"), "%s", *fault);
    TB_EACH (warning, tool->warnings)
        tb_report(decoder, TB_FAULT_RISK, fields, "%s", *warning);
    if (tool->takes_free_sql && !tb_policy_is_guarded(&tool->policy))
        tb_report(decoder, TB_FAULT_RISK, fields,
                  "it runs any SQL that a model writes, with no guard; consider \"readOnly\" or \"allowedTables\"");
    TB_EACH (service, tool->auth_required)
        tb_loader_check_reference(loader, decoder, tb_node_near(fields, "authRequired"), TB_KIND_AUTH_SERVICE,
                                  *service);
    const tb_node *parameters = tb_node_near(fields, "parameters");
    TB_EACH (param, tool->params) {
        tb_loader_check_reference(loader, decoder, parameters, TB_KIND_EMBEDDING_MODEL, param->embedded_by);
        TB_EACH (claim, param->claims)
            tb_loader_check_reference(loader, decoder, parameters, TB_KIND_AUTH_SERVICE, claim->service);
    }
    if (tool->scopes_required.count && !tb_auth_mcp_service(loader->catalog->auth_services))
        tb_report(decoder, TB_FAULT_WARNING, tb_node_near(fields, "scopesRequired"),
                  "nothing checks \"scopesRequired\", since no auth service has \"mcpEnabled\"");
}

static bool decode_tool(tb_loader *loader, tb_decoder *decoder, const tb_node *fields, tb_tool *tool,
                        const tb_caller_limits **limits)
{
    common_config common = {0};
    const tb_part parts[] = {
        {tool->type->source_types ? source_field : NULL, &common},
        {common_fields, &common},
        {tool->type->fields, tool->config},
        {tb_policy_fields, tool->policy_config},
        {tb_caller_limits_fields, (void *)limits},
    };
    bool decoded = tb_decode_parts(decoder, fields, parts, TB_COUNT(parts));
    apply_common(tool, &common);
    decoded &= attach_source(loader, decoder, tb_node_get(fields, "source"), tool);
    if (decoded && common.ui)
        return attach_ui(loader, decoder, fields, common.ui, tool);
    return decoded;
}

static tb_str fingerprint_of(tb_loader *loader, tb_arena *arena, const tb_node *fields, const tb_tool *tool)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_printf(&text, "%s ", tool->type_name);
    tb_buf_add(&text, tb_node_fingerprint(&loader->scratch, fields));
    tb_buf_add(&text, tool->source->fingerprint);
    return tb_buf_str(&text);
}

void *tb_load_tool(tb_loader *loader, tb_decoder *decoder, const tb_declared *declared)
{
    const tb_node *type = tb_loader_type(decoder, declared);
    tb_tool_form form;
    if (!type || !tb_loader_tool_form(loader, decoder, type, &form))
        return NULL;
    check_name(decoder, declared->definition.name);
    tb_arena *arena = decoder->arena;
    tb_tool *tool = TB_NEW(arena, tb_tool);
    tool->name = declared->name;
    tool->type_name = tb_text_copy(arena, form.name);
    tool->type = form.type;
    tool->config = tb_alloc(arena, form.type->config_size);
    tool->policy_config = tb_policy_config_new(arena);
    const tb_node *fields = with_defaults(&loader->scratch, declared->definition.fields, &form);
    tb_error err = {.arena = &loader->scratch};
    const tb_caller_limits *limits = NULL;
    if (!decode_tool(loader, decoder, fields, tool, &limits))
        return NULL;
    if (!tb_tool_prepare(tool, arena, &err)) {
        tb_loader_reject(decoder, declared, &err);
        return NULL;
    }
    review(loader, decoder, fields, tool);
    tb_load_tool_access(loader, decoder, declared, tool);
    tb_load_tool_limits(loader, decoder, fields, tool, limits);
    if (tool->policy.write_mode == TB_WRITES_CONFIRM && tool->source)
        tool->fingerprint = fingerprint_of(loader, arena, fields, tool);
    return tool->absent ? NULL : tool;
}

tb_layouts tb_tool_layouts(tb_arena *arena)
{
    tb_tool_forms forms = tb_all_tool_forms(arena, &(tb_faults){.arena = arena});
    tb_layouts layouts = {0};
    TB_EACH (form, forms) {
        const tb_field *source = form->type->source_types ? source_field : NULL;
        tb_layout layout = {
            .type = form->name,
            .tables = {source, common_fields, form->type->fields, tb_policy_fields, tb_caller_limits_fields},
            .defaults = defaults_of(arena, form)};
        TB_PUSH(arena, &layouts, layout);
    }
    return layouts;
}
