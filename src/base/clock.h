/* Time, durations, and the flag that tells blocking work to stop. */
#pragma once

#include "base/buf.h"
#include "os/clock.h"

#include <stdatomic.h>

typedef struct {
    int64_t nanoseconds; /* 0: unset */
} tb_duration;

#define TB_NEVER INT64_MAX /* a deadline that does not come, and a duration that does not end */

static inline int64_t tb_time_after(int64_t time, tb_duration duration) /* TB_NEVER if it is unset */
{
    return duration.nanoseconds ? time + TB_MIN(duration.nanoseconds, TB_NEVER - time) : TB_NEVER;
}

/* Go's form, without a sign: 200ms, 1.5s, 1h30m. */
bool tb_parse_duration(tb_str text, tb_duration *out);
const char *tb_duration_text(tb_arena *arena, tb_duration duration);

/* 2024-01-02T03:04:05.12Z, without the fraction's trailing zeros; in UTC, or in the process's zone. */
void tb_buf_add_utc_time(tb_buf *buf, int64_t seconds, int32_t nanoseconds);
void tb_buf_add_local_time(tb_buf *buf, int64_t seconds, int32_t nanoseconds);

/* A time in RFC 3339 without those zeros, which Google's APIs write and upstream does not. */
tb_str tb_shortest_time(tb_arena *arena, tb_str time);

/* RFC 3339, to milliseconds since 1970. Further digits are dropped. */
bool tb_parse_time(const char *text, int64_t *milliseconds);

typedef enum { TB_RUNNING, TB_CANCELLED, TB_TIMED_OUT } tb_stop_reason;

/* Set from any thread, polled by the one that works. */
typedef struct {
    _Atomic tb_stop_reason reason;
} tb_stop;

static inline bool tb_stopped(const tb_stop *stop) /* NULL never stops */
{
    return stop && stop->reason != TB_RUNNING;
}

/* False if `stop` was set before the time was up. */
bool tb_sleep(int64_t nanoseconds, const tb_stop *stop);
