/* Runs one statement, with all that has to surround it, in one round trip:
 *
 *     BEGIN; the tenant's settings; the facts that the guard relied on; the statement; COMMIT; the reset
 *
 * Each part is there only if it is needed. One more round trip precedes it the first time that an array is bound,
 * and follows it where the rows decide how it ends: a write that returns rows, maxRowsAffected, or a cap on what
 * might be a write. */
#pragma once

#include "drivers/postgres/connection.h"
#include "engine/sql_verbs.h"

typedef struct {
    tb_pg_connection *connection;
    const tb_sql_call *sql_call;
    const tb_query *query;

    tb_str sql;
    bool keep;
    bool read_only; /* in a read-only transaction, which is rolled back */
    bool writes;    /* for certain */
    bool must_wait; /* for tb_pg_run_finish, before it commits */
    bool resets;
    const tb_pg_inquiry *relied_on; /* may be NULL */
    tb_names *cells;                /* if given, it gets the first cell of each row in place of the call's result */

    /* After a failure. */
    bool began;         /* the statement has run, in whole or in part */
    bool facts_changed; /* `relied_on` is out of date */
    bool outdated;      /* so was the prepared statement, which is now forgotten */

    struct tb_pg_run_state *state; /* private */
} tb_pg_run;

/* The first runs it and reads its rows. The second has to follow, and ends it: `ok` is false to roll back, and after a
 * failure of the first. That leaves the connection idle and outside any transaction, or else broken, and sets the
 * result's `commit`. */
bool tb_pg_run_start(tb_pg_run *run, tb_error *err);
bool tb_pg_run_finish(tb_pg_run *run, bool ok, tb_error *err);

/* In place of those: has the server prepare it, and gives the names of its columns. */
bool tb_pg_run_describe(tb_pg_run *run, tb_names *columns, tb_error *err);

/* Queues the call's settings, for the length of the transaction; with `for_text`, also those by which the server reads
 * a judged text as the guard did. Gives the number of statements. */
size_t tb_pg_queue_settings(tb_pg_session *session, const tb_sql_call *sql, bool for_text);

/* Has the server prepare the query, and compares the number of placeholders. */
bool tb_pg_check_statement(const tb_sql_call *sql, const tb_query *query, tb_error *err);
