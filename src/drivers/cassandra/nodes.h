/* Chooses the node for a new connection: one of `hosts` at random, or if none of them will do, one that the cluster has
 * named before. With `localDC` only a node of that data center will do. */
#pragma once

#include "drivers/cassandra/session.h"

tb_cql_session *tb_cql_open(tb_source *source, const tb_stop *stop, tb_error *err);
void tb_cql_close(tb_cql_session *session);
