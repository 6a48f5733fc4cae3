/* From the command line's options to those of the loader. */
#pragma once

#include "catalog/load.h"
#include "cli/options.h"

/* With no file, folder or prebuilt set named, the file is ./tools.yaml. */
tb_load_options tb_load_options_from(const tb_options *options, tb_arena *arena);

/* The same for a command that takes --database. TOOLBOX_DATABASE counts only if no flag names a configuration. */
bool tb_load_options_with_database(const tb_options *options, tb_arena *arena, tb_load_options *load, tb_error *err);
