/* A BigQuery source: its settings, and what its workers share. A worker's connection is an HTTP client. */
#pragma once

#include "drivers/bigquery/session.h"
#include "engine/source.h"
#include "rest/request.h"

typedef struct {
    tb_str project, dataset;
} bq_dataset;

static inline bool bq_same_dataset(bq_dataset a, bq_dataset b)
{
    return tb_str_equal(a.project, b.project) && tb_str_equal(a.dataset, b.dataset);
}

static inline bool bq_is_in_session(const bq_session *session, bq_dataset dataset)
{
    return session->id.len && bq_same_dataset(dataset, (bq_dataset){session->project, session->dataset});
}

/* As the datasets of sessions and of anonymous results are. */
static inline bool bq_is_hidden(tb_str dataset)
{
    return tb_str_starts(dataset, "_");
}

/* The source's own scopes serve BigQuery; the catalogue and the analytics agent need the wide one. */
typedef enum { BQ_OWN_SCOPES, BQ_CLOUD_SCOPE, BQ_SCOPE_COUNT } bq_scope;

typedef struct {
    tb_str project, location;
    tb_names scopes;
    const char *client_oauth, *impersonate, *quota_project, *endpoint;

    const char *base_url; /* without a slash at its end */
    bq_session_keeper session;
    tb_rest_identity *identities[BQ_SCOPE_COUNT];
} bq_source;

/* One call on one connection. */
typedef struct {
    tb_http_client *http;
    tb_call *call;
    bq_source *source;
    tb_arena *arena;          /* the call's */
    int64_t max_bytes_billed; /* of each job; 0: no cap */
    bool avoids_session;      /* its jobs run outside a protected source's */
    bool withholds_messages;  /* Google's could quote rows that the caller may not see */
} bq_client;

static inline bool bq_uses_shared_session(const bq_client *client)
{
    return client->call->source->is_protected && !client->avoids_session;
}

static inline bq_client bq_client_of(void *connection, tb_call *call)
{
    return (bq_client){.http = connection,
                       .call = call,
                       .source = call->source->config,
                       .arena = call->arena,
                       .max_bytes_billed = tb_call_max_bytes_billed(call)};
}
