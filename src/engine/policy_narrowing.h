/* Private to policy.c and policy_lists.c. Each function is false with a TB_ERR_CONFIG. */
#pragma once

#include "engine/policy.h"

struct tb_policy_config {
    tb_optional_bool read_only, trusts_views;
    const char *write_mode, *format, *confirm_webhook;
    tb_names allowed_tables, allowed_datasets, allowed_functions, hidden_columns;
    tb_duration timeout, confirm_timeout;
    tb_optional_int max_rows, max_bytes, max_cell_bytes, max_rows_affected, max_bytes_billed;
    tb_params session_params;
    tb_sql_map row_filters, masked_columns;
    double max_plan_cost;
};

/* One source's or tool's fields on their way into a policy. */
typedef struct {
    tb_policy *policy;
    const tb_policy *source; /* NULL if these are a source's own */
    const tb_policy_config *config;
    unsigned enforces;
    const tb_entry_reader *reader;
    const char *key; /* of the current field */
    tb_error *err;
} tb_narrowing;

/* Fails unless the engine has one of those TB_ENFORCES_* bits for the current field. */
bool tb_require_enforced(const tb_narrowing *step, unsigned ability);
bool tb_fail_widening(const tb_narrowing *step);

/* policy_lists.c: allowedTables, allowedDatasets, trustViews and allowedFunctions. */
bool tb_narrow_tables(const tb_narrowing *step);
bool tb_narrow_datasets(const tb_narrowing *step);
bool tb_narrow_trust(const tb_narrowing *step);
bool tb_narrow_functions(const tb_narrowing *step);
