/* Runs statements on a session, and leaves it as a new one would be. */
#pragma once

#include "engine/warehouse.h"

/* These are tb_engine's and tb_warehouse's. */
void *tb_mssql_connect(tb_source *source, const tb_stop *stop, tb_error *err);
bool tb_mssql_ping(void *session, tb_call *call, tb_error *err);
bool tb_mssql_run(void *session, tb_call *call, tb_run *run, tb_error *err);
