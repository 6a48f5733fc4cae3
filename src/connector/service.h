/* Private to src/connector: what differs between Cloud SQL and AlloyDB. */
#pragma once

#include "connector/certificates.h"
#include "connector/instance.h"
#include "rest/request.h"

typedef enum { TB_IP_PUBLIC, TB_IP_PRIVATE, TB_IP_PSC } tb_ip_type;

/* One lookup of an instance at the admin API. */
typedef struct {
    tb_arena *arena;
    const tb_cloud_instance *instance;
    tb_ip_type ip_type;
    struct evp_pkey_st *key;
    tb_rest_client admin;
    tb_rest_retries retries;
    tb_rest_identity *login; /* NULL unless IAM signs the user in */
} tb_admin_lookup;

typedef struct {
    const char *name; /* for messages */
    const char *admin_scope, *login_scope;
    int port;

    /* Fills in all of `connect_info`, in the lookup's arena. `host` stays NULL if there is none of that type. */
    bool (*ask)(const tb_admin_lookup *lookup, tb_connect_info *connect_info, tb_error *err);

    /* Optional. Follows the TLS handshake. */
    bool (*greet)(tb_link *link, tb_rest_identity *login, bool uses_iam, tb_deadline deadline, tb_error *err);
} tb_cloud_service;

extern const tb_cloud_service tb_cloud_sql_service, tb_alloydb_service;

/* A GET if `body` is NULL. Gives NULL on failure. */
const tb_value *tb_admin_ask(const tb_admin_lookup *lookup, tb_buf *url, const tb_value *body, tb_error *err);

/* A DNS name or an address of a reply, without a dot at its end; NULL if it is absent or empty. */
const char *tb_admin_host(tb_arena *arena, const tb_value *text);
