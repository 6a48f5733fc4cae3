/* SELECT c.id, c.name ... GROUP BY c.id is valid on a table whose key is id, and not on the subquery that stands in
 * for it. The key settles the other columns, so grouping by them as well makes the same groups. */
#include "rewrite/rewriter.h"

#include "base/number.h"

typedef TB_VEC(tb_column_use) column_uses;

typedef struct {
    tb_rewriter *rewriter;
    const tb_outline *outline;
    const tb_block *block;
    tb_spans select_items;
    column_uses keys;    /* which every group is made by */
    column_uses in_sets; /* of ROLLUP, CUBE or GROUPING SETS */

    /* A column that is added to the keys would no longer be NULL in the totals, so none may be in a set unnoticed. */
    tb_spans unsure_in_sets; /* names that could not be traced to a column */
    bool is_unsure;          /* an item could be any column */
} grouping;

/* The item of the select list that GROUP BY names by its number or alias; empty if there is none. */
static tb_token_span select_item_for(const grouping *self, size_t at)
{
    const tb_outline *outline = self->outline;
    tb_token_span list = self->block->clauses[TB_SELECT_LIST];
    self->rewriter->lookups_left -= TB_MIN(self->rewriter->lookups_left, list.end - list.first);
    int64_t number = 0;
    bool is_number = tb_parse_int(tb_token_at(outline, at)->text, &number);
    TB_EACH (item, self->select_items) {
        tb_token_span expression = tb_without_alias(outline, *item);
        if (is_number && tb_symbol_at(outline, item->end - 1, '*'))
            break;
        bool has_alias = expression.end < item->end;
        while (tb_is_parenthesized(outline, expression))
            expression = (tb_token_span){expression.first + 1, expression.end - 1};
        bool has_number = is_number && number == item - self->select_items.items + 1;
        bool has_name = !is_number && has_alias &&
                        tb_str_equal(tb_key_at(self->rewriter, at), tb_key_at(self->rewriter, item->end - 1));
        if (has_number || has_name)
            return expression;
    }
    return (tb_token_span){0};
}

/* The first column of a table's *, which is what a number that points at that * means. */
static bool find_first_of_star(const grouping *self, size_t at, tb_column_use *found)
{
    const tb_from_clause *from = &self->rewriter->froms[self->block->index];
    tb_token_span item = self->select_items.count ? self->select_items.items[0] : (tb_token_span){0};
    if (!tb_str_is(tb_token_at(self->outline, at)->text, "1") || item.end != item.first + 3 ||
        !tb_symbol_at(self->outline, item.end - 1, '*'))
        return false;
    TB_EACH (use, from->tables)
        if (tb_qualifies(self->rewriter, item.first, *use) && (*use)->access->columns.count &&
            !(*use)->renames_columns) {
            *found = (tb_column_use){.use = *use, .column = (*use)->access->columns.items};
            return true;
        }
    return false;
}

static bool find_key(const grouping *self, tb_token_span span, tb_column_use *found)
{
    if (tb_find_column(self->rewriter, self->block, span, TB_OWN_BLOCK_OR_MERGED, found))
        return true;
    if (span.first + 1 != span.end)
        return false;
    return find_first_of_star(self, span.first, found) ||
           tb_find_column(self->rewriter, self->block, select_item_for(self, span.first), TB_OWN_BLOCK_OR_MERGED,
                          found);
}

static void note_unsure_item(grouping *self, tb_token_span item)
{
    const tb_outline *outline = self->outline;
    tb_token_span meant = item.first + 1 == item.end ? select_item_for(self, item.first) : (tb_token_span){0};
    self->is_unsure |= tb_span_is_empty(meant) && item.first + 1 == item.end && !tb_name_at(outline, item.first);
    tb_token_span readings[] = {item, meant};
    for (size_t i = 0; i < TB_COUNT(readings); i++)
        if (!tb_span_is_empty(readings[i]) && tb_skip_dotted_name(outline, readings[i].first) == readings[i].end)
            TB_PUSH(self->rewriter->arena, &self->unsure_in_sets, readings[i]);
}

static void read_keys(grouping *self, tb_token_span list, column_uses *keys)
{
    const tb_outline *outline = self->outline;
    tb_spans items = tb_split_at_commas(outline, list);
    TB_EACH (item, items) {
        size_t open = item->first + tb_keyword_at(outline, item->first, " grouping ");
        bool is_set = tb_keyword_at(outline, open, " rollup cube sets ");
        tb_token_span group = {is_set ? open + 1 : item->first, item->end};
        tb_column_use key;
        if (tb_is_parenthesized(outline, group))
            read_keys(self, (tb_token_span){group.first + 1, group.end - 1}, is_set ? &self->in_sets : keys);
        else if (!self->rewriter->lookups_left)
            self->is_unsure = true;
        else if (find_key(self, *item, &key))
            TB_PUSH(self->rewriter->arena, keys, key);
        else if (keys == &self->in_sets)
            note_unsure_item(self, *item);
    }
}

static bool has(column_uses list, const tb_table_use *use, const tb_column *column)
{
    TB_EACH (item, list)
        if (item->use == use && item->column->column == column)
            return true;
    return false;
}

static bool may_be_in_sets(const grouping *self, const tb_table_use *use, const tb_column *column)
{
    TB_EACH (name, self->unsure_in_sets)
        if (tb_str_equal(tb_key_at(self->rewriter, name->end - 1), column->name) &&
            (name->first + 1 == name->end || tb_qualifies(self->rewriter, name->end - 3, use)))
            return true;
    return has(self->in_sets, use, column);
}

static bool groups_by_key_of(const grouping *self, const tb_table_use *use)
{
    size_t key_columns = 0;
    TB_EACH (column, use->access->table->columns) {
        if (column->in_primary_key &&
            (!has(self->keys, use, column) || tb_visible_column_of(use->access, column->name)->is_masked))
            return false;
        key_columns += column->in_primary_key;
    }
    return key_columns > 0;
}

static void write_column(const grouping *self, tb_buf *out, const tb_table_use *use, const tb_column *column)
{
    tb_sql_write_name(out, self->rewriter->syntax, use->exposed);
    tb_buf_add_char(out, '.');
    tb_sql_write_name(out, self->rewriter->syntax, column->name);
}

/* All rows of a group have the same value, so for a type that cannot be grouped by, any of them will do. */
static void write_any_value(const grouping *self, tb_buf *out, const tb_table_use *use, const tb_column *column,
                            bool with_alias)
{
    tb_buf_add_text(out, " (pg_catalog.array_agg(");
    write_column(self, out, use, column);
    tb_buf_add_text(out, with_alias ? "))[1] AS " : "))[1] ");
    if (with_alias)
        tb_sql_write_name(out, self->rewriter->syntax, column->name);
}

static void expand_star(const grouping *self, const tb_table_use *use, tb_token_span item)
{
    tb_buf *out = &tb_edits_replace(&self->rewriter->edits, tb_span_text(self->outline, item))->text;
    TB_EACH (visible, use->access->columns) {
        tb_buf_add_text(out, visible == use->access->columns.items ? " " : ", ");
        if (visible->column->lacks_equality)
            write_any_value(self, out, use, visible->column, true);
        else
            write_column(self, out, use, visible->column);
    }
    tb_buf_add_char(out, ' ');
}

static void replace_mentions(const grouping *self, const tb_table_use *use, tb_token_span span, bool is_result_column)
{
    const tb_outline *outline = self->outline;
    for (size_t at = span.first, next; at < span.end; at = next) {
        tb_token_span name = {at, tb_skip_dotted_name(outline, at)};
        next = TB_MAX(TB_MAX(name.end, at + 1), tb_skip_aggregate(outline, at));
        bool is_type_or_call = tb_symbol_at(outline, at - 1, ':') || tb_symbol_at(outline, name.end, '(');
        tb_column_use found;
        if (outline->places[at].block != self->block || is_type_or_call || name.end - name.first > 3 ||
            !tb_find_column(self->rewriter, self->block, name, TB_OWN_BLOCK, &found) || found.use != use ||
            !found.column->column->lacks_equality)
            continue;
        bool is_whole = is_result_column && at == span.first && name.end == span.end;
        tb_buf *out = &tb_edits_replace(&self->rewriter->edits, tb_span_text(outline, name))->text;
        write_any_value(self, out, use, found.column->column, is_whole);
    }
}

static void aggregate_ungroupable(const grouping *self, const tb_table_use *use)
{
    const tb_outline *outline = self->outline;
    const tb_from_clause *from = &self->rewriter->froms[self->block->index];
    bool is_alone = from->tables.count == 1 && !from->has_other_items;
    TB_EACH (item, self->select_items) {
        size_t length = item->end - item->first;
        bool is_star = length > 0 && tb_symbol_at(outline, item->end - 1, '*');
        tb_token_span expression = tb_without_alias(outline, *item);
        if (is_star && (length == 1 ? is_alone : length == 3 && tb_qualifies(self->rewriter, item->first, use)))
            expand_star(self, use, *item);
        else
            replace_mentions(self, use, expression, expression.end == item->end);
    }
    replace_mentions(self, use, self->block->clauses[TB_HAVING], false);
    replace_mentions(self, use, self->block->clauses[TB_ORDER_BY], false);
}

/* As in to_jsonb(c). */
static bool uses_whole_row(const grouping *self, const tb_table_use *use)
{
    const tb_outline *outline = self->outline;
    tb_token_span list = self->block->clauses[TB_SELECT_LIST];
    if (tb_visible_column_of(use->access, use->exposed))
        return false;
    for (size_t at = list.first; at < list.end; at = TB_MAX(at + 1, tb_skip_aggregate(outline, at))) {
        bool is_operand = tb_name_at(outline, at) && !tb_ends_operand(outline, at - 1) &&
                          !tb_keyword_at(outline, at - 1, " as ") && !tb_symbol_at(outline, at - 1, '.');
        bool is_inner_star = tb_symbol_at(outline, at + 2, '*') && outline->places[at].depth > self->block->depth;
        if (is_operand && (!tb_symbol_at(outline, at + 1, '.') || is_inner_star) &&
            outline->places[at].block == self->block && tb_qualifies(self->rewriter, at, use))
            return true;
    }
    return false;
}

static void add_dependents(const grouping *self, const tb_table_use *use)
{
    tb_rewriter *rewriter = self->rewriter;
    tb_str clause = tb_span_text(self->outline, self->block->clauses[TB_GROUP_BY]);
    tb_buf *out = &tb_edits_insert_after(&rewriter->edits, clause)->text;
    bool has_ungroupable = false;
    TB_EACH (visible, use->access->columns) {
        const tb_column *column = visible->column;
        if (!rewriter->wants_all_columns && !tb_map_get(&rewriter->mentioned, column->name))
            continue;
        has_ungroupable |= column->lacks_equality;
        if (column->lacks_equality || has(self->keys, use, column) || may_be_in_sets(self, use, column))
            continue;
        tb_buf_add_text(out, ", ");
        write_column(self, out, use, column);
    }
    if (uses_whole_row(self, use)) {
        tb_buf_add_text(out, ", ");
        tb_sql_write_name(out, rewriter->syntax, use->exposed);
    }
    tb_buf_add_char(out, ' ');
    if (has_ungroupable)
        aggregate_ungroupable(self, use);
}

void tb_complete_grouping(tb_rewriter *self)
{
    TB_EACH (block, self->outline.blocks) {
        tb_token_span list = (*block)->clauses[TB_GROUP_BY];
        if (tb_span_is_empty(list))
            continue;
        grouping state = {.rewriter = self,
                          .outline = &self->outline,
                          .block = *block,
                          .select_items = tb_select_items(&self->outline, *block)};
        list.first += tb_keyword_at(&self->outline, list.first, " all distinct ");
        read_keys(&state, list, &state.keys);
        TB_EACH (use, self->froms[(*block)->index].tables)
            if (!state.is_unsure && !tb_table_access_is_plain((*use)->access) && groups_by_key_of(&state, *use))
                add_dependents(&state, *use);
    }
}
