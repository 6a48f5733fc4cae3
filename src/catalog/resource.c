#include "catalog/resource.h"

#include "base/encoding.h"
#include "os/file.h"

#include <errno.h>

enum { READ_SIZE = 65536, LONGEST_CHARACTER = 4 };

const char *tb_servable_type(const char *path)
{
    static const struct {
        const char *extension, *type;
    } types[] = {
        {".txt", "text/plain; charset=utf-8"},
        {".md", "text/markdown; charset=utf-8"},
        {".csv", "text/csv; charset=utf-8"},
        {".json", "application/json"},
        {".yaml", "application/x-yaml"},
        {".yml", "application/x-yaml"},
        {".xml", "text/xml; charset=utf-8"},
        {".sql", "application/sql"},
        {".html", "text/html; charset=utf-8"},
        {".htm", "text/html; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    tb_str extension = tb_str_of(strrchr(path, '.'));
    for (size_t i = 0; i < TB_COUNT(types); i++)
        if (tb_str_is_nocase(extension, types[i].extension))
            return types[i].type;
    return NULL;
}

size_t tb_path_variable_length(const char *text)
{
    for (const char *const *form = TB_WORDS("{path}", "{+path}"); *form; form++)
        if (tb_str_starts(tb_str_of(text), *form))
            return strlen(*form);
    return 0;
}

static bool serves(const tb_resource *resource, tb_str uri)
{
    const char *variable = resource->is_template ? strchr(resource->uri, '{') : NULL;
    if (!variable)
        return tb_str_is(uri, resource->uri);
    size_t prefix = (size_t)(variable - resource->uri);
    return uri.len >= prefix && memcmp(uri.data, resource->uri, prefix) == 0 &&
           tb_str_ends(tb_str_from(uri, prefix), variable + tb_path_variable_length(variable));
}

static const tb_resource *first_serving(tb_resources resources, bool templates, tb_str uri)
{
    TB_EACH (resource, resources)
        if ((*resource)->is_template == templates && serves(*resource, uri))
            return *resource;
    return NULL;
}

const tb_resource *tb_catalog_resource(const tb_catalog *catalog, const tb_group *group, tb_str uri)
{
    if (!uri.len)
        return NULL;
    bool is_ui = tb_str_starts(uri, "ui:");
    const tb_resource *exact = first_serving(is_ui ? catalog->ui_resources : group->resources, false, uri);
    return exact ? exact : first_serving(is_ui ? catalog->ui_resources : group->resource_templates, true, uri);
}

static bool is_under(const char *folder, const char *path)
{
    tb_str rest = tb_str_of(path);
    return tb_str_skip(&rest, folder) && (!rest.len || rest.data[0] == '/' || tb_str_ends(tb_str_of(folder), "/"));
}

/* The folders are resolved afresh, since a deployment may swap one for a new link. */
static bool is_in_bounds(const tb_resource *resource, const char *path)
{
    if (!resource->folders.count)
        return !resource->is_template || !strstr(path, "/.");
    TB_EACH (folder, resource->folders) {
        char resolved[TB_PATH_SIZE];
        if (is_under(*folder, path) || (tb_path_resolve(*folder, resolved) && is_under(resolved, path)))
            return true;
    }
    return false;
}

static bool admit(const tb_resource *resource, const char *path, tb_error *err)
{
    if (!is_in_bounds(resource, path))
        return tb_fail(err, TB_ERR_FORBIDDEN, "the file is %s",
                       !resource->is_template    ? "outside the folder of the configuration file"
                       : resource->folders.count ? "not within any allowedPaths"
                                                 : "hidden, and the template has no allowedPaths");
    if (!tb_servable_type(path))
        return tb_fail(
            err, TB_ERR_FORBIDDEN,
            "the file's extension is not allowed; use txt, md, csv, json, yaml, yml, xml, sql, html, htm, js, "
            "css or svg");
    return true;
}

static bool fail_to_read(tb_error *err)
{
    if (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG)
        return tb_fail(err, TB_ERR_REQUEST, "file not found");
    return tb_fail(err, TB_ERR_INTERNAL, "unable to read the file: %s", tb_errno_text(errno));
}

static void close_file(void *fd)
{
    close(*(int *)fd);
}

/* The path is judged before the disk is asked, so that no answer tells what exists out of bounds. */
static bool open_file(const tb_resource *resource, tb_arena *arena, const char *path, int *fd, tb_error *err)
{
    char resolved[TB_PATH_SIZE];
    if (!admit(resource, path, err))
        return false;
    if (!tb_path_resolve(path, resolved))
        return fail_to_read(err);
    if (!admit(resource, resolved, err)) /* a link may lead out of bounds */
        return false;
    *fd = tb_file_open_resolved(resolved);
    if (*fd < 0)
        return fail_to_read(err);
    tb_arena_defer(arena, close_file, fd);
    return true;
}

static bool stat_regular_file(int fd, struct stat *status, tb_error *err)
{
    if (fstat(fd, status) != 0)
        return fail_to_read(err);
    if (!S_ISREG(status->st_mode))
        return tb_fail(err, TB_ERR_FORBIDDEN, "it is not a regular file");
    return true;
}

int tb_resource_open(const tb_resource *resource, tb_arena *arena, const char *path, struct stat *status, tb_error *err)
{
    int *fd = TB_NEW(arena, int);
    bool opened = open_file(resource, arena, path, fd, err) && stat_regular_file(*fd, status, err);
    return opened ? *fd : -1;
}

static bool climbs(tb_arena *arena, tb_str path)
{
    tb_str decoded, piece;
    if (tb_url_decode(arena, path, TB_URL_PATH, &decoded))
        path = decoded;
    while (tb_str_next(&path, '/', &piece))
        if (tb_str_is(piece, ".."))
            return true;
    return false;
}

/* The URI's whole path is the path on disk. */
static const char *path_of(tb_arena *arena, tb_str uri, tb_error *err)
{
    tb_str rest = uri, skipped;
    tb_str_next(&rest, ':', &skipped);
    if (tb_str_skip(&rest, "//") || tb_str_starts(rest, "/"))
        tb_str_next(&rest, '/', &skipped);
    if (!tb_str_has_nul(rest) && !climbs(arena, rest))
        return tb_format(arena, "/%.*s", TB_STR_ARG(rest)).data;
    tb_error_set(err, TB_ERR_FORBIDDEN, "a path may not contain \"..\" or a NUL character");
    return NULL;
}

static bool read_capped(int fd, size_t limit, tb_buf *text, tb_error *err)
{
    while (text->len < limit + LONGEST_CHARACTER) { /* past the limit, to see whether it cuts a character */
        tb_buf_reserve(text, READ_SIZE);
        ssize_t got = tb_file_read(fd, text->data + text->len, READ_SIZE);
        if (got < 0)
            return fail_to_read(err);
        if (!got)
            break;
        text->len += (size_t)got;
    }
    if (text->len > limit) {
        text->len = tb_utf8_clip(tb_buf_str(text), limit).len;
        tb_buf_printf(text, "\n\n...[TRUNCATED BY SERVER: the file is longer than %zu bytes]...", limit);
    }
    return true;
}

bool tb_resource_read(const tb_resource *resource, tb_arena *arena, tb_str uri, tb_resource_contents *out,
                      tb_error *err)
{
    *out = (tb_resource_contents){resource->text, resource->mime_type};
    if (!resource->on_disk)
        return true;
    tb_arena scratch = {0};
    const char *path = resource->is_template ? path_of(&scratch, uri, err) : resource->path;
    struct stat status;
    int fd = path ? tb_resource_open(resource, &scratch, path, &status, err) : -1;
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    bool was_read = fd >= 0 && read_capped(fd, (size_t)resource->max_size, &text, err);
    tb_arena_release(&scratch);
    out->text = tb_buf_str(&text);
    return was_read;
}
