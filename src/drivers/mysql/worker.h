/* A worker's connection: the entries of tb_engine. It keeps one link for good. A model's statement that could
 * leave something in its session runs on a second link, which is closed afterwards, so no call inherits anything
 * and the first keeps its prepared statements. After such a statement of the operator's, the first is reset. */
#pragma once

#include "engine/source.h"

void *tb_mysql_worker_open(tb_source *source, const tb_stop *stop, tb_error *err);
bool tb_mysql_worker_verify(void *connection, tb_call *call, tb_error *err);
bool tb_mysql_worker_is_usable(void *connection);
bool tb_mysql_worker_ping(void *connection, tb_call *call, tb_error *err);
bool tb_mysql_worker_query(void *connection, tb_call *call, const tb_query *query, tb_error *err);
tb_quoting tb_mysql_worker_quoting(void *connection);
void tb_mysql_worker_cancel(void *connection);
void tb_mysql_worker_sever(void *connection);
void tb_mysql_worker_close(void *connection);
