#include "os/wakeup.h"

#ifdef TB_OS_LINUX

#include <sys/eventfd.h>
#include <unistd.h>

bool tb_wakeup_open(tb_wakeup *wakeup)
{
    wakeup->read_end = wakeup->write_end = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return wakeup->read_end >= 0;
}

void tb_wakeup_close(tb_wakeup wakeup)
{
    close(wakeup.read_end);
}

void tb_wakeup_signal(tb_wakeup wakeup)
{
    eventfd_write(wakeup.write_end, 1);
}

void tb_wakeup_clear(tb_wakeup wakeup)
{
    eventfd_read(wakeup.read_end, &(eventfd_t){0});
}

#else

#include "os/socket.h"

bool tb_wakeup_open(tb_wakeup *wakeup)
{
    int ends[2];
    if (!tb_socket_pair(ends))
        return false;
    *wakeup = (tb_wakeup){.read_end = ends[0], .write_end = ends[1]};
    return true;
}

void tb_wakeup_close(tb_wakeup wakeup)
{
    tb_socket_close(wakeup.read_end);
    tb_socket_close(wakeup.write_end);
}

void tb_wakeup_signal(tb_wakeup wakeup)
{
    tb_socket_send(wakeup.write_end, "", 1); /* if the socket is full, the wakeup is pending already */
}

void tb_wakeup_clear(tb_wakeup wakeup)
{
    char rings[256];
    while (tb_socket_receive(wakeup.read_end, rings, sizeof rings) == sizeof rings) {
    }
}

#endif
