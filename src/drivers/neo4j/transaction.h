/* Runs one statement in a transaction of its own. The commit is sent only after the last row has found room in the
 * result, so until then any failure leaves nothing behind. */
#pragma once

#include "drivers/neo4j/session.h"

typedef struct {
    tb_str text;
    tb_value params;        /* an object, or null */
    bool read_only;         /* the server is told so, and the transaction is rolled back */
    bool is_known_read;     /* its rows can be left unread */
    bool commits_by_itself; /* in whole or in part, whatever becomes of the transaction */
    bool keeps_rows;        /* in `rows`, and not in the call's result */

    tb_value rows;    /* an array of objects */
    tb_value summary; /* what the server says at the end: `type`, `stats`, `plan` */
} tb_bolt_statement;

/* It keeps call->result.commit true. What it gives lives in `arena`. A transaction is tried again only if the server
 * says that it was rolled back and may succeed then, as after a deadlock or a change of leader. */
bool tb_bolt_run(tb_bolt_session *session, tb_call *call, tb_arena *arena, tb_bolt_statement *statement, tb_error *err);

/* The same for a read of our own. */
bool tb_bolt_select(tb_bolt_session *session, tb_call *call, tb_arena *arena, tb_str text, tb_value *rows,
                    tb_error *err);

/* ArcadeDB goes on with a statement whose client has left. This ends the session's, from another connection. */
void tb_arcadedb_terminate(const tb_bolt_session *session);
