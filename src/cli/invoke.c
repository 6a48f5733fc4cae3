#include "catalog/invoke.h"
#include "base/json.h"
#include "base/log.h"
#include "base/system.h"
#include "cli/commands.h"
#include "cli/load.h"
#include "cli/terminal.h"
#include "cli/unmet_demands.h"
#include "os/terminal.h"

#include <errno.h>
#include <unistd.h>

enum { SIGNAL_CHECK_MS = 100 };

static tb_stop interrupt;

static void on_signal(int number)
{
    (void)number;
    interrupt.reason = TB_CANCELLED;
}

static bool read_arguments(tb_invocation *invocation, tb_str text, tb_error *err)
{
    if (!tb_str_trim(text).len)
        return true;
    const tb_value *arguments = tb_json_parse(invocation->arena, text, err);
    if (!arguments)
        return tb_wrap(err, "params must be a valid JSON string");
    if (arguments->type != TB_NULL && arguments->type != TB_OBJECT)
        return tb_fail(err, TB_ERR_REQUEST, "params must be a JSON object, not %s", tb_value_noun(arguments));
    invocation->arguments = arguments->type == TB_OBJECT ? arguments : NULL;
    return true;
}

static const char *offer(tb_arena *arena, const tb_group *group, tb_str name)
{
    tb_names names = {0};
    TB_EACH (tool, group->tools)
        TB_PUSH(arena, &names, (*tool)->name);
    const char *nearest = tb_names_nearest(names, name);
    if (nearest)
        return tb_format(arena, "did you mean \"%s\"?", nearest).data;
    if (!names.count)
        return "the configuration has no tools: declare one, or add a built-in set with --prebuilt";
    return tb_format(arena, "the configuration has %s", tb_names_abridged(arena, names)).data;
}

static bool find_tool(tb_invocation *invocation, tb_str name, tb_error *err)
{
    const tb_group *everything = tb_catalog_group(invocation->catalog, TB_STR(""));
    invocation->tool = tb_group_tool(everything, name);
    if (invocation->tool)
        return true;
    return tb_fail(err, TB_ERR_REQUEST, "tool \"%s\" not found; %s", name.data,
                   offer(invocation->arena, everything, name));
}

/* False after a signal. A plain read would miss one that came just before it. */
static bool await_input(void)
{
    while (!tb_stopped(&interrupt))
        if (tb_terminal_await_input(SIGNAL_CHECK_MS))
            return true;
    return false;
}

static bool ask(tb_arena *arena, tb_str question, tb_error *err)
{
    tb_buf prompt = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_printable(&prompt, question, "\n\t");
    if (!tb_is_terminal(STDIN_FILENO) || !tb_is_terminal(STDERR_FILENO))
        return tb_fail(err, TB_ERR_REFUSED,
                       "this write needs confirmation (writeMode: confirm), and there is no terminal to ask on; "
                       "pass --yes to agree\n%s",
                       tb_buf_str(&prompt).data);
    tb_buf_add_text(&prompt, "\nRun it? [y/N] ");
    tb_write_all(STDERR_FILENO, tb_buf_str(&prompt));

    char line[4096]; /* a terminal hands over one line at a time, and none is longer */
    ssize_t length = await_input() ? read(STDIN_FILENO, line, sizeof line) : 0;
    tb_str answer = tb_str_trim((tb_str){line, (size_t)TB_MAX(length, 0)});
    if (!tb_str_is_nocase(answer, "y") && !tb_str_is_nocase(answer, "yes"))
        return tb_fail(err, TB_ERR_REFUSED, "the write was not confirmed");
    return true;
}

static bool run(tb_invocation *invocation, tb_error *err)
{
    tb_process_on_stop_signal(on_signal); /* the first cancels the query or the question; a second ends the process */
    tb_warn_of_tokens_on_invoke(invocation->tool);
    const tb_error *failure = &invocation->job.error;
    bool ok = tb_invoke_and_wait(invocation, &interrupt);
    if (!ok && failure->kind == TB_ERR_CONFIRM) {
        if (!ask(invocation->arena, failure->message, err))
            return false;
        invocation->confirmed = true;
        ok = tb_invoke_and_wait(invocation, &interrupt);
    }
    tb_process_on_stop_signal(NULL);
    if (ok && invocation->notice.data)
        tb_log(TB_WARN, "%.*s", TB_STR_ARG(invocation->notice));
    if (ok)
        return true;
    tb_buf message = tb_buf_new(invocation->arena, TB_NO_LIMIT);
    tb_buf_add_printable(&message, failure->message, "\n\t");
    return tb_fail(err, failure->kind, "%s", tb_buf_str(&message).data);
}

typedef struct {
    tb_json_indenter indenter;
    tb_buf text;
    tb_error *err;
} printer;

static bool print_piece(void *context, tb_str piece)
{
    printer *p = context;
    p->text.len = 0;
    tb_json_indent(&p->indenter, &p->text, piece);
    return tb_print(tb_buf_str(&p->text), p->err);
}

static bool keep_piece(void *context, tb_str piece)
{
    tb_buf_add(&((printer *)context)->text, piece);
    return true;
}

static bool read_result(const tb_spool *result, bool (*take)(void *, tb_str), printer *p)
{
    if (tb_spool_read(result, take, p))
        return true;
    if (p->err->kind) /* it was the printing that failed */
        return false;
    return tb_fail(p->err, TB_ERR_INTERNAL, "cannot read the result back: %s", tb_errno_text(errno));
}

/* A result that has no columns and is no prose is printed as JSON, whatever was asked for. */
static bool print_result(const tb_invocation *invocation, tb_error *err)
{
    const tb_spool *result = &invocation->call.result.spool;
    printer p = {.text = tb_buf_new(invocation->arena, TB_NO_LIMIT), .err = err};
    if (invocation->as_table) {
        if (!read_result(result, keep_piece, &p))
            return false;
        tb_error too_deep = {.arena = invocation->arena};
        tb_buf table = tb_buf_new(invocation->arena, TB_NO_LIMIT);
        const tb_value *value = tb_json_parse_reply(invocation->arena, tb_buf_str(&p.text), &too_deep);
        if (invocation->call.result.is_plain_text) {
            tb_buf_add_printable(&table, tb_as_str(value), "\n");
            tb_buf_add_char(&table, '\n');
            return tb_print(tb_buf_str(&table), err);
        }
        if (tb_buf_add_table(&table, value))
            return tb_print(tb_buf_str(&table), err);
    }
    return read_result(result, print_piece, &p) && tb_print(TB_STR("\n"), err);
}

static bool invoke_and_print(tb_invocation *invocation, tb_str tool_name, tb_error *err)
{
    if (!find_tool(invocation, tool_name, err) || !run(invocation, err))
        return false;
    return print_result(invocation, err);
}

bool tb_run_invoke(const tb_options *options, tb_arena *arena, tb_error *err)
{
    tb_arena request = {0};
    tb_invocation invocation = {
        .arena = &request,
        .route = "cli",
        .arguments_are_trusted = true,
        .confirmed = options->yes,
        .as_table = options->format == TB_OUTPUT_TABLE,
        .wrap = TB_WRAP_JSON,
    };
    const char *const *words = options->arguments.items;
    tb_load_options load;
    if (!tb_load_options_with_database(options, arena, &load, err))
        return false;
    /* The JSON comes first, so that a slip in it is told without connecting to anything. */
    tb_str json = tb_str_of(options->arguments.count > 1 ? words[1] : "");
    tb_catalog *catalog = NULL;
    if (read_arguments(&invocation, json, err))
        catalog = tb_catalog_load(&load, NULL, err);
    invocation.catalog = catalog;
    bool ok = false;
    if (catalog)
        ok = invoke_and_print(&invocation, tb_str_of(words[0]), err);
    tb_arena_release(&request);
    tb_catalog_release(catalog);
    return ok;
}
