#include "os/process.h"

#include "os/file.h"
#include "os/socket.h"

#include <io.h>
#include <stdlib.h>

int _dowildcard = 0; /* MinGW's switch: a * in an argument stays a * */

void tb_process_prepare(void)
{
    _set_fmode(_O_BINARY);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (_get_osfhandle(fd) < 0) /* a program without a console may start us without the streams */
            _dup2(open("NUL", O_RDWR), fd);
        _setmode(fd, _O_BINARY);
    }
    SetConsoleOutputCP(CP_UTF8);
    if (WSAStartup(MAKEWORD(2, 2), &(WSADATA){0}) != 0)
        abort();
}

void tb_process_on_stop_signal(void (*handler)(int))
{
    signal(SIGINT, handler ? handler : SIG_DFL);
    signal(SIGBREAK, handler ? handler : SIG_DFL);
}

void tb_process_give_stop_signals_handlers(void)
{
}

void tb_process_ignore_reopen_signal(void)
{
}

void tb_process_raise_descriptor_limit(void)
{
}

int tb_process_spare_descriptor(void)
{
    return -1; /* sockets are in no table that could fill up */
}

void tb_system_describe(tb_system_facts *facts)
{
    *facts = (tb_system_facts){.type = "windows"};
    GetComputerNameExA(ComputerNameDnsHostname, facts->host_name, &(DWORD){sizeof facts->host_name});
}

/* ExitProcess would end the other threads first, and then run the DLLs' handlers amid the locks that those held. */
void tb_process_exit_at_once(int status)
{
    TerminateProcess(GetCurrentProcess(), (UINT)status);
    abort();
}
