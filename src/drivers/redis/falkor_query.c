/* Runs a query and reads its reply, a row at a time. A reply is [columns, rows, statistics], or [statistics] alone. */
#include "base/json.h"
#include "base/number.h"
#include "drivers/redis/falkor.h"
#include "drivers/redis/falkor_values.h"
#include "engine/reply_size.h"

enum {
    LEAST_REPLY_LIMIT = 1 << 20,
    SERVER_TIMEOUT_MARGIN_MS = 50, /* ours comes first, so that the error names the field which set it */
};

typedef struct {
    tb_falkor_connection *connection;
    tb_redis_session *session;
    tb_call *call;
    tb_arena *arena;
    tb_str graph, text;
    bool may_write;     /* by GRAPH.QUERY, and not by GRAPH.RO_QUERY */
    bool keeps_rows;    /* in `rows`, and not in the call's result */
    int64_t timeout_ms; /* 0: the server's own */

    tb_str error; /* the server's, if that is its reply */
    tb_value rows, statistics;
    tb_str *columns;
    size_t column_count;
    tb_flow flow;
    tb_value names[TB_FALKOR_NAME_KINDS]; /* rows, by their numbers; null until one is needed */
} request;

static bool send_request(request *self, tb_error *err);

/* A graph that is deleted and made again has other numbers, so no name is kept for the next call. Within one graph a
 * number keeps its name, and the query has ended by now, so its new names are there too. */
static bool look_up_names(request *self, tb_falkor_name_kind kind, tb_error *err)
{
    static const char *const procedures[] = {"CALL db.labels()", "CALL db.relationshipTypes()",
                                             "CALL db.propertyKeys()"};
    tb_falkor_connection *connection = self->connection;
    if (self->session == connection->lookups)
        return tb_falkor_fail_malformed(err);
    if (!connection->lookups)
        connection->lookups = tb_redis_session_open(connection->source, self->call->stop, err);
    if (!connection->lookups)
        return tb_fail(err, TB_ERR_TOOL, "%.*s", TB_STR_ARG(err->message)); /* whatever its kind was */
    request lookup = {.connection = connection,
                      .session = connection->lookups,
                      .call = self->call,
                      .arena = self->arena,
                      .graph = self->graph,
                      .text = tb_str_of(procedures[kind]),
                      .keeps_rows = true};
    if (!send_request(&lookup, err))
        return false;
    self->names[kind] = lookup.rows;
    return true;
}

static bool name_of(void *context, tb_falkor_name_kind kind, int64_t id, tb_str *name, tb_error *err)
{
    request *self = context;
    const tb_value *names = &self->names[kind];
    if (names->type == TB_NULL && !look_up_names(self, kind, err))
        return tb_wrap(err, "unable to look up the graph's names");
    if (id < 0 || (uint64_t)id >= names->array.count || !names->array.items[id].object.count)
        return tb_fail(err, TB_ERR_TOOL, "a label or a key of the result is not among the graph's names");
    *name = tb_as_str(&names->array.items[id].object.items[0].value);
    return true;
}

static size_t reply_limit(const request *self)
{
    return TB_MAX(self->connection->source->max_result_bytes, LEAST_REPLY_LIMIT);
}

static bool parse_array(tb_arena *arena, tb_str json, tb_value *array, tb_error *err)
{
    const tb_value *parsed = tb_json_parse_reply(arena, json, err);
    if (!tb_is(parsed, TB_ARRAY))
        return tb_falkor_fail_malformed(err);
    *array = *parsed;
    return true;
}

/* A column is [kind, name]. */
static bool read_columns(request *self, tb_resp_input *input, tb_error *err)
{
    tb_resp_reply reply;
    tb_value columns;
    if (!tb_resp_read(input, self->arena, LEAST_REPLY_LIMIT, &reply, err) ||
        !parse_array(self->arena, reply.text, &columns, err))
        return false;
    self->columns = TB_NEW_ARRAY(self->arena, tb_str, columns.array.count);
    TB_EACH (column, columns.array) {
        if (column->type != TB_ARRAY || column->array.count != 2)
            return tb_falkor_fail_malformed(err);
        self->columns[self->column_count++] = tb_as_str(&column->array.items[1]);
    }
    if (!self->keeps_rows)
        tb_result_columns(&self->call->result, self->columns, self->column_count);
    return true;
}

static tb_flow take_row(request *self, tb_arena *scratch, tb_resp_reply reply, tb_error *err)
{
    tb_result *result = &self->call->result;
    if (reply.is_dropped)
        return tb_result_cut_for_size(result);
    tb_value row;
    if (!tb_result_make_room_for_json(result, reply.text, err) || !parse_array(scratch, reply.text, &row, err))
        return TB_FAILED;
    if (row.array.count != self->column_count) {
        tb_falkor_fail_malformed(err);
        return TB_FAILED;
    }
    tb_falkor_decoder decoder = {.arena = scratch, .name_of = name_of, .context = self};
    tb_value *cells = TB_NEW_ARRAY(scratch, tb_value, self->column_count);
    for (size_t i = 0; i < self->column_count; i++)
        if (!tb_falkor_decode(&decoder, &row.array.items[i], &cells[i], err))
            return TB_FAILED;
    if (!self->keeps_rows)
        return tb_result_row(result, cells, err);
    return tb_keep_graph_row(self->arena, &self->rows, self->columns, cells, self->column_count, err);
}

/* Rows after a cut are passed over: the server has made them all already. */
static bool read_rows(request *self, tb_resp_input *input, tb_error *err)
{
    tb_result *result = &self->call->result;
    int64_t count;
    tb_resp_reply reply;
    if (!tb_resp_read_head(input, self->arena, LEAST_REPLY_LIMIT, &count, &reply, err))
        return false;
    input->reservation = &result->reservation;
    for (; count > 0 && self->flow != TB_FAILED; count--) {
        tb_arena scratch = {0};
        if (self->flow == TB_ENOUGH)
            input->useful_bytes = 1; /* no row is that short, so none is kept */
        else if (!self->keeps_rows)
            input->useful_bytes = tb_result_useful_bytes(result);
        if (!tb_resp_read(input, &scratch, reply_limit(self), &reply, err))
            self->flow = TB_FAILED;
        else if (self->flow == TB_MORE)
            self->flow = take_row(self, &scratch, reply, err);
        tb_arena_release(&scratch);
    }
    input->useful_bytes = 0;
    if (self->flow == TB_FAILED)
        return false;
    if (count)
        return tb_falkor_fail_malformed(err);
    return true;
}

/* A query that fails is rolled back, and its reply is the error alone. Any other reply comes after the commit. */
static bool read_reply(void *context, tb_resp_input *input, tb_error *err)
{
    request *self = context;
    int64_t count;
    tb_resp_reply reply;
    if (!tb_resp_read_head(input, self->arena, LEAST_REPLY_LIMIT, &count, &reply, err))
        return false;
    if (!reply.is_error && count != 1 && count != 3)
        return tb_falkor_fail_malformed(err);
    if (self->may_write)
        self->call->result.commit = reply.is_error ? TB_UNCOMMITTED : TB_COMMITTED;
    if (reply.is_error) {
        self->error = reply.text;
        return true;
    }
    if (count == 3 && (!read_columns(self, input, err) || !read_rows(self, input, err)))
        return false;
    return tb_resp_read(input, self->arena, LEAST_REPLY_LIMIT, &reply, err) &&
           parse_array(self->arena, reply.text, &self->statistics, err);
}

static bool send_request(request *self, tb_error *err)
{
    tb_str words[] = {self->may_write ? TB_STR("GRAPH.QUERY") : TB_STR("GRAPH.RO_QUERY"),
                      self->graph,
                      self->text,
                      TB_STR("--compact"),
                      TB_STR("timeout"),
                      tb_format(self->arena, "%lld", (long long)self->timeout_ms)};
    size_t count = TB_COUNT(words) - (self->timeout_ms ? 0 : 2), sent = tb_redis_session_sent(self->session);
    self->rows = tb_array();
    self->error = (tb_str){0};
    if (self->may_write)
        self->call->result.commit = TB_COMMIT_UNKNOWN;
    bool is_read = tb_redis_session_stream(self->session, (tb_resp_command){words, count, count}, self->call,
                                           read_reply, self, err);
    if (self->may_write && tb_redis_session_sent(self->session) == sent)
        self->call->result.commit = TB_UNCOMMITTED;
    if (is_read && self->error.data)
        return tb_fail(err, TB_ERR_TOOL, "%.*s", TB_STR_ARG(self->error));
    return is_read;
}

/* The server has no way to end a query but its timeout. It refuses one beyond its TIMEOUT_MAX, which then applies. */
static bool send_with_timeout(request *self, tb_error *err)
{
    int64_t configured = ((const tb_falkor_source *)self->connection->source->config)->timeout_ms;
    int64_t of_call = tb_call_timeout(self->call).nanoseconds / TB_MILLISECOND + SERVER_TIMEOUT_MARGIN_MS;
    bool call_ends_first = tb_call_timeout(self->call).nanoseconds && (!configured || of_call < configured);
    self->timeout_ms = call_ends_first ? of_call : configured;
    if (send_request(self, err))
        return true;
    if (!call_ends_first || !tb_str_starts(self->error, "The query TIMEOUT parameter value cannot exceed"))
        return false;
    self->timeout_ms = 0;
    return send_request(self, err);
}

static bool lacks_graph(const request *self)
{
    return tb_str_is(self->error, "ERR Invalid graph operation on empty key");
}

static bool is_refused_write(const request *self)
{
    return tb_str_is(self->error, "graph.RO_QUERY is to be executed only on read-only queries");
}

/* A statistic reads "Nodes created: 2". */
static tb_value counters_of(const request *self)
{
    static const char *const counters[][2] = {
        {"Labels added: ", "labelsAdded"},
        {"Nodes created: ", "nodesCreated"},
        {"Nodes deleted: ", "nodesDeleted"},
        {"Properties set: ", "propertiesSet"},
        {"Relationships created: ", "relationshipsCreated"},
        {"Relationships deleted: ", "relationshipsDeleted"},
        {"Indices created: ", "indicesCreated"},
        {"Indices deleted: ", "indicesDeleted"},
    };
    tb_value found = tb_object();
    double milliseconds = 0;
    TB_EACH (statistic, self->statistics.array) {
        tb_str text = tb_as_str(statistic), number;
        int64_t count;
        for (size_t i = 0; i < TB_COUNT(counters); i++)
            if (tb_str_skip(&text, counters[i][0]) && tb_parse_int(text, &count) && count)
                tb_object_add(self->arena, &found, counters[i][1], tb_int(count));
        if (tb_str_skip(&text, "Query internal execution time: ") && tb_str_next(&text, ' ', &number))
            tb_parse_float(number, &milliseconds);
    }
    if (found.object.count)
        tb_object_add(self->arena, &found, "executionTimeMs", tb_float(milliseconds));
    return found;
}

/* A write that has no rows to show says what it did. */
static bool report_changes(const request *self, tb_error *err)
{
    tb_result *result = &self->call->result;
    tb_value counters = counters_of(self), report = tb_object();
    if (result->rows || result->cut_by || !counters.object.count)
        return true;
    tb_object_add(self->arena, &report, "stats", counters);
    return tb_result_single(result, &report, err);
}

/* Each query goes as a read first. The server refuses a write then before it runs, and so tells us which it is: only a
 * write can have an unknown outcome. */
bool tb_falkor_query(tb_falkor_connection *connection, tb_call *call, tb_str graph, const tb_graph_query *query,
                     tb_error *err)
{
    tb_buf text = tb_buf_new(call->arena, TB_NO_LIMIT);
    if (!tb_falkor_write_params(&text, &query->params, err))
        return false;
    tb_buf_add(&text, query->text);
    call->result.options.grouping = TB_ROWS_IN_ARRAY_OR_NULL;
    request self = {.connection = connection,
                    .session = connection->queries,
                    .call = call,
                    .arena = call->arena,
                    .graph = graph,
                    .text = tb_buf_str(&text)};
    bool ok = send_with_timeout(&self, err);
    if (query->read_only && is_refused_write(&self))
        return tb_refuse_graph_write(err, "the statement changes the graph");
    if (!query->read_only && (is_refused_write(&self) || lacks_graph(&self))) {
        self.may_write = true;
        ok = send_with_timeout(&self, err);
    }
    if (!ok)
        return tb_wrap(err, "unable to execute query");
    return report_changes(&self, err);
}

bool tb_falkor_select(tb_falkor_connection *connection, tb_call *call, tb_arena *arena, tb_str text, tb_value *rows,
                      tb_error *err)
{
    request self = {.connection = connection,
                    .session = connection->queries,
                    .call = call,
                    .arena = arena,
                    .graph = tb_str_of(((const tb_falkor_source *)connection->source->config)->graph),
                    .text = text,
                    .keeps_rows = true};
    bool ok = send_with_timeout(&self, err);
    *rows = self.rows;
    return ok || lacks_graph(&self);
}
