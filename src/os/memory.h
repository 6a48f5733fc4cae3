/* How much memory the process may use, and how the allocator treats what is freed. */
#pragma once

#include <stddef.h>

/* `ulimit -v` or `ulimit -d`, whichever is lower, or else SIZE_MAX. These count what is mapped, used or not. */
size_t tb_memory_mapping_limit(void);

/* The lowest of that, the container's limit and the machine's memory. */
size_t tb_memory_limit(void);

/* Before any thread starts. */
void tb_memory_prepare(void);

/* Returns freed memory to the system. It takes milliseconds, so call it after a peak. */
void tb_memory_give_back(void);

/* Says so on standard error, without allocating, and aborts. */
_Noreturn void tb_memory_exhausted(void);
