/* Dates, times and durations in ISO 8601, for databases that send them as counts. Every count is valid: years go far
 * beyond 9999, and below 0. Fractions have no trailing zeros. */
#pragma once

#include "base/buf.h"

enum { TB_SECONDS_PER_DAY = 86400 };

/* The quotient rounded down, and a remainder that is not negative: half a second before 1970 is -1 and a half. */
typedef struct {
    int64_t whole, rest;
} tb_division;

tb_division tb_divide_down(int64_t number, int64_t unit);

void tb_buf_add_iso_date(tb_buf *buf, int64_t days);        /* since 1970: 2024-01-02 */
void tb_buf_add_iso_time(tb_buf *buf, int64_t nanoseconds); /* since midnight: 03:04:05.12 */
void tb_buf_add_iso_offset(tb_buf *buf, int32_t seconds);   /* east of UTC: Z, +01:30 or +00:09:21 */

/* 2024-01-02T03:04:05.12, from seconds since 1970 and less than one more. */
void tb_buf_add_iso_datetime(tb_buf *buf, int64_t seconds, int32_t nanoseconds);

/* P1Y2M3DT4H5M6.5S. Each count has its own sign, and `nanoseconds`, from 0 to 999999999, is added to `seconds`. */
void tb_buf_add_iso_duration(tb_buf *buf, int64_t months, int64_t days, int64_t seconds, int32_t nanoseconds);
