/* Resources and resource templates. */
#include "catalog/load_app.h"
#include "catalog/loader.h"
#include "catalog/resource.h"
#include "os/file.h"

#include <stdlib.h>

enum { DEFAULT_MAX_SIZE = 5 << 20, LARGEST_MAX_SIZE = 1 << 30 };

static const char *const audiences[] = {"user", "assistant", NULL};

static const tb_field annotation_fields[] = {
    TB_FIELD(tb_resource, priority, "priority", .doc = "How much it matters, from 0 to 1; by default 1."),
    TB_FIELD(tb_resource, audience, "audience", .one_of = audiences, .doc = "Whom it is meant for."),
    TB_FIELD(tb_resource, last_modified, "lastModified",
             .doc = "When it last changed, in RFC 3339; a file has its own."),
    {0},
};

static bool check_annotations(tb_decoder *decoder, const tb_node *map, void *decoded)
{
    const char *moment = ((const tb_resource *)decoded)->last_modified;
    if (moment && *moment && !tb_parse_time(moment, &(int64_t){0}))
        return tb_reject(decoder, tb_node_near(map, "lastModified"),
                         "\"lastModified\" must look like 2026-01-02T03:04:05Z");
    return true;
}

/* Its fields are members of the resource itself. */
static const tb_shape annotations_shape = {.fields = annotation_fields, .check = check_annotations};

static const tb_field common_fields[] = {
    TB_FIELD(tb_resource, title, "title", .doc = "A name for people."),
    TB_FIELD(tb_resource, description, "description", .doc = "What it holds."),
    TB_FIELD(tb_resource, mime_type, "mimeType", .doc = "Its media type."),
    TB_FIELD(tb_resource, is_ui, "ui", .doc = "Makes it an MCP App, which tools refer to and no list shows."),
    {.key = "annotations", .type = &tb_struct_field, .shape = &annotations_shape, .doc = "Hints for clients."},
    {0},
};

#define URI_FIELD TB_FIELD(tb_resource, uri, "uri", .doc = "Its address; by default TYPE://NAME.")
#define MAX_SIZE_FIELD \
    TB_FIELD(tb_resource, max_size, "maxSize", .doc = "The bytes after which it is cut; by default 5 MiB.")

static const tb_field text_fields[] = {
    URI_FIELD,
    TB_FIELD(tb_resource, text, "text", .required = true, .doc = "Its content."),
    {0},
};

static const tb_field file_fields[] = {
    URI_FIELD,
    TB_FIELD(tb_resource, path, "path", .required = true, .doc = "The file, from the configuration file's folder."),
    MAX_SIZE_FIELD,
    {0},
};

static const tb_field template_fields[] = {
    TB_FIELD(tb_resource, uri, "uriTemplate", .required = true, .doc = "A file URI that contains {path}."),
    TB_FIELD(tb_resource, folders, "allowedPaths", .doc = "The folders that it serves files from."),
    MAX_SIZE_FIELD,
    {0},
};

/* The length of "scheme:", or 0. */
static size_t scheme_length(const char *uri)
{
    size_t len = 0;
    while (tb_is_letter(uri[len]) || (len && uri[len] && strchr("0123456789+-.", uri[len])))
        len++;
    return len && uri[len] == ':' ? len + 1 : 0;
}

/* As upstream has it: the scheme and the host in lower case and, unless it is a template, escapes for what a host or
 * a path cannot hold. NULL unless `text` is an absolute URI. */
static const char *normal_uri(tb_arena *arena, const char *text, bool is_template)
{
    size_t scheme = scheme_length(text);
    bool has_host = strncmp(text + scheme, "//", 2) == 0;
    size_t host_end = has_host ? scheme + 2 + strcspn(text + scheme + 2, "/?#") : scheme;
    if (!scheme || strcspn(text, " \t\r\n") < host_end)
        return NULL;
    const char *user_end = memrchr(text, '@', host_end);
    size_t host = user_end ? (size_t)(user_end - text) : scheme;
    size_t path_end = is_template || text[scheme] != '/' ? 0 : strcspn(text, "?#");
    tb_str lower = tb_str_lower(arena, tb_str_of(text));
    tb_buf uri = tb_buf_new(arena, TB_NO_LIMIT);
    for (size_t i = 0; text[i]; i++) {
        unsigned char c = (unsigned char)(i < scheme || (i >= host && i < host_end) ? lower.data[i] : text[i]);
        if (i < path_end && (c <= ' ' || c > '~' || strchr("\"<>\\^`{|}", c)))
            tb_buf_printf(&uri, "%%%02X", c);
        else
            tb_buf_add_char(&uri, (char)c);
    }
    return tb_buf_str(&uri).data;
}

static bool has_only_path_variables(const char *uri)
{
    for (const char *brace = uri; (brace = strpbrk(brace, "{}")); brace += tb_path_variable_length(brace))
        if (!tb_path_variable_length(brace))
            return false;
    return true;
}

static bool settle_uri(tb_decoder *decoder, const tb_node *fields, tb_resource *resource)
{
    const char *key = resource->is_template ? "uriTemplate" : "uri";
    const tb_node *place = tb_node_near(fields, key);
    const char *scheme = resource->is_ui ? "ui:" : resource->on_disk ? "file:" : "text:";
    if (!resource->uri || !*resource->uri)
        resource->uri = tb_format(decoder->arena, "%s//%s", scheme, resource->name).data;
    resource->uri = normal_uri(decoder->arena, resource->uri, resource->is_template);
    tb_str uri = tb_str_of(resource->uri);
    if (!resource->uri)
        return tb_reject(decoder, place, "\"%s\" must be an absolute URI, such as %s//notes", key, scheme);
    if ((resource->is_ui || resource->on_disk) && !tb_str_starts(uri, scheme))
        return tb_reject(decoder, place, "\"%s\" must start with \"%s\"", key, scheme);
    if (!resource->is_ui && tb_str_starts(uri, "ui:"))
        return tb_reject(decoder, place, "the scheme \"ui\" needs \"ui: true\"");
    if (resource->is_template && !has_only_path_variables(resource->uri))
        return tb_reject(decoder, place, "the only variable that \"uriTemplate\" may have is {path}");
    return true;
}

static bool is_app_type(const char *type)
{
    tb_str parameter = tb_str_of(type), media;
    tb_str_next(&parameter, ';', &media);
    return tb_str_is_nocase(tb_str_trim(media), "text/html") && tb_str_is(tb_str_trim(parameter), "profile=mcp-app");
}

static bool settle_mime_type(tb_decoder *decoder, const tb_node *fields, tb_resource *resource)
{
    const char *given = resource->mime_type;
    const tb_node *place = tb_node_near(fields, "mimeType");
    if (given && *given) {
        if (resource->is_ui && !is_app_type(given))
            return tb_reject(decoder, place, "with \"ui\", \"mimeType\" must be " TB_APP_MIME_TYPE);
        if (!resource->is_ui && !strchr(given, '/'))
            return tb_reject(decoder, place, "\"mimeType\" must be a media type, such as text/plain");
        return true;
    }
    if (resource->is_ui)
        resource->mime_type = TB_APP_MIME_TYPE;
    else if (resource->is_template)
        resource->mime_type = NULL;
    else
        resource->mime_type = resource->on_disk ? tb_servable_type(resource->path) : "text/plain";
    return true;
}

/* `path` as an absolute one, without "." and "..". A relative one starts at `folder`. */
static const char *absolute_path(tb_arena *arena, const char *folder, const char *path)
{
    const char *whole = tb_path_is_absolute(path) ? path : tb_format(arena, "%s/%s", folder, path).data;
    char *uniform = (char *)tb_text_copy(arena, whole);
    for (char *c = uniform; *c; c++)
        if (tb_path_is_separator(*c))
            *c = '/';
    size_t root = tb_path_root_length(uniform);
    tb_names steps = {0};
    for (tb_str rest = tb_str_of(uniform + root), step; tb_str_next(&rest, '/', &step);) {
        if (tb_str_is(step, ".."))
            steps.count -= steps.count > 0;
        else if (step.len && !tb_str_is(step, "."))
            TB_PUSH(arena, &steps, tb_str_copy(arena, step).data);
    }
    tb_buf clean = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add(&clean, (tb_str){uniform, root});
    TB_EACH (step, steps)
        tb_buf_printf(&clean, "%s%s", step == steps.items ? "" : "/", *step);
    return tb_buf_str(&clean).data;
}

static const char *folder_of(tb_arena *arena, const char *file)
{
    char here[TB_PATH_SIZE];
    const char *folder = tb_str_copy(arena, (tb_str){file, (size_t)(tb_path_last_name(file) - file)}).data;
    return absolute_path(arena, tb_path_resolve(".", here) ? here : "/", folder);
}

static bool settle_file(tb_decoder *decoder, const tb_node *fields, const char *folder, tb_resource *resource)
{
    if (!tb_path_is_absolute(resource->path))
        TB_PUSH(decoder->arena, &resource->folders, folder);
    resource->path = absolute_path(decoder->arena, folder, resource->path);
    tb_arena scratch = {0};
    tb_error err = {.arena = &scratch};
    struct stat status;
    const tb_node *place = tb_node_near(fields, "path");
    bool opened = tb_resource_open(resource, &scratch, resource->path, &status, &err) >= 0;
    if (!opened)
        tb_reject(decoder, place, "path %s: %s", tb_node_show(&scratch, place), err.message.data);
    tb_arena_release(&scratch);
    if (opened) {
        tb_buf modified = tb_buf_new(decoder->arena, TB_NO_LIMIT);
        tb_buf_add_local_time(&modified, status.st_mtime, 0);
        resource->last_modified = tb_buf_str(&modified).data;
        resource->size = TB_MIN(status.st_size, resource->max_size);
    }
    return opened;
}

static bool settle_content(tb_decoder *decoder, const tb_node *fields, tb_resource *resource)
{
    resource->size = (int64_t)resource->text.len;
    if (!resource->on_disk)
        return true;
    if (resource->max_size < 1 || resource->max_size > LARGEST_MAX_SIZE)
        return tb_reject(decoder, tb_node_near(fields, "maxSize"), "\"maxSize\" must be from 1 byte to 1 GiB");
    const char *folder = folder_of(decoder->arena, fields->at.file);
    if (!resource->is_template)
        return settle_file(decoder, fields, folder, resource);
    if (!TB_PATHS_CAN_BE_CONFINED)
        return tb_reject(decoder, fields,
                         "a template of files is not available on Windows, where a path from a client cannot be "
                         "confined safely; declare each file as a resource");
    TB_EACH (allowed, resource->folders)
        *allowed = absolute_path(decoder->arena, folder, *allowed);
    if (!resource->folders.count)
        tb_report(decoder, TB_FAULT_RISK, fields,
                  "without \"allowedPaths\" it serves any text file that its pattern matches, through links too");
    return true;
}

static bool claim_uri(tb_loader *loader, tb_decoder *decoder, const tb_node *fields, const tb_resource *resource)
{
    const tb_resource *other =
        tb_map_put(&loader->scratch, &loader->resources_by_uri, tb_str_of(resource->uri), resource);
    if (other)
        return tb_reject(decoder, tb_node_near(fields, resource->is_template ? "uriTemplate" : "uri"),
                         "the URI \"%s\" is already that of \"%s\"", resource->uri, other->name);
    return true;
}

void *tb_load_resource(tb_loader *loader, tb_decoder *decoder, const tb_declared *declared)
{
    bool is_template = declared->definition.kind == TB_KIND_RESOURCE_TEMPLATE;
    const tb_layout *layout =
        tb_loader_layout(loader, decoder, declared, tb_resource_layouts(&loader->scratch, is_template));
    if (!layout)
        return NULL;
    tb_resource *resource = TB_NEW(decoder->arena, tb_resource);
    *resource = (tb_resource){.name = declared->name,
                              .is_template = is_template,
                              .on_disk = layout->tables[0] != text_fields,
                              .priority = 1,
                              .max_size = DEFAULT_MAX_SIZE};
    tb_app_config app = {0};
    const tb_part parts[] = {{layout->tables[0], resource}, {common_fields, resource}, {tb_app_fields, &app}};
    const tb_node *fields = tb_node_without(&loader->scratch, declared->definition.fields, "type");
    if (!tb_decode_parts(decoder, fields, parts, TB_COUNT(parts)))
        return NULL;
    bool valid = settle_uri(decoder, fields, resource) && claim_uri(loader, decoder, fields, resource);
    valid &= settle_mime_type(decoder, fields, resource);
    valid &= tb_settle_app(decoder, fields, &app, resource);
    valid &= settle_content(decoder, fields, resource);
    if (valid && resource->is_ui)
        TB_PUSH(decoder->arena, &loader->catalog->ui_resources, resource);
    return valid ? resource : NULL;
}

tb_layouts tb_resource_layouts(tb_arena *arena, bool templates)
{
    tb_layouts layouts = {0};
    if (!templates)
        TB_PUSH(arena, &layouts, (tb_layout){.type = "text", .tables = {text_fields, common_fields, tb_app_fields}});
    const tb_field *own = templates ? template_fields : file_fields;
    TB_PUSH(arena, &layouts, (tb_layout){.type = "file", .tables = {own, common_fields, tb_app_fields}});
    return layouts;
}
