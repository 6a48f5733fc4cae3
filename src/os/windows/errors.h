/* The errors of Windows, as errno values. */
#pragma once

#include <stdbool.h>

/* A code that POSIX has no name for stays as it is, and tb_errno_text knows it. */
int tb_errno_of(unsigned long windows_code);

/* Sets errno from the thread's last error, a socket's included. Always false. */
bool tb_note_last_error(void);
