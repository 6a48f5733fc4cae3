/* Reads what stands around each table that the driver found, and what else each FROM holds. */
#include "rewrite/rewriter.h"

#include "base/encoding.h"

enum { SHOWN_NAME_BYTES = 200 };

static const char join_words[] = " cross full inner join left natural outer right straight_join ";

tb_str tb_spelling_at(const tb_rewriter *self, size_t index)
{
    tb_str *name = &self->names[TB_MIN(index, self->outline.tokens.count - 1)];
    if (!name->data)
        *name = tb_sql_name_of(self->arena, self->syntax, tb_token_at(&self->outline, index));
    return *name;
}

tb_str tb_key_at(const tb_rewriter *self, size_t index)
{
    tb_str *key = &self->keys[TB_MIN(index, self->outline.tokens.count - 1)];
    if (!key->data)
        *key = tb_sql_column_key(self->arena, self->syntax, tb_spelling_at(self, index));
    return *key;
}

bool tb_qualifies(const tb_rewriter *self, size_t index, const tb_table_use *use)
{
    tb_str name = tb_spelling_at(self, index);
    bool folds_case = self->statement->aliases_fold_case;
    return tb_sql_names_equal(name, use->exposed, folds_case) ||
           (use->quoted_path.data && tb_sql_names_equal(name, use->quoted_path, folds_case));
}

static bool refuse(const tb_rewriter *self, const tb_table_reference *reference, const char *what)
{
    tb_str name = tb_utf8_clip(tb_sql_name_text(self->arena, reference->name), SHOWN_NAME_BYTES);
    return tb_fail(self->err, TB_ERR_REFUSED,
                   "%s is not allowed for '%.*s', whose rows or columns are limited; name the table plainly after FROM "
                   "or JOIN",
                   what, TB_STR_ARG(name));
}

static size_t token_from(const tb_outline *outline, const char *position)
{
    size_t low = 0, high = outline->tokens.count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (outline->tokens.items[middle].text.data < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* False unless the reference is a whole number of tokens. */
static bool find_tokens(const tb_outline *outline, tb_str text, tb_token_span *span)
{
    if (!text.len)
        return false;
    *span = (tb_token_span){token_from(outline, text.data), token_from(outline, text.data + text.len)};
    tb_str found = tb_span_text(outline, *span);
    return found.data == text.data && found.len == text.len;
}

/* PostgreSQL's ONLY t, ONLY (t) and t *. */
static void take_inheritance(const tb_rewriter *self, tb_table_use *use)
{
    const tb_outline *outline = &self->outline;
    tb_token_span *whole = &use->whole;
    bool wrapped = tb_symbol_at(outline, whole->first - 1, '(') && tb_symbol_at(outline, whole->end, ')');
    use->is_only = tb_keyword_at(outline, whole->first - 1 - wrapped, " only ");
    if (use->is_only)
        *whole = (tb_token_span){whole->first - 1 - wrapped, whole->end + wrapped};
    else if (tb_symbol_at(outline, whole->end, '*') && !tb_keyword_at(outline, whole->first - 1, " in "))
        whole->end++;
}

/* Gives the index after the alias, if one starts here. */
static size_t take_alias(const tb_rewriter *self, tb_table_use *use, size_t at)
{
    const tb_outline *outline = &self->outline;
    bool has_as = tb_keyword_at(outline, at, " as ") || tb_symbol_at(outline, at, '='); /* the second is MySQL's */
    const tb_token *name = tb_token_at(outline, at + has_as);
    if (!tb_token_is_name(name) && name->kind != TB_TOKEN_STRING)
        return at;
    if (!has_as && tb_keyword_at(outline, at, self->syntax->after_table))
        return at;
    use->exposed = tb_sql_name_of(self->arena, self->syntax, name);
    at += 1 + has_as;
    use->renames_columns = tb_symbol_at(outline, at, '(');
    return use->renames_columns ? tb_skip_token(outline, at) : at;
}

/* Whether the parentheses that open here hold nothing but numbers, words and commas. */
static bool holds_no_expression(const tb_outline *outline, size_t open, bool takes_names)
{
    if (!tb_symbol_at(outline, open, '('))
        return false;
    for (size_t at = open + 1; at < outline->places[open].partner; at++) {
        bool is_word = takes_names ? tb_name_at(outline, at) : tb_keyword_at(outline, at, " percent rows ");
        if (!is_word && tb_token_at(outline, at)->kind != TB_TOKEN_NUMBER && !tb_symbol_at(outline, at, ','))
            return false;
    }
    return true;
}

static size_t skip_index_hint(const tb_outline *outline, size_t at)
{
    if (tb_keyword_at(outline, at, " indexed ") && tb_keyword_at(outline, at + 1, " by ") &&
        tb_name_at(outline, at + 2))
        return at + 3;
    if (tb_keyword_at(outline, at, " not ") && tb_keyword_at(outline, at + 1, " indexed "))
        return at + 2;
    if (!tb_keyword_at(outline, at, " use force ignore ") || !tb_keyword_at(outline, at + 1, " index key "))
        return at;
    size_t list = at + 2;
    while (tb_keyword_at(outline, list, " for join order group by "))
        list++;
    return holds_no_expression(outline, list, true) ? tb_skip_token(outline, list) : at;
}

static size_t skip_hints(const tb_rewriter *self, size_t at)
{
    const tb_outline *outline = &self->outline;
    while (!self->syntax->lacks_index_hints && skip_index_hint(outline, at) > at)
        at = skip_index_hint(outline, at);
    bool has_with = self->syntax->has_with_hints && tb_keyword_at(outline, at, " with ") &&
                    holds_no_expression(outline, at + 1, true);
    return has_with ? tb_skip_token(outline, at + 1) : at;
}

static size_t skip_partition(const tb_outline *outline, size_t at)
{
    bool has_list = tb_keyword_at(outline, at, " partition ") && holds_no_expression(outline, at + 1, true);
    return has_list ? tb_skip_token(outline, at + 1) : at;
}

static size_t skip_sample(const tb_outline *outline, size_t at)
{
    if (!tb_keyword_at(outline, at, " tablesample ") || !tb_keyword_at(outline, at + 1, " system bernoulli ") ||
        !holds_no_expression(outline, at + 2, false))
        return at;
    size_t end = tb_skip_token(outline, at + 2);
    bool repeats = tb_keyword_at(outline, end, " repeatable ") && holds_no_expression(outline, end + 1, false);
    return repeats ? tb_skip_token(outline, end + 1) : end;
}

static bool reads_history(const tb_outline *outline, size_t at)
{
    return tb_keyword_at(outline, at, " for ") && tb_keyword_at(outline, at + 1, " system_time system ");
}

/* Gives a part that cannot be moved into the subquery, as a noun phrase, or NULL. */
static const char *take_suffixes(const tb_rewriter *self, tb_table_use *use)
{
    const tb_outline *outline = &self->outline;
    size_t at = use->whole.end;
    if (tb_symbol_at(outline, at, '('))
        return "a call";

    /* Each of these may be empty, and starts where the one before it ends. */
    use->partition = (tb_token_span){at, skip_partition(outline, at)};
    use->alias = (tb_token_span){use->partition.end, take_alias(self, use, use->partition.end)};
    use->hints = (tb_token_span){use->alias.end, skip_hints(self, use->alias.end)};
    bool has_modifier =
        self->syntax->table_modifiers && tb_keyword_at(outline, use->hints.end, self->syntax->table_modifiers);
    use->sample = (tb_token_span){use->hints.end, skip_sample(outline, use->hints.end + has_modifier)};
    at = use->sample.end;
    use->whole.end = at;

    if (reads_history(outline, at))
        return "FOR SYSTEM_TIME";
    if (tb_keyword_at(outline, at, " tablesample repeatable "))
        return "TABLESAMPLE with anything but SYSTEM or BERNOULLI and plain numbers";
    return NULL;
}

/* Once TABLE t has become SELECT * FROM, far more could follow it. */
static bool ends_table_statement(const tb_outline *outline, size_t at)
{
    return tb_token_at(outline, at)->kind == TB_TOKEN_END || tb_symbol_at(outline, at, ')') ||
           tb_keyword_at(outline, at, " except fetch for intersect limit offset order union ");
}

static const char *read_use(const tb_rewriter *self, tb_table_use *use)
{
    const tb_outline *outline = &self->outline;
    if (!find_tokens(outline, use->reference->span, &use->whole))
        return "this form of reference";
    take_inheritance(self, use);
    size_t first = use->whole.first;
    if (tb_keyword_at(outline, first - 1, " table ")) {
        use->position = self->syntax->has_table_arguments ? TB_AS_ARGUMENT : TB_AFTER_TABLE;
        use->whole.first--;
        if (use->position == TB_AFTER_TABLE && !ends_table_statement(outline, use->whole.end))
            return "this form of TABLE";
        bool has_such = self->syntax->has_table_statement || self->syntax->has_table_arguments;
        return has_such ? NULL : "TABLE as a function's argument";
    }
    if (tb_keyword_at(outline, first - 1, " in ")) {
        use->position = TB_AFTER_IN;
        return tb_symbol_at(outline, use->whole.end, '(') ? "a call" : NULL;
    }
    const tb_place *place = &outline->places[first];
    if (place->block && place->clause == TB_FROM && place->depth == place->block->depth)
        use->block = place->block;
    return take_suffixes(self, use);
}

/* To BigQuery a name in one pair of quotes is its own alias, dots and all. */
static void take_implicit_alias(const tb_rewriter *self, tb_table_use *use)
{
    if (!self->syntax->quotes_whole_paths || !tb_span_is_empty(use->alias))
        return;
    use->exposed = tb_alias_for(use->exposed);
    tb_str span = use->reference->span;
    const tb_token *last = tb_token_at(&self->outline, token_from(&self->outline, span.data + span.len) - 1);
    if (last->kind == TB_TOKEN_QUOTED_NAME && tb_str_contains(last->text, "."))
        use->quoted_path = tb_sql_name_of(self->arena, self->syntax, last);
}

bool tb_find_table_uses(tb_rewriter *self, const tb_table_access *const *accesses)
{
    const tb_table_references *references = &self->statement->tables;
    for (size_t i = 0; i < references->count; i++) {
        const tb_table_reference *reference = &references->items[i];
        tb_table_use use = {.reference = reference, .access = accesses[i], .exposed = reference->name.name};
        const char *obstacle = read_use(self, &use);
        if (obstacle && !tb_table_access_is_plain(use.access))
            return refuse(self, reference, obstacle);
        if (obstacle)
            continue;
        take_implicit_alias(self, &use);
        TB_PUSH(self->arena, &self->uses, use);
    }
    return true;
}

/* FROM clauses */

static bool is_join_word(const tb_outline *outline, size_t at)
{
    bool is_function = tb_keyword_at(outline, at, " left right ") && tb_symbol_at(outline, at + 1, '(');
    return tb_keyword_at(outline, at, join_words) && !is_function;
}

static size_t skip_join_condition(const tb_outline *outline, size_t at, size_t end)
{
    while (at < end && !tb_symbol_at(outline, at, ',') && !is_join_word(outline, at) &&
           !tb_keyword_at(outline, at, " on using "))
        at = tb_skip_token(outline, at);
    return at;
}

/* A subquery's own names are not visible outside it. */
static size_t note_other_names(tb_rewriter *self, const tb_block *block, size_t first)
{
    const tb_outline *outline = &self->outline;
    tb_from_clause *from = &self->froms[block->index];
    size_t end = tb_skip_token(outline, first);
    from->has_other_items = true;
    for (size_t at = first; at < end;) {
        const tb_token *token = tb_token_at(outline, at);
        if ((tb_token_is_name(token) || token->kind == TB_TOKEN_STRING) && !tb_symbol_at(outline, at + 1, '.'))
            tb_map_put(self->arena, &from->other_names, tb_key_at(self, at), token);
        at = tb_keyword_at(outline, at + 1, " select ") ? tb_skip_token(outline, at) : at + 1;
    }
    return end;
}

static void read_from_clause(tb_rewriter *self, const tb_block *block, tb_table_use *const *use_at)
{
    const tb_outline *outline = &self->outline;
    tb_from_clause *from = &self->froms[block->index];
    tb_token_span clause = block->clauses[TB_FROM];
    for (size_t at = clause.first; at < clause.end;) {
        if (use_at[at]) {
            TB_PUSH(self->arena, &from->tables, use_at[at]);
            at = use_at[at]->whole.end;
        } else if (tb_symbol_at(outline, at, ',') || is_join_word(outline, at)) {
            from->has_outer_join |= tb_keyword_at(outline, at, " left right full ");
            from->has_natural_join |= tb_keyword_at(outline, at, " natural ");
            at++;
        } else if (tb_keyword_at(outline, at, " on ")) {
            tb_token_span condition = {at + 1, skip_join_condition(outline, at + 1, clause.end)};
            TB_PUSH(self->arena, &from->on_conditions, condition);
            at = condition.end;
        } else if (tb_keyword_at(outline, at, " using ") && tb_symbol_at(outline, at + 1, '(')) {
            size_t end = tb_skip_token(outline, at + 1);
            TB_PUSH(self->arena, &from->using_lists, (tb_token_span){at + 2, end - 1});
            at = end;
        } else {
            at = note_other_names(self, block, at);
        }
    }
}

/* FROM a.orders, b.orders is valid, but two subqueries cannot share a name. */
static void rename_namesakes(tb_rewriter *self, const tb_from_clause *from)
{
    tb_map first_of_name = {0};
    TB_EACH (item, from->tables) {
        tb_table_use *use = *item;
        tb_table_use *other =
            tb_span_is_empty(use->alias) ? tb_map_put(self->arena, &first_of_name, use->exposed, use) : NULL;
        if (other && other->access != use->access &&
            !tb_str_equal(other->access->table->identity.name.schema, use->access->table->identity.name.schema)) {
            use->is_renamed = !tb_table_access_is_plain(use->access);
            other->is_renamed = !tb_table_access_is_plain(other->access);
        }
    }
    TB_EACH (item, from->tables)
        if ((*item)->is_renamed)
            (*item)->exposed = tb_sql_name_text(self->arena, (*item)->access->table->identity.name);
}

void tb_read_from_clauses(tb_rewriter *self)
{
    tb_table_use **use_at = TB_NEW_ARRAY(self->arena, tb_table_use *, self->outline.tokens.count);
    TB_EACH (use, self->uses)
        if (use->block)
            use_at[use->whole.first] = use;
    self->froms = TB_NEW_ARRAY(self->arena, tb_from_clause, self->outline.blocks.count);
    TB_EACH (block, self->outline.blocks) {
        read_from_clause(self, *block, use_at);
        rename_namesakes(self, &self->froms[(*block)->index]);
    }
}
