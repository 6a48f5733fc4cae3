/* Shared libraries that are optional, and so are looked for while the program runs. They stay loaded. */
#pragma once

/* Each is NULL on failure. */
void *tb_library_open(const char *name);
void *tb_library_symbol(void *library, const char *name);

/* Why the calling thread's last attempt failed. */
const char *tb_library_error(void);
