#include "os/library.h"

#include <dlfcn.h>

void *tb_library_open(const char *name)
{
    return dlopen(name, RTLD_NOW | RTLD_LOCAL);
}

void *tb_library_symbol(void *library, const char *name)
{
    return dlsym(library, name);
}

const char *tb_library_error(void)
{
    const char *text = dlerror();
    return text ? text : "unknown cause";
}
