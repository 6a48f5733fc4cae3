#include "base/log.h"
#include "base/system.h"
#include "build_info.h"
#include "cli/flags.h"
#include "cli/help.h"
#include "engine/source.h"
#include "net/http_client.h"
#include "observability/observe.h"
#include "os/memory.h"
#include "os/process.h"

#include <stdio.h>
#include <unistd.h>

#ifdef TB_ADDRESS_SANITIZER
#include <sanitizer/lsan_interface.h>
#endif

static const tb_duration CLOSING_TIME = {2 * TB_SECOND};

static void say(tb_str text)
{
    tb_write_all(STDERR_FILENO, text);
}

static bool parse(tb_names words, tb_options *options, tb_arena *arena, tb_error *err)
{
    tb_names notices = {0};
    bool ok = tb_parse_command_line(arena, words, options, &notices, err);
    TB_EACH (notice, notices)
        say(tb_format(arena, "%s\n", *notice));
    const char *name = options->command->name;
    if (!ok)
        say(tb_format(arena, "Error: %s\nRun 'toolbox %s%s--help' for usage.\n", err->message.data, name,
                      *name ? " " : ""));
    return ok;
}

static bool dispatch(const tb_options *options, tb_arena *arena, tb_error *err)
{
    if (options->help)
        return tb_print_help(options->command, arena, err);
    if (options->version)
        return tb_print(TB_STR("toolbox version " TB_VERSION "\n"), err);

    bool serves_http = (options->command->flag_sets & TB_FLAGS_SERVER) && !options->server.stdio;
    tb_log_configure((tb_log_options){.level = (tb_log_level)options->log_level,
                                      .json = options->logging_format_is_json,
                                      .stdout_is_taken = !serves_http});
    if (options->command->flag_sets & TB_FLAGS_SERVER)
        tb_log_never_wait();
    tb_user_agent_configure(options->user_agent_metadata);
    tb_observe_options observe = {.otlp_endpoint = options->telemetry_otlp,
                                  .gcp = options->telemetry_gcp,
                                  .gcp_project = options->telemetry_gcp_project,
                                  .service_name = options->telemetry_service_name,
                                  .audit_log = options->audit_log,
                                  .audit_arguments = options->audit_arguments};
    if (!tb_observe_start(&observe, err))
        return false;
    bool ok = options->command->run(options, arena, err);
    tb_observe_end();
    tb_sources_await_closed(CLOSING_TIME);
    return ok;
}

static bool run(const tb_options *options, tb_arena *arena, tb_error *err)
{
    bool ok = dispatch(options, arena, err);
    tb_log_finish();
    if (ok)
        return true;
    if (err->kind && options->logging_format_is_json && !options->help && !options->version)
        tb_log(TB_ERROR, "%.*s", TB_STR_ARG(err->message));
    else if (err->kind)
        say(tb_format(arena, "Error: %.*s\n", TB_STR_ARG(err->message)));
    tb_log_finish();
    return false;
}

int main(int argc, const char **argv)
{
    static tb_arena arena;
    static tb_options options;
    tb_process_prepare();
    tb_memory_prepare();

    tb_error err = {.arena = &arena};
    tb_names words = {.items = argv + 1, .count = argc > 1 ? (size_t)argc - 1 : 0};
    bool ok = parse(words, &options, &arena, &err) && run(&options, &arena, &err);

    /* Libraries' exit handlers would pull their state from under threads that are still running. */
    fflush(NULL);
#ifdef TB_ADDRESS_SANITIZER
    __lsan_do_leak_check();
#endif
    tb_process_exit_at_once(ok ? 0 : 1);
}
