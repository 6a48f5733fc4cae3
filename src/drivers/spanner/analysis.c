#include "drivers/spanner/analysis.h"

#include "base/encoding.h"
#include "engine/sql_verbs.h"
#include "sql/builtins.h"
#include "sql/googlesql.h"

enum { SHOWN_WORD_BYTES = 40 };

/* Those of the schema "spanner" that read only their arguments. Its others read change streams or call models. */
static const char safe_spanner_functions[] =
    " approx_cosine_distance approx_dot_product approx_euclidean_distance bit_reverse bool_array cosine_distance "
    "date_bin debug_tokenlist dot_product euclidean_distance farm_fingerprint float32_array float64_array "
    "generate_uuid int64_array pending_commit_timestamp score score_ngrams search search_ngrams search_substring "
    "snippet soundex split_substr string_array timestamp_from_unix_micros timestamp_from_unix_millis timestamptz_add "
    "timestamptz_subtract token tokenize_bool tokenize_fulltext tokenize_jsonb tokenize_ngrams tokenize_number "
    "tokenize_substring tokenlist_concat ";

/* Names */

static bool read_googlesql_name(tb_arena *arena, const void *config, tb_str text, tb_sql_name *name)
{
    tb_buf path = tb_buf_new(arena, TB_NO_LIMIT);
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] != '`')
            tb_buf_add_char(&path, text.data[i]);
    return tb_sql_read_plain_name(arena, config, tb_buf_str(&path), name) && !tb_str_contains(name->name, ".");
}

const tb_sql_syntax tb_spanner_googlesql_syntax = {
    .dialect = &tb_googlesql_dialect,
    .read_name = read_googlesql_name,
    .name_quote = '`',
    .after_table = " cross except for full group hash having inner intersect join left limit lookup natural on order "
                   "outer right select tablesample union using where window with ",
    .types_nulls = true,
    .is_only_scanned = true,
    .lacks_index_hints = true,
    .has_table_arguments = true,
    .has_star_except = true,
    .scopes_lexically = true,
    .quotes_whole_paths = true,
};

const tb_sql_syntax tb_spanner_postgres_syntax = {
    .dialect = &tb_postgres_dialect,
    .read_name = tb_sql_read_postgres_name,
    .name_quote = '"',
    .lowers_plain_names = true,
    .after_table = " cross except fetch for full group having inner intersect into join left limit natural offset on "
                   "order returning right tablesample union using where window with ",
    .lacks_if = true,
    .has_table_statement = true,
    .types_nulls = true,
    .lacks_index_hints = true,
    .columns_hide_rows = true,
};

tb_table_identity tb_spanner_identify(const spanner_source *source, tb_sql_name name)
{
    if (!source->is_postgres) {
        name.schema = name.schema.len ? name.schema : (tb_str){0};
        return (tb_table_identity){.name = name, .found_bare = !name.schema.data, .folds_case = true};
    }
    if (!name.schema.data) /* Spanner has no search path, but for its catalogue */
        name.schema = tb_str_starts(name.name, "pg_") ? TB_STR("pg_catalog") : TB_STR("public");
    return (tb_table_identity){.name = name, .found_bare = tb_str_is(name.schema, "public")};
}

/* The words of the text */

typedef struct {
    tb_token verb;
    const char *writing_part; /* of a query that still needs a transaction which can write */
    bool has_graph, has_escaped_name, has_second_statement;
} outline;

static bool is_dml_word(const tb_token *token)
{
    return tb_token_is_any(token, TB_WORDS("insert", "update", "delete"));
}

/* After any hints, as in @{USE_ADDITIONAL_PARALLELISM=TRUE}, and parentheses. */
static tb_token take_verb(tb_lexer *lexer)
{
    tb_token token = tb_lexer_next(lexer);
    while (tb_str_is(token.text, "@") || tb_token_is_symbol(&token, '(')) {
        bool is_hint = token.kind == TB_TOKEN_VARIABLE;
        while (is_hint && token.kind != TB_TOKEN_END && !tb_token_is_symbol(&token, '}'))
            token = tb_lexer_next(lexer);
        token = tb_lexer_next(lexer);
    }
    return token;
}

/* As in `a\x62`, or in U&"a\0062" of the other dialect, where any character can be made the escape. */
static bool may_have_escapes(const spanner_source *source, tb_str text, const tb_token *token)
{
    if (token->kind != TB_TOKEN_QUOTED_NAME)
        return false;
    if (!source->is_postgres)
        return memchr(token->text.data, '\\', token->text.len) != NULL;
    tb_str before = tb_str_slice(text, 0, (size_t)(token->text.data - text.data));
    return tb_str_ends(before, "U&") || tb_str_ends(before, "u&");
}

static outline outline_of(const spanner_source *source, tb_str text)
{
    tb_lexer lexer = {.dialect = tb_spanner_dialect(source), .sql = text};
    outline found = {.verb = take_verb(&lexer)};
    found.has_graph = tb_token_is_word(&found.verb, "graph");
    bool has_ended = false;
    tb_token last = found.verb;
    for (tb_token token = tb_lexer_next(&lexer); token.kind != TB_TOKEN_END; token = tb_lexer_next(&lexer)) {
        /* The name before a "(", without its quotes. */
        tb_str called = tb_token_is_symbol(&token, '(') && tb_token_is_name(&last) ? last.text : (tb_str){0};
        if (last.kind == TB_TOKEN_QUOTED_NAME && called.len)
            called = tb_str_slice(called, 1, called.len - 1);
        if (tb_token_is_word(&last, "for") && tb_token_is_word(&token, "update"))
            found.writing_part = "a read that locks rows";
        if (tb_word_list_has(" get_next_sequence_value nextval ", called))
            found.writing_part = "taking a sequence's next value";
        if (source->is_postgres && is_dml_word(&token) &&
            (tb_token_is_symbol(&last, '(') || tb_token_is_symbol(&last, ')')))
            found.writing_part = "a write after WITH";
        found.has_graph |= tb_str_is_nocase(called, "graph_table");
        found.has_escaped_name |= may_have_escapes(source, text, &token);
        found.has_second_statement |= has_ended && !tb_token_is_symbol(&token, ';');
        has_ended |= tb_token_is_symbol(&token, ';');
        last = token;
    }
    return found;
}

static bool opens_query(const outline *found)
{
    return tb_token_is_any(&found->verb, TB_WORDS("select", "with", "from", "graph", "table", "values"));
}

bool tb_spanner_may_write(const spanner_source *source, tb_str text)
{
    outline found = outline_of(source, text);
    return !opens_query(&found) || found.writing_part;
}

/* GoogleSQL */

static void tell_kind(tb_arena *arena, const outline *found, tb_statement *statement)
{
    statement->kind = is_dml_word(&found->verb) ? TB_STATEMENT_WRITE : TB_STATEMENT_OTHER;
    statement->what =
        tb_format(arena, "a %.*s statement", TB_STR_ARG(tb_utf8_clip(found->verb.text, SHOWN_WORD_BYTES))).data;
    if (found->has_second_statement || found->verb.kind == TB_TOKEN_END) {
        statement->kind = TB_STATEMENT_OTHER;
        statement->what = found->has_second_statement ? "more than one statement" : "an empty statement";
    } else if (opens_query(found)) {
        statement->kind = TB_STATEMENT_READ;
        statement->what = "a query";
    }
}

static void add_reference(tb_arena *arena, const spanner_source *source, const tb_googlesql_reference *found,
                          tb_statement *statement)
{
    tb_sql_name name = {found->name.dataset, found->name.name};
    tb_table_identity identity = tb_spanner_identify(source, name);
    tb_table_reference reference = {.name = name, .span = found->span, .table.identity = identity};
    if (found->meaning == TB_GOOGLESQL_ROUTINE) {
        TB_PUSH(arena, &statement->functions,
                (tb_function_reference){.name = name, .identity = identity, .name_folds_case = true});
    } else if (found->meaning != TB_GOOGLESQL_CTE) {
        reference.hint = found->meaning == TB_GOOGLESQL_TABLE ? NULL : found;
        if (found->meaning == TB_GOOGLESQL_ARRAY)
            reference.span = (tb_str){0};
        TB_PUSH(arena, &statement->tables, reference);
    } else if (statement->kind != TB_STATEMENT_READ) { /* in DML a WITH clause ends before the statement does */
        TB_PUSH(arena, &statement->unsure_ctes, reference);
    }
}

static void read_googlesql(tb_arena *arena, const spanner_source *source, const outline *found, tb_statement *statement)
{
    tell_kind(arena, found, statement);
    if (statement->kind == TB_STATEMENT_OTHER)
        return;
    statement->plannable = statement->text;
    if (found->has_graph) {
        statement->reaches_others = "a graph query, which does not name its tables";
        return;
    }
    tb_googlesql_findings findings;
    tb_error fault = {.arena = arena};
    if (!tb_googlesql_scan_for_spanner(arena, statement->text, &findings, &fault)) {
        statement->syntax_error = fault.message.data;
        statement->obstacle = "SQL that cannot be read";
        return;
    }
    statement->reaches_others = findings.unconfined;
    if (findings.has_dotted_alias) /* it could stand in for the table of a subquery of ours */
        statement->obstacle = "a CTE or an alias with a dot in its name";
    TB_EACH (reference, findings.references)
        add_reference(arena, source, reference, statement);
    if (statement->kind == TB_STATEMENT_WRITE && statement->tables.count)
        statement->tables.items[0].written = true;
}

/* PostgreSQL's dialect */

static bool is_builtin(tb_sql_name function)
{
    if (tb_str_is(function.schema, "spanner"))
        return tb_word_list_has(safe_spanner_functions, function.name);
    return !function.schema.data || tb_str_is(function.schema, "pg_catalog"); /* `resolve` finds the database's own */
}

static bool read_postgres(tb_arena *arena, const spanner_source *source, tb_statement *statement, tb_error *err)
{
    if (!source->postgres->read_text(arena, statement->text, statement, err))
        return false;
    if (statement->kind == TB_STATEMENT_DEFINITION) /* which only the administration API takes */
        statement->kind = TB_STATEMENT_OTHER;
    TB_EACH (reference, statement->tables) {
        reference->table.identity = tb_spanner_identify(source, reference->name);
        if (tb_str_contains(reference->name.name, ".")) /* no table has one, but Spanner might split the name there */
            statement->obstacle = "a table with a dot in its name";
    }
    tb_function_references called = statement->functions;
    statement->functions = (tb_function_references){0};
    TB_EACH (function, called) {
        function->identity = tb_spanner_identify(source, function->name);
        if (!is_builtin(function->name))
            TB_PUSH(arena, &statement->functions, *function);
    }
    return true;
}

bool tb_spanner_analyze(tb_arena *arena, const spanner_source *source, tb_str text, tb_statement *statement,
                        tb_error *err)
{
    *statement = (tb_statement){.text = text, .dialect = &tb_googlesql_dialect, .aliases_fold_case = true};
    outline found = outline_of(source, text);
    if (!source->is_postgres)
        read_googlesql(arena, source, &found, statement);
    else if (!read_postgres(arena, source, statement, err))
        return false;
    if (found.has_escaped_name) /* the search for calls and CTEs takes names as they are written */
        statement->obstacle = "a name with an escape in it";
    if (statement->kind == TB_STATEMENT_READ && found.writing_part) {
        statement->kind = TB_STATEMENT_WRITE;
        statement->what = found.writing_part;
    }
    TB_EACH (reference, statement->tables) /* its statistics quote the queries of all callers */
        reference->shows_other_sessions = tb_str_is_nocase(reference->name.schema, "spanner_sys");
    return true;
}
