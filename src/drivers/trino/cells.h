/* Gives the values of Trino's JSON the form of our results, by their columns' types. */
#pragma once

#include "base/value.h"
#include "base/zone.h"

typedef enum { TB_TRINO_AS_SENT, TB_TRINO_DATE, TB_TRINO_TIME, TB_TRINO_TIMESTAMP } tb_trino_conversion;

tb_trino_conversion tb_trino_conversion_of(tb_str type);

void tb_trino_convert(tb_arena *arena, tb_zone_cache *zones, tb_trino_conversion conversion, tb_value *cell);
