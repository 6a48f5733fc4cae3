#include "catalog/invoke_approval.h"

#include "auth/identity.h"
#include "base/json.h"
#include "base/system.h"
#include "catalog/invoke_origin.h"
#include "policy/webhook.h"

enum { MAX_OPEN_QUESTIONS = 256 };

struct tb_approval {
    tb_invocation *invocation;
    void (*decided)(tb_invocation *invocation, bool approved);
    tb_job job;
    tb_webhook_message message;

    pthread_mutex_t lock; /* guards `cancelled`, and is held while the write is set up; the header says why */
    bool cancelled;
};

/* A pool of its own, since people take minutes, and the background pool's other work should not wait for them. */
static tb_pool *waiting_pool;

static void make_waiting_pool(void)
{
    waiting_pool = tb_pool_without_source(MAX_OPEN_QUESTIONS);
}

/* The fingerprints of the tools that have a webhook, as the last reload left them. An approval may come minutes later,
 * and must not get past an edit that was made to stop such writes. */
static struct {
    pthread_mutex_t lock;
    bool has_reloaded;
    tb_arena arena;
    tb_map fingerprints; /* by the tool's name */
} in_service = {.lock = PTHREAD_MUTEX_INITIALIZER};

void tb_approval_note_reload(const tb_catalog *catalog)
{
    tb_arena *arena = &in_service.arena;
    pthread_mutex_lock(&in_service.lock);
    tb_arena_release(arena);
    in_service.fingerprints = (tb_map){0};
    in_service.has_reloaded = true;
    TB_EACH (tool, catalog->groups.items[0]->tools) {
        if (!(*tool)->policy.confirm_webhook)
            continue;
        tb_str *fingerprint = TB_NEW(arena, tb_str);
        *fingerprint = tb_str_copy(arena, (*tool)->fingerprint);
        tb_map_put(arena, &in_service.fingerprints, tb_str_copy(arena, tb_str_of((*tool)->name)), fingerprint);
    }
    pthread_mutex_unlock(&in_service.lock);
}

static bool is_still_served(const tb_tool *tool)
{
    pthread_mutex_lock(&in_service.lock);
    const tb_str *current = tb_map_get(&in_service.fingerprints, tb_str_of(tool->name));
    bool is_same = !in_service.has_reloaded || (current && tb_str_equal(*current, tool->fingerprint));
    pthread_mutex_unlock(&in_service.lock);
    return is_same;
}

static tb_str describe_write(const tb_invocation *invocation)
{
    const tb_call *call = &invocation->call;
    const tb_proposed_write *write = call->proposed_write;
    tb_buf body = tb_buf_new(invocation->arena, TB_NO_LIMIT);
    tb_buf_add_text(&body, "{\"type\":\"write.requested\",\"timestamp\":\"");
    tb_buf_add_utc_time(&body, tb_wall_time() / TB_SECOND, 0);
    tb_json_writef(&body, "\",\"requestId\":%s,\"tool\":%s,\"source\":%s,\"caller\":",
                   tb_request_id(invocation->arena, invocation).data, call->tool_name, call->source->name);
    tb_identity_write(&body, invocation->identity);
    tb_buf_add_text(&body, ",\"statement\":");
    tb_json_write_string(&body, write->statement);
    tb_json_writef(&body, ",\"arguments\":%p,\"tables\":", (const void *)&call->shown_arguments);
    tb_json_write_names(&body, write->tables);
    tb_json_writef(&body, ",\"estimate\":%s", write->estimate.len ? write->estimate.data : NULL);
    if (call->policy->limits_rows_affected)
        tb_json_writef(&body, ",\"maxRowsAffected\":%lld", (long long)call->policy->max_rows_affected);
    tb_buf_add_text(&body, ",\"question\":");
    tb_json_write_string(&body, invocation->job.error.message);
    tb_buf_add_char(&body, '}');
    return tb_buf_str(&body);
}

static bool wait_for_decision(tb_job *job, void *connection, tb_error *err)
{
    (void)connection;
    tb_approval *self = TB_OWNER_OF(job, tb_approval, job);
    self->message.body = describe_write(self->invocation);
    if (!tb_webhook_ask(&self->invocation->call, &self->message, err))
        return false;
    if (!is_still_served(self->invocation->tool))
        return tb_fail(
            err, TB_ERR_REFUSED,
            "the tool or its source has changed since approval was asked, so nothing was run; call the tool anew");
    return true;
}

static void on_decided(tb_job *job)
{
    tb_approval *self = TB_OWNER_OF(job, tb_approval, job);
    if (!job->ok && job->error.kind == TB_ERR_TOOL) /* the pool's own */
        tb_error_set(&job->error, TB_ERR_TOOL,
                     "the server is busy: too many writes wait for approval, so this one was not run; try again later");
    if (!job->ok)
        self->invocation->job.error = job->error;
    self->decided(self->invocation, job->ok);
}

static void destroy_lock(void *lock)
{
    pthread_mutex_destroy(lock);
}

tb_approval *tb_approval_new(tb_invocation *invocation, void (*decided)(tb_invocation *invocation, bool approved))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_waiting_pool);
    tb_approval *self = TB_NEW(invocation->arena, tb_approval);
    self->invocation = invocation;
    self->decided = decided;
    self->job = (tb_job){.run = wait_for_decision,
                         .done = on_decided,
                         .queue_timeout = invocation->tool->policy.confirm_timeout,
                         .error.arena = invocation->arena};
    pthread_mutex_init(&self->lock, NULL);
    tb_arena_defer(invocation->arena, destroy_lock, &self->lock);
    return self;
}

void tb_approval_ask(tb_approval *self)
{
    tb_invocation *invocation = self->invocation;
    invocation->webhook_id = tb_format(invocation->arena, "msg_%s", tb_random_uuid(invocation->arena)).data;
    self->message = (tb_webhook_message){.id = invocation->webhook_id,
                                         .deadline = tb_time_after(tb_now(), invocation->tool->policy.confirm_timeout),
                                         .stop = &self->job.stop};
    self->job.caller = invocation->job.caller;
    if (!tb_pool_submit(waiting_pool, &self->job))
        on_decided(&self->job);
}

bool tb_approval_set_up_write(tb_approval *self, void (*set_up)(tb_invocation *invocation))
{
    pthread_mutex_lock(&self->lock);
    bool goes_on = !self->cancelled;
    if (goes_on)
        set_up(self->invocation);
    else
        tb_error_set(&self->invocation->job.error, TB_ERR_CANCELLED, "the call was cancelled");
    pthread_mutex_unlock(&self->lock);
    return goes_on;
}

void tb_approval_cancel(tb_approval *self)
{
    pthread_mutex_lock(&self->lock);
    self->cancelled = true;
    pthread_mutex_unlock(&self->lock);
    tb_pool_cancel(waiting_pool, &self->job);
}
