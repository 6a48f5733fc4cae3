/* Cells in the form of our results, for drivers whose protocols give times and decimals as integers. */
#pragma once

#include "base/iso_time.h"
#include "base/value.h"

/* Days and seconds count from 1970, and `nanoseconds` is from 0 up to a second. */
tb_value tb_date_cell(tb_arena *arena, int64_t days);
tb_value tb_datetime_cell(tb_arena *arena, int64_t seconds, int32_t nanoseconds); /* without a zone */
tb_value tb_time_cell(tb_arena *arena, int64_t seconds, int32_t nanoseconds);     /* of day: 03:04:05.12 */

/* A moment, as the clocks showed it that are `offset` seconds ahead of UTC. */
tb_value tb_moment_cell(tb_arena *arena, int64_t utc_seconds, int32_t nanoseconds, int offset);

/* An integer's digits with a point before the last `scale` of them, as a string: "-0.50". */
tb_value tb_decimal_cell(tb_arena *arena, tb_str digits, size_t scale);
