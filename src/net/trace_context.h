/* W3C Trace Context's `traceparent`: 00-TRACE-SPAN-FLAGS. */
#pragma once

#include "base/str.h"

/* Its 32 digits; absent unless the text is a well-formed traceparent. */
tb_str tb_trace_id_of(tb_str traceparent);
