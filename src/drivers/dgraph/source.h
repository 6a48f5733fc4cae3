/* The dgraph source, over an Alpha's HTTP endpoints. A worker's connection is an HTTP client. */
#pragma once

#include "engine/source.h"
#include "rest/request.h"

extern const tb_engine tb_dgraph_engine;

/* `request.url` is a path. The reply's `data` becomes the call's result. A request that is TB_REST_AT_MOST_ONCE counts
 * as a write, whose outcome goes into the result too. */
bool tb_dgraph_run(void *connection, tb_call *call, tb_rest_request request, tb_error *err);
