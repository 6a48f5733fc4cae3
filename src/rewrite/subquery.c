/* The subquery that stands in for a table:
 *     SELECT id, (mask) AS email FROM schema.table WHERE (filter) AND (pushed comparison) barrier */
#include "rewrite/rewriter.h"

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

/* To SQLite "name" is a string where there is no such column, so a filter that lacks its column would still run. */
static bool must_quote_again(const tb_rewriter *self, const tb_token *token)
{
    return token->kind == TB_TOKEN_QUOTED_NAME && token->text.data[0] != self->syntax->name_quote;
}

/* Token by token, which leaves out the comments. A text that this connection cannot read gives a syntax error. */
static void write_rule(const tb_rewriter *self, tb_fragment *out, tb_str rule)
{
    tb_tokens tokens;
    if (!tb_sql_tokenize(self->arena, self->statement->dialect, rule, &tokens, &(tb_error){.arena = self->arena}))
        tokens.count = 0;
    tb_buf_add_char(&out->text, '(');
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

static void write_column(const tb_rewriter *self, tb_fragment *out, const tb_visible_column *visible, bool with_barrier)
{
    const tb_column *column = visible->column;
    if (visible->mask.data) {
        write_rule(self, out, visible->mask);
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
        write_name(self, out, column->name);
        return;
    }
    tb_buf_add_text(&out->text, " AS ");
    write_name(self, out, column->name);
}

static bool is_wanted(const tb_rewriter *self, const tb_table_use *use, const tb_column *column)
{
    bool is_whole = self->wants_all_columns || use->renames_columns || use->position != TB_IN_FROM;
    if (!column->is_implicit && (is_whole || !self->syntax->stores_unused_columns))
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
        write_column(self, out, visible, with_barrier);
    }
    if (!written)
        tb_buf_add_text(&out->text, "1 AS toolbox_row");
}

/* Without comments, which could end in one that runs to the end of the line. */
static void write_tokens(const tb_rewriter *self, tb_fragment *out, tb_span span)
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
    write_name(self, out, name.schema);
    tb_buf_add_char(&out->text, '.');
    write_name(self, out, name.name);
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
        write_tokens(self, out, (tb_span){at, column->span.first});
        tb_buf_add_char(&out->text, ' ');
        if (column->use != comparison->table) {
            write_name(self, out, column->use->exposed);
            tb_buf_add_char(&out->text, '.');
        }
        write_name(self, out, column->column->column->name);
        at = column->span.end;
    }
    write_tokens(self, out, (tb_span){at, comparison->span.end});
    tb_buf_add_char(&out->text, ')');
}

void tb_write_subquery(const tb_rewriter *self, const tb_table_use *use, bool with_barrier, tb_fragment *out)
{
    const tb_table_access *access = use->access;
    with_barrier &= access->conditions.count > 0;
    tb_buf_add_text(&out->text, "(SELECT ");
    write_columns(self, use, with_barrier, out);
    write_source(self, use, out);
    TB_EACH (condition, access->conditions) {
        tb_buf_add_text(&out->text, condition == access->conditions.items ? " WHERE " : " AND ");
        write_rule(self, out, *condition);
    }
    if (with_barrier) {
        TB_EACH (comparison, use->pushed)
            write_comparison(self, *comparison, out);
        tb_buf_printf(&out->text, " %s", self->syntax->barrier);
    }
    tb_buf_add_char(&out->text, ')');
}
