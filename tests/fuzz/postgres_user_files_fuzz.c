/* The input is a service file and a password file. No value runs on into the next line. */
#include "drivers/postgres/user_files.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    tb_str file = {(const char *)bytes, size};
    tb_pg_service service;
    if (tb_pg_find_service(&arena, file, "s", &service, &(tb_error){.arena = &arena}))
        TB_EACH (entry, service.entries)
            if (!service.found || !*entry->name || strpbrk(entry->name, "=\n") || strchr(entry->value, '\n'))
                __builtin_trap();
    const char *password = tb_pg_find_password(&arena, file, (tb_pg_password_key){"h", "1", "d", "u"});
    if (password && strchr(password, '\n'))
        __builtin_trap();
    tb_arena_release(&arena);
    return 0;
}
