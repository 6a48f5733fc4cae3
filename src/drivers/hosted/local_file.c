#include "drivers/hosted/local_file.h"

#include <errno.h>
#include <stdio.h>

static bool fail_file(const char *verb, tb_error *err)
{
    if (errno == EEXIST)
        return tb_fail(err, TB_ERR_TOOL, "the file exists already, and 'overwrite' is not true");
    return tb_fail(err, TB_ERR_TOOL, "the file cannot be %s: %s", verb, tb_errno_text(errno));
}

static bool fail_irregular(tb_error *err)
{
    return tb_fail(err, TB_ERR_TOOL, "the path is not that of a regular file");
}

/* Paths */

static bool has_parent_step(const char *path)
{
    for (const char *dots = path; (dots = strstr(dots, "..")); dots++)
        if (dots > path && tb_path_is_separator(dots[-1]) && (!dots[2] || tb_path_is_separator(dots[2])))
            return true;
    return false;
}

/* A root that does not exist admits nothing. */
static bool is_within(const char *real, const char *root)
{
    char real_root[TB_PATH_SIZE];
    tb_str rest = tb_str_of(real);
    if (!tb_path_resolve(root, real_root) || !tb_str_skip(&rest, real_root))
        return false;
    return !rest.len || rest.data[0] == '/' || tb_str_is(tb_str_of(real_root), "/");
}

/* Resolves as much of the path as exists. Gives the number of names after that, and in `cause` why they are left. */
static int resolve_start(const char *path, char real[TB_PATH_SIZE], int *cause)
{
    char start[TB_PATH_SIZE];
    snprintf(start, sizeof start, "%s", path);
    size_t root_length = tb_path_root_length(start), length = strlen(start);
    int missing = 0;
    for (; !tb_path_resolve(start, real); missing++) {
        *cause = missing ? *cause : errno;
        if (length <= root_length)
            return -1;
        length = TB_MAX((size_t)(tb_path_last_name(start) - start) - 1, root_length);
        start[length] = '\0';
    }
    return missing;
}

bool tb_local_path(tb_str path, tb_names roots, char real[TB_PATH_SIZE], tb_error *err)
{
    const char *text = tb_str_copy(err->arena, path).data;
    if (path.len >= TB_PATH_SIZE || tb_str_has_nul(path) || !tb_path_is_absolute(text) || has_parent_step(text))
        return tb_fail(err, TB_ERR_TOOL, "a local path must be absolute, without \"..\", and of a usual length");
    if (roots.count && !TB_PATHS_CAN_BE_CONFINED)
        return tb_fail(err, TB_ERR_REFUSED, "on Windows a path cannot be confined to a folder safely");
    int cause = 0, missing = resolve_start(text, real, &cause);

    /* The verdict comes before any other error, which would tell what exists outside the roots. */
    bool is_allowed = !roots.count;
    TB_EACH (root, roots)
        is_allowed |= missing >= 0 && is_within(real, *root);
    if (!is_allowed)
        return tb_fail(err, TB_ERR_REFUSED, "the path, with its links followed, must be within %s",
                       tb_names_join(err->arena, roots, " or "));
    if (!missing)
        return true;
    errno = cause;
    if (missing != 1 || cause != ENOENT)
        return fail_file("reached", err);
    size_t length = strlen(real), room = TB_PATH_SIZE - length;
    errno = ENAMETOOLONG;
    if ((size_t)snprintf(real + length, room, "/%s", tb_path_last_name(text)) >= room)
        return fail_file("reached", err);
    return true;
}

/* Reading */

static void close_file(void *fd)
{
    close(*(int *)fd);
}

int tb_local_open(tb_arena *arena, const char *real, tb_error *err)
{
    int *fd = TB_NEW(arena, int);
    *fd = tb_file_open_resolved(real);
    if (*fd < 0) {
        fail_file("read", err);
        return -1;
    }
    tb_arena_defer(arena, close_file, fd);
    struct stat status;
    if (fstat(*fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        fail_irregular(err);
        return -1;
    }
    return *fd;
}

/* Writing */

struct tb_local_draft {
    const char *destination;
    bool overwrites;
    int fd; /* -1 once it is finished */
    char path[TB_PATH_SIZE];
};

static void discard(void *resource)
{
    const tb_local_draft *draft = resource;
    if (draft->fd < 0)
        return;
    close(draft->fd);
    unlink(draft->path);
}

/* Renaming asks only for rights on the folder, so it would replace a file that is protected. */
static bool check_replaceable(const char *real, bool overwrites, tb_error *err)
{
    struct stat status;
    if (stat(real, &status) != 0)
        return true;
    if (!S_ISREG(status.st_mode))
        return fail_irregular(err);
    errno = EEXIST;
    if (!overwrites || access(real, W_OK) != 0)
        return fail_file("written", err);
    return true;
}

tb_local_draft *tb_local_draft_new(tb_arena *arena, const char *real, bool overwrites, tb_error *err)
{
    if (!check_replaceable(real, overwrites, err))
        return NULL;
    tb_local_draft *draft = TB_NEW(arena, tb_local_draft);
    draft->destination = tb_text_copy(arena, real);
    draft->overwrites = overwrites;
    draft->fd = tb_file_open_draft(real, draft->path);
    if (draft->fd < 0) {
        fail_file("written", err);
        return NULL;
    }
    tb_arena_defer(arena, discard, draft);
    return draft;
}

bool tb_local_draft_add(tb_local_draft *draft, tb_str bytes, tb_error *err)
{
    while (bytes.len) {
        ssize_t written = tb_file_write(draft->fd, bytes.data, bytes.len);
        if (written < 0)
            return fail_file("written", err);
        bytes = tb_str_from(bytes, (size_t)written);
    }
    return true;
}

bool tb_local_draft_finish(tb_local_draft *draft, tb_error *err)
{
    /* An empty file claims the name, since another may have come during the download. It also shows the umask. */
    int claim = open(draft->destination, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (claim >= 0)
        close(claim);
    else if (errno != EEXIST || !draft->overwrites)
        return fail_file("written", err);
    struct stat status;
    if (stat(draft->destination, &status) != 0) /* a link that leads nowhere */
        return fail_irregular(err);
    int fd = draft->fd;
    draft->fd = -1;
    if (tb_file_finish_draft(fd, draft->path, draft->destination, status.st_mode & 0777))
        return true;
    fail_file("written", err);
    if (claim >= 0)
        unlink(draft->destination);
    return false;
}
