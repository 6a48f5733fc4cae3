/* `toolbox migrate`: rewrites files of the nested format as flat ones. */
#include "base/log.h"
#include "base/system.h"
#include "catalog/definition.h"
#include "cli/commands.h"
#include "cli/files.h"
#include "cli/load.h"
#include "config/yaml_write.h"
#include "os/file.h"

#include <errno.h>
#include <stdlib.h>

typedef struct {
    tb_definitions definitions;
    bool is_outdated;
} contents;

static bool read_contents(tb_arena *arena, const char *path, tb_str text, contents *out, tb_error *err)
{
    tb_faults faults = {.arena = arena};
    tb_documents documents = {0};
    tb_yaml_parse(arena, path, text, TB_VARIABLES_IGNORED, &faults, &documents);
    TB_EACH (document, documents) {
        out->is_outdated |= tb_document_is_nested(*document);
        tb_definitions_add(arena, *document, &faults, &out->definitions);
    }
    TB_EACH (definition, out->definitions) {
        if (definition->kind != TB_KIND_TOOLSET)
            continue;
        out->is_outdated = true;
        const tb_node *description = tb_node_get(definition->fields, "description");
        if (description)
            tb_faults_add(&faults, TB_FAULT_WARNING, description->at, "a toolset's \"description\" is dropped");
        definition->kind = TB_KIND_GROUP;
        definition->fields = tb_node_without(arena, definition->fields, "description");
    }
    return tb_faults_conclude(&faults, err);
}

static void write_opening_comment(tb_buf *out, tb_str text)
{
    tb_str_skip(&text, "\xef\xbb\xbf");
    for (tb_str line; text.len && tb_str_next(&text, '\n', &line);) {
        line = tb_str_trim(line);
        if (line.len && line.data[0] != '#')
            break;
        tb_buf_printf(out, "%.*s\n", TB_STR_ARG(line));
    }
}

static void write_definition(tb_buf *out, const tb_definition *definition)
{
    tb_node name_key = {.plain = true, .text = TB_STR("name")}, flat = {.kind = TB_NODE_MAP, .entries = {0}};
    TB_PUSH(out->arena, &flat.entries, (tb_entry){&name_key, definition->name});
    tb_buf_printf(out, "kind: %s\n", tb_kind_names[definition->kind]);
    tb_yaml_write_map(out, tb_node_overlay(out->arena, &flat, definition->fields));
}

static tb_str flat_text(tb_arena *arena, tb_str original, tb_definitions definitions)
{
    tb_buf out = tb_buf_new(arena, TB_NO_LIMIT);
    write_opening_comment(&out, original);
    TB_EACH (definition, definitions) {
        tb_buf_add_text(&out, definition == definitions.items ? "" : "---\n");
        write_definition(&out, definition);
    }
    return tb_buf_str(&out);
}

static bool reads_back(tb_arena *arena, const char *path, tb_str text, tb_definitions expected)
{
    contents found = {0};
    bool same = text.len <= TB_YAML_MAX_BYTES &&
                read_contents(arena, path, text, &found, &(tb_error){.arena = arena}) &&
                found.definitions.count == expected.count;
    for (size_t i = 0; same && i < expected.count; i++)
        same = tb_str_equal(tb_node_fingerprint(arena, found.definitions.items[i].fields),
                            tb_node_fingerprint(arena, expected.items[i].fields));
    return same;
}

/* A link stays a link, and neither file becomes more readable than the original. */
static bool save(tb_arena *arena, const char *path, tb_str original, tb_str converted, tb_error *err)
{
    char target[TB_PATH_SIZE];
    struct stat status;
    if (!tb_path_resolve(path, target) || stat(target, &status) != 0)
        return tb_fail(err, TB_ERR_CONFIG, "unable to find \"%s\": %s", path, tb_errno_text(errno));
    if (!S_ISREG(status.st_mode))
        return tb_fail(err, TB_ERR_CONFIG, "\"%s\" is not a regular file; use --dry-run", path);
    const char *backup = tb_format(arena, "%s.bak", path).data;
    mode_t mode = status.st_mode & 0777;
    if (!tb_replace_file(backup, original, mode, err) || !tb_replace_file(target, converted, mode, err))
        return false;
    tb_log(TB_INFO, "migrated %s; the old file is %s", path, backup);
    return true;
}

static bool migrate_file(tb_arena *arena, const char *path, bool dry_run, tb_buf *printed, tb_error *err)
{
    tb_str original;
    contents old = {0};
    if (!tb_read_file(arena, path, TB_YAML_MAX_BYTES, &original, err) ||
        !read_contents(arena, path, original, &old, err))
        return false;
    if (!old.is_outdated) {
        tb_log(dry_run ? TB_DEBUG : TB_INFO, "%s needs no change", path);
        return true;
    }
    tb_str converted = flat_text(arena, original, old.definitions);
    if (!reads_back(arena, path, converted, old.definitions))
        return tb_fail(err, TB_ERR_CONFIG, "\"%s\" would not read the same in the flat format, so it is left alone",
                       path);
    if (!dry_run)
        return save(arena, path, original, converted, err);
    tb_buf_printf(printed, "%s%s", printed->len ? "---\n" : "", converted.data);
    return true;
}

bool tb_run_migrate(const tb_options *options, tb_arena *arena, tb_error *err)
{
    tb_load_options load = tb_load_options_from(options, arena);
    if (!load.files.count && !load.folder)
        return tb_fail(err, TB_ERR_CONFIG, "a prebuilt set cannot be migrated; name files with --config");
    tb_names paths;
    if (!tb_config_files(arena, &load, &paths, err))
        return false;
    tb_buf printed = tb_buf_new(arena, TB_NO_LIMIT), failures = tb_buf_new(arena, TB_NO_LIMIT);
    TB_EACH (path, paths) {
        tb_error failure = {.arena = arena};
        if (!migrate_file(arena, *path, options->dry_run, &printed, &failure))
            tb_buf_printf(&failures, "%s%s", failures.len ? "\n" : "", failure.message.data);
    }
    if (!tb_print(tb_buf_str(&printed), err))
        return false;
    if (failures.len)
        return tb_fail(err, TB_ERR_CONFIG, "%s", tb_buf_str(&failures).data);
    return true;
}
