#include "os/terminal.h"

#include "os/windows/output_lock.h"

#include <io.h>
#include <winternl.h>

enum { PIPE_CLOSING = 4 }; /* FILE_PIPE_CLOSING_STATE, which only the headers for drivers name */

SRWLOCK tb_output_lock = SRWLOCK_INIT;

bool tb_is_terminal(int fd)
{
    return GetConsoleMode((HANDLE)_get_osfhandle(fd), &(DWORD){0}); /* isatty says yes to NUL too */
}

/* Any key counts. The read that follows waits for the whole line, and Ctrl-C ends it. */
bool tb_terminal_await_input(int milliseconds)
{
    return WaitForSingleObject(GetStdHandle(STD_INPUT_HANDLE), (DWORD)milliseconds) == WAIT_OBJECT_0;
}

bool tb_output_is_closed(void)
{
    if (!TryAcquireSRWLockExclusive(&tb_output_lock))
        return false; /* the write will tell */
    FILE_PIPE_LOCAL_INFORMATION pipe = {0};
    NTSTATUS status = NtQueryInformationFile(GetStdHandle(STD_OUTPUT_HANDLE), &(IO_STATUS_BLOCK){0}, &pipe, sizeof pipe,
                                             FilePipeLocalInformation);
    ReleaseSRWLockExclusive(&tb_output_lock);
    return NT_SUCCESS(status) && pipe.NamedPipeState == PIPE_CLOSING;
}

int tb_terminal_columns(uint32_t code_point)
{
    bool is_hangul = code_point >= 0xac00 && code_point <= 0xd7a3;
    if (is_hangul || code_point >= 0x1f300) /* emoji and the rarer ideographs */
        return 2;
    WORD kind = 0;
    if (code_point <= 0xffff)
        GetStringTypeW(CT_CTYPE3, &(WCHAR){(WCHAR)code_point}, 1, &kind);
    if ((kind & C3_NONSPACING) && !(kind & C3_ALPHA))
        return 0;
    return kind & (C3_FULLWIDTH | C3_IDEOGRAPH | C3_HIRAGANA | C3_KATAKANA) && !(kind & C3_HALFWIDTH) ? 2 : 1;
}
