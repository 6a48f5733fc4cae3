#include "drivers/postgres/startup.h"

#include <stdio.h>

enum { PROTOCOL_3_0 = 3 << 16, MAX_GREETING_MESSAGES = 1000 };

/* A process id and a secret. */
enum { MIN_CANCEL_KEY_SIZE = 4 + 4, MAX_CANCEL_KEY_SIZE = 4 + 256 };

static void put_parameter(tb_pg_wire *wire, const char *name, tb_str value)
{
    tb_pg_put_text(wire, tb_str_of(name));
    tb_pg_put_text(wire, value);
}

/* Settings are parameters of their own, since poolers refuse or ignore `options`. */
static void queue_startup(tb_pg_wire *wire, const tb_pg_option_texts *texts, const char *user)
{
    tb_pg_begin_startup(wire);
    tb_pg_put_int(wire, PROTOCOL_3_0, 4);
    put_parameter(wire, "user", tb_str_of(user));
    put_parameter(wire, "database", tb_str_of(texts->dbname));
    put_parameter(wire, "client_encoding", TB_STR("UTF8"));
    if (texts->application_name)
        put_parameter(wire, "application_name", tb_str_of(texts->application_name));
    if (texts->options)
        put_parameter(wire, "options", tb_str_of(texts->options));
    TB_EACH (setting, texts->settings)
        put_parameter(wire, setting->name, setting->value);
    tb_pg_put_text(wire, TB_STR(""));
    tb_pg_end(wire);
}

/* PgBouncer and Supavisor have no SQLSTATE of their own for it. */
static bool says_full(const tb_pg_session *session, tb_str text)
{
    return tb_pg_failed_with(session, TB_PG_TOO_MANY_CONNECTIONS) ||
           tb_str_contains(text, "no more connections allowed") ||
           tb_str_contains(text, "max client connections reached") || tb_str_contains(text, "max clients reached");
}

/* Unlike a statement's error, this one keeps its detail, which can quote no row. */
static bool fail_as_refused(tb_pg_session *session, tb_pg_message *message, tb_error *err)
{
    tb_str severity = {0}, text = {0};
    tb_buf advice = tb_buf_new(err->arena, TB_NO_LIMIT);
    for (uint32_t field; (field = tb_pg_take_int(message, 1));) {
        tb_str value = tb_pg_take_text(message);
        if (field == TB_PG_FIELD_SEVERITY)
            severity = value;
        else if (field == TB_PG_FIELD_MESSAGE)
            text = value;
        else if (field == TB_PG_FIELD_SQLSTATE)
            snprintf(session->error_code, sizeof session->error_code, "%s", value.data);
        else if (field == TB_PG_FIELD_DETAIL || field == TB_PG_FIELD_HINT)
            tb_buf_printf(&advice, " %s", value.data);
    }
    return tb_fail(err, says_full(session, tb_str_lower(err->arena, text)) ? TB_ERR_FULL : TB_ERR_TOOL,
                   "%.*s: %.*s (SQLSTATE %s)%s", TB_STR_ARG(severity), TB_STR_ARG(text), session->error_code,
                   tb_buf_str(&advice).data);
}

static bool fail_as_foreign(tb_error *err)
{
    return tb_fail(err, TB_ERR_TOOL, "the server's greeting is malformed, or it is no PostgreSQL");
}

static bool fail_to_receive(const tb_pg_wire *wire, tb_error *err)
{
    if (tb_deadline_passed(wire->deadline))
        return tb_fail(err, TB_ERR_TOOL, "timed out waiting for the server");
    return wire->loss ? tb_fail(err, TB_ERR_TOOL, "%s", wire->loss) : fail_as_foreign(err);
}

static void note_setting(tb_pg_session *session, tb_arena *arena, tb_pg_message *message, tb_pg_greeting *greeting)
{
    tb_str name = tb_pg_take_text(message);
    tb_str value = tb_pg_take_text(message);
    tb_pg_note_setting(session, name, value);
    if (tb_str_is(name, "default_transaction_read_only"))
        greeting->read_only = tb_str_copy(arena, value);
    else if (tb_str_is(name, "in_hot_standby"))
        greeting->in_standby = tb_str_copy(arena, value);
}

static bool note_cancel_key(tb_pg_session *session, tb_arena *arena, tb_pg_message *message, tb_pg_greeting *greeting)
{
    tb_str key = {message->next, (size_t)(message->end - message->next)};
    if (key.len < MIN_CANCEL_KEY_SIZE || key.len > MAX_CANCEL_KEY_SIZE)
        return false;
    greeting->cancel_key = tb_str_copy(arena, key);
    session->backend_pid = (int32_t)tb_pg_take_int(message, 4);
    return true;
}

bool tb_pg_start_up(tb_pg_session *session, tb_pg_sign_in *sign_in, tb_pg_greeting *greeting, tb_error *err)
{
    *greeting = (tb_pg_greeting){0};
    queue_startup(&session->wire, &sign_in->options->texts, sign_in->credentials.user);
    for (int count = 0; count < MAX_GREETING_MESSAGES; count++) {
        tb_pg_message message;
        if (!tb_pg_receive(&session->wire, &message, err) || !tb_pg_receive_whole(&session->wire, &message, err))
            return fail_to_receive(&session->wire, err);
        bool is_in = sign_in->state == TB_PG_SIGNED_IN; /* nothing else counts before that */
        if (message.type == TB_PG_ERROR) {
            greeting->was_refused = true;
            return fail_as_refused(session, &message, err);
        }
        if (message.type == TB_PG_OTHER_PROTOCOL)
            return tb_fail(err, TB_ERR_TOOL, "the server does not know an option that starts with _pq_");
        if (message.type == TB_PG_READY && is_in)
            return true;
        if (message.type == TB_PG_AUTHENTICATION && !is_in) {
            if (!tb_pg_answer_request(sign_in, &message, err))
                return false;
        } else if (message.type == TB_PG_SETTING && is_in) {
            note_setting(session, sign_in->arena, &message, greeting);
        } else if (message.type == TB_PG_CANCEL_KEY && is_in) {
            if (!note_cancel_key(session, sign_in->arena, &message, greeting))
                break;
        } else if (message.type != TB_PG_NOTICE) {
            break;
        }
    }
    return fail_as_foreign(err);
}

static bool ask_flag(tb_pg_session *session, tb_str sql, bool *flag, tb_error *err)
{
    tb_names cells = {0};
    tb_pg_queue_script(session, sql);
    if (!tb_pg_await(session, TB_PG_READY, err->arena, &cells, err))
        return false;
    *flag = tb_names_has(cells, TB_STR("on")) || tb_names_has(cells, TB_STR("t"));
    return true;
}

bool tb_pg_check_target(tb_pg_session *session, const tb_pg_greeting *greeting, tb_pg_target target, tb_error *err)
{
    if (target == TB_PG_ANY_SERVER)
        return true;
    bool is_standby = tb_str_is(greeting->in_standby, "on");
    if (target == TB_PG_READ_WRITE || target == TB_PG_READ_ONLY) {
        bool is_read_only = is_standby || tb_str_is(greeting->read_only, "on");
        bool is_known = greeting->in_standby.data && greeting->read_only.data;
        if (!is_known && !ask_flag(session, TB_STR("SHOW transaction_read_only"), &is_read_only, err))
            return false;
        if (is_read_only != (target == TB_PG_READ_ONLY))
            return tb_fail(err, TB_ERR_TOOL, "the session is %sread-only", is_read_only ? "" : "not ");
        return true;
    }
    if (!greeting->in_standby.data &&
        !ask_flag(session, TB_STR("SELECT pg_catalog.pg_is_in_recovery()"), &is_standby, err))
        return false;
    if (is_standby == (target == TB_PG_PRIMARY))
        return tb_fail(err, TB_ERR_TOOL, "the server is %sa standby", is_standby ? "" : "not ");
    return true;
}
