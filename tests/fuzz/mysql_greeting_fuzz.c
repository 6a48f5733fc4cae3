/* The input is what a server sends first. Once there is a verdict, further bytes do not change it. */
#include "drivers/mysql/greeting.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_mysql_greeting early = tb_mysql_read_greeting((tb_str){(const char *)bytes, size / 2});
    tb_mysql_greeting late = tb_mysql_read_greeting((tb_str){(const char *)bytes, size});
    if (early != TB_MYSQL_GREETING_INCOMPLETE && early != late)
        __builtin_trap();
    if (late == TB_MYSQL_GREETING_INCOMPLETE && size >= TB_MYSQL_MAX_GREETING)
        __builtin_trap();
    return 0;
}
