#include "cli/commands.h"

#include "base/system.h"

#include <errno.h>
#include <unistd.h>

const tb_command tb_commands[] = {
    {
        .name = "",
        .summary = "Serve the tools in tools.yaml to MCP clients",
        .example = "toolbox --database postgres://agent@localhost/shop --stdio\n"
                   "toolbox --config shop.yaml --port 8080\n"
                   "SQLITE_DATABASE=shop.db toolbox --prebuilt sqlite --stdio",
        .flag_sets =
            TB_FLAGS_DATABASE | TB_FLAGS_FILES | TB_FLAGS_ROOT | TB_FLAGS_SERVER | TB_FLAGS_CALLS | TB_FLAGS_COMMON,
        .run = tb_run_default,
    },
    {
        .name = "init",
        .usage = "[URL]",
        .summary = "Write a tools.yaml for a database",
        .example = "toolbox init postgres://agent@localhost/shop\n"
                   "toolbox init sqlite:shop.db --tenant-column customer_id",
        .max_arguments = 1,
        .flag_sets = TB_FLAGS_INIT | TB_FLAGS_COMMON,
        .run = tb_run_init,
    },
    {
        .name = "invoke",
        .usage = "TOOL [JSON]",
        .summary = "Run one tool and print its result",
        .example = "toolbox invoke search_products '{\"text\": \"tea\"}' --format table",
        .min_arguments = 1,
        .max_arguments = 2,
        .flag_sets = TB_FLAGS_INVOKE | TB_FLAGS_DATABASE | TB_FLAGS_FILES | TB_FLAGS_CALLS | TB_FLAGS_COMMON,
        .run = tb_run_invoke,
    },
    {
        .name = "serve",
        .summary = "Serve with no configuration, and so with no tools",
        .example = "toolbox serve --port 8080",
        .flag_sets = TB_FLAGS_SERVER | TB_FLAGS_COMMON,
        .run = tb_run_serve,
    },
    {
        .name = "validate",
        .summary = "Report every fault of a configuration, and its risks",
        .example = "toolbox validate --config shop.yaml\n"
                   "toolbox validate --config-folder tools --connect\n"
                   "toolbox validate --strict --allow-unset",
        .flag_sets = TB_FLAGS_VALIDATE | TB_FLAGS_FILES | TB_FLAGS_COMMON,
        .run = tb_run_validate,
    },
    {
        .name = "test",
        .usage = "FILE...",
        .summary = "Run calls from a file, and check their rows or refusals",
        .example = "toolbox test tenants.yaml --config shop.yaml",
        .min_arguments = 1,
        .max_arguments = SIZE_MAX,
        .flag_sets = TB_FLAGS_FILES | TB_FLAGS_CALLS | TB_FLAGS_COMMON,
        .run = tb_run_test,
    },
    {
        .name = "schema",
        .summary = "Print the JSON Schema of a configuration, for editors",
        .example = "toolbox schema > toolbox.schema.json",
        .flag_sets = TB_FLAGS_COMMON,
        .run = tb_run_schema,
    },
    {
        .name = "migrate",
        .summary = "Rewrite files of the nested format as flat ones, keeping each old one as FILE.bak",
        .example = "toolbox migrate --config tools.yaml --dry-run",
        .flag_sets = TB_FLAGS_MIGRATE | TB_FLAGS_FILES | TB_FLAGS_COMMON,
        .run = tb_run_migrate,
    },
    {
        .name = "skills-generate",
        .summary = "Pack tools as agent skills",
        .example = "toolbox skills-generate --config shop.yaml --name shop --description 'Look up orders.'",
        .flag_sets = TB_FLAGS_SKILLS | TB_FLAGS_FILES | TB_FLAGS_COMMON,
        .run = tb_run_skills_generate,
    },
    {
        .name = "completion",
        .usage = "bash|zsh|fish|powershell",
        .summary = "Print a shell's script for completing commands and flags",
        .example = "source <(toolbox completion bash)\n"
                   "toolbox completion fish > ~/.config/fish/completions/toolbox.fish",
        .max_arguments = 1,
        .choices = TB_WORDS("bash", "zsh", "fish", "powershell"),
        .flag_sets = TB_FLAGS_COMPLETION | TB_FLAGS_COMMON,
        .run = tb_run_completion,
    },
    {
        .name = "help",
        .usage = "[COMMAND]",
        .summary = "Describe a command",
        .example = "toolbox help invoke",
        .max_arguments = 2,
        .flag_sets = TB_FLAGS_COMMON,
        .run = tb_run_help,
    },
    {
        .name = "__complete",
        .usage = "-- WORD... =START",
        .summary = "Print the words that can follow, for the completion scripts",
        .example = "toolbox __complete -- invoke =--con",
        .min_arguments = 1,
        .max_arguments = SIZE_MAX,
        .flag_sets = TB_FLAGS_COMPLETION | TB_FLAGS_COMMON,
        .run = tb_run_complete,
    },
    {
        .name = "__man",
        .summary = "Print the manual page",
        .example = "toolbox __man > toolbox.1",
        .flag_sets = TB_FLAGS_COMMON,
        .run = tb_run_man_page,
    },
    {0},
};

const tb_command *tb_command_named(const char *name)
{
    for (const tb_command *command = tb_commands; command->name; command++)
        if (strcmp(command->name, name) == 0)
            return command;
    return NULL;
}

bool tb_print(tb_str text, tb_error *err)
{
    if (!tb_write_all(STDOUT_FILENO, text))
        return tb_fail(err, TB_ERR_INTERNAL, "cannot write to standard output: %s", tb_errno_text(errno));
    return true;
}
