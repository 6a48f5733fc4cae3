#include "os/terminal.h"

#include "os/target.h"

#include <locale.h>
#include <poll.h>
#include <sys/select.h>
#include <unistd.h>
#include <wchar.h>

#ifdef __APPLE__
#include <xlocale.h>
#define UTF8_LOCALE "UTF-8"
#else
#define UTF8_LOCALE "C.UTF-8"
#endif

bool tb_is_terminal(int fd)
{
    return isatty(fd) == 1;
}

bool tb_terminal_await_input(int milliseconds)
{
#ifdef TB_OS_LINUX
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, milliseconds) > 0;
#else
    fd_set input; /* the poll of macOS does not take devices */
    FD_ZERO(&input);
    FD_SET(STDIN_FILENO, &input);
    struct timeval limit = {.tv_sec = milliseconds / 1000, .tv_usec = milliseconds % 1000 * 1000};
    return select(STDIN_FILENO + 1, &input, NULL, NULL, &limit) > 0;
#endif
}

bool tb_output_is_closed(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO, .events = POLLOUT}; /* macOS reports nothing unless asked for some */
    return poll(&output, 1, 0) == 1 && (output.revents & (POLLHUP | POLLERR));
}

int tb_terminal_columns(uint32_t code_point)
{
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, UTF8_LOCALE, (locale_t)0);
    locale_t before = uselocale(utf8);
    int columns = wcwidth((wchar_t)code_point);
    uselocale(before);
    return columns < 0 ? 1 : columns;
}
