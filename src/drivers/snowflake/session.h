/* A worker's sessions with Snowflake, over the protocol of its own drivers, and the requests made in them. */
#pragma once

#include "config/secret.h"
#include "engine/warehouse.h"
#include "net/http_client.h"

typedef struct {
    const char *account, *user, *database, *schema, *warehouse, *role, *host, *protocol;
    int64_t port;
    tb_secret password, private_key, passphrase;

    const char *origin;
    const char *account_name; /* without a region */
} tb_snowflake_config;

/* A guard takes a bare name to be in the source's schema, where Snowflake would go on to look in PUBLIC. So judged
 * statements have a session of their own, in which it does not. */
typedef enum { TB_SNOWFLAKE_ORDINARY, TB_SNOWFLAKE_GUARDED, TB_SNOWFLAKE_SESSIONS } tb_snowflake_session;

typedef struct {
    tb_warehouse_connection base;
    const tb_snowflake_config *config;
    tb_http_client *client;
    size_t max_reply_bytes;
    tb_buf authorizations[TB_SNOWFLAKE_SESSIONS]; /* empty while there is no such session */
    int64_t sequence;
} tb_snowflake_connection;

typedef struct {
    tb_fetched fetched;
    const tb_value *json, *data;
    tb_str code;
} tb_snowflake_reply;

/* True for any reply in Snowflake's form, whether or not it tells of success. `request.url` is a path. */
bool tb_snowflake_send(tb_snowflake_connection *connection, tb_snowflake_session session, tb_arena *arena,
                       tb_fetch request, tb_snowflake_reply *reply, tb_error *err);

/* True if that reply tells of success. */
bool tb_snowflake_succeeded(const tb_snowflake_reply *reply, tb_error *err);

/* Then nothing has run. */
bool tb_snowflake_session_has_expired(const tb_snowflake_reply *reply);

/* The first does nothing if there is such a session. Ending one rolls its transaction back. */
bool tb_snowflake_log_in(tb_snowflake_connection *connection, tb_snowflake_session session, const tb_stop *stop,
                         tb_error *err);
void tb_snowflake_log_out(tb_snowflake_connection *connection, tb_snowflake_session session);

/* key_pair.c. The token that takes the place of a password. */
bool tb_snowflake_key_token(tb_arena *arena, const tb_snowflake_config *config, const char **token, tb_error *err);
