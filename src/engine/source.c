#include "engine/source.h"

#include "base/system.h"
#include "engine/pool.h"
#include "net/hooks.h"

#include <semaphore.h>

enum { DEFAULT_CONNECTIONS = 8, MOST_CONNECTIONS = 1024, DEFAULT_RESULT_BYTES = 64 << 20 };

struct tb_source_config {
    tb_optional_int max_connections;
    tb_optional_bool sql_commenter;
};

const tb_field tb_source_fields[] = {
    TB_FIELD(tb_source_config, max_connections, "maxConnections",
             .doc = "The most connections, and so the most calls at once; 8 by default."),
    TB_FIELD(tb_source_config, sql_commenter, "sqlCommenter", .doc = "Overrides --sql-commenter for this source."),
    {0},
};

static atomic_int closing_sources;

tb_source *tb_source_new(const char *name, const tb_engine *engine)
{
    tb_source *source = tb_alloc_owner(sizeof *source);
    source->name = tb_text_copy(&source->arena, name);
    source->engine = engine;
    source->config = tb_alloc(&source->arena, engine->config_size);
    source->common = TB_NEW(&source->arena, tb_source_config);
    source->policy_config = tb_policy_config_new(&source->arena);
    source->hooks = TB_NEW(&source->arena, tb_hooks);
    source->references = 1;
    return source;
}

bool tb_source_prepare(tb_source *source, const tb_source_defaults *defaults, tb_error *err)
{
    const tb_engine *engine = source->engine;
    const tb_source_config *common = source->common;
    source->max_connections = engine->default_max_connections ? engine->default_max_connections : DEFAULT_CONNECTIONS;
    if (common->max_connections.given)
        source->max_connections = common->max_connections.value;
    if (source->max_connections < 1 || source->max_connections > MOST_CONNECTIONS)
        return tb_fail(err, TB_ERR_CONFIG, "\"maxConnections\" must be from 1 to %d", MOST_CONNECTIONS);
    source->sql_commenter = common->sql_commenter.given ? common->sql_commenter.value : defaults->sql_commenter;
    source->must_exist = defaults->must_exist;
    source->max_result_bytes = defaults->max_result_bytes ? defaults->max_result_bytes : DEFAULT_RESULT_BYTES;
    source->policy.max_rows = engine->default_max_rows;
    if (engine->enforces & TB_ENFORCES_TABLE_FORMAT)
        source->policy.format = defaults->result_format;
    if (!tb_policy_set_for_source(&source->policy, source->policy_config, engine->enforces, err) ||
        (engine->prepare && !engine->prepare(source, err) && !source->has_unknown_fields))
        return false;
    source->pool = tb_pool_new(source);
    return true;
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

static bool verify(tb_source *source, void *connection, tb_stop *stop, tb_error *err)
{
    tb_arena scratch = {0};
    tb_call call;
    tb_source_begin_call(source, &call, &scratch);
    call.stop = stop;
    bool ok = source->engine->verify(connection, &call, err);
    tb_arena_release(&scratch);
    return ok;
}

void *tb_source_open(tb_source *source, tb_stop *stop, tb_error *err)
{
    const tb_engine *engine = source->engine;
    void *connection = NULL;
    if (!engine->library || tb_library_load(engine->library, err))
        connection = engine->connect(source, stop, err);
    if (connection && (source->verified || !engine->verify || verify(source, connection, stop, err))) {
        source->verified = true;
        return connection;
    }
    if (connection)
        engine->close(connection);
    tb_error_prefix(err, "unable to connect to source \"%s\"", source->name);
    err->kind = TB_ERR_TOOL;
    return NULL;
}

typedef struct {
    tb_job job;
    tb_call *call;
    tb_source_work *work;
    const void *context;
    sem_t finished;
} errand;

static bool run_errand(tb_job *job, void *connection, tb_error *err)
{
    errand *self = TB_OWNER_OF(job, errand, job);
    return !self->work || self->work(connection, self->call, self->context, err);
}

static void finish_errand(tb_job *job)
{
    sem_post(&TB_OWNER_OF(job, errand, job)->finished);
}

static bool run_within(tb_call *call, tb_duration timeout, tb_source_work *work, const void *context, tb_error *err)
{
    errand self = {
        .job = {.run = run_errand, .done = finish_errand, .timeout = timeout, .error = {.arena = err->arena}},
        .call = call,
        .work = work,
        .context = context,
    };
    call->stop = &self.job.stop;
    sem_init(&self.finished, 0, 0);
    if (tb_pool_submit(call->source->pool, &self.job))
        while (sem_wait(&self.finished) != 0) {
        }
    sem_destroy(&self.finished);
    call->stop = NULL;
    if (!self.job.ok)
        *err = self.job.error;
    return self.job.ok;
}

bool tb_source_run(tb_call *call, tb_source_work *work, const void *context, tb_error *err)
{
    return run_within(call, (tb_duration){0}, work, context, err);
}

bool tb_source_connect(tb_source *source, tb_error *err)
{
    return source->verified || tb_source_run(&(tb_call){.source = source}, NULL, NULL, err);
}

static bool ping(void *connection, tb_call *call, const void *context, tb_error *err)
{
    (void)context;
    return !call->source->engine->ping || call->source->engine->ping(connection, call, err);
}

bool tb_source_ping(tb_source *source, tb_duration timeout, tb_error *err)
{
    tb_arena scratch = {0};
    tb_call call;
    tb_source_begin_call(source, &call, &scratch);
    bool ok = run_within(&call, timeout, ping, NULL, err);
    tb_arena_release(&scratch);
    return ok;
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
