#include "cli/load.h"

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
    } else if (!(load.files.count || load.folder || load.prebuilt.count)) {
        TB_PUSH(arena, &load.files, "tools.yaml");
        load.advice = "name another file with --config, or a built-in set of tools with --prebuilt (see --help)";
    }
    return load;
}
