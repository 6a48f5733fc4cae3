/* Files built into the executable, under their paths in the source tree: prebuilt/ and ui/. */
#pragma once

#include "base/str.h"

typedef struct {
    const char *path;
    tb_str contents;
} tb_embedded_file;

extern const tb_embedded_file tb_embedded_files[]; /* sorted by path; the last has none */

/* A line "TYPE PATH" for each tool type in prebuilt/types, so that no other file has to be read to find one. */
extern const char tb_embedded_type_index[];

tb_str tb_embedded(const char *path); /* absent if there is no such file */
