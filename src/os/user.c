#include "os/user.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    struct passwd entry;
    char strings[4096];
} account;

static bool find_account(uid_t id, account *out)
{
    struct passwd *found = NULL;
    getpwuid_r(id, &out->entry, out->strings, sizeof out->strings, &found);
    return found != NULL;
}

bool tb_user_name_of(unsigned id, char *name, size_t size)
{
    account user;
    if (!find_account(id, &user))
        return false;
    return (size_t)snprintf(name, size, "%s", user.entry.pw_name) < size;
}

bool tb_user_name(char *name, size_t size)
{
    return tb_user_name_of(geteuid(), name, size);
}

bool tb_user_settings_path(const char *in_home, const char *in_appdata, char path[TB_PATH_SIZE])
{
    (void)in_appdata;
    account user;
    const char *home = getenv("HOME");
    if (!home || !*home) {
        if (!find_account(geteuid(), &user))
            return false;
        home = user.entry.pw_dir;
    }
    return snprintf(path, TB_PATH_SIZE, "%s/%s", home, in_home) < TB_PATH_SIZE;
}
