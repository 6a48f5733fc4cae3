/* The system's clocks and its time zone. Times are in nanoseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TB_MILLISECOND INT64_C(1000000)
#define TB_SECOND (1000 * TB_MILLISECOND)

int64_t tb_now(void);       /* on a clock that never jumps */
int64_t tb_wall_time(void); /* since 1970 */

/* A signal may cut it short. */
void tb_pause(int64_t nanoseconds);

/* How many seconds the process's zone is ahead of UTC, at a moment given in seconds since 1970. */
int tb_local_offset(int64_t seconds);

/* True only if that offset is 0 at every moment. It is slow; remember the answer. */
bool tb_local_zone_is_utc(void);
