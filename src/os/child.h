/* Running another program, without a shell. */
#pragma once

#include <stdbool.h>

typedef struct {
    int id;
    int output; /* its stdout and stderr together, for tb_poll and read */
} tb_child;

/* `words` ends with NULL, and the first is looked for on the PATH. Its input is empty. On failure errno says why.
 * On Windows that is always ENOSYS: programs there are often scripts of cmd.exe, which reads arguments as commands. */
bool tb_child_start(tb_child *child, const char *const *words);

/* Waits for its end, after killing it and its own children if `kills`. True if its status was 0. */
bool tb_child_finish(tb_child *child, bool kills);
