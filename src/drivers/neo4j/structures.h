/* Bolt's structures, which carry all that JSON lacks: nodes, relationships, paths, points, dates and durations. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/map.h"
#include "base/value.h"

enum { TB_BOLT_PATH_TAG = 'P' };

/* The time zones that one connection has met. The server sends a moment and a zone's name, but no offset. */
typedef struct {
    tb_arena *arena;
    tb_map by_name;
} tb_bolt_zones;

/* `fields` is an array whose own structures are converted already. False if they do not suit the tag, or that is
 * unknown. `zones` may be NULL. */
bool tb_bolt_convert_structure(tb_arena *arena, tb_bolt_zones *zones, char tag, const tb_value *fields, tb_value *out);
