#include "server/reload.h"

#include "base/log.h"
#include "base/system.h"
#include "catalog/invoke_approval.h"
#include "catalog/load.h"
#include "net/backoff.h"
#include "net/http_server.h"
#include "observability/metrics.h"
#include "os/file.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

/* Files are read once they have stopped changing. An empty one is most likely halfway through a rewrite. */
#define SETTLE_TIME (40 * TB_MILLISECOND)
#define EMPTY_SETTLE_TIME (500 * TB_MILLISECOND)
#define REST_TIME (10 * TB_MILLISECOND) /* between looks at a folder that is busy with other files */
#define BLIND_POLL_TIME TB_SECOND

static const tb_backoff retry_backoff = {.first = TB_SECOND, .longest = 300 * TB_SECOND};

/* A notice from the kernel only prompts a look; the fingerprint alone tells whether anything changed. So other files
 * in the folder have no effect, and a swapped symbolic link is a change like any other. */
typedef struct {
    uint64_t fingerprint, tls_fingerprint;
    bool has_empty_file;
    bool is_blind; /* a path could not be watched, so its return would bring no notice */
} snapshot;

/* Also renews the watches, since a path may now lead to another file. */
static uint64_t look_at_files(const tb_reloader *reloader, tb_arena *scratch, tb_names files, snapshot *seen)
{
    tb_buf facts = tb_buf_new(scratch, TB_NO_LIMIT);
    TB_EACH (path, files) {
        seen->is_blind |= !tb_watch_add(&reloader->watch, *path, false);
        tb_file_stamp file;
        if (!tb_file_stamp_of(*path, &file)) /* a pipe cannot be read twice */
            continue;
        seen->has_empty_file |= file.size == 0;
        tb_buf_add_text(&facts, *path);
        tb_buf_add(&facts, (tb_str){(const char *)&file, sizeof file});
    }
    return tb_hash(tb_buf_str(&facts));
}

static bool serves_tls(const tb_server_options *options)
{
    return options->tls_cert && options->tls_key && !options->stdio;
}

static snapshot look(const tb_reloader *reloader)
{
    const tb_server_options *options = reloader->server->options;
    const tb_catalog_origin *origin = &options->origin;
    tb_arena scratch = {0};
    tb_names files = {0};
    snapshot seen = {0};
    if (origin->folder)
        seen.is_blind = !tb_watch_add(&reloader->watch, origin->folder, true);
    tb_config_files(&scratch, &(tb_load_options){.files = origin->files, .folder = origin->folder}, &files,
                    &(tb_error){.arena = &scratch});
    seen.fingerprint = look_at_files(reloader, &scratch, files, &seen);
    if (serves_tls(options))
        seen.tls_fingerprint = look_at_files(
            reloader, &scratch, tb_names_of(&scratch, TB_WORDS(options->tls_cert, options->tls_key)), &seen);
    tb_arena_release(&scratch);
    return seen;
}

/* In milliseconds, or -1 if only a notice can make the next look worthwhile. */
static int time_to_next_look(const tb_reloader *reloader, snapshot seen)
{
    int64_t seconds = TB_MIN(reloader->server->options->poll_interval, INT_MAX / 1000);
    int64_t wait = seconds > 0 ? seconds * TB_SECOND : seen.is_blind ? BLIND_POLL_TIME : INT64_MAX;
    if (reloader->retry_at) {
        int64_t left = reloader->retry_at - tb_now();
        wait = TB_MIN(wait, TB_MAX(left, 0));
    }
    return wait == INT64_MAX ? -1 : (int)(wait / TB_MILLISECOND);
}

static void await_notice(tb_reloader *reloader, snapshot seen)
{
    tb_watch_wait(&reloader->watch, time_to_next_look(reloader, seen));
    tb_sleep(REST_TIME, &reloader->stop);
    tb_watch_clear(&reloader->watch);
}

typedef struct tb_failed_reload {
    tb_arena arena;
    tb_loop_message loop_message;
    tb_reloader *reloader;
    const char *message;
} failed_reload;

static void forget_failure(tb_reloader *reloader)
{
    if (reloader->failure)
        tb_arena_release(&reloader->failure->arena);
    reloader->failure = NULL;
    reloader->server->reload_error = NULL;
}

static void remember_failure(tb_loop_message *loop_message)
{
    failed_reload *failure = TB_OWNER_OF(loop_message, failed_reload, loop_message);
    forget_failure(failure->reloader);
    failure->reloader->failure = failure;
    failure->reloader->server->reload_error = failure->message;
}

typedef struct {
    tb_loop_message loop_message;
    tb_reloader *reloader;
    tb_catalog *catalog;
} handover;

static void put_in_service(tb_loop_message *loop_message)
{
    handover *h = TB_OWNER_OF(loop_message, handover, loop_message);
    tb_server *server = h->reloader->server;
    tb_catalog *old = server->catalog;
    if (tb_auth_mcp_service(old->auth_services) && !tb_auth_mcp_service(h->catalog->auth_services))
        tb_log(TB_WARN, "no auth service has mcpEnabled any more, so /mcp needs no token");
    forget_failure(h->reloader);
    tb_approval_note_reload(h->catalog);
    server->catalog = h->catalog;
    tb_mcp_swap(server->mcp, h->catalog);
    tb_catalog_release(old);
    free(h);
    tb_log(TB_INFO, "Reloaded the configuration");
}

static void hand_over(tb_reloader *reloader, tb_catalog *catalog)
{
    tb_catalog_release(reloader->latest);
    reloader->latest = tb_catalog_retain(catalog);
    handover *h = tb_must(malloc(sizeof *h));
    *h = (handover){{.deliver = put_in_service}, reloader, catalog};
    tb_mailbox_post(&reloader->server->mailbox, &h->loop_message);
}

static void note_failure(tb_reloader *reloader, const tb_error *err)
{
    failed_reload *failure = tb_alloc_owner(sizeof *failure);
    failure->loop_message.deliver = remember_failure;
    failure->reloader = reloader;
    failure->message = tb_str_copy(&failure->arena, err->message).data;
    tb_mailbox_post(&reloader->server->mailbox, &failure->loop_message);

    const char *plan = "";
    if (err->kind == TB_ERR_UNAVAILABLE) {
        int64_t pause = tb_backoff_pause(&retry_backoff, ++reloader->failed_tries);
        reloader->retry_at = tb_now() + pause;
        plan = tb_format(err->arena, ", and the next try is in %d s", (int)(pause / TB_SECOND)).data;
    }
    tb_log(TB_ERROR, "unable to reload the configuration; the previous one stays in service%s: %.*s", plan,
           TB_STR_ARG(err->message));
}

static void reload(tb_reloader *reloader, uint64_t fingerprint)
{
    const tb_catalog_origin *origin = &reloader->server->options->origin;
    tb_arena scratch = {0};
    tb_error err = {.arena = &scratch};
    tb_catalog *catalog = origin->load(origin->context, reloader->latest, &err);
    if (look(reloader).fingerprint != fingerprint) { /* it may have read half of an edit */
        if (catalog)
            tb_catalog_release(catalog);
    } else {
        if (fingerprint != reloader->loaded)
            reloader->failed_tries = 0;
        reloader->loaded = fingerprint;
        reloader->retry_at = 0;
        tb_metrics_note_reload(catalog != NULL);
        if (catalog)
            hand_over(reloader, catalog);
        else
            note_failure(reloader, &err);
    }
    tb_arena_release(&scratch);
}

typedef struct tb_renewal {
    tb_arena arena;
    tb_loop_message loop_message;
    tb_reloader *reloader;
    tb_tls *tls;
} renewal;

void tb_reloader_free(tb_reloader *reloader)
{
    if (reloader->renewal)
        tb_arena_release(&reloader->renewal->arena);
    reloader->renewal = NULL;
}

static void put_certificate_in_service(tb_loop_message *loop_message)
{
    renewal *fresh = TB_OWNER_OF(loop_message, renewal, loop_message);
    tb_reloader *reloader = fresh->reloader;
    if (reloader->server->stopping) {
        tb_arena_release(&fresh->arena);
        return;
    }
    tb_http_server_replace_tls(reloader->server->https, fresh->tls);
    tb_reloader_free(reloader);
    reloader->renewal = fresh;
    tb_log(TB_INFO, "Reloaded the TLS certificate");
}

/* The two files may be replaced one after the other. The first try then fails, and the second file brings another. */
static void reload_certificate(tb_reloader *reloader, uint64_t fingerprint)
{
    const tb_server_options *options = reloader->server->options;
    renewal *fresh = tb_alloc_owner(sizeof *fresh);
    tb_error err = {.arena = &fresh->arena};
    reloader->loaded_tls = fingerprint;
    fresh->reloader = reloader;
    fresh->loop_message.deliver = put_certificate_in_service;
    fresh->tls = tb_tls_new(&fresh->arena, options->tls_cert, options->tls_key, &err);
    if (fresh->tls) {
        tb_mailbox_post(&reloader->server->mailbox, &fresh->loop_message);
        return;
    }
    tb_log(TB_ERROR, "unable to reload the TLS certificate; the previous one stays in service: %s", err.message.data);
    tb_arena_release(&fresh->arena);
}

/* False if the files changed again meanwhile, or the server is stopping. */
static bool wait_until_settled(tb_reloader *reloader, snapshot seen)
{
    if (!tb_sleep(seen.has_empty_file ? EMPTY_SETTLE_TIME : SETTLE_TIME, &reloader->stop))
        return false;
    snapshot now = look(reloader);
    return now.fingerprint == seen.fingerprint && now.tls_fingerprint == seen.tls_fingerprint;
}

static void *run(void *context)
{
    tb_reloader *reloader = context;
    if (!tb_watch_start(&reloader->watch))
        tb_log(TB_WARN, "unable to watch the configuration, so it is polled: %s", tb_errno_text(errno));
    while (!tb_stopped(&reloader->stop)) {
        snapshot seen = look(reloader);
        bool retry_is_due = reloader->retry_at && tb_now() >= reloader->retry_at;
        bool has_new_certificate = seen.tls_fingerprint != reloader->loaded_tls;
        if (seen.fingerprint == reloader->loaded && !retry_is_due && !has_new_certificate) {
            await_notice(reloader, seen);
            continue;
        }
        if (!wait_until_settled(reloader, seen))
            continue;
        if (has_new_certificate)
            reload_certificate(reloader, seen.tls_fingerprint);
        else
            reload(reloader, seen.fingerprint);
    }
    tb_mailbox_post(&reloader->server->mailbox, &reloader->thread_ended);
    return NULL;
}

static void clean_up(tb_loop_message *thread_ended)
{
    tb_reloader *reloader = TB_OWNER_OF(thread_ended, tb_reloader, thread_ended);
    tb_catalog_release(reloader->latest);
    forget_failure(reloader);
    tb_watch_close(&reloader->watch);
    reloader->running = false;
    reloader->server->unfinished--;
}

void tb_reloader_init(tb_reloader *reloader, tb_server *server)
{
    const tb_server_options *options = server->options;
    *reloader = (tb_reloader){.server = server, .watch = TB_WATCH_CLOSED, .thread_ended.deliver = clean_up};
    reloader->enabled =
        !options->disable_reload && (options->origin.files.count || options->origin.folder || serves_tls(options));
    if (!reloader->enabled)
        return;
    snapshot seen = look(reloader);
    reloader->loaded = seen.fingerprint;
    reloader->loaded_tls = seen.tls_fingerprint;
}

void tb_reloader_start(tb_reloader *reloader)
{
    if (!reloader->enabled)
        return;
    reloader->latest = tb_catalog_retain(reloader->server->catalog);
    reloader->running = true;
    reloader->server->unfinished++;
    if (!tb_watch_open(&reloader->watch) || !tb_thread_start(run, reloader)) {
        tb_log(TB_ERROR, "unable to start watching the configuration; edits need a restart");
        clean_up(&reloader->thread_ended);
    }
}

void tb_reloader_stop(tb_reloader *reloader)
{
    if (!reloader->running)
        return;
    reloader->stop.reason = TB_CANCELLED;
    tb_watch_interrupt(&reloader->watch);
}
