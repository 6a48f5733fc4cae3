/* Requests to Google's REST APIs, with the right token, bounded retries, and Google's errors as ours. */
#pragma once

#include "base/map.h"
#include "drivers/bigquery/source.h"

typedef struct {
    const char *url;
    tb_str body; /* JSON to POST; absent for a GET */
    bq_scope scope;
    int64_t timeout;      /* 0: the usual, after which it is tried again */
    bool is_parting;      /* tried once, and sent even if the call has been stopped */
    bool is_tried_once;   /* its sender decides when to try again */
    bool is_list;         /* the reply is an array, not an object */
    bool is_page_of_rows; /* those that are sure to pass maxResultBytes may be left out */
} bq_request;

typedef struct {
    const tb_value *json; /* after a success */
    int status;           /* of the last try; 0 without an answer */
    tb_str reason;        /* Google's word for a failure, such as accessDenied; may be absent */
    bool may_have_acted;  /* a try that failed may still have reached the service */
    bool may_pass;        /* the last try's fault */
    bool lacks_rows;      /* the page had more */
} bq_reply;

/* The reply lives in `arena`. Only what may safely arrive twice can be sent. */
bool tb_bq_send(const bq_client *client, tb_arena *arena, const bq_request *request, bq_reply *reply, tb_error *err);

/* A plain GET, into the arena of `url`. NULL on failure. */
const tb_value *tb_bq_get(const bq_client *client, tb_buf *url, tb_error *err);

/* Reports an error of the service under the kind that its HTTP status calls for. Always false. */
bool tb_bq_fail(const bq_client *client, int status, tb_str reason, tb_str message, tb_error *err);

static inline bool tb_bq_fail_malformed(const char *what, tb_error *err)
{
    return tb_fail(err, TB_ERR_TOOL, "Google's reply is malformed: %s", what);
}

/* These escape what they are given. The first starts BASE/projects/PROJECT, the second adds /COLLECTION/ID,
 * and the third a query parameter, unless its value is empty. */
tb_buf tb_bq_url(const bq_client *client, tb_arena *arena, tb_str project);
void tb_bq_url_add(tb_buf *url, const char *collection, tb_str id);
void tb_bq_url_query(tb_buf *url, const char *name, tb_str value);

tb_buf tb_bq_dataset_url(const bq_client *client, bq_dataset dataset);

/* Zeroed is at the first page. */
typedef struct {
    tb_str token; /* empty after the last page too */
    tb_map seen;
} bq_pager;

/* Moves on to the page that `next` names. */
bool tb_bq_turn_page(const bq_client *client, bq_pager *pager, const tb_value *next, tb_error *err);
