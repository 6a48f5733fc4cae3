/* The subquery that stands in for a table:
 *     SELECT id, (mask) AS email FROM schema.table WHERE (filter) AND (pushed comparison) barrier
 * Where the engine has no barrier, a condition that meets another tenant's row finds only NULL there:
 *     SELECT IF(toolbox_visible, id, NULL) AS id, ... FROM (SELECT id, ..., (filter) AS toolbox_visible FROM ...) */
#include "rewrite/rewriter.h"

#include "sql/warehouse.h"

#define VISIBLE "toolbox_visible"

bool tb_rule_reads_tables(tb_arena *arena, const tb_sql_dialect *dialect, tb_str rule)
{
    tb_tokens tokens;
    if (!tb_sql_tokenize(arena, dialect, rule, &tokens, &(tb_error){.arena = arena}))
        return true;
    for (const tb_token *token = tokens.items; token->kind != TB_TOKEN_END; token++) {
        bool lists_table = tb_token_is_word(token, "in") && !tb_token_is_symbol(token + 1, '(');
        if (lists_table || tb_token_is_any(token, TB_WORDS("select", "table", "from")))
            return true;
    }
    return false;
}

static void write_name(const tb_rewriter *self, tb_fragment *out, tb_str name)
{
    tb_sql_write_name(&out->text, self->syntax, name);
}

tb_str tb_alias_for(tb_str table)
{
    const char *dot = memrchr(table.data, '.', table.len); /* of INFORMATION_SCHEMA.VIEW */
    tb_str alias = dot ? tb_str_from(table, (size_t)(dot - table.data) + 1) : table;
    alias.len -= tb_str_ends(alias, "*");
    return alias.len ? alias : TB_STR("toolbox_table");
}

/* Where a path can start with an alias, a column with its table's name would be taken for the whole row. */
static void write_own_column(const tb_rewriter *self, tb_fragment *out, const tb_table_use *use,
                             const tb_column *column)
{
    if (self->syntax->quotes_whole_paths) {
        write_name(self, out, tb_alias_for(use->access->table->identity.name.name));
        tb_buf_add_char(&out->text, '.');
    }
    write_name(self, out, column->name);
}

/* To SQLite "name" is a string where there is no such column, so a filter that lacks its column would still run. */
static bool must_quote_again(const tb_rewriter *self, const tb_token *token)
{
    return token->kind == TB_TOKEN_QUOTED_NAME && token->text.data[0] != self->syntax->name_quote;
}

/* As in to_jsonb(orders) or orders::text. */
static bool is_whole_row(const tb_rewriter *self, const tb_table *table, const tb_tokens *tokens, size_t index)
{
    const tb_token *token = &tokens->items[index], *next = token + 1;
    if (!self->syntax->columns_hide_rows || !tb_token_is_name(token) ||
        !tb_str_equal(tb_sql_name_of(self->arena, self->syntax, token), table->identity.name.name))
        return false;
    TB_EACH (column, table->columns)
        if (tb_str_equal(column->name, table->identity.name.name))
            return false;
    if (tb_token_is_symbol(next, ':'))
        return index == 0 || (!tb_token_is_symbol(token - 1, '.') && !tb_token_is_symbol(token - 1, ':'));
    return index > 0 && (tb_token_is_symbol(token - 1, '(') || tb_token_is_symbol(token - 1, ',')) &&
           (tb_token_is_symbol(next, ')') || tb_token_is_symbol(next, ','));
}

/* Token by token, which leaves out the comments. A text that this connection cannot read gives a syntax error. */
static void write_rule(const tb_rewriter *self, tb_fragment *out, const tb_table *table, tb_str rule)
{
    tb_tokens tokens;
    if (!tb_sql_tokenize(self->arena, self->statement->dialect, rule, &tokens, &(tb_error){.arena = self->arena}))
        tokens.count = 0;
    tb_buf_add_char(&out->text, '(');
    bool has_subquery = false; /* in which the name could mean anything */
    for (size_t i = 0, length; i + 1 < tokens.count; i += length) {
        const tb_token *token = &tokens.items[i];
        tb_str name = tb_rule_param_at(&tokens, i, &length);
        const tb_param *param = name.data ? tb_params_find(self->policy->session_params, name) : NULL;
        if (token->spaced)
            tb_buf_add_char(&out->text, ' ');
        if (param)
            tb_fragment_add_placeholder(out, param);
        else if (must_quote_again(self, token))
            write_name(self, out, tb_token_unquote(self->arena, token));
        else
            tb_buf_add(&out->text, token->text);
        has_subquery |= tb_token_is_word(token, "select");
        if (!has_subquery && is_whole_row(self, table, &tokens, i))
            tb_buf_add_text(&out->text, ".*"); /* which no column of the model's can capture */
    }
    tb_buf_add_char(&out->text, ')');
}

/* A sample of a column holds other tenants' values, and an operator such as LIKE can fail on one while the planner
 * estimates. It takes samples only of a bare column. */
static bool must_hide_samples(const tb_rewriter *self, const tb_visible_column *column)
{
    tb_comparability compares = column->compares;
    bool is_number_or_time =
        compares == TB_COMPARES_AS_EXACT_NUMBER || compares == TB_COMPARES_AS_FLOAT || compares == TB_COMPARES_AS_TIME;
    return self->syntax->plans_with_real_values && !is_number_or_time;
}

static void write_column(const tb_rewriter *self, tb_fragment *out, const tb_table_use *use,
                         const tb_visible_column *visible, bool with_barrier)
{
    const tb_column *column = visible->column;
    if (visible->mask.data) {
        write_rule(self, out, use->access->table, visible->mask);
    } else if (visible->is_masked && self->syntax->types_nulls) {
        tb_buf_printf(&out->text, "CAST(NULL AS %.*s)", TB_STR_ARG(column->type));
    } else if (visible->is_masked) {
        tb_buf_add_text(&out->text, "NULL");
    } else if (with_barrier && must_hide_samples(self, visible)) {
        tb_buf_add_text(&out->text, "COALESCE(");
        write_name(self, out, column->name);
        tb_buf_add_text(&out->text, ", ");
        write_name(self, out, column->name);
        tb_buf_add_char(&out->text, ')');
    } else {
        write_own_column(self, out, use, column);
        return;
    }
    tb_buf_add_text(&out->text, " AS ");
    write_name(self, out, column->name);
}

static bool is_wanted(const tb_rewriter *self, const tb_table_use *use, const tb_column *column)
{
    bool is_whole = self->wants_all_columns || use->renames_columns || use->position != TB_IN_FROM;
    if (column->is_implicit)
        return tb_exposes_implicit_column(self, use, column);
    if (is_whole || !self->syntax->stores_unused_columns)
        return true;
    return tb_map_get(&self->mentioned, tb_sql_column_key(self->arena, self->syntax, column->name)) != NULL;
}

static void write_columns(const tb_rewriter *self, const tb_table_use *use, bool with_barrier, tb_fragment *out)
{
    size_t written = 0;
    TB_EACH (visible, use->access->columns) {
        if (!is_wanted(self, use, visible->column))
            continue;
        tb_buf_add_text(&out->text, written++ ? ", " : "");
        write_column(self, out, use, visible, with_barrier);
    }
    if (!written)
        tb_buf_add_text(&out->text, "1 AS toolbox_row");
}

/* Without comments, which could end in one that runs to the end of the line. */
static void write_tokens(const tb_rewriter *self, tb_fragment *out, tb_token_span span)
{
    for (size_t at = span.first; at < span.end; at++) {
        const tb_token *token = tb_token_at(&self->outline, at);
        if (at == span.first || token[-1].text.data + token[-1].text.len != token->text.data)
            tb_buf_add_char(&out->text, ' ');
        if (self->placeholders[at])
            tb_fragment_add_placeholder(out, self->placeholders[at]);
        else
            tb_buf_add(&out->text, token->text);
    }
}

static void write_source(const tb_rewriter *self, const tb_table_use *use, tb_fragment *out)
{
    tb_sql_name name = use->access->table->identity.name;
    tb_buf_add_text(&out->text, use->is_only ? " FROM ONLY " : " FROM ");
    if (self->syntax->quotes_whole_paths) {
        write_name(self, out, tb_sql_name_text(self->arena, name));
        tb_buf_add_text(&out->text, " AS ");
        write_name(self, out, tb_alias_for(name.name));
    } else {
        tb_str catalog = self->syntax->has_catalogs ? tb_warehouse_take_catalog(&name.schema) : (tb_str){0};
        if (catalog.data) {
            write_name(self, out, catalog);
            tb_buf_add_char(&out->text, '.');
        }
        write_name(self, out, name.schema);
        tb_buf_add_char(&out->text, '.');
        write_name(self, out, name.name);
    }
    write_tokens(self, out, use->partition);
    if (!use->access->changes_columns) /* an index could put the rows in the order of a hidden value */
        write_tokens(self, out, use->hints);
    write_tokens(self, out, use->sample);
}

static void write_comparison(const tb_rewriter *self, const tb_comparison *comparison, tb_fragment *out)
{
    size_t at = comparison->span.first;
    tb_buf_add_text(&out->text, " AND (");
    TB_EACH (column, comparison->columns) {
        write_tokens(self, out, (tb_token_span){at, column->span.first});
        tb_buf_add_char(&out->text, ' ');
        if (column->use != comparison->table) {
            write_name(self, out, column->use->exposed);
            tb_buf_add_char(&out->text, '.');
        }
        write_own_column(self, out, column->use, column->column->column);
        at = column->span.end;
    }
    write_tokens(self, out, (tb_token_span){at, comparison->span.end});
    tb_buf_add_char(&out->text, ')');
}

static void write_conditions(const tb_rewriter *self, const tb_table_access *access, const char *opening,
                             tb_fragment *out)
{
    TB_EACH (condition, access->conditions) {
        tb_buf_add_text(&out->text, condition == access->conditions.items ? opening : " AND ");
        write_rule(self, out, access->table, *condition);
    }
}

/* For a query of the whole table, which is only ever prepared. */
static void write_required_comparison(const tb_rewriter *self, const tb_table_use *use, tb_fragment *out)
{
    TB_EACH (column, use->access->table->columns)
        if (column->must_be_compared) {
            tb_buf_add_text(&out->text, use->access->conditions.count ? " AND " : " WHERE ");
            write_own_column(self, out, use, column);
            tb_buf_add_text(&out->text, " IS NULL");
            return;
        }
}

static void write_guarded_columns(const tb_rewriter *self, const tb_table_use *use, tb_fragment *out)
{
    size_t written = 0;
    TB_EACH (visible, use->access->columns) {
        if (!is_wanted(self, use, visible->column))
            continue;
        tb_buf_add_text(&out->text, written++ ? ", " : "");
        tb_buf_add_text(&out->text, self->syntax->lacks_if ? "CASE WHEN " VISIBLE " = 1 THEN " : "IF(" VISIBLE ", ");
        write_name(self, out, visible->column->name);
        tb_buf_add_text(&out->text, self->syntax->lacks_if ? " END AS " : ", NULL) AS ");
        write_name(self, out, visible->column->name);
    }
    if (!written)
        tb_buf_add_text(&out->text, "toolbox_row");
}

void tb_write_subquery(const tb_rewriter *self, const tb_table_use *use, bool with_barrier, tb_fragment *out)
{
    const tb_table_access *access = use->access;
    with_barrier &= access->conditions.count > 0;
    const tb_sql_syntax *syntax = self->syntax;
    bool guards_columns = with_barrier && !syntax->barrier;
    tb_buf_add_text(&out->text, syntax->subquery_function);
    tb_buf_add_text(&out->text, "(SELECT ");
    if (guards_columns) {
        write_guarded_columns(self, use, out);
        tb_buf_add_text(&out->text, " FROM (SELECT ");
    }
    write_columns(self, use, with_barrier, out);
    if (guards_columns) {
        write_conditions(self, access, syntax->lacks_if ? ", CASE WHEN " : ", ", out);
        tb_buf_add_text(&out->text, syntax->lacks_if ? " THEN 1 END AS " VISIBLE : " AS " VISIBLE);
    }
    write_source(self, use, out);
    write_conditions(self, access, " WHERE ", out);
    if (!use->reference)
        write_required_comparison(self, use, out);
    if (with_barrier) {
        TB_EACH (comparison, use->pushed)
            write_comparison(self, *comparison, out);
        tb_buf_printf(&out->text, " %s", guards_columns ? ")" : syntax->barrier);
    }
    if (guards_columns && syntax->lacks_if)
        tb_buf_add_text(&out->text, " AS toolbox_rows");
    tb_buf_add_text(&out->text, syntax->subquery_ending);
    tb_buf_add_char(&out->text, ')');
}
