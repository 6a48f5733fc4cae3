#include "drivers/cassandra/statement.h"

#include "base/big_endian.h"
#include "drivers/cassandra/bind.h"
#include "drivers/cassandra/replies.h"
#include "sql/lexer.h"

enum { PAGE_ROWS = 1000, MAX_OWN_RESULT = 4 << 20, LEAST_ROW_LIMIT = 1 << 20 };

/* Consistency levels, and the flags that say what else a request has. */
enum { ONE = 0x0001, QUORUM = 0x0004 };
enum { HAS_VALUES = 0x01, HAS_PAGE_SIZE = 0x04, HAS_PAGING_STATE = 0x08, HAS_TIMESTAMP = 0x20 };

/* Errors with which a server turns a statement down before any replica sees it. */
enum {
    UNAVAILABLE = 0x1000,
    STARTING = 0x1002,
    FUNCTION_FAILED = 0x1400,
    SYNTAX_ERROR = 0x2000,
    UNAUTHORIZED = 0x2100,
    INVALID = 0x2200,
    CONFIGURATION_ERROR = 0x2300,
    ALREADY_EXISTS = 0x2400,
    UNPREPARED = 0x2500,
};

static const tb_sql_dialect dialect = {
    .string_quotes = "'",
    .name_quotes = "\"",
    .escaping_quotes = "",
    .line_ends = "\n\r",
    .variable_marks = "?",
    .doubled_quotes = true,
    .dollar_quotes = true,
    .slash_comments = true,
};

typedef struct {
    tb_cql_session *session;
    const tb_query *query;
    int consistency;
    bool writes;
    bool has_steps;      /* a condition or a batch, which can be applied after a step of it has failed */
    tb_arena page_arena; /* holds the paging state, from one page to the next */
    tb_cql_rows rows;
    tb_cql_result_kind kind;
} execution;

static void classify(execution *self)
{
    tb_lexer lexer = {.dialect = &dialect, .sql = self->query->sql};
    tb_token token = tb_lexer_next(&lexer);
    self->writes = !tb_token_is_any(&token, TB_WORDS("SELECT", "LIST", "DESCRIBE", "DESC", "USE"));
    for (; self->writes && token.kind != TB_TOKEN_END; token = tb_lexer_next(&lexer))
        self->has_steps |= tb_token_is_any(&token, TB_WORDS("IF", "BATCH"));
}

static bool was_turned_down(const execution *self)
{
    switch (self->session->error_code) {
    case UNAVAILABLE:
        return !self->has_steps;
    case STARTING:
    case FUNCTION_FAILED:
    case SYNTAX_ERROR:
    case UNAUTHORIZED:
    case INVALID:
    case CONFIGURATION_ERROR:
    case ALREADY_EXISTS:
    case UNPREPARED:
        return true;
    default:
        return false;
    }
}

/* The later of two writes wins by this, in microseconds. Ours only rises, so one call's write outranks that of the call
 * before it, whichever nodes they reach and whatever those nodes' clocks say. */
static int64_t next_timestamp(void)
{
    static _Atomic int64_t last;
    int64_t now = tb_wall_time() / 1000, before = last;
    while (!atomic_compare_exchange_weak(&last, &before, TB_MAX(now, before + 1)))
        continue;
    return TB_MAX(now, before + 1);
}

/* False, with the link closed, unless the frame is a result. */
static bool read_kind(tb_cql_session *session, tb_cql_frame *reply, tb_cql_result_kind *kind, tb_error *err)
{
    int64_t number = 0;
    if (reply->opcode != TB_CQL_RESULT) {
        tb_cql_fail_malformed(err);
    } else if (tb_cql_read_number(reply, TB_CQL_INT, &number, err)) {
        *kind = (tb_cql_result_kind)number;
        return true;
    }
    tb_input_close(&session->input);
    return false;
}

void tb_cql_release_prepared(void *prepared)
{
    tb_arena_release(&((tb_cql_prepared *)prepared)->arena);
}

static const tb_cql_prepared *prepare(tb_cql_session *session, tb_str text, tb_error *err)
{
    tb_cql_prepared *prepared = tb_statement_cache_get(&session->statements, text);
    if (prepared)
        return prepared;
    tb_arena scratch = {0};
    tb_buf body = tb_buf_new(&scratch, TB_NO_LIMIT);
    tb_cql_add_sized(&body, TB_CQL_INT, text);
    tb_cql_frame reply;
    tb_cql_result_kind kind;
    bool is_answered =
        tb_cql_ask(session, TB_CQL_PREPARE, tb_buf_str(&body), &reply, err) && read_kind(session, &reply, &kind, err);
    tb_arena_release(&scratch);
    if (!is_answered)
        return NULL;
    prepared = tb_alloc_owner(sizeof *prepared);
    if (kind != TB_CQL_PREPARED) {
        tb_cql_fail_malformed(err);
    } else if (tb_cql_read_prepared(&reply, (int)session->config->version, prepared, err)) {
        tb_statement_cache_put(&session->statements, text, prepared);
        return prepared;
    }
    tb_cql_release_prepared(prepared);
    tb_input_close(&session->input);
    return NULL;
}

static bool check_count(const tb_cql_prepared *prepared, const tb_query *query, tb_error *err)
{
    if (prepared->placeholders.count != query->params.count)
        return tb_fail(err, TB_ERR_TOOL, "the statement has %zu placeholders for %zu parameters",
                       prepared->placeholders.count, query->params.count);
    return true;
}

static bool add_values(tb_buf *body, const tb_cql_prepared *prepared, const tb_query *query, tb_error *err)
{
    if (!check_count(prepared, query, err))
        return false;
    tb_buf_add_big_endian(body, query->params.count, TB_CQL_SHORT);
    for (size_t i = 0; i < query->params.count; i++)
        if (!tb_cql_bind(body, &prepared->placeholders.items[i], &query->values[i], err))
            return tb_wrap(err, "parameter \"%s\"", query->params.items[i].name);
    return true;
}

/* A statement with values has to be prepared, for the server to tell their types. */
static bool write_request(const execution *self, tb_buf *body, tb_error *err)
{
    const tb_query *query = self->query;
    const tb_cql_prepared *prepared = query->params.count ? prepare(self->session, query->sql, err) : NULL;
    if (query->params.count && !prepared)
        return false;
    tb_str paging_state = self->rows.paging_state;
    tb_cql_add_sized(body, prepared ? TB_CQL_SHORT : TB_CQL_INT, prepared ? prepared->id : query->sql);
    tb_buf_add_big_endian(body, (uint64_t)self->consistency, TB_CQL_SHORT);
    tb_buf_add_char(body, (char)((prepared ? HAS_VALUES : 0) | HAS_PAGE_SIZE |
                                 (paging_state.data ? HAS_PAGING_STATE : 0) | HAS_TIMESTAMP));
    if (prepared && !add_values(body, prepared, query, err))
        return false;
    int64_t cap = self->rows.result->options.max_rows; /* one row more than that shows whether it cuts */
    tb_buf_add_big_endian(body, (uint64_t)(cap && cap < PAGE_ROWS ? cap + 1 : PAGE_ROWS), TB_CQL_INT);
    if (paging_state.data)
        tb_cql_add_sized(body, TB_CQL_INT, paging_state);
    tb_buf_add_big_endian(body, (uint64_t)next_timestamp(), sizeof(int64_t));
    return true;
}

static bool ask_for_page(execution *self, tb_cql_frame *reply, tb_error *err)
{
    tb_commit *commit = &self->rows.result->commit;
    tb_arena scratch = {0};
    tb_buf body = tb_buf_new(&scratch, TB_NO_LIMIT);
    self->session->error_code = TB_CQL_NO_ERROR_CODE;
    if (!write_request(self, &body, err) || !tb_check_running(self->session->input.deadline, err)) {
        tb_arena_release(&scratch);
        return false;
    }
    tb_cql_opcode opcode = self->query->params.count ? TB_CQL_EXECUTE : TB_CQL_QUERY;
    bool ok = tb_cql_ask(self->session, opcode, tb_buf_str(&body), reply, err);
    tb_arena_release(&scratch);
    if (ok)
        ok = read_kind(self->session, reply, &self->kind, err);
    if (self->writes && ok)
        *commit = TB_COMMITTED;
    else if (self->writes)
        *commit = was_turned_down(self) ? TB_UNCOMMITTED : TB_COMMIT_UNKNOWN;
    return ok;
}

static bool run_page(execution *self, tb_error *err)
{
    tb_cql_session *session = self->session;
    tb_cql_frame reply;
    bool ok = ask_for_page(self, &reply, err);
    if (!ok && session->error_code == UNPREPARED) { /* the table has changed, or the node has restarted */
        tb_statement_cache_clear(&session->statements);
        ok = ask_for_page(self, &reply, err);
    }
    if (!ok)
        return false;
    tb_arena_release(&self->page_arena);
    self->rows.arena = &self->page_arena;
    self->rows.paging_state = (tb_str){0};
    ok = self->kind == TB_CQL_ROWS ? tb_cql_read_page(&reply, &self->rows, err) : tb_cql_skip_rest(&reply, err);
    if (!ok)
        tb_input_close(&session->input);
    return ok;
}

/* The protocol has no cancel. A call that is stopped asks for no more pages, and the server's own timeout bounds the
 * one that is under way. */
static bool run_pages(execution *self, tb_error *err)
{
    self->rows.row_limit = TB_MAX(self->rows.result->options.ceiling, LEAST_ROW_LIMIT);
    bool ok;
    do
        ok = run_page(self, err);
    while (ok && !self->writes && self->rows.flow == TB_MORE && self->rows.paging_state.data);
    tb_arena_release(&self->page_arena);
    return ok;
}

static bool check_statement(tb_cql_session *session, const tb_query *query, tb_error *err)
{
    const tb_cql_prepared *prepared = prepare(session, query->sql, err);
    return prepared && check_count(prepared, query, err);
}

bool tb_cql_query(void *own_session, tb_call *call, const tb_query *query, tb_error *err)
{
    tb_cql_session *session = own_session;
    session->input.deadline = (tb_deadline){.stop = call->stop};
    call->result.options.grouping = TB_ROWS_IN_ARRAY_OR_NULL;
    execution self = {.session = session, .query = query, .consistency = QUORUM, .rows.result = &call->result};
    classify(&self);
    bool ok = query->check_only ? check_statement(session, query, err) : run_pages(&self, err);
    if (!ok)
        return tb_wrap(err, "unable to execute query");
    if (self.kind != TB_CQL_KEYSPACE_SET)
        return true;
    tb_input_close(&session->input); /* or the next call would find another keyspace */
    return tb_fail(err, TB_ERR_TOOL, "USE would last for one call only; write the keyspace before the table's name");
}

bool tb_cql_select(tb_cql_session *session, tb_arena *arena, tb_str text, tb_kept_rows *kept, tb_error *err)
{
    tb_result *result = TB_NEW(arena, tb_result);
    tb_result_init(result, arena, (tb_result_options){.ceiling = MAX_OWN_RESULT, .keeps_cells = true});
    execution self = {.session = session, .query = &(tb_query){.sql = text}, .consistency = ONE, .rows.result = result};
    bool ok = run_pages(&self, err);
    tb_result_end_work(result);
    *kept = result->kept;
    return ok;
}
