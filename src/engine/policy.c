/* The fields of a policy, and how each narrows what a source or a tool inherits. */
#include "engine/policy_narrowing.h"
#include "param/decode.h"

#define DEFAULT_CONFIRM_TIMEOUT (60 * TB_SECOND)

static const char *const write_modes[] = {"allowed", "confirm", "protected", "blocked", NULL};
static const char *const formats[] = {"rows", "table", NULL};

/* Applies the field if it is given. It fails if the engine cannot enforce it, or a tool would widen its source. */
typedef struct {
    bool (*narrow)(const tb_narrowing *step);
} guard_field;

static bool require_for(const tb_narrowing *step, unsigned ability, const char *what)
{
    if (step->enforces & ability)
        return true;
    return tb_fail(step->err, TB_ERR_CONFIG, "this type of source cannot enforce %s", what);
}

static const char *quoted_key(const tb_narrowing *step)
{
    return tb_format(step->err->arena, "\"%s\"", step->key).data;
}

bool tb_require_enforced(const tb_narrowing *step, unsigned ability)
{
    return require_for(step, ability, quoted_key(step));
}

static bool fail_widens(const tb_narrowing *step, const char *what)
{
    return tb_fail(step->err, TB_ERR_CONFIG, "a tool can only narrow its source, and %s widens it", what);
}

bool tb_fail_widening(const tb_narrowing *step)
{
    return fail_widens(step, quoted_key(step));
}

static bool is_given(const char *word)
{
    return word && *word;
}

static bool check_write_mode(const tb_narrowing *step)
{
    static const struct {
        unsigned needs;
        const char *what;
    } modes[] = {
        [TB_WRITES_CONFIRM] = {TB_ENFORCES_CONFIRM, "\"writeMode\" confirm"},
        [TB_WRITES_PROTECTED] = {TB_ENFORCES_PROTECTED, "\"writeMode\" protected, which is BigQuery's"},
        [TB_WRITES_BLOCKED] = {TB_ENFORCES_BLOCKED, "\"readOnly\" or \"writeMode\" blocked"},
    };
    tb_write_mode mode = step->policy->write_mode;
    if (mode != TB_WRITES_ALLOWED && !require_for(step, modes[mode].needs, modes[mode].what))
        return false;
    if (step->source && mode < step->source->write_mode)
        return fail_widens(step, "\"writeMode\" or \"readOnly\"");
    if (step->source && mode == TB_WRITES_PROTECTED && step->source->write_mode != TB_WRITES_PROTECTED)
        return tb_fail(step->err, TB_ERR_CONFIG,
                       "\"writeMode\" protected belongs on the source, which holds the session");
    return true;
}

/* With readOnly, which says the same in other words. */
static bool narrow_write_mode(const tb_narrowing *step)
{
    tb_policy *policy = step->policy;
    const char *mode = step->config->write_mode;
    tb_optional_bool read_only = step->config->read_only;
    policy->states.write_mode = is_given(mode) || read_only.given;
    if (is_given(mode))
        policy->write_mode = (tb_write_mode)tb_words_index(write_modes, tb_str_of(mode));
    else if (read_only.given && read_only.value != tb_policy_is_read_only(policy))
        policy->write_mode = read_only.value ? TB_WRITES_BLOCKED : TB_WRITES_ALLOWED;
    if (read_only.given && read_only.value != tb_policy_is_read_only(policy))
        return tb_fail(step->err, TB_ERR_CONFIG,
                       "conflicting source configuration: \"readOnly\" is %s but \"writeMode\" is %s",
                       read_only.value ? "true" : "false", mode);
    return check_write_mode(step);
}

/* A webhook implies `confirm`. Under a narrower mode it has no write to decide on. */
static bool narrow_webhook(const tb_narrowing *step)
{
    tb_policy *policy = step->policy;
    tb_str url = tb_str_of(step->config->confirm_webhook);
    if (!url.data)
        return true;
    bool has_unset_variable = tb_str_starts(url, "${"); /* as under skills-generate */
    if (!tb_str_starts(url, "https://") && !tb_str_starts(url, "http://") && !has_unset_variable)
        return tb_fail(step->err, TB_ERR_CONFIG,
                       "\"confirmWebhook\" must be a URL that starts with https:// or http://");
    if (policy->confirm_webhook && !tb_str_is(url, policy->confirm_webhook))
        return tb_fail(step->err, TB_ERR_CONFIG, "a tool cannot replace the \"confirmWebhook\" of its source");
    if (tb_str_is(tb_str_of(step->config->write_mode), "allowed"))
        return tb_fail(step->err, TB_ERR_CONFIG, "\"confirmWebhook\" cannot go with \"writeMode\" allowed");
    policy->confirm_webhook = url.data;
    if (policy->write_mode == TB_WRITES_ALLOWED)
        policy->write_mode = TB_WRITES_CONFIRM;
    if (!policy->confirm_timeout.nanoseconds)
        policy->confirm_timeout.nanoseconds = DEFAULT_CONFIRM_TIMEOUT;
    return tb_require_enforced(step, TB_ENFORCES_CONFIRM);
}

static bool set_confirm_timeout(const tb_narrowing *step)
{
    if (!step->config->confirm_timeout.nanoseconds)
        return true;
    step->policy->confirm_timeout = step->config->confirm_timeout;
    if (!step->policy->confirm_webhook)
        return tb_fail(step->err, TB_ERR_CONFIG, "\"confirmTimeout\" needs \"confirmWebhook\"");
    return true;
}

/* For a limit of which 0 is none. */
static bool lower_limit(const tb_narrowing *step, int64_t *limit, int64_t wanted)
{
    if (step->source && *limit && (!wanted || wanted > *limit))
        return tb_fail_widening(step);
    *limit = wanted;
    return true;
}

static bool narrow_timeout(const tb_narrowing *step)
{
    int64_t wanted = step->config->timeout.nanoseconds;
    if (!wanted)
        return true;
    return lower_limit(step, &step->policy->timeout.nanoseconds, wanted);
}

static bool narrow_rows(const tb_narrowing *step)
{
    int64_t wanted = step->config->max_rows.value;
    step->policy->states.max_rows = wanted != 0;
    if (!wanted)
        return true;
    return lower_limit(step, &step->policy->max_rows, TB_MAX(wanted, 0));
}

static bool narrow_bytes(const tb_narrowing *step)
{
    int64_t wanted = step->config->max_bytes.value;
    if (!wanted)
        return true;
    return lower_limit(step, &step->policy->max_bytes, wanted);
}

static bool narrow_cell_bytes(const tb_narrowing *step)
{
    int64_t wanted = step->config->max_cell_bytes.value;
    if (!wanted)
        return true;
    if (!require_for(step, TB_ENFORCES_TABLE_FORMAT, "\"maxCellBytes\", since its results have no columns"))
        return false;
    return lower_limit(step, &step->policy->max_cell_bytes, wanted);
}

static bool narrow_bytes_billed(const tb_narrowing *step)
{
    int64_t wanted = step->config->max_bytes_billed.value;
    if (!wanted)
        return true;
    if (!tb_require_enforced(step, TB_ENFORCES_BYTES_BILLED))
        return false;
    return lower_limit(step, &step->policy->max_bytes_billed, wanted);
}

static bool narrow_rows_affected(const tb_narrowing *step)
{
    tb_policy *policy = step->policy;
    tb_optional_int wanted = step->config->max_rows_affected;
    if (!wanted.given)
        return true;
    if (policy->limits_rows_affected && wanted.value > policy->max_rows_affected)
        return tb_fail_widening(step);
    policy->limits_rows_affected = policy->states.rows_affected = true;
    policy->max_rows_affected = wanted.value;
    return tb_require_enforced(step, TB_ENFORCES_ROWS_AFFECTED);
}

static bool narrow_plan_cost(const tb_narrowing *step)
{
    tb_policy *policy = step->policy;
    double wanted = step->config->max_plan_cost;
    if (wanted == 0)
        return true;
    if (wanted < 0)
        return tb_fail(step->err, TB_ERR_CONFIG, "\"maxPlanCost\" must not be negative");
    if (policy->max_plan_cost > 0 && wanted > policy->max_plan_cost)
        return tb_fail_widening(step);
    policy->max_plan_cost = wanted;
    policy->states.checked_guards = true;
    return require_for(step, TB_ENFORCES_PLAN_COST, "\"maxPlanCost\", since its plans have no cost");
}

static bool set_format(const tb_narrowing *step)
{
    if (!is_given(step->config->format))
        return true;
    step->policy->format = (tb_result_format)tb_words_index(formats, tb_str_of(step->config->format));
    if (step->policy->format != TB_FORMAT_TABLE)
        return true;
    return require_for(step, TB_ENFORCES_TABLE_FORMAT, "\"resultFormat\" table");
}

static bool replaces_session_param(tb_params inherited, const tb_param *param)
{
    TB_EACH (other, inherited)
        if (strcmp(other->name, param->name) == 0 ||
            (param->setting && tb_str_is_nocase(tb_str_of(other->setting), param->setting)))
            return true;
    return false;
}

static bool add_session_params(const tb_narrowing *step)
{
    tb_policy *policy = step->policy;
    tb_params inherited = policy->session_params, all = {0};
    if (!step->config->session_params.count)
        return true;
    if (!tb_require_enforced(step, TB_ENFORCES_SETTINGS | TB_ENFORCES_TABLE_RULES))
        return false;
    TB_EACH (param, inherited)
        TB_PUSH(step->reader->arena, &all, *param);
    TB_EACH (param, step->config->session_params) {
        if (param->setting && !require_for(step, TB_ENFORCES_SETTINGS, "a \"setting\" in \"sessionParameters\""))
            return false;
        if (replaces_session_param(inherited, param))
            return tb_fail(step->err, TB_ERR_CONFIG, "a tool cannot replace the \"sessionParameters\" of its source");
        TB_PUSH(step->reader->arena, &all, *param);
    }
    policy->session_params = all;
    policy->states.checked_guards = true;
    return true;
}

static bool begin_table_rules(const tb_narrowing *step)
{
    step->policy->states.table_rules = step->policy->states.checked_guards = true;
    return tb_require_enforced(step, TB_ENFORCES_TABLE_RULES);
}

/* Into a new list, since a tool's policy starts as a copy of its source's. */
static void note_variables(const tb_narrowing *step, const tb_sql_map *map)
{
    tb_names all = {0};
    TB_EACH (entry, step->policy->rules_with_variables)
        TB_PUSH(step->reader->arena, &all, *entry);
    TB_EACH (entry, map->with_variables)
        TB_PUSH(step->reader->arena, &all, *entry);
    step->policy->rules_with_variables = all;
}

static bool add_row_filters(const tb_narrowing *step)
{
    const tb_sql_map *filters = &step->config->row_filters;
    note_variables(step, filters);
    if (!filters->given)
        return true;
    if (!begin_table_rules(step))
        return false;
    return tb_add_row_filters(&step->policy->rules, step->reader, filters->pairs, step->err);
}

static bool add_hidden_columns(const tb_narrowing *step)
{
    tb_names entries = step->config->hidden_columns;
    if (!entries.count)
        return true;
    if (!begin_table_rules(step))
        return false;
    return tb_add_hidden_columns(&step->policy->rules, step->reader, entries, step->err);
}

static bool add_masked_columns(const tb_narrowing *step)
{
    tb_pairs masks = step->config->masked_columns.pairs;
    note_variables(step, &step->config->masked_columns);
    if (!masks.count)
        return true;
    if (!begin_table_rules(step))
        return false;
    return tb_add_masked_columns(&step->policy->rules, step->reader, masks, step->err);
}

#define NARROWS(function) \
    .use = &(const guard_field) \
    { \
        function \
    }
#define GUARD(member, key, function, ...) TB_FIELD(tb_policy_config, member, key, NARROWS(function), __VA_ARGS__)
#define GUARD_AS(member, key, type, function, ...) \
    TB_FIELD_AS(tb_policy_config, member, key, type, NARROWS(function), __VA_ARGS__)

const tb_field tb_policy_fields[] = {
    TB_FIELD(tb_policy_config, read_only, "readOnly", .doc = "Allows reads only; it has to agree with writeMode."),
    GUARD(write_mode, "writeMode", narrow_write_mode, .one_of = write_modes,
          .doc = "Whether writes run, need a person's consent, stay in a BigQuery session, or are refused."),
    GUARD(confirm_webhook, "confirmWebhook", narrow_webhook, .not_empty = true,
          .doc = "A write is posted to this URL, and runs only if the answer approves it."),
    GUARD(confirm_timeout, "confirmTimeout", set_confirm_timeout,
          .doc = "How long that answer may take; a minute by default."),
    GUARD(allowed_tables, "allowedTables", tb_narrow_tables,
          .doc = "The tables and views that a model's SQL may name: table, schema.table or schema.*."),
    GUARD_AS(allowed_datasets, "allowedDatasets", &tb_names_or_commas_field, tb_narrow_datasets,
             .doc = "BigQuery: the only datasets that a model may reach, each as dataset or project.dataset."),
    GUARD(trusts_views, "trustViews", tb_narrow_trust,
          .doc = "BigQuery: a listed view or routine may read tables that are not listed."),
    GUARD(allowed_functions, "allowedFunctions", tb_narrow_functions,
          .doc = "Functions that guarded SQL may call beyond the safe built-in ones."),
    GUARD(timeout, "queryTimeout", narrow_timeout, .doc = "How long a call may run, such as 30s."),
    GUARD(max_rows, "maxQueryResultRows", narrow_rows,
          .doc = "A result is cut after this many rows; a negative number means no limit."),
    GUARD(max_bytes, "maxResultBytes", narrow_bytes, .not_negative = true,
          .doc = "A result is cut at the last row within this many bytes."),
    GUARD(max_cell_bytes, "maxCellBytes", narrow_cell_bytes, .not_negative = true,
          .doc = "A longer cell is cut after this many bytes, and says so."),
    GUARD(max_rows_affected, "maxRowsAffected", narrow_rows_affected, .not_negative = true,
          .doc = "A write that changes more rows is rolled back."),
    GUARD(max_plan_cost, "maxPlanCost", narrow_plan_cost,
          .doc = "A model's statement whose planned cost is higher is refused."),
    GUARD(max_bytes_billed, "maximumBytesBilled", narrow_bytes_billed, .not_negative = true,
          .doc = "BigQuery: the most that one job may bill; 0 is no cap."),
    GUARD(format, "resultFormat", set_format, .one_of = formats,
          .doc = "One object for each row, or one compact table."),
    GUARD_AS(session_params, "sessionParameters", &tb_session_params_field, add_session_params,
             .doc = "Values that the model cannot set, for rowFilters, masks, or PostgreSQL's settings."),
    GUARD_AS(row_filters, "rowFilters", &tb_sql_map_field, add_row_filters,
             .doc = "For each table that a model's SQL may read, the condition on its rows, or true."),
    GUARD(hidden_columns, "hiddenColumns", add_hidden_columns,
          .doc = "Columns that do not exist for a model's SQL: table.column, schema.table.column or *.column."),
    GUARD_AS(masked_columns, "maskedColumns", &tb_sql_map_field, add_masked_columns,
             .doc = "For such a column, the expression that a model's SQL sees in its place, or null."),
    {0},
};

tb_policy_config *tb_policy_config_new(tb_arena *arena)
{
    return TB_NEW(arena, tb_policy_config);
}

static bool narrow_all(tb_narrowing step)
{
    memset(&step.policy->states, 0, sizeof step.policy->states);
    for (const tb_field *field = tb_policy_fields; field->key; field++) {
        const guard_field *guard = field->use;
        step.key = field->key;
        if (guard && !guard->narrow(&step))
            return false;
    }
    if (!step.policy->states.table_rules)
        return true;
    return tb_policy_check_mode_fits_rules(step.policy, step.err);
}

bool tb_policy_set_for_source(tb_policy *policy, const tb_policy_config *config, unsigned enforces,
                              const tb_entry_reader *reader, tb_error *err)
{
    return narrow_all(
        (tb_narrowing){.policy = policy, .config = config, .enforces = enforces, .reader = reader, .err = err});
}

bool tb_policy_set_for_tool(tb_policy *policy, const tb_policy_config *config, unsigned enforces,
                            const tb_entry_reader *reader, tb_error *err)
{
    const tb_policy source = *policy;
    if (!narrow_all((tb_narrowing){
            .policy = policy, .source = &source, .config = config, .enforces = enforces, .reader = reader, .err = err}))
        return false;
    policy->states.checked_guards |= tb_policy_is_guarded(policy) && !tb_policy_is_guarded(&source);
    return true;
}
