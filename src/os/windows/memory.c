#include "os/memory.h"

#include "os/file.h"

#include <stdlib.h>
#include <windows.h>

size_t tb_memory_mapping_limit(void)
{
    return SIZE_MAX;
}

size_t tb_memory_limit(void)
{
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    return GlobalMemoryStatusEx(&status) ? status.ullTotalPhys : SIZE_MAX;
}

void tb_memory_prepare(void)
{
}

void tb_memory_give_back(void) /* the heap does so by itself */
{
}

void tb_memory_exhausted(void)
{
    static const char message[] = "toolbox: out of memory\n";
    tb_file_write(STDERR_FILENO, message, sizeof message - 1);
    abort();
}
