/* The commands. Each is a row of tb_commands, and a function in a file of its own. */
#pragma once

#include "cli/options.h"

/* The sets that flags come in, in the order that help shows them. */
typedef enum {
    TB_FLAGS_INVOKE = 1 << 0,
    TB_FLAGS_MIGRATE = 1 << 1,
    TB_FLAGS_SKILLS = 1 << 2,
    TB_FLAGS_VALIDATE = 1 << 3,
    TB_FLAGS_COMPLETION = 1 << 4,
    TB_FLAGS_INIT = 1 << 5,
    TB_FLAGS_DATABASE = 1 << 6,
    TB_FLAGS_FILES = 1 << 7,
    TB_FLAGS_ROOT = 1 << 8,
    TB_FLAGS_SERVER = 1 << 9,
    TB_FLAGS_CALLS = 1 << 10,
    TB_FLAGS_COMMON = 1 << 11,
} tb_flag_set;

/* The log is set up by then, and the arena lasts until the exit. False makes the exit status 1, after
 * "Error: " and the message; a command that has said all there is to say leaves `err` unset. */
typedef bool tb_command_run(const tb_options *options, tb_arena *arena, tb_error *err);

typedef struct tb_command {
    const char *name;  /* "" for the default command. One that starts with "__" is hidden */
    const char *usage; /* its arguments, or NULL */
    const char *summary, *example;
    size_t min_arguments, max_arguments;
    const char *const *choices; /* for completing its argument; may be NULL */
    unsigned flag_sets;
    tb_command_run *run;
} tb_command;

extern const tb_command tb_commands[]; /* the default command is the first; the last has no name */

const tb_command *tb_command_named(const char *name); /* NULL if there is none */

static inline bool tb_command_is_listed(const tb_command *command)
{
    return command->name[0] && command->name[0] != '_';
}

tb_command_run tb_run_default, tb_run_serve, tb_run_invoke;
tb_command_run tb_run_init, tb_run_migrate, tb_run_skills_generate, tb_run_validate, tb_run_test, tb_run_schema;
tb_command_run tb_run_help, tb_run_man_page, tb_run_completion, tb_run_complete;

/* Writes to stdout, and fails if that does. */
bool tb_print(tb_str text, tb_error *err);
