#include "os/process.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

void tb_process_prepare(void)
{
    /* Otherwise a database could be opened as a closed standard stream, and the log written into it. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void tb_process_on_stop_signal(void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler ? handler : SIG_DFL, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static void act_by_default(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

void tb_process_give_stop_signals_handlers(void)
{
    static const int numbers[] = {SIGINT, SIGTERM};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction current;
        if (sigaction(numbers[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
            sigaction(numbers[i], &(struct sigaction){.sa_handler = act_by_default}, NULL);
    }
}

void tb_process_ignore_reopen_signal(void)
{
    signal(SIGHUP, SIG_IGN);
}

void tb_process_raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    rlim_t wanted = limit.rlim_max;
#ifdef __APPLE__
    if (wanted > OPEN_MAX) /* its hard limit is "unlimited", which it refuses as a soft one */
        wanted = OPEN_MAX;
#endif
    if (wanted > limit.rlim_cur)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){wanted, limit.rlim_max});
}

int tb_process_spare_descriptor(void)
{
    return open("/dev/null", O_RDONLY | O_CLOEXEC);
}

void tb_system_describe(tb_system_facts *facts)
{
#ifdef __APPLE__
    facts->type = "darwin";
#else
    facts->type = "linux";
#endif
    struct utsname system = {0};
    uname(&system);
    snprintf(facts->host_name, sizeof facts->host_name, "%s", system.nodename);
}

void tb_process_exit_at_once(int status)
{
    _exit(status);
}
