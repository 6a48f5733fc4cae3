#include "cli/load.h"

#include "base/log.h"
#include "catalog/source_url.h"
#include "cli/starter.h"
#include "os/file.h"

#include <stdlib.h>

static bool names_configuration(const tb_options *options)
{
    return options->config || options->configs.count || options->config_folder || options->prebuilt.count;
}

tb_load_options tb_load_options_from(const tb_options *options, tb_arena *arena)
{
    tb_load_options load = {
        .files = options->configs,
        .folder = options->config_folder,
        .prebuilt = options->prebuilt,
        .ignore_unknown_tools = options->ignore_unknown_tools,
        .state_source = options->state_source,
        .connect = options->defer_source_connect ? TB_CONNECT_DEFERRED : TB_CONNECT_NOW,
        .defaults = {.sql_commenter = options->sql_commenter,
                     .result_format = (tb_result_format)options->result_format,
                     .max_result_bytes = (size_t)options->max_result_bytes},
    };
    if (options->config) {
        TB_PUSH(arena, &load.files, options->config);
    } else if (!names_configuration(options)) {
        TB_PUSH(arena, &load.files, "tools.yaml");
        load.advice = "name another file with --config, or a built-in set of tools with --prebuilt (see --help)";
    }
    return load;
}

static const char *database_of(const tb_options *options)
{
    const char *variable = getenv("TOOLBOX_DATABASE");
    if (options->database || names_configuration(options) || !variable || !*variable)
        return options->database;
    if (access("tools.yaml", F_OK) == 0)
        tb_log(TB_WARN, "TOOLBOX_DATABASE is set, so tools.yaml and its guards are not used; pass --config tools.yaml "
                        "to use them");
    return variable;
}

bool tb_load_options_with_database(const tb_options *options, tb_arena *arena, tb_load_options *load, tb_error *err)
{
    *load = tb_load_options_from(options, arena);
    tb_starter starter = {.url = tb_str_of(database_of(options)), .write_mode = options->write_mode};
    if (!starter.url.data) {
        if (options->write_mode)
            return tb_fail(err, TB_ERR_CONFIG,
                           "--write-mode needs --database; in a file, set \"writeMode\" on the source");
        if (load->advice)
            load->advice = "name another file with --config, or a built-in set of tools with --prebuilt, or give a "
                           "database's URL with --database (see --help)";
        return true;
    }
    if (options->write_mode && tb_words_index(tb_starter_write_modes, tb_str_of(options->write_mode)) < 0)
        return tb_fail(err, TB_ERR_CONFIG, "--write-mode must be %s",
                       tb_names_join(arena, tb_names_of(arena, tb_starter_write_modes), " or "));
    starter.engine = tb_engine_of_url(arena, starter.url, err);
    if (!starter.engine)
        return false;
    if (!(starter.engine->enforces & TB_ENFORCES_BLOCKED) && !tb_str_is(tb_str_of(starter.write_mode), "allowed"))
        return tb_fail(err, TB_ERR_CONFIG,
                       "SQL on %s cannot be held to reading; use a read-only user, and pass --write-mode allowed",
                       starter.engine->type);
    load->text = tb_starter_text(arena, &starter);
    if (!names_configuration(options))
        load->files.count = 0;
    return true;
}
