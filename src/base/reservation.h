/* Makes calls that need much memory at once take turns, so that their sum does not grow with the number of workers.
 *
 * All reservations share 64 MiB. One call at a time may go past that, and it never waits, so calls that each hold a
 * part and want more cannot block one another for good. The others wait until it ends, or room is free. */
#pragma once

#include "base/clock.h"
#include "base/error.h"

/* Zeroed, but for `stop`, it holds nothing. */
typedef struct {
    const tb_stop *stop; /* ends a wait; may be NULL */
    size_t bytes;
} tb_reservation;

/* Raises the reservation to `bytes`, before the call comes to use that much. A few megabytes cost nothing, and neither
 * does a NULL reservation. Otherwise it may block. It fails after a minute, or once `stop` is set. */
bool tb_reserve(tb_reservation *reservation, size_t bytes, tb_error *err);

/* After the memory is freed. */
void tb_reservation_end(tb_reservation *reservation);
