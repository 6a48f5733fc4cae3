#include "os/user.h"

#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

bool tb_user_name(char *name, size_t size)
{
    return GetUserNameA(name, &(DWORD){(DWORD)size});
}

bool tb_user_settings_path(const char *in_home, const char *in_appdata, char path[TB_PATH_SIZE])
{
    (void)in_home;
    const char *folder = getenv("APPDATA");
    if (!folder || !*folder)
        return false;
    return snprintf(path, TB_PATH_SIZE, "%s/%s", folder, in_appdata) < TB_PATH_SIZE;
}
