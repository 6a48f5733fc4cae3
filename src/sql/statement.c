#include "sql/statement.h"

#include "base/value.h"
#include "sql/builtins.h"
#include "sql/clauses.h"
#include "sql/warehouse_reader.h"

/* Tokens */

/* An optimizer hint is only advice, unless it sets something or holds what could move its end. */
static bool is_harmless_hint(tb_arena *arena, tb_str comment)
{
    const char *inside = tb_str_lower(arena, tb_str_slice(comment, 2, comment.len - 2)).data;
    bool ends_in_name = false;
    for (const char *c = inside; *c; c++)
        ends_in_name ^= *c == '`';
    return inside[0] == '+' && !ends_in_name && !strpbrk(inside, "'\"/\\") && !strstr(inside, "set_var") &&
           !strstr(inside, "resource_group");
}

/* Pairs of touching tokens that servers read in different ways. */
static const char *ambiguity(const tb_sql_grammar *grammar, const tb_token *first, const tb_token *second)
{
    if (second->spaced || grammar->family == TB_FAMILY_SQLITE)
        return NULL;
    if (first->kind == TB_TOKEN_NUMBER && second->kind == TB_TOKEN_WORD && tb_lower(second->text.data[0]) == 'e')
        return "a number with an unfinished exponent";
    if (grammar->family == TB_FAMILY_MYSQL_LIKE && tb_token_is_symbol(first, '-') && tb_token_is_symbol(second, '-'))
        return "\"--\" without a space after it";
    return NULL;
}

/* False for a token that the walk has no use for. */
static bool note_token(tb_sql_reader *reader, const tb_token *previous, const tb_token *token)
{
    if (token->kind == TB_TOKEN_INVALID) {
        tb_sql_obstruct(reader, "an unclosed string, quoted name or comment");
        return false;
    }
    if (token->kind == TB_TOKEN_EXECUTABLE_COMMENT) {
        if (!is_harmless_hint(reader->arena, token->text))
            tb_sql_obstruct(reader, "an executable comment");
        return false;
    }
    if (token->kind == TB_TOKEN_VARIABLE && token->text.data[0] == '@' && !tb_str_starts(token->text, "@@"))
        reader->out->uses_variables = true;
    tb_sql_obstruct(reader, ambiguity(reader->grammar, previous, token));
    return true;
}

/* Takes the first statement's tokens, and gives the text after it. */
static tb_str tokenize(tb_sql_reader *reader, tb_str sql)
{
    tb_lexer lexer = {.dialect = &reader->grammar->dialect, .sql = sql};
    bool follows_gap = false;
    for (;;) {
        tb_token previous = lexer.previous, token = tb_lexer_next(&lexer);
        bool is_semicolon = tb_token_is_symbol(&token, ';');
        if (token.kind == TB_TOKEN_END || (is_semicolon && reader->tokens.count))
            break;
        if (reader->tokens.count == TB_MAX_STATEMENT_TOKENS) {
            tb_sql_obstruct(reader, tb_format(reader->arena, "more than %d tokens", TB_MAX_STATEMENT_TOKENS).data);
            lexer.position = sql.len;
            break;
        }
        token.spaced |= follows_gap;
        follows_gap = is_semicolon || !note_token(reader, &previous, &token);
        if (!follows_gap)
            TB_PUSH(reader->arena, &reader->tokens, token);
    }
    TB_PUSH(reader->arena, &reader->tokens, (tb_token){.text = tb_str_from(sql, lexer.position)});
    return tb_str_from(sql, lexer.position);
}

static void pair_parentheses(tb_sql_reader *reader)
{
    uint32_t open[TB_MAX_DEPTH];
    size_t depth = 0;
    reader->partners = TB_NEW_ARRAY(reader->arena, uint32_t, reader->tokens.count);
    for (uint32_t i = 0; i < reader->tokens.count; i++) {
        if (tb_token_is_symbol(&reader->tokens.items[i], '(')) {
            if (depth == TB_MAX_DEPTH) {
                tb_sql_obstruct(reader, tb_format(reader->arena, "nesting deeper than %d levels", TB_MAX_DEPTH).data);
                return;
            }
            open[depth++] = i;
        } else if (tb_token_is_symbol(&reader->tokens.items[i], ')')) {
            if (depth-- == 0)
                break;
            reader->partners[i] = open[depth];
            reader->partners[open[depth]] = i;
        }
    }
    if (depth)
        tb_sql_obstruct(reader, "a parenthesis without its partner");
}

/* Statements. Each of these starts with the cursor just after its verb, and leaves the rest to the walk. */

static bool take_table(tb_sql_reader *reader, bool written)
{
    tb_sql_name table;
    if (!tb_sql_take_name(reader, &table))
        return false;
    reader->defined_schema = table.schema;
    tb_sql_add_table(reader, table)->written = written;
    return true;
}

static void skip_modifiers(tb_sql_reader *reader)
{
    if (!tb_sql_on_sqlite(reader)) {
        while (tb_sql_take(reader, " low_priority high_priority delayed ignore "))
            continue;
    } else if (tb_sql_take(reader, " or ")) {
        tb_sql_take(reader, " rollback abort replace fail ignore ");
    }
}

static void read_insert(tb_sql_reader *reader, tb_sql_scope *scope)
{
    (void)scope;
    skip_modifiers(reader);
    tb_sql_take(reader, " into ");
    take_table(reader, true);
}

/* On SQLite the target is a table even if a CTE has its name. MySQL may have a list, joins and all. */
static void read_targets(tb_sql_reader *reader, tb_sql_scope *scope)
{
    if (tb_sql_on_sqlite(reader))
        take_table(reader, true);
    else
        scope->in_table_list = scope->wants_table = scope->tables_are_written = true;
}

static void read_update(tb_sql_reader *reader, tb_sql_scope *scope)
{
    skip_modifiers(reader);
    read_targets(reader, scope);
}

/* Skips `a, b.*` if `keyword` follows. Such names only point into the list of tables that comes next. */
static bool skip_delete_targets(tb_sql_reader *reader, const char *keyword)
{
    for (ptrdiff_t offset = 0; !tb_sql_is(reader, offset, " join where order limit returning for "); offset++) {
        const tb_token *token = tb_sql_peek(reader, offset);
        if (tb_sql_is(reader, offset, keyword)) {
            reader->at += (size_t)offset + 1;
            return true;
        }
        if (!tb_token_is_name(token) && !(token->kind == TB_TOKEN_SYMBOL && strchr(",.*", token->text.data[0])))
            break;
    }
    return false;
}

static void read_delete(tb_sql_reader *reader, tb_sql_scope *scope)
{
    while (!tb_sql_on_sqlite(reader) && tb_sql_take(reader, " low_priority quick ignore "))
        continue;
    if (tb_sql_take(reader, " from "))
        skip_delete_targets(reader, " using ");
    else if (!skip_delete_targets(reader, " from "))
        tb_sql_obstruct(reader, "DELETE without FROM");
    read_targets(reader, scope);
}

static void skip_existence_check(tb_sql_reader *reader)
{
    if (tb_sql_is(reader, 0, " if ") && tb_sql_is(reader, 1, " not exists "))
        reader->at += tb_sql_is(reader, 1, " not ") ? 3 : 2;
}

static void take_tables(tb_sql_reader *reader)
{
    skip_existence_check(reader);
    while (take_table(reader, true)) {
        if (tb_sql_is(reader, 0, " wait "))
            reader->at += 2;
        tb_sql_take(reader, " nowait ");
        if (!tb_sql_take_symbol(reader, ',') && !tb_sql_take(reader, " to "))
            break;
    }
}

static void read_index(tb_sql_reader *reader)
{
    tb_sql_name index;
    skip_existence_check(reader);
    if (!tb_sql_take_name(reader, &index))
        return;
    if (tb_sql_take(reader, " using type "))
        tb_sql_take(reader, " btree hash rtree ");
    if (!tb_sql_take(reader, " on "))
        reader->hides_tables = true;
    else if (take_table(reader, true) && index.schema.data)
        reader->out->tables.items[reader->out->tables.count - 1].name.schema = index.schema;
}

static void read_table_definition(tb_sql_reader *reader)
{
    skip_existence_check(reader);
    take_table(reader, true);
    ptrdiff_t like = tb_sql_is_symbol(reader, 0, '(');
    if (!tb_sql_on_sqlite(reader) && tb_sql_is(reader, like, " like ")) {
        reader->at += (size_t)like + 1;
        take_table(reader, false);
    }
}

/* CREATE, ALTER and DROP. Triggers, routines, virtual tables and accounts are beyond judging. */
static void read_definition(tb_sql_reader *reader, tb_sql_scope *scope)
{
    (void)scope;
    bool drops = tb_sql_is(reader, -1, " drop ");
    while (tb_sql_take(reader, " or replace unique fulltext spatial online ignore algorithm undefined merge temptable "
                               "sql security invoker ") ||
           tb_sql_take_symbol(reader, '='))
        continue;
    if (tb_sql_take(reader, " table tables view ")) {
        if (drops)
            take_tables(reader);
        else
            read_table_definition(reader);
    } else if (tb_sql_take(reader, " index ")) {
        read_index(reader);
    } else if (tb_sql_take(reader, drops ? " database schema trigger " : " database schema ")) {
        reader->hides_tables = true;
    } else {
        const char *what =
            tb_format(reader->arena, "%s on other than a lasting table, view, index or database", reader->out->what)
                .data;
        tb_sql_classify(reader, TB_STATEMENT_OTHER, what);
    }
}

static void read_truncate(tb_sql_reader *reader, tb_sql_scope *scope)
{
    (void)scope;
    tb_sql_take(reader, " table ");
    take_table(reader, true);
}

/* RENAME, ANALYZE, OPTIMIZE, VACUUM and their kin. */
static void read_maintenance(tb_sql_reader *reader, tb_sql_scope *scope)
{
    scope->is_definition = false;
    tb_sql_take(reader, " local no_write_to_binlog ");
    if (tb_sql_on_sqlite(reader))
        reader->hides_tables = true;
    else if (tb_sql_take(reader, " table tables "))
        take_tables(reader);
    else
        tb_sql_classify(reader, TB_STATEMENT_OTHER, reader->out->what);
    if (tb_sql_is(reader, 0, " into ") || tb_sql_is(reader, 1, " into "))
        tb_sql_classify(reader, TB_STATEMENT_OTHER, "VACUUM INTO");
}

/* A pragma that describes a table reads that table; the others read the table that SQLite offers for them. */
static void read_pragma(tb_sql_reader *reader, tb_sql_scope *scope)
{
    (void)scope;
    tb_sql_name pragma, table;
    if (!tb_sql_take_name(reader, &pragma))
        return;
    bool has_argument = tb_sql_take_symbol(reader, '(') || tb_sql_take_symbol(reader, '=');
    tb_pragma_effect effect = tb_sqlite_pragma_effect(pragma.name, has_argument);
    if (effect == TB_PRAGMA_ACTS) {
        tb_sql_classify(reader, TB_STATEMENT_OTHER, "a PRAGMA that may change something");
    } else if (effect == TB_PRAGMA_READS) {
        pragma.name = tb_format(reader->arena, "pragma_%.*s", TB_STR_ARG(pragma.name));
        tb_sql_add_table(reader, pragma);
    } else if (tb_sql_take_name(reader, &table)) {
        table.schema = pragma.schema;
        tb_sql_add_table(reader, table);
    }
}

static void read_shown_table(tb_sql_reader *reader)
{
    tb_sql_name schema;
    if (take_table(reader, false) && tb_sql_take(reader, " from in ") && tb_sql_take_name(reader, &schema))
        reader->out->tables.items[reader->out->tables.count - 1].name.schema = schema.name;
}

/* SHOW reads the table that it describes, or else the catalogue that holds the same facts. */
static void read_show(tb_sql_reader *reader, tb_sql_scope *scope)
{
    static const struct {
        const char *words, *catalogue;
    } subjects[] = {
        {" tables table ", "TABLES"},
        {" databases schemas ", "SCHEMATA"},
        {" triggers ", "TRIGGERS"},
        {" events ", "EVENTS"},
        {" engines ", "ENGINES"},
        {" plugins ", "PLUGINS"},
        {" collation ", "COLLATIONS"},
        {" charset character ", "CHARACTER_SETS"},
        {" variables ", "SESSION_VARIABLES"},
        {" status ", "SESSION_STATUS"},
        {" processlist ", "PROCESSLIST"},
        {" grants ", "USER_PRIVILEGES"},
        {" function procedure ", "ROUTINES"},
    };
    scope->is_query = false;
    while (tb_sql_take(reader, " extended full global session "))
        continue;
    if ((tb_sql_is(reader, 0, " columns fields index indexes keys ") && tb_sql_is(reader, 1, " from in ")) ||
        (tb_sql_is(reader, 0, " create ") && tb_sql_is(reader, 1, " table view "))) {
        reader->at += 2;
        read_shown_table(reader);
        return;
    }
    for (size_t i = 0; i < TB_COUNT(subjects); i++)
        if (tb_sql_take(reader, subjects[i].words)) {
            tb_sql_add_table(reader, (tb_sql_name){TB_STR("information_schema"), tb_str_of(subjects[i].catalogue)});
            return;
        }
    tb_sql_obstruct(reader, "this form of SHOW");
}

#define ON_SQLITE (1U << TB_FAMILY_SQLITE)
#define ON_MYSQL (~ON_SQLITE)
#define ON_ALL (~0U)

static const struct {
    const char *verbs;
    unsigned families;
    tb_statement_kind kind;
    void (*read)(tb_sql_reader *reader, tb_sql_scope *scope);
    const char *what; /* if the verb does not say it well */
} statements[] = {
    {" insert replace ", ON_ALL, TB_STATEMENT_WRITE, read_insert, NULL},
    {" update ", ON_ALL, TB_STATEMENT_WRITE, read_update, NULL},
    {" delete ", ON_ALL, TB_STATEMENT_WRITE, read_delete, NULL},
    {" pragma ", ON_SQLITE, TB_STATEMENT_READ, read_pragma, NULL},
    {" show ", ON_MYSQL, TB_STATEMENT_READ, read_show, NULL},
    {" create alter drop ", ON_ALL, TB_STATEMENT_DEFINITION, read_definition, NULL},
    {" truncate ", ON_MYSQL, TB_STATEMENT_DEFINITION, read_truncate, NULL},
    {" analyze reindex vacuum ", ON_SQLITE, TB_STATEMENT_DEFINITION, read_maintenance, NULL},
    {" analyze check checksum optimize rename repair ", ON_MYSQL, TB_STATEMENT_DEFINITION, read_maintenance, NULL},
    {" call ", ON_MYSQL, TB_STATEMENT_CALL, NULL, NULL},
    {" begin start commit end rollback savepoint release xa ", ON_ALL, TB_STATEMENT_OTHER, NULL, "transaction control"},
    {" set use ", ON_ALL, TB_STATEMENT_OTHER, NULL, "a session setting (SET or USE)"},
};

static bool starts_query(const tb_sql_reader *reader)
{
    return tb_sql_is(reader, 0, " select values table ") || tb_sql_is_symbol(reader, 0, '(');
}

static bool can_be_planned(const tb_sql_reader *reader)
{
    return starts_query(reader) || tb_sql_is(reader, 0, " with insert replace update delete ");
}

static void read_verb(tb_sql_reader *reader, tb_sql_scope *scope)
{
    const tb_token *verb = tb_sql_peek(reader, 0);
    for (size_t i = 0; i < TB_COUNT(statements); i++) {
        if (!(statements[i].families >> reader->grammar->family & 1) || !tb_sql_take(reader, statements[i].verbs))
            continue;
        if (statements[i].what)
            tb_sql_classify(reader, statements[i].kind, statements[i].what);
        tb_sql_classify_by_verb(reader, statements[i].kind, verb);
        scope->is_definition = statements[i].kind == TB_STATEMENT_DEFINITION;
        scope->is_query = !scope->is_definition;
        if (statements[i].read)
            statements[i].read(reader, scope);
        return;
    }
    if (verb->kind == TB_TOKEN_WORD && !tb_token_is_word(verb, "with"))
        tb_sql_classify_by_verb(reader, TB_STATEMENT_OTHER, verb);
    tb_sql_classify(reader, TB_STATEMENT_OTHER, "text that cannot be read as a statement");
}

/* What stands after EXPLAIN is judged as if it ran. False for DESCRIBE, which names a table instead. */
static bool skip_explain(tb_sql_reader *reader)
{
    if (tb_sql_on_sqlite(reader)) {
        reader->out->explains = reader->out->only_explains = tb_sql_take(reader, " explain ");
        if (reader->out->only_explains && tb_sql_take(reader, " query "))
            tb_sql_take(reader, " plan ");
        return true;
    }
    size_t start = reader->at;
    bool explains = tb_sql_take(reader, " explain describe desc ");
    bool runs = tb_sql_take(reader, " analyze ");
    if (!explains && !runs)
        return true;
    tb_sql_take(reader, " extended partitions ");
    if (tb_sql_is(reader, 0, " format ") && tb_sql_is_symbol(reader, 1, '=') &&
        tb_sql_peek(reader, 2)->kind != TB_TOKEN_SYMBOL)
        reader->at += 3;
    if (can_be_planned(reader) && (explains || !tb_sql_is(reader, 0, " table "))) {
        reader->out->explains = true;
        reader->out->only_explains = !runs;
        if (runs) /* it gives the plan in place of a count */
            reader->out->uncounted = "a write under ANALYZE";
        return true;
    }
    reader->at = start + explains;
    if (explains && (!take_table(reader, false) || tb_sql_peek(reader, 1)->kind != TB_TOKEN_END))
        tb_sql_obstruct(reader, "this form of EXPLAIN");
    return !explains;
}

static void read_statement(tb_sql_reader *reader, tb_str sql)
{
    tb_statement *statement = reader->out;
    tb_sql_scope scope = {0};
    if (!skip_explain(reader))
        return;
    if (can_be_planned(reader))
        statement->plannable = tb_str_from(sql, (size_t)(tb_sql_peek(reader, 0)->text.data - sql.data));
    scope.ctes_cover_upsert = !statement->obstacle && tb_sql_take_ctes(reader, &scope);
    if (!starts_query(reader))
        read_verb(reader, &scope);
    /* A verb's reader may have left a parenthesis open. */
    for (bool more = statement->kind < TB_STATEMENT_CALL; more; more = tb_sql_take_symbol(reader, ')'))
        tb_sql_walk(reader, &scope);
}

tb_statement tb_statement_read(tb_arena *arena, const tb_sql_grammar *grammar, tb_str sql)
{
    tb_statement statement = {.text = sql,
                              .dialect = &grammar->dialect,
                              .aliases_fold_case = grammar->folds_case,
                              .kind = TB_STATEMENT_READ,
                              .what = "a read"};
    tb_sql_reader reader = {.arena = arena, .grammar = grammar, .out = &statement};
    tb_str rest = tokenize(&reader, sql);

    /* A doubtful token does not end the reading, since the operator's own statements need only their kind. */
    if (tb_sql_on_warehouse(&reader))
        tb_sql_obstruct(&reader, tb_warehouse_ambiguity(grammar, sql));
    const char *doubt = statement.obstacle;
    statement.obstacle = NULL;
    pair_parentheses(&reader);
    if (reader.tokens.count > 1)
        (tb_sql_on_warehouse(&reader) ? tb_warehouse_read_statement : read_statement)(&reader, sql);
    else if (doubt)
        tb_sql_classify(&reader, TB_STATEMENT_OTHER, doubt);
    if (doubt)
        statement.obstacle = doubt;
    /* MySQL and MariaDB lose track of scopes among several clauses: in `WITH a AS (...) SELECT 1 UNION (WITH b AS (...)
     * TABLE a)` the second takes the place of the first. */
    if ((reader.with_clauses < 2 && !tb_sql_on_warehouse(&reader)) || tb_sql_on_sqlite(&reader))
        statement.unsure_ctes.count = 0;
    if (reader.hides_tables)
        statement.reaches_others = tb_format(arena, "%s, which does not name its tables", statement.what).data;
    if (!tb_sql_is_empty(&grammar->dialect, rest))
        tb_sql_classify(&reader, TB_STATEMENT_OTHER, "more than one statement");
    return statement;
}

tb_table_identity tb_sql_identify(const tb_sql_grammar *grammar, tb_sql_schemas schemas, tb_sql_name name)
{
    tb_table_identity identity = {.name = {name.schema.data ? name.schema : schemas.current, name.name}};
    identity.folds_case = grammar->folds_case || tb_str_is_nocase(identity.name.schema, "information_schema");
    identity.found_bare = tb_sql_names_equal(identity.name.schema, schemas.home, identity.folds_case);
    return identity;
}

void tb_sql_identify_functions(const tb_sql_grammar *grammar, tb_sql_schemas schemas, tb_statement *statement)
{
    TB_EACH (function, statement->functions) {
        function->identity = tb_sql_identify(grammar, schemas, function->name);
        function->name_folds_case = true;
        function->may_be_builtin = !function->name.schema.data;
    }
}

bool tb_sql_is_empty(const tb_sql_dialect *dialect, tb_str sql)
{
    tb_lexer lexer = {.dialect = dialect, .sql = sql};
    tb_token token;
    do
        token = tb_lexer_next(&lexer);
    while (tb_token_is_symbol(&token, ';'));
    return token.kind == TB_TOKEN_END;
}
