/* Who is calling: the claims of each token that was verified. It lives in the request's arena.
 * Zeroed or NULL, it is a caller without tokens. */
#pragma once

#include "base/buf.h"
#include "base/value.h"

typedef struct {
    const char *service;
    const tb_value *claims;
} tb_verified_token;

typedef struct tb_identity tb_identity;
struct tb_identity {
    TB_VEC(tb_verified_token) tokens;
    bool has_bearer; /* MCP authorization admitted the request */
    tb_str scopes;   /* the bearer token's, separated by spaces */
};

/* NULL unless that service verified a token. */
const tb_value *tb_identity_claims(const tb_identity *identity, const char *service);

/* The claim of that whole name, or else the one that it leads to as a path: "app_metadata.store". May be NULL. */
const tb_value *tb_claim_at(const tb_value *claims, tb_str name);

/* Writes [{"service":...,"subject":...,"email":...}], as the audit log and webhooks name a caller. */
void tb_identity_write(tb_buf *buf, const tb_identity *identity);

/* `authRequired`: true if the list is empty, or any service on it verified a token. */
bool tb_identity_has_any(const tb_identity *identity, tb_names services);

/* OAuth's separator is a space, and that of Google's metadata server a comma. */
tb_str tb_join_scopes(tb_arena *arena, tb_names scopes, const char *separator);

/* What a token's claims grant, in the form of an identity's `scopes`. */
tb_str tb_granted_scopes(tb_arena *arena, const tb_value *claims);

/* `scopesRequired`: true if the bearer token has them all. Without MCP authorization there is none to ask, and
 * the answer is true as well. */
bool tb_identity_has_scopes(const tb_identity *identity, tb_names scopes);
