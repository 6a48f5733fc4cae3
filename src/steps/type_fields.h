/* Between a type document's `fields` and `arguments`, which are data, and the decoder's tables and parameters. */
#pragma once

#include "config/decode.h"
#include "param/param.h"

typedef struct {
    tb_value value;
    tb_params params; /* of a field of type parameters */
} tb_type_field_value;

/* A table for `fields`, which may be NULL. It decodes into an array of `count` tb_type_field_value at `offset`.
 * NULL after a fault. */
const tb_field *tb_type_fields(tb_decoder *decoder, const tb_node *fields, size_t offset, size_t *count);

/* A decoded struct as a map: its texts, numbers, booleans and lists of texts, and the values of such a table. */
tb_value tb_fields_value(tb_arena *arena, const tb_field *fields, const void *decoded);

/* `arguments` maps each name to a parameter's fields, or to its description alone. The type is string unless it is
 * given, and so is that of an array's items. */
bool tb_params_of_arguments(tb_arena *arena, const tb_value *arguments, tb_params *params, tb_error *err);
