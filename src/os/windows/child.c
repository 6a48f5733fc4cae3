#include "os/child.h"

#include <errno.h>

bool tb_child_start(tb_child *child, const char *const *words)
{
    (void)child, (void)words;
    errno = ENOSYS;
    return false;
}

bool tb_child_finish(tb_child *child, bool kills)
{
    (void)child, (void)kills;
    return false;
}
