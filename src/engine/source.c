#include "engine/source.h"

#include "base/system.h"
#include "engine/pool.h"
#include "engine/sql_verbs.h"
#include "net/hooks.h"

enum { DEFAULT_CONNECTIONS = 8, MOST_CONNECTIONS = 1024, DEFAULT_RESULT_BYTES = 64 << 20 };

enum { OWN_CALLER = 1 }; /* the server's own work has a turn among the callers */

#define NOT_GIVEN ((tb_duration){-1}) /* since 0 turns a limit off */
#define DEFAULT_IDLE_TIME (300 * TB_SECOND)
#define DEFAULT_LIFETIME (3600 * TB_SECOND)

struct tb_source_config {
    tb_optional_int max_connections;
    tb_duration idle_time, lifetime, queue_timeout;
    tb_optional_bool sql_commenter;
};

const tb_field tb_source_fields[] = {
    TB_FIELD(tb_source_config, max_connections, "maxConnections",
             .doc = "The most connections, and so the most calls at once; 8 by default."),
    TB_FIELD(tb_source_config, idle_time, "maxConnectionIdleTime",
             .doc = "A connection that no call has used for so long is closed; 5m by default, 0 for never."),
    TB_FIELD(tb_source_config, lifetime, "maxConnectionLifetime",
             .doc = "A connection of this age is closed between calls; 1h by default, 0 for never."),
    TB_FIELD(tb_source_config, queue_timeout, "queueTimeout",
             .doc = "How long a call may wait for a connection; queryTimeout or else 1m by default."),
    TB_FIELD(tb_source_config, sql_commenter, "sqlCommenter", .doc = "Overrides --sql-commenter for this source."),
    {0},
};

static atomic_int closing_sources; /* released, while their workers still close connections */

tb_source *tb_source_new(const char *name, const tb_engine *engine)
{
    tb_source *source = tb_alloc_owner(sizeof *source);
    source->name = tb_text_copy(&source->arena, name);
    source->engine = engine;
    source->config = tb_alloc(&source->arena, engine->config_size);
    source->common = TB_NEW(&source->arena, tb_source_config);
    source->common->idle_time = source->common->lifetime = NOT_GIVEN;
    source->policy_config = tb_policy_config_new(&source->arena);
    source->hooks = TB_NEW(&source->arena, tb_hooks);
    source->references = 1;
    return source;
}

static void apply_pool_fields(tb_pool_options *options, const tb_source_config *fields)
{
    if (fields->idle_time.nanoseconds != NOT_GIVEN.nanoseconds)
        options->idle_time = fields->idle_time;
    if (fields->lifetime.nanoseconds != NOT_GIVEN.nanoseconds)
        options->lifetime = fields->lifetime;
    options->queue_timeout = fields->queue_timeout;
}

bool tb_source_prepare(tb_source *source, const tb_source_defaults *defaults, tb_error *err)
{
    if (source->engine->row_for)
        source->engine = source->engine->row_for(source->config);
    const tb_engine *engine = source->engine;
    const tb_source_config *common = source->common;
    source->max_connections = engine->default_max_connections ? engine->default_max_connections : DEFAULT_CONNECTIONS;
    if (common->max_connections.given)
        source->max_connections = common->max_connections.value;
    if (source->max_connections < 1 || source->max_connections > MOST_CONNECTIONS)
        return tb_fail(err, TB_ERR_CONFIG, "\"maxConnections\" must be from 1 to %d", MOST_CONNECTIONS);
    source->pool_options = (tb_pool_options){.idle_time = {DEFAULT_IDLE_TIME}, .lifetime = {DEFAULT_LIFETIME}};
    source->sql_commenter = common->sql_commenter.given ? common->sql_commenter.value : defaults->sql_commenter;
    source->must_exist |= defaults->must_exist;
    source->max_result_bytes = defaults->max_result_bytes ? defaults->max_result_bytes : DEFAULT_RESULT_BYTES;
    source->policy.max_rows = engine->default_max_rows;
    if (engine->enforces & TB_ENFORCES_TABLE_FORMAT)
        source->policy.format = defaults->result_format;
    tb_entry_reader reader = tb_source_entry_reader(source, &source->arena);
    if (!tb_policy_set_for_source(&source->policy, source->policy_config, engine->enforces, &reader, err))
        return false;
    source->is_read_only = tb_policy_is_read_only(&source->policy);
    source->is_protected = source->policy.write_mode == TB_WRITES_PROTECTED;
    if (engine->prepare && !engine->prepare(source, err) && !source->has_unknown_fields)
        return false;
    if (!source->policy.timeout.nanoseconds)
        source->policy.timeout = source->default_timeout;
    apply_pool_fields(&source->pool_options, common);
    source->pool = tb_pool_new(source);
    return true;
}

tb_entry_reader tb_source_entry_reader(const tb_source *source, tb_arena *arena)
{
    const tb_sql_verbs *verbs = source->engine->sql;
    return (tb_entry_reader){.arena = arena, .syntax = verbs ? verbs->syntax : NULL, .config = source->config};
}

void tb_source_wish_connections(tb_source *source, int64_t count)
{
    int64_t most = source->common->max_connections.given ? source->max_connections : MOST_CONNECTIONS;
    source->max_connections = TB_MIN(count, most);
}

void tb_source_begin_call(tb_source *source, tb_call *call, tb_arena *arena)
{
    *call = (tb_call){.arena = arena, .source = source, .policy = &source->policy, .arguments = tb_object()};
    tb_result_init(&call->result, arena, (tb_result_options){.ceiling = source->max_result_bytes});
}

/* Runs the engine's `verify` or `ping`, if it has that one. */
static bool run_without_result(tb_source *source, bool (*step)(void *, tb_call *, tb_error *), void *connection,
                               tb_stop *stop, tb_error *err)
{
    if (!step)
        return true;
    tb_arena scratch = {0};
    tb_call call;
    tb_source_begin_call(source, &call, &scratch);
    call.stop = stop;
    bool ok = step(connection, &call, err);
    tb_arena_release(&scratch);
    return ok;
}

static void *connect_and_verify(tb_source *source, tb_stop *stop, tb_error *err)
{
    const tb_engine *engine = source->engine;
    if (engine->library && !tb_library_load(engine->library, err))
        return NULL;
    void *connection = engine->connect(source, stop, err);
    if (!connection || source->verified)
        return connection;
    if (!run_without_result(source, engine->verify, connection, stop, err)) {
        engine->close(connection);
        return NULL;
    }
    source->verified = true;
    return connection;
}

void *tb_source_open(tb_source *source, tb_stop *stop, tb_error *err)
{
    void *connection = connect_and_verify(source, stop, err);
    if (!connection)
        tb_error_prefix(err, "unable to connect to source \"%s\"", source->name);
    return connection;
}

typedef struct {
    tb_job job;
    tb_call *call;
    tb_source_work *work;
    const void *context;
} awaited_job;

static bool run_awaited_job(tb_job *job, void *connection, tb_error *err)
{
    awaited_job *self = TB_OWNER_OF(job, awaited_job, job);
    if (!self->work)
        return true;
    return self->work(connection, self->call, self->context, err);
}

static bool submit_and_wait(awaited_job *self, tb_error *err)
{
    tb_job *job = &self->job;
    job->run = run_awaited_job;
    job->caller = OWN_CALLER;
    job->error.arena = err->arena;
    self->call->stop = &job->stop;
    if (!tb_pool_run(self->call->source->pool, job))
        *err = job->error;
    self->call->stop = NULL;
    return job->ok;
}

bool tb_source_run(tb_call *call, tb_source_work *work, const void *context, tb_error *err)
{
    awaited_job self = {.job.queue_timeout = {TB_NEVER}, .call = call, .work = work, .context = context};
    return submit_and_wait(&self, err);
}

bool tb_source_connect(tb_source *source, tb_error *err)
{
    if (source->verified)
        return true;
    return tb_source_run(&(tb_call){.source = source}, NULL, NULL, err);
}

bool tb_source_ping_connection(tb_source *source, void *connection, tb_stop *stop, tb_error *err)
{
    return run_without_result(source, source->engine->ping, connection, stop, err);
}

static bool ping(void *connection, tb_call *call, const void *context, tb_error *err)
{
    (void)context;
    return tb_source_ping_connection(call->source, connection, call->stop, err);
}

bool tb_source_ping(tb_source *source, tb_duration timeout, tb_error *err)
{
    if (tb_pool_measure(source->pool).is_saturated)
        return true;
    /* A call may yet take the last connection first. That has to show before the caller's own time is up. */
    tb_duration queue_timeout = {timeout.nanoseconds / 8 * 7};
    awaited_job self = {
        .job = {.timeout = timeout, .queue_timeout = queue_timeout},
        .call = &(tb_call){.source = source},
        .work = ping,
    };
    bool answered = submit_and_wait(&self, err);
    return answered || self.job.was_busy;
}

tb_source *tb_source_retain(tb_source *source)
{
    source->references++;
    return source;
}

static void free_source(tb_source *source)
{
    tb_arena_release(&source->arena);
    closing_sources--;
}

void tb_source_release(tb_source *source)
{
    if (--source->references > 0)
        return;
    closing_sources++;
    if (source->pool)
        tb_pool_close(source->pool, free_source);
    else
        free_source(source);
}

bool tb_sources_await_closed(tb_duration timeout)
{
    for (int64_t due = tb_now() + timeout.nanoseconds; closing_sources > 0 && tb_now() < due;)
        tb_sleep(TB_MILLISECOND / 5, NULL);
    return closing_sources == 0;
}
