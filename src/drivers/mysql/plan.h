/* What EXPLAIN says. */
#pragma once

#include "drivers/mysql/link.h"
#include "engine/sql_verbs.h"

tb_str tb_mysql_plan_query(const tb_mysql_link *link, tb_arena *arena, tb_str plannable);

/* Planning may evaluate a function, so the caller has begun a transaction, and rolls it back. */
bool tb_mysql_estimate(tb_mysql_link *link, const tb_call *call, const tb_query *query, tb_str plannable,
                       tb_estimate *estimate, tb_error *err);

bool tb_mysql_plans_have_costs(const tb_mysql_link *link);
