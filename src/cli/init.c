/* `toolbox init`: what --database serves, as a file that also names the tables and guards their secrets. */
#include "base/system.h"
#include "catalog/load.h"
#include "catalog/source_url.h"
#include "cli/commands.h"
#include "cli/init_rules.h"
#include "cli/terminal.h"
#include "engine/url_form.h"
#include "os/file.h"
#include "schema/survey.h"

#include <errno.h>
#include <stdlib.h>

#define FILE_NAME "tools.yaml"
#define EXISTS FILE_NAME " exists already, and init overwrites nothing; move it away, or use another folder"

static bool check_tenant_column(const tb_engine *engine, const char *column, tb_error *err)
{
    if (!column)
        return true;
    if (!(engine->enforces & TB_ENFORCES_TABLE_RULES))
        return tb_fail(err, TB_ERR_CONFIG, "--tenant-column needs \"rowFilters\", which a %s source cannot enforce",
                       engine->type);
    bool is_word = !tb_is_digit(*column);
    for (const char *c = column; *c; c++)
        is_word &= tb_is_word(*c);
    if (!is_word)
        return tb_fail(err, TB_ERR_CONFIG,
                       "--tenant-column also names a parameter, so it takes only letters, digits and \"_\"");
    return true;
}

static tb_catalog *load(tb_arena *arena, const tb_starter *starter, tb_error *err)
{
    tb_load_options options = {.text = tb_starter_text(arena, starter), .connect = TB_CONNECT_NOW};
    return tb_catalog_load(&options, NULL, err);
}

typedef struct {
    tb_schema_tables tables;
    tb_str omission;
} findings;

static bool survey_all(void *connection, tb_call *call, const void *context, tb_error *err)
{
    findings *found = *(findings *const *)context;
    tb_survey survey;
    if (!tb_survey_open(&survey, connection, call, (tb_sql_names){0}, err))
        return false;
    survey.most_described = 0; /* a person is waiting, not a model, and no secret column may be missed */
    survey.request.wants_keys = true;
    tb_schema_tables all = {0};
    TB_EACH (table, survey.tables)
        if (!(*table)->is_folded && !(*table)->is_incidental)
            TB_PUSH(call->arena, &all, *table);
    for (tb_schema_tables rest = all; rest.count;)
        if (!tb_survey_describe(&survey, tb_survey_next_batch(&survey, &rest), err))
            return false;
    TB_EACH (table, all)
        if ((*table)->is_shown)
            TB_PUSH(call->arena, &found->tables, *table);
    found->omission = survey.request.omission;
    return true;
}

static bool add_rules(tb_starter *starter, const char *tenant_column, tb_buf *summary, tb_error *err)
{
    /* Only the catalogue is read. Without a guard, a warning of the user's rights comes once, from the next load. */
    tb_starter unguarded = *starter;
    unguarded.write_mode = "allowed";
    tb_catalog *catalog = load(summary->arena, &unguarded, err);
    if (!catalog)
        return false;
    tb_source *source = catalog->sources.items[0];
    findings found = {0}, *place = &found;
    tb_call call;
    tb_source_begin_call(source, &call, summary->arena);
    bool ok = tb_source_run(&call, survey_all, (const void *)&place, err);
    if (ok && !found.tables.count)
        ok = tb_fail(err, TB_ERR_CONFIG, "the database has no tables that this user can read");
    if (ok)
        ok = tb_write_init_rules(source, found.tables, tenant_column, starter, summary, err);
    if (ok && found.omission.len)
        tb_buf_printf(summary, "%.*s\n", TB_STR_ARG(found.omission));
    tb_catalog_release(catalog);
    return ok;
}

/* The start has the database check each entry and condition. */
static bool try_rules(tb_arena *arena, const tb_starter *starter, tb_error *err)
{
    tb_catalog *catalog = load(arena, starter, err);
    if (!catalog)
        return tb_wrap(err, "the rules that init worked out do not fit the database");
    tb_catalog_release(catalog);
    return true;
}

static bool has_field(const tb_engine *engine, const char *key)
{
    for (const tb_field *field = engine->fields; field->key; field++)
        if (strcmp(field->key, key) == 0)
            return true;
    return false;
}

static const char *variable_for(tb_arena *arena, const char *key)
{
    tb_buf name = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&name, "DATABASE_");
    for (const char *c = key; *c; c++)
        tb_buf_add_char(&name, (char)(tb_is_letter(*c) ? *c & ~0x20 : tb_is_digit(*c) ? *c : '_'));
    return tb_buf_str(&name).data;
}

/* Each secret of the URL becomes a field whose value is a variable. Gives the names of those. */
static tb_names move_secrets_out(tb_arena *arena, tb_starter *starter)
{
    const tb_engine *engine = starter->engine;
    tb_names keys = {0}, variables = {0};
    if (!engine->url->names_file)
        starter->url = tb_url_without_secrets(arena, starter->url, &keys);
    tb_buf fields = tb_buf_new(arena, TB_NO_LIMIT), options = tb_buf_new(arena, TB_NO_LIMIT);
    TB_EACH (key, keys) {
        tb_buf *out = has_field(engine, *key) || !engine->url->options ? &fields : &options;
        TB_PUSH(arena, &variables, variable_for(arena, *key));
        tb_buf_add_text(out, out == &options ? "  " : "");
        tb_starter_write_text(out, tb_str_of(*key));
        tb_buf_printf(out, ": ${%s}%s\n", variables.items[variables.count - 1],
                      strcmp(*key, "password") == 0 ? " # or {file: PATH}" : "");
    }
    if (has_field(engine, "password") && !tb_names_has(keys, TB_STR("password")))
        tb_buf_add_text(&fields, "# password: ${DATABASE_PASSWORD} # or {file: PATH}\n");
    if (options.len)
        tb_buf_printf(&fields, "%s:\n%s", engine->url->options, tb_buf_str(&options).data);
    starter->login = tb_buf_str(&fields);
    return variables;
}

static bool fail_to_write(int cause, tb_error *err)
{
    return tb_fail(err, TB_ERR_CONFIG, "unable to write \"" FILE_NAME "\": %s", tb_errno_text(cause));
}

static bool create_file(tb_str contents, tb_error *err)
{
    int fd = open(FILE_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0 && errno == EEXIST)
        return tb_fail(err, TB_ERR_CONFIG, EXISTS);
    if (fd < 0)
        return fail_to_write(errno, err);
    bool is_written = tb_write_all(fd, contents);
    int write_error = errno;
    bool is_closed = close(fd) == 0;
    if (is_written && is_closed)
        return true;
    int cause = is_written ? errno : write_error;
    unlink(FILE_NAME); /* half of it could lack a guard */
    return fail_to_write(cause, err);
}

bool tb_run_init(const tb_options *options, tb_arena *arena, tb_error *err)
{
    const char *url = options->arguments.count ? options->arguments.items[0] : getenv("TOOLBOX_DATABASE");
    tb_starter starter = {.url = tb_str_trim(tb_str_of(url))};
    if (!starter.url.len)
        return tb_fail(err, TB_ERR_CONFIG, "init needs a database's URL, as its argument or in TOOLBOX_DATABASE");
    starter.engine = tb_engine_of_url(arena, starter.url, err);
    if (!starter.engine || !check_tenant_column(starter.engine, options->tenant_column, err))
        return false;
    if (!(starter.engine->enforces & TB_ENFORCES_BLOCKED))
        return tb_fail(err, TB_ERR_CONFIG, "SQL on %s takes no guards, so init has none to write; use --database",
                       starter.engine->type);
    if (access(FILE_NAME, F_OK) == 0)
        return tb_fail(err, TB_ERR_CONFIG, EXISTS);

    tb_buf summary = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&summary, "Wrote " FILE_NAME ".\n");
    if (!add_rules(&starter, options->tenant_column, &summary, err) || !try_rules(arena, &starter, err))
        return false;
    tb_names variables = move_secrets_out(arena, &starter);
    if (!create_file(tb_starter_text(arena, &starter), err))
        return false;
    tb_buf_add_text(&summary, "Read it, ");
    if (variables.count)
        tb_buf_printf(&summary, "set %s, ", tb_names_join(arena, variables, " and "));
    tb_buf_add_text(&summary, "and then run: toolbox --config " FILE_NAME "\n");
    tb_buf printable = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_printable(&printable, tb_buf_str(&summary), "\n");
    return tb_print(tb_buf_str(&printable), err);
}
