/* Wakes a thread that waits in tb_poll or in the event loop. It is two ints, so a copy rings the same bell. */
#pragma once

#include "os/target.h"

#include <stdbool.h>

typedef struct {
    int heard; /* readable from a ring until tb_bell_clear */
    int rung;
} tb_bell;

/* Whether an edge-triggered wait sees every ring, so that the bell never needs clearing. */
#ifdef TB_OS_LINUX
enum { TB_BELL_HAS_EDGES = true };
#else
enum { TB_BELL_HAS_EDGES = false };
#endif

bool tb_bell_open(tb_bell *bell); /* on failure errno says why */
void tb_bell_close(tb_bell bell);
void tb_bell_ring(tb_bell bell); /* from any thread; never blocks */
void tb_bell_clear(tb_bell bell);
