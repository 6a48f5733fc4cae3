/* The first line is a pattern, and the rest is a text. */
#include "../unit/like_fixture.h"

#include <stdlib.h>

enum { MAX_SIZE = 100 }; /* SQLite's own matcher is not safe for long patterns */

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    tb_str rest = {(const char *)bytes, TB_MIN(size, MAX_SIZE)}, line = {0};
    tb_str_next(&rest, '\n', &line);
    const char *pattern = tb_str_copy(&arena, line).data, *text = tb_str_copy(&arena, rest).data;
    for (like_kind kind = 0; kind < LIKE_KINDS; kind++)
        if (we_match(kind, pattern, text) != sqlite_matches(kind, pattern, text))
            abort();
    tb_arena_release(&arena);
    return 0;
}
