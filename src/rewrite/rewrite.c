#include "base/encoding.h"
#include "base/number.h"
#include "engine/binder.h"
#include "rewrite/rewriter.h"
#include "sql/builtins.h"

enum { MAX_LOOKUPS = 200000, MAX_SUBQUERY_BYTES = 8 << 20, SHOWN_BYTES = 100 };

static bool refuse_token(const tb_rewriter *self, size_t at, const char *reason)
{
    tb_str text = tb_utf8_clip(tb_token_at(&self->outline, at)->text, SHOWN_BYTES);
    return tb_fail(self->err, TB_ERR_REFUSED, "%.*s is not allowed: %s", TB_STR_ARG(text), reason);
}

/* The query's own parameter for a placeholder, or NULL. `last` is the highest position so far. */
static const tb_param *own_param(tb_placeholders style, const tb_query *query, tb_str text, size_t *last)
{
    tb_str rest = tb_str_from(text, 1);
    if (style == TB_PLACEHOLDERS_LITERAL && !tb_str_is(text, "?")) {
        size_t named = tb_position_of_variable(query->params, text);
        return named >= 1 && named <= query->params.count ? &query->params.items[named - 1] : NULL;
    }
    if (text.data[0] == '@')
        return style == TB_PLACEHOLDERS_GOOGLESQL ? tb_params_find(query->params, rest) : NULL;
    int64_t position = (int64_t)*last + 1;
    bool is_numbered = (text.data[0] == '?' || text.data[0] == '$') && tb_parse_int(rest, &position);
    if ((!is_numbered && !tb_str_is(text, "?")) || position < 1 || (uint64_t)position > query->params.count)
        return NULL;
    *last = TB_MAX(*last, (size_t)position);
    return &query->params.items[position - 1];
}

/* Any other could stand for a session parameter once ours are added. Gives the style in which to write them all. */
static bool take_placeholders(tb_rewriter *self, const tb_query *query, tb_placeholders *style)
{
    const tb_outline *outline = &self->outline;
    size_t last = 0;
    for (size_t at = 0; at < outline->tokens.count; at++) {
        const tb_token *token = tb_token_at(outline, at);
        if (token->kind != TB_TOKEN_VARIABLE)
            continue;
        self->placeholders[at] = own_param(*style, query, token->text, &last);
        if (!self->placeholders[at])
            return refuse_token(self, at, "write values into the statement, without placeholders or variables");
        tb_fragment_add_placeholder(tb_edits_replace(&self->edits, token->text), self->placeholders[at]);
    }
    if (*style == TB_PLACEHOLDERS_GOOGLESQL && last) /* BigQuery does not mix ? and names */
        *style = TB_PLACEHOLDERS_MYSQL;
    return true;
}

/* Engines fold the case of other letters in ways of their own, so a name with any is not relied on. */
static void note_mentions(tb_rewriter *self)
{
    const tb_outline *outline = &self->outline;
    for (size_t at = 0; at < outline->tokens.count; at++) {
        const tb_token *token = tb_token_at(outline, at);
        bool is_name =
            tb_token_is_name(token) || (token->kind == TB_TOKEN_STRING && tb_symbol_at(outline, at - 1, '.'));
        if (is_name)
            tb_map_put(self->arena, &self->mentioned, tb_key_at(self, at), token);
        self->wants_all_columns |= tb_star_at(outline, at) || tb_keyword_at(outline, at, " natural ") ||
                                   (is_name && !tb_is_ascii(token->text));
    }
}

static bool is_a_column(const tb_rewriter *self, tb_str key)
{
    TB_EACH (use, self->uses)
        if (tb_visible_column_of(use->access, key))
            return true;
    return false;
}

static bool names_row_id(const tb_rewriter *self, size_t at)
{
    tb_str key = tb_name_at(&self->outline, at) ? tb_key_at(self, at) : TB_STR("");
    return key.len && tb_word_list_has(self->syntax->row_id_words, key);
}

/* On a subquery such a name would give NULL, or a column of the outer query. */
static bool check_row_ids(const tb_rewriter *self)
{
    const tb_outline *outline = &self->outline;
    if (!self->syntax->row_id_words)
        return true;
    tb_map harmless = {0}; /* an alias or a real column has that name */
    for (size_t at = 0; at < outline->tokens.count; at++) {
        bool is_alias =
            names_row_id(self, at) && (tb_keyword_at(outline, at - 1, " as ") || tb_ends_operand(outline, at - 1));
        if (is_alias)
            tb_map_put(self->arena, &harmless, tb_key_at(self, at), self);
    }
    for (size_t at = 0; at < outline->tokens.count; at++) {
        if (!names_row_id(self, at) || tb_map_get(&harmless, tb_key_at(self, at)))
            continue;
        if (!is_a_column(self, tb_key_at(self, at)))
            return refuse_token(self, at, "a table whose rows or columns are limited has none; use its key");
        tb_map_put(self->arena, &harmless, tb_key_at(self, at), self);
    }
    return true;
}

static bool check_session_words(const tb_rewriter *self)
{
    const tb_outline *outline = &self->outline;
    for (size_t at = 0; self->syntax->session_words && at < outline->tokens.count; at++)
        if (tb_name_at(outline, at) && tb_symbol_at(outline, at + 1, '(') &&
            tb_word_list_has(self->syntax->session_words, tb_key_at(self, at)))
            return refuse_token(self, at, "it tells of other calls");
    return true;
}

/* MariaDB's LIMIT ROWS EXAMINED counts the rows that a filter rejects as well. */
static bool check_limits(const tb_rewriter *self)
{
    const tb_outline *outline = &self->outline;
    for (size_t at = 0; self->statement->dialect->executable_comments && at < outline->tokens.count; at++)
        if (tb_keyword_at(outline, at, " examined ") && tb_keyword_at(outline, at - 1, " rows "))
            return refuse_token(self, at, "it counts rows that this tool does not show");
    return true;
}

static bool has_word(const tb_rewriter *self, tb_str rule, const char *word)
{
    return tb_str_contains(tb_str_lower(self->arena, rule), word);
}

static bool rules_have_word(const tb_rewriter *self, const char *word)
{
    bool found = false;
    TB_EACH (use, self->uses) {
        TB_EACH (condition, use->access->conditions)
            found |= has_word(self, *condition, word);
        TB_EACH (column, use->access->columns)
            found |= column->mask.data && has_word(self, column->mask, word);
    }
    return found;
}

/* Only reserved words are trusted, so this errs towards an alias. */
static bool may_be_result_alias(const tb_outline *outline, size_t at)
{
    bool follows_operator =
        (tb_token_at(outline, at - 1)->kind == TB_TOKEN_SYMBOL && !tb_symbol_at(outline, at - 1, ')')) ||
        tb_keyword_at(outline, at - 1, " all and between case distinct else from is not or select then when ");
    return !follows_operator && outline->places[at].clause == TB_SELECT_LIST;
}

/* With `SELECT 0 AS "true"` around it, the filter `shared = true` would compare with 0. */
static bool check_shadowed_literals(const tb_rewriter *self)
{
    const tb_outline *outline = &self->outline;
    for (const char *const *word = TB_WORDS("true", "false"); self->syntax->aliases_hide_truth && *word; word++) {
        size_t at = 0;
        while (at < outline->tokens.count &&
               !(may_be_result_alias(outline, at) && tb_str_is(tb_key_at(self, at), *word)))
            at++;
        if (at < outline->tokens.count && rules_have_word(self, *word))
            return refuse_token(self, at, "it could change what the word means; choose another alias");
    }
    return true;
}

static tb_fragment *replace_table(tb_rewriter *self, const tb_table_use *use, bool with_barrier)
{
    tb_fragment *out = tb_edits_replace(&self->edits, tb_span_text(&self->outline, use->whole));
    tb_buf_add_text(&out->text, use->position == TB_AFTER_TABLE ? " SELECT * FROM " : " ");
    tb_write_subquery(self, use, with_barrier, out);
    if (!tb_span_is_empty(use->alias)) {
        tb_buf_add_char(&out->text, ' ');
        tb_buf_add(&out->text, tb_span_text(&self->outline, use->alias));
    } else if (use->position != TB_AFTER_IN && use->position != TB_AS_ARGUMENT) {
        tb_buf_add_text(&out->text, " AS ");
        tb_sql_write_name(&out->text, self->syntax, use->exposed);
    }
    tb_buf_add_char(&out->text, ' ');
    return out;
}

static bool may_see_outer_columns(const tb_rewriter *self, const tb_table_use *use)
{
    const tb_outline *outline = &self->outline;
    if (!self->syntax->scopes_lexically || !use->block)
        return outline->places[use->whole.first].depth > 0 || use->position == TB_AFTER_IN;
    for (const tb_block *block = use->block; block->depth > 0; block = block->outer) {
        size_t before = block->inside - 2;
        if (!tb_keyword_at(outline, before, " as from join ") || tb_keyword_at(outline, before - 1, " distinct "))
            return true;
        if (!block->outer || block->outer->depth + 1 != block->depth)
            return block->depth > 1;
    }
    return false;
}

static bool replace_tables(tb_rewriter *self, bool *nests)
{
    bool with_barrier = tb_needs_barriers(self);
    if (with_barrier)
        tb_push_comparisons(self);
    size_t bytes = 0;
    TB_EACH (use, self->uses) {
        if (tb_table_access_is_plain(use->access))
            continue;
        use->replacement = replace_table(self, use, with_barrier);
        bytes += use->replacement->text.len;
        if (bytes > MAX_SUBQUERY_BYTES)
            return tb_fail(self->err, TB_ERR_REFUSED, "a statement that names its tables so often is not allowed");
        *nests |= may_see_outer_columns(self, use);
    }
    return true;
}

/* One could choose an index, or name our subqueries. One between a table and its alias has gone with the table. */
static void drop_hints(tb_rewriter *self)
{
    const tb_tokens *tokens = &self->outline.tokens;
    bool *is_replaced_alias = TB_NEW_ARRAY(self->arena, bool, tokens->count);
    TB_EACH (use, self->uses)
        if (use->replacement && !tb_span_is_empty(use->alias))
            is_replaced_alias[use->alias.first] = true;
    size_t next = 0;
    TB_EACH (hint, self->outline.hints) {
        while (next + 1 < tokens->count && tokens->items[next].text.data < hint->data)
            next++;
        if (!is_replaced_alias[next])
            tb_buf_add_char(&tb_edits_replace(&self->edits, *hint)->text, ' ');
    }
}

static bool is_in_replacement(const tb_rewriter *self, size_t offset)
{
    TB_EACH (use, self->uses)
        if (use->replacement && use->replacement->start <= offset && offset < use->replacement->end)
            return true;
    return false;
}

/* A scanner may overlook tables in a text that the engine rejects, and an edit can turn that into one which it takes:
 * `FROM a INDEXED BY where, b` loses its hint. So outside our subqueries there have to be as many tables as were
 * left alone. */
static bool check_no_table_appeared(const tb_rewriter *self, const tb_rewrite_options *options, tb_str text)
{
    tb_statement again;
    if (!options->analyze(options->context, text, &again, self->err))
        return false;
    size_t expected = self->statement->tables.count, outside = 0;
    TB_EACH (use, self->uses)
        expected -= use->replacement != NULL;
    TB_EACH (reference, again.tables)
        outside += !reference->span.data || !is_in_replacement(self, (size_t)(reference->span.data - text.data));
    if (again.kind == TB_STATEMENT_READ && !again.obstacle && outside == expected)
        return true;
    return tb_fail(self->err, TB_ERR_REFUSED, "a statement whose tables cannot be told for certain is not allowed");
}

static bool has_limited_table(const tb_rewriter *self)
{
    TB_EACH (use, self->uses)
        if (!tb_table_access_is_plain(use->access))
            return true;
    return false;
}

static bool pads_subquery(const tb_rewriter *self)
{
    for (size_t i = 0; i < self->outline.blocks.count; i++)
        if (self->froms[i].has_outer_join && self->froms[i].has_other_items)
            return true;
    return false;
}

static tb_rewriter rewriter_for(const tb_rewrite_options *options, const tb_statement *statement, tb_error *err)
{
    tb_arena *arena = options->call->arena;
    return (tb_rewriter){.arena = arena,
                         .syntax = options->syntax,
                         .statement = statement,
                         .policy = options->call->policy,
                         .edits = {.arena = arena},
                         .err = err,
                         .lookups_left = MAX_LOOKUPS};
}

bool tb_rewrite(const tb_rewrite_options *options, const tb_statement *statement,
                const tb_table_access *const *accesses, tb_query *query, bool *nests, tb_error *err)
{
    tb_rewriter self = rewriter_for(options, statement, err);
    tb_placeholders style = options->placeholders;
    *nests = false;
    if (!tb_outline_read(self.arena, statement->dialect, query->sql, &self.outline, err))
        return false;
    self.placeholders = TB_NEW_ARRAY(self.arena, const tb_param *, self.outline.tokens.count);
    self.names = TB_NEW_ARRAY(self.arena, tb_str, self.outline.tokens.count);
    self.keys = TB_NEW_ARRAY(self.arena, tb_str, self.outline.tokens.count);

    /* These refusals hold even for a query of shared tables only, which then runs as it is. */
    if (!take_placeholders(&self, query, &style) || !check_session_words(&self))
        return false;
    if (!tb_find_table_uses(&self, accesses))
        return false;
    if (!has_limited_table(&self))
        return true;

    if (!check_limits(&self) || !check_shadowed_literals(&self))
        return false;

    /* Mend the parts of the query that are valid for a table, but not for a subquery. */
    note_mentions(&self);
    tb_read_from_clauses(&self);
    if (self.syntax->quotes_whole_paths)
        tb_shorten_quoted_paths(&self);
    else
        tb_shorten_qualified_columns(&self);
    if (self.syntax->groups_by_keys)
        tb_complete_grouping(&self);
    if (!check_row_ids(&self) || !tb_keep_implicit_columns_out_of_stars(&self))
        return false;

    /* The names of results come last, since they depend on where the other edits are. */
    if (!replace_tables(&self, nests))
        return false;
    drop_hints(&self);
    if (self.syntax->names_columns_by_text && !tb_keep_result_names(&self))
        return false;
    if (!tb_edits_apply(&self.edits, style, options->call, query, err))
        return false;
    query->pads_subquery = pads_subquery(&self);
    if (!options->analyze)
        return true;
    return check_no_table_appeared(&self, options, query->sql);
}

bool tb_rewrite_whole_table(const tb_rewrite_options *options, const tb_sql_dialect *dialect,
                            const tb_table_access *access, tb_query *query, tb_error *err)
{
    tb_rewriter self = rewriter_for(options, &(tb_statement){.dialect = dialect}, err);
    self.wants_all_columns = true;
    *query = (tb_query){.sql = TB_STR("SELECT * FROM ")};
    tb_fragment *out = tb_edits_insert_after(&self.edits, query->sql);
    tb_write_subquery(&self, &(tb_table_use){.access = access}, false, out);
    tb_buf_add_text(&out->text, " AS whole_table");
    return tb_edits_apply(&self.edits, options->placeholders, options->call, query, err);
}
