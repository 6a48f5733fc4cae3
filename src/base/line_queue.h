/* Lines on their way to a pipe, a socket or a terminal, whose reader may be slow or may have stopped. A thread of the
 * queue's own writes them, so nobody else waits. Past 4 MiB, new lines are dropped whole. Any thread may add one.
 * A queue lasts as long as the process, since nothing can interrupt its thread. */
#pragma once

#include "base/str.h"

typedef struct tb_line_queue tb_line_queue;

/* NULL for a file, which takes a line at once or fails, and so needs no queue; or if there is no thread to be had.
 * A line that is dropped, or that the descriptor refuses, adds one to `*lost`. */
tb_line_queue *tb_line_queue_for(int fd, _Atomic uint64_t *lost);

/* False if the line is dropped. */
bool tb_line_queue_add(tb_line_queue *queue, tb_str line);

/* Waits until all is written, but no longer than `time` nanoseconds. After a wait that ran out, there is none until the
 * reader has caught up. */
void tb_line_queue_flush(tb_line_queue *queue, int64_t time);

/* Before the process ends: waits that long in any case. Returns how many lines are still unwritten. */
size_t tb_line_queue_finish(tb_line_queue *queue, int64_t time);
