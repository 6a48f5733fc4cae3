/* The input is a cell's text, which is read as each type and as an array of each. All have to give valid JSON. */
#include "base/json.h"
#include "drivers/postgres/cell.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    char *text = tb_must(malloc(size + !size));
    for (tb_pg_kind kind = TB_PG_TEXT; kind <= TB_PG_INET; kind++)
        for (int is_array = 0; is_array < 2; is_array++) {
            tb_value value;
            tb_pg_cell(&arena, (tb_pg_type){.kind = kind, .delimiter = is_array ? ',' : 0}, memcpy(text, bytes, size),
                       size, &value);
            if (!tb_json_parse_deep(&arena, tb_json_text(&arena, &value), &(tb_error){.arena = &arena}))
                __builtin_trap();
        }
    free(text);
    tb_arena_release(&arena);
    return 0;
}
