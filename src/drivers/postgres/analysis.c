#include "drivers/postgres/analysis.h"

#include "drivers/postgres/connection.h"
#include "drivers/postgres/names.h"
#include "drivers/postgres/parser.h"

static const char *const showable_settings[] = {
    "server_version",
    "server_version_num",
    "server_encoding",
    "client_encoding",
    "timezone",
    "datestyle",
    "intervalstyle",
    "search_path",
    "statement_timeout",
    "application_name",
    "transaction_isolation",
    "transaction_read_only",
    "max_connections",
    "shared_buffers",
    "work_mem",
    "default_transaction_read_only",
    NULL,
};

static bool binds_setting(const tb_sql_call *sql, const char *name)
{
    TB_EACH (setting, sql->settings)
        if (tb_str_is_nocase(tb_str_of(setting->name), name))
            return true;
    return false;
}

static void check_shown_setting(const tb_sql_call *sql, const char *shown, tb_statement *statement)
{
    tb_arena *arena = sql->call->arena;
    tb_names showable = {0};
    for (const char *const *name = showable_settings; *name; name++)
        if (!binds_setting(sql, *name))
            TB_PUSH(arena, &showable, *name);
    if (tb_names_has(showable, tb_str_lower(arena, tb_str_of(shown))))
        return;
    statement->forbidden = tb_format(arena, "SHOW %s", shown).data;
    statement->instead = tb_format(arena, "SHOW of %s", tb_names_join(arena, showable, ", ")).data;
}

static bool may_be_catalogue(tb_pg_name table)
{
    if (table.schema)
        return tb_words_index(TB_WORDS("pg_catalog", "information_schema", "pg_toast"), tb_str_of(table.schema)) >= 0;
    return tb_str_starts(tb_str_of(table.name), "pg_");
}

/* pg_settings leaves out the role, and the settings that an application makes up, which have a dot. */
static bool pg_settings_shows_a_tenant(const tb_sql_call *sql)
{
    TB_EACH (setting, sql->settings)
        if (!strchr(setting->name, '.') && !tb_str_is_nocase(tb_str_of(setting->name), "role"))
            return true;
    return false;
}

/* A write to a catalogue could change settings or what a function does, and a view over one would pass writes on. */
static void check_catalogue(const tb_sql_call *sql, const tb_pg_table_use *table, tb_statement *statement)
{
    tb_arena *arena = sql->call->arena;
    bool changes =
        statement->kind == TB_STATEMENT_DEFINITION || (statement->kind == TB_STATEMENT_WRITE && table->written);
    bool shows_tenant = tb_pg_same(table->name.name, "pg_settings") && pg_settings_shows_a_tenant(sql);
    if (may_be_catalogue(table->name) && (changes || shows_tenant))
        statement->forbidden =
            tb_format(arena, "%s the system catalogue %s", changes ? "a change to or over" : "reading",
                      tb_sql_name_text(arena, tb_pg_sql_name(table->name)).data)
                .data;
}

/* The parser gives only the start. Absent unless the tokens there spell the name plainly, as U&"..." does not. */
static tb_str span_of(tb_arena *arena, tb_str text, const tb_pg_table_use *table)
{
    if (!table->position || table->position >= text.len)
        return (tb_str){0};
    tb_lexer lexer = {.dialect = &tb_postgres_dialect, .sql = text, .position = table->position};
    const char *parts[] = {table->database, table->name.schema, table->name.name};
    for (size_t i = 0; i < TB_COUNT(parts); i++) {
        if (!parts[i])
            continue;
        tb_token token = tb_lexer_next(&lexer);
        tb_str spelt = token.kind == TB_TOKEN_WORD ? tb_str_lower(arena, token.text) : tb_token_unquote(arena, &token);
        tb_lexer ahead = lexer;
        tb_token next = tb_lexer_next(&ahead);
        if (!tb_token_is_name(&token) || !tb_str_is(spelt, parts[i]) || tb_token_is_symbol(&next, '&'))
            return (tb_str){0};
        if (i + 1 < TB_COUNT(parts))
            lexer = ahead;
    }
    return tb_str_slice(text, table->position, lexer.position);
}

static tb_table_reference reference_of(const tb_sql_call *sql, tb_str text, const tb_pg_table_use *table)
{
    const tb_pg_connection *connection = sql->connection;
    tb_table_reference reference = {
        .name = tb_pg_sql_name(table->name),
        .span = span_of(sql->call->arena, text, table),
        .written = table->written,
        .shows_other_sessions =
            tb_pg_same(table->name.name, "pg_stat_activity") || tb_pg_same(table->name.name, "pg_stat_statements"),
        .hint = table,
    };
    if (table->database && !tb_pg_same(table->database, connection->config->database))
        return reference;
    /* A bare name leads to the table that the same name in a list does, wherever the search path has that. */
    bool is_looked_up = !table->name.schema && tb_pg_same(table->placed_by, table->name.name);
    reference.table.identity = (tb_table_identity){.name = reference.name, .found_bare = is_looked_up};
    return reference;
}

static tb_statement without_names(tb_str text, tb_pg_statement *parsed)
{
    return (tb_statement){
        .text = text,
        .dialect = &tb_postgres_dialect,
        .kind = parsed->effect,
        .plannable = parsed->plannable,
        .explains = parsed->explains,
        .only_explains = parsed->only_explains,
        .may_only_read = !parsed->parsed,
        .what = parsed->what,
        .syntax_error = parsed->syntax_error,
        .uncounted = parsed->uncounted,
        .reaches_others = parsed->reaches_others,
        .hint = parsed,
    };
}

bool tb_pg_read_text(tb_arena *arena, tb_str text, tb_statement *statement, tb_error *err)
{
    tb_pg_statement *parsed = TB_NEW(arena, tb_pg_statement);
    if (!tb_pg_analyze(arena, text, NULL, parsed, err))
        return false;
    *statement = without_names(text, parsed);
    if (parsed->shown_setting)
        statement->forbidden = "SHOW";
    TB_EACH (table, parsed->tables) {
        TB_PUSH(arena, &statement->tables,
                (tb_table_reference){.name = tb_pg_sql_name(table->name),
                                     .span = span_of(arena, text, table),
                                     .written = table->written});
        if (table->database)
            statement->obstacle = "a table's name with a database";
    }
    TB_EACH (function, parsed->functions)
        TB_PUSH(arena, &statement->functions, (tb_function_reference){.name = tb_pg_sql_name(function->name)});
    return true;
}

tb_statement tb_pg_statement_facts(const tb_sql_call *sql, tb_str text, tb_pg_statement *parsed)
{
    tb_statement statement = without_names(text, parsed);
    if (parsed->shown_setting)
        check_shown_setting(sql, parsed->shown_setting, &statement);
    TB_EACH (table, parsed->tables) {
        TB_PUSH(sql->call->arena, &statement.tables, reference_of(sql, text, table));
        check_catalogue(sql, table, &statement);
    }
    return statement;
}
