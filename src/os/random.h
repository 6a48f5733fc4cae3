/* The system's random bytes, which are fit for keys. */
#pragma once

#include <stddef.h>

void tb_random_bytes(void *out, size_t size);
