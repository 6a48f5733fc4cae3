/* Threads, and waits with a deadline. Mutexes, pthread_once and conditions without a deadline are plain pthreads.
 * A deadline is a time by tb_now; INT64_MAX never comes. */
#pragma once

#include "os/target.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef TB_OS_LINUX
#include <semaphore.h>
#endif

/* A detached thread with an 8 MiB stack, which receives no signals. */
bool tb_thread_start(void *(*run)(void *), void *argument);

/* False once the stacks take a quarter of what `ulimit -v` or `ulimit -d` allows. Ask before starting a thread that
 * would only add speed. */
bool tb_thread_is_affordable(void);

/* Asks that the calling thread, when woken, not take the core from the thread that woke it. */
void tb_thread_defer_to_waker(void);

/* False if the deadline came first. */
bool tb_mutex_lock_until(pthread_mutex_t *mutex, int64_t deadline);

/* A condition that can be waited for with a deadline. It has no static initializer. */
typedef struct {
    pthread_cond_t native;
} tb_cond;

void tb_cond_init(tb_cond *cond);
void tb_cond_destroy(tb_cond *cond);
void tb_cond_signal(tb_cond *cond);
void tb_cond_broadcast(tb_cond *cond);
void tb_cond_wait(tb_cond *cond, pthread_mutex_t *mutex);
bool tb_cond_wait_until(tb_cond *cond, pthread_mutex_t *mutex, int64_t deadline); /* false once it has come */

/* Starts at zero. The thread that waited may destroy it as soon as its wait returns true. */
typedef struct {
#ifdef TB_OS_LINUX
    sem_t native;
#else
    pthread_mutex_t lock;
    tb_cond posted;
    unsigned count;
#endif
} tb_semaphore;

void tb_semaphore_init(tb_semaphore *semaphore);
void tb_semaphore_destroy(tb_semaphore *semaphore);
void tb_semaphore_post(tb_semaphore *semaphore);
void tb_semaphore_wait(tb_semaphore *semaphore);
bool tb_semaphore_wait_until(tb_semaphore *semaphore, int64_t deadline);
