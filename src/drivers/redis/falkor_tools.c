/* The four falkordb tool types. */
#include "drivers/redis/falkor.h"
#include "tool/graph_outline.h"

enum { DEFAULT_SAMPLE_SIZE = 100 };

static const char *const source_types[] = {"falkordb", NULL};

static tb_str own_graph(const tb_call *call)
{
    return tb_str_of(((const tb_falkor_source *)call->source->config)->graph);
}

static bool run_fixed(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    tb_graph_query query = tb_graph_tool_query(tool, call);
    return tb_falkor_query(connection, call, own_graph(call), &query, err);
}

const tb_tool_type tb_falkor_cypher_tool = TB_GRAPH_TOOL("falkordb-cypher", source_types, run_fixed);

/* Answers {key: reply}. */
static bool answer_command(void *connection, tb_call *call, const tb_str *words, size_t count, const char *key,
                           tb_error *err)
{
    tb_value reply, answer = tb_object();
    if (!tb_falkor_command(connection, call, words, count, &reply, err))
        return false;
    tb_object_add(call->arena, &answer, key, reply);
    return tb_result_single(&call->result, &answer, err);
}

typedef struct {
    bool takes_graph;
} execute_config;

static const tb_field execute_fields[] = {
    TB_FIELD(execute_config, takes_graph, "allowGraphOverride", .doc = "Lets the caller name any graph of the server."),
    {0},
};

static bool prepare_execute(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    if (!tb_free_query_prepare(tool, arena, err))
        return false;
    if (((const execute_config *)tool->config)->takes_graph)
        TB_PUSH(arena, &tool->params,
                (tb_param){.name = "graph",
                           .description = "The graph to run it on, if not the usual one.",
                           .type = TB_PARAM_STRING,
                           .fallback = tb_string(TB_STR(""))});
    return true;
}

static bool run_free(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    tb_graph_query query;
    if (!tb_free_query(tool, call, &query, err))
        return false;
    tb_str graph = tb_as_str(tb_call_argument(call, "graph"));
    if (!graph.len)
        graph = own_graph(call);
    if (!query.dry_run)
        return tb_falkor_query(connection, call, graph, &query, err);
    const tb_str words[] = {TB_STR("GRAPH.EXPLAIN"), graph, query.text};
    if (!answer_command(connection, call, words, TB_COUNT(words), "plan", err))
        return tb_wrap(err, "unable to explain query");
    return true;
}

const tb_tool_type tb_falkor_execute_tool = {
    .name = "falkordb-execute-cypher",
    .source_types = source_types,
    .fields = execute_fields,
    .config_size = sizeof(execute_config),
    .variant = &(const tb_free_query_form){.argument = "cypher", .language = "Cypher"},
    .prepare = prepare_execute,
    .run = run_free,
};

static bool prepare_nothing(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    (void)tool, (void)arena, (void)err;
    return true;
}

static bool list_graphs(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    (void)tool;
    return answer_command(connection, call, &TB_STR("GRAPH.LIST"), 1, "graphs", err);
}

const tb_tool_type tb_falkor_list_tool = {
    .name = "falkordb-list-graphs",
    .source_types = source_types,
    .only_reads = true,
    .prepare = prepare_nothing,
    .run = list_graphs,
};

typedef struct {
    int64_t sample_size;
} schema_config;

static const tb_field schema_fields[] = {
    TB_FIELD(schema_config, sample_size, "sampleSize", .doc = "How many of each label's nodes show its properties."),
    {0},
};

typedef struct {
    tb_falkor_connection *connection;
    tb_call *call;
} survey;

static bool read_rows(void *context, tb_arena *arena, tb_str cypher, tb_value *rows, tb_error *err)
{
    const survey *self = context;
    return tb_falkor_select(self->connection, self->call, arena, cypher, rows, err);
}

static tb_value statistics_of(tb_arena *arena, const tb_graph_outline *outline)
{
    tb_value statistics = tb_object();
    tb_object_add(arena, &statistics, "totalNodes", tb_int(outline->nodes.total));
    tb_object_add(arena, &statistics, "totalRelationships", tb_int(outline->relationships.total));
    if (outline->nodes.counts.type != TB_NULL)
        tb_object_add(arena, &statistics, "nodesByLabel", outline->nodes.counts);
    if (outline->relationships.counts.type != TB_NULL)
        tb_object_add(arena, &statistics, "relationshipsByType", outline->relationships.counts);
    return statistics;
}

static void add_outline(tb_call *call, const tb_graph_outline *outline, tb_value *schema)
{
    tb_arena *arena = call->arena;
    tb_value graph = tb_object();
    tb_object_add(arena, &graph, "name", tb_string(own_graph(call)));
    tb_object_add(arena, &graph, "nodeCount", tb_int(outline->nodes.total));
    tb_object_add(arena, &graph, "edgeCount", tb_int(outline->relationships.total));
    tb_object_add(arena, schema, "graphInfo", graph);
    tb_object_add(arena, schema, "nodeLabels", outline->nodes.list);
    tb_object_add(arena, schema, "relationships", outline->relationships.list);
    tb_object_add(arena, schema, "statistics", statistics_of(arena, outline));
}

static bool describe_graph(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    int64_t sample_size = ((const schema_config *)tool->config)->sample_size;
    tb_arena *arena = call->arena;
    survey self = {connection, call};
    tb_graph_reader reader = {.read = read_rows,
                              .context = &self,
                              .type_of_value = "toUpper(typeOf(value))",
                              .backslash = "\\",
                              .sample_size = sample_size > 0 ? sample_size : DEFAULT_SAMPLE_SIZE};
    tb_graph_outline outline;
    tb_value indexes, constraints, schema = tb_object();
    if (!tb_read_graph_outline(&reader, arena, &outline, err) ||
        !read_rows(&self, arena, TB_STR("CALL db.indexes()"), &indexes, err) ||
        !read_rows(&self, arena, TB_STR("CALL db.constraints()"), &constraints, err))
        return tb_wrap(err, "unable to read the schema");
    add_outline(call, &outline, &schema);
    tb_object_add(arena, &schema, "indexes", tb_null_if_empty(indexes));
    tb_object_add(arena, &schema, "constraints", tb_null_if_empty(constraints));
    return tb_result_single(&call->result, &schema, err);
}

const tb_tool_type tb_falkor_schema_tool = {
    .name = "falkordb-schema",
    .source_types = source_types,
    .fields = schema_fields,
    .config_size = sizeof(schema_config),
    .only_reads = true,
    .prepare = prepare_nothing,
    .run = describe_graph,
};
