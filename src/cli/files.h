/* Files that commands write. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* Afterwards `path` holds either all of `contents` or what it held before, even if the machine fails. */
bool tb_replace_file(const char *path, tb_str contents, mode_t mode, tb_error *err);

/* As `mkdir -p`. */
bool tb_make_folders(tb_arena *arena, const char *path, tb_error *err);
