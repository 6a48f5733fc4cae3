/* The second judgement, on an engine that plans every call. The text and the plan each show what the other cannot:
 * a plan has the tables beneath a view, and may stop early in a script. Each function is false with a refusal. */
#pragma once

#include "engine/sql_verbs.h"

/* Before the plan. A text that is invalid as written could become valid once a subquery stands in it, and then name a
 * table that nobody has judged. So the rewritten text has to name what the model's did, and otherwise only ours. */
bool tb_judge_rewritten(tb_sql_call *sql, const tb_query *rewritten, tb_error *err);

/* The write modes `blocked` and `protected`. */
bool tb_judge_reported_effect(const tb_policy *policy, const tb_statement *reported, tb_error *err);

/* The lists and the table rules. `text` is what will run, and the model's part of it has been judged. */
bool tb_judge_reported_names(tb_sql_call *sql, tb_str text, const tb_statement *reported, tb_error *err);

/* maximumBytesBilled. */
bool tb_judge_bytes(const tb_policy *policy, const tb_estimate *estimate, tb_error *err);
