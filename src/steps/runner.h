/* One run of a tool's steps. Private to src/steps. */
#pragma once

#include "steps/steps.h"

typedef struct {
    tb_rest_host host;
    tb_evaluation evaluation; /* in the call's arena */
    const tb_scope *scope;    /* grows with each step */
    tb_value latest;          /* what the latest request gave: the result, unless a step says otherwise */
    bool has_result;          /* so no further step runs */
    tb_names unreachable;     /* what the pages said they leave out; a notice after the result names it */
} tb_runner;

/* In the runner's scope. An expression that was not written is null. */
bool tb_runner_evaluate(tb_runner *runner, const tb_expr *expr, tb_value *out);
void tb_runner_bind(tb_runner *runner, const char *name, tb_value value);

/* Sends a step's request, with its pages or its polls, and sets `latest`. */
bool tb_runner_request(tb_runner *runner, const tb_step *step);
