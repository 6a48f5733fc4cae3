/* Dgraph binds no variables in a mutation, so each $name becomes a quoted literal in the text. No I/O. */
#pragma once

#include "param/param.h"

/* A parameter's name in a string, an IRI or a regular expression is a TB_ERR_CONFIG: no literal can stand there. */
bool tb_dgraph_check_mutation(tb_str mutation, tb_params params, tb_error *err);

/* For a mutation that has passed the check. `values` has one for each of `params`. */
bool tb_dgraph_bind(tb_buf *out, tb_str mutation, tb_params params, const tb_value *values, tb_error *err);
