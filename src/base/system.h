/* What the operating system provides: files, threads, randomness and shared libraries. */
#pragma once

#include "base/error.h"
#include "base/library.h"
#include "os/process.h"
#include "os/random.h"
#include "os/thread.h"

/* The whole file, ended by a NUL. A longer one than `limit` is an error, a TB_ERR_CONFIG. */
bool tb_read_file(tb_arena *arena, const char *path, size_t limit, tb_str *contents, tb_error *err);

/* Blocks until all is written. On failure errno says why. */
bool tb_write_all(int fd, tb_str bytes);

const char *tb_random_uuid(tb_arena *arena);
