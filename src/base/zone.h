/* A time zone by name. The C library knows only the process's own. */
#pragma once

#include "base/error.h"
#include "base/map.h"

#include <time.h>

typedef struct tb_zone tb_zone;

/* "Local", or a name in the system's zoneinfo folder. NULL with a TB_ERR_CONFIG. */
const tb_zone *tb_zone_load(tb_arena *arena, tb_str name, tb_error *err);

/* The zones that a server has named, each loaded once. Set `arena`; the rest starts zeroed. */
typedef struct {
    tb_arena *arena;
    tb_map by_name;
} tb_zone_cache;

/* NULL for a zone that this machine lacks, and for a name that could lead out of the folder. */
const tb_zone *tb_zone_cache_get(tb_zone_cache *cache, tb_str name);

/* From the bytes of such a file, which it borrows. NULL if they are not one. */
const tb_zone *tb_zone_read(tb_arena *arena, tb_str file);

/* Seconds east of UTC while the zone's clocks show `clock`. */
long tb_zone_offset(const tb_zone *zone, struct tm clock);

/* The same at a moment, in seconds since 1970. */
long tb_zone_offset_at(const tb_zone *zone, int64_t moment);
