/* The input is a host, a time, a service's URL and a traceparent. */
#include "../unit/short_texts_fixture.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    const char *text = tb_str_copy(&arena, (tb_str){(const char *)bytes, size}).data;
    size_t accepted = 0;
    for (size_t i = 0; i < TB_COUNT(short_text_parsers); i++)
        if (!short_text_parsers[i].holds(&arena, text, &accepted))
            abort();
    tb_arena_release(&arena);
    return 0;
}
