#include "os/thread.h"

#include "os/clock.h"
#include "os/memory.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

enum { STACK_SIZE = 8 << 20 };

#define LONGEST_WAIT (3600 * TB_SECOND) /* of one call to the system, so that no sum of times overflows */

typedef struct {
    void *(*run)(void *);
    void *argument;
} thread_task;

static atomic_size_t running_threads;

static void *run_counted(void *context)
{
    thread_task *task = context;
    task->run(task->argument);
    free(task); /* only now, since glibc maps a heap for a thread at its first malloc or free, and some need none */
    running_threads--;
    return NULL;
}

bool tb_thread_is_affordable(void)
{
    return running_threads * STACK_SIZE < tb_memory_mapping_limit() / 4;
}

static bool create_without_signals(const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
    pthread_t thread;
#ifdef TB_OS_WINDOWS
    return pthread_create(&thread, attributes, run, argument) == 0; /* Ctrl-C gets a thread of its own there */
#else
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread, attributes, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
#endif
}

bool tb_thread_start(void *(*run)(void *), void *argument)
{
    thread_task *task = malloc(sizeof *task);
    if (!task)
        return false;
    *task = (thread_task){run, argument};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
#ifndef TB_OS_WINDOWS /* where a size given here is committed at once; the linker reserves as much for each thread */
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
#endif
    running_threads++;
    bool started = create_without_signals(&attributes, run_counted, task);
    if (!started) {
        running_threads--;
        free(task);
    }
    pthread_attr_destroy(&attributes);
    return started;
}

void tb_thread_defer_to_waker(void)
{
#ifdef TB_OS_LINUX
    int policy;
    struct sched_param priority;
    /* An operator's own policy stays. musl has only the pthread form of these calls. */
    if (pthread_getschedparam(pthread_self(), &policy, &priority) == 0 && policy == SCHED_OTHER)
        pthread_setschedparam(pthread_self(), SCHED_BATCH, &priority);
#endif
}

static int64_t time_left(int64_t deadline)
{
    int64_t now = tb_now();
    if (deadline <= now)
        return 0;
    return deadline - now < LONGEST_WAIT ? deadline - now : LONGEST_WAIT;
}

static struct timespec timespec_of(int64_t nanoseconds)
{
    return (struct timespec){.tv_sec = nanoseconds / TB_SECOND, .tv_nsec = nanoseconds % TB_SECOND};
}

void tb_cond_init(tb_cond *cond)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
#ifdef TB_OS_LINUX
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
#endif
    pthread_cond_init(&cond->native, &attributes);
    pthread_condattr_destroy(&attributes);
}

void tb_cond_destroy(tb_cond *cond)
{
    pthread_cond_destroy(&cond->native);
}

void tb_cond_signal(tb_cond *cond)
{
    pthread_cond_signal(&cond->native);
}

void tb_cond_broadcast(tb_cond *cond)
{
    pthread_cond_broadcast(&cond->native);
}

void tb_cond_wait(tb_cond *cond, pthread_mutex_t *mutex)
{
    pthread_cond_wait(&cond->native, mutex);
}

bool tb_cond_wait_until(tb_cond *cond, pthread_mutex_t *mutex, int64_t deadline)
{
#ifdef TB_OS_LINUX
    struct timespec end = timespec_of(tb_now() + time_left(deadline));
#else
    /* macOS and Windows turn this into a length of time at once, so setting the clock does not stretch the wait. */
    struct timespec end = timespec_of(tb_wall_time() + time_left(deadline));
#endif
    return pthread_cond_timedwait(&cond->native, mutex, &end) == 0 || tb_now() < deadline;
}

#ifdef TB_OS_LINUX

bool tb_mutex_lock_until(pthread_mutex_t *mutex, int64_t deadline)
{
    do {
        struct timespec end = timespec_of(tb_wall_time() + time_left(deadline));
        if (pthread_mutex_timedlock(mutex, &end) == 0)
            return true;
    } while (tb_now() < deadline);
    return false;
}

void tb_semaphore_init(tb_semaphore *semaphore)
{
    sem_init(&semaphore->native, 0, 0); /* on Linux it fails only for a starting value that is too large */
}

void tb_semaphore_destroy(tb_semaphore *semaphore)
{
    sem_destroy(&semaphore->native);
}

void tb_semaphore_post(tb_semaphore *semaphore)
{
    sem_post(&semaphore->native);
}

void tb_semaphore_wait(tb_semaphore *semaphore)
{
    while (sem_wait(&semaphore->native) != 0) { /* a signal */
    }
}

bool tb_semaphore_wait_until(tb_semaphore *semaphore, int64_t deadline)
{
    do {
        struct timespec end = timespec_of(tb_wall_time() + time_left(deadline));
        if (sem_timedwait(&semaphore->native, &end) == 0)
            return true;
    } while (tb_now() < deadline);
    return false;
}

#else /* macOS has neither a timed lock nor unnamed semaphores */

bool tb_mutex_lock_until(pthread_mutex_t *mutex, int64_t deadline)
{
    while (pthread_mutex_trylock(mutex) != 0) {
        if (tb_now() >= deadline)
            return false;
        tb_pause(TB_MILLISECOND);
    }
    return true;
}

void tb_semaphore_init(tb_semaphore *semaphore)
{
    pthread_mutex_init(&semaphore->lock, NULL);
    tb_cond_init(&semaphore->posted);
    semaphore->count = 0;
}

void tb_semaphore_destroy(tb_semaphore *semaphore)
{
    tb_cond_destroy(&semaphore->posted);
    pthread_mutex_destroy(&semaphore->lock);
}

void tb_semaphore_post(tb_semaphore *semaphore)
{
    pthread_mutex_lock(&semaphore->lock);
    semaphore->count++;
    tb_cond_signal(&semaphore->posted); /* under the lock, since the waiter may destroy both next */
    pthread_mutex_unlock(&semaphore->lock);
}

void tb_semaphore_wait(tb_semaphore *semaphore)
{
    tb_semaphore_wait_until(semaphore, INT64_MAX);
}

bool tb_semaphore_wait_until(tb_semaphore *semaphore, int64_t deadline)
{
    pthread_mutex_lock(&semaphore->lock);
    bool in_time = true;
    while (!semaphore->count && in_time)
        in_time = tb_cond_wait_until(&semaphore->posted, &semaphore->lock, deadline);
    bool taken = semaphore->count > 0;
    if (taken)
        semaphore->count--;
    pthread_mutex_unlock(&semaphore->lock);
    return taken;
}

#endif
