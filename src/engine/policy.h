/* The guards and limits that can be set on a source or on a tool. Pools enforce the timeout, results the caps, and
 * "policy/pipeline.h" the rest. No driver reads them. */
#pragma once

#include "base/clock.h"
#include "engine/table_rules.h"
#include "param/param.h"

/* Each is narrower than the one before. */
typedef enum { TB_WRITES_ALLOWED, TB_WRITES_CONFIRM, TB_WRITES_PROTECTED, TB_WRITES_BLOCKED } tb_write_mode;

typedef enum { TB_FORMAT_ROWS, TB_FORMAT_TABLE } tb_result_format;

/* What an engine can enforce. Any other guard in its configuration is a load error. */
enum {
    TB_ENFORCES_BLOCKED = 1 << 0,
    TB_ENFORCES_CONFIRM = 1 << 1,
    TB_ENFORCES_PROTECTED = 1 << 2,
    TB_ENFORCES_TABLES = 1 << 3,
    TB_ENFORCES_FUNCTIONS = 1 << 4,
    TB_ENFORCES_ROWS_AFFECTED = 1 << 5,
    TB_ENFORCES_SETTINGS = 1 << 6,    /* a session parameter's `setting` */
    TB_ENFORCES_TABLE_RULES = 1 << 7, /* rowFilters, hiddenColumns and maskedColumns */
    TB_ENFORCES_PLAN_COST = 1 << 8,
    TB_ENFORCES_TABLE_FORMAT = 1 << 9, /* its results have columns */
    TB_ENFORCES_DATASETS = 1 << 10,    /* allowedDatasets and trustViews */
    TB_ENFORCES_BYTES_BILLED = 1 << 11,
};

/* Opens an entry of allowedFunctions that names an extension, and is the `schema` of that entry's name. */
#define TB_EXTENSION_MARK "extension:"

typedef struct {
    bool given;       /* an empty list then admits nothing */
    tb_names entries; /* as written */
    tb_sql_names names;
} tb_allow_list;

typedef struct {
    tb_write_mode write_mode;
    const char *confirm_webhook; /* it decides in a person's place. The URL may hold a secret */
    tb_duration confirm_timeout;
    tb_allow_list allowed_tables, allowed_functions;
    tb_allow_list allowed_datasets; /* each name is a whole schema, and comes once */
    bool trusts_views;              /* what a listed view or routine reads need not be listed */
    bool limits_rows_affected;
    int64_t max_rows_affected;
    tb_params session_params; /* a call's values come from tb_call_argument */
    tb_table_rules rules;
    tb_names rules_with_variables; /* the entries whose SQL may hold a secret, such as a mask's salt */
    bool is_for_fixed_statement;   /* which no list judges and no rule rewrites */
    double max_plan_cost;          /* 0: none */
    int64_t max_bytes_billed;      /* 0: none */
    tb_duration timeout;
    int64_t max_rows, max_bytes, max_cell_bytes; /* 0: no cap */
    tb_result_format format;
    const char *schema_tool; /* the name of one that describes the source's tables, for refusals; may be NULL */

    /* What the source or tool states itself, rather than inherits. */
    struct {
        bool write_mode, rows_affected, max_rows, table_rules, table_lists;
        bool checked_guards; /* any that the start has to check against the database */
    } states;
} tb_policy;

static inline bool tb_policy_limits_writes(const tb_policy *policy)
{
    return policy->write_mode != TB_WRITES_ALLOWED || policy->limits_rows_affected;
}

/* Whether text that a model can influence has to be judged before it runs. */
static inline bool tb_policy_is_guarded(const tb_policy *policy)
{
    return tb_policy_limits_writes(policy) || policy->allowed_tables.given || policy->session_params.count > 0 ||
           tb_has_table_rules(&policy->rules) || policy->max_plan_cost > 0 || policy->allowed_datasets.given;
}

/* Where a plan tells what each function reads, allowedDatasets and the write mode need no list of functions. */
static inline bool tb_policy_needs_function_list(const tb_policy *policy)
{
    return policy->allowed_tables.given || policy->allowed_functions.given || tb_has_table_rules(&policy->rules);
}

static inline bool tb_policy_is_read_only(const tb_policy *policy)
{
    return policy->write_mode >= TB_WRITES_PROTECTED;
}

/* The fields as written. A key that the source's or tool's own type declares too belongs to that type. */
typedef struct tb_policy_config tb_policy_config;
extern const tb_field tb_policy_fields[];
extern const tb_field_type tb_names_or_commas_field; /* a list, or one text with commas, which is not trimmed */
tb_policy_config *tb_policy_config_new(tb_arena *arena);

/* `policy` comes in holding the defaults, or for a tool its source's policy, which it may only narrow.
 * The reader has no syntax unless the engine is one with SQL verbs. */
bool tb_policy_set_for_source(tb_policy *policy, const tb_policy_config *config, unsigned enforces,
                              const tb_entry_reader *reader, tb_error *err);
bool tb_policy_set_for_tool(tb_policy *policy, const tb_policy_config *config, unsigned enforces,
                            const tb_entry_reader *reader, tb_error *err);

/* For a tool whose statement no model can influence. A source's maxRowsAffected is meant for a model's SQL and is
 * dropped, while one that the tool states stays. */
void tb_policy_fit_fixed_statement(tb_policy *policy);

/* For a tool whose statement a model can influence. Under table rules that is one read, and each :name is declared. */
bool tb_policy_fit_model_statement(tb_policy *policy, tb_error *err);

/* The allowed datasets as "`project.dataset`, ...". */
const char *tb_policy_datasets_text(tb_arena *arena, const tb_policy *policy);

/* A source's rules may use parameters that only some of its tools declare. */
bool tb_policy_declares_rule_params(const tb_policy *policy);

/* The first :name in that SQL which is no session parameter, or NULL. */
const char *tb_policy_unknown_param(const tb_policy *policy, const tb_rule_sql *sql);

/* A load error if it states a write mode that table rules cannot have. */
bool tb_policy_check_mode_fits_rules(const tb_policy *policy, tb_error *err);
