/* Numbers to and from text, exactly. A parser takes the whole text or fails. */
#pragma once

#include "base/buf.h"

bool tb_parse_int(tb_str text, int64_t *out);          /* an optional sign and decimal digits */
bool tb_parse_whole_number(tb_str text, int64_t *out); /* a JSON number with a whole value: 1.0, 1e2 */
bool tb_parse_float(tb_str text, double *out);         /* decimal or hexadecimal, and finite */

void tb_buf_add_int(tb_buf *buf, int64_t integer);

/* The shortest form that reads back the same, with an exponent from 1e21 up and below 1e-6.
 * The others are NaN, Infinity and -Infinity. */
void tb_buf_add_float(tb_buf *buf, double real);

/* The double that is written with the fewest digits which identify `real`: 0.1f gives 0.1. */
double tb_widen_float(float real);

/* The fewest digits that identify a finite number's magnitude: d.ddd times ten to `exponent`. */
typedef struct {
    char digits[24];
    int count, exponent;
} tb_decimal;

tb_decimal tb_shortest_decimal(double real);
