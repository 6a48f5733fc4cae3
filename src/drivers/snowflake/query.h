/* Runs a statement in one of a worker's sessions, and fetches its rows. */
#pragma once

#include "engine/warehouse.h"

/* These are tb_engine's and tb_warehouse's. */
void *tb_snowflake_connect(tb_source *source, const tb_stop *stop, tb_error *err);
bool tb_snowflake_ping(void *connection, tb_call *call, tb_error *err);
bool tb_snowflake_run(void *connection, tb_call *call, tb_run *run, tb_error *err);
void tb_snowflake_close(void *connection);
