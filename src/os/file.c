#include "os/file.h"

#include "os/clock.h"
#include "os/random.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifdef __APPLE__
#define st_ctim st_ctimespec
#endif

/* Opens a folder for looking up names in it, which needs no right to list them. */
#if defined(O_PATH)
#define SEARCH_ONLY O_PATH
#elif defined(O_SEARCH)
#define SEARCH_ONLY O_SEARCH
#else
#define SEARCH_ONLY O_RDONLY
#endif

_Static_assert(TB_PATH_SIZE >= PATH_MAX, "realpath fills up to PATH_MAX bytes");

/* After a read or a write that failed. An inherited descriptor may be non-blocking. */
static bool await_retry(int fd, short events)
{
    if (errno != EAGAIN)
        return errno == EINTR;
    poll(&(struct pollfd){.fd = fd, .events = events}, 1, -1);
    return true;
}

ssize_t tb_file_read(int fd, void *out, size_t size)
{
    for (;;) {
        ssize_t got = read(fd, out, size);
        if (got >= 0 || !await_retry(fd, POLLIN))
            return got;
    }
}

ssize_t tb_file_write(int fd, const void *bytes, size_t size)
{
    for (;;) {
        ssize_t written = write(fd, bytes, size < INT_MAX ? size : INT_MAX); /* macOS refuses more */
        if (written >= 0 || !await_retry(fd, POLLOUT))
            return written;
    }
}

ssize_t tb_file_read_at(int fd, void *out, size_t size, size_t offset)
{
    return pread(fd, out, size, (off_t)offset);
}

int tb_file_duplicate(int fd)
{
    return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

bool tb_file_can_block(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || isatty(fd));
}

int tb_file_open_log(const char *path)
{
    return open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0600);
}

/* Creates a file whose name is `start` and `more`, and then six random characters. */
static int create_unique(char path[TB_PATH_SIZE], const char *start, const char *more)
{
    if (snprintf(path, TB_PATH_SIZE, "%s%sXXXXXX", start, more) < TB_PATH_SIZE)
        return mkostemp(path, O_CLOEXEC);
    errno = ENAMETOOLONG;
    return -1;
}

int tb_file_open_temporary(void)
{
    const char *folder = getenv("TMPDIR");
    char path[TB_PATH_SIZE];
    int fd = create_unique(path, folder && *folder ? folder : "/tmp", "/toolbox-");
    if (fd >= 0)
        unlink(path);
    return fd;
}

int tb_file_open_in_memory(void)
{
#ifdef TB_OS_LINUX
    return memfd_create("toolbox", MFD_CLOEXEC);
#else
    errno = ENOSYS;
    return -1;
#endif
}

/* Always false, and errno stays. */
static bool drop_draft(int fd, const char *draft)
{
    int cause = errno;
    close(fd);
    unlink(draft);
    errno = cause;
    return false;
}

bool tb_file_replace(const char *path, const void *contents, size_t size, mode_t mode)
{
    char draft[TB_PATH_SIZE];
    int fd = create_unique(draft, path, ".");
    if (fd < 0)
        return false;
    for (size_t at = 0; at < size;) {
        ssize_t written = tb_file_write(fd, (const char *)contents + at, size - at);
        if (written < 0)
            return drop_draft(fd, draft);
        at += (size_t)written;
    }
    if (fchmod(fd, mode) != 0 || fsync(fd) != 0 || rename(draft, path) != 0)
        return drop_draft(fd, draft);
    close(fd);
    return true;
}

static void close_keeping_errno(int fd)
{
    int cause = errno;
    close(fd);
    errno = cause;
}

/* Opens the folder that holds a resolved path, a name at a time, since O_NOFOLLOW checks only a path's last name. */
static int open_folder_of(const char *resolved)
{
    const int flags = SEARCH_ONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    const char *last_name = tb_path_last_name(resolved);
    int folder = open("/", flags);
    for (const char *rest = resolved + strspn(resolved, "/"); folder >= 0 && rest < last_name;) {
        char name[TB_PATH_SIZE];
        size_t length = strcspn(rest, "/");
        snprintf(name, sizeof name, "%.*s", (int)length, rest);
        int inner = openat(folder, name, flags);
        close_keeping_errno(folder);
        folder = inner;
        rest += length + strspn(rest + length, "/");
    }
    return folder;
}

bool tb_file_draft_open(tb_file_draft *draft, const char *resolved)
{
    draft->destination = tb_path_last_name(resolved);
    draft->folder = open_folder_of(resolved);
    if (draft->folder < 0)
        return false;
    unsigned long long number;
    tb_random_bytes(&number, sizeof number);
    snprintf(draft->name, sizeof draft->name, "toolbox-%016llx.part", number);
    draft->fd = openat(draft->folder, draft->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (draft->fd < 0)
        close_keeping_errno(draft->folder);
    return draft->fd >= 0;
}

static bool replace_regular_file(const tb_file_draft *draft)
{
    struct stat status;
    if (fstatat(draft->folder, draft->destination, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    if (!S_ISREG(status.st_mode)) {
        errno = ELOOP;
        return false;
    }
    if (fchmod(draft->fd, status.st_mode & 0777) != 0 || fsync(draft->fd) != 0)
        return false;
    return renameat(draft->folder, draft->name, draft->folder, draft->destination) == 0;
}

bool tb_file_draft_finish(tb_file_draft *draft, bool overwrites)
{
    /* An empty file claims the name, since another may have come meanwhile. It also shows the umask. */
    int claim = openat(draft->folder, draft->destination, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (claim >= 0)
        close(claim);
    else if (errno != EEXIST || !overwrites)
        return false;
    if (replace_regular_file(draft)) {
        draft->name[0] = '\0';
        return true;
    }
    int cause = errno;
    if (claim >= 0)
        unlinkat(draft->folder, draft->destination, 0);
    errno = cause;
    return false;
}

void tb_file_draft_close(tb_file_draft *draft)
{
    close(draft->fd);
    if (draft->name[0])
        unlinkat(draft->folder, draft->name, 0);
    close(draft->folder);
}

bool tb_file_stamp_of(const char *path, tb_file_stamp *stamp)
{
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    *stamp = (tb_file_stamp){.device = (uint64_t)file.st_dev,
                             .number = file.st_ino,
                             .size = (uint64_t)file.st_size,
                             .changed_at = file.st_ctim.tv_sec * TB_SECOND + file.st_ctim.tv_nsec};
    return true;
}

bool tb_file_mode_allows(const struct stat *status, mode_t rights)
{
    return (status->st_mode & rights) != 0;
}

bool tb_folder_make(const char *path)
{
    return mkdir(path, 0755) == 0 || errno == EEXIST;
}

size_t tb_path_root_length(const char *path)
{
    return path[0] == '/';
}

bool tb_path_is_separator(char c)
{
    return c == '/';
}

const char *tb_path_last_name(const char *path)
{
    const char *separator = strrchr(path, '/');
    return separator ? separator + 1 : path;
}

bool tb_path_resolve(const char *path, char resolved[TB_PATH_SIZE])
{
    return realpath(path, resolved) != NULL;
}

int tb_file_open_resolved(const char *resolved)
{
    int folder = open_folder_of(resolved);
    if (folder < 0)
        return -1;
    const char *name = tb_path_last_name(resolved);
    int fd = openat(folder, *name ? name : ".", O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    close_keeping_errno(folder);
    return fd;
}
