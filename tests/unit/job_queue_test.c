#include "engine/job_queue.h"

#include "support.h"

/* A job for each letter, which is its caller. */
static tb_job *add_all(tb_job_queue *queue, const char *callers)
{
    tb_job *jobs = TB_NEW_ARRAY(&test_arena, tb_job, strlen(callers));
    for (size_t i = 0; callers[i]; i++) {
        jobs[i].caller = (uint64_t)callers[i];
        tb_job_queue_add(queue, &jobs[i]);
    }
    return jobs;
}

/* Each job as its caller and its place in `jobs`. */
static const char *take_all(tb_job_queue *queue, const tb_job *jobs)
{
    tb_buf order = test_buf();
    for (const tb_job *job = tb_job_queue_take(queue); job; job = tb_job_queue_take(queue))
        tb_buf_printf(&order, "%c%d ", (char)job->caller, (int)(job - jobs));
    assert_int_equal(queue->count, 0);
    return tb_buf_str(&order).data;
}

TEST(callers_take_turns)
{
    tb_job_queue queue = {0};
    const tb_job *jobs = add_all(&queue, "aaaabcb");
    assert_string_equal(take_all(&queue, jobs), "a0 b4 c5 a1 b6 a2 a3 ");
}

TEST(a_job_that_is_put_back_is_next)
{
    tb_job_queue queue = {0};
    const tb_job *jobs = add_all(&queue, "abab");
    tb_job_queue_put_back(&queue, tb_job_queue_take(&queue));
    assert_string_equal(take_all(&queue, jobs), "a0 b1 a2 b3 ");
}

TEST(the_caller_with_the_most_jobs_gives_way)
{
    tb_job_queue queue = {0};
    const tb_job *jobs = add_all(&queue, "ababac");
    assert_ptr_equal(tb_job_queue_displaced_by(&queue, 'd'), &jobs[4]);
    assert_ptr_equal(tb_job_queue_displaced_by(&queue, 'c'), &jobs[4]);
    assert_null(tb_job_queue_displaced_by(&queue, 'b'));
    assert_null(tb_job_queue_displaced_by(&queue, 'a'));
    take_all(&queue, jobs);
}

TEST(a_walk_that_removes_jobs_meets_each_once)
{
    for (int round = 0; round < 500; round++) {
        char callers[12] = {0};
        size_t count = 1 + random_below(sizeof callers - 1), met = 0, removed = 0;
        for (size_t i = 0; i < count; i++)
            callers[i] = (char)('a' + random_below(4));
        tb_job_queue queue = {0};
        const tb_job *jobs = add_all(&queue, callers);
        for (tb_job *next = tb_job_queue_after(&queue, NULL); next; met++) {
            tb_job *job = next;
            next = tb_job_queue_after(&queue, job);
            CHECK(!job->ok, "met twice among %s", callers);
            job->ok = true;
            if (random_below(2)) {
                tb_job_queue_remove(&queue, job);
                removed++;
            }
        }
        CHECK(met == count && queue.count == count - removed, "%zu met among %s", met, callers);
        take_all(&queue, jobs);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(callers_take_turns),
        RUN(a_job_that_is_put_back_is_next),
        RUN(the_caller_with_the_most_jobs_gives_way),
        RUN(a_walk_that_removes_jobs_meets_each_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
