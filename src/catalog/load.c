#include "auth/service_start.h"
#include "catalog/loader.h"
#include "tool/embedding.h"
#include "tool/schema.h"
#include "tool/sql_description.h"

static void *(*const loaders[TB_KIND_COUNT])(tb_loader *, tb_decoder *, const tb_declared *) = {
    [TB_KIND_SOURCE] = tb_load_source,
    [TB_KIND_AUTH_SERVICE] = tb_load_auth_service,
    [TB_KIND_EMBEDDING_MODEL] = tb_load_embedding_model,
    [TB_KIND_RESOURCE] = tb_load_resource,
    [TB_KIND_RESOURCE_TEMPLATE] = tb_load_resource,
    [TB_KIND_TOOL] = tb_load_tool,
    [TB_KIND_PROMPT] = tb_load_prompt,
    [TB_KIND_GROUP] = tb_load_group,
};

static bool is_unheard_of(const tb_loader *loader, tb_kind kind, tb_str name)
{
    return !tb_map_get(&loader->declared[kind].by_name, name) && !tb_map_get(&loader->malformed, name);
}

const tb_declared *tb_loader_find(tb_loader *loader, tb_decoder *decoder, tb_kind kind, const tb_node *name)
{
    const tb_namespace *names = &loader->declared[kind];
    if (is_unheard_of(loader, kind, tb_node_text(name)))
        tb_report(decoder, TB_FAULT_ERROR, name, "%s %s does not exist%s", tb_kind_names[kind],
                  tb_node_show(&loader->scratch, name), tb_suggestion(decoder, names->names, tb_node_text(name)));
    return tb_map_get(&names->by_name, tb_node_text(name));
}

void tb_loader_check_reference(tb_loader *loader, tb_decoder *decoder, const tb_node *place, tb_kind kind,
                               const char *name)
{
    if (name && is_unheard_of(loader, kind, tb_str_of(name)))
        tb_report(decoder, TB_FAULT_DEFECT, place, "%s \"%s\" does not exist%s", tb_kind_names[kind], name,
                  tb_suggestion(decoder, loader->declared[kind].names, tb_str_of(name)));
}

const tb_node *tb_loader_type(tb_decoder *decoder, const tb_declared *declared)
{
    const tb_node *fields = declared->definition.fields;
    const tb_node *type = tb_node_get(fields, "type");
    if (tb_node_text(type).len)
        return type;
    tb_report(decoder, TB_FAULT_ERROR, tb_node_near(fields, "type"), "\"type\" is required, and must be text");
    return NULL;
}

const tb_layout *tb_loader_layout(tb_loader *loader, tb_decoder *decoder, const tb_declared *declared,
                                  tb_layouts layouts)
{
    const tb_node *type = tb_loader_type(decoder, declared);
    if (!type)
        return NULL;
    tb_names types = {0};
    TB_EACH (layout, layouts) {
        if (tb_str_is(type->text, layout->type))
            return layout;
        TB_PUSH(&loader->scratch, &types, layout->type);
    }
    tb_report(decoder, TB_FAULT_ERROR, type, "\"type\" must be %s, not %s",
              tb_names_join(&loader->scratch, types, " or "), tb_node_show(&loader->scratch, type));
    return NULL;
}

void tb_loader_reject(tb_decoder *decoder, const tb_declared *declared, const tb_error *err)
{
    tb_report(decoder, TB_FAULT_ERROR, declared->definition.fields, "%s", err->message.data);
}

static tb_decoder decoder_for(tb_loader *loader, const tb_definition *definition)
{
    tb_str subject =
        tb_format(&loader->scratch, "%s \"%s\"", tb_kind_names[definition->kind], definition->name->text.data);
    return (tb_decoder){.arena = &loader->catalog->arena, .faults = loader->faults, .subject = subject.data};
}

/* Different files may each hold the same source. */
static bool may_repeat(tb_arena *scratch, const tb_definition *first, const tb_definition *second)
{
    return first->kind == TB_KIND_SOURCE && first->name->at.file != second->name->at.file &&
           tb_str_equal(tb_node_fingerprint(scratch, first->fields), tb_node_fingerprint(scratch, second->fields));
}

static void declare(tb_loader *loader, const tb_definition *definition)
{
    tb_arena *scratch = &loader->scratch;
    tb_namespace *names = &loader->declared[definition->kind == TB_KIND_TOOLSET ? TB_KIND_GROUP : definition->kind];
    const tb_declared *earlier = tb_map_get(&names->by_name, definition->name->text);
    if (!earlier) {
        tb_declared *declared = TB_NEW(scratch, tb_declared);
        declared->name = tb_str_copy(&loader->catalog->arena, definition->name->text).data;
        declared->definition = *definition;
        TB_PUSH(scratch, &names->list, declared);
        TB_PUSH(scratch, &names->names, declared->name);
        tb_map_put(scratch, &names->by_name, definition->name->text, declared);
    } else if (!may_repeat(scratch, &earlier->definition, definition)) {
        tb_decoder decoder = decoder_for(loader, definition);
        tb_report(&decoder, TB_FAULT_ERROR, definition->name, "the name is already taken by the %s at %s",
                  tb_kind_names[earlier->definition.kind], tb_position_text(scratch, earlier->definition.name->at));
    }
}

/* A refusal of a table names the first tool that describes the same source. */
static void point_at_schema_tools(tb_loader *loader)
{
    tb_map by_source = {0};
    TB_EACH (declared, loader->declared[TB_KIND_TOOL].list) {
        const tb_tool *tool = (*declared)->loaded;
        if (tool && tb_tool_describes_schema(tool) && !tb_map_get(&by_source, tb_str_of(tool->source->name)))
            tb_map_put(&loader->scratch, &by_source, tb_str_of(tool->source->name), tool->name);
    }
    TB_EACH (declared, loader->declared[TB_KIND_TOOL].list) {
        tb_tool *tool = (*declared)->loaded;
        if (tool && tool->source)
            tool->policy.schema_tool = tb_map_get(&by_source, tb_str_of(tool->source->name));
    }
}

static void load_definitions(tb_loader *loader, tb_definitions definitions)
{
    TB_EACH (definition, definitions) {
        if (definition->kind == TB_KIND_MALFORMED)
            tb_map_put(&loader->scratch, &loader->malformed, definition->name->text, definition);
        else
            declare(loader, definition);
    }
    for (tb_kind kind = 0; kind < TB_KIND_COUNT; kind++) {
        TB_EACH (declared, loader->declared[kind].list) {
            if (tb_faults_errors(loader->faults) > TB_MAX_COUNTED_FAULTS)
                return;
            tb_decoder decoder = decoder_for(loader, &(*declared)->definition);
            (*declared)->loaded = loaders[kind](loader, &decoder, *declared);
        }
    }
    point_at_schema_tools(loader);
    tb_loader_finish_groups(loader);
    tb_loader_finish_limits(loader);
}

static bool start(tb_loader *loader, const tb_declared *declared, tb_error *err)
{
    switch (declared->definition.kind) {
    case TB_KIND_SOURCE:
        return tb_source_connect(declared->loaded, err);
    case TB_KIND_AUTH_SERVICE:
        return tb_auth_service_start(&loader->catalog->arena, declared->loaded,
                                     loader->previous ? loader->previous->auth_services : (tb_auth_services){0}, err);
    case TB_KIND_EMBEDDING_MODEL:
        return tb_embedding_model_start(&loader->catalog->arena, declared->loaded, err);
    default:
        tb_describe_server_version(declared->loaded, &loader->catalog->arena);
        if (!tb_tool_verify(declared->loaded, err))
            return false;
        if (!loader->options->check_statements)
            return true;
        return tb_tool_check(declared->loaded, err);
    }
}

static void start_all(tb_loader *loader, tb_kind kind)
{
    if (tb_faults_errors(loader->faults))
        return;
    TB_EACH (declared, loader->declared[kind].list) {
        tb_error err = {.arena = &loader->scratch};
        if ((*declared)->loaded && !start(loader, *declared, &err)) {
            tb_decoder decoder = decoder_for(loader, &(*declared)->definition);
            if (kind == TB_KIND_SOURCE)
                decoder.subject = NULL; /* a failure to connect names its source */
            const tb_node *place = tb_node_near((*declared)->definition.fields, "statement");
            tb_report(&decoder, TB_FAULT_ERROR, place, "%s", err.message.data);
            loader->faults->failed_to_start = true;
        }
    }
}

tb_catalog *tb_catalog_build(const tb_load_options *options, const tb_catalog *previous, tb_faults *faults)
{
    tb_catalog *catalog = tb_alloc_owner(sizeof *catalog);
    atomic_init(&catalog->references, 1);
    tb_loader loader = {.options = options, .previous = previous, .catalog = catalog, .faults = faults};
    tb_definitions definitions = {0};
    if (tb_loader_read_files(&loader, &definitions))
        load_definitions(&loader, definitions);
    if (options->connect == TB_CONNECT_NOW) {
        start_all(&loader, TB_KIND_SOURCE);
        start_all(&loader, TB_KIND_TOOL);
    }
    if (options->connect != TB_CONNECT_NEVER) {
        start_all(&loader, TB_KIND_AUTH_SERVICE);
        start_all(&loader, TB_KIND_EMBEDDING_MODEL);
    }
    tb_arena_release(&loader.scratch);
    if (!tb_faults_errors(faults))
        return catalog;
    tb_catalog_release(catalog);
    return NULL;
}

tb_catalog *tb_catalog_load(const tb_load_options *options, const tb_catalog *previous, tb_error *err)
{
    tb_arena scratch = {0};
    tb_faults faults = {.arena = &scratch};
    tb_catalog *catalog = tb_catalog_build(options, previous, &faults);
    tb_faults_conclude(&faults, err);
    if (faults.failed_to_start)
        err->kind = TB_ERR_UNAVAILABLE;
    tb_arena_release(&scratch);
    return catalog;
}
