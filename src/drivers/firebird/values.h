/* Values on their way to a statement's parameters, and back from its columns. */
#pragma once

#include "drivers/firebird/client.h"
#include "engine/result.h"

tb_fb_variables *tb_fb_variables_new(tb_arena *arena, int16_t capacity);

/* Gives a described parameter the value's own type, which the server then converts. */
bool tb_fb_set_parameter(tb_fb_work *work, tb_arena *arena, tb_fb_variable *parameter, const tb_value *value);

/* Makes room for a described column's values, and asks for those of newer types as text. */
void tb_fb_prepare_column(tb_arena *arena, tb_fb_variable *column);

/* `result` bounds a BLOB. */
bool tb_fb_read_cell(tb_fb_work *work, tb_arena *arena, tb_result *result, const tb_fb_variable *column,
                     tb_value *cell);
