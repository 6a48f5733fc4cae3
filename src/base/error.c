#include "base/error.h"

void tb_error_set(tb_error *err, tb_error_kind kind, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    err->kind = kind;
    err->message = tb_vformat(err->arena, format, args);
    va_end(args);
}

void tb_error_prefix(tb_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tb_str context = tb_vformat(err->arena, format, args);
    va_end(args);
    err->message = tb_format(err->arena, "%s: %.*s", context.data, TB_STR_ARG(err->message));
}
