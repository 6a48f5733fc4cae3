#include "connector/connector.h"

#include "base/lock.h"
#include "base/log.h"
#include "connector/service.h"

/* While the connect info still holds, a connection waits only so long for a renewal, and the next try waits too. */
#define EARLY_RENEWAL_TIMEOUT (3 * TB_SECOND)
#define PAUSE_AFTER_FAILURE (30 * TB_SECOND)

/* The admin API has a quota, so an instance that is down does not cause a request for each try to connect. */
#define PAUSE_BETWEEN_DOUBTS (30 * TB_SECOND)

static const char *const ip_types[] = {
    [TB_IP_PUBLIC] = "public", [TB_IP_PRIVATE] = "private", [TB_IP_PSC] = "psc", NULL};

typedef struct {
    tb_cloud_product product;
    const tb_cloud_service *service;
    const tb_cloud_instance *instance;
    tb_ip_type ip_type;
    bool uses_iam;
    tb_rest_identity *admin, *login, *naming;

    /* For all below, which a source's workers and cancels share. It is held while Google is asked, so that one request
     * serves all who wait. What a new connection does depends on the time:
     *
     *   before `renew_at`   It uses `connect_info`.
     *   before `ends_at`    It tries once to renew that, and otherwise uses it still.
     *   later, or at first  It has to renew it.
     *
     * A connection that fails moves `renew_at` into the past, unless another has done so within the pause. */
    pthread_mutex_t lock;
    tb_arena arena;
    struct evp_pkey_st *key;
    const char *iam_user;
    tb_arena connect_info_arena;
    tb_connect_info connect_info;
    int64_t renew_at, ends_at; /* by the wall clock, which also runs while a laptop sleeps */
    int64_t next_doubt_at;
} connector;

static tb_connect_info copy_of(tb_arena *arena, const tb_connect_info *connect_info)
{
    return (tb_connect_info){.host = tb_text_copy(arena, connect_info->host),
                             .server_name = tb_text_copy(arena, connect_info->server_name),
                             .common_name = tb_text_copy(arena, connect_info->common_name),
                             .authorities = tb_str_copy(arena, connect_info->authorities),
                             .chain = tb_str_copy(arena, connect_info->chain)};
}

static bool renew(connector *self, tb_deadline deadline, tb_rest_retries retries, tb_error *err)
{
    tb_admin_lookup lookup = {.arena = err->arena,
                              .instance = self->instance,
                              .ip_type = self->ip_type,
                              .key = self->key,
                              .admin = {.identity = self->admin, .deadline = deadline},
                              .retries = retries,
                              .login = self->uses_iam ? self->login : NULL};
    tb_connect_info fresh = {0};
    int64_t ends_at;
    if (!self->service->ask(&lookup, &fresh, err) || !tb_certificate_end(fresh.chain, &ends_at, err))
        return false;
    if (!fresh.host)
        return tb_fail(err, TB_ERR_TOOL, "it has no address of the \"ipType\" %s", ip_types[self->ip_type]);
    tb_arena_release(&self->connect_info_arena);
    self->connect_info = copy_of(&self->connect_info_arena, &fresh);
    self->ends_at = fresh.token_ends_at ? TB_MIN(ends_at, fresh.token_ends_at) : ends_at;
    int64_t now = tb_wall_time();
    self->renew_at = now + (self->ends_at - now) / 2;
    return true;
}

static void renew_early(connector *self, tb_deadline deadline, tb_arena *arena)
{
    tb_error fault = {.arena = arena};
    if (renew(self, tb_deadline_within(deadline, EARLY_RENEWAL_TIMEOUT), TB_REST_TRIED_ONCE, &fault))
        return;
    self->renew_at = TB_MIN(tb_wall_time() + PAUSE_AFTER_FAILURE, self->ends_at);
    tb_log(TB_WARN, "%s instance \"%s\" goes on with its present certificate: %s", self->service->name,
           self->instance->instance, fault.message.data);
}

/* With the lock held. `has_asked` tells whether this call went to the admin API. */
static bool have_connect_info(connector *self, tb_deadline deadline, bool *has_asked, tb_error *err)
{
    if (!self->key)
        self->key = tb_connector_key_new(&self->arena, err);
    if (!self->key)
        return false;
    if (tb_wall_time() < self->renew_at)
        return true;
    *has_asked = true;
    if (tb_wall_time() < self->ends_at)
        renew_early(self, deadline, err->arena);
    if (tb_wall_time() < self->ends_at) /* it may have expired during a try that failed */
        return true;
    return renew(self, deadline, TB_REST_REPEATABLE, err);
}

/* `is_doubtful` is set if the link failed on what an earlier connection had learnt. */
static tb_link *open_link(connector *self, tb_deadline deadline, bool *is_doubtful, tb_error *err)
{
    *is_doubtful = false;
    if (!tb_lock_or_stop(&self->lock, deadline.stop, err))
        return NULL;
    bool has_asked = false;
    bool has_connect_info = have_connect_info(self, deadline, &has_asked, err);
    tb_connect_info connect_info = copy_of(err->arena, &self->connect_info);
    struct evp_pkey_st *key = self->key;
    pthread_mutex_unlock(&self->lock);
    if (!has_connect_info)
        return NULL;
    tb_link *link = tb_open_instance_link(&connect_info, self->service->port, key, deadline, err);
    *is_doubtful = !link && !has_asked && !tb_stopped(deadline.stop);
    return link;
}

/* The instance may have a new address or a new authority. True if the next connection will ask. */
static bool doubt_connect_info(connector *self, tb_deadline deadline, tb_arena *arena)
{
    if (!tb_lock_or_stop(&self->lock, deadline.stop, &(tb_error){.arena = arena}))
        return false;
    bool is_due = tb_now() >= self->next_doubt_at;
    if (is_due) {
        self->next_doubt_at = tb_now() + PAUSE_BETWEEN_DOUBTS;
        self->renew_at = 0;
    }
    pthread_mutex_unlock(&self->lock);
    return is_due;
}

static tb_link *dial(void *context, tb_deadline deadline, tb_error *err)
{
    connector *self = context;
    bool is_doubtful;
    tb_link *link = open_link(self, deadline, &is_doubtful, err);
    if (is_doubtful) {
        bool will_ask = doubt_connect_info(self, deadline, err->arena);
        if (will_ask && !tb_deadline_passed(deadline))
            link = open_link(self, deadline, &is_doubtful, err);
    }
    bool ok = link != NULL;
    if (ok && self->service->greet)
        ok = self->service->greet(link, self->login, self->uses_iam, deadline, err);
    if (ok)
        return link;
    tb_link_close(link);
    if (err->kind != TB_ERR_CANCELLED)
        err->kind = TB_ERR_TOOL;
    tb_error_prefix(err, "%s instance \"%s\"", self->service->name, self->instance->instance);
    return NULL;
}

/* A database's user is the account's address: for MySQL up to the @, and for PostgreSQL without a common ending. */
static tb_str user_of(tb_cloud_product product, tb_str email)
{
    static const char ending[] = ".gserviceaccount.com";
    if (product == TB_CLOUD_SQL_MYSQL)
        return tb_str_slice(email, 0, strcspn(email.data, "@"));
    return tb_str_slice(email, 0, email.len - (tb_str_ends(email, ending) ? strlen(ending) : 0));
}

/* With the lock held. */
static bool learn_iam_user(connector *self, tb_deadline deadline, tb_error *err)
{
    tb_arena *arena = err->arena;
    tb_rest_client client = {.identity = self->naming, .deadline = deadline};
    tb_rest_request request = {.url = tb_format(arena, "%s/tokeninfo", tb_google_api_root(arena, "oauth2")).data};
    tb_rest_reply reply;
    if (!tb_rest_send(&client, arena, &request, &reply, err))
        return tb_wrap(err, "unable to learn whose the Google credentials are");
    tb_str email = tb_as_str(tb_get(reply.json, "email"));
    if (!email.len)
        return tb_fail(err, TB_ERR_TOOL, "Google does not tell whose its credentials are; set \"user\"");
    self->iam_user = tb_str_copy(&self->arena, user_of(self->product, email)).data;
    return true;
}

static bool name_iam_user(void *context, tb_arena *arena, tb_credentials *credentials, tb_deadline deadline,
                          tb_error *err)
{
    (void)arena;
    connector *self = context;
    if (!tb_lock_or_stop(&self->lock, deadline.stop, err))
        return false;
    bool ok = true;
    if (!self->iam_user)
        ok = learn_iam_user(self, deadline, err);
    /* The instance has the token already. MySQL's still asks for a password in the clear, and gets an empty one. */
    *credentials = (tb_credentials){.user = self->iam_user, .is_token = true};
    pthread_mutex_unlock(&self->lock);
    return ok;
}

static void destroy(void *resource)
{
    connector *self = resource;
    tb_arena_release(&self->connect_info_arena);
    tb_arena_release(&self->arena);
    pthread_mutex_destroy(&self->lock);
}

bool tb_connector_attach(tb_arena *arena, tb_cloud_product product, const tb_cloud_instance *instance, const char *user,
                         const tb_secret *password, tb_hooks *hooks, tb_error *err)
{
    tb_str ip_name = tb_str_lower(arena, tb_str_of(instance->ip_type));
    int ip_type = ip_name.len ? tb_words_index(ip_types, ip_name) : TB_IP_PUBLIC;
    if (ip_type < 0)
        return tb_fail(err, TB_ERR_CONFIG, "\"ipType\" must be public, private or psc");
    bool has_user = user && *user, has_password = tb_secret_is_given(password);
    if (has_password && !has_user)
        return tb_fail(err, TB_ERR_CONFIG, "\"password\" needs a \"user\"; leave both out to sign in with IAM");

    const tb_cloud_service *service = product == TB_ALLOYDB ? &tb_alloydb_service : &tb_cloud_sql_service;
    connector *self = TB_NEW(arena, connector);
    *self = (connector){.product = product,
                        .service = service,
                        .instance = instance,
                        .ip_type = (tb_ip_type)ip_type,
                        .uses_iam = !has_password,
                        .admin = tb_rest_identity_for_scope(arena, service->admin_scope),
                        .login = tb_rest_identity_for_scope(arena, service->login_scope),
                        .naming = tb_rest_identity_for_scope(arena, "https://www.googleapis.com/auth/userinfo.email"),
                        .iam_user = has_user ? user : NULL};
    pthread_mutex_init(&self->lock, NULL);
    tb_arena_defer(arena, destroy, self);
    *hooks = (tb_hooks){.dial = {dial, self}, .credentials = {self->uses_iam ? name_iam_user : NULL, self}};
    return true;
}
