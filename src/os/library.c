#include "os/library.h"

#include <dlfcn.h>
#include <stdio.h>

void *tb_library_open(const char *name)
{
#ifdef __APPLE__
    /* Given a bare name, macOS also looks in the working folder, which may be anybody's. */
    static const char *const folders[] = {"/usr/lib", "/usr/local/lib", "/opt/homebrew/lib"};
    if (name[0] != '/') {
        void *library = NULL;
        for (size_t i = 0; !library && i < sizeof folders / sizeof *folders; i++) {
            char path[256];
            snprintf(path, sizeof path, "%s/%s", folders[i], name);
            library = tb_library_open(path);
        }
        return library;
    }
#endif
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
