#include "observability/audit.h"

#include "base/line_queue.h"
#include "base/log.h"
#include "base/system.h"
#include "observability/audit_line.h"
#include "os/file.h"

#include <errno.h>
#include <pthread.h>

/* A call waits this long for a pipe to take its line. A reader that is slower is not waited for until it catches up. */
#define PIPE_WAIT_TIME (100 * TB_MILLISECOND)
#define FINISH_TIME TB_SECOND

/* Any thread that finishes a call writes here. `path`, `all_arguments` and `queue` are set before `is_open`, and then
 * stay as they are. `lock` guards `fd` and `lost_in_a_row`, and is held for a whole line, so that lines do not mix and
 * a reopening comes between two of them. `is_open` is read without the lock only to skip the work of making a line;
 * it is cleared under the lock, so a writer looks again there. */
static struct {
    atomic_bool is_open;
    _Atomic uint64_t lost;
    pthread_mutex_t lock;
    const char *path;
    bool all_arguments;
    int fd;
    tb_line_queue *queue; /* for a pipe, which then stays open for good; NULL for a file */
    uint64_t lost_in_a_row;
} audit = {.lock = PTHREAD_MUTEX_INITIALIZER};

bool tb_audit_open(const char *path, bool all_arguments, tb_error *err)
{
    audit.fd = tb_file_open_log(path);
    if (audit.fd < 0)
        return tb_fail(err, TB_ERR_CONFIG, "unable to open the audit log \"%s\": %s", path, tb_errno_text(errno));
    audit.path = path;
    audit.all_arguments = all_arguments;
    audit.queue = tb_line_queue_for(audit.fd, &audit.lost);
    audit.is_open = true;
    return true;
}

void tb_audit_close(void)
{
    pthread_mutex_lock(&audit.lock);
    bool was_open = atomic_exchange(&audit.is_open, false);
    if (was_open && !audit.queue)
        close(audit.fd);
    uint64_t lost = audit.lost_in_a_row;
    pthread_mutex_unlock(&audit.lock);
    size_t unwritten = was_open && audit.queue ? tb_line_queue_finish(audit.queue, FINISH_TIME) : 0;
    if (unwritten)
        tb_log(TB_ERROR, "nothing reads the audit log \"%s\"; its last %llu lines are lost", audit.path,
               (unsigned long long)lost + unwritten);
}

void tb_audit_reopen(void)
{
    if (!audit.is_open || audit.queue)
        return;
    int fd = tb_file_open_log(audit.path);
    if (fd < 0) {
        tb_log(TB_ERROR, "unable to reopen the audit log \"%s\", so the old file stays in use: %s", audit.path,
               tb_errno_text(errno));
        return;
    }
    pthread_mutex_lock(&audit.lock);
    close(audit.fd);
    audit.fd = fd;
    pthread_mutex_unlock(&audit.lock);
}

uint64_t tb_audit_lost_lines(void)
{
    return audit.lost;
}

/* A line that fits only in part is taken back, so that the file stays readable. */
static const char *write_to_file(tb_str line)
{
    off_t end = lseek(audit.fd, 0, SEEK_END);
    if (tb_write_all(audit.fd, line))
        return NULL;
    int cause = errno;
    if (end >= 0 && lseek(audit.fd, 0, SEEK_END) > end && ftruncate(audit.fd, end) != 0)
        tb_log(TB_ERROR, "the audit log \"%s\" ends in part of a line", audit.path);
    audit.lost++;
    return tb_errno_text(cause);
}

static const char *write_to_pipe(tb_str line)
{
    uint64_t lost_before = audit.lost;
    if (tb_line_queue_add(audit.queue, line))
        tb_line_queue_flush(audit.queue, PIPE_WAIT_TIME);
    return audit.lost == lost_before ? NULL : "nothing reads it";
}

static void append(tb_str line)
{
    const char *cause = audit.queue ? write_to_pipe(line) : write_to_file(line);
    if (cause && !audit.lost_in_a_row)
        tb_log(TB_ERROR, "unable to write the audit log \"%s\": %s", audit.path, cause);
    if (!cause && audit.lost_in_a_row)
        tb_log(TB_WARN, "the audit log \"%s\" is written again; %llu lines were lost", audit.path,
               (unsigned long long)audit.lost_in_a_row);
    audit.lost_in_a_row = cause ? audit.lost_in_a_row + 1 : 0;
}

void tb_audit_note_call(const tb_invocation *invocation)
{
    if (!audit.is_open)
        return;
    tb_arena scratch = {0};
    tb_str line = tb_audit_line(&scratch, invocation, audit.all_arguments);
    pthread_mutex_lock(&audit.lock);
    if (audit.is_open)
        append(line);
    pthread_mutex_unlock(&audit.lock);
    tb_arena_release(&scratch);
}
