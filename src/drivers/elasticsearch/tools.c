/* The two ES|QL tool types: a fixed query with named parameters, and the model's own. */
#include "base/json.h"
#include "drivers/elasticsearch/source.h"
#include "param/decode.h"
#include "tool/tool.h"

enum { DEFAULT_SECONDS = 60, LONGEST_SECONDS = 1000000000 };

typedef struct {
    tb_str query;
    const char *format;
    int64_t seconds;
    tb_params params;
} tool_config;

#define FORMAT_FIELD TB_FIELD(tool_config, format, "format", .doc = "Has no effect: the result is always JSON.")

static const tb_field fixed_fields[] = {
    TB_FIELD(tool_config, query, "query", .required = true, .doc = "The ES|QL text, with ?name for a parameter."),
    FORMAT_FIELD,
    TB_FIELD(tool_config, seconds, "timeout", .doc = "The seconds that a call may take; queryTimeout or else 60."),
    TB_FIELD_AS(tool_config, params, "parameters", &tb_params_field, .doc = "The values that the query binds."),
    {0},
};

static const tb_field free_fields[] = {FORMAT_FIELD, {0}};

static void fit_timeout(tb_tool *tool)
{
    const tool_config *config = tool->config;
    tb_duration own = {TB_MIN(TB_MAX(config->seconds, 0), LONGEST_SECONDS) * TB_SECOND};
    tb_tool_limit_time(tool, own, (tb_duration){DEFAULT_SECONDS * TB_SECOND});
}

static bool prepare_fixed(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    (void)err;
    fit_timeout(tool);
    tb_tool_add_params(tool, arena, ((const tool_config *)tool->config)->params);
    return true;
}

static bool prepare_free(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    (void)err;
    fit_timeout(tool);
    TB_PUSH(arena, &tool->params,
            (tb_param){.name = "query",
                       .description = "The ES|QL query. Without a LIMIT, the server gives only its first rows.",
                       .type = TB_PARAM_STRING});
    return true;
}

static bool ask(void *connection, tb_call *call, tb_str query, tb_params params, tb_error *err)
{
    tb_buf body = tb_buf_new(call->arena, TB_NO_LIMIT);
    tb_json_writef(&body, "{\"query\":%.*s", TB_STR_ARG(query));
    tb_buf_add_text(&body, params.count ? ",\"params\":[" : "");
    TB_EACH (param, params) {
        tb_json_separate(&body);
        tb_json_writef(&body, "{%s:%p}", param->name, (const void *)tb_call_argument(call, param->name));
    }
    tb_buf_add_text(&body, params.count ? "]}" : "}");
    call->result.options.grouping = TB_ROWS_IN_ARRAY;
    if (!tb_elasticsearch_query(connection, call, tb_buf_str(&body), err))
        return tb_fail(err, err->kind, TB_QUERY_FAILED "%.*s", TB_STR_ARG(err->message));
    return true;
}

static bool run_fixed(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    const tool_config *config = tool->config;
    return ask(connection, call, config->query, config->params, err);
}

static bool run_free(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    (void)tool;
    call->model_statement = tb_as_str(tb_call_argument(call, "query"));
    call->result.options.advice = "Aggregate with STATS, filter with WHERE, or KEEP fewer columns.";
    return ask(connection, call, call->model_statement, (tb_params){0}, err);
}

static const tb_tool_type fixed_tool = {
    .name = "elasticsearch-esql",
    .source_types = TB_WORDS("elasticsearch"),
    .fields = fixed_fields,
    .config_size = sizeof(tool_config),
    .only_reads = true,
    .prepare = prepare_fixed,
    .run = run_fixed,
};

static const tb_tool_type free_tool = {
    .name = "elasticsearch-execute-esql",
    .source_types = TB_WORDS("elasticsearch"),
    .fields = free_fields,
    .config_size = sizeof(tool_config),
    .only_reads = true,
    .prepare = prepare_free,
    .run = run_free,
};

static const tb_engine *const engines[] = {&tb_elasticsearch_engine, NULL};
static const tb_tool_type *const tool_types[] = {&fixed_tool, &free_tool, NULL};

const tb_driver tb_elasticsearch_driver = {engines, tool_types};
