/* `boundValue` and `boundHeader`, for "param/decode.c". */
#pragma once

#include "config/decode.h"
#include "param/param.h"

/* Completes and checks the two fields, once the rest of the parameter is decoded. */
bool tb_param_read_binding(tb_decoder *decoder, const tb_node *map, tb_param *param);
