/* What Looker's tools in prebuilt/types need beyond the built-in functions. */
#pragma once

#include "expr/expr.h"

extern const tb_expr_function tb_looker_functions[];

/* Two of them are in source.c, since they need the source's own state. */
bool tb_looker_keep_workspace(tb_evaluation *evaluation, const tb_value *args, tb_value *out);
bool tb_looker_credentials(tb_evaluation *evaluation, const tb_value *args, tb_value *out);
