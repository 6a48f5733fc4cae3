/* The nine mongodb tool types: their fields and parameters. */
#include "drivers/mongodb/operations.h"
#include "param/decode.h"

typedef struct {
    bool (*run)(const tb_mongo_operation *op, tb_error *err);
    bool many;
} operation_kind;

#define FIELD(member, key, ...) TB_FIELD(tb_mongo_tool, member, key, __VA_ARGS__)
#define PARAMS(member, key, ...) TB_FIELD_AS(tb_mongo_tool, member, key, &tb_params_field, __VA_ARGS__)

#define COLLECTION_FIELDS \
    FIELD(database, "database", .required = true, .doc = "The database."), \
        FIELD(collection, "collection", .doc = "The collection. Without it, the caller names one."), \
        FIELD(allowed_collections, "collectionAllowedValues", .doc = "The collections that the caller may name.")
#define FILTER_FIELDS \
    FIELD(filter.text, "filterPayload", .required = true, .doc = "A template for the filter, in Extended JSON."), \
        PARAMS(filter_params, "filterParams", .doc = "The parameters of the filter.")
#define PROJECTION_FIELDS \
    FIELD(projection.text, "projectPayload", .doc = "A template for the projection."), \
        PARAMS(projection_params, "projectParams", .doc = "The parameters of the projection.")
#define CANONICAL_FIELD FIELD(canonical, "canonical", .doc = "Has no effect: both forms of Extended JSON are read.")

static const tb_field find_one_fields[] = {COLLECTION_FIELDS, FILTER_FIELDS, PROJECTION_FIELDS, {0}};
static const tb_field insert_fields[] = {COLLECTION_FIELDS, CANONICAL_FIELD, {0}};
static const tb_field delete_fields[] = {COLLECTION_FIELDS, FILTER_FIELDS, {0}};

static const tb_field find_fields[] = {
    COLLECTION_FIELDS,
    FILTER_FIELDS,
    PROJECTION_FIELDS,
    FIELD(limit, "limit", .required = true, .doc = "The most documents to return."),
    FIELD(sort_payload, "sortPayload", .doc = "Has no effect: the order comes from sortParams."),
    PARAMS(sort_params, "sortParams", .doc = "Parameters named after the fields to sort by, each 1 or -1."),
    {0},
};

static const tb_field aggregate_fields[] = {
    COLLECTION_FIELDS,
    CANONICAL_FIELD,
    FIELD(pipeline.text, "pipelinePayload", .required = true, .doc = "A template for the array of stages."),
    PARAMS(pipeline_params, "pipelineParams", .required = true, .doc = "The parameters of the pipeline."),
    FIELD(read_only, "readOnly", .doc = "Refuses $out and $merge."),
    {0},
};

static const tb_field update_fields[] = {
    COLLECTION_FIELDS,
    FILTER_FIELDS,
    CANONICAL_FIELD,
    FIELD(update.text, "updatePayload", .required = true, .doc = "A template for the update operators."),
    PARAMS(update_params, "updateParams", .required = true, .doc = "The parameters of the update."),
    FIELD(upsert, "upsert", .doc = "Inserts a document if none matches."),
    {0},
};

static bool has_collection(const tb_mongo_tool *config)
{
    return config->collection && *config->collection;
}

static bool add_collection_param(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    const tb_mongo_tool *config = tool->config;
    if (has_collection(config)) {
        if (config->allowed_collections.count)
            return tb_fail(err, TB_ERR_CONFIG,
                           "only one of 'collection' or 'collectionAllowedValues' can be set, not both");
        return true;
    }
    tb_param param = {
        .name = "collection", .description = "The name of the collection to operate on.", .type = TB_PARAM_STRING};
    TB_EACH (name, config->allowed_collections)
        TB_PUSH(arena, &param.allowed, (tb_listed_value){.value = tb_string(tb_str_of(*name))});
    tb_tool_add_params(tool, arena, (tb_params){&param, 1, 1});
    return true;
}

static bool prepare(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    tb_mongo_tool *config = tool->config;
    const operation_kind *kind = tool->type->variant;
    if (kind->run == tb_mongo_find && kind->many && config->limit <= 0)
        return tb_fail(err, TB_ERR_CONFIG, "limit must be a positive number, but got %lld", (long long)config->limit);
    tb_tool_template_compile(tool, arena, &config->filter, "filterPayload", TB_TEMPLATE_JSON);
    tb_tool_template_compile(tool, arena, &config->projection, "projectPayload", TB_TEMPLATE_JSON);
    tb_tool_template_compile(tool, arena, &config->update, "updatePayload", TB_TEMPLATE_JSON);
    tb_tool_template_compile(tool, arena, &config->pipeline, "pipelinePayload", TB_TEMPLATE_JSON);
    tb_param data = {.name = "data",
                     .description = kind->many ? "the JSON payload to insert, should be a JSON array of documents"
                                               : "the JSON payload to insert, should be a JSON object",
                     .type = TB_PARAM_STRING};
    const tb_params lists[] = {config->filter_params,   config->projection_params,
                               config->sort_params,     config->update_params,
                               config->pipeline_params, {&data, kind->run == tb_mongo_insert, 1}};
    for (size_t i = 0; i < TB_COUNT(lists); i++)
        tb_tool_add_params(tool, arena, lists[i]);
    return add_collection_param(tool, arena, err);
}

static bool run(const tb_tool *tool, void *own_connection, tb_call *call, tb_error *err)
{
    tb_mongo_connection *connection = own_connection;
    const tb_mongo_tool *config = tool->config;
    const operation_kind *kind = tool->type->variant;
    tb_str name =
        has_collection(config) ? tb_str_of(config->collection) : tb_as_str(tb_call_argument(call, "collection"));
    if (!name.len || tb_str_has_nul(name))
        return tb_fail(err, TB_ERR_TOOL, "parameter \"collection\" must name a collection");
    tb_mongo_operation op = {
        .tool = config,
        .call = call,
        .collection =
            mongoc_client_get_collection(connection->client, config->database, tb_str_copy(call->arena, name).data),
        .options = tb_mongo_begin(connection, call),
        .many = kind->many,
    };
    bool ok = kind->run(&op, err);
    mongoc_collection_destroy(op.collection);
    tb_mongo_end(connection, call, ok);
    return ok;
}

/* An aggregation writes with $out or $merge, although upstream calls it read-only. */
enum { READS, WRITES, MAY_WRITE };

#define TOOL(suffix, own_fields, operation, on_many, effect) \
    &(const tb_tool_type) \
    { \
        .name = "mongodb-" suffix, .source_types = TB_WORDS("mongodb"), .fields = (own_fields), \
        .config_size = sizeof(tb_mongo_tool), .only_reads = (effect) != WRITES, \
        .can_write_anyway = (effect) == MAY_WRITE, .variant = &(const operation_kind){operation, on_many}, \
        .prepare = prepare, .run = run \
    }

static const tb_tool_type *const tool_types[] = {
    TOOL("find", find_fields, tb_mongo_find, true, READS),
    TOOL("find-one", find_one_fields, tb_mongo_find, false, READS),
    TOOL("aggregate", aggregate_fields, tb_mongo_aggregate, true, MAY_WRITE),
    TOOL("insert-one", insert_fields, tb_mongo_insert, false, WRITES),
    TOOL("insert-many", insert_fields, tb_mongo_insert, true, WRITES),
    TOOL("update-one", update_fields, tb_mongo_update, false, WRITES),
    TOOL("update-many", update_fields, tb_mongo_update, true, WRITES),
    TOOL("delete-one", delete_fields, tb_mongo_delete, false, WRITES),
    TOOL("delete-many", delete_fields, tb_mongo_delete, true, WRITES),
    NULL,
};

const tb_driver tb_mongodb_driver = {
    .engines = (const tb_engine *const[]){&tb_mongodb_engine, NULL},
    .tool_types = tool_types,
};
