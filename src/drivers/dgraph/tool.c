/* dgraph-dql: a fixed query with variables, or a fixed mutation in RDF. */
#include "tool/tool.h"
#include "base/json.h"
#include "drivers/dgraph/mutation.h"
#include "drivers/dgraph/source.h"
#include "expr/expr.h"
#include "param/decode.h"
#include "policy/refusal.h"
#include "rest/url.h"

enum { MAX_MUTATION_BYTES = 64 << 20 };

typedef struct {
    tb_str statement;
    bool is_query;
    tb_duration timeout;
    tb_params params;
} tool_config;

static const tb_field fields[] = {
    TB_FIELD(tool_config, statement, "statement", .required = true, .doc = "DQL or RDF, with $name for a parameter."),
    TB_FIELD(tool_config, is_query, "isQuery", .doc = "The statement is a query. Otherwise it is a mutation."),
    TB_FIELD(tool_config, timeout, "timeout", .doc = "How long the server may work on a query."),
    TB_FIELD_AS(tool_config, params, "parameters", &tb_params_field, .doc = "The values that the statement binds."),
    {0},
};

static bool prepare(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    const tool_config *config = tool->config;
    tb_tool_add_params(tool, arena, config->params);
    if (config->is_query) {
        if (!tool->annotations_given)
            tool->annotations = (tb_annotations){.read_only = TB_HINT_TRUE};
        return true;
    }
    tb_tool_withhold_if_read_only(tool);
    return tb_dgraph_check_mutation(config->statement, config->params, err);
}

/* Dgraph takes each variable as text, and converts it to the type that the query declares. One without a value is left
 * out, so that the query's own default applies. */
static tb_rest_request query_of(const tool_config *config, tb_call *call)
{
    tb_buf body = tb_buf_new(call->arena, TB_NO_LIMIT);
    tb_json_writef(&body, "{\"query\":%.*s,\"variables\":{", TB_STR_ARG(config->statement));
    TB_EACH (param, config->params) {
        const tb_value *value = tb_call_argument(call, param->name);
        if (value->type == TB_NULL)
            continue;
        tb_str text = tb_expr_text(call->arena, value);
        tb_json_separate(&body);
        tb_json_writef(&body, "%s:%.*s", tb_format(call->arena, "$%s", param->name).data, TB_STR_ARG(text));
    }
    tb_buf_add_text(&body, "}}");

    /* The server learns of the shorter limit, so that it ends the query even if it does not notice that we have left.
     */
    tb_duration timeout = tb_call_timeout(call);
    if (config->timeout.nanoseconds && (!timeout.nanoseconds || config->timeout.nanoseconds < timeout.nanoseconds))
        timeout = config->timeout;
    tb_buf path = tb_buf_new(call->arena, TB_NO_LIMIT);
    tb_buf_add_text(&path, "/query");
    if (timeout.nanoseconds)
        tb_rest_url_query(&path, "timeout", tb_str_of(tb_duration_text(call->arena, timeout)));
    return (tb_rest_request){.url = tb_buf_str(&path).data, .body = tb_buf_str(&body)};
}

static bool mutation_of(const tool_config *config, tb_call *call, tb_rest_request *request, tb_error *err)
{
    tb_buf body = tb_buf_new(call->arena, MAX_MUTATION_BYTES);
    if (!tb_dgraph_bind(&body, config->statement, config->params, tb_call_values(call, config->params), err))
        return false;
    *request = (tb_rest_request){.url = "/mutate?commitNow=true",
                                 .body = tb_buf_str(&body),
                                 .content_type = "application/rdf",
                                 .retries = TB_REST_AT_MOST_ONCE};
    return tb_confirm_write(call, config->statement, (tb_names){0}, (tb_str){0}, err);
}

static bool run(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    const tool_config *config = tool->config;
    tb_rest_request request;
    if (config->is_query)
        request = query_of(config, call);
    else if (!mutation_of(config, call, &request, err))
        return false;
    if (!tb_dgraph_run(connection, call, request, err))
        return tb_fail(err, err->kind, TB_QUERY_FAILED "%.*s", TB_STR_ARG(err->message));
    return true;
}

static const tb_tool_type dql_tool = {
    .name = "dgraph-dql",
    .source_types = TB_WORDS("dgraph"),
    .fields = fields,
    .config_size = sizeof(tool_config),
    .prepare = prepare,
    .run = run,
};

static const tb_engine *const engines[] = {&tb_dgraph_engine, NULL};
static const tb_tool_type *const tool_types[] = {&dql_tool, NULL};

const tb_driver tb_dgraph_driver = {engines, tool_types};
