#include "base/error.h"

#include <stdio.h>

/* How long the output is once the first `length` bytes of the format are done. */
static TB_PRINTF(2, 0) size_t output_length(tb_arena *arena, const char *format, size_t length, va_list args)
{
    va_list copy;
    va_copy(copy, args);
    int written = vsnprintf(NULL, 0, tb_str_copy(arena, (tb_str){format, length}).data, copy);
    va_end(copy);
    return (size_t)TB_MAX(written, 0);
}

static TB_PRINTF(2, 0) tb_text_ranges find_quotes(tb_arena *arena, const char *format, va_list args)
{
    tb_text_ranges quotes = {0};
    for (const char *mark = strchr(format, '%'); mark;) {
        const char *conversion = mark + 1 + strspn(mark + 1, "0123456789.*+-# hljzt");
        if (*conversion == 's' || *conversion == 'c')
            TB_PUSH(arena, &quotes,
                    (tb_text_range){output_length(arena, format, (size_t)(mark - format), args),
                                    output_length(arena, format, (size_t)(conversion + 1 - format), args)});
        mark = strchr(conversion + 1, '%');
    }
    return quotes;
}

static void set_message(tb_error *err, tb_str message, tb_text_ranges quotes)
{
    err->message = message;
    err->quotes = quotes;
    err->quotes_are_of = message.data;
}

void tb_error_set(tb_error *err, tb_error_kind kind, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tb_text_ranges quotes = find_quotes(err->arena, format, args);
    err->kind = kind;
    set_message(err, tb_vformat(err->arena, format, args), quotes);
    va_end(args);
}

void tb_error_prefix(tb_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tb_text_ranges quotes = find_quotes(err->arena, format, args);
    tb_str context = tb_vformat(err->arena, format, args);
    va_end(args);
    size_t shift = context.len + strlen(": ");
    tb_text_ranges of_cause = tb_error_quotes(err);
    TB_EACH (quote, of_cause)
        TB_PUSH(err->arena, &quotes, (tb_text_range){quote->start + shift, quote->end + shift});
    set_message(err, tb_format(err->arena, "%s: %.*s", context.data, TB_STR_ARG(err->message)), quotes);
}

void tb_error_append(tb_error *err, const char *own_words)
{
    set_message(err, tb_format(err->arena, "%.*s%s", TB_STR_ARG(err->message), own_words), tb_error_quotes(err));
}

tb_text_ranges tb_error_quotes(const tb_error *err)
{
    bool are_noted = err->quotes_are_of == err->message.data;
    tb_text_ranges quotes = {0};
    if (!are_noted) {
        TB_PUSH(err->arena, &quotes, (tb_text_range){0, err->message.len});
        return quotes;
    }
    /* The message may have been cut since, by a NUL in a quote or by its reader. */
    TB_EACH (quote, err->quotes)
        if (quote->start < err->message.len)
            TB_PUSH(err->arena, &quotes, (tb_text_range){quote->start, TB_MIN(quote->end, err->message.len)});
    return quotes;
}
