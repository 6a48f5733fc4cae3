#include "reply.h"

#include "base/json.h"
#include "net/http_status.h"

#include <limits.h>

enum { UNSUPPORTED_VERSION = -32022, DRAFT_UNSUPPORTED_VERSION = -32004, INTERNAL_ERROR = -32603, QUOTED_MAX = 1024 };

static tb_str start_of(tb_str text)
{
    return tb_str_slice(text, 0, TB_MIN(text.len, QUOTED_MAX));
}

static const char *quote(tb_arena *arena, const tbc_question *question, tb_str text)
{
    return tb_str_copy(arena, tb_redact(question->secrets, arena, tb_str_trim(start_of(text)))).data;
}

static const char *reason_of(int status)
{
    const char *reason = tb_http_reason(status);
    return *reason ? reason : status / 100 == 3 ? "Redirect" : "Unknown";
}

static bool read_code(const tb_value *error, int *code)
{
    int64_t number;
    if (!tb_as_int(tb_get(error, "code"), &number) || number < INT_MIN || number > INT_MAX)
        return false;
    *code = (int)number;
    return true;
}

/* True if the error, or else the text of the complaint, refuses the version. */
static bool refuses_version(tb_arena *arena, const tbc_question *question, const tb_value *error, tb_str complaint,
                            unsigned *versions)
{
    int code = 0;
    read_code(error, &code);
    const tb_value *supported = tb_get_path(error, "data.supported");
    if ((code == UNSUPPORTED_VERSION || code == DRAFT_UNSUPPORTED_VERSION) && tb_is(supported, TB_ARRAY)) {
        TB_EACH (name, supported->array)
            *versions |= tbc_versions_named(tb_as_str(name));
        return true;
    }
    /* The tool has run, and the words may be the model's: they must not repeat the call or lower the version. */
    if (question->is_call && code == INTERNAL_ERROR)
        return false;
    complaint = tb_str_lower(arena, start_of(complaint));
    if (!tb_str_contains(complaint, "invalid protocol version") &&
        !tb_str_contains(complaint, "unsupported protocol version"))
        return code == UNSUPPORTED_VERSION;
    *versions = tbc_version_bit(question->version) - 1; /* all the older ones */
    return true;
}

static tbc_reply read_failure(tb_arena *arena, const tbc_question *question, const tb_fetched *answer,
                              const tb_value *error, tbx_error *err)
{
    tbc_reply reply = {.outcome = TBC_FAILED};
    tb_str complaint = error ? tb_as_str(tb_is(error, TB_OBJECT) ? tb_get(error, "message") : error) : answer->body;
    int code;
    if (refuses_version(arena, question, error, complaint, &reply.versions))
        reply.outcome = TBC_OTHER_VERSION;
    else if (read_code(error, &code))
        tbc_error_set(err, TBX_RPC, code, "MCP request failed with code %d: %s", code,
                      quote(arena, question, complaint));
    else if (tb_fetched_ok(answer))
        tbc_fail(err, TBX_RPC, "MCP request failed: %s", quote(arena, question, tb_json_text(arena, error)));
    else
        tbc_error_set(err, TBX_HTTP, answer->status, "API request failed with status %d (%s). Server response: %s",
                      answer->status, reason_of(answer->status), quote(arena, question, answer->body));
    return reply;
}

static tbc_reply read_greeting(const tbc_version *version, const tb_fetched *answer, const tb_value *result,
                               tbx_error *err)
{
    tb_str settled = tb_as_str(tb_get(result, "protocolVersion"));
    tb_str session_id = version->has_session_id ? tb_pairs_get_nocase(answer->headers, "Mcp-Session-Id") : (tb_str){0};
    if (!settled.data)
        tbc_malformed(err, "it names no protocol version");
    else if (!tb_str_is(settled, version->name))
        return (tbc_reply){TBC_OTHER_VERSION, .versions = tbc_versions_up_to(settled)};
    else if (!tb_is(tb_get_path(result, "capabilities.tools"), TB_OBJECT))
        tbc_fail(err, TBX_RPC, "Server does not support the 'tools' capability.");
    else if (version->has_session_id && !session_id.len)
        tbc_fail(err, TBX_RPC, "Server did not return a Mcp-Session-Id during initialization.");
    else
        return (tbc_reply){TBC_ANSWERED, result, .session_id = session_id.data};
    return (tbc_reply){.outcome = TBC_FAILED};
}

tbc_reply tbc_reply_read(tb_arena *arena, const tbc_question *question, const tb_fetched *answer, tbx_error *err)
{
    tb_error cause = {.arena = arena};
    const tb_value *message = tb_json_parse(arena, answer->body, &cause);
    const tb_value *error = tb_get(message, "error"), *result = tb_get(message, "result");
    if (!tb_is_missing(error) || !tb_fetched_ok(answer))
        return read_failure(arena, question, answer, tb_is_missing(error) ? NULL : error, err);

    int64_t id;
    if (!question->id)
        return (tbc_reply){.outcome = TBC_ANSWERED};
    if (!message)
        tbc_malformed(err, cause.message.data);
    else if (!tb_is(result, TB_OBJECT))
        tbc_malformed(err, "it has no result");
    else if (!tb_as_int(tb_get(message, "id"), &id) || id != question->id)
        tbc_malformed(err, "it answers another request");
    else if (question->is_initialize)
        return read_greeting(question->version, answer, result, err);
    else
        return (tbc_reply){TBC_ANSWERED, .result = result};
    return (tbc_reply){.outcome = TBC_FAILED};
}

typedef struct {
    tb_arena arena;
    tbx_result result;
} owned_result;

/* A NUL would end the C string, and hide the rest. */
static const char *copy_item(tb_arena *arena, tb_str text)
{
    if (!tb_str_has_nul(text))
        return tb_str_copy(arena, text).data;
    tb_buf copy = tb_buf_new(arena, TB_NO_LIMIT);
    for (tb_str piece; tb_str_next(&text, '\0', &piece);) {
        tb_buf_add(&copy, piece);
        tb_buf_add_text(&copy, text.data ? "\xef\xbf\xbd" : "");
    }
    return tb_buf_str(&copy).data;
}

static const char *join_items(tb_arena *arena, tb_names items)
{
    bool as_array = items.count > 1;
    TB_EACH (item, items)
        as_array = as_array && tb_str_starts(tb_str_trim(tb_str_of(*item)), "{") && tb_json_is_valid(tb_str_of(*item));
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    TB_EACH (item, items) {
        if (as_array)
            tb_buf_add_char(&text, item == items.items ? '[' : ',');
        tb_buf_add_text(&text, *item);
    }
    if (as_array)
        tb_buf_add_char(&text, ']');
    return text.len ? tb_buf_str(&text).data : "null";
}

tbx_result *tbc_result_read(const tb_value *result, tbx_error *err)
{
    const tb_value *content = tb_get(result, "content");
    if (!tb_is(content, TB_ARRAY)) {
        tbc_malformed(err, "the result has no content");
        return NULL;
    }
    owned_result *owned = tb_alloc_owner(sizeof *owned);
    tb_names items = {.items = TB_NEW_ARRAY(&owned->arena, const char *, content->array.count + 1)};
    TB_EACH (item, content->array) {
        tb_str text = tb_as_str(tb_get(item, "text"));
        if (text.data && tb_str_is(tb_as_str(tb_get(item, "type")), "text"))
            items.items[items.count++] = copy_item(&owned->arena, text);
    }
    owned->result =
        (tbx_result){join_items(&owned->arena, items), items.items, items.count, tb_is_true(tb_get(result, "isError"))};
    return &owned->result;
}

void tbx_result_free(tbx_result *result)
{
    if (result)
        tb_arena_release(&TB_OWNER_OF(result, owned_result, result)->arena);
}
