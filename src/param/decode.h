/* Field types that read a list of parameters into a tb_params member:
 *     TB_FIELD_AS(config, params, "parameters", &tb_params_field, .doc = "...") */
#pragma once

#include "config/decode.h"
#include "param/param.h"

extern const tb_field_type tb_params_field;
extern const tb_field_type tb_prompt_arguments_field; /* `type` defaults to string */
extern const tb_field_type tb_session_params_field;   /* each is private, and may have a `setting` */
