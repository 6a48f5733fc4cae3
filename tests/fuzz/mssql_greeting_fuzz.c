/* The input is each of the messages that are read before FreeTDS takes over. */
#include "base/encoding.h"
#include "drivers/mssql/greeting.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    tb_str message = {(const char *)bytes, size};
    tb_tds_read_prelogin(message, &(tb_tds_encryption){0});
    tb_tds_login_is_of(&arena, message, "user");
    tb_tds_welcome welcome;
    if (tb_tds_read_welcome(&arena, message, &welcome) && !tb_utf8_is_valid(welcome.errors))
        __builtin_trap();
    tb_arena_release(&arena);
    return 0;
}
