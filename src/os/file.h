/* Files and paths. open, close, stat, fstat, lseek, access, unlink and opendir are used as they are; paths are UTF-8
 * everywhere, and "/" separates folders on Windows too. A failure is -1 or false, and errno says why. */
#pragma once

#include "os/libc.h"
#include "os/user.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <unistd.h>

/* Both wait until they can move something, even on a descriptor that does not block, and go on after a signal. */
ssize_t tb_file_read(int fd, void *out, size_t size);
ssize_t tb_file_write(int fd, const void *bytes, size_t size);

/* For a regular file, or one from tb_file_open_in_memory. */
ssize_t tb_file_read_at(int fd, void *out, size_t size, size_t offset);

int tb_file_duplicate(int fd);

/* Whether a write may have to wait for a reader: true for a pipe, a socket and a terminal. */
bool tb_file_can_block(int fd);

/* For appending. It is created for its owner alone, and can be renamed while it is open. A pipe never blocks. */
int tb_file_open_log(const char *path);

/* A file without a name in the temporary folder, which is gone once it is closed. */
int tb_file_open_temporary(void);

/* A file in memory that tb_socket_send_file sends without copying. Only Linux has them. */
int tb_file_open_in_memory(void);

/* Replaces the file in one step, so that a reader or a crash finds the old contents or the new. */
bool tb_file_replace(const char *path, const void *contents, size_t size, mode_t mode);

/* The same for contents that come in pieces: a private file beside its destination. */
typedef struct {
    int fd; /* takes the contents */

    /* private */
    int folder; /* held open, and the two names are within it. On Windows they are whole paths */
    const char *destination;
    char name[TB_PATH_SIZE]; /* empty once it is in place */
} tb_file_draft;

/* The folder of `resolved`, which is borrowed, is one that tb_path_resolve gave. Where TB_PATHS_CAN_BE_CONFINED, the
 * file ends up in that very folder, even if a link takes its place meanwhile. Close the draft if this succeeds. */
bool tb_file_draft_open(tb_file_draft *draft, const char *resolved);

/* Puts it in place, with the mode of the file that it replaces. EEXIST if there is one and `overwrites` is false, and
 * ELOOP if that is no regular file. */
bool tb_file_draft_finish(tb_file_draft *draft, bool overwrites);

/* Removes it, unless it was put in place. */
void tb_file_draft_close(tb_file_draft *draft);

/* Differs after any change to the file, and when the path comes to lead to another. */
typedef struct {
    uint64_t device, number, size;
    int64_t changed_at;
} tb_file_stamp;

bool tb_file_stamp_of(const char *path, tb_file_stamp *stamp); /* false unless it is a regular file */

/* Whether the mode gives any of these rights, such as 077. Never on Windows, where the folder's rights count. */
bool tb_file_mode_allows(const struct stat *status, mode_t rights);

bool tb_folder_make(const char *path); /* one level; true if it exists already */

/* The length of the "/", "C:/" or "//server/share/" that starts an absolute path; 0 for any other. */
size_t tb_path_root_length(const char *path);

static inline bool tb_path_is_absolute(const char *path)
{
    return tb_path_root_length(path) > 0;
}

bool tb_path_is_separator(char c);
const char *tb_path_last_name(const char *path);

/* The absolute path of an existing file, with links followed and "/" between its folders. */
bool tb_path_resolve(const char *path, char resolved[TB_PATH_SIZE]);

/* Opens what tb_path_resolve gave, for reading. It fails if a link has taken the place of the file or of a folder above
 * it, and a pipe does not block. */
int tb_file_open_resolved(const char *resolved);

/* Whether /etc, /usr and /var are the system's. On Windows any user could create them, so nothing is read there. */
#ifdef TB_OS_WINDOWS
enum { TB_HAS_UNIX_FOLDERS = false };
#else
enum { TB_HAS_UNIX_FOLDERS = true };
#endif

/* Whether an untrusted path can be judged by its text. Windows has devices in every folder, second names, streams
 * inside files, and paths that sign in to another machine. */
#ifdef TB_OS_WINDOWS
enum { TB_PATHS_CAN_BE_CONFINED = false };
#else
enum { TB_PATHS_CAN_BE_CONFINED = true };
#endif
