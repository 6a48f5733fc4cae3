/* Keeps secure and token-filled values out of what an invocation says. Only "catalog/invoke.c" uses this.
 *
 * Text is searched for a value only where one can be: in what an error quotes, and in the names of a statement that a
 * value was pasted into. Our own words and the model's SQL are left alone, since a blank in them would mislead the
 * reader, and show where the value fits. A template hides what it pastes as it renders; see "tool/sql.c". */
#pragma once

#include "catalog/invocation.h"

/* Makes job.error fit for the caller, and no longer than a model can use. */
void tb_hide_in_error(tb_invocation *invocation);

/* tb_call's `redact` and `redact_names`. */
tb_str tb_hide_in_service_error(const tb_call *call, tb_str message);
tb_str tb_hide_in_names(const tb_call *call, tb_str names);

/* Fills call.private_names, and call.shown_arguments if a person may be asked. */
void tb_sort_out_private_arguments(tb_invocation *invocation);
