/* The conversation on one connection. Commands are queued and travel together; their replies are then read in
 * order. After an error the server skips what is queued, up to the next tb_pg_sync. */
#pragma once

#include "drivers/postgres/protocol.h"
#include "drivers/postgres/sqlstate.h"
#include "drivers/postgres/wire.h"

enum { TB_PG_MAX_PREPARED = 128 };

/* A statement that the server keeps for us. The least recently used one makes room. */
typedef struct {
    char name[sizeof "toolbox_" + 16]; /* from a hash of the text, so that it means the same to whoever prepared it */
    uint64_t last_use;
    uint64_t ordinal; /* of its Parse message */
    char *sql;        /* NULL: the slot is free */
    size_t sql_len;
    bool *json_slots; /* for each placeholder, once it was described */
    size_t slot_count;
    bool is_plain_read; /* it calls no function, and has been seen to write nothing through a view either */
} tb_pg_prepared;

typedef struct {
    tb_pg_wire wire;
    bool keeps_statements;

    /* What the server has reported. */
    int64_t backend_pid;
    bool in_transaction, standard_strings, iso_dates;
    bool unchecked_text; /* the database's encoding is SQL_ASCII */
    bool plain_encoding; /* no byte of a character can pass for a quote or a backslash */
    bool saw_commit;     /* a COMMIT has succeeded since this was last cleared */
    char error_code[6];

    size_t awaited_syncs; /* each is answered by one TB_PG_READY */

    /* A statement gets its slot when its Parse is queued, and is on the server once `parses_answered` has reached its
     * `ordinal`. After an error the server skips the Parses that are still unanswered, so their slots are freed. */
    uint64_t parses_sent, parses_answered;
    uint64_t uses; /* the clock of `last_use` */
    tb_pg_prepared prepared[TB_PG_MAX_PREPARED];
    size_t prepared_count; /* the slots that were ever used */
    int64_t prepared_expire_at;
} tb_pg_session;

void tb_pg_session_free(tb_pg_session *session);
void tb_pg_note_setting(tb_pg_session *session, tb_str name, tb_str value);

tb_pg_prepared *tb_pg_find_prepared(tb_pg_session *session, tb_str sql);
void tb_pg_forget(tb_pg_prepared *statement);
void tb_pg_forget_all(tb_pg_session *session);
void tb_pg_forget_expired(tb_pg_session *session); /* before a call */

/* The steps of a statement. NULL stands for the one that is not kept, which lasts until the next such. */
tb_pg_prepared *tb_pg_parse(tb_pg_session *session, tb_str sql, bool keep);
void tb_pg_describe_statement(tb_pg_session *session, const tb_pg_prepared *statement);
void tb_pg_bind(tb_pg_session *session, const char *portal, const tb_pg_prepared *statement, const tb_str *values,
                size_t count);
void tb_pg_describe_portal(tb_pg_session *session, const char *portal);
void tb_pg_execute(tb_pg_session *session, const char *portal, uint32_t max_rows);
void tb_pg_close_portal(tb_pg_session *session, const char *portal);

/* All the steps, for a statement of our own. It is kept if it has placeholders. */
void tb_pg_queue(tb_pg_session *session, const char *sql, const tb_str *values, size_t count);

/* Any number of statements, and a sync. */
void tb_pg_queue_script(tb_pg_session *session, tb_str sql);

/* Both ask for the replies so far. A sync also commits, unless a transaction was begun. */
void tb_pg_flush(tb_pg_session *session);
void tb_pg_sync(tb_pg_session *session);

/* The next message. The server's error is a failure, and sets `error_code`. */
bool tb_pg_next(tb_pg_session *session, tb_pg_message *message, tb_error *err);
bool tb_pg_fail_malformed(tb_pg_session *session, tb_error *err);

/* `code` is a SQLSTATE, or the two characters of a class. */
static inline bool tb_pg_failed_with(const tb_pg_session *session, const char *code)
{
    return strncmp(session->error_code, code, strlen(code)) == 0;
}

/* Reads up to a message of that type. If `cells` is given, each row adds its first cell, with "" for NULL
 * and for one of more than half a megabyte. */
bool tb_pg_await(tb_pg_session *session, char type, tb_arena *arena, tb_names *cells, tb_error *err);
bool tb_pg_skip_statements(tb_pg_session *session, size_t count, tb_error *err);

/* Both read whatever is still due, and ignore its errors. Settling also rolls back a transaction that is left open. */
void tb_pg_drain(tb_pg_session *session, size_t syncs_to_leave);
void tb_pg_settle(tb_pg_session *session);

/* A round trip for one statement of our own, and any that are queued before it. */
bool tb_pg_ask(tb_pg_session *session, const char *sql, const tb_str *values, size_t count, tb_arena *arena,
               tb_names *cells, tb_error *err);
