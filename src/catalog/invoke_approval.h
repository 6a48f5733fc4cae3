/* The wait for a `confirmWebhook`.
 *
 * Such a call has up to three jobs, one after another:
 *
 *   1. On the source: it judges the statement, and ends with the question if that writes.
 *   2. On a pool without connections: it waits for the webhook.
 *   3. On the source again, in the memory of the first: it runs the write.
 *
 * A cancel comes from another thread, and goes to whichever job is there. It must not meet the third while that is
 * being set up, so the set-up and the note of a cancel take one lock, and no set-up follows a cancel. */
#pragma once

#include "catalog/invocation.h"

typedef struct tb_approval tb_approval;

/* Before `catalog` is put in service. A write that waits for a webhook is then refused if its tool has changed. */
void tb_approval_note_reload(const tb_catalog *catalog);

/* Before the first job, so that a cancel finds it. `decided` follows tb_approval_ask once, on any thread; unless the
 * write is approved, the invocation's job.error says why not. */
tb_approval *tb_approval_new(tb_invocation *invocation, void (*decided)(tb_invocation *invocation, bool approved));

/* After the first job has ended with TB_ERR_CONFIRM. Does not block. */
void tb_approval_ask(tb_approval *self);

/* Calls `set_up`, which must not touch a pool. After a cancel it sets job.error instead, and is false. */
bool tb_approval_set_up_write(tb_approval *self, void (*set_up)(tb_invocation *invocation));

/* Before the invocation's own job is cancelled. */
void tb_approval_cancel(tb_approval *self);
