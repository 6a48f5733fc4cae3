/* The cloud-gemini-data-analytics source. */
#include "drivers/hosted/source.h"
#include "rest/transcript.h"

static const tb_field fields[] = {
    TB_HOSTED_PROJECT_FIELD("projectId"),
    TB_HOSTED_CLIENT_OAUTH_FIELD,
    {0},
};

/* transcript(messages, most_rows) */
static bool transcript(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    if (args[0].type != TB_ARRAY)
        return tb_rest_fail_malformed("it is not a list of messages", evaluation->err);
    int64_t max_rows = 0;
    tb_as_int(&args[1], &max_rows);
    *out = tb_string(tb_rest_transcript(evaluation->arena, &args[0], max_rows));
    return true;
}

/* has_path(map, "a.b"): true for a member that is null too. */
static bool has_path(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    *out = tb_bool(tb_get_path(&args[0], tb_expr_text(evaluation->arena, &args[1]).data) != NULL);
    return true;
}

static const tb_expr_function functions[] = {{"transcript", 2, 2, transcript}, {"has_path", 2, 2, has_path}, {0}};

const tb_engine tb_gemini_data_analytics_engine = {
    TB_HOSTED_ENGINE,
    .type = "cloud-gemini-data-analytics",
    .variant = &(const tb_hosted_service){.api = "geminidataanalytics"},
    .fields = fields,
    .config_size = sizeof(tb_hosted_source),
    .rest = &(const tb_rest_verbs){.reach = tb_hosted_reach, .functions = functions},
    .prepare = tb_hosted_prepare,
};
