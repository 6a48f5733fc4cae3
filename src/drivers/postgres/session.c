#include "drivers/postgres/session.h"

#include "base/map.h"
#include "engine/engine.h"
#include "engine/statement_cache.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_KEPT_SQL = 64 * 1024, MAX_ANSWER_SIZE = 512 * 1024 };

void tb_pg_forget(tb_pg_prepared *statement)
{
    free(statement->sql);
    free(statement->json_slots);
    tb_pg_prepared freed = {0};
    memcpy(freed.name, statement->name, sizeof freed.name); /* the slot's next user closes it */
    *statement = freed;
}

static void forget_after(tb_pg_session *session, uint64_t ordinal)
{
    for (size_t i = 0; i < session->prepared_count; i++)
        if (session->prepared[i].ordinal > ordinal)
            tb_pg_forget(&session->prepared[i]);
}

void tb_pg_forget_all(tb_pg_session *session)
{
    forget_after(session, 0);
}

void tb_pg_forget_expired(tb_pg_session *session)
{
    int64_t now = tb_now();
    if (now < session->prepared_expire_at)
        return;
    tb_pg_forget_all(session);
    session->prepared_expire_at = now + TB_STATEMENT_LIFETIME;
}

void tb_pg_session_free(tb_pg_session *session)
{
    tb_pg_forget_all(session);
    tb_pg_wire_free(&session->wire);
}

tb_pg_prepared *tb_pg_find_prepared(tb_pg_session *session, tb_str sql)
{
    for (size_t i = 0; i < session->prepared_count; i++) {
        tb_pg_prepared *statement = &session->prepared[i];
        if (statement->sql && tb_str_equal((tb_str){statement->sql, statement->sql_len}, sql)) {
            statement->last_use = ++session->uses;
            return statement;
        }
    }
    return NULL;
}

static void put_name(tb_pg_session *session, const tb_pg_prepared *statement)
{
    tb_pg_put_text(&session->wire, tb_str_of(statement ? statement->name : ""));
}

static void queue_about_statement(tb_pg_session *session, char type, const tb_pg_prepared *statement)
{
    tb_pg_begin(&session->wire, type);
    tb_pg_put(&session->wire, TB_STR(TB_PG_ABOUT_STATEMENT));
    put_name(session, statement);
    tb_pg_end(&session->wire);
}

static void queue_about_portal(tb_pg_session *session, char type, const char *portal)
{
    tb_pg_begin(&session->wire, type);
    tb_pg_put(&session->wire, TB_STR(TB_PG_ABOUT_PORTAL));
    tb_pg_put_text(&session->wire, tb_str_of(portal));
    tb_pg_end(&session->wire);
}

/* A forgotten statement may have been prepared again since, in another slot. */
static bool is_name_taken_over(const tb_pg_session *session, const tb_pg_prepared *slot)
{
    for (const tb_pg_prepared *other = session->prepared; other < session->prepared + session->prepared_count; other++)
        if (other != slot && other->sql && strcmp(other->name, slot->name) == 0)
            return true;
    return false;
}

static tb_pg_prepared *take_slot(tb_pg_session *session, tb_str sql)
{
    tb_pg_prepared *oldest = session->prepared;
    for (size_t i = 1; i < TB_PG_MAX_PREPARED; i++)
        if (session->prepared[i].last_use < oldest->last_use)
            oldest = &session->prepared[i];
    session->prepared_count = TB_MAX(session->prepared_count, (size_t)(oldest - session->prepared) + 1);
    if (oldest->name[0] && !is_name_taken_over(session, oldest))
        queue_about_statement(session, TB_PG_SEND_CLOSE, oldest);
    tb_pg_forget(oldest);
    *oldest = (tb_pg_prepared){.sql = tb_must(strndup(sql.data, sql.len)),
                               .sql_len = sql.len,
                               .last_use = ++session->uses,
                               .ordinal = session->parses_sent + 1};
    snprintf(oldest->name, sizeof oldest->name, "toolbox_%016llx", (unsigned long long)tb_stable_hash(sql));
    /* The server may have it still; if not, that is no error. */
    queue_about_statement(session, TB_PG_SEND_CLOSE, oldest);
    return oldest;
}

tb_pg_prepared *tb_pg_parse(tb_pg_session *session, tb_str sql, bool keep)
{
    tb_pg_prepared *statement = NULL;
    if (keep && session->keeps_statements && sql.len <= MAX_KEPT_SQL) {
        statement = tb_pg_find_prepared(session, sql);
        if (statement)
            return statement;
        statement = take_slot(session, sql);
    }
    session->parses_sent++;
    tb_pg_begin(&session->wire, TB_PG_SEND_PARSE);
    put_name(session, statement);
    tb_pg_put_text(&session->wire, sql);
    tb_pg_put_int(&session->wire, 0, 2); /* the server infers the types */
    tb_pg_end(&session->wire);
    return statement;
}

void tb_pg_describe_statement(tb_pg_session *session, const tb_pg_prepared *statement)
{
    queue_about_statement(session, TB_PG_SEND_DESCRIBE, statement);
}

void tb_pg_describe_portal(tb_pg_session *session, const char *portal)
{
    queue_about_portal(session, TB_PG_SEND_DESCRIBE, portal);
}

void tb_pg_close_portal(tb_pg_session *session, const char *portal)
{
    queue_about_portal(session, TB_PG_SEND_CLOSE, portal);
}

void tb_pg_bind(tb_pg_session *session, const char *portal, const tb_pg_prepared *statement, const tb_str *values,
                size_t count)
{
    tb_pg_wire *wire = &session->wire;
    tb_pg_begin(wire, TB_PG_SEND_BIND);
    tb_pg_put_text(wire, tb_str_of(portal));
    put_name(session, statement);
    tb_pg_put_int(wire, 0, 2); /* all values are text */
    tb_pg_put_int(wire, (uint32_t)count, 2);
    for (size_t i = 0; i < count; i++) {
        tb_pg_put_int(wire, values[i].data ? (uint32_t)values[i].len : UINT32_MAX, 4);
        tb_pg_put(wire, values[i]);
    }
    tb_pg_put_int(wire, 0, 2); /* and so are all results */
    tb_pg_end(wire);
}

void tb_pg_execute(tb_pg_session *session, const char *portal, uint32_t max_rows)
{
    tb_pg_begin(&session->wire, TB_PG_SEND_EXECUTE);
    tb_pg_put_text(&session->wire, tb_str_of(portal));
    tb_pg_put_int(&session->wire, max_rows, 4);
    tb_pg_end(&session->wire);
}

void tb_pg_queue(tb_pg_session *session, const char *sql, const tb_str *values, size_t count)
{
    tb_pg_bind(session, "", tb_pg_parse(session, tb_str_of(sql), count > 0), values, count);
    tb_pg_execute(session, "", 0);
}

void tb_pg_queue_script(tb_pg_session *session, tb_str sql)
{
    tb_pg_begin(&session->wire, TB_PG_SEND_QUERY);
    tb_pg_put_text(&session->wire, sql);
    tb_pg_end(&session->wire);
    session->awaited_syncs++;
}

void tb_pg_flush(tb_pg_session *session)
{
    tb_pg_begin(&session->wire, TB_PG_SEND_FLUSH);
    tb_pg_end(&session->wire);
}

void tb_pg_sync(tb_pg_session *session)
{
    tb_pg_begin(&session->wire, TB_PG_SEND_SYNC);
    tb_pg_end(&session->wire);
    session->awaited_syncs++;
}

void tb_pg_note_setting(tb_pg_session *session, tb_str name, tb_str value)
{
    if (tb_str_is(name, "standard_conforming_strings"))
        session->standard_strings = tb_str_is(value, "on");
    else if (tb_str_is(name, "client_encoding"))
        session->plain_encoding = tb_str_is(value, "UTF8") || tb_str_is(value, "SQL_ASCII");
    else if (tb_str_is(name, "server_encoding"))
        session->unchecked_text = tb_str_is(value, "SQL_ASCII");
    else if (tb_str_is(name, "DateStyle"))
        session->iso_dates = tb_str_starts(value, "ISO");
}

/* The detail is left out: it quotes rows, which may be another tenant's. */
static bool fail_with_server_error(tb_pg_session *session, tb_pg_message *message, tb_error *err)
{
    tb_str fields['Z' - 'A' + 1] = {0};
    if (message->is_head)
        message->end[-1] = '\0';
    for (uint32_t key; (key = tb_pg_take_int(message, 1));) {
        tb_str text = tb_pg_take_text(message);
        if (key >= 'A' && key <= 'Z')
            fields[key - 'A'] = text;
    }
    tb_str severity = fields[TB_PG_FIELD_SEVERITY - 'A'];
    tb_str hint = fields[TB_PG_FIELD_HINT - 'A'];
    snprintf(session->error_code, sizeof session->error_code, "%.*s", TB_STR_ARG(fields[TB_PG_FIELD_SQLSTATE - 'A']));
    if (tb_str_is(fields[TB_PG_FIELD_UNTRANSLATED_SEVERITY - 'A'], "FATAL") ||
        tb_str_is(fields[TB_PG_FIELD_UNTRANSLATED_SEVERITY - 'A'], "PANIC"))
        session->wire.broken = true;
    forget_after(session, tb_pg_failed_with(session, TB_PG_NO_SUCH_STATEMENT) ? 0 : session->parses_answered);
    session->parses_answered = session->parses_sent;
    return tb_fail(err, TB_ERR_TOOL, TB_QUERY_FAILED "%.*s: %.*s (SQLSTATE %s)%s%.*s", TB_STR_ARG(severity),
                   TB_STR_ARG(fields[TB_PG_FIELD_MESSAGE - 'A']), session->error_code, hint.len ? ". Hint: " : "",
                   TB_STR_ARG(hint));
}

bool tb_pg_fail_malformed(tb_pg_session *session, tb_error *err)
{
    return tb_pg_break(&session->wire, "the database sent a malformed message", err);
}

bool tb_pg_next(tb_pg_session *session, tb_pg_message *message, tb_error *err)
{
    if (!tb_pg_receive(&session->wire, message, err))
        return false;
    switch (message->type) {
    case TB_PG_ERROR:
        return fail_with_server_error(session, message, err);
    case TB_PG_COPY_IN:
    case TB_PG_COPY_BOTH:
        return tb_pg_break(&session->wire, "COPY FROM STDIN has no input here; use INSERT", err);
    case TB_PG_COPY_OUT:
        return tb_pg_break(&session->wire, "COPY TO STDOUT has no output here; use SELECT", err);
    case TB_PG_COLUMNS:
    case TB_PG_SLOTS:
        return tb_pg_receive_whole(&session->wire, message, err);
    case TB_PG_PARSED:
        session->parses_answered++;
        return true;
    case TB_PG_COMPLETE:
        session->saw_commit |= tb_str_starts((tb_str){message->next, (size_t)(message->end - message->next)}, "COMMIT");
        return true;
    case TB_PG_SETTING: {
        tb_str name = tb_pg_take_text(message);
        tb_pg_note_setting(session, name, tb_pg_take_text(message));
        return true;
    }
    case TB_PG_READY:
        if (!session->awaited_syncs)
            return tb_pg_fail_malformed(session, err);
        if (--session->awaited_syncs == 0) /* what was queued after an error has no reply */
            session->parses_answered = session->parses_sent;
        session->in_transaction = tb_pg_take_int(message, 1) != TB_PG_STATUS_IDLE;
        return true;
    case TB_PG_BOUND:
    case TB_PG_CLOSED:
    case TB_PG_COPY_DATA:
    case TB_PG_COPY_DONE:
    case TB_PG_EMPTY:
    case TB_PG_NO_DATA:
    case TB_PG_NOTICE:
    case TB_PG_NOTIFICATION:
    case TB_PG_ROW:
    case TB_PG_SUSPENDED:
        return true;
    default:
        return tb_pg_fail_malformed(session, err);
    }
}

static bool add_first_cell(tb_pg_session *session, tb_pg_message *row, tb_arena *arena, tb_names *cells, tb_error *err)
{
    if (row->size <= MAX_ANSWER_SIZE && !tb_pg_receive_whole(&session->wire, row, err))
        return false;
    if (tb_pg_take_int(row, 2)) {
        size_t len;
        const char *text = tb_pg_take_cell(row, &len);
        TB_PUSH(arena, cells, text ? tb_str_copy(arena, (tb_str){text, len}).data : "");
    }
    return true;
}

bool tb_pg_await(tb_pg_session *session, char type, tb_arena *arena, tb_names *cells, tb_error *err)
{
    for (tb_pg_message message; tb_pg_next(session, &message, err);) {
        if (message.type == type)
            return true;
        if (message.type == TB_PG_READY)
            return tb_pg_fail_malformed(session, err);
        if (message.type == TB_PG_ROW && cells && !add_first_cell(session, &message, arena, cells, err))
            return false;
    }
    return false;
}

bool tb_pg_skip_statements(tb_pg_session *session, size_t count, tb_error *err)
{
    for (; count; count--)
        if (!tb_pg_await(session, TB_PG_COMPLETE, NULL, NULL, err))
            return false;
    return true;
}

void tb_pg_drain(tb_pg_session *session, size_t syncs_to_leave)
{
    tb_arena scratch = {0};
    tb_error ignored = {.arena = &scratch};
    char first_error[sizeof session->error_code];
    memcpy(first_error, session->error_code, sizeof first_error);
    while (session->awaited_syncs > syncs_to_leave && !session->wire.broken) {
        tb_pg_await(session, TB_PG_READY, NULL, NULL, &ignored);
        tb_arena_release(&scratch);
    }
    memcpy(session->error_code, first_error, sizeof first_error);
}

void tb_pg_settle(tb_pg_session *session)
{
    tb_pg_drain(session, 0);
    if (session->in_transaction && !session->wire.broken) {
        tb_pg_queue_script(session, TB_STR("ROLLBACK"));
        tb_pg_drain(session, 0);
        session->wire.broken |= session->in_transaction;
    }
}

bool tb_pg_ask(tb_pg_session *session, const char *sql, const tb_str *values, size_t count, tb_arena *arena,
               tb_names *cells, tb_error *err)
{
    tb_pg_queue(session, sql, values, count);
    tb_pg_sync(session);
    bool answered = tb_pg_await(session, TB_PG_READY, arena, cells, err);
    tb_pg_settle(session);
    return answered;
}
