/* Finds the server that a connection is to use, and finds it again to cancel a statement. */
#pragma once

#include "drivers/postgres/connection.h"

/* To one server. NULL on failure. */
tb_pg_connection *tb_pg_open(tb_source *source, const char *host, const char *port, const tb_stop *stop, tb_error *err);

/* For tb_engine: to the configured hosts, with the configured retries. */
void *tb_pg_connect(tb_source *source, const tb_stop *stop, tb_error *err);

/* For tb_engine, on any thread. Returns once the server has taken the request, or after connect_timeout. */
void tb_pg_cancel(void *opened);
