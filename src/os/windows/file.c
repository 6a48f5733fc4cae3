/* The manifest makes UTF-8 the process's code page, so the functions that end in A take our paths as they are. */
#include "os/file.h"

#include "os/random.h"
#include "os/windows/errors.h"
#include "os/windows/output_lock.h"

#include <errno.h>
#include <io.h>
#include <sddl.h>
#include <stdio.h>

enum { LARGEST_TRANSFER = 1 << 30, SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

/* Full rights for the owner, the system and administrators, and none inherited from the folder. */
#define PRIVATE_RIGHTS "D:P(A;;FA;;;OW)(A;;FA;;;SY)(A;;FA;;;BA)"

static HANDLE handle_of(int fd)
{
    return (HANDLE)_get_osfhandle(fd);
}

static int descriptor_of(HANDLE file)
{
    if (file == INVALID_HANDLE_VALUE) {
        tb_note_last_error();
        return -1;
    }
    int fd = _open_osfhandle((intptr_t)file, _O_BINARY | _O_NOINHERIT);
    if (fd < 0)
        CloseHandle(file);
    return fd;
}

static ssize_t read_handle(int fd, void *out, size_t size, OVERLAPPED *place)
{
    DWORD got;
    if (ReadFile(handle_of(fd), out, (DWORD)min(size, LARGEST_TRANSFER), &got, place))
        return (ssize_t)got;
    if (GetLastError() == ERROR_BROKEN_PIPE || GetLastError() == ERROR_HANDLE_EOF)
        return 0;
    tb_note_last_error();
    return -1;
}

ssize_t tb_file_read(int fd, void *out, size_t size)
{
    return read_handle(fd, out, size, NULL);
}

ssize_t tb_file_read_at(int fd, void *out, size_t size, size_t offset)
{
    return read_handle(fd, out, size, &(OVERLAPPED){.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)});
}

ssize_t tb_file_write(int fd, const void *bytes, size_t size)
{
    bool may_be_output = fd == STDOUT_FILENO || fd == STDERR_FILENO; /* they can be one pipe */
    if (may_be_output)
        AcquireSRWLockShared(&tb_output_lock);
    DWORD written;
    bool ok = WriteFile(handle_of(fd), bytes, (DWORD)min(size, LARGEST_TRANSFER), &written, NULL);
    if (!ok)
        tb_note_last_error();
    if (may_be_output)
        ReleaseSRWLockShared(&tb_output_lock);
    return ok ? (ssize_t)written : -1;
}

int tb_file_duplicate(int fd)
{
    return _dup(fd);
}

/* With this right and not FILE_WRITE_DATA, each write goes to the end, whoever else writes or reads. */
static int create_for_appending(const char *path, DWORD disposition, DWORD flags)
{
    SECURITY_ATTRIBUTES security = {.nLength = sizeof security};
    if (!ConvertStringSecurityDescriptorToSecurityDescriptorA(PRIVATE_RIGHTS, SDDL_REVISION_1,
                                                              &security.lpSecurityDescriptor, NULL))
        return descriptor_of(INVALID_HANDLE_VALUE);
    DWORD access = FILE_APPEND_DATA | (disposition == CREATE_NEW ? FILE_READ_DATA : 0);
    int fd = descriptor_of(CreateFileA(path, access, SHARE_ALL, &security, disposition, flags, NULL));
    LocalFree(security.lpSecurityDescriptor);
    return fd;
}

bool tb_file_can_block(int fd)
{
    return GetFileType(handle_of(fd)) != FILE_TYPE_DISK;
}

int tb_file_open_log(const char *path)
{
    return create_for_appending(path, OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL);
}

/* Creates a file whose name is `start` and `more`, and then random digits. */
static int create_unique(char path[TB_PATH_SIZE], const char *start, const char *more, DWORD flags)
{
    unsigned long long number;
    tb_random_bytes(&number, sizeof number);
    if (snprintf(path, TB_PATH_SIZE, "%s%s%016llx", start, more, number) < TB_PATH_SIZE)
        return create_for_appending(path, CREATE_NEW, flags);
    errno = ENAMETOOLONG;
    return -1;
}

int tb_file_open_temporary(void)
{
    char folder[TB_PATH_SIZE], path[TB_PATH_SIZE];
    if (!GetTempPathA(sizeof folder, folder))
        return descriptor_of(INVALID_HANDLE_VALUE);
    return create_unique(path, folder, "toolbox-", FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
}

int tb_file_open_in_memory(void)
{
    errno = ENOSYS;
    return -1;
}

/* ReplaceFile keeps the rights of the file that is there. */
static bool move_over(const char *draft, const char *path)
{
    char existing[TB_PATH_SIZE];
    if (tb_path_resolve(path, existing)) {
        if (ReplaceFileA(existing, draft, NULL, 0, NULL, NULL))
            return true;
        if (GetLastError() != ERROR_UNABLE_TO_MOVE_REPLACEMENT) /* after that one, the old file is gone already */
            return tb_note_last_error();
    }
    return MoveFileExA(draft, path, MOVEFILE_WRITE_THROUGH) ? true : tb_note_last_error();
}

bool tb_file_draft_open(tb_file_draft *draft, const char *resolved)
{
    draft->destination = resolved;
    draft->fd = create_unique(draft->name, resolved, ".", FILE_FLAG_WRITE_THROUGH);
    return draft->fd >= 0;
}

/* ReplaceFile needs the draft to be closed. */
static bool close_and_move(tb_file_draft *draft)
{
    close(draft->fd);
    draft->fd = -1;
    if (!move_over(draft->name, draft->destination))
        return false;
    draft->name[0] = '\0';
    return true;
}

bool tb_file_draft_finish(tb_file_draft *draft, bool overwrites)
{
    /* An empty file claims the name, since another may have come meanwhile. It also has the folder's usual rights. */
    int claim = open(draft->destination, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (claim >= 0)
        close(claim);
    else if (errno != EEXIST || !overwrites)
        return false;
    if (close_and_move(draft))
        return true;
    if (claim >= 0)
        DeleteFileA(draft->destination);
    return false;
}

void tb_file_draft_close(tb_file_draft *draft)
{
    if (draft->fd >= 0)
        close(draft->fd);
    if (draft->name[0])
        DeleteFileA(draft->name);
}

/* A mode cannot say who may read a file here, so a new one is always private. */
bool tb_file_replace(const char *path, const void *contents, size_t size, mode_t mode)
{
    (void)mode;
    tb_file_draft draft;
    if (!tb_file_draft_open(&draft, path))
        return false;
    bool ok = tb_file_write(draft.fd, contents, size) == (ssize_t)size; /* a file takes all, or fails */
    if (ok)
        ok = close_and_move(&draft);
    tb_file_draft_close(&draft);
    return ok;
}

/* For asking about a file or a folder. It does not get in the way of an editor. */
static HANDLE open_to_inspect(const char *path)
{
    return CreateFileA(path, FILE_READ_ATTRIBUTES, SHARE_ALL, NULL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
}

bool tb_file_stamp_of(const char *path, tb_file_stamp *stamp)
{
    HANDLE file = open_to_inspect(path);
    if (file == INVALID_HANDLE_VALUE)
        return tb_note_last_error();
    BY_HANDLE_FILE_INFORMATION facts;
    FILE_BASIC_INFO times;
    bool known = GetFileType(file) == FILE_TYPE_DISK && GetFileInformationByHandle(file, &facts) &&
                 GetFileInformationByHandleEx(file, FileBasicInfo, &times, sizeof times);
    CloseHandle(file);
    if (!known || (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY))
        return false;
    /* FAT and some network drives keep only the time of the last write. */
    *stamp = (tb_file_stamp){.device = facts.dwVolumeSerialNumber,
                             .number = (uint64_t)facts.nFileIndexHigh << 32 | facts.nFileIndexLow,
                             .size = (uint64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow,
                             .changed_at = max(times.ChangeTime.QuadPart, times.LastWriteTime.QuadPart)};
    return true;
}

bool tb_file_mode_allows(const struct stat *status, mode_t rights)
{
    (void)status, (void)rights;
    return false;
}

bool tb_folder_make(const char *path)
{
    if (CreateDirectoryA(path, NULL) || GetLastError() == ERROR_ALREADY_EXISTS)
        return true;
    return tb_note_last_error();
}

bool tb_path_is_separator(char c)
{
    return c == '/' || c == '\\';
}

size_t tb_path_root_length(const char *path)
{
    if (path[0] && path[1] == ':')
        return tb_path_is_separator(path[2]) ? strlen("C:/") : 0;
    if (!tb_path_is_separator(path[0]))
        return 0;
    if (!tb_path_is_separator(path[1]))
        return 1; /* on the current drive */
    size_t length = strlen("//");
    for (int names = 0; names < 2; names++) { /* the server and the share */
        length += strcspn(path + length, "/\\");
        length += path[length] != '\0';
    }
    return length;
}

const char *tb_path_last_name(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && !tb_path_is_separator(name[-1]))
        name--;
    return name;
}

static bool find_path(HANDLE file, char resolved[TB_PATH_SIZE])
{
    static const char local[] = "\\\\?\\", remote[] = "\\\\?\\UNC\\"; /* how the system starts each kind */
    char final[TB_PATH_SIZE];
    DWORD length = GetFinalPathNameByHandleA(file, final, sizeof final, FILE_NAME_NORMALIZED);
    errno = length ? ENAMETOOLONG : tb_errno_of(GetLastError());
    if (!length || length >= sizeof final)
        return false;
    if (strncmp(final, remote, strlen(remote)) == 0)
        snprintf(resolved, TB_PATH_SIZE, "//%s", final + strlen(remote));
    else
        snprintf(resolved, TB_PATH_SIZE, "%s", final + strlen(local));
    for (char *c = resolved; (c = strchr(c, '\\'));)
        *c = '/';
    return true;
}

bool tb_path_resolve(const char *path, char resolved[TB_PATH_SIZE])
{
    HANDLE file = open_to_inspect(path);
    if (file == INVALID_HANDLE_VALUE)
        return tb_note_last_error();
    bool found = find_path(file, resolved);
    CloseHandle(file);
    return found;
}

int tb_file_open_resolved(const char *resolved)
{
    int fd = descriptor_of(CreateFileA(resolved, GENERIC_READ, SHARE_ALL, NULL, OPEN_EXISTING, 0, NULL));
    char opened[TB_PATH_SIZE];
    if (fd < 0 || (find_path(handle_of(fd), opened) && strcmp(opened, resolved) == 0))
        return fd;
    close(fd);
    errno = ELOOP;
    return -1;
}
