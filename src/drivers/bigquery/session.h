/* The one session of a `protected` source, which all its workers share. */
#pragma once

#include "base/lock.h"

typedef struct {
    tb_str id;               /* absent: no session */
    tb_str project, dataset; /* where its temporary tables are */
} bq_session;

typedef struct {
    pthread_mutex_t turn; /* held while a job runs: BigQuery fails a second one in the same session */
    /* Under `turn`: the last job, if it was cancelled and has not been seen to end. Its id is a UUID. */
    char unfinished_job[40], unfinished_location[64];

    /* Guards the rest. It is held while a session is opened, so that workers who find none open only one. */
    pthread_mutex_t lock;
    tb_arena arena;
    bq_session current;
    int64_t opened_at;
} bq_session_keeper;

typedef struct {
    tb_arena *arena; /* receives the session */
    int64_t now;     /* by the wall clock */
    const tb_stop *stop;
    bool (*open)(const void *context, bq_session *session, tb_error *err);
    const void *context;
} bq_session_request;

void tb_bq_session_keeper_init(bq_session_keeper *keeper, tb_arena *owner);

/* The current session, or a new one if there is none or it is close to BigQuery's limit of seven days. */
bool tb_bq_session_get(bq_session_keeper *keeper, const bq_session_request *request, bq_session *session,
                       tb_error *err);

/* Forgets a session that has ended, unless another worker has replaced it already. */
void tb_bq_session_drop(bq_session_keeper *keeper, const bq_session *session);
