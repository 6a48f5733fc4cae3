/* `toolbox validate`: every fault of a configuration, in the form that editors and CI understand. */
#include "base/log.h"
#include "base/system.h"
#include "cli/commands.h"
#include "cli/load.h"
#include "cli/terminal.h"

#include <unistd.h>

static void add_count(tb_buf *out, size_t count, const char *noun)
{
    tb_buf_printf(out, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static void print_faults(tb_arena *arena, tb_faults *faults, bool fails, size_t errors, size_t warnings)
{
    tb_buf out = tb_buf_new(arena, TB_NO_LIMIT);
    tb_faults_sort(faults);
    TB_EACH (fault, faults->list) {
        const char *label = fault->severity >= TB_FAULT_WARNING ? "warning: " : "";
        tb_buf_add_printable(&out, tb_str_of(tb_fault_text(arena, fault, label)), "");
        tb_buf_add_char(&out, '\n');
    }
    if (fails) {
        add_count(&out, errors, "error");
        tb_buf_add_text(&out, ", ");
        add_count(&out, warnings, "warning");
        tb_buf_add_text(&out, errors ? "\n" : ", which --strict does not allow\n");
    }
    tb_write_all(STDERR_FILENO, tb_buf_str(&out));
}

static tb_str summary(tb_arena *arena, const tb_catalog *catalog, size_t warnings)
{
    tb_buf out = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&out, "valid: ");
    add_count(&out, catalog->sources.count, "source");
    tb_buf_add_text(&out, ", ");
    add_count(&out, catalog->groups.items[0]->tools.count, "tool");
    tb_buf_add_text(&out, ", ");
    add_count(&out, warnings, "warning");
    tb_buf_add_char(&out, '\n');
    return tb_buf_str(&out);
}

bool tb_run_validate(const tb_options *options, tb_arena *arena, tb_error *err)
{
    if (options->allow_unset && options->connect)
        return tb_fail(err, TB_ERR_CONFIG, "--allow-unset and --connect cannot be used together");
    tb_load_options load = tb_load_options_from(options, arena);
    load.tolerate_unset_variables = options->allow_unset;
    load.connect = options->connect ? TB_CONNECT_NOW : TB_CONNECT_NEVER;
    load.check_statements = load.defaults.must_exist = options->connect;
    tb_faults faults = {.arena = arena};
    tb_catalog *catalog = tb_catalog_build(&load, NULL, &faults);
    size_t errors = faults.counts[TB_FAULT_ERROR] + faults.counts[TB_FAULT_DEFECT];
    size_t warnings = faults.counts[TB_FAULT_WARNING] + faults.counts[TB_FAULT_RISK];
    if (options->strict) /* what sources find as they start goes to the log */
        warnings += tb_log_warnings();
    bool fails = errors || (options->strict && warnings);
    print_faults(arena, &faults, fails, errors, warnings);
    bool valid = false;
    if (!fails)
        valid = tb_print(summary(arena, catalog, warnings), err);
    tb_catalog_release(catalog);
    return valid;
}
