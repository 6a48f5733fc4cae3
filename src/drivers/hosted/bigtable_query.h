/* A GoogleSQL query on Bigtable: prepared, then executed as a stream that resumes where it broke off. */
#pragma once

#include "drivers/hosted/source.h"

typedef struct {
    tb_hosted_source hosted;
    const char *instance;
} tb_bigtable_source;

bool tb_bigtable_query(void *connection, tb_call *call, const tb_query *query, tb_error *err);
