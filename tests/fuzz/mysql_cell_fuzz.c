/* The input is a cell's text, which is read as each type. All have to give valid JSON. */
#include "../unit/mysql_cell_fixture.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    if (!is_json_as_each_mysql_type(&arena, (tb_str){(const char *)bytes, size}))
        abort();
    tb_arena_release(&arena);
    return 0;
}
