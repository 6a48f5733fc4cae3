/* Whom a source's requests to Google are made as. The credentials are read on first use, so that loading does no I/O.
 * The arena owns it, and any thread may use it. */
#pragma once

#include "auth/google_credentials.h"

typedef struct tb_rest_identity tb_rest_identity;

/* `quota_project` may be NULL or empty, and is then the login's own. */
tb_rest_identity *tb_rest_identity_new(tb_arena *arena, tb_google_options options, const char *quota_project);

/* The default credentials, for one scope. */
tb_rest_identity *tb_rest_identity_for_scope(tb_arena *arena, const char *scope);

/* NULL on failure, after which the next use reads them anew. */
tb_google_credentials *tb_rest_credentials(tb_rest_identity *identity, tb_error *err);

/* `credentials` is NULL for a request with a caller's token. Absent if there is none. */
tb_str tb_rest_quota_project(const tb_rest_identity *identity, const tb_google_credentials *credentials);
