/* bigquery-forecast and bigquery-analyze-contribution, which build a statement around a model's table or query. */
#include "base/encoding.h"
#include "base/system.h"
#include "drivers/bigquery/dry_run.h"
#include "drivers/bigquery/dry_run_report.h"
#include "drivers/bigquery/run.h"
#include "drivers/bigquery/tools.h"
#include "drivers/bigquery/verbs.h"
#include "policy/pipeline.h"
#include "sql/googlesql.h"

static const tb_param column_item = {.name = "column", .description = "The name of a column.", .type = TB_PARAM_STRING};

typedef struct {
    tb_str text; /* a query that can stand in brackets, or a table's name in backticks */
    bool is_query;
} input_data;

/* [project.]dataset.table, in characters that cannot end the backticks around it. */
static bool is_table_id(tb_str text)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.data[i];
        if (!tb_is_word(c) && c != '-' && c != '.' && c != ':' && !(c & 0x80))
            return false;
    }
    tb_googlesql_name name;
    return tb_googlesql_split(text, &name) && name.dataset.data;
}

static bool starts_as_query(tb_str text)
{
    tb_lexer lexer = {.dialect = &tb_googlesql_dialect, .sql = text};
    tb_token first = tb_lexer_next(&lexer);
    return tb_token_is_any(&first, TB_WORDS("SELECT", "WITH"));
}

static bool refuse_input(const char *name, tb_error *err)
{
    return tb_fail(err, TB_ERR_REFUSED,
                   "'%s' must be one query that starts with SELECT or WITH, or a table as [project.]dataset.table",
                   name);
}

/* The pipeline judges the whole statement. Here the query only has to stay within the brackets that it will get. */
static bool take_input(tb_call *call, const char *name, input_data *input, tb_error *err)
{
    call->model_statement = bq_text_argument(call, name);
    tb_str given = tb_str_trim(call->model_statement);
    if (is_table_id(given)) {
        *input = (input_data){.text = tb_format(call->arena, "`%.*s`", TB_STR_ARG(given))};
        return true;
    }
    if (!starts_as_query(given))
        return refuse_input(name, err);
    tb_googlesql_findings findings;
    if (!tb_googlesql_scan(call->arena, given, &findings, err))
        return tb_wrap(err, "unable to read '%s'", name);
    /* Without a last semicolon, or a comment that would swallow the closing bracket. */
    *input = (input_data){.text = tb_str_copy(call->arena, tb_str_slice(given, 0, findings.length)), .is_query = true};
    if (findings.statements == 1 && !findings.lasting)
        return true;
    return refuse_input(name, err);
}

static bool add_column(tb_buf *sql, const char *parameter, tb_str name, tb_error *err)
{
    bool ok = name.len && !tb_is_digit(name.data[0]);
    for (size_t i = 0; i < name.len; i++)
        ok &= tb_is_word(name.data[i]);
    tb_buf_printf(sql, "'%.*s'", TB_STR_ARG(name));
    if (!ok)
        return tb_fail(err, TB_ERR_TOOL, "invalid column name for '%s': it must match [a-zA-Z_][a-zA-Z0-9_]*",
                       parameter);
    return true;
}

/* Adds `before` and the argument's column or list of columns; nothing for an empty or absent list. */
static bool add_columns(tb_buf *sql, const char *before, const tb_call *call, const char *parameter, tb_error *err)
{
    const tb_value *argument = tb_call_argument(call, parameter);
    if (tb_is_missing(argument) || (argument->type == TB_ARRAY && !argument->array.count))
        return true;
    tb_buf_add_text(sql, before);
    if (argument->type != TB_ARRAY)
        return add_column(sql, parameter, argument->text, err);
    TB_EACH (item, argument->array) {
        tb_buf_add_text(sql, item == argument->array.items ? "[" : ", ");
        if (!add_column(sql, parameter, tb_as_str(item), err))
            return false;
    }
    tb_buf_add_char(sql, ']');
    return true;
}

static bool prepare_forecast(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    tb_bq_add_text_param(
        tool, arena, "history_data",
        tb_tool_describe_datasets(tool, arena, "The past of the series: a query, or a table as dataset.table."));
    tb_bq_add_text_param(tool, arena, "timestamp_col", "The column that holds each point's time.");
    tb_bq_add_text_param(tool, arena, "data_col", "The column to forecast.");
    tb_bq_add_list_param(tool, arena, "id_cols", "The columns that tell several series apart.", &column_item);
    tb_bq_add_count_param(tool, arena, "horizon", "How many steps to forecast.", 10);
    return tb_tool_fit_model_read(tool, err);
}

static bool run_forecast(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    (void)tool;
    input_data input;
    if (!take_input(call, "history_data", &input, err))
        return false;
    tb_buf sql = tb_buf_new(call->arena, TB_NO_LIMIT);
    tb_buf_printf(&sql, "SELECT * FROM AI.FORECAST(%s%.*s%s", input.is_query ? "(" : "TABLE ", TB_STR_ARG(input.text),
                  input.is_query ? ")" : "");
    if (!add_columns(&sql, ", data_col => ", call, "data_col", err) ||
        !add_columns(&sql, ", timestamp_col => ", call, "timestamp_col", err))
        return false;
    tb_buf_printf(&sql, ", horizon => %lld", (long long)tb_call_argument(call, "horizon")->integer);
    if (!add_columns(&sql, ", id_cols => ", call, "id_cols", err))
        return false;
    tb_buf_add_char(&sql, ')');
    return tb_pipeline_query(connection, call, &(tb_query){.sql = tb_buf_str(&sql), .from_model = true}, err);
}

const tb_tool_type tb_bq_forecast_tool = {
    .name = "bigquery-forecast",
    .source_types = tb_bq_source_types,
    .only_reads = true,
    .prepare = prepare_forecast,
    .run = run_forecast,
};

static bool prepare_contribution(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    tb_bq_add_text_param(
        tool, arena, "input_data",
        tb_tool_describe_datasets(tool, arena, "The test and control rows: a query, or a table as dataset.table."));
    tb_bq_add_text_param(
        tool, arena, "contribution_metric",
        "The metric whose change is explained: SUM(a), SUM(a)/SUM(b) or SUM(a)/COUNT(DISTINCT c), where a "
        "and b are numeric columns and c is a column of categories.");
    tb_bq_add_text_param(tool, arena, "is_test_col",
                         "The boolean column that is true for test rows and false for control rows.");
    tb_bq_add_param(tool, arena,
                    (tb_param){.name = "dimension_id_cols",
                               .description = "The columns by which rows are grouped into segments.",
                               .type = TB_PARAM_ARRAY,
                               .optional = true,
                               .items = &column_item});
    tb_bq_add_count_param(tool, arena, "top_k_insights_by_apriori_support",
                          "How many insights to give, starting with the largest segments.", 30);
    tb_bq_add_param(
        tool, arena,
        (tb_param){.name = "pruning_method",
                   .description = "PRUNE_REDUNDANT_INSIGHTS, or NO_PRUNING to keep insights that repeat others.",
                   .type = TB_PARAM_STRING,
                   .fallback = tb_string(TB_STR("PRUNE_REDUNDANT_INSIGHTS"))});
    return tb_tool_fit_model_read(tool, err);
}

static bool add_model_options(tb_buf *sql, const tb_call *call, tb_error *err)
{
    tb_str metric = bq_text_argument(call, "contribution_metric");
    if (strcspn(tb_str_copy(call->arena, metric).data, "'\\\n\r") != metric.len)
        return tb_fail(err, TB_ERR_TOOL, "'contribution_metric' may hold no single quote, backslash or line break");
    tb_str pruning = bq_text_argument(call, "pruning_method");
    bool prunes = tb_str_is_nocase(pruning, "PRUNE_REDUNDANT_INSIGHTS");
    if (!prunes && !tb_str_is_nocase(pruning, "NO_PRUNING"))
        return tb_fail(err, TB_ERR_TOOL, "'pruning_method' must be PRUNE_REDUNDANT_INSIGHTS or NO_PRUNING");
    tb_buf_printf(sql, "MODEL_TYPE = 'CONTRIBUTION_ANALYSIS', CONTRIBUTION_METRIC = '%.*s'", TB_STR_ARG(metric));
    if (!add_columns(sql, ", IS_TEST_COL = ", call, "is_test_col", err) ||
        !add_columns(sql, ", DIMENSION_ID_COLS = ", call, "dimension_id_cols", err))
        return false;
    tb_buf_printf(sql, ", TOP_K_INSIGHTS_BY_APRIORI_SUPPORT = %lld, PRUNING_METHOD = '%s'",
                  (long long)tb_call_argument(call, "top_k_insights_by_apriori_support")->integer,
                  prunes ? "PRUNE_REDUNDANT_INSIGHTS" : "NO_PRUNING");
    return true;
}

static const char *random_model_name(tb_arena *arena)
{
    char bytes[16];
    tb_random_bytes(bytes, sizeof bytes);
    tb_buf name = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&name, "contribution_");
    tb_buf_add_hex(&name, (tb_str){bytes, sizeof bytes});
    return tb_buf_str(&name).data;
}

typedef struct {
    bq_follow_up follow_up;
    const char *options;
    bool is_query;
} training;

/* `job` is the query of the model's input. */
static bool train_and_explain(const bq_follow_up *follow_up, const bq_client *client, bq_job job, tb_error *err)
{
    const training *self = (const training *)follow_up;
    if (!job.session.id.len) { /* a session lives in one location, which has to be the data's */
        job.location = client->source->location.len ? client->source->location : tb_bq_dry_run_location(&job);
        if (!tb_bq_open_session(client, job.location, &job.session, err))
            return false;
    }
    const char *model = random_model_name(client->arena);
    job.sql = tb_format(client->arena, "CREATE TEMP MODEL %s OPTIONS(%s) AS %s%.*s%s", model, self->options,
                        self->is_query ? "(" : "", TB_STR_ARG(job.sql), self->is_query ? ")" : "");
    bool has_model = tb_bq_run(client, &job, err);
    client->call->result.commit = TB_UNCOMMITTED; /* the model is temporary, and no write of the caller's */
    if (!has_model)
        return false;
    job.estimate_is_spent = true;
    job.parameters = (tb_str){0};
    job.sql = tb_format(client->arena, "SELECT * FROM ML.GET_INSIGHTS(MODEL %s)", model);
    return tb_bq_answer(client, &job, err);
}

static bool run_contribution(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    (void)tool;
    input_data input;
    tb_buf options = tb_buf_new(call->arena, TB_NO_LIMIT);
    if (!take_input(call, "input_data", &input, err) || !add_model_options(&options, call, err))
        return false;
    training plan = {
        .follow_up.run = train_and_explain, .options = tb_buf_str(&options).data, .is_query = input.is_query};
    tb_query query = {.sql = input.is_query ? input.text : tb_format(call->arena, "SELECT * FROM %s", input.text.data),
                      .from_model = true,
                      .hint = &plan.follow_up};
    return tb_pipeline_query(connection, call, &query, err);
}

const tb_tool_type tb_bq_contribution_tool = {
    .name = "bigquery-analyze-contribution",
    .source_types = tb_bq_source_types,
    .only_reads = true,
    .prepare = prepare_contribution,
    .run = run_contribution,
};
