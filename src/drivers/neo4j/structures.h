/* Bolt's structures, which carry all that JSON lacks: nodes, relationships, paths, points, dates and durations. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/value.h"
#include "base/zone.h"

enum { TB_BOLT_PATH_TAG = 'P' };

/* `fields` is an array whose own structures are converted already. False if they do not suit the tag, or that is
 * unknown. `zones`, which may be NULL, is for moments that come with a zone's name and no offset. */
bool tb_bolt_convert_structure(tb_arena *arena, tb_zone_cache *zones, char tag, const tb_value *fields, tb_value *out);
