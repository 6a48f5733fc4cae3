/* Where each argument of an invocation comes from: the model, the application, the URL, a token, or another
 * parameter. Only "catalog/invoke*.c" use this. */
#pragma once

#include "catalog/invoke.h"

/* One for each of the tool's parameters, as it was before escaping. */
struct tb_argument {
    tb_value value;
    bool is_private;
};

/* Secure values are where they belong, and nothing else is. */
bool tb_check_secure_placement(const tb_invocation *invocation, tb_error *err);

/* Fills `gathered` and `notice`. */
bool tb_gather_arguments(tb_invocation *invocation, tb_error *err);
