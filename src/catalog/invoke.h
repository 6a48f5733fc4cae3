/* Invoking a tool. Every front end comes through here, so that no route can skip a check. */
#pragma once

#include "catalog/invocation.h"

/* Does not block. True if the call is under way and `done` will follow; false if it has failed already. */
bool tb_invoke(tb_invocation *invocation);
void tb_invoke_cancel(tb_invocation *invocation);

/* Blocks instead of using `done`, and returns job.ok. Setting `interrupt`, even in a signal handler, cancels. */
bool tb_invoke_and_wait(tb_invocation *invocation, const tb_stop *interrupt);

/* Has `observer` told of each finished invocation, before its caller is, on any thread.
 * Add observers before the first call. */
void tb_invoke_add_observer(void (*observer)(const tb_invocation *invocation));
