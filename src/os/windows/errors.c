#include "os/windows/errors.h"

#include "os/libc.h"
#include "os/socket.h"

#include <errno.h>
#include <stdio.h>

enum { FILE_CODES = 1 << 20 }; /* added to those of Windows' codes that could be taken for an errno value */

/* The C library has no text for the sockets' codes. */
static const struct {
    unsigned long windows;
    int posix;
    const char *text;
} codes[] = {
    {ERROR_FILE_NOT_FOUND, ENOENT, NULL},
    {ERROR_PATH_NOT_FOUND, ENOENT, NULL},
    {ERROR_INVALID_NAME, ENOENT, NULL},
    {ERROR_DIRECTORY, ENOTDIR, NULL},
    {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG, NULL},
    {ERROR_ACCESS_DENIED, EACCES, NULL},
    {ERROR_FILE_EXISTS, EEXIST, NULL},
    {ERROR_ALREADY_EXISTS, EEXIST, NULL},
    {ERROR_DISK_FULL, ENOSPC, NULL},
    {ERROR_BROKEN_PIPE, EPIPE, NULL},
    {ERROR_NO_DATA, EPIPE, NULL},
    {WSAEWOULDBLOCK, EAGAIN, NULL},
    {WSAEINTR, EINTR, NULL},
    {WSAEACCES, EACCES, NULL},
    {WSAEMFILE, EMFILE, NULL},
    {WSAESHUTDOWN, EPIPE, NULL},
    {WSAENOBUFS, ENOBUFS, "No buffer space available"},
    {WSAEADDRINUSE, EADDRINUSE, "Address already in use"},
    {WSAEADDRNOTAVAIL, EADDRNOTAVAIL, "Cannot assign requested address"},
    {WSAEAFNOSUPPORT, EAFNOSUPPORT, "Address family not supported"},
    {WSAECONNREFUSED, ECONNREFUSED, "Connection refused"},
    {WSAECONNRESET, ECONNRESET, "Connection reset by peer"},
    {WSAECONNABORTED, ECONNABORTED, "Connection aborted"},
    {WSAETIMEDOUT, ETIMEDOUT, "Connection timed out"},
    {WSAENETUNREACH, ENETUNREACH, "Network is unreachable"},
    {WSAEHOSTUNREACH, EHOSTUNREACH, "No route to host"},
};

int tb_errno_of(unsigned long windows_code)
{
    for (size_t i = 0; i < ARRAYSIZE(codes); i++)
        if (codes[i].windows == windows_code)
            return codes[i].posix;
    return (int)(windows_code < WSABASEERR ? windows_code + FILE_CODES : windows_code);
}

bool tb_note_last_error(void)
{
    errno = tb_errno_of(GetLastError());
    return false;
}

const char *tb_errno_text(int code)
{
    static _Thread_local char text[256];
    for (size_t i = 0; i < ARRAYSIZE(codes); i++)
        if (codes[i].posix == code && codes[i].text)
            return codes[i].text;
    if (code < WSABASEERR)
        return strerror_s(text, sizeof text, code) == 0 ? text : "unknown error";

    DWORD windows_code = (DWORD)code % FILE_CODES;
    DWORD flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    DWORD length = FormatMessageA(flags, NULL, windows_code, 0, text, sizeof text, NULL);
    while (length && strchr(". \r\n", text[length - 1]))
        text[--length] = '\0';
    if (!length)
        snprintf(text, sizeof text, "Windows error %lu", windows_code);
    return text;
}
