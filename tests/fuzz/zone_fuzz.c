/* A time zone's file that is accepted answers for any year, from within its own bytes. */
#include "base/zone.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    const tb_zone *zone = tb_zone_read(&arena, (tb_str){(const char *)bytes, size});
    for (int year = -1900; zone && year < 8100; year += year < 0 || year >= 140 ? 950 : 10)
        tb_zone_offset(zone, (struct tm){.tm_year = year, .tm_mday = 1});
    tb_arena_release(&arena);
    return 0;
}
