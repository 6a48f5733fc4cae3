/* One loaded configuration. It is immutable and counts its references; a reload builds another. */
#pragma once

#include "auth/service.h"
#include "base/map.h"
#include "limits/counters.h"
#include "template/template.h"
#include "tool/tool.h"

typedef struct {
    const char *role;
    const tb_template *content; /* NULL after a syntax error */
} tb_prompt_message;

typedef struct {
    const char *name;
    tb_str description;
    tb_params arguments;
    TB_VEC(tb_prompt_message) messages;
} tb_prompt;

#define TB_APP_MIME_TYPE "text/html;profile=mcp-app"

/* A resource, or a resource template: then `uri` is its uriTemplate. */
typedef struct {
    const char *name, *uri;
    const char *title, *description, *mime_type; /* each may be NULL */
    bool is_template, is_ui;
    bool on_disk; /* reading it blocks */
    int64_t size;
    double priority;
    tb_names audience;
    const char *last_modified;
    tb_value ui_meta; /* the value of `_meta.ui`, or TB_NULL */

    /* private */
    tb_str text;
    const char *path;
    tb_names folders; /* what it may not leave; absolute */
    int64_t max_size;
} tb_resource;

typedef TB_VEC(const tb_resource *) tb_resources;

typedef struct {
    const char *name; /* "" for the default group, which holds everything, sorted by name */
    tb_str description;
    int64_t ttl_ms;
    const char *cache_scope;
    TB_VEC(const tb_tool *) tools;
    TB_VEC(const tb_prompt *) prompts;
    tb_resources resources, resource_templates;
    tb_map tools_by_name, prompts_by_name;
} tb_group;

typedef struct tb_catalog {
    tb_arena arena;
    atomic_int references;
    TB_VEC(tb_source *) sources;
    TB_VEC(const tb_group *) groups; /* sorted by name, so the default group is the first */
    tb_map groups_by_name;
    tb_resources ui_resources; /* and UI templates: no group lists them */
    tb_map embedding_models;   /* by name */
    tb_auth_services auth_services;
    tb_map caller_rules; /* by the name of each tool that has some */
    tb_state state;
} tb_catalog;

static inline const tb_group *tb_catalog_group(const tb_catalog *catalog, tb_str name)
{
    return tb_map_get(&catalog->groups_by_name, name);
}

static inline const tb_tool *tb_group_tool(const tb_group *group, tb_str name)
{
    return tb_map_get(&group->tools_by_name, name);
}

/* Any thread. */
tb_catalog *tb_catalog_retain(tb_catalog *catalog);
void tb_catalog_release(tb_catalog *catalog);

/* The resource or template of `group` that serves `uri`, or NULL. UI resources are found from every group. */
const tb_resource *tb_catalog_resource(const tb_catalog *catalog, const tb_group *group, tb_str uri);

typedef struct {
    tb_str text;
    const char *mime_type; /* may be NULL */
} tb_resource_contents;

/* A missing file is a TB_ERR_REQUEST, and a path that the sandbox refuses a TB_ERR_FORBIDDEN. */
bool tb_resource_read(const tb_resource *resource, tb_arena *arena, tb_str uri, tb_resource_contents *out,
                      tb_error *err);

/* One text for each message, from the arguments as MCP sent them (an object, or NULL). NULL on failure:
 * a TB_ERR_REQUEST for an argument, and a TB_ERR_INTERNAL for a template. */
const tb_str *tb_prompt_render(const tb_prompt *prompt, tb_arena *arena, const tb_value *arguments, tb_error *err);
