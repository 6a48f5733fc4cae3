#include "policy/confine.h"

#include "engine/in_list.h"
#include "policy/refusal.h"
#include "policy/verbs.h"
#include "rewrite/edits.h"
#include "rewrite/rewrite.h"

static bool analyze_again(void *sql, tb_str text, tb_statement *statement, tb_error *err)
{
    return tb_verbs_of(sql)->analyze(sql, text, statement, err);
}

static tb_rewrite_options options_of(tb_sql_call *sql)
{
    const tb_sql_syntax *syntax = tb_verbs_of(sql)->syntax;
    return (tb_rewrite_options){.call = sql->call,
                                .syntax = syntax,
                                .placeholders = sql->call->source->engine->placeholders,
                                .analyze = syntax->is_only_scanned ? analyze_again : NULL,
                                .context = sql};
}

/* A session parameter may be an array, as in `store IN (:stores)`. */
static bool expand_lists(const tb_sql_call *sql, const tb_sql_dialect *dialect, tb_query *query, tb_error *err)
{
    return tb_expand_in_lists_as(sql->call->arena, sql->call->source->engine->placeholders, dialect, query, err);
}

bool tb_try_table_rules(tb_sql_call *sql, const tb_sql_dialect *dialect, const tb_table_access *access, tb_error *err)
{
    tb_rewrite_options options = options_of(sql);
    tb_query query;
    tb_names columns;
    sql->failure = TB_FAILED_OTHERWISE;
    if (!tb_rewrite_whole_table(&options, dialect, access, &query, err))
        return false;
    if (!expand_lists(sql, dialect, &query, err))
        return false;
    return tb_verbs_of(sql)->describe(sql, &query, &columns, err);
}

static bool check_rules_fit(tb_sql_call *sql, tb_limited_tables limited, tb_error *err)
{
    TB_EACH (table, limited) {
        if (tb_try_table_rules(sql, sql->statement->dialect, table->access, err))
            continue;
        if (tb_engine_rejects_text(sql))
            tb_refuse_unfit_table(tb_sql_name_text(err->arena, table->name), err);
        return false;
    }
    return true;
}

/* An engine may name a column that the model has not, such as the one by which a table is partitioned. */
static void withhold_name(tb_str name, tb_error *err)
{
    tb_buf message = tb_buf_new(err->arena, TB_NO_LIMIT);
    tb_str rest = err->message;
    for (size_t i = 0; i + name.len + 2 <= rest.len; i++) {
        char quote = rest.data[i];
        if (!quote || !strchr("'\"`", quote) || rest.data[i + name.len + 1] != quote ||
            !tb_str_equal_nocase(tb_str_slice(rest, i + 1, i + 1 + name.len), name))
            continue;
        tb_buf_printf(&message, "%.*s[hidden]", TB_STR_ARG(tb_str_slice(rest, 0, i + 1)));
        rest = tb_str_from(rest, i + 1 + name.len);
        i = 0;
    }
    if (message.len)
        tb_error_set(err, err->kind, "%s%.*s", tb_buf_str(&message).data, TB_STR_ARG(rest));
}

static void withhold_hidden_names(const tb_sql_call *sql, tb_limited_tables limited, tb_error *err)
{
    tb_arena *arena = sql->call->arena;
    tb_str written = tb_str_lower(arena, sql->query->sql);
    TB_EACH (table, limited)
        TB_EACH (column, table->access->table->columns) {
            tb_str key = tb_sql_column_key(arena, tb_verbs_of(sql)->syntax, column->name);
            if (!tb_visible_column_of(table->access, key) &&
                !tb_str_contains(written, tb_str_lower(arena, column->name).data))
                withhold_name(column->name, err);
        }
}

void tb_blame_table_rules(tb_sql_call *sql, tb_limited_tables limited, tb_error *err)
{
    tb_error fault = {.arena = err->arena};
    tb_sql_failure failure = sql->failure;
    if (!check_rules_fit(sql, limited, &fault)) {
        *err = fault;
        return;
    }
    sql->failure = failure;
    withhold_hidden_names(sql, limited, err);
}

/* The rule as a statement, in which everything after `prefix` is where it is in the rule. */
static tb_str as_statement(tb_arena *arena, const tb_sql_dialect *dialect, tb_str prefix, tb_str rule)
{
    tb_str text = tb_format(arena, "%s%.*s\n)", prefix.data, TB_STR_ARG(rule));
    tb_tokens tokens;
    if (!tb_sql_tokenize(arena, dialect, text, &tokens, &(tb_error){.arena = arena}))
        return text;
    for (size_t i = 0, length; i < tokens.count; i += length) {
        tb_str param = tb_rule_param_at(&tokens, i, &length);
        if (param.data) { /* :name becomes 0, padded */
            memset((char *)param.data, ' ', param.len);
            ((char *)param.data)[-1] = '0';
        }
    }
    return text;
}

/* Gives each of the rule's own tables its schema, so that no CTE of the model's can stand in for one. */
static bool qualify_tables(tb_sql_call *sql, tb_str *rule, tb_error *err)
{
    const tb_sql_verbs *verbs = tb_verbs_of(sql);
    tb_arena *arena = sql->call->arena;
    const tb_sql_dialect *dialect = sql->statement->dialect;
    if (!rule->data || !tb_rule_reads_tables(arena, dialect, *rule))
        return true;
    tb_str prefix = TB_STR("SELECT (");
    tb_statement statement;
    if (!verbs->analyze(sql, as_statement(arena, dialect, prefix, *rule), &statement, err))
        return false;
    TB_EACH (reference, statement.tables)
        reference->wants = reference->name.schema.data ? 0 : TB_WANTS_IDENTITY;
    if (!verbs->resolve(sql, &statement, err))
        return false;
    bool is_certain = statement.kind == TB_STATEMENT_READ && !statement.obstacle;
    tb_str *schema_at = TB_NEW_ARRAY(arena, tb_str, rule->len);
    TB_EACH (reference, statement.tables) {
        size_t offset = (size_t)((uintptr_t)reference->span.data - (uintptr_t)statement.text.data) - prefix.len;
        is_certain &= !reference->wants || (offset < rule->len && reference->table.identity.name.schema.len);
        if (is_certain && reference->wants)
            schema_at[offset] = reference->table.identity.name.schema;
    }
    if (!is_certain)
        return tb_refuse_statement(sql->call->policy, "WITH, beside a row filter or a mask that cannot be analysed,",
                                   err);
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    for (size_t i = 0; i < rule->len; i++) {
        if (schema_at[i].data) {
            tb_sql_write_name(&text, verbs->syntax, schema_at[i]);
            tb_buf_add_char(&text, '.');
        }
        tb_buf_add_char(&text, rule->data[i]);
    }
    *rule = tb_buf_str(&text);
    return true;
}

static bool qualify_rules(tb_sql_call *sql, tb_table_access *access, tb_error *err)
{
    TB_EACH (condition, access->conditions)
        if (!qualify_tables(sql, condition, err))
            return false;
    TB_EACH (column, access->columns)
        if (!qualify_tables(sql, &column->mask, err))
            return false;
    return true;
}

/* In a rule, such a path is an array of the table's own row, which nothing from outside can capture. */
static bool starts_in_row(const tb_sql_call *sql, const tb_table *table, const tb_table_reference *reference)
{
    tb_lexer lexer = {.dialect = sql->statement->dialect, .sql = reference->span};
    tb_token first = tb_lexer_next(&lexer), second = tb_lexer_next(&lexer);
    tb_str name = tb_token_unquote(sql->call->arena, &first);
    bool is_own = tb_str_equal_nocase(name, table->identity.name.name);
    TB_EACH (column, table->columns)
        is_own |= tb_str_equal_nocase(name, column->name);
    return is_own && tb_token_is_symbol(&second, '.');
}

/* name AS (...) */
static bool may_declare_cte_named(tb_arena *arena, const tb_statement *statement, tb_str name)
{
    tb_lexer lexer = {.dialect = statement->dialect, .sql = statement->text};
    tb_token first = {0}, second = {0};
    for (tb_token token; (token = tb_lexer_next(&lexer)).kind != TB_TOKEN_END; first = second, second = token)
        if (tb_token_is_symbol(&token, '(') && tb_token_is_word(&second, "as") && tb_token_is_name(&first) &&
            tb_str_equal_nocase(tb_token_unquote(arena, &first), name))
            return true;
    return false;
}

/* Makes each of the rule's own tables one quoted name, which no alias or column of the model's can pass for a part of.
 * `is_open` is set if it has a bare name, which is right only for a CTE of its own. */
static bool quote_paths(tb_sql_call *sql, const tb_table *table, tb_str *rule, bool *is_open, tb_error *err)
{
    const tb_sql_verbs *verbs = tb_verbs_of(sql);
    tb_arena *arena = sql->call->arena;
    if (!rule->data || !tb_rule_reads_tables(arena, sql->statement->dialect, *rule))
        return true;
    tb_str prefix = TB_STR("SELECT (");
    tb_statement statement;
    if (!verbs->analyze(sql, as_statement(arena, sql->statement->dialect, prefix, *rule), &statement,
                        &(tb_error){.arena = arena}) ||
        statement.reaches_others)
        return tb_refuse_unfit_table(tb_sql_name_text(err->arena, table->identity.name), err);
    *is_open |= statement.has_bare_tables;
    tb_query edited = {.sql = *rule};
    tb_edits edits = {.arena = arena};
    TB_EACH (reference, statement.tables) {
        if (!reference->span.data || starts_in_row(sql, table, reference))
            continue;
        tb_sql_name name = reference->table.identity.name;
        if (!name.schema.data && may_declare_cte_named(arena, sql->statement, name.name))
            return tb_refuse_statement(sql->call->policy,
                                       tb_format(arena, "a CTE named %.*s", TB_STR_ARG(name.name)).data, err);
        size_t start = (size_t)(reference->span.data - statement.text.data) - prefix.len;
        tb_buf *out = &tb_edits_replace(&edits, tb_str_slice(*rule, start, start + reference->span.len))->text;
        tb_buf_add_char(out, ' ');
        tb_sql_write_name(out, verbs->syntax, tb_sql_name_text(arena, name));
    }
    bool ok = tb_edits_apply(&edits, sql->call->source->engine->placeholders, sql->call, &edited, err);
    *rule = edited.sql;
    return ok;
}

static bool quote_rule_paths(tb_sql_call *sql, tb_table_access *access, bool *is_open, tb_error *err)
{
    TB_EACH (condition, access->conditions)
        if (!quote_paths(sql, access->table, condition, is_open, err))
            return false;
    TB_EACH (column, access->columns)
        if (!quote_paths(sql, access->table, &column->mask, is_open, err))
            return false;
    return true;
}

static bool may_declare_ctes(const tb_statement *statement)
{
    tb_lexer lexer = {.dialect = statement->dialect, .sql = statement->text};
    for (tb_token token; (token = tb_lexer_next(&lexer)).kind != TB_TOKEN_END;)
        if (tb_token_is_word(&token, "with"))
            return true;
    return false;
}

tb_table_access *tb_confine_table(const tb_sql_call *sql, const tb_table_reference *reference, tb_error *err)
{
    const tb_policy *policy = sql->call->policy;
    const tb_table *table = &reference->table;
    tb_table_access *access = tb_table_access_of(sql->call->arena, policy, tb_verbs_of(sql)->syntax, table);
    if (access && table->kind != TB_TABLE_MISSING)
        return access;
    tb_str name = tb_sql_name_text(err->arena, reference->name);
    bool is_covered = !policy->rules.filters.given || tb_row_filters_cover(&policy->rules.filters, &table->identity);
    if (access)
        tb_fail(err, TB_ERR_TOOL, TB_QUERY_FAILED "table '%.*s' does not exist", TB_STR_ARG(name));
    else if (table->members.count)
        tb_refuse_wildcard_table(name, err);
    else if (is_covered)
        tb_refuse_indirect_table(policy, name, err);
    else
        tb_refuse_unfiltered_table(policy, name, err);
    return NULL;
}

static bool admit_tables(const tb_sql_call *sql, const tb_statement *statement, const tb_table_access **accesses,
                         tb_limited_tables *limited, tb_error *err)
{
    tb_arena *arena = sql->call->arena;
    tb_map by_name = {0};
    for (size_t i = 0; i < statement->tables.count; i++) {
        const tb_table_reference *reference = &statement->tables.items[i];
        const tb_table_identity *identity = &reference->table.identity;
        tb_str key = tb_format(arena, "%d %zu %.*s%.*s", identity->found_bare, identity->name.schema.len,
                               TB_STR_ARG(identity->name.schema), TB_STR_ARG(identity->name.name));
        accesses[i] = tb_map_get(&by_name, key);
        if (accesses[i])
            continue;
        tb_table_access *access = tb_confine_table(sql, reference, err);
        if (!access)
            return false;
        accesses[i] = access;
        tb_map_put(arena, &by_name, key, access);
        if (!tb_table_access_is_plain(access))
            TB_PUSH(arena, limited, (tb_limited_table){reference->name, access});
    }
    return true;
}

bool tb_confine_query(tb_sql_call *sql, const tb_statement *statement, tb_query *query, tb_limited_tables *limited,
                      tb_error *err)
{
    const tb_table_access **accesses = TB_NEW_ARRAY(sql->call->arena, const tb_table_access *, statement->tables.count);
    *limited = (tb_limited_tables){0};
    if (!admit_tables(sql, statement, accesses, limited, err))
        return false;

    /* A rule will stand inside the model's query, whose CTEs and aliases must not capture the tables that it names. */
    bool quotes_paths = tb_verbs_of(sql)->syntax->quotes_whole_paths, has_open_rule = false;
    bool qualifies = !quotes_paths && limited->count && may_declare_ctes(statement);
    TB_EACH (table, *limited) {
        if (quotes_paths && !quote_rule_paths(sql, table->access, &has_open_rule, err))
            return false;
        if (qualifies && !qualify_rules(sql, table->access, err))
            return false;
    }

    tb_rewrite_options options = options_of(sql);
    bool nests;
    if (!tb_rewrite(&options, statement, accesses, query, &nests, err))
        return false;
    if (!expand_lists(sql, statement->dialect, query, err))
        return false;
    sql->is_rewritten = limited->count > 0;

    /* Inside a subquery, a rule that names a column which its table lacks would not fail, but take one of the model's.
     * So the rules are then tried by themselves first. */
    if (!nests && !has_open_rule)
        return true;
    return check_rules_fit(sql, *limited, err);
}
