#include "os/library.h"

#include "os/libc.h"
#include "os/windows/errors.h"

#include <windows.h>

void *tb_library_open(const char *name)
{
    return LoadLibraryExA(name, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS); /* never from the working folder */
}

void *tb_library_symbol(void *library, const char *name)
{
    return (void *)GetProcAddress(library, name);
}

const char *tb_library_error(void)
{
    return tb_errno_text(tb_errno_of(GetLastError()));
}
