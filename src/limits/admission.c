/* A call passes these stages. Those in brackets need a state source, and those without a limit are skipped.
 *
 *   COUNTING --> WAITING --> [ASKING <--> PAUSED] --> RUNNING [<--> RENEWING] --> LEAVING
 *
 *   COUNTING  callsPerMinute is charged.
 *   WAITING   For a slot of concurrentCalls in this process. So at most that many of a caller's calls go on to ask
 *             the state source, however many there are.
 *   ASKING    The state source is asked for a place among the calls on all replicas.
 *   PAUSED    It was not yet the call's turn there.
 *   RUNNING   The pool has the job.
 *   RENEWING  The same, while the call's place is renewed.
 *   LEAVING   The place and the slot are given back, and then the call is done. Every stage can lead here.
 *
 * `lock` guards the slots, the list `timed`, and each admission's `stage`, `due` and `job_has_ended`. The rest of an
 * admission belongs to one thread at a time. In WAITING, PAUSED and RUNNING that is whoever changes the stage under the
 * lock; in the others, whoever is told that the request to the state source is done. No pool is called under the lock,
 * since a pool may call back at once. */
#include "limits/admission.h"

#include "base/system.h"
#include "limits/shared.h"
#include "limits/slots.h"
#include "limits/tallies.h"
#include "os/thread.h"

#define FIRST_PAUSE (10 * TB_MILLISECOND)
#define LONGEST_PAUSE (200 * TB_MILLISECOND)
#define RENEWAL_INTERVAL (TB_PLACE_LIFETIME / 3)
#define SHORTEST_SLEEP (5 * TB_MILLISECOND) /* each round looks at every timed call, so near times share one */

typedef enum { COUNTING, WAITING, ASKING, PAUSED, RUNNING, RENEWING, LEAVING } call_stage;

struct tb_admission {
    tb_arena *arena;
    const tb_state *state;
    tb_pool *pool;
    tb_job *job;
    void (*done)(tb_job *job);

    call_stage stage;
    int64_t due; /* when the timer takes it up; 0 while it is not in `timed` */
    LIST_ENTRY(tb_admission) link;
    bool job_has_ended;

    tb_charge rate;
    tb_counters concurrency;
    tb_slot_claim claim;
    bool has_slots, has_place;
    const char *id; /* of its place */
    int64_t deadline, pause;
    tb_shared_request request;
};

typedef LIST_HEAD(, tb_admission) admission_list;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static admission_list timed;
static tb_cond timer_wake;
static int64_t timer_due = TB_NEVER;
static bool has_timer;

static void take_turn(tb_admission *self);

/* With the lock held. `due` is 0 for a stage that no time ends. */
static void set_stage(tb_admission *self, call_stage stage, int64_t due)
{
    if (self->due)
        LIST_REMOVE(self, link);
    self->stage = stage;
    self->due = due;
    if (!due)
        return;
    LIST_INSERT_HEAD(&timed, self, link);
    if (due < timer_due) {
        timer_due = due;
        tb_cond_signal(&timer_wake);
    }
}

static tb_admission *owner_of_request(tb_job *job)
{
    return TB_OWNER_OF(job, tb_admission, request.job);
}

/* For a request whose failure changes nothing: the place then lapses by itself. */
static void forget_request(tb_admission *self)
{
    tb_arena scratch = {0};
    tb_shared_release(&self->request, &(tb_error){.arena = &scratch});
    tb_arena_release(&scratch);
}

static void give_back_slots_and_end(tb_admission *self)
{
    tb_slot_claims granted;
    TAILQ_INIT(&granted);
    pthread_mutex_lock(&lock);
    if (self->has_slots)
        tb_slots_give_back(&self->claim, &granted);
    for (tb_slot_claim *claim = TAILQ_FIRST(&granted); claim; claim = TAILQ_NEXT(claim, link))
        set_stage(TB_OWNER_OF(claim, tb_admission, claim), ASKING, 0);
    pthread_mutex_unlock(&lock);

    for (tb_slot_claim *claim = TAILQ_FIRST(&granted), *next; claim; claim = next) {
        next = TAILQ_NEXT(claim, link);
        take_turn(TB_OWNER_OF(claim, tb_admission, claim));
    }
    self->done(self->job);
}

static void on_place_left(tb_job *request)
{
    tb_admission *self = owner_of_request(request);
    forget_request(self);
    give_back_slots_and_end(self);
}

/* The answer waits for this, so that the caller's next call finds the place free. */
static void leave(tb_admission *self)
{
    if (!self->has_place) {
        give_back_slots_and_end(self);
        return;
    }
    tb_shared_leave_place(&self->request, self->state, &self->concurrency, self->id);
    tb_shared_start(&self->request, on_place_left);
}

/* Ends a call that never reached the pool. Its error is set, unless it was cancelled. */
static void turn_away(tb_admission *self)
{
    self->job->was_stopped = true;
    if (tb_stopped(&self->job->stop))
        tb_job_explain_stop(self->job);
    leave(self);
}

static bool release_request(tb_admission *self)
{
    if (!tb_shared_release(&self->request, &self->job->error))
        return tb_wrap(&self->job->error, "unable to check the caller's limits");
    return true;
}

static void turn_away_as_busy(tb_admission *self, const char *reason)
{
    const tb_counter *counter = self->claim.waits_for ? self->claim.waits_for : &self->concurrency.items[0];
    tb_error_set(&self->job->error, TB_ERR_TOOL,
                 "%s is busy: this caller is at its limit of concurrent calls, and %s; try again later", counter->owner,
                 reason);
    turn_away(self);
}

static void give_up_waiting(tb_admission *self)
{
    const char *waited = tb_duration_text(self->arena, tb_pool_queue_timeout(self->pool, self->job));
    turn_away_as_busy(self, tb_format(self->arena, "no turn came within %s", waited).data);
}

void tb_admission_leave(tb_admission *self)
{
    pthread_mutex_lock(&lock);
    self->job_has_ended = true;
    bool is_renewing = self->stage == RENEWING;
    if (!is_renewing)
        set_stage(self, LEAVING, 0);
    pthread_mutex_unlock(&lock);
    if (!is_renewing)
        leave(self);
}

static void on_renewed(tb_job *request)
{
    tb_admission *self = owner_of_request(request);
    forget_request(self);
    pthread_mutex_lock(&lock);
    bool has_ended = self->job_has_ended;
    set_stage(self, has_ended ? LEAVING : RUNNING, has_ended ? 0 : tb_now() + RENEWAL_INTERVAL);
    pthread_mutex_unlock(&lock);
    if (has_ended)
        leave(self);
}

static void run(tb_admission *self)
{
    pthread_mutex_lock(&lock);
    set_stage(self, RUNNING, self->has_place ? tb_now() + RENEWAL_INTERVAL : 0);
    pthread_mutex_unlock(&lock);
    if (!tb_pool_submit(self->pool, self->job))
        tb_admission_leave(self);
}

/* The check for a cancel is under the lock, so that either this or tb_admission_notice_cancel sees the other. */
static void pause_before_asking_again(tb_admission *self)
{
    int64_t now = tb_now();
    self->pause = TB_MIN(TB_MAX(2 * self->pause, FIRST_PAUSE), LONGEST_PAUSE);
    pthread_mutex_lock(&lock);
    bool goes_on = now < self->deadline && !tb_stopped(&self->job->stop);
    if (goes_on)
        set_stage(self, PAUSED, TB_MIN(now + self->pause, self->deadline));
    pthread_mutex_unlock(&lock);
    if (!goes_on)
        give_up_waiting(self);
}

static void on_asked(tb_job *request)
{
    tb_admission *self = owner_of_request(request);
    bool granted = self->request.granted;
    self->has_place = release_request(self);
    if (!self->has_place)
        turn_away(self);
    else if (granted)
        run(self);
    else
        pause_before_asking_again(self);
}

static void ask_for_place(tb_admission *self)
{
    tb_shared_hold_place(&self->request, self->state, &self->concurrency, self->id, false);
    tb_shared_start(&self->request, on_asked);
}

/* The call has its slots in this process. */
static void take_turn(tb_admission *self)
{
    self->has_slots = true;
    if (self->state->source && self->concurrency.count) {
        self->id = tb_random_uuid(self->arena);
        ask_for_place(self);
    } else {
        run(self);
    }
}

/* Moves the calls whose time has come to `ready`, in their next stage. With the lock held. */
static void collect_due(admission_list *ready, int64_t now)
{
    timer_due = TB_NEVER;
    for (tb_admission *each = LIST_FIRST(&timed), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        if (now < each->due) {
            timer_due = TB_MIN(timer_due, each->due);
            continue;
        }
        if (each->stage == WAITING) {
            tb_slots_stop_waiting(&each->claim);
            set_stage(each, LEAVING, 0);
        } else {
            set_stage(each, each->stage == PAUSED ? ASKING : RENEWING, 0);
        }
        LIST_INSERT_HEAD(ready, each, link);
    }
}

static void take_up(tb_admission *self)
{
    if (self->stage == LEAVING) {
        give_up_waiting(self);
    } else if (self->stage == ASKING) {
        ask_for_place(self);
    } else {
        tb_shared_hold_place(&self->request, self->state, &self->concurrency, self->id, true);
        tb_shared_start(&self->request, on_renewed);
    }
}

static void *run_timer(void *unused)
{
    (void)unused;
    for (;;) {
        admission_list ready = {0};
        pthread_mutex_lock(&lock);
        for (int64_t now = tb_now(); now < timer_due; now = tb_now())
            tb_cond_wait_until(&timer_wake, &lock, TB_MAX(timer_due, now + SHORTEST_SLEEP));
        collect_due(&ready, tb_now());
        pthread_mutex_unlock(&lock);
        for (tb_admission *each = LIST_FIRST(&ready), *next; each; each = next) {
            next = LIST_NEXT(each, link);
            take_up(each);
        }
    }
    return NULL;
}

/* With the lock held. The thread lives as long as the process. */
static bool start_timer(void)
{
    if (has_timer)
        return true;
    tb_cond_init(&timer_wake);
    has_timer = tb_thread_start(run_timer, NULL);
    if (!has_timer)
        tb_cond_destroy(&timer_wake);
    return has_timer;
}

static void wait_for_slots(tb_admission *self)
{
    pthread_mutex_lock(&lock);
    bool goes_on = !tb_stopped(&self->job->stop);
    if (goes_on && self->concurrency.count)
        goes_on = start_timer(); /* it is what ends a wait for a slot at the deadline */
    tb_slots_outcome outcome = goes_on ? tb_slots_take(&self->claim) : TB_SLOTS_TAKEN;
    if (outcome == TB_SLOTS_WAITING)
        set_stage(self, WAITING, self->deadline);
    pthread_mutex_unlock(&lock);

    if (!goes_on) { /* after a cancel, turn_away replaces this error */
        tb_error_set(&self->job->error, TB_ERR_INTERNAL, "unable to start a thread");
        turn_away(self);
    } else if (outcome == TB_SLOTS_TAKEN) {
        take_turn(self);
    } else if (outcome == TB_SLOTS_TOO_MANY_WAITING) {
        turn_away_as_busy(self, tb_format(self->arena, "%d more are waiting", TB_MAX_WAITING_JOBS).data);
    }
}

static void after_counting(tb_admission *self, bool was_counted)
{
    const tb_counter *exceeded = self->rate.exceeded;
    if (exceeded)
        tb_error_set(&self->job->error, TB_ERR_REFUSED,
                     "this caller has reached its limit of %lld calls per minute on %s; try again in %s",
                     (long long)exceeded->limit, exceeded->owner, tb_charge_time_left(self->arena, &self->rate));
    if (exceeded || !was_counted)
        turn_away(self);
    else
        wait_for_slots(self);
}

static void on_counted(tb_job *request)
{
    tb_admission *self = owner_of_request(request);
    after_counting(self, release_request(self));
}

tb_admission *tb_admission_new(const tb_call *call, tb_pool *pool, tb_job *job, void (*done)(tb_job *job))
{
    const tb_caller_rules *rules = call->caller_rules;
    tb_admission *self = TB_NEW(call->arena, tb_admission);
    job->waiting_since = tb_now(); /* the wait here and the one in the pool have one deadline */
    *self = (tb_admission){
        .arena = call->arena,
        .state = rules->state,
        .pool = pool,
        .job = job,
        .done = done,
        .concurrency = tb_counters_for(call->arena, rules, TB_CONCURRENT_CALLS),
        .claim.counters = &self->concurrency,
        .deadline = tb_time_after(job->waiting_since, tb_pool_queue_timeout(pool, job)),
    };
    if (!call->confirmed) /* a confirmed write was counted with its question */
        self->rate = (tb_charge){.counters = tb_counters_for(call->arena, rules, TB_CALLS_PER_MINUTE), .amount = 1};
    return self;
}

void tb_admission_enter(tb_admission *self)
{
    if (!self->rate.counters.count) {
        wait_for_slots(self);
    } else if (self->state->source) {
        tb_shared_charge(&self->request, self->state, &self->rate);
        tb_shared_start(&self->request, on_counted);
    } else {
        after_counting(self, tb_tallies_charge(&self->rate, tb_now(), &self->job->error));
    }
}

void tb_admission_notice_cancel(tb_admission *self)
{
    pthread_mutex_lock(&lock);
    bool is_waiting = self->stage == WAITING || self->stage == PAUSED;
    if (self->stage == WAITING)
        tb_slots_stop_waiting(&self->claim);
    if (is_waiting)
        set_stage(self, LEAVING, 0);
    pthread_mutex_unlock(&lock);
    if (is_waiting)
        turn_away(self);
}
