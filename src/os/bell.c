#include "os/bell.h"

#ifdef TB_OS_LINUX

#include <sys/eventfd.h>
#include <unistd.h>

bool tb_bell_open(tb_bell *bell)
{
    bell->heard = bell->rung = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return bell->heard >= 0;
}

void tb_bell_close(tb_bell bell)
{
    close(bell.heard);
}

void tb_bell_ring(tb_bell bell)
{
    eventfd_write(bell.rung, 1);
}

void tb_bell_clear(tb_bell bell)
{
    eventfd_read(bell.heard, &(eventfd_t){0});
}

#else

#include "os/socket.h"

bool tb_bell_open(tb_bell *bell)
{
    int ends[2];
    if (!tb_socket_pair(ends))
        return false;
    *bell = (tb_bell){.heard = ends[0], .rung = ends[1]};
    return true;
}

void tb_bell_close(tb_bell bell)
{
    tb_socket_close(bell.heard);
    tb_socket_close(bell.rung);
}

void tb_bell_ring(tb_bell bell)
{
    tb_socket_send(bell.rung, "", 1); /* if the socket is full, the bell is ringing already */
}

void tb_bell_clear(tb_bell bell)
{
    char rings[256];
    while (tb_socket_receive(bell.heard, rings, sizeof rings) == sizeof rings) {
    }
}

#endif
