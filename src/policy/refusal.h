/* What a guard says, in the same words on every engine. Each refusal is a TB_ERR_REFUSED that tells the model
 * what is allowed, and returns false. Under `blocked`, whatever is not one read gets tb_refuse_write. */
#pragma once

#include "engine/call.h"

/* `what` is a noun phrase: "a DELETE statement", "more than one statement", "transaction control". */
bool tb_refuse_write(const char *what, tb_error *err); /* `what` may be NULL */
bool tb_refuse_statement(const tb_policy *policy, const char *what, tb_error *err);
bool tb_refuse_table(const tb_policy *policy, tb_str table, tb_error *err);
bool tb_refuse_function(const tb_policy *policy, tb_str function, tb_error *err);
bool tb_refuse_cost(const tb_policy *policy, double cost, tb_error *err);

/* Under table rules: a table without a filter, a view that is not listed by its name, and rules that do not fit. */
bool tb_refuse_unfiltered_table(const tb_policy *policy, tb_str table, tb_error *err);
bool tb_refuse_indirect_table(const tb_policy *policy, tb_str table, tb_error *err);
bool tb_refuse_unfit_table(tb_str table, tb_error *err);

/* The same as tb_refuse_statement, for one that asks about tables instead of reading them. */
bool tb_refuse_description(const tb_policy *policy, const char *what, tb_error *err);

/* A wildcard table that reaches tables whose rules differ. */
bool tb_refuse_wildcard_table(tb_str table, tb_error *err);

/* Under `protected`, allowedDatasets and maximumBytesBilled. */
bool tb_refuse_lasting(const char *what, tb_error *err);
bool tb_refuse_dataset(const tb_policy *policy, tb_str dataset, tb_error *err);
bool tb_refuse_beyond_datasets(const tb_policy *policy, const char *what, tb_error *err);
bool tb_refuse_bytes(const tb_policy *policy, double bytes, tb_error *err);

/* Under maxRowsAffected. */
bool tb_refuse_rows_affected(const tb_policy *policy, int64_t rows, tb_error *err); /* the caller rolls back */
bool tb_refuse_uncounted(const tb_policy *policy, const char *what, tb_error *err);
bool tb_refuse_irreversible(const tb_policy *policy, tb_str table, tb_error *err);

static inline bool tb_must_confirm(const tb_call *call)
{
    return call->policy->write_mode == TB_WRITES_CONFIRM && !call->confirmed;
}

/* Call this before a write. While a person must confirm it, the error is the question for them, and on a yes the
 * whole call runs again. `tables` and `estimate` may be empty. An estimate is a count, as in "about 2 rows" or
 * "10 bytes processed", or else the database's plan. `statement` holds no secure value but those of a template. */
bool tb_confirm_write(const tb_call *call, tb_str statement, tb_names tables, tb_str estimate, tb_error *err);
