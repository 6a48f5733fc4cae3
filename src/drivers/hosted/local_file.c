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
    for (const char *dots = strstr(path, ".."); dots; dots = strstr(dots + 1, ".."))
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

/* `real` is NULL if no part of the path could be resolved. */
static bool check_within(const char *real, tb_names roots, tb_error *err)
{
    if (!roots.count)
        return true;
    TB_EACH (root, roots)
        if (real && is_within(real, *root))
            return true;
    return tb_fail(err, TB_ERR_REFUSED, "the path, with its links followed, must be within %s",
                   tb_names_join(err->arena, roots, " or "));
}

bool tb_local_path(tb_str path, tb_names roots, const char *folder, char real[TB_PATH_SIZE], tb_error *err)
{
    const char *text = tb_str_copy(err->arena, path).data;
    if (path.len >= TB_PATH_SIZE || tb_str_has_nul(path) || !tb_path_is_absolute(text) || has_parent_step(text))
        return tb_fail(err, TB_ERR_TOOL, "a local path must be absolute, without \"..\", and of a usual length");
    if ((roots.count || folder) && !TB_PATHS_CAN_BE_CONFINED)
        return tb_fail(err, TB_ERR_REFUSED, "on Windows a path cannot be confined to a folder safely");
    int cause = 0, missing = resolve_start(text, real, &cause);

    /* The verdict comes before any other error, which would tell what exists outside the roots. */
    const char *existing = missing >= 0 ? real : NULL;
    tb_names folders = {.items = &folder, .count = folder ? 1 : 0};
    if (!check_within(existing, folders, err) || !check_within(existing, roots, err))
        return false;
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
    tb_file_draft file;
    bool overwrites;
};

static void close_draft(void *file)
{
    tb_file_draft_close(file);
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
    draft->overwrites = overwrites;
    if (!tb_file_draft_open(&draft->file, tb_text_copy(arena, real))) {
        fail_file("written", err);
        return NULL;
    }
    tb_arena_defer(arena, close_draft, &draft->file);
    return draft;
}

bool tb_local_draft_add(tb_local_draft *draft, tb_str bytes, tb_error *err)
{
    while (bytes.len) {
        ssize_t written = tb_file_write(draft->file.fd, bytes.data, bytes.len);
        if (written < 0)
            return fail_file("written", err);
        bytes = tb_str_from(bytes, (size_t)written);
    }
    return true;
}

bool tb_local_draft_finish(tb_local_draft *draft, tb_error *err)
{
    if (tb_file_draft_finish(&draft->file, draft->overwrites))
        return true;
    if (errno == ELOOP)
        return fail_irregular(err);
    return fail_file("written", err);
}
