/* The process itself: its start, its signals, and what it can ask of the system. */
#pragma once

#include "os/target.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

/* First thing in main. The standard streams are then open and binary, sockets work, and a write to a closed pipe or
 * past `ulimit -f` is an ordinary error. */
void tb_process_prepare(void);

/* For the event loop. Windows has Ctrl-C and Ctrl-Break, and no signal for reopening files. */
#ifdef TB_OS_WINDOWS
enum { TB_SIGNAL_INTERRUPT = SIGINT, TB_SIGNAL_TERMINATE = SIGBREAK, TB_SIGNAL_REOPEN = 0 };
#else
enum { TB_SIGNAL_INTERRUPT = SIGINT, TB_SIGNAL_TERMINATE = SIGTERM, TB_SIGNAL_REOPEN = SIGHUP };
#endif

/* Outside the loop: `handler` takes the next interrupt or termination, and a second one ends the process.
 * NULL lets the first one end it. On Windows the handler runs on a thread of its own. */
void tb_process_on_stop_signal(void (*handler)(int));
void tb_process_ignore_reopen_signal(void);

/* Before a library that takes these signals over, and passes them on only to a handler. One that has none gets a
 * handler which ends the process, as the signal would have. */
void tb_process_give_stop_signals_handlers(void);

/* From the soft limit to the hard one. */
void tb_process_raise_descriptor_limit(void);

/* A descriptor that only holds a place in the process's table, or -1. */
int tb_process_spare_descriptor(void);

typedef struct {
    const char *type; /* linux, darwin or windows */
    char host_name[256];
} tb_system_facts;

void tb_system_describe(tb_system_facts *facts);

/* Runs no library's exit handlers, and flushes nothing. */
_Noreturn void tb_process_exit_at_once(int status);
