/* The rule that ends a time zone's file, in the form of POSIX's TZ variable: CET-1CEST,M3.5.0,M10.5.0/3. */
#pragma once

#include "base/str.h"

typedef struct {
    enum { TB_DAY_OF_MONTH, TB_DAY_WITHOUT_LEAP, TB_DAY_OF_YEAR } form; /* Mm.w.d, Jn and n */
    int month, week, day;
    int32_t time; /* on the clock before the change; it may be days off either way */
} tb_zone_change;

typedef struct {
    int32_t standard, summer; /* seconds east of UTC; equal where the clocks do not change */
    tb_zone_change start, end;
} tb_zone_rule;

bool tb_zone_rule_read(tb_str text, tb_zone_rule *rule);
int32_t tb_zone_rule_offset(const tb_zone_rule *rule, int64_t moment);
