/* The session of a service that has a login of its own. All the workers of a source share it, and one of them at a
 * time renews it. The arena owns it. */
#pragma once

#include "rest/request.h"

typedef struct tb_rest_login tb_rest_login;

typedef struct {
    tb_str token;
    int64_t seconds; /* that it lasts; 0: until the service rejects it */
} tb_rest_session;

/* `client` is that of the request which needs the token, without its login. */
typedef bool tb_rest_sign_in(const tb_rest_client *client, void *context, tb_arena *arena, tb_rest_session *session,
                             tb_error *err);

tb_rest_login *tb_rest_login_new(tb_arena *arena, tb_rest_sign_in *sign_in, void *context);

/* Sets the client's `log_in`. */
void tb_rest_use_login(tb_rest_client *client, tb_rest_login *login);
