#include "server/readiness.h"

#include "base/json.h"
#include "base/log.h"
#include "base/system.h"
#include "server/origins.h"

#include <event2/event.h>

enum { TIMEOUT_SECONDS = 2 };

typedef enum { SILENT, ANSWERED, FAILED } source_state;

static const char *const state_words[] = {[SILENT] = "timeout", [ANSWERED] = "ok", [FAILED] = "unavailable"};

/* A ping of one source, on a thread of its own, since it blocks. A source has at most one at a time. The thread has
 * `arena`, `state` and `cause` until it posts `loop_message`; all else here belongs to the event loop. */
typedef struct tb_probe {
    tb_arena arena;
    tb_site *site;
    tb_source *source; /* retained */
    source_state state;
    const char *cause;
    tb_loop_message loop_message;
    LIST_ENTRY(tb_probe) link;
} probe;

/* One request. It ends when every source has been heard of, its time is up or its client leaves. Its probes go on. */
typedef struct tb_readiness_check {
    tb_visit *visit;
    source_state *states; /* one for each source of the visit's catalog */
    const char **causes;  /* the same, if they are to be shown */
    size_t silent;
    struct event *timer;
    LIST_ENTRY(tb_readiness_check) link;
} check;

static void reply_with_causes(const check *c)
{
    tb_visit *visit = c->visit;
    const char *silence = tb_format(visit->arena, "it did not answer within %d s", TIMEOUT_SECONDS).data;
    tb_buf body = tb_buf_new(visit->arena, TB_NO_LIMIT);
    tb_buf_add_text(&body, "{\"sources\":{");
    for (size_t i = 0; i < visit->catalog->sources.count; i++) {
        tb_json_separate(&body);
        tb_json_writef(&body, "%s:{\"state\":%s,\"cause\":%s}", visit->catalog->sources.items[i]->name,
                       state_words[c->states[i]], c->states[i] == SILENT ? silence : c->causes[i]);
    }
    tb_buf_add_text(&body, "}}\n");
    tb_visit_reply_text(visit, 200, TB_JSON_TYPE, tb_buf_str(&body));
}

static void reply_with_verdict(const check *c)
{
    tb_visit *visit = c->visit;
    bool ready = !visit->server->stopping;
    bool shows_names = tb_host_is_allowed(visit); /* any host may learn the verdict, as probes use the pod's address */
    tb_buf sources = tb_buf_new(visit->arena, TB_NO_LIMIT);
    tb_buf_add_char(&sources, '{');
    for (size_t i = 0; i < visit->catalog->sources.count; i++) {
        ready &= c->states[i] == ANSWERED;
        if (shows_names) {
            tb_json_separate(&sources);
            tb_json_writef(&sources, "%s:%s", visit->catalog->sources.items[i]->name, state_words[c->states[i]]);
        }
    }
    tb_visit_reply_text(visit, ready ? 200 : 503, TB_JSON_TYPE,
                        tb_format(visit->arena, "{\"status\":\"%s\",\"sources\":%s}}\n",
                                  state_words[ready ? ANSWERED : FAILED], tb_buf_str(&sources).data));
}

static void conclude(void *context)
{
    check *c = context;
    LIST_REMOVE(c, link);
    event_free(c->timer);
    if (c->causes)
        reply_with_causes(c);
    else
        reply_with_verdict(c);
}

static void on_timeout(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    conclude(context);
}

static void note_outcome(check *c, const probe *p)
{
    const tb_catalog *catalog = c->visit->catalog;
    for (size_t i = 0; i < catalog->sources.count; i++) {
        if (catalog->sources.items[i] == p->source && c->states[i] == SILENT) {
            c->states[i] = p->state;
            c->silent--;
            if (c->causes)
                c->causes[i] = tb_text_copy(c->visit->arena, p->cause);
        }
    }
    if (!c->silent)
        conclude(c);
}

static void on_probed(tb_loop_message *loop_message)
{
    probe *p = TB_OWNER_OF(loop_message, probe, loop_message);
    LIST_REMOVE(p, link);
    for (check *c = LIST_FIRST(&p->site->readiness_checks), *next; c; c = next) {
        next = LIST_NEXT(c, link);
        note_outcome(c, p);
    }
    p->site->server->unfinished--;
    tb_source_release(p->source);
    tb_arena_release(&p->arena);
}

static void *run_probe(void *context)
{
    probe *p = context;
    tb_error err = {.arena = &p->arena};
    bool answered = tb_source_ping(p->source, (tb_duration){TIMEOUT_SECONDS * TB_SECOND}, &err);
    p->state = answered ? ANSWERED : FAILED;
    p->cause = answered ? NULL : err.message.data;
    if (!answered)
        tb_log(TB_WARN, "source \"%s\" is not ready: %.*s", p->source->name, TB_STR_ARG(err.message));
    tb_mailbox_post(&p->site->server->mailbox, &p->loop_message);
    return NULL;
}

static void ensure_probe(tb_site *site, tb_source *source)
{
    for (const probe *p = LIST_FIRST(&site->probes); p; p = LIST_NEXT(p, link))
        if (p->source == source)
            return;
    probe *p = tb_alloc_owner(sizeof *p);
    p->site = site;
    p->source = tb_source_retain(source);
    p->state = FAILED;
    p->cause = "unable to start a thread";
    p->loop_message.deliver = on_probed;
    LIST_INSERT_HEAD(&site->probes, p, link);
    site->server->unfinished++;
    if (!tb_thread_start(run_probe, p))
        tb_mailbox_post(&site->server->mailbox, &p->loop_message);
}

static void start_check(tb_visit *visit, bool shows_causes)
{
    check *c = TB_NEW(visit->arena, check);
    c->visit = visit;
    c->silent = visit->catalog->sources.count;
    c->states = TB_NEW_ARRAY(visit->arena, source_state, c->silent);
    c->causes = shows_causes ? TB_NEW_ARRAY(visit->arena, const char *, c->silent + 1) : NULL;
    c->timer = tb_must(evtimer_new(visit->server->loop, on_timeout, c));
    event_add(c->timer, &(struct timeval){.tv_sec = c->silent ? TIMEOUT_SECONDS : 0});
    LIST_INSERT_HEAD(&visit->site->readiness_checks, c, link);
    visit->cancel = conclude;
    visit->context = c;
    TB_EACH (source, visit->catalog->sources)
        ensure_probe(visit->site, *source);
}

void tb_serve_readiness(tb_visit *visit)
{
    start_check(visit, false);
}

void tb_serve_source_states(tb_visit *visit)
{
    start_check(visit, true);
}
