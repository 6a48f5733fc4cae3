/* `dataform-compile-local`, which runs Dataform's own program on this machine. */
#include "base/encoding.h"
#include "os/child.h"
#include "os/libc.h"
#include "os/socket.h"
#include "tool/tool.h"

#include <errno.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 50, SHOWN_OUTPUT_BYTES = 64 << 10 };

static bool prepare(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    (void)err;
    TB_PUSH(
        arena, &tool->params,
        (tb_param){.name = "project_dir", .description = "The Dataform project's folder.", .type = TB_PARAM_STRING});
    return true;
}

/* False if it gave up before the end. */
static bool read_output(const tb_child *child, const tb_call *call, tb_buf *output, tb_error *err)
{
    while (!tb_stopped(call->stop)) {
        char piece[16 << 10];
        if (tb_poll(&(struct pollfd){.fd = child->output, .events = POLLIN}, 1, POLL_MILLISECONDS) < 1)
            continue;
        ssize_t size = read(child->output, piece, sizeof piece);
        if (size == 0)
            return true;
        if (size < 0)
            return tb_fail(err, TB_ERR_TOOL, "its output cannot be read: %s", tb_errno_text(errno));
        if (output->len + (size_t)size > call->result.options.ceiling)
            return tb_fail(err, TB_ERR_TOOL, "its output exceeds the limit of %zu bytes", call->result.options.ceiling);
        tb_buf_add(output, (tb_str){piece, (size_t)size});
    }
    return tb_fail_stopped(err);
}

static bool compile(tb_call *call, const char *folder, tb_error *err)
{
    tb_child child;
    if (!tb_child_start(&child, TB_WORDS("dataform", "compile", folder, "--json")))
        return tb_fail(err, TB_ERR_TOOL, "the program \"dataform\" cannot be started: %s", tb_errno_text(errno));
    tb_buf output = tb_buf_new(call->arena, TB_NO_LIMIT);
    bool is_whole = read_output(&child, call, &output, err);
    bool has_succeeded = tb_child_finish(&child, !is_whole);
    if (!is_whole)
        return false;
    tb_value text = tb_string(tb_str_trim(tb_buf_str(&output)));
    if (!has_succeeded)
        return tb_fail(err, TB_ERR_TOOL, "%.*s", TB_STR_ARG(tb_utf8_clip(text.text, SHOWN_OUTPUT_BYTES)));
    return tb_result_single(&call->result, &text, err);
}

static bool run(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    (void)tool, (void)connection;
    tb_str folder = tb_as_str(tb_call_argument(call, "project_dir"));
    if (!folder.len || tb_str_has_nul(folder))
        return tb_fail(err, TB_ERR_TOOL, "\"project_dir\" must be the path of a folder");
    const char *prefix = tb_str_starts(folder, "-") ? "./" : ""; /* or else it would be an option */
    if (!compile(call, tb_format(call->arena, "%s%.*s", prefix, TB_STR_ARG(folder)).data, err))
        return tb_wrap(err, "error executing dataform compile");
    return true;
}

const tb_tool_type tb_dataform_compile_tool = {
    .name = "dataform-compile-local", .only_reads = true, .prepare = prepare, .run = run};
