/* Which column a name in the model's text means. A wrong answer would give wrong rows, so in doubt there is none. */
#include "rewrite/rewriter.h"

/* Words that mean a value, even where a table has a column of that name. */
static const char value_words[] =
    " current_catalog current_date current_datetime current_role current_schema current_time current_timestamp "
    "current_user default false localtime localtimestamp not null rownum session_user sysdate system_user true user "
    "utc_date utc_time utc_timestamp ";

typedef enum { FOUND, ABSENT, UNSURE } outcome;

static outcome take_column(const tb_rewriter *self, tb_table_use *use, tb_column_use *found)
{
    if (use->renames_columns)
        return UNSURE;
    found->use = use;
    found->column = tb_visible_column_of(use->access, tb_key_at(self, found->span.end - 1));
    return found->column ? FOUND : ABSENT;
}

static bool has_schema(const tb_rewriter *self, const tb_table_use *use, size_t index)
{
    const tb_table_identity *table = &use->access->table->identity;
    tb_str schema = tb_spelling_at(self, index);
    return tb_span_is_empty(use->alias) && tb_sql_names_equal(schema, table->name.schema, table->folds_case);
}

static outcome find_qualified(const tb_rewriter *self, const tb_from_clause *from, tb_column_use *found)
{
    size_t qualifier = found->span.end - 3;
    TB_EACH (use, from->tables) {
        if (!tb_qualifies(self, qualifier, *use))
            continue;
        bool is_meant = qualifier == found->span.first || has_schema(self, *use, found->span.first);
        return is_meant && take_column(self, *use, found) == FOUND ? FOUND : UNSURE;
    }
    return tb_map_get(&from->other_names, tb_key_at(self, qualifier)) ? UNSURE : ABSENT;
}

/* If a table has the column, then any other item that has it too makes the name ambiguous, which is an error. */
static outcome find_unqualified(const tb_rewriter *self, const tb_from_clause *from, bool takes_merged,
                                tb_column_use *found)
{
    size_t name = found->span.first;
    if (!takes_merged && (from->using_lists.count || from->has_natural_join))
        return UNSURE;
    if (tb_map_get(&from->other_names, tb_key_at(self, name)))
        return UNSURE;
    TB_EACH (use, from->tables)
        if (tb_qualifies(self, name, *use))
            return UNSURE;
    TB_EACH (use, from->tables) {
        outcome result = take_column(self, *use, found);
        if (result != ABSENT)
            return result;
    }
    return from->has_other_items ? UNSURE : ABSENT;
}

static outcome find_in_block(tb_rewriter *self, const tb_block *block, bool takes_merged, tb_column_use *found)
{
    const tb_from_clause *from = &self->froms[block->index];
    size_t cost = 1 + from->tables.count;
    if (block->is_irregular || self->lookups_left < cost)
        return UNSURE;
    self->lookups_left -= cost;
    bool is_qualified = found->span.end - found->span.first > 1;
    return is_qualified ? find_qualified(self, from, found) : find_unqualified(self, from, takes_merged, found);
}

/* SQLite lets WHERE use the aliases of the select list. */
static bool may_be_alias(tb_rewriter *self, const tb_block *block, size_t name)
{
    tb_token_span list = block->clauses[TB_SELECT_LIST];
    if (self->lookups_left < list.end - list.first)
        return true;
    self->lookups_left -= list.end - list.first;
    tb_str key = tb_key_at(self, name);
    for (size_t at = list.first; at < list.end; at = tb_skip_token(&self->outline, at))
        if (tb_str_equal(tb_key_at(self, at), key))
            return true;
    return false;
}

static bool sees_outer_block(const tb_rewriter *self, const tb_block *block)
{
    const tb_outline *outline = &self->outline;
    size_t before = block->inside - 2;
    if (!block->outer || self->syntax->correlates == TB_CORRELATES_NEVER)
        return false;
    if (tb_keyword_at(outline, before, " as materialized ")) /* SQLite resolves a CTE's names where it is used */
        return false;
    if (self->syntax->correlates == TB_CORRELATES_EXCEPT_EXISTS && tb_keyword_at(outline, before, " exists "))
        return false;
    if (block->outer_clause == TB_FROM)
        return block->depth == block->outer->depth + 1 && tb_keyword_at(outline, before, " lateral ");
    return block->outer_clause == TB_SELECT_LIST || block->outer_clause == TB_WHERE;
}

bool tb_find_column(tb_rewriter *self, const tb_block *block, tb_token_span span, tb_column_search search,
                    tb_column_use *found)
{
    const tb_outline *outline = &self->outline;
    size_t length = span.end - span.first;
    if (tb_span_is_empty(span) || length > 5 || tb_skip_dotted_name(outline, span.first) != span.end ||
        tb_keyword_at(outline, span.first, value_words))
        return false;
    *found = (tb_column_use){.span = span};
    outcome own = find_in_block(self, block, search == TB_OWN_BLOCK_OR_MERGED, found);
    if (own != ABSENT || search != TB_OWN_OR_OUTER_BLOCK || !sees_outer_block(self, block))
        return own == FOUND;
    if (length == 1 && may_be_alias(self, block, span.first))
        return false;
    if (find_in_block(self, block->outer, false, found) != FOUND)
        return false;
    return block->outer_clause != TB_FROM || found->use->whole.end < block->start; /* LATERAL looks only to its left */
}

bool tb_columns_compare_safely(const tb_visible_column *a, const tb_visible_column *b)
{
    if (a->compares != b->compares || a->compares == TB_COMPARES_WITH_NOTHING ||
        a->column->collation != b->column->collation)
        return false;
    return a->compares != TB_COMPARES_WITHIN_TYPE || tb_str_equal(a->column->type, b->column->type);
}
