#include "rest/login.h"

#include "base/lock.h"

enum { LONGEST_SESSION_SECONDS = 86400 };

/* `lock` guards the members after it. It is held while signing in, so that workers who find the token stale together
 * open one session, and not one each. */
struct tb_rest_login {
    tb_rest_sign_in *sign_in;
    void *context;

    pthread_mutex_t lock;
    tb_arena token_arena;
    tb_str token; /* absent before the first login, and after one that failed */
    int64_t renew_at;
};

static void destroy(void *own_login)
{
    tb_rest_login *login = own_login;
    tb_arena_release(&login->token_arena);
    pthread_mutex_destroy(&login->lock);
}

tb_rest_login *tb_rest_login_new(tb_arena *arena, tb_rest_sign_in *sign_in, void *context)
{
    tb_rest_login *login = TB_NEW(arena, tb_rest_login);
    login->sign_in = sign_in;
    login->context = context;
    pthread_mutex_init(&login->lock, NULL);
    tb_arena_defer(arena, destroy, login);
    return login;
}

static bool renew(tb_rest_login *login, tb_rest_client client, tb_arena *arena, tb_error *err)
{
    tb_arena_release(&login->token_arena);
    login->token = (tb_str){0};
    client.log_in = NULL;
    tb_rest_session session = {0};
    if (!login->sign_in(&client, login->context, arena, &session, err))
        return tb_wrap(err, "unable to log in");
    if (!session.token.len)
        return tb_fail(err, TB_ERR_TOOL, "unable to log in: the service's reply has no token");
    login->token = tb_str_copy(&login->token_arena, session.token);
    /* After nine tenths of its life, so that it does not end while a request is on its way. */
    int64_t life = TB_MIN(TB_MAX(session.seconds, 0), LONGEST_SESSION_SECONDS) * TB_SECOND;
    login->renew_at = tb_time_after(tb_now(), (tb_duration){life / 10 * 9});
    return true;
}

static bool take_token(const tb_rest_client *client, tb_arena *arena, tb_str rejected, tb_str *token, tb_error *err)
{
    tb_rest_login *login = client->login_state;
    if (!tb_lock_or_stop(&login->lock, client->deadline.stop, err))
        return false;
    bool ok = login->token.len && !tb_str_equal(login->token, rejected) && tb_now() < login->renew_at;
    if (!ok)
        ok = renew(login, *client, arena, err);
    if (ok)
        *token = tb_str_copy(arena, login->token);
    pthread_mutex_unlock(&login->lock);
    return ok;
}

void tb_rest_use_login(tb_rest_client *client, tb_rest_login *login)
{
    client->log_in = take_token;
    client->login_state = login;
}
