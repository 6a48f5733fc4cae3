#undef _GNU_SOURCE      /* for POSIX's strerror_r, which every system but Windows has */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "os/libc.h"

#ifndef TB_OS_LINUX
void *tb_memrchr(const void *bytes, int wanted, size_t size)
{
    const unsigned char *start = bytes;
    while (size--)
        if (start[size] == (unsigned char)wanted)
            return (void *)(start + size);
    return NULL;
}

void *tb_mempcpy(void *to, const void *from, size_t size)
{
    return (char *)memcpy(to, from, size) + size;
}

void tb_explicit_bzero(void *bytes, size_t size)
{
    memset(bytes, 0, size);
    __asm__ volatile("" : : "r"(bytes) : "memory"); /* or else the compiler drops a store that nothing reads */
}
#endif

#ifndef TB_OS_WINDOWS
const char *tb_errno_text(int code)
{
    static _Thread_local char text[96];
    return strerror_r(code, text, sizeof text) == 0 ? text : "unknown error";
}
#endif
