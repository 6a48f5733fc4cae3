/* A shop with table rules, for tests of the rewrite that need no database. */
#pragma once

#include "engine/call.h"
#include "rewrite/rewrite.h"
#include "sql/statement.h"

#define FIXTURE_FILTER "tenant = :tenant_id"

/* Every habit at once, so that each step of the rewrite runs. */
static const tb_sql_syntax fixture_syntax = {
    .dialect = &tb_sqlite_dialect,
    .read_name = tb_sql_read_plain_name,
    .name_quote = '`',
    .after_table = " cross except full group having indexed inner intersect join left limit natural not on order outer "
                   "right union using where window ",
    .row_id_words = " rowid ",
    .barrier = "BARRIER",
    .correlates = TB_CORRELATES_ALWAYS,
    .has_table_statement = true,
    .names_columns_by_text = true,
    .stores_unused_columns = true,
    .groups_by_keys = true,
};

static inline tb_policy *fixture_policy_for(const tb_entry_reader *reader, tb_error *err)
{
    tb_arena *arena = reader->arena;
    tb_policy *policy = TB_NEW(arena, tb_policy);
    tb_pairs filters = {0};
    TB_PUSH(arena, &filters, (tb_pair){"main.*", TB_STR(FIXTURE_FILTER)});
    TB_PUSH(arena, &filters, (tb_pair){"shared", TB_STR("true")});
    TB_PUSH(arena, &policy->session_params, (tb_param){.name = "tenant_id", .type = TB_PARAM_STRING});
    tb_add_row_filters(&policy->rules, reader, filters, err);
    tb_add_hidden_columns(&policy->rules, reader, tb_names_of(arena, TB_WORDS("people.card")), err);
    return policy;
}

/* Every table has these columns. */
static inline void fixture_add_columns(tb_arena *arena, tb_table *table)
{
    table->kind = TB_TABLE_PLAIN;
    TB_PUSH(arena, &table->columns,
            (tb_column){.name = TB_STR("id"), .compares = TB_COMPARES_AS_EXACT_NUMBER, .in_primary_key = true});
    TB_PUSH(arena, &table->columns, (tb_column){.name = TB_STR("note"), .compares = TB_COMPARES_AS_TEXT});
    TB_PUSH(arena, &table->columns, (tb_column){.name = TB_STR("day"), .compares = TB_COMPARES_AS_TIME});
    TB_PUSH(arena, &table->columns, (tb_column){.name = TB_STR("card"), .lacks_equality = true});
}

typedef struct {
    tb_arena *arena;
    const tb_sql_grammar *grammar;
} fixture_reader;

static inline bool fixture_analyze(void *context, tb_str text, tb_statement *statement, tb_error *err)
{
    (void)err;
    const fixture_reader *reader = context;
    *statement = tb_statement_read(reader->arena, reader->grammar, text);
    return true;
}

/* Absent if the text is no read of the shop's tables, or is refused. */
static inline tb_str fixture_rewrite(tb_arena *arena, const tb_sql_grammar *grammar, tb_str sql)
{
    tb_error err = {.arena = arena};
    tb_entry_reader reader = {.arena = arena, .syntax = &fixture_syntax};
    tb_call call = {.arena = arena, .policy = fixture_policy_for(&reader, &err), .arguments = tb_object()};
    tb_query query = {.sql = tb_str_copy(arena, sql)};
    tb_statement statement = tb_statement_read(arena, grammar, query.sql);
    if (statement.kind != TB_STATEMENT_READ || statement.obstacle || statement.explains || !statement.plannable.data)
        return (tb_str){0};
    const tb_table_access **accesses = TB_NEW_ARRAY(arena, const tb_table_access *, statement.tables.count + 1);
    for (size_t i = 0; i < statement.tables.count; i++) {
        tb_table_reference *reference = &statement.tables.items[i];
        reference->table.identity =
            tb_sql_identify(grammar, (tb_sql_schemas){TB_STR("main"), TB_STR("main")}, reference->name);
        fixture_add_columns(arena, &reference->table);
        accesses[i] = tb_table_access_of(arena, call.policy, &fixture_syntax, &statement.tables.items[i].table);
        if (!accesses[i])
            return (tb_str){0};
    }
    bool nests;
    tb_rewrite_options options = {.call = &call,
                                  .syntax = &fixture_syntax,
                                  .placeholders = TB_PLACEHOLDERS_MYSQL,
                                  .analyze = fixture_analyze,
                                  .context = &(fixture_reader){arena, grammar}};
    return tb_rewrite(&options, &statement, accesses, &query, &nests, &err) ? query.sql : (tb_str){0};
}

/* Within the parentheses that hold the table. */
static inline bool fixture_filter_follows(const tb_sql_dialect *dialect, tb_str text, tb_str table, const char *filter)
{
    if (!table.data)
        return false;
    tb_lexer lexer = {.dialect = dialect, .sql = text, .position = (size_t)(table.data - text.data) + table.len};
    for (int depth = 0; !tb_str_starts(tb_str_from(text, lexer.position), filter);) {
        tb_token token = tb_lexer_next(&lexer);
        depth += tb_token_is_symbol(&token, '(') - tb_token_is_symbol(&token, ')');
        if (depth < 0 || token.kind == TB_TOKEN_END)
            return false;
    }
    return true;
}

/* Reads the rewritten text anew: whether its filter follows each table but the shared one. */
static inline bool fixture_is_confined(tb_arena *arena, const tb_sql_grammar *grammar, tb_str rewritten)
{
    tb_statement statement = tb_statement_read(arena, grammar, rewritten);
    TB_EACH (reference, statement.tables)
        if (!tb_sql_names_equal(reference->name.name, TB_STR("shared"), grammar->folds_case) &&
            !fixture_filter_follows(&grammar->dialect, rewritten, reference->span, " WHERE (tenant = ? )"))
            return false;
    return true;
}
