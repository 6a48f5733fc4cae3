/* Pauses between tries, each twice as long as the one before. */
#pragma once

#include "base/clock.h"

typedef struct {
    int64_t first, longest; /* nanoseconds */
    int64_t max_tries;      /* 0: no limit */
    bool jitters;           /* a pause is shortened by up to half, so that callers who failed together part */
} tb_backoff;

/* The pause after try number `tries`, counted from 1. */
int64_t tb_backoff_pause(const tb_backoff *backoff, int64_t tries);

/* Waits for that long. False if that try was the last, and if `stop` is set. */
bool tb_backoff_wait(const tb_backoff *backoff, int64_t tries, const tb_stop *stop);

/* The same for a request to a hosted service: five tries, within four seconds. */
bool tb_back_off(int tries, const tb_stop *stop);
