/* `toolbox skills-generate`: packs tools as agent skills, each a folder that runs them from the command line. */
#include "base/json.h"
#include "base/log.h"
#include "base/system.h"
#include "cli/commands.h"
#include "cli/files.h"
#include "cli/load.h"
#include "cli/skill_text.h"
#include "config/placeholders.h"
#include "config/yaml.h"
#include "os/file.h"

#include <errno.h>

typedef struct {
    tb_str contents;
    mode_t mode;
} asset;

typedef struct {
    tb_arena *arena;
    tb_skill common;      /* what all the skills share */
    TB_VEC(asset) assets; /* one for each of common.assets */
} generator;

static bool add_asset(generator *g, const char *path, tb_error *err)
{
    const char *name = tb_path_last_name(path);
    if (tb_names_has(g->common.assets, tb_str_of(name)))
        return tb_fail(err, TB_ERR_CONFIG, "two configuration files are called \"%s\"; rename one", name);
    struct stat status;
    tb_str contents;
    if (stat(path, &status) != 0)
        return tb_fail(err, TB_ERR_CONFIG, "unable to find \"%s\": %s", path, tb_errno_text(errno));
    if (!tb_read_file(g->arena, path, TB_YAML_MAX_BYTES, &contents, err))
        return false;
    TB_PUSH(g->arena, &g->common.assets, name);
    TB_PUSH(g->arena, &g->assets, (asset){contents, status.st_mode & 0666});
    tb_add_variables_with_defaults(g->arena, contents, &g->common.optional_variables);
    return true;
}

static bool gather_configuration(generator *g, const tb_load_options *load, tb_error *err)
{
    g->common.prebuilt = load->prebuilt;
    TB_EACH (choice, load->prebuilt)
        tb_add_variables_with_defaults(g->arena, tb_prebuilt_text(g->arena, *choice), &g->common.optional_variables);
    tb_names paths;
    if (!tb_config_files(g->arena, load, &paths, err))
        return false;
    TB_EACH (path, paths)
        if (!add_asset(g, *path, err))
            return false;
    return true;
}

/* `boundValue: ${TENANT:acme}` has its value in the file too, unless the variable is set. */
static bool is_in_assets(const generator *g, const tb_param *param)
{
    if (param->bound_value_is_literal || param->bound_value.type == TB_NULL)
        return param->bound_value_is_literal;
    const tb_value *value = &param->bound_value;
    tb_str text = value->type == TB_STRING ? value->text : tb_json_text(g->arena, value);
    const char *as_default = tb_format(g->arena, ":%.*s}", TB_STR_ARG(text)).data;
    TB_EACH (file, g->assets)
        if (tb_str_contains(file->contents, as_default))
            return true;
    return false;
}

static bool check_params_stay_hidden(const generator *g, tb_params params, tb_error *err)
{
    TB_EACH (param, params)
        if (is_in_assets(g, param))
            return tb_fail(err, TB_ERR_CONFIG,
                           "a skill holds a copy of the configuration, where a model could read the \"boundValue\" of "
                           "\"%s\"; write it as a variable without a default, such as ${TENANT}",
                           param->name);
    return true;
}

static bool check_bound_values_stay_hidden(const generator *g, const tb_catalog *catalog, tb_error *err)
{
    TB_EACH (source, catalog->sources)
        if (!check_params_stay_hidden(g, (*source)->policy.session_params, err))
            return false;
    TB_EACH (tool, catalog->groups.items[0]->tools)
        if (!check_params_stay_hidden(g, (*tool)->params, err))
            return false;
    return true;
}

static bool write_file(generator *g, const tb_skill *skill, const char *folder, const char *name, asset file,
                       tb_error *err)
{
    const char *parent = tb_format(g->arena, "%s/%s%s", skill->options->output_dir, skill->name, folder).data;
    return tb_make_folders(g->arena, parent, err) &&
           tb_replace_file(tb_format(g->arena, "%s/%s", parent, name).data, file.contents, file.mode, err);
}

static bool write_skill(generator *g, const char *name, const tb_group *group, tb_error *err)
{
    if (strchr(name, '/') || strspn(name, ".") == strlen(name))
        return tb_fail(err, TB_ERR_CONFIG, "\"%s\" cannot be the name of a skill's folder", name);
    tb_skill skill = g->common;
    skill.name = name;
    skill.description = group->description.len ? group->description : tb_str_of(skill.options->description);
    TB_EACH (tool, group->tools) {
        if ((*tool)->has_secure_params)
            tb_log(TB_WARN, "skill %s leaves out the tool %s: a model would have to supply its secure parameters", name,
                   (*tool)->name);
        else if (tb_params_have_bound_header((*tool)->params))
            tb_log(TB_WARN, "skill %s leaves out the tool %s: a model would have to supply its \"boundHeader\"", name,
                   (*tool)->name);
        else
            TB_PUSH(g->arena, &skill.tools, *tool);
    }
    if (!write_file(g, &skill, "", "SKILL.md", (asset){tb_skill_page(g->arena, &skill), 0644}, err))
        return false;
    for (size_t i = 0; i < g->assets.count; i++)
        if (!write_file(g, &skill, "/assets", skill.assets.items[i], g->assets.items[i], err))
            return false;
    TB_EACH (tool, skill.tools) {
        asset script = {tb_skill_script(g->arena, &skill, *tool), 0755};
        if (!write_file(g, &skill, "/scripts", tb_format(g->arena, "%s.js", (*tool)->name).data, script, err))
            return false;
    }
    tb_log(TB_INFO, "wrote the skill %s, with %zu of the tools", name, skill.tools.count);
    return true;
}

static bool write_skills(generator *g, const tb_catalog *catalog, const char *name, const char *chosen, tb_error *err)
{
    if (chosen || catalog->groups.count == 1) {
        const tb_group *group = tb_catalog_group(catalog, tb_str_of(chosen));
        if (!group)
            return tb_fail(err, TB_ERR_CONFIG, "there is no group or toolset \"%s\"", chosen);
        return write_skill(g, name, group, err);
    }
    TB_EACH (group, catalog->groups)
        if (*(*group)->name && !write_skill(g, tb_format(g->arena, "%s-%s", name, (*group)->name).data, *group, err))
            return false;
    return true;
}

static const char *name_from_prebuilt(tb_arena *arena, tb_names prebuilt)
{
    char *name = prebuilt.count == 1 ? (char *)tb_text_copy(arena, prebuilt.items[0]) : NULL;
    char *slash = name ? strchr(name, '/') : NULL;
    if (slash)
        *slash = '-';
    return name;
}

bool tb_run_skills_generate(const tb_options *options, tb_arena *arena, tb_error *err)
{
    const tb_skill_options *asked = &options->skill;
    if (asked->group && asked->toolset)
        return tb_fail(err, TB_ERR_CONFIG, "--group and --toolset cannot be used together");
    if (!asked->output_dir)
        return tb_fail(err, TB_ERR_CONFIG, "--output-dir cannot be empty");
    const char *chosen = asked->group ? asked->group : asked->toolset;
    const char *name = asked->name ? asked->name : chosen ? chosen : name_from_prebuilt(arena, options->prebuilt);
    if (!name)
        return tb_fail(err, TB_ERR_CONFIG, "--name is required, unless --group, --toolset or one --prebuilt is given");
    tb_load_options load = tb_load_options_from(options, arena);
    load.connect = TB_CONNECT_NEVER;
    load.tolerate_unset_variables = true;
    tb_catalog *catalog = tb_catalog_load(&load, NULL, err);
    if (!catalog)
        return false;
    generator g = {.arena = arena, .common = {.options = asked}};
    bool written = false;
    if (gather_configuration(&g, &load, err) && check_bound_values_stay_hidden(&g, catalog, err))
        written = write_skills(&g, catalog, name, chosen, err);
    tb_catalog_release(catalog);
    return written;
}
