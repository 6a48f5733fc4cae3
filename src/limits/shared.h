/* Counts that replicas share, in a Redis or Valkey source. Each request is one script, and so atomic. It runs on a
 * worker of that source, so the event loop may start one.
 *
 * Set a request up with one of the first four functions, start or await it, and release it. */
#pragma once

#include "engine/job.h"
#include "limits/counters.h"

/* A place that is not renewed for so long is given up, since its replica may have died. */
#define TB_PLACE_LIFETIME (15 * TB_SECOND)

typedef struct {
    tb_job job;   /* `ok` and `error` tell whether the source answered; the error lives until the release */
    bool granted; /* for tb_shared_hold_place */

    /* private */
    tb_arena arena;
    tb_source *source;
    TB_VEC(tb_str) words;
    tb_charge *charge;
} tb_shared_request;

/* As those of "limits/tallies.h". The charge has to outlive the request. */
void tb_shared_charge(tb_shared_request *request, const tb_state *state, tb_charge *charge);
void tb_shared_correct(tb_shared_request *request, const tb_state *state, const tb_charge *charge, int64_t difference);

/* A caller's calls on all replicas stand in one line for each counter, and the first `limit` of a line may run. This
 * takes a place at the end of each line, or renews the one that the call has. */
void tb_shared_hold_place(tb_shared_request *request, const tb_state *state, const tb_counters *counters,
                          const char *call_id, bool is_running);
void tb_shared_leave_place(tb_shared_request *request, const tb_state *state, const tb_counters *counters,
                           const char *call_id);

/* Does not block. `done` follows once, on any thread, perhaps before this returns. */
void tb_shared_start(tb_shared_request *request, void (*done)(tb_job *job));
void tb_shared_await(tb_shared_request *request);

/* Frees what the request holds. False, with the reason in `err`, if the source did not answer. */
bool tb_shared_release(tb_shared_request *request, tb_error *err);
