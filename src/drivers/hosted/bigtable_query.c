#include "drivers/hosted/bigtable_query.h"

#include "base/json.h"
#include "drivers/hosted/bigtable_rows.h"
#include "engine/reply_size.h"
#include "net/backoff.h"
#include "rest/stream.h"
#include "rest/url.h"
#include "sql/lexer.h"

/* A row of Bigtable's has at most 256 MiB. */
enum { MAX_PENDING_BYTES = 300 << 20, MAX_MESSAGE_BYTES = 400 << 20 };

typedef enum {
    FAULT_PERMANENT,
    FAULT_TRANSIENT,
    FAULT_PLAN_EXPIRED, /* as when the table's column families have changed */
} fault_kind;

typedef struct {
    tb_call *call;
    const tb_query *query;
    tb_rest_access access;
    tb_value types, values; /* of the parameters, by name */
    tb_value plan;          /* the service's token for the prepared query */
    tb_bigtable_rows rows;

    /* Of the latest try. */
    tb_rest_stream stream;
    fault_kind fault;
    bool has_enough;
} execution;

/* Parameters */

static tb_value wrapped(tb_arena *arena, const char *key, tb_value value)
{
    tb_value outer = tb_object();
    tb_object_add(arena, &outer, key, value);
    return outer;
}

static tb_value array_type(tb_arena *arena, tb_value item_type)
{
    return wrapped(arena, "arrayType", wrapped(arena, "elementType", item_type));
}

static const struct {
    const char *type, *value;
} scalar_keys[] = {
    [TB_PARAM_STRING] = {"stringType", "stringValue"},
    [TB_PARAM_INTEGER] = {"int64Type", "intValue"},
    [TB_PARAM_FLOAT] = {"float64Type", "floatValue"},
    [TB_PARAM_BOOLEAN] = {"boolType", "boolValue"},
};

/* A NULL has no content. A 64-bit number goes as text, which keeps its digits. */
static tb_value scalar_value(tb_arena *arena, tb_param_type type, const tb_value *value)
{
    if (value->type == TB_NULL)
        return tb_object();
    return wrapped(arena, scalar_keys[type].value,
                   type == TB_PARAM_INTEGER ? tb_string(tb_json_text(arena, value)) : *value);
}

static tb_value array_value(tb_arena *arena, tb_param_type item_type, const tb_value *array)
{
    if (array->type != TB_ARRAY)
        return tb_object();
    tb_value items = tb_array();
    TB_EACH (item, array->array)
        tb_array_add(arena, &items, scalar_value(arena, item_type, item));
    return wrapped(arena, "arrayValue", wrapped(arena, "values", items));
}

static bool bind_parameter(execution *run, const tb_param *param, const tb_value *given, tb_error *err)
{
    tb_arena *arena = run->call->arena;
    tb_param_type scalar = param->type == TB_PARAM_ARRAY ? param->items->type : param->type;
    if (scalar == TB_PARAM_ARRAY || scalar == TB_PARAM_MAP)
        return tb_fail(err, TB_ERR_TOOL, "parameter \"%s\" is a map or is nested, which Bigtable does not take",
                       param->name);
    tb_value type = wrapped(arena, scalar_keys[scalar].type, tb_object()), value;
    if (param->embedded_by) { /* the type that TO_VECTOR32 gives */
        type = array_type(arena, wrapped(arena, "float32Type", tb_object()));
        value = array_value(arena, TB_PARAM_FLOAT, given);
    } else if (param->type == TB_PARAM_ARRAY) {
        type = array_type(arena, type);
        value = array_value(arena, scalar, given);
    } else {
        value = scalar_value(arena, scalar, given);
    }
    tb_object_add(arena, &value, "type", type);
    tb_object_add(arena, &run->types, param->name, type);
    tb_object_add(arena, &run->values, param->name, value);
    return true;
}

/* Requests */

static const char *url_of(const execution *run, tb_arena *arena, const char *method)
{
    const tb_bigtable_source *source = run->call->source->config;
    tb_buf url = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_printf(&url, "%s/v2", run->access.root);
    tb_rest_url_add(&url, "projects", tb_str_of(source->hosted.project));
    tb_rest_url_add(&url, "instances", tb_str_of(source->instance));
    tb_buf_printf(&url, ":%s", method);
    return tb_buf_str(&url).data;
}

/* Starts the result anew. */
static bool prepare(execution *run, tb_error *err)
{
    tb_arena *arena = run->call->arena;
    tb_str sql = tb_format(arena, "%.*s%s", TB_STR_ARG(run->query->comment), run->query->sql.data);
    tb_buf body = tb_buf_new(arena, TB_NO_LIMIT);
    tb_json_writef(&body, "{\"query\":%s,\"protoFormat\":{},\"paramTypes\":%p}", sql.data, (void *)&run->types);
    tb_rest_request request = {.url = url_of(run, arena, "prepareQuery"),
                               .body = tb_buf_str(&body),
                               .admit = tb_call_admit_reply,
                               .context = run->call};
    tb_rest_reply reply;
    if (!tb_rest_send(&run->access.client, arena, &request, &reply, err) ||
        !tb_bigtable_columns(arena, tb_get(reply.json, "metadata"), &run->rows.columns, err))
        return false;
    run->plan = tb_string(tb_as_str(tb_get(reply.json, "preparedQuery")));
    tb_str *names = TB_NEW_ARRAY(arena, tb_str, run->rows.columns.count);
    for (size_t i = 0; i < run->rows.columns.count; i++)
        names[i] = run->rows.columns.items[i].name;
    tb_result_columns(&run->call->result, names, run->rows.columns.count);
    return true;
}

static fault_kind kind_of(tb_arena *arena, const tb_value *error)
{
    const tb_value *details = tb_get(error, "details");
    if (details && tb_str_contains(tb_json_text(arena, details), "\"PREPARED_QUERY_EXPIRED\""))
        return FAULT_PLAN_EXPIRED;
    const char *const *passing = TB_WORDS("UNAVAILABLE", "ABORTED", "DEADLINE_EXCEEDED");
    return tb_words_index(passing, tb_as_str(tb_get(error, "status"))) >= 0 ? FAULT_TRANSIENT : FAULT_PERMANENT;
}

static tb_flow take_row(void *context, const tb_value *cells, tb_error *err)
{
    const execution *run = context;
    return tb_result_row(&run->call->result, cells, err);
}

static bool read_message(execution *run, tb_arena *arena, tb_str text, tb_error *err)
{
    /* The text, its parsed copy and its decoded bytes are all there at once, beside the batches that wait. */
    if (!tb_result_make_room(&run->call->result, 3 * text.len + run->rows.pending.len, err))
        return false;
    const tb_value *message = tb_json_parse(arena, text, &(tb_error){.arena = arena});
    const tb_value *error = tb_get(message, "error"), *results = tb_get(message, "results");
    if (error) { /* it can come after the status has said 200 */
        int64_t status = 0;
        tb_as_int(tb_get(error, "code"), &status);
        run->fault = kind_of(arena, error);
        return tb_rest_fail(&run->access.client, (int)status, tb_as_str(tb_get(error, "message")), err);
    }
    if (!results)
        return tb_rest_fail_malformed("a message holds no results", err);
    tb_flow flow = tb_bigtable_rows_add(&run->rows, results, err);
    run->has_enough = flow == TB_ENOUGH;
    return flow == TB_MORE;
}

static bool take_message(void *context, tb_str text, tb_error *err)
{
    tb_arena scratch = {0};
    bool goes_on = read_message(context, &scratch, text, err);
    tb_arena_release(&scratch);
    return goes_on;
}

static bool take_piece(void *context, const tb_fetched *head, tb_str piece, tb_error *err)
{
    (void)head;
    execution *run = context;
    return tb_rest_stream_add(&run->stream, piece, err);
}

/* Reads on from the latest token. After a failure, `fault` says what kind it was. */
static bool execute(execution *run, tb_arena *arena, tb_error *err)
{
    tb_value body = wrapped(arena, "preparedQuery", run->plan);
    tb_object_add(arena, &body, "params", run->values);
    if (run->rows.token.len)
        tb_object_add(arena, &body, "resumeToken", tb_string(tb_buf_str(&run->rows.token)));
    tb_rest_request request = {.url = url_of(run, arena, "executeQuery"),
                               .body = tb_json_text(arena, &body),
                               .retries = TB_REST_TRIED_ONCE,
                               .timeout = TB_NEVER, /* a scan may be silent for long; queryTimeout bounds it */
                               .take = take_piece,
                               .context = run};
    run->stream =
        (tb_rest_stream){.message = tb_buf_new(arena, MAX_MESSAGE_BYTES), .take = take_message, .context = run};
    run->fault = FAULT_PERMANENT;
    tb_bigtable_rows_rewind(&run->rows);

    tb_rest_reply reply;
    bool is_answered = tb_rest_send(&run->access.client, arena, &request, &reply, err);
    if (run->has_enough)
        return true;
    if (!is_answered) {
        if (run->fault == FAULT_PERMANENT)
            run->fault = reply.is_transient ? FAULT_TRANSIENT : kind_of(arena, reply.json);
        return false;
    }
    if (!tb_rest_stream_is_whole(&run->stream)) {
        run->fault = run->stream.at == TB_STREAM_UNOPENED ? FAULT_PERMANENT : FAULT_TRANSIENT;
        return tb_rest_fail_malformed("it ends early", err);
    }
    if (run->rows.pending.len)
        return tb_rest_fail_malformed("its last rows have no resume token", err);
    return true;
}

static bool execute_to_the_end(execution *run, tb_error *err)
{
    for (int tries = 1;; tries++) {
        tb_str token_before = tb_str_copy(run->call->arena, tb_buf_str(&run->rows.token));
        tb_arena scratch = {0};
        bool ok = execute(run, &scratch, err);
        tb_arena_release(&scratch);
        if (ok || run->fault == FAULT_PERMANENT)
            return ok;
        /* A new plan may have other columns, and cannot go on from the old one's token. */
        if (run->fault == FAULT_PLAN_EXPIRED && run->rows.token.len)
            return false;
        if (!tb_str_equal(token_before, tb_buf_str(&run->rows.token)))
            tries = 1; /* a long scan may break often, as long as it gets on */
        if (!tb_back_off(tries, run->call->stop))
            return false;
        if (run->fault == FAULT_PLAN_EXPIRED && !prepare(run, err))
            return false;
    }
}

/* Bigtable's SQL has only queries. Should it gain other statements, this tool still only reads, as it says. */
static bool is_query(tb_str sql)
{
    tb_token first = tb_lexer_next(&(tb_lexer){.dialect = &tb_googlesql_dialect, .sql = sql});
    return tb_token_is_any(&first, TB_WORDS("select", "with", "from")) || tb_token_is_symbol(&first, '(');
}

bool tb_bigtable_query(void *connection, tb_call *call, const tb_query *query, tb_error *err)
{
    if (!is_query(query->sql))
        return tb_fail(err, TB_ERR_REFUSED, "only a query can run on Bigtable; start it with SELECT or WITH");
    execution run = {.call = call, .query = query, .types = tb_object(), .values = tb_object()};
    run.rows = (tb_bigtable_rows){.pending = tb_buf_new(call->arena, MAX_PENDING_BYTES),
                                  .token = tb_buf_new(call->arena, TB_NO_LIMIT),
                                  .take_row = take_row,
                                  .context = &run};
    for (size_t i = 0; i < query->params.count; i++)
        if (!bind_parameter(&run, &query->params.items[i], query->check_only ? &(tb_value){0} : &query->values[i], err))
            return false;
    if (!tb_call_reach(connection, call, (tb_rest_target){.service = TB_STR("bigtable")}, &run.access, err))
        return false;
    bool ok = prepare(&run, err);
    if (ok && !query->check_only)
        ok = execute_to_the_end(&run, err);
    if (!ok)
        return tb_wrap(err, "unable to execute query");
    return true;
}
