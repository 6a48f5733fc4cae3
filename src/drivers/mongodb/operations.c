#include "drivers/mongodb/operations.h"

#include "base/json.h"
#include "drivers/mongodb/documents.h"
#include "drivers/mongodb/operators.h"
#include "engine/reply_size.h"

static bool check_type(const tb_value *value, tb_type type, const char *name, tb_error *err)
{
    if (value->type != type)
        return tb_fail(err, TB_ERR_TOOL, "\"%s\" must give a JSON %s, not %s", name,
                       type == TB_ARRAY ? "array" : "object", tb_value_noun(value));
    return true;
}

static const tb_value *render(const tb_mongo_operation *op, const tb_tool_template *template, tb_type type,
                              tb_mongo_context context, tb_error *err)
{
    tb_str json;
    if (!tb_tool_template_render(template, op->call, op->call->arguments, &json, err))
        return NULL;
    if (template == &op->tool->projection && !tb_str_trim(json).len) /* a blank filter, though, must not match all */
        json = TB_STR("{}");
    const tb_value *payload = tb_mongo_parse_payload(op->call->arena, json, context, err);
    if (!payload)
        tb_error_prefix(err, "error populating \"%s\"", template->key);
    return payload && check_type(payload, type, template->key, err) ? payload : NULL;
}

static bson_t *render_document(const tb_mongo_operation *op, const tb_tool_template *template, tb_mongo_context context,
                               tb_error *err)
{
    const tb_value *payload = render(op, template, TB_OBJECT, context, err);
    return payload ? tb_bson_from_value(op->call->arena, payload, err) : NULL;
}

/* Such an error tells that a server went away, and not what it had done by then. It comes from a router that has lost a
 * shard, or answers the library's second try of a write whose first got no answer. */
static bool tells_of_lost_server(const bson_error_t *error)
{
    static const uint32_t codes[] = {
        6,     /* HostUnreachable */
        7,     /* HostNotFound */
        89,    /* NetworkTimeout */
        91,    /* ShutdownInProgress */
        189,   /* PrimarySteppedDown */
        262,   /* ExceededTimeLimit */
        9001,  /* SocketException */
        10107, /* NotWritablePrimary */
        11600, /* InterruptedAtShutdown */
        11602, /* InterruptedDueToReplStateChange */
        13435, /* NotPrimaryNoSecondaryOk */
        13436, /* NotPrimaryOrSecondary */
    };
    for (size_t i = 0; i < TB_COUNT(codes); i++)
        if (error->code == codes[i])
            return true;
    return false;
}

/* The server's own refusal means that one document stayed as it was. A write to many keeps those that came before the
 * error, and its reply does not count them. */
static tb_commit outcome_of_error(const bson_error_t *error, bool may_be_partial)
{
    enum { FAILED_TO_PARSE = 9, UNAUTHORIZED = 13 };
    if (error->domain == MONGOC_ERROR_SERVER_SELECTION ||
        (error->domain == MONGOC_ERROR_COMMAND && error->code == MONGOC_ERROR_COMMAND_INVALID_ARG))
        return TB_UNCOMMITTED;
    if (error->domain != MONGOC_ERROR_SERVER || tells_of_lost_server(error))
        return TB_COMMIT_UNKNOWN;
    bool is_early = error->code == FAILED_TO_PARSE || error->code == UNAUTHORIZED;
    return is_early || !may_be_partial ? TB_UNCOMMITTED : TB_COMMIT_UNKNOWN;
}

static tb_flow add_document(tb_result *result, const bson_t *document, tb_error *err)
{
    enum { TREE_GROWTH = 16 }; /* an element of a few bytes becomes a value, in a list that doubles */
    if (document->len > tb_result_useful_bytes(result))
        return tb_result_cut_for_size(result);
    if (!tb_result_make_room(result, (size_t)document->len * TREE_GROWTH, err))
        return TB_FAILED;
    tb_arena scratch = {0};
    tb_value item;
    tb_flow flow = tb_bson_to_value(&scratch, document, &item, err) ? tb_result_item(result, &item, err) : TB_FAILED;
    tb_arena_release(&scratch);
    return flow;
}

/* Destroys the cursor, which ends the query if a cap has cut it. */
static bool read_cursor(const tb_mongo_operation *op, mongoc_cursor_t *cursor, bool needs_a_document, tb_error *err)
{
    tb_flow flow = TB_MORE;
    for (const bson_t *document; flow == TB_MORE && mongoc_cursor_next(cursor, &document);) {
        flow = add_document(&op->call->result, document, err);
        needs_a_document = false;
    }
    bson_error_t error;
    bool ok = flow != TB_FAILED;
    if (ok && mongoc_cursor_error(cursor, &error))
        ok = tb_mongo_fail(&error, err);
    mongoc_cursor_destroy(cursor);
    if (ok && needs_a_document)
        return tb_fail(err, TB_ERR_TOOL, "mongo: no documents in result");
    return ok;
}

static bool add_sort(const tb_mongo_operation *op, tb_error *err)
{
    tb_value order = tb_object();
    TB_EACH (param, op->tool->sort_params) {
        const tb_value *direction = tb_call_argument(op->call, param->name);
        if (direction->type == TB_OBJECT)
            return tb_fail(err, TB_ERR_TOOL, "parameter \"%s\" must be 1 or -1", param->name);
        if (!tb_is_missing(direction))
            tb_object_add(op->call->arena, &order, param->name, *direction);
    }
    const bson_t *sort = tb_bson_from_value(op->call->arena, &order, err);
    if (!sort)
        return false;
    if (order.object.count)
        bson_append_document(op->options, "sort", -1, sort);
    return true;
}

bool tb_mongo_find(const tb_mongo_operation *op, tb_error *err)
{
    const bson_t *filter = render_document(op, &op->tool->filter, TB_MONGO_LITERALS, err);
    if (!filter || !add_sort(op, err))
        return false;
    const bson_t *projection = render_document(op, &op->tool->projection, TB_MONGO_EXPRESSIONS, err);
    if (!projection)
        return false;
    bson_append_document(op->options, "projection", -1, projection);
    bson_append_int64(op->options, "limit", -1, op->many ? op->tool->limit : 1);
    return read_cursor(op, mongoc_collection_find_with_opts(op->collection, filter, op->options, NULL), !op->many, err);
}

bool tb_mongo_aggregate(const tb_mongo_operation *op, tb_error *err)
{
    const tb_value *stages = render(op, &op->tool->pipeline, TB_ARRAY, TB_MONGO_EXPRESSIONS, err);
    if (!stages)
        return false;
    bool writes = false;
    TB_EACH (stage, stages->array)
        writes |= tb_get(stage, "$out") || tb_get(stage, "$merge");
    if (writes && op->tool->read_only)
        return tb_fail(err, TB_ERR_REFUSED, "this is not a read-only pipeline: $out and $merge are not allowed");
    const bson_t *pipeline = tb_bson_from_value(op->call->arena, stages, err);
    if (!pipeline)
        return false;
    bool ok = read_cursor(
        op, mongoc_collection_aggregate(op->collection, MONGOC_QUERY_NONE, pipeline, op->options, NULL), false, err);
    if (writes)
        op->call->result.commit = ok ? TB_COMMITTED : TB_COMMIT_UNKNOWN;
    return ok;
}

static bool add_items(const tb_mongo_operation *op, const tb_value *items, size_t count, tb_error *err)
{
    tb_flow flow = TB_MORE;
    for (size_t i = 0; i < count && flow == TB_MORE; i++)
        flow = tb_result_item(&op->call->result, &items[i], err);
    return flow != TB_FAILED;
}

/* The library would add an _id too, but not say which. `id` is as upstream shows it, without a type's spelling. */
static const bson_t *document_with_id(tb_arena *arena, const tb_value *value, tb_value *id, tb_error *err)
{
    if (!check_type(value, TB_OBJECT, "data", err))
        return NULL;
    const bson_t *given = tb_bson_from_value(arena, value, err);
    if (!given)
        return NULL;
    bson_t *holder = tb_bson_new(arena);
    bson_iter_t own_id;
    bool has_id = bson_iter_init_find(&own_id, given, "_id");
    if (has_id) {
        bson_append_iter(holder, "_id", -1, &own_id);
    } else {
        bson_oid_t oid;
        bson_oid_init(&oid, NULL);
        bson_append_oid(holder, "_id", -1, &oid);
    }
    if (!tb_bson_to_value(arena, holder, id, err))
        return NULL;
    *id = *tb_get(id, "_id");
    if (tb_get(id, "$oid") || tb_get(id, "$date"))
        *id = id->object.items[0].value;
    if (has_id)
        return given;
    bson_concat(holder, given);
    return holder;
}

/* Null under the write concern w=0, with which the server tells nothing. */
static tb_value count_in(const bson_t *reply, const char *key)
{
    bson_iter_t iter;
    if (!bson_iter_init_find(&iter, reply, key))
        return (tb_value){.type = TB_NULL};
    return tb_int(bson_iter_as_int64(&iter));
}

bool tb_mongo_insert(const tb_mongo_operation *op, tb_error *err)
{
    tb_arena *arena = op->call->arena;
    const tb_value *data = tb_json_parse(arena, tb_as_str(tb_call_argument(op->call, "data")), err);
    if (!data)
        return tb_fail(err, TB_ERR_TOOL, "unable to parse value for \"data\": %.*s", TB_STR_ARG(err->message));
    if (op->many && !check_type(data, TB_ARRAY, "data", err))
        return false;
    size_t count = op->many ? data->array.count : 1;
    if (!count)
        return tb_fail(err, TB_ERR_TOOL, "\"data\" must hold at least one document");
    const bson_t **documents = TB_NEW_ARRAY(arena, const bson_t *, count);
    tb_value *ids = TB_NEW_ARRAY(arena, tb_value, count);
    for (size_t i = 0; i < count; i++) {
        documents[i] = document_with_id(arena, op->many ? &data->array.items[i] : data, &ids[i], err);
        if (!documents[i])
            return false;
    }
    bson_error_t error;
    /* The library refuses keys that the server takes, such as "". */
    bson_append_bool(op->options, "validate", -1, false);
    bson_t reply;
    bool ok = mongoc_collection_insert_many(op->collection, documents, count, op->options, &reply, &error);
    tb_value reported = count_in(&reply, "insertedCount");
    long long inserted = reported.type == TB_INT ? reported.integer : 0;
    bson_destroy(&reply);
    op->call->result.commit = ok ? TB_COMMITTED : inserted ? TB_COMMIT_UNKNOWN : outcome_of_error(&error, false);
    if (!ok && inserted)
        return tb_fail(err, TB_ERR_TOOL, "%s; the first %lld of the documents were inserted", error.message, inserted);
    if (!ok)
        return tb_mongo_fail(&error, err);
    return op->many ? add_items(op, ids, count, err) : tb_result_single(&op->call->result, ids, err);
}

bool tb_mongo_update(const tb_mongo_operation *op, tb_error *err)
{
    const bson_t *filter = render_document(op, &op->tool->filter, TB_MONGO_LITERALS, err);
    const bson_t *update = filter ? render_document(op, &op->tool->update, TB_MONGO_LITERALS, err) : NULL;
    if (!update)
        return false;
    /* The library would take an empty document as a replacement, and one with the key "0" as a pipeline. */
    bson_iter_t first;
    if (!bson_iter_init(&first, update) || !bson_iter_next(&first) || bson_iter_key(&first)[0] != '$')
        return tb_fail(err, TB_ERR_TOOL, "\"updatePayload\" must hold update operators, such as $set");
    bson_t reply;
    bson_error_t error;
    bson_append_bool(op->options, "upsert", -1, op->tool->upsert);
    bool ok = op->many ? mongoc_collection_update_many(op->collection, filter, update, op->options, &reply, &error)
                       : mongoc_collection_update_one(op->collection, filter, update, op->options, &reply, &error);
    tb_value counts[] = {count_in(&reply, "modifiedCount"), count_in(&reply, "upsertedCount"),
                         count_in(&reply, "matchedCount")};
    bson_destroy(&reply);
    op->call->result.commit = ok ? TB_COMMITTED : outcome_of_error(&error, op->many);
    if (!ok)
        return tb_fail(err, TB_ERR_TOOL, "error updating collection: %s", error.message);
    return op->many ? add_items(op, counts, TB_COUNT(counts), err) : tb_result_single(&op->call->result, counts, err);
}

bool tb_mongo_delete(const tb_mongo_operation *op, tb_error *err)
{
    const bson_t *filter = render_document(op, &op->tool->filter, TB_MONGO_LITERALS, err);
    if (!filter)
        return false;
    bson_t reply;
    bson_error_t error;
    bool ok = op->many ? mongoc_collection_delete_many(op->collection, filter, op->options, &reply, &error)
                       : mongoc_collection_delete_one(op->collection, filter, op->options, &reply, &error);
    tb_value count = count_in(&reply, "deletedCount");
    bson_destroy(&reply);
    if (ok && op->many && count.type == TB_INT && !count.integer)
        return tb_fail(err, TB_ERR_TOOL, "no document found");
    op->call->result.commit = ok ? TB_COMMITTED : outcome_of_error(&error, op->many);
    if (!ok)
        return tb_mongo_fail(&error, err);
    return tb_result_single(&op->call->result, &count, err);
}
