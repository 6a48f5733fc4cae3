#include "cli/skill_text.h"

#include "base/json.h"
#include "config/yaml_write.h"

static const char usage[] = "## Usage\n\n"
                            "Each script runs one tool with Node.js and prints the result as JSON. "
                            "Its one argument is a JSON object of the tool's parameters.\n\n"
                            "```sh\n"
                            "node <skill_dir>/scripts/<tool>.js '{\"<parameter>\": \"<value>\"}'\n"
                            "```\n\n";

/* It follows the constants of tb_skill_script. Hosts pass a plugin's unset options as empty variables. */
static const char script_body[] =
    "\n"
    "const { spawnSync } = require('child_process');\n"
    "const fs = require('fs');\n"
    "const path = require('path');\n"
    "\n"
    "const env = { ...process.env };\n"
    "const extensionFolder = path.join(__dirname, '..', '..', '..');\n"
    "let agent = 'skills';\n"
    "if (env.GEMINI_CLI === '1') {\n"
    "  agent = 'skills-geminicli';\n"
    "  env.PATH = extensionFolder + path.delimiter + env.PATH;\n"
    "  const settings = path.join(extensionFolder, '.env');\n"
    "  const text = fs.existsSync(settings) ? fs.readFileSync(settings, 'utf8') : '';\n"
    "  for (const [, name, , value] of text.matchAll(/^[ \\t]*(\\w+)[ \\t]*=[ \\t]*(['\"]?)(.*?)\\2[ \\t]*$/gm)) {\n"
    "    if (!(name in env)) env[name] = value;\n"
    "  }\n"
    "} else if (env.CLAUDECODE === '1') {\n"
    "  agent = 'skills-claudecode';\n"
    "  for (const [name, value] of Object.entries(process.env)) {\n"
    "    const option = /^CLAUDE_PLUGIN_OPTION_(.+)/.exec(name);\n"
    "    if (option) env[option[1]] = value;\n"
    "  }\n"
    "} else if (env.CODEX_CI === '1') {\n"
    "  agent = 'skills-codex';\n"
    "}\n"
    "for (const name of variablesWithDefaults) {\n"
    "  if (env[name] === '') delete env[name];\n"
    "}\n"
    "\n"
    "const files = assets.map((name) => path.join(__dirname, '..', 'assets', name));\n"
    "const words = [\n"
    "  ...command.slice(1), 'invoke', '--log-level', 'error', '--user-agent-metadata', agent,\n"
    "  ...files.flatMap((file) => ['--configs', `\"${file.replaceAll('\"', '\"\"')}\"`]),\n"
    "  ...prebuilt.flatMap((set) => ['--prebuilt', set]),\n"
    "  '--', tool, ...process.argv.slice(2, 3),\n"
    "];\n"
    "const result = spawnSync(command[0], words, { env, stdio: 'inherit' });\n"
    "if (result.error) console.error(`cannot run ${command[0]}: ${result.error.message}`);\n"
    "process.exitCode = result.status ?? 1;\n";

static void add_cell(tb_buf *out, tb_str text)
{
    text = tb_str_trim(text);
    tb_buf_add_char(out, ' ');
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] == '|')
            tb_buf_add_char(out, '\\');
        tb_buf_add_char(out, (char)(tb_is_space(text.data[i]) ? ' ' : text.data[i]));
    }
    tb_buf_add_text(out, " |");
}

static void add_parameters(tb_buf *out, tb_params params)
{
    const char *heading = "#### Parameters\n\n| Name | Type | Description | Required | Default |\n"
                          "| :--- | :--- | :--- | :--- | :--- |\n";
    TB_EACH (param, params) {
        if (param->value_from || tb_param_is_bound(param))
            continue;
        tb_buf_printf(out, "%s|", heading);
        heading = "";
        add_cell(out, tb_str_of(param->name));
        add_cell(out, tb_str_of(tb_param_type_name(param->type)));
        add_cell(out, tb_str_of(param->description));
        add_cell(out, tb_param_is_required(param) ? TB_STR("Yes") : TB_STR("No"));
        bool has_default = param->fallback.type != TB_NULL;
        add_cell(out, has_default ? tb_format(out->arena, "`%s`", tb_json_text(out->arena, &param->fallback).data)
                                  : TB_STR(""));
        tb_buf_add_char(out, '\n');
    }
    tb_buf_add_text(out, *heading ? "" : "\n");
}

/* Quotes only what would not read back as the same text. */
static void add_front_matter(tb_buf *out, const char *key, tb_str text)
{
    text = tb_str_trim(text);
    bool plain = text.len && tb_is_letter(text.data[0]) &&
                 tb_node_scalar(&(tb_node){.plain = true, .text = text}).type == TB_STRING;
    for (size_t i = 0; i < text.len; i++)
        plain &= text.data[i] >= ' ' && text.data[i] <= '~' && text.data[i] != ':' && text.data[i] != '#';
    tb_buf_printf(out, "%s: ", key);
    if (plain)
        tb_buf_add(out, text);
    else
        tb_yaml_write_quoted(out, text);
    tb_buf_add_char(out, '\n');
}

tb_str tb_skill_page(tb_arena *arena, const tb_skill *skill)
{
    tb_buf out = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&out, "---\n");
    add_front_matter(&out, "name", tb_str_of(skill->name));
    add_front_matter(&out, "description", skill->description);
    tb_buf_printf(&out, "---\n\n%s", usage);
    if (skill->options->additional_notes)
        tb_buf_printf(&out, "%s\n\n", skill->options->additional_notes);
    tb_buf_add_text(&out, "## Scripts\n\n");
    TB_EACH (tool, skill->tools) {
        tb_str description = tb_str_trim((*tool)->description);
        tb_buf_printf(&out, "### %s\n\n%.*s\n\n", (*tool)->name, TB_STR_ARG(description));
        add_parameters(&out, (*tool)->params);
    }
    out.len--; /* the last blank line */
    return tb_buf_str(&out);
}

static void add_constant(tb_buf *out, const char *name, tb_names words)
{
    tb_buf_printf(out, "const %s = ", name);
    tb_json_write_names(out, words);
    tb_buf_add_text(out, ";\n");
}

tb_str tb_skill_script(tb_arena *arena, const tb_skill *skill, const tb_tool *tool)
{
    const tb_skill_options *options = skill->options;
    tb_buf out = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&out, "#!/usr/bin/env node\n\n");
    if (options->license_header)
        tb_buf_printf(&out, "%s\n\n", options->license_header);
    tb_json_writef(&out, "const tool = %s;\n", tool->name);
    const char *package =
        tb_format(arena, "@toolbox-sdk/server@%s", options->toolbox_version ? options->toolbox_version : "latest").data;
    bool through_npx = options->invocation_mode == TB_SCRIPTS_RUN_NPX;
    add_constant(&out, "command",
                 tb_names_of(arena, through_npx ? TB_WORDS("npx", "--yes", package) : TB_WORDS("toolbox")));
    add_constant(&out, "assets", skill->assets);
    add_constant(&out, "prebuilt", skill->prebuilt);
    add_constant(&out, "variablesWithDefaults", skill->optional_variables);
    tb_buf_add_text(&out, script_body);
    return tb_buf_str(&out);
}
