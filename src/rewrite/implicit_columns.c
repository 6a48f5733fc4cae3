/* A table can have columns that a query may name while * leaves them out, such as BigQuery's _PARTITIONTIME. A subquery
 * cannot. So it has one only if the query names it, and each * that would then show it gets an EXCEPT. */
#include "rewrite/rewriter.h"

enum { TOKENS_PER_LOOKUP = 4 };

bool tb_exposes_implicit_column(const tb_rewriter *self, const tb_table_use *use, const tb_column *column)
{
    return column->is_implicit && !use->omits_implicit_columns &&
           tb_map_get(&self->mentioned, tb_sql_column_key(self->arena, self->syntax, column->name));
}

/* The first that the table's subquery will have, or NULL. */
static const tb_column *exposed_column(const tb_rewriter *self, const tb_table_use *use)
{
    if (tb_table_access_is_plain(use->access))
        return NULL;
    TB_EACH (visible, use->access->columns)
        if (tb_exposes_implicit_column(self, use, visible->column))
            return visible->column;
    return NULL;
}

static bool refuse(const tb_rewriter *self, const tb_column *column, const char *place)
{
    return tb_fail(self->err, TB_ERR_REFUSED, "the column \"%.*s\" is not allowed %s", TB_STR_ARG(column->name), place);
}

/* From the block's first keyword to the end of its parentheses. */
static tb_token_span reach_of(const tb_outline *outline, const tb_block *block)
{
    return (tb_token_span){block->start,
                           block->inside ? outline->places[block->inside - 1].partner : outline->tokens.count - 1};
}

static bool names_implicit_column(const tb_rewriter *self, const tb_table_use *use, tb_token_span span)
{
    for (size_t at = span.first; at < span.end; at++) {
        const tb_visible_column *visible =
            tb_name_at(&self->outline, at) ? tb_visible_column_of(use->access, tb_key_at(self, at)) : NULL;
        if (visible && visible->column->is_implicit)
            return true;
    }
    return false;
}

static bool is_within(const tb_block *inner, const tb_block *block)
{
    while (inner && inner != block)
        inner = inner->outer;
    return inner != NULL;
}

/* Whether the block reads the table's row as one value, or a subquery of it reads the table's *. */
static bool reads_whole_row(const tb_rewriter *self, const tb_table_use *use)
{
    const tb_outline *outline = &self->outline;
    tb_token_span reach = reach_of(outline, use->block);
    for (size_t at = reach.first; at < reach.end; at++) {
        const tb_place *place = &outline->places[at];
        bool is_elsewhere = !use->block->is_piped && !is_within(place->block, use->block);
        bool is_declaration = tb_keyword_at(outline, at - 1, " as from join ") || tb_ends_operand(outline, at - 1);
        if (!tb_name_at(outline, at) || is_elsewhere || is_declaration || tb_symbol_at(outline, at - 1, '.') ||
            (at >= use->whole.first && at < use->whole.end) || !tb_qualifies(self, at, use))
            continue;
        if (!tb_symbol_at(outline, at + 1, '.') ||
            (tb_symbol_at(outline, at + 2, '*') && place->depth > use->block->depth))
            return true;
    }
    return false;
}

/* "a, b", for the block's tables, or for the one that the token at `qualifier` names. Empty if there are none. */
static tb_str list_columns(const tb_rewriter *self, const tb_block *block, const size_t *qualifier)
{
    tb_buf list = tb_buf_new(self->arena, TB_NO_LIMIT);
    tb_map listed = {0};
    TB_EACH (use, self->froms[block->index].tables) {
        if (tb_table_access_is_plain((*use)->access) || (qualifier && !tb_qualifies(self, *qualifier, *use)))
            continue;
        TB_EACH (visible, (*use)->access->columns) {
            const tb_column *column = visible->column;
            if (!tb_exposes_implicit_column(self, *use, column) ||
                tb_map_put(self->arena, &listed, column->name, column))
                continue;
            tb_buf_add_text(&list, list.len ? ", " : "");
            tb_sql_write_name(&list, self->syntax, column->name);
        }
    }
    return tb_buf_str(&list);
}

static void insert_after(tb_rewriter *self, size_t at, tb_str text)
{
    tb_buf_add(&tb_edits_insert_after(&self->edits, tb_token_at(&self->outline, at)->text)->text, text);
}

static void amend_stars(tb_rewriter *self, const tb_block *block, tb_token_span select_list)
{
    const tb_outline *outline = &self->outline;
    for (size_t at = select_list.first; at < select_list.end; at = tb_skip_token(outline, at)) {
        bool is_qualified = tb_symbol_at(outline, at - 1, '.') && !tb_symbol_at(outline, at - 3, '.');
        bool opens_item = tb_symbol_at(outline, at - 1, ',') ||
                          tb_keyword_at(outline, at - 1, " select distinct all ") ||
                          (tb_keyword_at(outline, at - 1, " struct value ") && tb_keyword_at(outline, at - 2, " as "));
        if (!tb_symbol_at(outline, at, '*') || (!is_qualified && !opens_item))
            continue;
        size_t qualifier = at - 2;
        tb_str columns = list_columns(self, block, is_qualified ? &qualifier : NULL);
        if (columns.len && tb_keyword_at(outline, at + 1, " except ") && tb_symbol_at(outline, at + 2, '('))
            insert_after(self, at + 2, tb_format(self->arena, "%s, ", columns.data));
        else if (columns.len)
            insert_after(self, at, tb_format(self->arena, " EXCEPT (%s) ", columns.data));
    }
}

static size_t next_pipe(const tb_outline *outline, size_t at, size_t end)
{
    while (at < end && !tb_pipe_at(outline, at))
        at = tb_skip_token(outline, at);
    return at;
}

/* The columns pass through the operators that only filter, sort, extend or join, and are dropped before any other. */
static void amend_pipes(tb_rewriter *self, const tb_block *block)
{
    static const char passing[] = " cross extend full inner join left limit order right where ";
    const tb_outline *outline = &self->outline;
    tb_token_span reach = reach_of(outline, block);
    size_t at = next_pipe(outline, reach.first, reach.end);
    while (at < reach.end && tb_keyword_at(outline, at + 2, passing))
        at = next_pipe(outline, at + 2, reach.end);
    if (at < reach.end && tb_keyword_at(outline, at + 2, " select "))
        amend_stars(self, block, (tb_token_span){at + 3, next_pipe(outline, at + 2, reach.end)});
    else if (at == reach.end || !tb_keyword_at(outline, at + 2, " aggregate "))
        insert_after(self, at - 1, tb_format(self->arena, " |> DROP %s ", list_columns(self, block, NULL).data));
}

/* Sets `omits_implicit_columns`. */
static bool check_use(tb_rewriter *self, tb_table_use *use)
{
    const tb_column *column = exposed_column(self, use);
    if (!column)
        return true;
    if (!self->syntax->has_star_except) {
        if (self->wants_all_columns)
            return refuse(self, column, "beside *; name the others too");
        return true;
    }
    if (use->position == TB_IN_FROM && !use->block)
        return refuse(self, column, "for a table in parentheses or after a pipe; read it in a subquery");
    tb_token_span reach = use->block ? reach_of(&self->outline, use->block) : (tb_token_span){0};
    size_t cost = (reach.end - reach.first) / TOKENS_PER_LOOKUP;
    if (self->lookups_left < cost)
        return refuse(self, column, "in so long a statement");
    self->lookups_left -= cost;
    use->omits_implicit_columns = !use->block || !names_implicit_column(self, use, reach);
    if (!use->omits_implicit_columns && (use->block->is_irregular || reads_whole_row(self, use)))
        return refuse(self, column, "beside PIVOT or a whole row; read it in a subquery");
    return true;
}

bool tb_keep_implicit_columns_out_of_stars(tb_rewriter *self)
{
    TB_EACH (use, self->uses)
        if (!check_use(self, use))
            return false;
    TB_EACH (item, self->outline.blocks) {
        const tb_block *block = *item;
        if (!self->syntax->has_star_except || !list_columns(self, block, NULL).len)
            continue;
        if (block->is_piped)
            amend_pipes(self, block);
        else
            amend_stars(self, block, block->clauses[TB_SELECT_LIST]);
    }
    return true;
}
