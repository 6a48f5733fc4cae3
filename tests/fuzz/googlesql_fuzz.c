#include "sql/googlesql.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    tb_googlesql_findings findings;
    if (tb_googlesql_scan(&arena, (tb_str){(const char *)bytes, size}, &findings, &(tb_error){.arena = &arena}))
        TB_EACH (reference, findings.references)
            if (!reference->name.dataset.len || !reference->span.len || reference->span.data < (const char *)bytes ||
                reference->span.data + reference->span.len > (const char *)bytes + size)
                abort();
    if (tb_googlesql_scan_for_spanner(&arena, (tb_str){(const char *)bytes, size}, &findings,
                                      &(tb_error){.arena = &arena}))
        TB_EACH (reference, findings.references)
            if (reference->span.data < (const char *)bytes ||
                reference->span.data + reference->span.len > (const char *)bytes + size)
                abort();
    tb_arena_release(&arena);
    return 0;
}
