#include "cli/help.h"

#include "base/buf.h"
#include "build_info.h"
#include "cli/flags.h"

enum { PAGE_WIDTH = 100, HELP_COLUMN = 36 };

static const struct {
    unsigned sets;
    const char *title;
} sections[] = {
    {TB_FLAGS_DATABASE - 1, "Flags"}, /* a command's own */
    {TB_FLAGS_DATABASE | TB_FLAGS_FILES | TB_FLAGS_ROOT, "Configuration"},
    {TB_FLAGS_SERVER, "Serving"},
    {TB_FLAGS_CALLS, "Calls"},
    {TB_FLAGS_COMMON, "Every command"},
};

static const struct {
    const char *name, *help;
} variables[] = {
    {"TOOLBOX_DATABASE", "A database's URL, in place of --database or the argument of init."},
    {"TOOLBOX_URL", "The default of --toolbox-url."},
    {"TOOLBOX_STATE_KEY", "The secret that replicas share, for confirmations and callers' counts."},
    {"TOOLBOX_WEBHOOK_SECRET", "The secret that signs each request to a confirmWebhook."},
    {"TOOLBOX_AUDIT_KEY", "The key for hashed values in the audit log."},
};

static const char *synopsis(tb_arena *arena, const tb_command *command)
{
    return tb_format(arena, "toolbox%s%s%s%s [flags]", *command->name ? " " : "", command->name,
                     command->usage ? " " : "", command->usage ? command->usage : "")
        .data;
}

static const char *flag_label(tb_arena *arena, const tb_flag *flag)
{
    const char *letter = flag->letter ? tb_format(arena, "-%c, ", flag->letter).data : "";
    return tb_format(arena, "%s--%s%s%s", letter, flag->name, flag->value ? " " : "", flag->value ? flag->value : "")
        .data;
}

static tb_str flag_description(tb_arena *arena, const tb_flag *flag)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&text, flag->help);
    tb_names values = tb_flag_values(arena, flag);
    if (values.count)
        tb_buf_printf(&text, " Values: %s.", tb_names_join(arena, values, ", "));
    if (flag->fallback)
        tb_buf_printf(&text, " Default: %s.", flag->fallback);
    return tb_buf_str(&text);
}

static void add_entry(tb_buf *page, int indent, const char *label, tb_str description)
{
    tb_buf_printf(page, "%*s%s", indent, "", label);
    size_t column = (size_t)indent + strlen(label);
    bool on_new_line = column >= HELP_COLUMN - 1;
    for (tb_str word; tb_str_next(&description, ' ', &word); on_new_line = false) {
        if (on_new_line || column + word.len >= PAGE_WIDTH) {
            tb_buf_add_char(page, '\n');
            column = 0;
        }
        size_t gap = column < HELP_COLUMN ? HELP_COLUMN - column : 1;
        tb_buf_printf(page, "%*s%.*s", (int)gap, "", TB_STR_ARG(word));
        column += gap + word.len;
    }
    tb_buf_add_char(page, '\n');
}

bool tb_print_help(const tb_command *command, tb_arena *arena, tb_error *err)
{
    tb_buf page = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_printf(&page, "%s.\n\nUsage:\n  %s\n", command->summary, synopsis(arena, command));
    if (command == tb_commands) {
        tb_buf_add_text(&page, "  toolbox COMMAND [flags]\n\nCommands:\n");
        for (const tb_command *other = tb_commands; other->name; other++)
            if (tb_command_is_listed(other))
                tb_buf_printf(&page, "  %-17s%s\n", other->name, other->summary);
    }

    tb_buf_add_text(&page, "\nExample:\n");
    for (tb_str rest = tb_str_of(command->example), line; tb_str_next(&rest, '\n', &line);)
        tb_buf_printf(&page, "  %.*s\n", TB_STR_ARG(line));

    for (size_t i = 0; i < TB_COUNT(sections); i++) {
        unsigned sets = sections[i].sets & command->flag_sets;
        if (sets)
            tb_buf_printf(&page, "\n%s:\n", sections[i].title);
        for (const tb_flag *flag = tb_flags; flag->name; flag++)
            if (tb_flag_is_listed(flag, sets))
                add_entry(&page, flag->letter ? 2 : 6, flag_label(arena, flag), flag_description(arena, flag));
    }
    return tb_print(tb_buf_str(&page), err);
}

bool tb_run_help(const tb_options *options, tb_arena *arena, tb_error *err)
{
    const char *name = options->arguments.count ? options->arguments.items[0] : "";
    const tb_command *command = tb_command_named(name);
    if (!command)
        return tb_fail(err, TB_ERR_CONFIG, "unknown command \"%s\" for \"toolbox\"", name);
    return tb_print_help(command, arena, err);
}

/* Adds `before`, which is markup, and then `text` as a line that roff leaves as it is. */
static void add_roff(tb_buf *page, const char *before, const char *text)
{
    tb_buf_printf(page, "%s\\&", before);
    for (; *text; text++) {
        if (*text == '-' || *text == '\'')
            tb_buf_add_text(page, *text == '-' ? "\\-" : "\\(aq");
        else
            tb_buf_add_char(page, *text);
    }
    tb_buf_add_char(page, '\n');
}

static void add_roff_flags(tb_buf *page, unsigned sets)
{
    for (const tb_flag *flag = tb_flags; flag->name; flag++)
        if (tb_flag_is_listed(flag, sets)) {
            add_roff(page, ".TP\n.B ", flag_label(page->arena, flag));
            add_roff(page, "", flag_description(page->arena, flag).data);
        }
}

bool tb_run_man_page(const tb_options *options, tb_arena *arena, tb_error *err)
{
    (void)options;
    tb_buf page = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&page, ".TH TOOLBOX 1 \"\" \"toolbox " TB_VERSION "\"\n.nh\n.ad l\n"
                           ".SH NAME\ntoolbox \\- serve database tools over MCP\n"
                           ".SH SYNOPSIS\n.B toolbox\n[COMMAND] [flags]\n"
                           ".SH DESCRIPTION\ntoolbox gives AI agents tools over databases, through the Model Context "
                           "Protocol.\nIt serves the tools that tools.yaml declares, or else one database's schema and "
                           "read-only SQL, on HTTP or on standard input and output.\n"
                           ".SH COMMANDS\n");
    for (const tb_command *command = tb_commands; command->name; command++) {
        if (command != tb_commands && !tb_command_is_listed(command))
            continue;
        add_roff(&page, ".SS ", synopsis(arena, command));
        add_roff(&page, "", tb_format(arena, "%s.", command->summary).data);
        add_roff(&page, ".IP\n.EX\n", command->example);
        tb_buf_add_text(&page, ".EE\n");
        add_roff_flags(&page, command->flag_sets & sections[0].sets);
    }
    tb_buf_add_text(&page, ".SH OPTIONS\n");
    for (size_t i = 1; i < TB_COUNT(sections); i++) {
        add_roff(&page, ".SS ", sections[i].title);
        add_roff_flags(&page, sections[i].sets);
    }
    tb_buf_add_text(&page, ".SH ENVIRONMENT\n");
    for (size_t i = 0; i < TB_COUNT(variables); i++) {
        add_roff(&page, ".TP\n.B ", variables[i].name);
        add_roff(&page, "", variables[i].help);
    }
    tb_buf_add_text(&page, ".SH EXIT STATUS\n0 on success, and 1 on any failure.\n"
                           ".SH SEE ALSO\nThe manual, which starts at share/doc/toolbox/README.md under the prefix of "
                           "the installation.\n");
    return tb_print(tb_buf_str(&page), err);
}
