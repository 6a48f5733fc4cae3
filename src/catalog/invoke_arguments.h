/* Where each argument of an invocation comes from: the model, the application, the URL, a token, the
 * configuration, a gateway's header, or another parameter. Only "catalog/invoke*.c" use this. */
#pragma once

#include "catalog/invocation.h"

/* Secure values are where they belong, and nothing else is. */
bool tb_check_secure_placement(const tb_invocation *invocation, tb_error *err);

/* Fills `gathered` and `notice`. */
bool tb_gather_arguments(tb_invocation *invocation, tb_error *err);
