/* The rest of what the program takes from POSIX and MinGW lacks. os/libc.h includes this. */
#pragma once

#include <fcntl.h>
#include <stddef.h>

#define O_CLOEXEC _O_NOINHERIT

#define memmem tb_memmem
#define strndup tb_strndup
#define setenv tb_setenv
void *tb_memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size);
char *tb_strndup(const char *text, size_t most);
int tb_setenv(const char *name, const char *value, int overwrite);
