/* An auth service: an issuer of tokens that the configuration trusts, or a list of API keys. It lives in the catalog's
 * arena. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "config/secret.h"

typedef struct {
    const char *name;
    const char *authorization_server; /* for the protected resource's metadata */
    const char *audience;
    bool mcp_enabled;
    tb_names scopes_required;

    bool is_google;
    const char *client_id;
    const char *introspection_endpoint, *introspection_method, *introspection_param;

    const char *introspection_client_id;
    tb_secret introspection_client_secret;

    bool has_api_keys; /* and then no issuer, authorization server or audience */
    tb_map api_keys;   /* the claims of each, by its digest */

    /* Once it is started: */
    const char *token_header;
    struct tb_issuer *issuer; /* keys, caches and threads */
} tb_auth_service;

typedef TB_VEC(tb_auth_service *) tb_auth_services;

/* The one with mcpEnabled, or NULL. */
static inline const tb_auth_service *tb_auth_mcp_service(tb_auth_services services)
{
    TB_EACH (service, services)
        if ((*service)->mcp_enabled)
            return *service;
    return NULL;
}
