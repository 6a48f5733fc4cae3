/* A reply reads the same however the network cuts it. */
#include "../unit/spanner_fixture.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    tb_str reply = {(const char *)bytes, size};
    tb_str whole = rows_in_reply(&arena, reply, size), pieces = rows_in_reply(&arena, reply, 3);
    if (whole.data && pieces.data ? !tb_str_equal(whole, pieces) : whole.data != pieces.data)
        abort();
    tb_arena_release(&arena);
    return 0;
}
