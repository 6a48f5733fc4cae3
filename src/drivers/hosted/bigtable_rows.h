/* The rows of a Bigtable query. They come as Protocol Buffers, in batches that messages may cut anywhere.
 *
 * Bytes pass through three states. A message adds them; a checksum ends their batch; a resume token makes all batches
 * so far final. Only then do they become rows, since until then a `reset` or a broken stream takes them back. */
#pragma once

#include "engine/result.h"

typedef struct tb_bigtable_type tb_bigtable_type;
typedef TB_VEC(tb_bigtable_type) tb_bigtable_types;

struct tb_bigtable_type {
    unsigned kind;
    tb_str name;             /* of a column, or of a struct's field */
    tb_bigtable_types parts; /* an array's items, a map's keys and values, or a struct's fields */
};

/* From the `metadata` of a prepared query. */
bool tb_bigtable_columns(tb_arena *arena, const tb_value *metadata, tb_bigtable_types *columns, tb_error *err);

/* As SQL spells it: MAP<BYTES, INT64>. */
void tb_bigtable_spell_type(tb_buf *text, const tb_bigtable_type *type);

/* Set the members up to `context`; the rest starts zeroed. */
typedef struct {
    tb_bigtable_types columns; /* at least one */
    tb_buf pending;            /* the bytes since the latest token; its limit bounds them */
    tb_buf token;              /* the latest, in base64 */
    tb_flow (*take_row)(void *context, const tb_value *cells, tb_error *err);
    void *context;

    size_t checked; /* how many of the pending bytes are in whole batches */
} tb_bigtable_rows;

/* Takes one PartialResultSet, in its JSON form. */
tb_flow tb_bigtable_rows_add(tb_bigtable_rows *rows, const tb_value *message, tb_error *err);

/* Drops what came after the latest token, before the query resumes from there. */
void tb_bigtable_rows_rewind(tb_bigtable_rows *rows);
