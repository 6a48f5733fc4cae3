/* A planner may evaluate the model's conditions before a table's filter, and one that fails on another tenant's value
 * then tells of it. A barrier prevents that, but also keeps indexes out of reach. So there are two ways to be fast:
 * a query in which nothing can fail before the filters gets no barrier, and in any other the comparisons that cannot
 * fail are repeated inside it. */
#include "rewrite/rewriter.h"

enum { MAX_PUSHED = 32 };

static bool cannot_fail(tb_rewriter *self, const tb_block *block, tb_token_span condition)
{
    tb_comparison comparison;
    return tb_span_is_empty(condition) || tb_read_comparison(self, block, condition, &comparison);
}

static bool using_cannot_fail(const tb_rewriter *self, const tb_from_clause *from, tb_token_span list)
{
    for (size_t at = list.first; at < list.end; at += 2) {
        const tb_visible_column *first = NULL;
        TB_EACH (use, from->tables) {
            const tb_visible_column *column = tb_visible_column_of((*use)->access, tb_key_at(self, at));
            first = first ? first : column;
            if ((*use)->renames_columns || (column && !tb_columns_compare_safely(first, column)))
                return false;
        }
        if (!first)
            return false;
    }
    return true;
}

static bool joins_cannot_fail(tb_rewriter *self, const tb_block *block)
{
    const tb_from_clause *from = &self->froms[block->index];
    if (from->has_other_items || from->has_natural_join || from->tables.count != self->statement->tables.count)
        return false;
    TB_EACH (use, from->tables)
        if ((*use)->access->table->kind != TB_TABLE_PLAIN)
            return false;
    TB_EACH (condition, from->on_conditions)
        if (tb_span_is_empty(*condition) || !cannot_fail(self, block, *condition))
            return false;
    TB_EACH (list, from->using_lists)
        if (list->end - list->first > MAX_PUSHED || !using_cannot_fail(self, from, *list))
            return false;
    return true;
}

/* Whether an aggregate is among the tokens, and nothing outside one could be a column. */
static bool is_over_aggregates(const tb_outline *outline, tb_token_span span)
{
    bool has_aggregate = false;
    for (size_t at = span.first; at < span.end;) {
        size_t after = tb_skip_aggregate(outline, at);
        bool is_call = tb_symbol_at(outline, at + 1, '(') && !tb_keyword_at(outline, at, " and or xor ");
        bool is_type = tb_symbol_at(outline, at - 1, ':') && tb_symbol_at(outline, at - 2, ':');
        if (after == at && tb_name_at(outline, at) && !is_call && !is_type)
            return false;
        has_aggregate |= after > at;
        at = TB_MAX(after, at + 1);
    }
    return has_aggregate;
}

/* A part of HAVING without an aggregate is moved to WHERE by the planner. */
static bool having_stays_last(const tb_rewriter *self, const tb_block *block)
{
    tb_spans conjuncts = tb_split_conjuncts(self, block->clauses[TB_HAVING]);
    TB_EACH (conjunct, conjuncts) {
        for (size_t at = conjunct->first; at < conjunct->end; at++)
            if (tb_symbol_at(&self->outline, at, '|') || tb_symbol_at(&self->outline, at, '&'))
                return false;
        if (!is_over_aggregates(&self->outline, *conjunct))
            return false;
    }
    return true;
}

static bool is_bare_name(const tb_outline *outline, tb_token_span span)
{
    size_t end = tb_skip_dotted_name(outline, span.first);
    if (end > span.first && tb_symbol_at(outline, end, '.'))
        end++;
    return end + tb_symbol_at(outline, end, '*') == span.end;
}

static bool is_number(const tb_outline *outline, tb_token_span span)
{
    return span.first + 1 == span.end && tb_token_at(outline, span.first)->kind == TB_TOKEN_NUMBER;
}

/* To PostgreSQL t.f may be the call f(t), so a qualified name has to be a column. */
static bool is_plain_output(tb_rewriter *self, const tb_block *block, tb_token_span span)
{
    const tb_outline *outline = &self->outline;
    tb_column_use column;
    if (!is_bare_name(outline, span))
        return false;
    return span.first + 1 == span.end || tb_symbol_at(outline, span.end - 1, '*') ||
           tb_find_column(self, block, span, TB_OWN_BLOCK, &column);
}

static bool sort_keys_are_plain(tb_rewriter *self, const tb_block *block, tb_clause clause)
{
    const tb_outline *outline = &self->outline;
    tb_spans keys = tb_split_at_commas(outline, block->clauses[clause]);
    TB_EACH (key, keys) {
        while (key->end > key->first + 1 && tb_keyword_at(outline, key->end - 1, " asc desc nulls first last "))
            key->end--;
        if (!is_number(outline, *key) && !is_over_aggregates(outline, *key) && !is_plain_output(self, block, *key))
            return false;
    }
    return true;
}

/* A sort can come before a join, and so before a filter that reads another table. And where an aggregate over no rows
 * stands beside a column, some servers fill that from the last row that they looked at. */
static bool outputs_are_plain(tb_rewriter *self, const tb_block *block)
{
    const tb_outline *outline = &self->outline;
    bool has_column = false, has_aggregate = !tb_span_is_empty(block->clauses[TB_HAVING]);
    tb_spans items = tb_select_items(outline, block);
    if (items.count && tb_symbol_at(outline, items.items[0].first - 1, ')')) /* DISTINCT ON (...) */
        return false;
    TB_EACH (item, items) {
        tb_token_span expression = tb_without_alias(outline, *item);
        if (is_over_aggregates(outline, expression))
            has_aggregate = true;
        else if (is_plain_output(self, block, expression))
            has_column = true;
        else if (!is_number(outline, expression))
            return false;
    }
    tb_token_span order = block->clauses[TB_ORDER_BY];
    for (size_t at = order.first; at < order.end; at++)
        has_aggregate |= tb_skip_aggregate(outline, at) > at;
    if (has_column && has_aggregate && tb_span_is_empty(block->clauses[TB_GROUP_BY]))
        return false;
    return sort_keys_are_plain(self, block, TB_GROUP_BY) && sort_keys_are_plain(self, block, TB_ORDER_BY);
}

/* One SELECT, without a subquery, a set operator or a window clause. */
static bool is_one_block(const tb_outline *outline)
{
    if (outline->blocks.count != 1 || outline->blocks.items[0]->start != 0 || outline->blocks.items[0]->is_irregular)
        return false;
    const tb_block *block = outline->blocks.items[0];
    for (size_t at = 0; at + 1 < outline->tokens.count; at++) {
        bool is_limit = outline->places[at].clause == TB_LIMITS;
        if (outline->places[at].block != block || (is_limit && tb_symbol_at(outline, at, '(')))
            return false;
    }
    return tb_span_is_empty(block->clauses[TB_WINDOWS]);
}

bool tb_needs_barriers(tb_rewriter *self)
{
    if (!self->syntax->barrier || !is_one_block(&self->outline)) /* without one, the planner promises nothing */
        return true;
    const tb_block *block = self->outline.blocks.items[0];
    if (!joins_cannot_fail(self, block) || !cannot_fail(self, block, block->clauses[TB_WHERE]) ||
        !having_stays_last(self, block))
        return true;

    /* A filter that reads another table may become a join, and then run after masks, sorts and groups. */
    bool filters_join = false, has_masks = false;
    TB_EACH (use, self->uses) {
        has_masks |= use->access->has_masks;
        TB_EACH (condition, use->access->conditions)
            filters_join |= tb_rule_reads_tables(self->arena, self->statement->dialect, *condition);
    }
    if (filters_join && has_masks)
        return true;
    /* A filter on its table alone is applied in the scan, and groups are made of what the scan lets through. */
    if (!filters_join && !tb_span_is_empty(block->clauses[TB_GROUP_BY]))
        return false;
    return !outputs_are_plain(self, block);
}

/* Inside the subquery the table goes by its own name, which would capture an outer one's. */
static bool can_move(const tb_rewriter *self, const tb_block *block, const tb_comparison *comparison)
{
    const tb_table_use *use = comparison->table;
    if (!use || use->pushed.count == MAX_PUSHED)
        return false;
    TB_EACH (column, comparison->columns)
        if (column->use != use && tb_str_equal_nocase(column->use->exposed, use->access->table->identity.name.name))
            return false;
    return comparison->rejects_nulls || !self->froms[block->index].has_outer_join;
}

/* Outside the barrier it would hold for every row. The planner would expect it to reject as many again, count on a
 * single row, and run a whole subquery anew for each. The text stays, so that its faults are still found. */
static void disarm_original(tb_rewriter *self, const tb_block *block, const tb_comparison *comparison)
{
    if (!self->syntax->plans_with_real_values || self->froms[block->index].has_outer_join ||
        !comparison->table->access->conditions.count)
        return;
    tb_str text = tb_span_text(&self->outline, comparison->span);
    tb_buf_add_text(&tb_edits_replace(&self->edits, (tb_str){text.data, 0})->text, " (TRUE OR ");
    tb_buf_add_text(&tb_edits_insert_after(&self->edits, text)->text, ") ");
}

void tb_push_comparisons(tb_rewriter *self)
{
    TB_EACH (item, self->outline.blocks) {
        const tb_block *block = *item;
        if (!self->froms[block->index].tables.count)
            continue;
        tb_spans conjuncts = tb_split_conjuncts(self, block->clauses[TB_WHERE]);
        TB_EACH (conjunct, conjuncts) {
            tb_comparison *comparison = TB_NEW(self->arena, tb_comparison);
            if (!tb_read_comparison(self, block, *conjunct, comparison) || !can_move(self, block, comparison))
                continue;
            TB_PUSH(self->arena, &comparison->table->pushed, comparison);
            disarm_original(self, block, comparison);
        }
    }
}
