/* The http tool: one request, built from templates and arguments. */
#include "steps/tool.h"
#include "base/encoding.h"
#include "drivers/http/body.h"
#include "drivers/http/source.h"
#include "net/http_client.h"
#include "net/http_status.h"
#include "param/decode.h"
#include "rest/credentials.h"
#include "tool/fill.h"

enum { MAX_REDIRECTS = 10, MAX_ERROR_BODY = 64 << 10, LONGEST_KEY = 16 << 10 };

typedef struct {
    tb_str method;
    tb_tool_template path, body;
    tb_pairs headers;
    tb_params path_params, query_params, body_params, header_params;
} tool_config;

static const tb_field fields[] = {
    TB_FIELD(tool_config, method, "method", .required = true, .doc = "The HTTP method, in any case."),
    TB_FIELD(tool_config, path.text, "path", .required = true, .doc = "A template for a URL relative to the base URL."),
    TB_FIELD(tool_config, body.text, "requestBody", .doc = "A template for the request's body."),
    TB_FIELD(tool_config, headers, "headers", .doc = "Headers, which replace the source's of the same name."),
    TB_FIELD_AS(tool_config, path_params, "pathParams", &tb_params_field, .doc = "The parameters of the path."),
    TB_FIELD_AS(tool_config, query_params, "queryParams", &tb_params_field, .doc = "Parameters sent in the query."),
    TB_FIELD_AS(tool_config, body_params, "bodyParams", &tb_params_field, .doc = "The parameters of the body."),
    TB_FIELD_AS(tool_config, header_params, "headerParams", &tb_params_field, .doc = "Parameters sent as headers."),
    {0},
};

static bool normalise_method(tb_str *method, tb_error *err)
{
    static const char *const methods[] = {"GET",    "HEAD",    "POST",    "PUT",  "PATCH",
                                          "DELETE", "CONNECT", "OPTIONS", "TRACE"};
    for (size_t i = 0; i < TB_COUNT(methods); i++)
        if (tb_str_is_nocase(*method, methods[i])) {
            *method = tb_str_of(methods[i]);
            return true;
        }
    return tb_fail(err, TB_ERR_CONFIG, "\"method\" must be an HTTP method, not \"%.*s\"", TB_STR_ARG(*method));
}

static bool sends_a_form(const tb_tool *tool)
{
    const tool_config *config = tool->config;
    tb_str type = tb_pairs_get_nocase(config->headers, "Content-Type");
    TB_EACH (header, ((const tb_http_source *)tool->source->config)->headers)
        if (!type.data && tb_str_is_nocase(tb_str_of(header->name), "Content-Type"))
            type = tb_str_of(header->value.text);
    tb_str media_type;
    return tb_str_contains(config->body.text, "=") && /* or else an argument is the whole form, encoded already */
           tb_str_next(&type, ';', &media_type) &&
           tb_str_is_nocase(tb_str_trim(media_type), "application/x-www-form-urlencoded");
}

static bool prepare(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    tool_config *config = tool->config;
    if (!tb_tool_check_writes_are_free(tool, err))
        return false;
    tb_tool_add_params(tool, arena, config->path_params);
    tb_tool_add_params(tool, arena, config->query_params);
    tb_tool_add_params(tool, arena, config->body_params);
    tb_tool_add_params(tool, arena, config->header_params);
    tb_tool_template_compile(tool, arena, &config->path, "path", TB_TEMPLATE_PATH);
    tb_tool_template_compile(tool, arena, &config->body, "requestBody",
                             sends_a_form(tool) ? TB_TEMPLATE_FORM : TB_TEMPLATE_BODY);
    return normalise_method(&config->method, err);
}

static tb_pairs query_of(const tool_config *config, tb_pairs of_source, tb_call *call)
{
    tb_pairs query = {0};
    TB_EACH (pair, of_source)
        TB_PUSH(call->arena, &query, *pair);
    TB_EACH (param, config->query_params) {
        const tb_value *value = tb_call_argument(call, param->name);
        if (value->type == TB_ARRAY) {
            TB_EACH (item, value->array)
                TB_PUSH(call->arena, &query, (tb_pair){param->name, tb_value_as_word(call->arena, item)});
        } else if (!tb_is_missing(value)) {
            TB_PUSH(call->arena, &query, (tb_pair){param->name, tb_value_as_word(call->arena, value)});
        }
    }
    return query;
}

/* The headers that frame a request or pick its server are the client's own. */
static void set_header(tb_arena *arena, tb_pairs *headers, const char *name, tb_str value)
{
    const char *const *reserved = TB_WORDS("host", "content-length", "transfer-encoding");
    if (tb_words_index(reserved, tb_str_lower(arena, tb_str_of(name))) >= 0)
        return;
    TB_EACH (header, *headers)
        if (tb_str_is_nocase(tb_str_of(header->name), name)) {
            header->value = value;
            return;
        }
    TB_PUSH(arena, headers, (tb_pair){name, value});
}

static tb_pairs headers_of(const tool_config *config, tb_pairs of_source, tb_call *call)
{
    tb_pairs headers = {0};
    TB_EACH (header, of_source) {
        bool is_agent = tb_str_is_nocase(tb_str_of(header->name), "user-agent");
        set_header(call->arena, &headers, header->name,
                   is_agent ? tb_format(call->arena, "%s %s", tb_user_agent(), header->value.data) : header->value);
    }
    TB_EACH (header, config->headers)
        set_header(call->arena, &headers, header->name, header->value);
    TB_EACH (param, config->header_params) {
        const tb_value *value = tb_call_argument(call, param->name);
        if (!tb_is_missing(value))
            set_header(call->arena, &headers, param->name, tb_value_as_word(call->arena, value));
    }
    return headers;
}

/* What the configuration adds to each request, any of which may hold a key. */
typedef struct {
    tb_pairs source_headers, source_query, tool_headers;
} configured_values;

static bool fail_status(const tb_call *call, const configured_values *configured, const tb_fetched *answer,
                        tb_error *err)
{
    const tb_http_source *source = call->source->config;
    if (source->return_full_error) {
        tb_str body = tb_utf8_clip(answer->body, MAX_ERROR_BODY + LONGEST_KEY); /* which bounds the work */
        bool was_cut = body.len < answer->body.len;
        body = tb_rest_hide_credentials(call->arena, body, configured->source_headers);
        body = tb_rest_hide_credentials(call->arena, body, configured->source_query);
        body = tb_rest_hide_credentials(call->arena, body, configured->tool_headers);
        size_t whole = body.len - (was_cut ? TB_MIN(body.len, LONGEST_KEY) : 0); /* the cut may have split a key */
        body = tb_utf8_clip(body, TB_MIN(whole, MAX_ERROR_BODY));
        return tb_fail(err, TB_ERR_TOOL, "unexpected status code: %d, response body: %.*s", answer->status,
                       TB_STR_ARG(body));
    }
    const char *reason = tb_http_reason(answer->status);
    if (*reason)
        return tb_fail(err, TB_ERR_TOOL, "unexpected status code: %d (%s)", answer->status, reason);
    return tb_fail(err, TB_ERR_TOOL, "unexpected status code: %d", answer->status);
}

typedef struct {
    tb_http_body body;
    bool was_redirected;
} transfer;

static bool take_piece(void *context, const tb_fetched *head, tb_str piece, tb_error *err)
{
    (void)head;
    return tb_http_body_add(&((transfer *)context)->body, piece, err);
}

static bool note_redirect(void *context, const char *url, tb_error *err)
{
    (void)url;
    (void)err;
    ((transfer *)context)->was_redirected = true;
    return true;
}

static bool may_write(const tb_tool *tool, const char *method)
{
    return tool->annotations.read_only != TB_HINT_TRUE &&
           tb_words_index(TB_WORDS("GET", "HEAD", "OPTIONS"), tb_str_of(method)) < 0;
}

/* A server often redirects after it has done the work, and a gateway's error says nothing of the server behind it. */
static tb_commit outcome_of_write(const tb_fetched *answer, bool was_redirected)
{
    enum { NOT_IMPLEMENTED = 501, UNAVAILABLE = 503 };
    if (tb_fetched_ok(answer))
        return TB_COMMITTED;
    bool was_declined = answer->status / 100 == 4 || answer->status == NOT_IMPLEMENTED || answer->status == UNAVAILABLE;
    bool was_not_sent =
        answer->outcome == TB_FETCH_UNREACHABLE || (answer->outcome == TB_FETCH_REFUSED && !answer->status);
    return !was_redirected && (was_declined || was_not_sent) ? TB_UNCOMMITTED : TB_COMMIT_UNKNOWN;
}

static bool fetch_into_result(const tb_tool *tool, tb_http_client *client, tb_call *call, tb_fetch request,
                              const configured_values *configured, tb_error *err)
{
    tb_arena scratch = {0};
    transfer progress = {.body = tb_http_body_new(&scratch, &call->result)};
    request.take = take_piece;
    request.admit_redirect = note_redirect;
    request.context = &progress;
    tb_fetched answer;
    bool ok;
    bool answered = tb_http_fetch(client, &scratch, &request, &answer, err);
    if (!answered && progress.body.is_cut)
        ok = true; /* it was our own cap that ended the request */
    else if (!answered)
        ok = tb_wrap(err, "error making HTTP request");
    else if (tb_fetched_ok(&answer))
        ok = tb_http_body_finish(&progress.body, err);
    else
        ok = fail_status(call, configured, &answer, err);
    if (may_write(tool, request.method))
        call->result.commit = outcome_of_write(&answer, progress.was_redirected);
    tb_arena_release(&scratch);
    return ok;
}

static bool run(const tb_tool *tool, void *client, tb_call *call, tb_error *err)
{
    const tool_config *config = tool->config;
    const tb_http_source *source = call->source->config;
    configured_values configured = {.tool_headers = config->headers};
    if (!tb_secrets_read(source->headers, call->arena, &configured.source_headers, err) ||
        !tb_secrets_read(source->query, call->arena, &configured.source_query, err))
        return false;
    tb_fetch request = {.method = config->method.data,
                        .headers = headers_of(config, configured.source_headers, call),
                        .timeout = source->timeout.nanoseconds,
                        .max_bytes = call->source->max_result_bytes,
                        .reservation = &call->result.reservation,
                        .stop = call->stop,
                        .compressed = true,
                        .max_redirects = MAX_REDIRECTS};
    tb_str path;
    if (!tb_tool_template_render(&config->body, call, tb_call_object(call, config->body_params), &request.body, err) ||
        !tb_tool_template_render(&config->path, call, tb_call_object(call, config->path_params), &path, err))
        return false;
    request.url =
        tb_url_resolve(call->arena, &source->base, path, query_of(config, configured.source_query, call), err);
    if (!request.url)
        return false;
    return fetch_into_result(tool, client, call, request, &configured, err);
}

static const tb_tool_type http_tool = {
    .name = "http",
    .source_types = TB_WORDS("http"),
    .fields = fields,
    .config_size = sizeof(tool_config),
    .prepare = prepare,
    .run = run,
};

const tb_driver tb_http_driver = {
    .engines = (const tb_engine *const[]){&tb_http_engine, NULL},
    .tool_types = (const tb_tool_type *const[]){&http_tool, &tb_http_steps_tool, NULL},
};
