/* Finds the server that a connection is to use, and finds it again to cancel a statement. */
#pragma once

#include "drivers/postgres/connection.h"

/* Tries the hosts of the connection's options, with and without TLS as sslmode says, until the session is set up. */
bool tb_pg_dial(tb_pg_connection *connection, const tb_stop *stop, tb_error *err);

/* Any thread. Returns once the server has taken the request, or after connect_timeout. */
void tb_pg_send_cancel(const tb_pg_connection *connection);
