/* The audit log: a line of JSON for each call, written before the caller has its answer. */
#pragma once

#include "catalog/invocation.h"

/* `path` is borrowed until the close. `all_arguments` is --audit-arguments. */
bool tb_audit_open(const char *path, bool all_arguments, tb_error *err);
void tb_audit_close(void);

/* On SIGHUP. */
void tb_audit_reopen(void);

/* On whichever thread finished the call. It waits for the disk, or briefly for the reader of a pipe. */
void tb_audit_note_call(const tb_invocation *invocation);

uint64_t tb_audit_lost_lines(void);
