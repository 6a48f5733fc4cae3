/* The standard streams, where they are a terminal or a pipe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool tb_is_terminal(int fd);

/* False if nothing was typed within that time, or if a signal came. */
bool tb_terminal_await_input(int milliseconds);

/* Whether the reader of standard output has gone. It does not block, and writes nothing. */
bool tb_output_is_closed(void);

/* How many columns a character takes: 0, 1 or 2. For the main thread. */
int tb_terminal_columns(uint32_t code_point);
