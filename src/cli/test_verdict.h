/* Holds a call's outcome against what its case expects. */
#pragma once

#include "catalog/invocation.h"
#include "cli/test_cases.h"

/* Why the case fails, in the invocation's arena; NULL if it passes. The result was asked for as a table, in JSON. */
const char *tb_test_verdict(const tb_test_case *test, const tb_invocation *invocation);
