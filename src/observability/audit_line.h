/* What the audit log says of one call. Members are only ever added, so that the log's readers keep working. */
#pragma once

#include "catalog/invocation.h"

/* One object of JSON, and its line end. `all_arguments` is --audit-arguments. */
tb_str tb_audit_line(tb_arena *arena, const tb_invocation *invocation, bool all_arguments);
