/* A worker's connection. It keeps one link for good. A model's statement that could leave something in its session
 * runs on a second link, which is closed afterwards, so no call inherits anything and the first keeps its prepared
 * statements. */
#pragma once

#include "drivers/mysql/link.h"
#include "engine/source.h"

#include <pthread.h>

typedef struct {
    tb_mysql_link *lasting;
    pthread_mutex_t lock;  /* keeps `active` open while another thread uses it */
    tb_mysql_link *active; /* the link that runs the call */
    bool lends_lasting;    /* it stands in for a second link */
} tb_mysql_worker;

/* For tb_engine. */
void *tb_mysql_worker_open(tb_source *source, const tb_stop *stop, tb_error *err);
bool tb_mysql_worker_is_usable(void *connection);
bool tb_mysql_worker_ping(void *connection, tb_call *call, tb_error *err);
tb_quoting tb_mysql_worker_quoting(void *connection);
void tb_mysql_worker_cancel(void *connection);
void tb_mysql_worker_sever(void *connection);
void tb_mysql_worker_close(void *connection);

/* Makes a second link the active one, until it is dropped. Dropping does nothing if there is none.
 * Where the server has no room for one, the lasting link is reset and serves instead, for the last time. */
bool tb_mysql_worker_use_second_link(tb_mysql_worker *self, const tb_stop *stop, tb_error *err);
void tb_mysql_worker_drop_second_link(tb_mysql_worker *self);
