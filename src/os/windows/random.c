#include "os/random.h"

#include "os/socket.h" /* for <windows.h>, which <bcrypt.h> needs before it */

#include <bcrypt.h>
#include <stdlib.h>

void tb_random_bytes(void *out, size_t size)
{
    if (!BCRYPT_SUCCESS(BCryptGenRandom(NULL, out, (ULONG)size, BCRYPT_USE_SYSTEM_PREFERRED_RNG)))
        abort();
}
