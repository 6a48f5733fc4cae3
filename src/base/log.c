#include "base/log.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/line_queue.h"
#include "base/system.h"
#include "os/file.h"

#define FINISH_TIME TB_SECOND

static tb_log_options settings = {.level = TB_INFO, .stdout_is_taken = true};

/* Standard output or standard error. */
typedef struct {
    int fd;
    tb_line_queue *queue; /* NULL: lines are written at once */
    _Atomic uint64_t dropped_in_a_row;
} stream;

static stream output = {.fd = STDOUT_FILENO}, errors = {.fd = STDERR_FILENO};
static _Atomic uint64_t dropped;
static atomic_size_t warnings;

void tb_log_configure(tb_log_options options)
{
    settings = options;
}

bool tb_log_wants(tb_log_level level)
{
    return level >= settings.level;
}

static bool streams_are_one(void)
{
    struct stat first, second;
    return fstat(output.fd, &first) == 0 && fstat(errors.fd, &second) == 0 && first.st_ino &&
           first.st_ino == second.st_ino && first.st_dev == second.st_dev;
}

void tb_log_never_wait(void)
{
    errors.queue = tb_line_queue_for(errors.fd, &dropped);
    if (!settings.stdout_is_taken) /* after 2>&1, one queue keeps the lines in order */
        output.queue = streams_are_one() ? errors.queue : tb_line_queue_for(output.fd, &dropped);
}

void tb_log_finish(void)
{
    if (output.queue && output.queue != errors.queue)
        tb_line_queue_finish(output.queue, FINISH_TIME);
    if (errors.queue)
        tb_line_queue_finish(errors.queue, FINISH_TIME);
}

uint64_t tb_log_dropped_lines(void)
{
    return dropped;
}

static void write_line(stream *to, tb_str line)
{
    if (!to->queue) {
        if (!tb_write_all(to->fd, line))
            dropped++;
        return;
    }
    if (!tb_line_queue_add(to->queue, line)) {
        to->dropped_in_a_row++;
        return;
    }
    uint64_t gap = atomic_exchange(&to->dropped_in_a_row, 0);
    if (gap)
        tb_log(TB_WARN, "%llu log lines were dropped, since nothing read them", (unsigned long long)gap);
}

size_t tb_log_warnings(void)
{
    return warnings;
}

void tb_log(tb_log_level level, const char *format, ...)
{
    static const char *const names[] = {"DEBUG", "INFO", "WARN", "ERROR"};
    if (level == TB_WARN)
        warnings++;
    if (!tb_log_wants(level))
        return;
    tb_arena scratch = {0};
    va_list args;
    va_start(args, format);
    tb_str message = tb_vformat(&scratch, format, args);
    va_end(args);

    int64_t now = tb_wall_time();
    tb_buf line = tb_buf_new(&scratch, TB_NO_LIMIT);
    tb_buf_add_text(&line, settings.json ? "{\"timestamp\":\"" : "");
    tb_buf_add_local_time(&line, now / TB_SECOND, (int32_t)(now % TB_SECOND));
    if (settings.json) {
        tb_json_writef(&line, "\",\"severity\":%s,\"message\":%.*s}\n", names[level], TB_STR_ARG(message));
    } else {
        tb_buf_printf(&line, " %s ", names[level]);
        tb_json_writef(&line, "%.*s\n", TB_STR_ARG(message));
    }
    write_line(level >= TB_WARN || settings.stdout_is_taken ? &errors : &output, tb_buf_str(&line));
    tb_arena_release(&scratch);
}
