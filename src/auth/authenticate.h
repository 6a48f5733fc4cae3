/* Turns a request's headers into an identity, without ever blocking the caller. What needs an issuer's answer
 * runs on threads of that service alone, so a slow issuer delays only the requests that carry its tokens. */
#pragma once

#include "auth/identity.h"
#include "auth/service.h"
#include "base/clock.h"

typedef enum {
    TB_AUTH_ADMITTED,     /* `identity` is ready, perhaps empty: an invalid header token counts as none */
    TB_AUTH_UNAUTHORIZED, /* MCP authorization found no valid bearer token: 401 */
    TB_AUTH_FORBIDDEN,    /* the bearer token lacks one of the service's scopes: 403 */
    TB_AUTH_PENDING,
} tb_auth_outcome;

/* The caller fills the first group and zeroes the rest. While a check is pending, the struct, the arena and the
 * services stay alive, and no other thread uses the arena. */
typedef struct tb_auth_check tb_auth_check;
struct tb_auth_check {
    tb_arena *arena;
    tb_auth_services services;
    tb_pairs headers;
    const tb_stop *stop;                /* optional: ends a wait early, and the token counts as invalid */
    void (*done)(tb_auth_check *check); /* called once, on another thread, if the check was pending */

    tb_auth_outcome outcome;
    tb_identity identity;
    const char *reason; /* of a refusal; it is safe to show, and holds no quotation mark */

    /* private */
    size_t next_service;
    int64_t waiting_since;
    tb_auth_check *next_waiting;
};

/* True if the check is complete. Otherwise `done` will be called, perhaps before this returns. */
bool tb_authenticate(tb_auth_check *check);
