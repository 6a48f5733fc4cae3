/* The requests of one connection's session. */
#pragma once

#include "drivers/spanner/rows.h"
#include "drivers/spanner/source.h"

typedef enum {
    SPANNER_FAILED,
    SPANNER_REJECTED_TEXT,   /* its syntax, a name or a type; but some faults of a value have the same status */
    SPANNER_FAILED_ON_ROWS,  /* an expression, on some value */
    SPANNER_MAY_START_AGAIN, /* nothing lasts: it was aborted, the session is gone, or the reply broke off */
} spanner_failure;

typedef struct {
    spanner_connection *connection;
    tb_call *call;
    spanner_failure failure; /* of the latest request */
    int64_t wanted_pause;    /* that Spanner asks for before starting again */
} spanner_client;

typedef struct {
    bool begins_transaction; /* one that may write; otherwise it reads a snapshot */
    bool only_plans;
} spanner_mode;

/* Feeds `rows`. Without a transaction, it stops once they have enough. */
bool tb_spanner_execute(spanner_client *client, const tb_query *query, spanner_mode mode, tb_spanner_rows *rows,
                        tb_error *err);

/* Keeps the result's `commit` true. */
bool tb_spanner_commit(spanner_client *client, tb_str transaction, tb_error *err);
void tb_spanner_roll_back(spanner_client *client, tb_str transaction);

/* After a failure in try number `tries`: whether to start again, once it has waited. */
bool tb_spanner_pause_for_retry(const spanner_client *client, int tries);

/* A read of our own, whole: a list of maps in the call's arena, with their keys in lower case. */
bool tb_spanner_fetch_rows(spanner_connection *connection, tb_call *call, const tb_query *query, tb_value *rows,
                           tb_error *err);

void tb_spanner_delete_session(spanner_connection *connection);
