#include "drivers/postgres/reset.h"

#include "base/encoding.h"
#include "base/number.h"

/* DISCARD ALL, less the statements that we prepared. It fails on those that SQL prepared, perhaps in their place. */
static const char postgres_reset[] =
    "SET SESSION AUTHORIZATION DEFAULT; RESET ROLE; RESET ALL; CLOSE ALL; UNLISTEN *; DISCARD TEMP; DISCARD SEQUENCES;"
    " SELECT pg_catalog.pg_advisory_unlock_all(),"
    " 1 / (NOT EXISTS (SELECT FROM pg_catalog.pg_prepared_statement() WHERE from_sql))::int";

/* A pooler logs in without these, and sets them for each client. RESET ALL goes back to the pooler's own values, which
 * it would then take for our wish. */
static const char *const settings_of_a_client[] = {
    "client_encoding", "DateStyle", "TimeZone", "standard_conforming_strings", "application_name", NULL};

/* The same, where PgBouncer has them in track_extra_parameters. */
static const char *const optional_settings_of_a_client[] = {"IntervalStyle", "search_path",
                                                            "default_transaction_read_only", NULL};

/* A database that only speaks PostgreSQL's protocol may fail at any of the questions, and so answers fewer. */
static bool learn_of_server(tb_pg_connection *self, tb_error *err)
{
    enum { FLOAT_DIGITS, BACKEND_PID, HAS_WRITTEN, QUESTIONS };
    tb_pg_session *session = &self->session;
    tb_names answers = {0};
    tb_pg_queue_script(session,
                       TB_STR("SHOW extra_float_digits; SELECT pg_catalog.pg_backend_pid(); " TB_PG_HAS_WRITTEN));
    tb_pg_await(session, TB_PG_READY, &self->arena, &answers, err);
    tb_pg_drain(session, 0);

    int64_t number;
    if (answers.count > FLOAT_DIGITS && tb_parse_int(tb_str_of(answers.items[FLOAT_DIGITS]), &number))
        self->rounds_floats = number < 1;
    self->tells_writes = answers.count == QUESTIONS && !self->config->is_cockroach;
    /* A pooler makes up the process id that it greets us with, because cancel requests have to go through it. */
    if (self->tells_writes && tb_parse_int(tb_str_of(answers.items[BACKEND_PID]), &number))
        self->is_pooled = number != session->backend_pid;
    return !session->wire.broken;
}

/* Rarely needed. A pooler does not carry extra_float_digits along, so behind one each call sets that for itself. */
static tb_str settings_for_cells(tb_pg_connection *self)
{
    return tb_format(&self->arena, "%s%s%s", self->session.iso_dates ? "" : "; SET DateStyle = ISO",
                     self->rounds_floats && !self->is_pooled ? "; SET extra_float_digits = 3" : "",
                     self->session.unchecked_text ? "; SET client_encoding = SQL_ASCII" : "");
}

static bool asks_for_setting(tb_pg_connection *self, const char *name)
{
    const tb_pg_option_texts *texts = &self->options.texts;
    tb_str options = tb_str_lower(&self->arena, tb_str_of(texts->options));
    return tb_pairs_get_nocase(texts->settings, name).data ||
           tb_str_contains(options, tb_str_lower(&self->arena, tb_str_of(name)).data);
}

static tb_names settings_to_restore(tb_pg_connection *self)
{
    tb_names names = {0};
    for (const char *const *name = settings_of_a_client; *name; name++)
        TB_PUSH(&self->arena, &names, *name);
    for (const char *const *name = optional_settings_of_a_client; *name; name++)
        if (asks_for_setting(self, *name))
            TB_PUSH(&self->arena, &names, *name);
    return names;
}

static bool write_pooled_reset(tb_pg_connection *self, tb_error *err)
{
    tb_names names = settings_to_restore(self);
    tb_names values = {0};
    TB_EACH (name, names)
        tb_pg_queue(&self->session, "SELECT pg_catalog.current_setting($1)", (tb_str[]){tb_str_of(*name)}, 1);
    tb_pg_sync(&self->session);
    if (!tb_pg_await(&self->session, TB_PG_READY, &self->arena, &values, err))
        return false;
    if (values.count != names.count)
        return tb_pg_fail_malformed(&self->session, err);

    tb_buf script = tb_buf_new(&self->arena, TB_NO_LIMIT);
    tb_buf_printf(&script, "ROLLBACK; BEGIN; %s", postgres_reset);
    for (size_t i = 0; i < names.count; i++) {
        /* Hexadecimal reads the same whatever the call did to the encoding, or to the meaning of a backslash. */
        tb_buf_printf(&script, ", pg_catalog.set_config('%s', pg_catalog.convert_from(pg_catalog.decode('",
                      names.items[i]);
        tb_buf_add_hex(&script, tb_str_of(values.items[i]));
        tb_buf_add_text(&script, "', 'hex'), 'UTF8'), false)");
    }
    tb_buf_add_text(&script, "; COMMIT");
    self->reset_script_in_transaction = tb_buf_str(&script);
    /* It rolls back in any case, or its COMMIT would end a transaction that the call left open. */
    self->reset_script = tb_format(&self->arena, "BEGIN; %s", self->reset_script_in_transaction.data);
    return true;
}

bool tb_pg_set_up(tb_pg_connection *self, tb_error *err)
{
    tb_pg_session *session = &self->session;
    if (!learn_of_server(self, err))
        return false;
    session->keeps_statements = self->config->exec_mode == TB_PG_CACHE_STATEMENT && !self->is_pooled;

    tb_str settings = settings_for_cells(self);
    if (settings.len) {
        tb_pg_queue_script(session, settings);
        if (!tb_pg_await(session, TB_PG_READY, NULL, NULL, err))
            return false;
    }
    if (self->is_pooled)
        return write_pooled_reset(self, err);
    const char *reset = self->config->is_cockroach ? "DISCARD ALL" : postgres_reset;
    self->reset_script = tb_format(&self->arena, "%s%s", reset, settings.data);
    self->reset_script_in_transaction = tb_format(&self->arena, "ROLLBACK; %s", self->reset_script.data);
    return true;
}

void tb_pg_queue_reset(tb_pg_connection *connection, bool in_transaction)
{
    tb_pg_queue_script(&connection->session,
                       in_transaction ? connection->reset_script_in_transaction : connection->reset_script);
}

void tb_pg_await_reset(tb_pg_connection *connection)
{
    tb_pg_session *session = &connection->session;
    tb_arena scratch = {0};
    tb_error ignored = {.arena = &scratch};
    char call_error[sizeof session->error_code];
    memcpy(call_error, session->error_code, sizeof call_error);
    if (!tb_pg_await(session, TB_PG_READY, NULL, NULL, &ignored))
        session->wire.broken = true;
    memcpy(session->error_code, call_error, sizeof call_error);
    if (connection->config->is_cockroach)
        tb_pg_forget_all(session);
    tb_arena_release(&scratch);
}
