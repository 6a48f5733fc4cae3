/* An mssql or cloud-sql-mssql source, as it is configured. */
#pragma once

#include "connector/connector.h"

typedef enum {
    TB_MSSQL_TLS_IF_OFFERED, /* and unverified */
    TB_MSSQL_TLS_VERIFIED,
    TB_MSSQL_TLS_FIRST, /* verified, and before any TDS */
    TB_MSSQL_NO_TLS,
} tb_mssql_tls;

typedef struct {
    const char *host, *user, *database, *encrypt;
    int64_t port;
    tb_secret password;
    tb_cloud_instance cloud;

    tb_mssql_tls tls;
    const tb_hooks *hooks;
} tb_mssql_config;
