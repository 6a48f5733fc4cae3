/* Finds the configuration's files, on disk and built in, and reads their definitions. */
#include "base/embedded.h"
#include "base/system.h"
#include "catalog/loader.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

static bool list_folder(tb_arena *arena, const char *folder, tb_names *files, tb_error *err)
{
    DIR *dir = opendir(folder);
    if (!dir)
        return tb_fail(err, TB_ERR_CONFIG, "unable to read the folder \"%s\": %s", folder, tb_errno_text(errno));
    const char *slash = tb_str_ends(tb_str_of(folder), "/") ? "" : "/";
    for (struct dirent *entry; (entry = readdir(dir));) {
        tb_str path = tb_format(arena, "%s%s%s", folder, slash, entry->d_name);
        struct stat status;
        bool is_yaml = tb_str_ends(path, ".yaml") || tb_str_ends(path, ".yml");
        if (is_yaml && !(stat(path.data, &status) == 0 && S_ISDIR(status.st_mode)))
            TB_PUSH(arena, files, path.data);
    }
    closedir(dir);
    tb_names_sort(files);
    if (!files->count)
        return tb_fail(err, TB_ERR_CONFIG, "no YAML files found in the folder \"%s\"", folder);
    return true;
}

bool tb_config_files(tb_arena *arena, const tb_load_options *options, tb_names *files, tb_error *err)
{
    *files = options->folder ? (tb_names){0} : options->files;
    if (!options->folder)
        return true;
    return list_folder(arena, options->folder, files, err);
}

tb_names tb_prebuilt_sets(tb_arena *arena)
{
    tb_names sets = {0};
    for (const tb_embedded_file *file = tb_embedded_files; file->path; file++) {
        tb_str name = tb_str_of(file->path);
        if (tb_str_skip(&name, "prebuilt/") && tb_str_ends(name, ".yaml") && !tb_str_contains(name, "/"))
            TB_PUSH(arena, &sets, tb_str_copy(arena, tb_str_slice(name, 0, name.len - strlen(".yaml"))).data);
    }
    return sets;
}

static const char *prebuilt_path(tb_arena *arena, const char *choice)
{
    return tb_format(arena, "prebuilt/%.*s.yaml", (int)strcspn(choice, "/"), choice).data;
}

/* Sets share their tools: a line "#include NAME" stands for the file of that name in prebuilt/parts. */
tb_str tb_prebuilt_text(tb_arena *arena, const char *choice)
{
    tb_str rest = tb_embedded(prebuilt_path(arena, choice)), line;
    if (!rest.data)
        return rest;
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    while (tb_str_next(&rest, '\n', &line)) {
        if (tb_str_skip(&line, "#include "))
            line = tb_embedded(tb_format(arena, "prebuilt/parts/%.*s", TB_STR_ARG(tb_str_trim(line))).data);
        tb_buf_add(&text, line);
        tb_buf_add_char(&text, '\n');
    }
    return tb_buf_str(&text);
}

/* Each reading has its own copy of the name, so the pointer tells two readings of one file apart. A text without a
 * name is the options' own. */
static bool read_text(tb_loader *loader, const char *name, tb_str text, tb_definitions *definitions)
{
    tb_arena *scratch = &loader->scratch;
    tb_variables variables = loader->options->tolerate_unset_variables ? TB_VARIABLES_OPTIONAL : TB_VARIABLES_REQUIRED;
    if (!name)
        variables = TB_VARIABLES_IGNORED;
    tb_documents documents = {0};
    if (!tb_yaml_parse(scratch, tb_text_copy(scratch, name), text, variables, loader->faults, &documents))
        return false;
    TB_EACH (document, documents)
        tb_definitions_add(scratch, *document, loader->faults, definitions);
    return true;
}

static bool refuse(tb_loader *loader, tb_str message)
{
    tb_faults_add(loader->faults, TB_FAULT_ERROR, (tb_position){0}, "%s", message.data);
    return false;
}

static bool read_file(tb_loader *loader, const char *path, tb_definitions *definitions)
{
    tb_error err = {.arena = &loader->scratch};
    tb_str text;
    if (tb_read_file(&loader->scratch, path, TB_YAML_MAX_BYTES, &text, &err))
        return read_text(loader, path, text, definitions);
    const char *advice = loader->options->advice;
    return refuse(loader, advice ? tb_format(&loader->scratch, "%s; %s", err.message.data, advice) : err.message);
}

static bool is_group(const tb_definition *definition)
{
    return definition->kind == TB_KIND_GROUP || definition->kind == TB_KIND_TOOLSET;
}

static bool lists_tool(const tb_definition *toolset, tb_str name)
{
    const tb_node *tools = tb_node_get(toolset->fields, "tools");
    for (size_t i = 0; tools && i < tools->items.count; i++)
        if (tb_str_equal(tb_node_text(tools->items.items[i]), name))
            return true;
    return false;
}

static bool keep_toolset(tb_loader *loader, tb_definitions set, tb_str wanted, tb_definitions *definitions)
{
    tb_arena *scratch = &loader->scratch;
    const tb_definition *toolset = NULL;
    tb_names names = {0};
    TB_EACH (definition, set) {
        if (!is_group(definition))
            continue;
        TB_PUSH(scratch, &names, definition->name->text.data);
        if (tb_str_equal(definition->name->text, wanted))
            toolset = definition;
    }
    if (!toolset)
        return refuse(loader,
                      tb_format(scratch, "the prebuilt set has no toolset \"%.*s\"; it has %s", TB_STR_ARG(wanted),
                                names.count ? tb_names_join(scratch, names, " and ") : "none"));
    TB_EACH (definition, set) {
        bool is_other_tool = definition->kind == TB_KIND_TOOL && !lists_tool(toolset, definition->name->text);
        if (definition == toolset || !(is_group(definition) || is_other_tool))
            TB_PUSH(scratch, definitions, *definition);
    }
    return true;
}

static bool read_prebuilt(tb_loader *loader, const char *choice, tb_definitions *definitions)
{
    tb_arena *scratch = &loader->scratch;
    tb_str toolset = tb_str_of(choice), name;
    tb_str_next(&toolset, '/', &name);
    const char *path = prebuilt_path(scratch, choice);
    tb_str text = tb_prebuilt_text(scratch, choice);
    if (!text.data)
        return refuse(loader, tb_format(scratch, "there is no prebuilt set \"%.*s\"; the sets are %s", TB_STR_ARG(name),
                                        tb_names_join(scratch, tb_prebuilt_sets(scratch), " and ")));
    if (!toolset.len)
        return read_text(loader, path, text, definitions);
    tb_definitions set = {0};
    return read_text(loader, path, text, &set) && keep_toolset(loader, set, toolset, definitions);
}

bool tb_loader_read_files(tb_loader *loader, tb_definitions *definitions)
{
    tb_error err = {.arena = &loader->scratch};
    tb_names files;
    if (!tb_config_files(&loader->scratch, loader->options, &files, &err))
        return refuse(loader, err.message);
    bool complete = true;
    if (loader->options->text.data)
        complete = read_text(loader, NULL, loader->options->text, definitions);
    TB_EACH (choice, loader->options->prebuilt)
        complete &= read_prebuilt(loader, *choice, definitions);
    TB_EACH (path, files)
        complete &= read_file(loader, *path, definitions);
    return complete;
}
