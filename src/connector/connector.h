/* Reaches a Cloud SQL or AlloyDB instance as Google's connectors do: the admin API tells its address and signs a
 * short-lived certificate, and the database's protocol then runs inside mutual TLS. To a driver it is two hooks. */
#pragma once

#include "config/decode.h"
#include "net/hooks.h"

typedef enum { TB_CLOUD_SQL_POSTGRES, TB_CLOUD_SQL_MYSQL, TB_CLOUD_SQL_SQL_SERVER, TB_ALLOYDB } tb_cloud_product;

typedef struct {
    const char *project, *region, *cluster, *instance; /* only AlloyDB has a cluster */
    const char *ip_type;
} tb_cloud_instance;

/* The rows for a source's table of fields. `owner` has the members `cloud`, `user` and `password`. */
#define TB_CLOUD_INSTANCE_FIELDS(owner) \
    TB_FIELD(owner, cloud.project, "project", .required = true, .doc = "The instance's project."), \
        TB_FIELD(owner, cloud.region, "region", .required = true, .doc = "Its region, such as us-central1."), \
        TB_FIELD(owner, cloud.instance, "instance", .required = true, .doc = "Its id."), \
        TB_FIELD(owner, cloud.ip_type, "ipType", .doc = "The address to use: public (the default), private or psc."), \
        TB_FIELD(owner, user, "user", .doc = "The user to log in as; by default that of the Google credentials."), \
        TB_FIELD(owner, password, "password", .doc = "That user's password; without one, IAM signs the user in.")

/* At load, without I/O. `user` and `password` are as configured. All that the hooks need lives in `arena`. */
bool tb_connector_attach(tb_arena *arena, tb_cloud_product product, const tb_cloud_instance *instance, const char *user,
                         const tb_secret *password, tb_hooks *hooks, tb_error *err);
