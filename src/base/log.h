/* The process's log. A message is quoted, so that it stays one line whatever it holds. Any thread may log. */
#pragma once

#include "base/str.h"

typedef enum { TB_DEBUG, TB_INFO, TB_WARN, TB_ERROR } tb_log_level;

typedef struct {
    tb_log_level level;
    bool json;
    bool stdout_is_taken; /* otherwise DEBUG and INFO go there, as upstream's do */
} tb_log_options;

/* Called before any thread starts. */
void tb_log_configure(tb_log_options options);
bool tb_log_wants(tb_log_level level);
void tb_log(tb_log_level level, const char *format, ...) TB_PRINTF(2, 3);
size_t tb_log_warnings(void); /* so far, with those that the level hides */

/* For a server, before any thread starts: from now on no line waits for a reader. Those that a slow one leaves no room
 * for are dropped and counted. Call tb_log_finish before the process ends, or writes to a stream itself. */
void tb_log_never_wait(void);
void tb_log_finish(void);
uint64_t tb_log_dropped_lines(void);
