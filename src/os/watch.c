#include "os/watch.h"

#include "os/socket.h"
#include "os/user.h"

#include <unistd.h>

bool tb_watch_open(tb_watch *watch)
{
    *watch = TB_WATCH_CLOSED;
    return tb_wakeup_open(&watch->interruption);
}

void tb_watch_close(tb_watch *watch)
{
    if (watch->notices >= 0)
        close(watch->notices);
    if (watch->interruption.read_end >= 0)
        tb_wakeup_close(watch->interruption);
}

void tb_watch_wait(const tb_watch *watch, int milliseconds)
{
    struct pollfd sources[] = {{.fd = watch->interruption.read_end, .events = POLLIN},
                               {.fd = watch->notices, .events = POLLIN}};
    tb_poll(sources, watch->notices >= 0 ? 2 : 1, milliseconds);
}

void tb_watch_interrupt(const tb_watch *watch)
{
    tb_wakeup_signal(watch->interruption);
}

void tb_watch_clear(const tb_watch *watch)
{
    char dropped[4096];
    while (watch->notices >= 0 && read(watch->notices, dropped, sizeof dropped) == sizeof dropped) {
    }
}

#ifdef TB_OS_LINUX

#include <libgen.h>
#include <stdio.h>
#include <sys/inotify.h>

enum {
    FOLDER_CHANGES = IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF,
    FILE_CHANGES = IN_MODIFY | IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF,
};

bool tb_watch_start(tb_watch *watch)
{
    watch->notices = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    return watch->notices >= 0;
}

bool tb_watch_add(const tb_watch *watch, const char *path, bool is_folder)
{
    char copy[TB_PATH_SIZE];
    if (watch->notices < 0 || snprintf(copy, sizeof copy, "%s", path) >= TB_PATH_SIZE)
        return false;
    int parent = inotify_add_watch(watch->notices, dirname(copy), FOLDER_CHANGES);
    int own = inotify_add_watch(watch->notices, path, is_folder ? FOLDER_CHANGES : FILE_CHANGES);
    return parent >= 0 && own >= 0;
}

#else

bool tb_watch_start(tb_watch *watch)
{
    (void)watch;
    return true;
}

bool tb_watch_add(const tb_watch *watch, const char *path, bool is_folder)
{
    (void)watch, (void)path, (void)is_folder;
    return false;
}

#endif
