/* Each line is a message on one stdio session. Every request is answered once, in JSON on one line. */
#include "base/json.h"
#include "base/log.h"
#include "base/system.h"
#include "catalog/load.h"
#include "mcp/rpc.h"

#include <semaphore.h>
#include <stdlib.h>
#include <sys/mman.h>

static const char config[] =
    "{kind: source, name: db, type: sqlite, database: ':memory:', writeMode: confirm}\n---\n"
    "{kind: tool, name: find, type: sqlite-sql, source: db, description: d, statement: 'SELECT json_extract(?, ?)',"
    " parameters: [{name: item, type: string, description: d},"
    " {name: tenant, type: string, description: d, secure: true}]}\n---\n"
    "{kind: tool, name: write, type: sqlite-sql, source: db, description: d, statement: 'CREATE TABLE t (a)'}\n---\n"
    "{kind: prompt, name: greet, messages: [{content: '{{.n}}'}],"
    " arguments: [{name: n, type: integer, description: d}]}\n---\n"
    "{kind: resource, name: note, type: text, text: hello}\n---\n"
    "{kind: group, name: some, tools: [find]}\n";

static tb_mcp *mcp;
static sem_t woken;
static size_t unanswered;

static void check_message(tb_str message)
{
    if (!tb_json_is_valid(message) || memchr(message.data, '\n', message.len))
        abort();
}

static bool keep(void *text, tb_str piece)
{
    tb_buf_add(text, piece);
    return true;
}

static void answer(tb_mcp_request *request, const tb_mcp_reply *reply)
{
    tb_buf text = tb_buf_new(request->arena, TB_NO_LIMIT);
    tb_buf_add(&text, reply->body.head);
    tb_buf_add(&text, reply->body.middle);
    if (reply->body.spool)
        tb_spool_read(reply->body.spool, keep, &text);
    tb_buf_add(&text, reply->body.tail);
    if (reply->status != 202)
        check_message(tb_buf_str(&text));
    unanswered--;
    tb_arena_release(request->arena);
}

static void emit(tb_mcp_request *request, tb_str message)
{
    (void)request;
    check_message(message);
}

static void send_to_client(void *context, tb_str message)
{
    (void)context;
    check_message(message);
}

static void wake(tb_mcp_request *request)
{
    (void)request;
    sem_post(&woken);
}

static void start(void)
{
    static tb_arena arena;
    tb_log_configure((tb_log_options){.level = TB_ERROR});
    int file = memfd_create("tools.yaml", 0);
    tb_write_all(file, tb_str_of(config));
    tb_load_options options = {.files = tb_names_of(&arena, TB_WORDS(tb_format(&arena, "/dev/fd/%d", file).data))};
    tb_catalog *catalog = tb_must(tb_catalog_load(&options, NULL, &(tb_error){.arena = &arena}));
    mcp = tb_mcp_new(&(tb_mcp_options){.traces = true}, catalog);
    sem_init(&woken, 0, 0);
}

/* Calls end before the next line is read, so that an input always takes the same path. */
static void finish_calls(void)
{
    for (tb_rpc *rpc = LIST_FIRST(&mcp->pending); rpc; rpc = LIST_NEXT(rpc, link)) {
        if (rpc->state == TB_RPC_STATE_WORKING) {
            while (sem_wait(&woken) != 0) {
            }
            tb_mcp_resume(rpc->request);
            return;
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!mcp)
        start();
    tb_mcp_session *session = tb_mcp_session_open(mcp, TB_STR(""), send_to_client, NULL);
    for (tb_str rest = {(const char *)data, size}, line; tb_str_next(&rest, '\n', &line);) {
        tb_arena *arena = tb_alloc_owner(sizeof *arena);
        tb_mcp_request *request = TB_NEW(arena, tb_mcp_request);
        *request = (tb_mcp_request){.arena = arena,
                                    .transport = TB_MCP_STDIO,
                                    .body = line,
                                    .session = session,
                                    .answer = answer,
                                    .wake = wake,
                                    .emit = emit};
        unanswered++;
        tb_mcp_handle(mcp, request);
        finish_calls();
    }
    tb_mcp_session_close(session);
    if (unanswered)
        abort();
    return 0;
}
