/* Files on the server's machine that a model names. A path is judged by where it really leads, links followed. */
#pragma once

#include "base/error.h"
#include "os/file.h"

/* Gives the real path of a file, which need not exist yet. It has to be within one of `roots`, unless there is none,
 * and within `folder`, unless that is NULL. The functions below read and write through no link that appears in it
 * later. */
bool tb_local_path(tb_str path, tb_names roots, const char *folder, char real[TB_PATH_SIZE], tb_error *err);

/* Opens a regular file by its real path, until the arena is released. -1 on failure. */
int tb_local_open(tb_arena *arena, const char *real, tb_error *err);

/* A file in the making. It takes its place only when it is whole, and is otherwise removed with its arena. */
typedef struct tb_local_draft tb_local_draft;

tb_local_draft *tb_local_draft_new(tb_arena *arena, const char *real, bool overwrites, tb_error *err);
bool tb_local_draft_add(tb_local_draft *draft, tb_str bytes, tb_error *err);
bool tb_local_draft_finish(tb_local_draft *draft, tb_error *err);
