#include "os/windows/posix.h"

#include <stdlib.h>
#include <string.h>

void *tb_memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size)
{
    if (!wanted_size)
        return (void *)bytes;
    if (size < wanted_size)
        return NULL;
    const char *last = (const char *)bytes + (size - wanted_size); /* where a match can still start */
    for (const char *at = bytes; at <= last; at++) {
        at = memchr(at, *(const char *)wanted, (size_t)(last - at) + 1);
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
