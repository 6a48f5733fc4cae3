#include "catalog/invoke.h"

#include "auth/identity.h"
#include "build_info.h"
#include "catalog/invoke_approval.h"
#include "catalog/invoke_arguments.h"
#include "catalog/invoke_caller.h"
#include "catalog/invoke_hiding.h"
#include "catalog/invoke_origin.h"
#include "limits/admission.h"
#include "os/thread.h"
#include "tool/embedding.h"

#include <stdlib.h>

enum { MAX_OBSERVERS = 4, SOURCELESS_RESULT_BYTES = 1 << 20 };

/* Escaped, pasted into a statement, split into tokens, sent, and copied by the database's library. */
enum { ARGUMENT_COPIES = 8 };

static void (*observers[MAX_OBSERVERS])(const tb_invocation *invocation);
static size_t observer_count;

void tb_invoke_add_observer(void (*observer)(const tb_invocation *invocation))
{
    if (observer_count == MAX_OBSERVERS)
        abort();
    observers[observer_count++] = observer;
}

static bool authorize(const tb_invocation *invocation, tb_error *err)
{
    const tb_tool *tool = invocation->tool;
    if (!invocation->arguments_are_trusted && !tb_identity_has_any(invocation->identity, tool->auth_required))
        return tb_fail(err, TB_ERR_AUTH, "unauthorized tool call: tool \"%s\" needs a valid token of %s", tool->name,
                       tb_names_join(invocation->arena, tool->auth_required, " or "));
    if (!tb_identity_has_scopes(invocation->identity, tool->scopes_required))
        return tb_fail(err, TB_ERR_FORBIDDEN, "insufficient scope: tool \"%s\" needs %s", tool->name,
                       tb_names_join(invocation->arena, tool->scopes_required, " and "));
    return true;
}

static bool take_caller_token(tb_call *call, tb_error *err)
{
    const char *header = call->source ? call->source->caller_token_header : NULL;
    if (!header)
        return true;
    return tb_call_take_token(call, header, err);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const tb_pair *)a)->name, ((const tb_pair *)b)->name);
}

static tb_pairs commenter_attributes(const tb_invocation *invocation)
{
    const tb_tool *tool = invocation->tool;
    tb_arena *arena = invocation->arena;
    tb_pairs all = {0};
    TB_EACH (attribute, invocation->attributes)
        TB_PUSH(arena, &all, *attribute);
    TB_PUSH(arena, &all, (tb_pair){"db.system.name", tb_str_of(tool->source->engine->type)});
    TB_PUSH(arena, &all, (tb_pair){"server", TB_STR("genai-toolbox/" TB_VERSION)});
    TB_PUSH(arena, &all, (tb_pair){"tool.name", tb_str_of(tool->name)});
    qsort(all.items, all.count, sizeof *all.items, compare_names);
    return all;
}

static void begin_call(tb_invocation *invocation)
{
    const tb_tool *tool = invocation->tool;
    const tb_source *source = tool->source;
    tb_call *call = &invocation->call;
    *call = (tb_call){
        .arena = invocation->arena,
        .source = tool->source,
        .policy = &tool->policy,
        .tool_name = tool->name,
        .tool_type = tool->type_name,
        .arguments = tb_object(),
        .headers = invocation->headers,
        .confirmed = invocation->confirmed,
        .stop = &invocation->job.stop,
        .shown_arguments = tb_object(),
        .redact = tb_hide_in_service_error,
        .redact_names = tb_hide_in_names,
    };
    if (invocation->approval)
        call->proposed_write = TB_NEW(invocation->arena, tb_proposed_write);
    if (source && source->sql_commenter)
        call->attributes = commenter_attributes(invocation);
    bool has_columns = source && (source->engine->enforces & TB_ENFORCES_TABLE_FORMAT);
    tb_result_init(&call->result, invocation->arena,
                   (tb_result_options){
                       .wrap = invocation->wrap,
                       .format = invocation->as_table && has_columns ? TB_FORMAT_TABLE : tool->policy.format,
                       .max_rows = tool->policy.max_rows,
                       .max_bytes = tool->policy.max_bytes,
                       .max_cell_bytes = tool->policy.max_cell_bytes,
                       .ceiling = source ? source->max_result_bytes : SOURCELESS_RESULT_BYTES,
                       .cut_is_silent = source && source->engine->cut_is_silent,
                       .first_cell_only = tool->first_cell_only,
                   });
    call->result.reservation.stop = call->stop;
}

static size_t size_of(const tb_value *value)
{
    size_t size = sizeof *value + (value->type == TB_STRING ? value->text.len : 0);
    if (value->type == TB_ARRAY)
        TB_EACH (item, value->array)
            size += size_of(item);
    if (value->type == TB_OBJECT)
        TB_EACH (member, value->object)
            size += member->key.len + size_of(&member->value);
    return size;
}

static bool make_room_for_arguments(tb_invocation *invocation, tb_error *err)
{
    size_t size = 0;
    for (size_t i = 0; i < invocation->tool->params.count; i++)
        size += size_of(&invocation->gathered[i].value);
    return tb_reserve(&invocation->call.result.reservation, ARGUMENT_COPIES * size, err);
}

/* On the worker, since escaping depends on the connection and embedding blocks. */
static bool prepare_arguments(tb_invocation *invocation, void *connection, tb_error *err)
{
    tb_call *call = &invocation->call;
    tb_params params = invocation->tool->params;
    const tb_engine *engine = call->source ? call->source->engine : NULL;
    bool embeds = false;
    tb_sort_out_private_arguments(invocation);
    for (size_t i = 0; i < params.count; i++) {
        const tb_param *param = &params.items[i];
        tb_value value = invocation->gathered[i].value;
        tb_quoting quoting = engine && engine->quoting ? engine->quoting(connection) : TB_QUOTING_STANDARD;
        if (!tb_param_escape(call->arena, param, quoting, &value, err))
            return false;
        tb_object_add(call->arena, &call->arguments, param->name, value);
        embeds |= param->embedded_by != NULL;
    }
    if (!embeds)
        return true;
    return tb_embed_arguments(&invocation->catalog->embedding_models, params, engine && engine->takes_vectors_as_text,
                              call, err);
}

static bool run(tb_job *job, void *connection, tb_error *err)
{
    tb_invocation *invocation = TB_OWNER_OF(job, tb_invocation, job);
    const tb_tool *tool = invocation->tool;
    if (!make_room_for_arguments(invocation, err) || !prepare_arguments(invocation, connection, err))
        return false;
    if (!tb_tool_run(tool, connection, &invocation->call, err))
        return false;
    return tb_result_finish(&invocation->call.result, err);
}

static void make_fit_for_caller(tb_invocation *invocation, tb_error *err)
{
    /* A question is made without secure values, and is not cut: a person sees all of what they agree to. */
    if (err->kind != TB_ERR_CONFIRM && !invocation->job.was_stopped)
        tb_hide_in_error(invocation);
}

/* A write that was committed makes the call a success after all. */
static void conclude_failure(tb_invocation *invocation)
{
    tb_job *job = &invocation->job;
    make_fit_for_caller(invocation, &job->error);
    job->ok = tb_result_conclude_failure(&invocation->call.result, &job->error);
    if (job->error.kind == TB_ERR_TOOL)
        tb_error_prefix(&job->error, "error processing request");
}

static void tell_observers(tb_invocation *invocation)
{
    invocation->finished = tb_now();
    for (size_t i = 0; i < observer_count; i++)
        observers[i](invocation);
}

static void deliver(tb_invocation *invocation)
{
    tell_observers(invocation);
    tb_result_end_work(&invocation->call.result);
    tb_spool_set_aside(&invocation->call.result.spool);
    invocation->done(invocation);
}

static void finish(tb_job *job)
{
    tb_invocation *invocation = TB_OWNER_OF(job, tb_invocation, job);
    if (!job->ok)
        conclude_failure(invocation);
    if (!job->ok && job->error.kind == TB_ERR_CONFIRM && invocation->approval) {
        tb_result_end_work(&invocation->call.result);
        tb_approval_ask(invocation->approval);
    } else {
        deliver(invocation);
    }
}

static void leave_admission(tb_job *job)
{
    tb_admission_leave(TB_OWNER_OF(job, tb_invocation, job)->admission);
}

static void begin_job(tb_invocation *invocation)
{
    invocation->job = (tb_job){
        .run = run, .done = finish, .timeout = invocation->tool->policy.timeout, .error.arena = invocation->arena};
    begin_call(invocation);
}

static void apply_caller_limits(tb_invocation *invocation)
{
    tb_identify_caller(invocation);
    if (!invocation->call.caller_rules)
        return;
    invocation->job.done = leave_admission;
    invocation->admission = tb_admission_new(&invocation->call, invocation->pool, &invocation->job, finish);
}

static bool submit(tb_invocation *invocation)
{
    if (!invocation->call.caller_rules)
        return tb_pool_submit(invocation->pool, &invocation->job);
    tb_admission_enter(invocation->admission);
    return true;
}

/* With the arguments as they were gathered, which are the ones that were approved. */
static void set_up_approved_write(tb_invocation *invocation)
{
    tb_str caller_token = invocation->call.caller_token;
    invocation->confirmed = true;
    begin_job(invocation);
    invocation->call.caller_token = caller_token;
    apply_caller_limits(invocation);
}

static void on_decided(tb_invocation *invocation, bool approved)
{
    bool goes_on = approved;
    if (goes_on)
        goes_on = tb_approval_set_up_write(invocation->approval, set_up_approved_write);
    if (goes_on)
        goes_on = submit(invocation);
    if (!goes_on)
        deliver(invocation); /* no job will end the call, and job.error says why */
}

static bool admit(tb_invocation *invocation, tb_error *err)
{
    /* The order decides which of two faults a client is told of; docs/secure-parameters.md lists it. */
    if (!tb_check_secure_placement(invocation, err) || !authorize(invocation, err))
        return false;
    if (!take_caller_token(&invocation->call, err) || !tb_gather_arguments(invocation, err))
        return false;
    apply_caller_limits(invocation);
    return submit(invocation);
}

bool tb_invoke(tb_invocation *invocation)
{
    const tb_tool *tool = invocation->tool;
    invocation->started = tb_now();
    invocation->pool = tool->source ? tool->source->pool : tb_background_pool();
    tb_number_invocation(invocation);
    if (tool->policy.confirm_webhook) {
        invocation->confirmed = false;
        invocation->approval = tb_approval_new(invocation, on_decided);
    }
    begin_job(invocation);
    if (admit(invocation, &invocation->job.error))
        return true;
    tell_observers(invocation);
    return false;
}

void tb_invoke_cancel(tb_invocation *invocation)
{
    if (invocation->approval)
        tb_approval_cancel(invocation->approval);
    tb_pool_cancel(invocation->pool, &invocation->job);
    if (invocation->admission)
        tb_admission_notice_cancel(invocation->admission);
}

static void wake_waiter(tb_invocation *invocation)
{
    tb_semaphore_post(invocation->waiter);
}

bool tb_invoke_and_wait(tb_invocation *invocation, const tb_stop *interrupt)
{
    tb_semaphore finished;
    tb_semaphore_init(&finished);
    invocation->waiter = &finished;
    invocation->done = wake_waiter;
    if (tb_invoke(invocation))
        while (!tb_semaphore_wait_until(&finished, tb_now() + 50 * TB_MILLISECOND))
            if (tb_stopped(interrupt))
                tb_invoke_cancel(invocation);
    invocation->waiter = NULL;
    tb_semaphore_destroy(&finished);
    return invocation->job.ok;
}
