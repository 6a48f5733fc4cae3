#include "net/trace_context.h"

#include "base/encoding.h"

enum { TRACE_ID_START = 3, TRACE_ID_END = 35 };

static bool is_traceparent(tb_str text)
{
    static const char form[] = "00-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-xxxxxxxxxxxxxxxx-xx";
    bool fits = text.len == strlen(form);
    for (size_t i = 0; fits && i < text.len; i++)
        fits = form[i] == 'x' ? tb_hex_digit(text.data[i]) >= 0 && text.data[i] == tb_lower(text.data[i])
                              : form[i] == text.data[i];
    return fits && !tb_str_contains(text, "-0000000000000000-") &&
           !tb_str_starts(text, "00-00000000000000000000000000000000");
}

tb_str tb_trace_id_of(tb_str traceparent)
{
    return is_traceparent(traceparent) ? tb_str_slice(traceparent, TRACE_ID_START, TRACE_ID_END) : (tb_str){0};
}
