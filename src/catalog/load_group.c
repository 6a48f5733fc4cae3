#include "catalog/loader.h"

enum { DEFAULT_TTL_MS = 300000 };

typedef struct {
    tb_names tools, prompts, resources, resource_templates;
} members;

static const char *const cache_scopes[] = {"public", "private", NULL};

static const tb_field group_fields[] = {
    TB_FIELD(tb_group, description, "description", .doc = "What a group is for; a toolset drops it."),
    TB_FIELD(tb_group, cache_scope, "cacheScope", .one_of = cache_scopes, .fallback = "public",
             .doc = "Whether a cache may share the group's lists between callers."),
    TB_FIELD(tb_group, ttl_ms, "ttlMs", .not_negative = true,
             .doc = "For how many milliseconds clients may keep its lists."),
    {0},
};

static const tb_field member_fields[] = {
    TB_FIELD(members, tools, "tools", .doc = "The names of its tools."),
    TB_FIELD(members, prompts, "prompts", .doc = "The names of its prompts."),
    TB_FIELD(members, resources, "resources", .doc = "The names of its resources."),
    TB_FIELD(members, resource_templates, "resourceTemplates", .doc = "The names of its resource templates."),
    {0},
};

static const tb_kind member_kinds[] = {TB_KIND_TOOL, TB_KIND_PROMPT, TB_KIND_RESOURCE, TB_KIND_RESOURCE_TEMPLATE};

static tb_group *new_group(tb_arena *arena, const char *name)
{
    tb_group *group = TB_NEW(arena, tb_group);
    *group = (tb_group){.name = name, .ttl_ms = DEFAULT_TTL_MS, .cache_scope = cache_scopes[0]};
    return group;
}

static void add_member(tb_arena *arena, tb_group *group, const tb_declared *member)
{
    if (!member->loaded)
        return;
    if (member->definition.kind == TB_KIND_TOOL) {
        tb_map_put(arena, &group->tools_by_name, tb_str_of(member->name), member->loaded);
        TB_PUSH(arena, &group->tools, member->loaded);
    } else if (member->definition.kind == TB_KIND_PROMPT) {
        tb_map_put(arena, &group->prompts_by_name, tb_str_of(member->name), member->loaded);
        TB_PUSH(arena, &group->prompts, member->loaded);
    } else {
        const tb_resource *resource = member->loaded;
        tb_resources *list = resource->is_template ? &group->resource_templates : &group->resources;
        if (!resource->is_ui)
            TB_PUSH(arena, list, resource);
    }
}

static void add_listed(tb_loader *loader, tb_decoder *decoder, const tb_node *fields, tb_kind kind, tb_group *group)
{
    const tb_node *list = tb_node_get(fields, tb_section_names[kind]);
    list = list ? tb_yaml_reread(&loader->scratch, list) : NULL;
    if (!list || list->kind != TB_NODE_LIST || !list->items.count)
        return;
    if (!*group->name) {
        tb_report(decoder, TB_FAULT_ERROR, list, "the nameless group holds everything, and may not list \"%s\"",
                  tb_section_names[kind]);
        return;
    }
    tb_map listed = {0};
    TB_EACH (name, list->items) {
        const tb_declared *member =
            (*name)->kind == TB_NODE_SCALAR ? tb_loader_find(loader, decoder, kind, *name) : NULL;
        if (!member || tb_map_get(&listed, tb_str_of(member->name)))
            continue;
        tb_map_put(&loader->scratch, &listed, tb_str_of(member->name), member);
        add_member(decoder->arena, group, member);
    }
}

static void check_name(tb_decoder *decoder, const tb_node *name)
{
    const char *c = name->text.data;
    while (tb_is_word(*c) || *c == '-')
        c++;
    if (*c)
        tb_report(decoder, TB_FAULT_ERROR, name, "the name may hold only letters, digits, \"_\" and \"-\"");
}

void *tb_load_group(tb_loader *loader, tb_decoder *decoder, const tb_declared *declared)
{
    const tb_node *fields = declared->definition.fields;
    bool is_toolset = declared->definition.kind == TB_KIND_TOOLSET;
    check_name(decoder, declared->definition.name);
    tb_group *group = new_group(decoder->arena, declared->name);
    members names = {0};
    const tb_part parts[] = {{member_fields, &names}, {group_fields, group}};
    tb_decode_parts(decoder, fields, parts, TB_COUNT(parts));
    if (is_toolset && group->description.len) {
        tb_report(decoder, TB_FAULT_WARNING, tb_node_near(fields, "description"),
                  "a toolset's \"description\" is dropped; make it a group to keep it");
        group->description = (tb_str){0};
    }
    for (size_t i = 0; i < TB_COUNT(member_kinds); i++)
        add_listed(loader, decoder, fields, member_kinds[i], group);
    return group;
}

static void add_everything(tb_loader *loader, tb_group *group)
{
    for (size_t i = 0; i < TB_COUNT(member_kinds); i++) {
        tb_namespace *members_of_kind = &loader->declared[member_kinds[i]];
        tb_names_sort(&members_of_kind->names);
        TB_EACH (name, members_of_kind->names)
            add_member(&loader->catalog->arena, group, tb_map_get(&members_of_kind->by_name, tb_str_of(*name)));
    }
}

static void add_group(tb_catalog *catalog, const tb_group *group)
{
    TB_PUSH(&catalog->arena, &catalog->groups, group);
    tb_map_put(&catalog->arena, &catalog->groups_by_name, tb_str_of(group->name), group);
}

void tb_loader_finish_groups(tb_loader *loader)
{
    tb_namespace *groups = &loader->declared[TB_KIND_GROUP];
    const tb_declared *nameless = tb_map_get(&groups->by_name, TB_STR(""));
    tb_group *everything = nameless ? nameless->loaded : new_group(&loader->catalog->arena, "");
    add_everything(loader, everything);
    add_group(loader->catalog, everything);
    tb_names_sort(&groups->names);
    TB_EACH (name, groups->names) {
        const tb_declared *declared = tb_map_get(&groups->by_name, tb_str_of(*name));
        if (declared != nameless)
            add_group(loader->catalog, declared->loaded);
    }
}

tb_layouts tb_group_layouts(tb_arena *arena)
{
    tb_layouts layouts = {0};
    TB_PUSH(arena, &layouts, (tb_layout){.tables = {member_fields, group_fields}});
    return layouts;
}
