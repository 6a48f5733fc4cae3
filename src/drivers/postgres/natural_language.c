#include "drivers/postgres/natural_language.h"

#include "base/json.h"
#include "param/decode.h"
#include "tool/sql.h"

typedef struct {
    tb_str nl_config;
    tb_params params;
} question_config;

static const tb_field fields[] = {
    TB_FIELD(question_config, nl_config, "nlConfig", .required = true, .doc = "The extension's configuration."),
    TB_FIELD_AS(question_config, params, "nlConfigParameters", &tb_params_field,
                .doc = "Values for its parameterized secure views. Make them secure, or take them from a token."),
    {0},
};

static bool prepare(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    TB_PUSH(arena, &tool->params,
            (tb_param){.name = "question", .description = "The question, in plain words.", .type = TB_PARAM_STRING});
    tb_tool_add_params(tool, arena, ((const question_config *)tool->config)->params);
    return tb_sql_tool_fit_any_table(tool, err);
}

static bool run(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    static const tb_param text = {.type = TB_PARAM_STRING, .optional = true};
    const question_config *config = tool->config;
    tb_arena *arena = call->arena;
    tb_value values[] = {*tb_call_argument(call, "question"), tb_string(config->nl_config), tb_array(), tb_array()};
    TB_EACH (param, config->params) {
        const tb_value *value = tb_call_argument(call, param->name);
        tb_array_add(arena, &values[2], tb_string(tb_str_of(param->name)));
        bool is_plain = value->type == TB_STRING || value->type == TB_NULL;
        tb_array_add(arena, &values[3], is_plain ? *value : tb_string(tb_json_text(arena, value)));
    }
    tb_param params[] = {{.name = "question", .type = TB_PARAM_STRING},
                         {.name = "nlConfig", .type = TB_PARAM_STRING},
                         {.name = "names", .type = TB_PARAM_ARRAY, .items = &text},
                         {.name = "values", .type = TB_PARAM_ARRAY, .items = &text}};
    bool has_more = config->params.count > 0;
    tb_query query = {.params = {.items = params, .count = has_more ? 4 : 2}, .values = values, .reusable = true};
    query.sql = tb_format(arena, "SELECT alloydb_ai_nl.execute_nl_query(nl_config_id => $2, nl_question => $1%s)",
                          has_more ? ", param_names => $3::text[], param_values => $4::text[]" : "");
    return call->source->engine->query(connection, call, &query, err);
}

const tb_tool_type tb_alloydb_question_tool = {
    .name = "alloydb-ai-nl",
    .source_types = TB_WORDS("postgres"),
    .fields = fields,
    .config_size = sizeof(question_config),
    .only_reads = true,
    .prepare = prepare,
    .run = run,
};
