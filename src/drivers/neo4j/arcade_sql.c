/* The arcadedb-execute-sql tool, which goes through the server's HTTP API. */
#include "base/encoding.h"
#include "base/json.h"
#include "drivers/neo4j/arcade_answer.h"
#include "drivers/neo4j/tools.h"
#include "drivers/neo4j/transaction.h"
#include "net/http_client.h"
#include "sql/lexer.h"
#include "tool/graph.h"

enum { MAX_ERROR_BYTES = 1 << 20, NO_ROW_LIMIT = -1, TOO_MANY_ROWS = 413, SERVER_ERROR = 500 };

static const tb_sql_dialect dialect = {
    .string_quotes = "'\"",
    .name_quotes = "`",
    .escaping_quotes = "'\"`",
    .line_ends = "\n\r",
    .variable_marks = "?:$",
};

typedef struct {
    bool is_query;  /* by its first word */
    bool may_write; /* a query can hold a write as a subquery */
    bool commits_in_batches;
} statement_kind;

static statement_kind kind_of(tb_str sql)
{
    tb_lexer lexer = {.dialect = &dialect, .sql = sql};
    tb_token token = tb_lexer_next(&lexer);
    while (tb_token_is_symbol(&token, '(') || tb_token_is_word(&token, "PROFILE"))
        token = tb_lexer_next(&lexer);
    if (tb_token_is_word(&token, "EXPLAIN"))
        return (statement_kind){.is_query = true};
    statement_kind kind = {.is_query = tb_token_is_any(&token, TB_WORDS("SELECT", "MATCH", "TRAVERSE"))};
    kind.may_write = !kind.is_query;
    for (; token.kind != TB_TOKEN_END; token = tb_lexer_next(&lexer)) {
        kind.may_write |= tb_token_is_any(&token, TB_WORDS("INSERT", "UPDATE", "DELETE", "CREATE", "MOVE"));
        kind.commits_in_batches |= tb_token_is_any(&token, TB_WORDS("BATCH", "IMPORT", "TRUNCATE", "REBUILD"));
    }
    return kind;
}

/* The server refuses what is not idempotent at /query. */
static const char *endpoint(const tb_neo4j_source *config, tb_arena *arena, bool read_only)
{
    tb_buf path = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&path, read_only ? "api/v1/query/" : "api/v1/command/");
    tb_buf_add_url(&path, tb_str_of(config->database), TB_URL_PATH);
    return tb_url_under(arena, tb_str_of(config->http_uri), tb_buf_str(&path).data);
}

/* Without a limit of the request's own the server cuts at 20,000 rows. One more than the cap shows whether that cuts.
 */
static tb_str request_body(tb_call *call, const tb_graph_query *query)
{
    int64_t cap = call->result.options.max_rows;
    tb_buf body = tb_buf_new(call->arena, TB_NO_LIMIT);
    tb_json_writef(&body, "{\"language\":\"sql\",\"command\":%.*s,\"params\":%p,\"limit\":%lld}",
                   TB_STR_ARG(query->text), (const void *)&query->params,
                   cap && cap < INT32_MAX ? (long long)cap + 1 : NO_ROW_LIMIT);
    return tb_buf_str(&body);
}

static bool take(void *context, const tb_fetched *head, tb_str piece, tb_error *err)
{
    (void)head;
    tb_arcade_answer *answer = context;
    tb_arcade_answer_feed(answer, piece, err);
    if (answer->flow == TB_ENOUGH)
        tb_error_set(err, TB_ERR_TOOL, "the answer was left unread");
    return answer->flow == TB_MORE;
}

static bool is_statements_fault(const tb_fetched *head, const tb_value *failure)
{
    static const char *const exceptions[] = {
        "com.arcadedb.exception.SchemaException", "com.arcadedb.exception.CommandExecutionException",
        "com.arcadedb.exception.ValidationException", "com.arcadedb.exception.ConcurrentModificationException", NULL};
    return (head->status < SERVER_ERROR && head->status != TOO_MANY_ROWS) ||
           tb_words_index(exceptions, tb_as_str(tb_get(failure, "exception"))) >= 0;
}

static tb_commit outcome_of(statement_kind kind, const tb_fetched *head, const tb_value *failure)
{
    if (!kind.may_write || head->outcome == TB_FETCH_UNREACHABLE)
        return TB_UNCOMMITTED;
    if (tb_fetched_ok(head))
        return TB_COMMITTED;
    bool is_rolled_back = failure && is_statements_fault(head, failure) && !kind.commits_in_batches;
    return is_rolled_back ? TB_UNCOMMITTED : TB_COMMIT_UNKNOWN;
}

static bool fail_with_status(const tb_fetched *head, const tb_value *failure, tb_error *err)
{
    const tb_value *detail = tb_get(failure, "detail") ? tb_get(failure, "detail") : tb_get(failure, "error");
    tb_str reason = tb_is(detail, TB_STRING) ? detail->text : tb_str_trim(head->body);
    return tb_fail(err, TB_ERR_TOOL, "status %d: %.*s", head->status, TB_STR_ARG(reason));
}

static bool finish(tb_call *call, tb_arcade_answer *answer, tb_error *err)
{
    const tb_value *rest = tb_arcade_answer_rest(answer, err);
    if (!rest)
        return false;
    if (tb_is_true(tb_get(rest, "truncated")))
        tb_result_cut(&call->result, "server", TB_STR("ArcadeDB cut this result at a limit of its own."));
    const tb_value *plan = tb_get(rest, "explainPlan"), *plan_text = tb_get(rest, "explain");
    if (!plan && !plan_text)
        return true;
    tb_value item = tb_object();
    if (plan)
        tb_object_add(call->arena, &item, "executionPlan", *plan);
    if (plan_text)
        tb_object_add(call->arena, &item, "executionPlanAsString", *plan_text);
    tb_result_reset(&call->result);
    call->result.options.grouping = TB_ROWS_IN_ARRAY;
    return tb_result_item(&call->result, &item, err) != TB_FAILED;
}

static bool execute(tb_bolt_session *session, tb_call *call, const tb_graph_query *query, tb_error *err)
{
    const tb_neo4j_source *config = session->config;
    statement_kind kind = kind_of(query->text);
    kind.may_write &= !query->read_only;
    tb_arcade_answer answer =
        tb_arcade_answer_new(call->arena, &call->result, TB_MAX(call->source->max_result_bytes, MAX_ERROR_BYTES));
    tb_fetch request = {.url = endpoint(config, call->arena, query->read_only),
                        .headers = {&(tb_pair){"X-ArcadeDB-Query-Tag", tb_str_of(session->id)}, 1, 1},
                        .content_type = "application/json",
                        .user = config->user,
                        .body = request_body(call, query),
                        .max_bytes = MAX_ERROR_BYTES,
                        .stop = call->stop,
                        .repeatable = query->read_only,
                        .take = take,
                        .context = &answer};
    if (!session->http)
        session->http = tb_http_client_new(NULL, err);
    if (!session->http || !tb_secret_read(&config->password, call->arena, &request.password, err))
        return false;

    tb_fetched head;
    bool answered = tb_http_fetch(session->http, call->arena, &request, &head, err);
    bool has_failed = answered && !tb_fetched_ok(&head);
    const tb_value *failure =
        has_failed ? tb_json_parse(call->arena, head.body, &(tb_error){.arena = call->arena}) : NULL;
    call->result.commit = outcome_of(kind, &head, failure);
    if (head.outcome == TB_FETCH_STOPPED)
        tb_arcadedb_terminate(session);
    if (has_failed)
        return fail_with_status(&head, failure, err);
    if (answer.flow == TB_ENOUGH)
        return true;
    return answered && finish(call, &answer, err);
}

static bool run(const tb_tool *tool, void *session, tb_call *call, tb_error *err)
{
    tb_graph_query query;
    if (!tb_free_query(tool, call, &query, err))
        return false;
    if (query.read_only && !kind_of(query.text).is_query) /* to the server, BACKUP DATABASE is idempotent too */
        return tb_refuse_graph_write(err, "only SELECT, MATCH, TRAVERSE and EXPLAIN are allowed");
    if (query.dry_run)
        query.text = tb_format(call->arena, "EXPLAIN %.*s", TB_STR_ARG(query.text));
    if (!execute(session, call, &query, err))
        return tb_wrap(err, "unable to execute SQL request");
    return true;
}

const tb_tool_type tb_arcadedb_sql_tool = {
    .name = "arcadedb-execute-sql",
    .source_types = TB_WORDS("arcadedb"),
    .variant = &(const tb_free_query_form){.argument = "sql", .language = "SQL", .takes_params = true},
    .prepare = tb_free_query_prepare,
    .run = run,
};
