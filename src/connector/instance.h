/* How a source names its Cloud SQL or AlloyDB instance. */
#pragma once

#include "config/decode.h"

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
