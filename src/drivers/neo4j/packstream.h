/* PackStream, the encoding of Bolt's messages: values to bytes and back. It knows no socket. */
#pragma once

#include "drivers/neo4j/structures.h"

/* Fails only for a whole number beyond 64 bits, or another beyond a double's range. */
bool tb_packstream_write(tb_buf *out, const tb_value *value, tb_error *err);

/* Reads a value that fills `bytes`, and borrows from them. Structures come out converted. `zones` may be NULL.
 * A value that is malformed or too deep is a TB_ERR_TOOL. */
bool tb_packstream_read(tb_arena *arena, tb_str bytes, tb_zone_cache *zones, tb_value *value, tb_error *err);

/* About how much memory that takes, without taking any. */
size_t tb_packstream_tree_size(tb_str bytes);
