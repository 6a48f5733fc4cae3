/* Keeps a session as it was at login, whatever a call has run.
 *
 * A pooler in transaction mode lends a server connection until the server is idle and owes no more replies, and then
 * gives it to another client as it is. So behind one, no statement stays prepared, and each call ends with a reset
 * that travels with its last sync. A reset that fails leaves a transaction open, which makes the pooler close that
 * server connection when we hang up. */
#pragma once

#include "drivers/postgres/connection.h"

/* After the login: finds out what is at the other end, and makes the settings that the cells need. */
bool tb_pg_set_up(tb_pg_connection *connection, tb_error *err);

/* Undoes what a call may have left in the session. With `in_transaction` it rolls that back first.
 * If it fails, the connection is of no more use. */
void tb_pg_queue_reset(tb_pg_connection *connection, bool in_transaction);
void tb_pg_await_reset(tb_pg_connection *connection);
