/* Wakes a thread that waits in tb_poll or in the event loop. It is two ints, so a copy wakes the same thread. */
#pragma once

#include "os/target.h"

#include <stdbool.h>

typedef struct {
    int read_end; /* readable from a signal until tb_wakeup_clear */
    int write_end;
} tb_wakeup;

/* Whether an edge-triggered wait sees every signal, so that the wakeup never needs clearing. */
#ifdef TB_OS_LINUX
enum { TB_WAKEUP_HAS_EDGES = true };
#else
enum { TB_WAKEUP_HAS_EDGES = false };
#endif

bool tb_wakeup_open(tb_wakeup *wakeup); /* on failure errno says why */
void tb_wakeup_close(tb_wakeup wakeup);
void tb_wakeup_signal(tb_wakeup wakeup); /* from any thread; never blocks */
void tb_wakeup_clear(tb_wakeup wakeup);
