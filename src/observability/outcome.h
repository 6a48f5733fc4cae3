/* The word that the audit log, the metrics and telemetry all use for how a call ended. */
#pragma once

#include "catalog/invocation.h"

/* ok, error, refused, timeout, unauthorized, ... */
const char *tb_call_outcome(const tb_invocation *invocation);
