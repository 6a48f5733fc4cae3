/* CQL's numbers of any length: varint and decimal, and the counts within a duration or a vector. */
#pragma once

#include "base/buf.h"

/* Converting takes quadratic time. */
enum { TB_CQL_MAX_DIGITS = 10000 };

/* From two's complement to a JSON number, and from a scale and that to 1.50. False past TB_CQL_MAX_DIGITS. */
bool tb_cql_varint_text(tb_arena *arena, tb_str bytes, tb_str *text);
bool tb_cql_decimal_text(tb_arena *arena, tb_str bytes, tb_str *text);

/* The reverse. False too if `text` is no such number; a decimal may have an exponent. */
bool tb_cql_add_varint(tb_buf *out, tb_str text);
bool tb_cql_add_decimal(tb_buf *out, tb_str text);

/* A count of up to nine bytes, whose first byte opens with a 1 for each that follows. */
bool tb_cql_take_vint(tb_str *bytes, uint64_t *number);
void tb_cql_add_vint(tb_buf *out, uint64_t number);
