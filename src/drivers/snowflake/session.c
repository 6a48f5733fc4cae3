#include "drivers/snowflake/session.h"

#include "base/encoding.h"
#include "base/json.h"
#include "base/system.h"
#include "net/backoff.h"

enum { LOGIN_SECONDS = 60, LOGOUT_MS = 500 };

/* The server chooses the form of results by the client's name, and only Arrow has every digit of a float. This is the
 * driver that upstream is built on. */
#define CLIENT_NAME "Go"
#define CLIENT_VERSION "2.1.0"

static bool is_busy(int status)
{
    return status == 408 || status == 429 || (status >= 502 && status <= 504);
}

bool tb_snowflake_send(tb_snowflake_connection *connection, tb_snowflake_session session, tb_arena *arena,
                       tb_fetch request, tb_snowflake_reply *reply, tb_error *err)
{
    *reply = (tb_snowflake_reply){0};
    request.url = tb_url_under(arena, tb_str_of(connection->config->origin), request.url);
    request.content_type = request.body.data ? "application/json" : NULL;
    request.max_bytes = connection->max_reply_bytes;
    request.compressed = true;
    TB_PUSH(arena, &request.headers, (tb_pair){"Accept", TB_STR("application/snowflake")});
    if (connection->authorizations[session].len)
        TB_PUSH(arena, &request.headers, (tb_pair){"Authorization", tb_buf_str(&connection->authorizations[session])});
    tb_fetched *fetched = &reply->fetched;
    bool has_answer, may_repeat = request.repeatable || !request.body.data;
    int tries = 0;
    do
        has_answer = tb_http_fetch(connection->client, arena, &request, fetched, err);
    while (has_answer && may_repeat && is_busy(fetched->status) && tb_back_off(++tries, request.stop));
    if (!has_answer)
        return false;
    reply->json = tb_json_parse_reply(arena, fetched->body, &(tb_error){.arena = arena});
    reply->data = tb_get(reply->json, "data");
    reply->code = tb_as_str(tb_get(reply->json, "code"));
    if (tb_is(tb_get(reply->json, "success"), TB_BOOL))
        return true;
    if (fetched->status == 403 || fetched->status == 404)
        return tb_fail(err, TB_ERR_TOOL, "the server answers with HTTP %d; is \"account\" right?", fetched->status);
    return tb_fail(err, TB_ERR_TOOL, "the server's answer, with HTTP %d, is not Snowflake's", fetched->status);
}

bool tb_snowflake_succeeded(const tb_snowflake_reply *reply, tb_error *err)
{
    if (tb_is_true(tb_get(reply->json, "success")))
        return true;
    tb_str state = tb_as_str(tb_get(reply->data, "sqlState")), message = tb_as_str(tb_get(reply->json, "message"));
    if (!state.len)
        return tb_fail(err, TB_ERR_TOOL, "%.*s: %.*s", TB_STR_ARG(reply->code), TB_STR_ARG(message));
    return tb_fail(err, TB_ERR_TOOL, "%.*s (%.*s): %.*s", TB_STR_ARG(reply->code), TB_STR_ARG(state),
                   TB_STR_ARG(message));
}

bool tb_snowflake_session_has_expired(const tb_snowflake_reply *reply)
{
    return tb_words_index(TB_WORDS("390104", "390111", "390112", "390114"), reply->code) >= 0;
}

static const char *login_path(tb_arena *arena, const tb_snowflake_config *config)
{
    const char *const choices[][2] = {{"databaseName", config->database},
                                      {"schemaName", config->schema},
                                      {"warehouse", config->warehouse},
                                      {"roleName", config->role}};
    tb_buf path = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_printf(&path, "session/v1/login-request?requestId=%s", tb_random_uuid(arena));
    for (size_t i = 0; i < TB_COUNT(choices); i++) {
        tb_buf_printf(&path, "&%s=", choices[i][0]);
        tb_buf_add_url(&path, tb_str_of(choices[i][1]), TB_URL_QUERY);
    }
    return tb_buf_str(&path).data;
}

static bool write_login(tb_buf *body, const tb_snowflake_config *config, tb_snowflake_session session, tb_error *err)
{
    bool has_key = tb_secret_is_given(&config->private_key);
    const char *proof;
    if (!(has_key ? tb_snowflake_key_token(body->arena, config, &proof, err)
                  : tb_secret_read(&config->password, body->arena, &proof, err)))
        return false;
    tb_json_writef(body,
                   "{\"data\":{\"CLIENT_APP_ID\":\"" CLIENT_NAME "\",\"CLIENT_APP_VERSION\":\"" CLIENT_VERSION "\","
                   "\"CLIENT_ENVIRONMENT\":{\"APPLICATION\":\"genai-toolbox\"},\"ACCOUNT_NAME\":%s,\"LOGIN_NAME\":%s,",
                   config->account_name, config->user);
    if (has_key)
        tb_json_writef(body, "\"AUTHENTICATOR\":\"SNOWFLAKE_JWT\",\"TOKEN\":%s,", proof);
    else
        tb_json_writef(body, "\"PASSWORD\":%s,", proof);
    tb_buf_printf(body, "\"SESSION_PARAMETERS\":{\"CLIENT_VALIDATE_DEFAULT_PARAMETERS\":true,\"AUTOCOMMIT\":true%s}}}",
                  session == TB_SNOWFLAKE_GUARDED ? ",\"SEARCH_PATH\":\"$current\"" : "");
    return true;
}

static bool ask_for_session(tb_snowflake_connection *self, tb_snowflake_session session, tb_arena *arena,
                            const tb_stop *stop, tb_error *err)
{
    tb_buf body = tb_buf_new(arena, TB_NO_LIMIT);
    if (!write_login(&body, self->config, session, err))
        return false;
    tb_fetch request = {.url = login_path(arena, self->config),
                        .body = tb_buf_str(&body),
                        .timeout = LOGIN_SECONDS * TB_SECOND,
                        .stop = stop,
                        .repeatable = true};
    tb_snowflake_reply reply;
    if (!tb_snowflake_send(self, session, arena, request, &reply, err) || !tb_snowflake_succeeded(&reply, err))
        return false;
    tb_str token = tb_as_str(tb_get(reply.data, "token"));
    if (!token.len)
        return tb_fail(err, TB_ERR_TOOL, "the server gave no token for the session");
    tb_buf_printf(&self->authorizations[session], "Snowflake Token=\"%.*s\"", TB_STR_ARG(token));
    return true;
}

bool tb_snowflake_log_in(tb_snowflake_connection *connection, tb_snowflake_session session, const tb_stop *stop,
                         tb_error *err)
{
    tb_arena scratch = {0};
    bool ok = true;
    if (!connection->authorizations[session].len)
        ok = ask_for_session(connection, session, &scratch, stop, err);
    tb_arena_release(&scratch);
    return ok;
}

void tb_snowflake_log_out(tb_snowflake_connection *connection, tb_snowflake_session session)
{
    if (!connection->authorizations[session].len)
        return;
    tb_arena scratch = {0};
    tb_fetch request = {.url = "session?delete=true", .body = TB_STR("{}"), .timeout = LOGOUT_MS * TB_MILLISECOND};
    tb_snowflake_send(connection, session, &scratch, request, &(tb_snowflake_reply){0}, &(tb_error){.arena = &scratch});
    tb_arena_release(&scratch);
    connection->authorizations[session].len = 0;
}
