#include "sql/clauses.h"

#include "sql/builtins.h"

/* The offset after the parentheses that open at `offset`. */
static ptrdiff_t skip_group(const tb_sql_reader *reader, ptrdiff_t offset)
{
    return (ptrdiff_t)(reader->partners[reader->at + (size_t)offset] - reader->at) + 1;
}

static void walk_group(tb_sql_reader *reader, const tb_sql_scope *outer, tb_sql_scope inner)
{
    inner.outer = outer;
    inner.is_definition = outer->is_definition;
    reader->at++;
    tb_sql_walk(reader, &inner);
    reader->at++;
}

/* Common table expressions */

static tb_str cte_key(const tb_sql_reader *reader, tb_str name)
{
    bool folds = reader->grammar->folds_case || reader->grammar->family == TB_FAMILY_MARIADB;
    return folds ? tb_str_lower(reader->arena, name) : name;
}

static bool names_cte(const tb_sql_reader *reader, const tb_sql_scope *scope, tb_str name)
{
    tb_str key = cte_key(reader, name);
    for (bool left_body = false; scope; left_body = scope->is_cte_body, scope = scope->outer) {
        if (tb_map_get(&scope->ctes, key))
            return true;
        /* From inside a CTE, MariaDB looks past its WITH clause only if that opens another CTE's body. */
        if (left_body && !scope->is_cte_body && reader->grammar->family == TB_FAMILY_MARIADB)
            break;
    }
    return false;
}

/* The offset of the body in `name [(columns)] AS [[NOT] MATERIALIZED] (body)`, or 0 for anything else. */
static ptrdiff_t cte_body(const tb_sql_reader *reader, ptrdiff_t offset)
{
    offset = tb_sql_after_cte_head(reader, offset);
    if (!offset)
        return 0;
    offset += tb_sql_is(reader, offset, " not ");
    offset += tb_sql_is(reader, offset, " materialized ");
    return tb_sql_is_symbol(reader, offset, '(') ? offset : 0;
}

/* The offset after a body and MariaDB's `CYCLE a, b RESTRICT`. */
static ptrdiff_t cte_end(const tb_sql_reader *reader, ptrdiff_t body)
{
    ptrdiff_t end = skip_group(reader, body), offset = end;
    if (!tb_sql_is(reader, offset, " cycle "))
        return end;
    do
        offset += 2;
    while (tb_sql_is_name(reader, offset - 1) && tb_sql_is_symbol(reader, offset, ','));
    return tb_sql_is(reader, offset, " restrict ") ? offset + 1 : end;
}

static void declare_cte(tb_sql_reader *reader, tb_sql_scope *scope, tb_str name)
{
    tb_map_put(reader->arena, &scope->ctes, cte_key(reader, name), scope);
}

static void declare_all_ctes(tb_sql_reader *reader, tb_sql_scope *scope)
{
    for (ptrdiff_t offset = 0; cte_body(reader, offset); offset++) {
        declare_cte(reader, scope, tb_sql_name_at(reader, offset));
        offset = cte_end(reader, cte_body(reader, offset));
        if (!tb_sql_is_symbol(reader, offset, ','))
            break;
    }
}

/* On SQLite each CTE of a clause sees them all. On MySQL it sees the earlier ones, and with RECURSIVE itself too;
 * on MariaDB RECURSIVE shows them all. */
bool tb_sql_take_ctes(tb_sql_reader *reader, tb_sql_scope *scope)
{
    bool recursive = tb_sql_is(reader, 1, " recursive ");
    if (!tb_sql_is(reader, 0, " with ") || !cte_body(reader, 1 + recursive))
        return false;
    reader->at += 1 + (size_t)recursive;
    reader->with_clauses++;
    scope->wants_table = scope->in_table_list = scope->is_definition = false;
    if (tb_sql_on_sqlite(reader) || (recursive && reader->grammar->family == TB_FAMILY_MARIADB))
        declare_all_ctes(reader, scope);
    while (!reader->out->obstacle && cte_body(reader, 0)) {
        tb_str name = tb_sql_name_at(reader, 0);
        size_t end = reader->at + (size_t)cte_end(reader, cte_body(reader, 0));
        if (recursive)
            declare_cte(reader, scope, name);
        reader->at += (size_t)cte_body(reader, 0);
        walk_group(reader, scope, (tb_sql_scope){.is_cte_body = true});
        declare_cte(reader, scope, name);
        reader->at = end;
        if (!tb_sql_take_symbol(reader, ','))
            break;
    }
    return true;
}

/* Tables and calls */

/* pragma_table_info('t') reads what PRAGMA table_info(t) reads. The cursor is on the parenthesis. */
static bool describes_table(const tb_sql_reader *reader, tb_sql_name function)
{
    tb_str pragma = tb_str_lower(reader->arena, function.name);
    return !function.schema.data && tb_str_skip(&pragma, "pragma_") &&
           tb_sqlite_pragma_effect(pragma, true) == TB_PRAGMA_READS_TABLE &&
           tb_str_starts(tb_sql_peek(reader, 1)->text, "'") && tb_sql_is_symbol(reader, 2, ')');
}

static void read_table(tb_sql_reader *reader, const tb_sql_scope *scope)
{
    tb_sql_name table;
    const char *start = tb_sql_peek(reader, 0)->text.data;
    if (!tb_sql_take_name(reader, &table))
        return;
    if (!table.schema.data && names_cte(reader, scope, table.name)) {
        tb_sql_add_unsure_cte(reader, table); /* tb_statement_read drops those that are sure after all */
        return;
    }
    tb_str last = tb_sql_peek(reader, -1)->text;
    tb_str span = {start, (size_t)(last.data - start) + last.len};
    if (tb_sql_on_sqlite(reader) && tb_sql_is_symbol(reader, 0, '(')) {
        if (tb_sqlite_table_function_is_safe(table.name))
            return;
        if (describes_table(reader, table)) {
            table.name = tb_sql_name_at(reader, 1);
            span = (tb_str){0};
        }
    }
    tb_table_reference *reference = tb_sql_add_table(reader, table);
    reference->span = span;
    reference->written = scope->tables_are_written;
}

static bool skip_mysql_non_table(tb_sql_reader *reader, tb_sql_scope *scope)
{
    if (tb_sql_on_sqlite(reader))
        return false;
    if (tb_sql_is_symbol(reader, 0, '{')) { /* { OJ a LEFT JOIN b ON ... } */
        reader->at += tb_sql_is_name(reader, 1) ? 2 : 1;
        scope->wants_table = true;
        return true;
    }
    return tb_sql_take(reader, tb_sql_is_symbol(reader, 1, '(') ? " json_table lateral " : " dual ");
}

static void read_table_position(tb_sql_reader *reader, tb_sql_scope *scope)
{
    scope->wants_table = false;
    if (tb_sql_is_symbol(reader, 0, '(')) {
        tb_sql_scope list = {.in_table_list = true, .wants_table = true};
        list.tables_are_written = scope->tables_are_written;
        walk_group(reader, scope, list);
    } else if (tb_sql_is(reader, 0, " select values table ")) {
        scope->in_table_list = scope->tables_are_written = false;
    } else if (!skip_mysql_non_table(reader, scope)) {
        read_table(reader, scope);
    }
}

static bool may_reach_namesake(const tb_sql_reader *reader, tb_str name)
{
    const tb_sql_grammar *grammar = reader->grammar;
    bool is_plain = tb_sql_peek(reader, 0)->kind == TB_TOKEN_WORD && !tb_sql_peek(reader, 1)->spaced;
    tb_names reached = is_plain ? grammar->plain_namesakes : grammar->namesakes;
    return reached.count && tb_names_has(reached, tb_str_lower(reader->arena, name));
}

static bool is_unsafe_mysql_call(const tb_sql_reader *reader, const tb_sql_scope *scope, tb_str name)
{
    bool names_columns = tb_sql_is_symbol(reader, -1, ')') || tb_sql_is(reader, -1, " as "); /* (...) AS t(a, b) */
    if (scope->is_definition || names_columns) /* where no stored function can be called */
        return tb_mysql_function_reaches_out(name);
    if (may_reach_namesake(reader, name))
        return true;
    return !tb_mysql_function_is_safe(name, reader->grammar->family == TB_FAMILY_MARIADB) &&
           !(tb_sql_is_keyword(reader, 0) && tb_mysql_word_is_syntax(name));
}

/* The cursor is on a name before a parenthesis. */
static void read_call(tb_sql_reader *reader, const tb_sql_scope *scope)
{
    tb_str name = tb_sql_name_at(reader, 0);
    if (tb_sql_is_symbol(reader, -1, '.')) { /* no built-in function has a schema */
        tb_str schema = tb_sql_is_name(reader, -2) ? tb_sql_name_at(reader, -2) : TB_STR("");
        tb_sql_add_function(reader, (tb_sql_name){schema, name});
        return;
    }
    bool is_unsafe =
        tb_sql_on_sqlite(reader) ? tb_sqlite_function_reaches_out(name) : is_unsafe_mysql_call(reader, scope, name);
    if (is_unsafe)
        tb_sql_add_function(reader, (tb_sql_name){.name = name});
}

/* Keywords. Each of these starts with the cursor just after its word. */

static bool from_is_operator(const tb_sql_reader *reader)
{
    if (tb_sql_is(reader, -2, " distinct ") && tb_sql_is(reader, -3, " is not "))
        return true;
    if (tb_sql_on_sqlite(reader))
        return false;
    if (tb_sql_is_symbol(reader, -2, ')')) /* NTH_VALUE(...) FROM FIRST */
        return tb_sql_is(reader, skip_group(reader, -2) - 2, " nth_value ") && tb_sql_is(reader, 0, " first last ");
    return (tb_sql_is(reader, -3, " for ") && tb_sql_is(reader, -2, " system_time ")) ||
           (tb_sql_is(reader, -5, " for ") && tb_sql_is(reader, -4, " portion ") && tb_sql_is(reader, -3, " of "));
}

static void on_from(tb_sql_reader *reader, tb_sql_scope *scope)
{
    if (scope->is_query && !from_is_operator(reader))
        scope->in_table_list = scope->wants_table = true;
}

static void on_join(tb_sql_reader *reader, tb_sql_scope *scope)
{
    (void)reader;
    scope->in_table_list = scope->wants_table = true;
}

/* After SELECT it is an option. */
static void on_straight_join(tb_sql_reader *reader, tb_sql_scope *scope)
{
    scope->wants_table = scope->in_table_list && !tb_sql_on_sqlite(reader);
}

static void end_table_list(tb_sql_reader *reader, tb_sql_scope *scope)
{
    (void)reader;
    scope->in_table_list = scope->tables_are_written = false;
}

static void on_select(tb_sql_reader *reader, tb_sql_scope *scope)
{
    end_table_list(reader, scope);
    scope->is_query = true;
    scope->is_definition = false;
}

static void on_values(tb_sql_reader *reader, tb_sql_scope *scope)
{
    if (tb_sql_is_symbol(reader, 0, '(') || tb_sql_is(reader, 0, " row "))
        scope->is_definition = false;
}

static void on_table(tb_sql_reader *reader, tb_sql_scope *scope)
{
    on_select(reader, scope);
    read_table(reader, scope);
}

static void on_in(tb_sql_reader *reader, tb_sql_scope *scope)
{
    if (tb_sql_on_sqlite(reader) && tb_sql_is_name(reader, 0)) /* x IN table */
        read_table(reader, scope);
}

static void on_ordering(tb_sql_reader *reader, tb_sql_scope *scope)
{
    if (tb_sql_is(reader, 0, " by "))
        end_table_list(reader, scope);
}

/* Not every server reserves EXCEPT, INTERSECT and WINDOW. */
static void on_set_operation(tb_sql_reader *reader, tb_sql_scope *scope)
{
    if (tb_sql_is(reader, 0, " all distinct values "))
        end_table_list(reader, scope);
}

static void on_window(tb_sql_reader *reader, tb_sql_scope *scope)
{
    if (tb_sql_is_name(reader, 0) && tb_sql_is(reader, 1, " as ") && tb_sql_is_symbol(reader, 2, '('))
        end_table_list(reader, scope);
}

/* The CTEs of a write are not in sight here. */
static void on_returning(tb_sql_reader *reader, tb_sql_scope *scope)
{
    if (!scope->outer && (tb_sql_on_sqlite(reader) || reader->grammar->family == TB_FAMILY_MARIADB)) {
        end_table_list(reader, scope);
        scope->ctes = (tb_map){0};
    }
}

/* A CTE of the query inside an INSERT is not in sight in its ON CONFLICT or ON DUPLICATE KEY. */
static void on_on(tb_sql_reader *reader, tb_sql_scope *scope)
{
    bool upsert = tb_sql_on_sqlite(reader) ? tb_sql_is(reader, 0, " conflict ") &&
                                                 (tb_sql_is_symbol(reader, 1, '(') || tb_sql_is(reader, 1, " do "))
                                           : tb_sql_is(reader, 0, " duplicate ") && tb_sql_is(reader, 1, " key ");
    if (upsert && !scope->ctes_cover_upsert)
        scope->ctes = (tb_map){0};
    if (upsert && !tb_sql_on_sqlite(reader))
        end_table_list(reader, scope);
}

static void on_for(tb_sql_reader *reader, tb_sql_scope *scope)
{
    if (tb_sql_on_sqlite(reader))
        return;
    if (tb_sql_take(reader, " join order group ")) /* USE INDEX FOR JOIN (k) */
        return;
    if (tb_sql_is(reader, -2, " value ") && tb_sql_is(reader, -3, " next previous ")) {
        tb_str function = tb_sql_is(reader, -3, " next ") ? TB_STR("NEXTVAL") : TB_STR("LASTVAL");
        tb_sql_add_function(reader, (tb_sql_name){.name = function});
    } else if (tb_sql_is(reader, 0, " update ") || (scope->is_query && tb_sql_is(reader, 0, " share "))) {
        tb_sql_classify(reader, TB_STATEMENT_WRITE, "a read that locks rows");
        end_table_list(reader, scope);
    }
}

static void on_lock(tb_sql_reader *reader, tb_sql_scope *scope)
{
    (void)scope;
    if (!tb_sql_on_sqlite(reader) && tb_sql_is(reader, 0, " in "))
        tb_sql_classify(reader, TB_STATEMENT_WRITE, "a read that locks rows");
}

static void on_into(tb_sql_reader *reader, tb_sql_scope *scope)
{
    if (!scope->is_definition || !tb_sql_is_symbol(reader, 0, '(')) /* REORGANIZE PARTITION p INTO (...) */
        tb_sql_classify(reader, TB_STATEMENT_OTHER, "SELECT ... INTO (OUTFILE, DUMPFILE or a variable)");
}

static void on_references(tb_sql_reader *reader, tb_sql_scope *scope)
{
    (void)scope;
    tb_sql_name table;
    if (tb_sql_take_name(reader, &table)) {
        table.schema = table.schema.data ? table.schema : reader->defined_schema;
        tb_sql_add_table(reader, table);
    }
}

static void on_rename(tb_sql_reader *reader, tb_sql_scope *scope)
{
    tb_sql_name table;
    if (!scope->is_definition || tb_sql_is(reader, 0, " column index key "))
        return;
    bool has_preposition = tb_sql_take(reader, " to as ");
    if (!has_preposition && tb_sql_on_sqlite(reader)) /* there `RENAME a TO b` is about a column */
        return;
    if (tb_sql_take_name(reader, &table))
        tb_sql_add_table(reader, table);
}

/* The options by which a MySQL table draws on other tables, servers or files. */
static void on_table_option(tb_sql_reader *reader, tb_sql_scope *scope)
{
    static const char reaching_engines[] = " connect federated merge mrg_myisam oqgraph s3 sphinx spider ";
    if (!scope->is_definition || tb_sql_on_sqlite(reader))
        return;
    ptrdiff_t value = tb_sql_is_symbol(reader, 0, '=');
    bool reaches_out = tb_sql_is(reader, -1, " union ") ||
                       (tb_sql_is(reader, -1, " directory ") && tb_sql_is(reader, -2, " data index ")) ||
                       (tb_sql_is(reader, -1, " tablespace ") && tb_sql_is(reader, -2, " import discard ")) ||
                       (tb_sql_is(reader, -1, " connection ") && tb_sql_peek(reader, value)->kind == TB_TOKEN_STRING);
    if (tb_sql_is(reader, -1, " engine ")) {
        tb_str engine = tb_sql_name_at(reader, value);
        reaches_out = tb_str_contains(engine, "\\") || tb_word_list_has(reaching_engines, engine);
    }
    if (reaches_out)
        tb_sql_obstruct(reader, "a table that draws on other tables, servers or files");
}

static void on_union(tb_sql_reader *reader, tb_sql_scope *scope)
{
    on_table_option(reader, scope);
    end_table_list(reader, scope);
}

static const struct {
    const char *word;
    void (*read)(tb_sql_reader *reader, tb_sql_scope *scope);
} keywords[] = {
    {"select", on_select},
    {"from", on_from},
    {"join", on_join},
    {"straight_join", on_straight_join},
    {"table", on_table},
    {"in", on_in},
    {"values", on_values},
    {"where", end_table_list},
    {"having", end_table_list},
    {"limit", end_table_list},
    {"set", end_table_list},
    {"group", on_ordering},
    {"order", on_ordering},
    {"union", on_union},
    {"except", on_set_operation},
    {"intersect", on_set_operation},
    {"window", on_window},
    {"returning", on_returning},
    {"on", on_on},
    {"for", on_for},
    {"lock", on_lock},
    {"into", on_into},
    {"references", on_references},
    {"rename", on_rename},
    {"engine", on_table_option},
    {"connection", on_table_option},
    {"directory", on_table_option},
    {"tablespace", on_table_option},
};

static void read_token(tb_sql_reader *reader, tb_sql_scope *scope)
{
    const tb_token *token = tb_sql_peek(reader, 0);
    if (tb_token_is_name(token) && tb_sql_is_symbol(reader, 1, '('))
        read_call(reader, scope);
    scope->wants_table = scope->in_table_list && tb_token_is_symbol(token, ',');
    bool may_be_keyword = tb_sql_is_keyword(reader, 0);
    reader->at++;
    for (size_t i = 0; may_be_keyword && i < TB_COUNT(keywords); i++)
        if (keywords[i].word[0] == tb_lower(token->text.data[0]) && tb_token_is_word(token, keywords[i].word))
            keywords[i].read(reader, scope);
}

void tb_sql_walk(tb_sql_reader *reader, tb_sql_scope *scope)
{
    while (!reader->out->obstacle && tb_sql_peek(reader, 0)->kind != TB_TOKEN_END &&
           !tb_sql_is_symbol(reader, 0, ')')) {
        if (tb_sql_take_ctes(reader, scope))
            continue;
        if (scope->wants_table)
            read_table_position(reader, scope);
        else if (tb_sql_is_symbol(reader, 0, '('))
            walk_group(reader, scope, (tb_sql_scope){0});
        else
            read_token(reader, scope);
    }
}
