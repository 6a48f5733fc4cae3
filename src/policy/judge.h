/* Holds a statement's facts against a policy. No I/O. Each function that can say no is false with a refusal. */
#pragma once

#include "engine/policy.h"

/* For text that a model can influence: first its kind, and once the tables have what they want, its names. */
bool tb_judge_kind(const tb_policy *policy, const tb_statement *statement, tb_error *err);
bool tb_judge_names(const tb_policy *policy, const tb_statement *statement, tb_error *err);
bool tb_judge_tables(const tb_policy *policy, const tb_statement *statement, tb_error *err); /* a part of that */

/* The pieces of those two. The first is about what a statement can reach without naming it. */
bool tb_judge_reach(const tb_policy *policy, const tb_statement *statement, tb_error *err);
bool tb_judge_dataset(const tb_policy *policy, const tb_table_identity *identity, tb_error *err);
bool tb_judge_table(const tb_policy *policy, const tb_table_reference *reference, tb_error *err);
bool tb_judge_function(const tb_policy *policy, const tb_function_reference *function, tb_error *err);

/* For the operator's own text, which only the write mode and its tool's maxRowsAffected bind. */
bool tb_judge_fixed(const tb_policy *policy, const tb_statement *statement, tb_error *err);

/* Notes what has to be resolved of each table. */
void tb_judge_ask(const tb_policy *policy, tb_statement *statement, bool is_from_model);

/* Under maxRowsAffected, whether each written table can be rolled back. */
bool tb_judge_reversible(const tb_policy *policy, const tb_statement *statement, tb_error *err);

bool tb_lists_table(const tb_allow_list *list, const tb_table_identity *table);
bool tb_lists_function(const tb_allow_list *list, const tb_function_reference *function);
