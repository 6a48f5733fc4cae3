/* Nothing but the server's analysis tells which of several operators a text means, and it shows that only as the tree
 * that debug_print_parse writes to its log and to the client. Parsing evaluates no function. */
#include "drivers/postgres/operators.h"

#include "drivers/postgres/run.h"

/* Each whole number in the notice counts, which errs towards a use. */
static void note_numbers(tb_arena *arena, tb_str text, tb_map *wanted, tb_map *found)
{
    for (size_t start = 0, end = 0; start < text.len; start = ++end) {
        while (end < text.len && tb_is_digit(text.data[end]))
            end++;
        const char *oid = end > start ? tb_map_get(wanted, tb_str_slice(text, start, end)) : NULL;
        if (oid)
            tb_map_put(arena, found, tb_str_of(oid), oid);
    }
}

/* False if the statement fails. `is_known` stays false if no tree came. */
static bool find_operators(tb_sql_call *sql, tb_str text, tb_map *wanted, tb_map *found, bool *is_known, tb_error *err)
{
    tb_pg_session *session = &((tb_pg_connection *)sql->connection)->session;
    size_t opening = tb_pg_queue_settings(session, sql, true);
    tb_pg_queue(session,
                "SELECT pg_catalog.set_config('client_min_messages', 'log', true),"
                " pg_catalog.set_config('debug_pretty_print', 'off', true),"
                " pg_catalog.set_config('debug_print_parse', 'on', true)",
                NULL, 0);
    tb_pg_parse(session, text, false);
    tb_pg_sync(session);
    bool ok = tb_pg_skip_statements(session, opening + 1, err);
    for (tb_pg_message message = {0}; ok && message.type != TB_PG_PARSED;) {
        ok = tb_pg_next(session, &message, err);
        if (!ok || message.type != TB_PG_NOTICE)
            continue;
        ok = tb_pg_receive_whole(&session->wire, &message, err);
        tb_str notice = {message.next, ok ? (size_t)(message.end - message.next) : 0};
        *is_known |= notice.len && memmem(notice.data, notice.len, "{QUERY", 6);
        note_numbers(sql->call->arena, notice, wanted, found);
    }
    tb_pg_settle(session);
    tb_pg_wire_shrink(&session->wire);
    return ok;
}

bool tb_pg_settle_operators(tb_sql_call *sql, tb_statement *statement, tb_error *err)
{
    const tb_pg_connection *connection = sql->connection;
    /* Only a statement that can be planned is analysed this early, and a definition may leave expressions for later. */
    if (!statement->plannable.data || statement->kind > TB_STATEMENT_WRITE)
        return true;
    tb_map wanted = {0}, found = {0};
    bool is_known = false;
    TB_EACH (function, statement->functions)
        if (function->in_doubt)
            tb_map_put(sql->call->arena, &wanted, tb_str_of(function->hint), function->hint);
    /* Under table rules this text's own error could name a hidden column, and the operator is refused instead. */
    if (!find_operators(sql, statement->plannable, &wanted, &found, &is_known, err))
        return statement->seeks_descriptions && !connection->session.wire.broken;
    size_t kept = 0;
    TB_EACH (function, statement->functions)
        if (!is_known || !function->in_doubt || tb_map_get(&found, tb_str_of(function->hint)))
            statement->functions.items[kept++] = *function;
    statement->functions.count = kept;
    return true;
}
