/* Reaches a Cloud SQL or AlloyDB instance as Google's connectors do: the admin API tells its address and signs a
 * short-lived certificate, and the database's protocol then runs inside mutual TLS. To a driver it is two hooks. */
#pragma once

#include "connector/instance.h"
#include "net/hooks.h"

typedef enum { TB_CLOUD_SQL_POSTGRES, TB_CLOUD_SQL_MYSQL, TB_CLOUD_SQL_SQL_SERVER, TB_ALLOYDB } tb_cloud_product;

/* At load, without I/O. `user` and `password` are as configured. All that the hooks need lives in `arena`. */
bool tb_connector_attach(tb_arena *arena, tb_cloud_product product, const tb_cloud_instance *instance, const char *user,
                         const tb_secret *password, tb_hooks *hooks, tb_error *err);
