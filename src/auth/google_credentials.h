/* Access tokens for Google's APIs, from Application Default Credentials: the file that
 * GOOGLE_APPLICATION_CREDENTIALS names, else gcloud's, else the metadata server. The arena that
 * credentials are made in owns them; any thread may use them. No message holds a token or a key. */
#pragma once

#include "auth/google_api.h"
#include "net/http_client.h"

typedef struct tb_google_credentials tb_google_credentials;

/* Reads and checks the credentials file, if there is one, and makes no request. Fails with TB_ERR_CONFIG. */
tb_google_credentials *tb_google_credentials_new(tb_arena *arena, tb_google_options options, tb_error *err);

/* A token in `arena`, for "Authorization: Bearer". It is kept until shortly before it expires, so most calls
 * do not block. `stop` may be NULL. Fails with TB_ERR_INTERNAL, or TB_ERR_CANCELLED. */
bool tb_google_token(tb_google_credentials *credentials, tb_arena *arena, const tb_stop *stop, tb_str *token,
                     tb_error *err);

/* Until when, by the wall clock, the last token is sure to be good. */
int64_t tb_google_token_renewal_time(tb_google_credentials *credentials);

/* Gives a request that token and the quota project, and moves it to the credentials' universe. It is for requests that
 * belong to no source, as those for embeddings and telemetry; a source's go through "rest/request.h". */
bool tb_google_authorize(tb_google_credentials *credentials, tb_arena *arena, tb_fetch *request, tb_error *err);

/* After a 401: the next token is a new one, unless another thread has replaced `token` already. */
void tb_google_token_reject(tb_google_credentials *credentials, tb_str token);

/* The login's quota project, for X-Goog-User-Project, and the file's project_id. Either may be NULL. An account that
 * `impersonate` names has no quota project: it seldom has the right to use the login's. */
const char *tb_google_quota_project(const tb_google_credentials *credentials);
const char *tb_google_project(const tb_google_credentials *credentials);

/* A sovereign cloud has another domain in place of googleapis.com, which its credentials name. */
const char *tb_google_universe(const tb_google_credentials *credentials);
