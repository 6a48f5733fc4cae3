#include "server/server.h"

#include "base/log.h"
#include "observability/audit.h"
#include "observability/telemetry.h"
#include "os/process.h"
#include "server/core.h"
#include "server/reload.h"

#include <event2/event.h>
#include <unistd.h>

enum { DEFAULT_MAX_REQUEST_BYTES = 10 << 20, SHUTDOWN_TICK_MICROSECONDS = 5000, WATCH_DELAY_MICROSECONDS = 20000 };
#define DRAIN_TIME (10 * TB_SECOND)
#define CANCEL_TIME (2 * TB_SECOND)

/* The server ends in three steps, which `shutdown_tick` drives:
 *
 *   Draining    `stopping` is set. The front end takes nothing new, and its requests have until `deadline` to finish.
 *   Cancelling  `front` is NULL, and its requests have been cancelled. They have until a new `deadline` to come back.
 *   Ended       The loop breaks. The arena is released only if nothing is `unfinished`, which could still use it. */
typedef struct {
    tb_server server;
    tb_arena arena;
    tb_front *front; /* NULL once it is aborted */
    tb_reloader reloader;
    struct event *shutdown_tick, *progress_tick, *watch_delay;
    int64_t deadline;
} process;

static void free_event(void *event)
{
    event_free(event);
}

static struct event *new_event(process *p, int signal_number, event_callback_fn callback)
{
    short what = signal_number < 0 ? EV_PERSIST : EV_PERSIST | EV_SIGNAL;
    struct event *event = tb_must(event_new(p->server.loop, signal_number, what, callback, p));
    tb_arena_defer(&p->arena, free_event, event);
    return event;
}

static void start_ticking(void *context)
{
    process *p = context;
    if (!event_pending(p->progress_tick, EV_TIMEOUT, NULL))
        event_add(p->progress_tick, &(struct timeval){.tv_sec = 1});
}

static void on_progress_tick(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    process *p = context;
    if (!tb_mcp_tick(p->server.mcp))
        event_del(p->progress_tick);
}

/* It comes a moment after the start, so that a client's first request does not wait for one more thread. An edit in
 * between is not missed: the reloader begins by comparing the files with those that were loaded. */
static void start_watching(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    process *p = context;
    event_del(p->watch_delay);
    if (!p->server.stopping)
        tb_reloader_start(&p->reloader);
}

static void abort_front(process *p)
{
    tb_front *front = p->front;
    p->front = NULL;
    p->deadline = tb_now() + CANCEL_TIME;
    front->abort(front);
}

static void continue_shutdown(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    process *p = context;
    if (p->front) {
        tb_mcp_end_waiting(p->server.mcp);
        if (p->front->drain(p->front)) {
            abort_front(p);
        } else if (tb_now() >= p->deadline) {
            tb_log(TB_WARN, "cancelling the requests that have not finished");
            abort_front(p);
        }
    }
    if (!p->front && (!p->server.unfinished || tb_now() >= p->deadline))
        event_base_loopbreak(p->server.loop);
}

void tb_server_stop(tb_server *server)
{
    process *p = TB_OWNER_OF(server, process, server);
    if (server->stopping)
        return;
    server->stopping = true;
    p->deadline = tb_now() + DRAIN_TIME;
    tb_reloader_stop(&p->reloader);
    event_add(p->shutdown_tick, &(struct timeval){.tv_usec = SHUTDOWN_TICK_MICROSECONDS});
    event_active(p->shutdown_tick, EV_TIMEOUT, 0);
}

static void on_stop_signal(evutil_socket_t number, short what, void *context)
{
    (void)number, (void)what;
    process *p = context;
    if (!p->server.stopping) {
        tb_log(TB_WARN, "Shutting down gracefully...");
        tb_server_stop(&p->server);
    } else if (p->front) {
        p->deadline = 0; /* a second signal cuts the drain short */
    }
}

static void on_hang_up_signal(evutil_socket_t number, short what, void *context)
{
    (void)number, (void)what, (void)context;
    tb_audit_reopen();
}

static void exit_at_once(int number)
{
    (void)number;
    tb_process_exit_at_once(0);
}

/* Before the loop and after it there is no call to wait for, and a silent source can make either stretch long. */
static void handle_signals_outside_loop(void)
{
    tb_process_on_stop_signal(exit_at_once);
    tb_process_ignore_reopen_signal();
}

static void free_loop(void *loop)
{
    event_base_free(loop);
}

static void close_mailbox(void *mailbox)
{
    tb_mailbox_close(mailbox);
}

static bool open_loop(process *p, tb_error *err)
{
    struct event_config *config = tb_must(event_config_new());
    event_config_set_flag(config, EVENT_BASE_FLAG_IGNORE_ENV); /* on Linux the mailbox relies on epoll */
    p->server.loop = event_base_new_with_config(config);
    event_config_free(config);
    if (!p->server.loop)
        return tb_fail(err, TB_ERR_INTERNAL, "unable to create the event loop");
    tb_arena_defer(&p->arena, free_loop, p->server.loop);
    tb_arena_defer(&p->arena, close_mailbox, &p->server.mailbox);
    p->shutdown_tick = new_event(p, -1, continue_shutdown);
    p->progress_tick = new_event(p, -1, on_progress_tick);
    p->watch_delay = new_event(p, -1, start_watching);
    event_add(new_event(p, TB_SIGNAL_TERMINATE, on_stop_signal), NULL);
    event_add(new_event(p, TB_SIGNAL_INTERRUPT, on_stop_signal), NULL);
    if (TB_SIGNAL_REOPEN != 0)
        event_add(new_event(p, TB_SIGNAL_REOPEN, on_hang_up_signal), NULL);
    return tb_mailbox_open(&p->server.mailbox, p->server.loop, err);
}

static void drop_catalog(void *context)
{
    tb_server *server = context;
    tb_mcp_free(server->mcp);
    tb_catalog_release(server->catalog);
}

static bool load_catalog(process *p, tb_error *err)
{
    tb_server *server = &p->server;
    const tb_server_options *options = server->options;
    tb_reloader_init(&p->reloader, server);
    server->catalog = options->origin.load(options->origin.context, NULL, err);
    if (!server->catalog)
        return false;
    tb_mcp_options mcp = {.disabled_extensions = options->disable_ext,
                          .apps_for_older_clients = options->disable_extension_check,
                          .max_request_bytes = server->max_request_bytes,
                          .start_ticking = start_ticking,
                          .context = p};
    tb_telemetry_observe_mcp(&mcp);
    server->mcp = tb_mcp_new(&mcp, server->catalog);
    tb_arena_defer(&p->arena, drop_catalog, server);
    return true;
}

static bool start(process *p, tb_error *err)
{
    tb_server *server = &p->server;
    if (!load_catalog(p, err) || !open_loop(p, err))
        return false;
    if (server->options->stdio)
        p->front = tb_stdio_front_start(server, err);
    else
        p->front = tb_http_front_start(server, &p->arena, err);
    return p->front != NULL;
}

bool tb_serve(const tb_server_options *options, tb_error *err)
{
    static process p; /* a thread that nothing can interrupt may still post to its mailbox afterwards */
    int64_t limit = options->http_max_request_bytes;
    p.server.options = options;
    p.server.max_request_bytes = limit > 0 ? TB_MIN((size_t)limit, TB_NO_LIMIT) : DEFAULT_MAX_REQUEST_BYTES;
    handle_signals_outside_loop();
    bool started = start(&p, err);
    if (started) {
        event_add(p.watch_delay, &(struct timeval){.tv_usec = WATCH_DELAY_MICROSECONDS});
        event_base_dispatch(p.server.loop);
        tb_reloader_free(&p.reloader);
    }
    if (!p.server.unfinished)
        tb_arena_release(&p.arena);
    return started;
}
