#include "os/random.h"

#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

enum { MOST_ENTROPY = 256 }; /* that one call gives */

void tb_random_bytes(void *out, size_t size)
{
    for (size_t at = 0; at < size; at += MOST_ENTROPY)
        if (getentropy((char *)out + at, size - at < MOST_ENTROPY ? size - at : MOST_ENTROPY) != 0)
            abort();
}
