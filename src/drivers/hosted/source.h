/* A source that is one of Google's APIs. A service is a row with its fields; its tools are steps in prebuilt/types,
 * which read those fields as source.KEY. A worker's connection is an HTTP client. */
#pragma once

#include "engine/rest_verbs.h"
#include "engine/source.h"

/* A service's struct starts with this, if it has more fields. */
typedef struct {
    const char *project, *location, *database, *impersonate;
    tb_names scopes;
    bool client_oauth;

    tb_rest_identity *identity;
} tb_hosted_source;

/* The `variant` of its engine. */
typedef struct {
    const char *api;               /* the first label of its host, unless a step names another */
    const char *scope;             /* NULL: cloud-platform */
    const char *emulator_variable; /* whose value, a host and port, replaces that API and needs no credentials */
} tb_hosted_service;

bool tb_hosted_prepare(tb_source *source, tb_error *err);
void *tb_hosted_connect(tb_source *source, const tb_stop *stop, tb_error *err);
bool tb_hosted_reach(void *connection, tb_call *call, tb_rest_target target, tb_rest_access *access, tb_error *err);

#define TB_HOSTED_PROJECT_FIELD(key) \
    TB_FIELD(tb_hosted_source, project, key, .required = true, .doc = "The Google Cloud project's id.")
#define TB_HOSTED_CLIENT_OAUTH_FIELD \
    TB_FIELD(tb_hosted_source, client_oauth, "useClientOAuth", \
             .doc = "Use the token in each caller's Authorization header.")

/* The members that every such engine has. It adds `type`, `variant`, `fields`, `config_size`, `rest` and `prepare`. */
#define TB_HOSTED_ENGINE \
    .enforces = TB_ENFORCES_BLOCKED | TB_ENFORCES_CONFIRM, .default_max_connections = 32, \
    .connect = tb_hosted_connect, .close = tb_rest_close
