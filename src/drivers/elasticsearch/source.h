/* The elasticsearch source. A worker's connection is an HTTP client. */
#pragma once

#include "engine/source.h"

extern const tb_engine tb_elasticsearch_engine;

/* Sends the body of a request to /_query, and reads the rows into the call's result. */
bool tb_elasticsearch_query(void *connection, tb_call *call, tb_str body, tb_error *err);
