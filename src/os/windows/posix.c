#include "os/libc.h"

#include <stdlib.h>

void *tb_memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size)
{
    if (!wanted_size)
        return (void *)bytes;
    const char *at = bytes;
    for (size_t left = size; left >= wanted_size; left = size - (size_t)(++at - (const char *)bytes)) {
        at = memchr(at, *(const char *)wanted, left - wanted_size + 1);
        if (!at || memcmp(at, wanted, wanted_size) == 0)
            return (void *)at;
    }
    return NULL;
}

char *tb_strndup(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    char *copy = calloc(length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

int tb_setenv(const char *name, const char *value, int overwrite)
{
    if (!overwrite && getenv(name))
        return 0;
    return _putenv_s(name, value) == 0 ? 0 : -1;
}
