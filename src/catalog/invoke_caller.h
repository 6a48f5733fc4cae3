/* Who an invocation's caller is. Only "catalog/invoke.c" uses this. */
#pragma once

#include "catalog/invocation.h"

/* Once the arguments are gathered: fills call.caller, call.caller_rules and job.caller. */
void tb_identify_caller(tb_invocation *invocation);
