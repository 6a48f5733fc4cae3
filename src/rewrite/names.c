/* Keeps the model's names working, and in the result, once subqueries stand in for its tables. */
#include "rewrite/rewriter.h"

#include "base/encoding.h"

enum { MAX_ALIAS_BYTES = 255 };

static bool spells(const tb_rewriter *self, size_t index, tb_str name, bool folds_case)
{
    return tb_sql_names_equal(tb_spelling_at(self, index), name, folds_case);
}

/* The nearest mention without an alias of the table whose schema and name start at that token. */
static const tb_table_use *use_named_at(tb_rewriter *self, size_t schema)
{
    const tb_table_use *found = NULL;
    if (self->lookups_left < self->uses.count)
        return NULL;
    self->lookups_left -= self->uses.count;
    TB_EACH (use, self->uses) {
        const tb_table_identity *table = &use->access->table->identity;
        bool is_meant = tb_span_is_empty(use->alias) && spells(self, schema + 2, table->name.name, table->folds_case) &&
                        spells(self, schema, table->name.schema, table->folds_case);
        if (is_meant && (!found || use->block == self->outline.places[schema].block))
            found = use;
    }
    return found;
}

/* Whether a FROM between the token and the table gives that table's name to something else. */
static bool is_shadowed(tb_rewriter *self, const tb_table_use *use, size_t name)
{
    const tb_block *block = self->outline.places[name].block;
    for (; use->block && block && block != use->block; block = block->outer) {
        const tb_from_clause *from = &self->froms[block->index];
        if (tb_map_get(&from->other_names, tb_key_at(self, name)))
            return true;
        TB_EACH (other, from->tables)
            if (tb_qualifies(self, name, *other))
                return true;
    }
    return false;
}

/* A subquery has no schema, so schema.table.column becomes table.column. */
void tb_shorten_qualified_columns(tb_rewriter *self)
{
    const tb_outline *outline = &self->outline;
    bool *is_table = TB_NEW_ARRAY(self->arena, bool, outline->tokens.count);
    TB_EACH (use, self->uses)
        memset(is_table + use->whole.first, true, use->whole.end - use->whole.first);
    for (size_t at = 0, end; at < outline->tokens.count; at = TB_MAX(end, at + 1)) {
        end = tb_skip_dotted_name(outline, at);
        if (end > at && tb_symbol_at(outline, end, '.') && tb_symbol_at(outline, end + 1, '*'))
            end += 2;
        size_t parts = (end - at + 1) / 2; /* PostgreSQL takes the database as a fourth */
        const tb_table_use *use = (parts == 3 || parts == 4) && !is_table[at] ? use_named_at(self, end - 5) : NULL;
        if (!use || tb_table_access_is_plain(use->access) || is_shadowed(self, use, end - 3))
            continue;
        tb_buf *out = &tb_edits_replace(&self->edits, tb_span_text(outline, (tb_token_span){at, end - 2}))->text;
        tb_buf_add_char(out, ' ');
        tb_sql_write_name(out, self->syntax, use->exposed);
    }
}

static bool is_qualifier(const tb_outline *outline, size_t at)
{
    return tb_name_at(outline, at) && tb_symbol_at(outline, at + 1, '.') && !tb_symbol_at(outline, at - 1, '.');
}

/* The subquery for `d.t` is called t, which would take the place of a column of that name. */
static void spare_namesake_columns(tb_rewriter *self)
{
    tb_map qualifiers = {0};
    for (size_t at = 0; at < self->outline.tokens.count; at++)
        if (is_qualifier(&self->outline, at))
            tb_map_put(self->arena, &qualifiers, tb_key_at(self, at), self);
    TB_EACH (use, self->uses) {
        tb_str key = tb_sql_column_key(self->arena, self->syntax, use->exposed);
        if (use->quoted_path.data && !tb_table_access_is_plain(use->access) && tb_visible_column_of(use->access, key) &&
            !tb_map_get(&qualifiers, key))
            use->exposed = tb_format(self->arena, "toolbox_%.*s", TB_STR_ARG(use->exposed));
    }
}

/* `schema.table`.column becomes table.column. */
void tb_shorten_quoted_paths(tb_rewriter *self)
{
    const tb_outline *outline = &self->outline;
    tb_map by_path = {0}, table_starts = {0};
    spare_namesake_columns(self);
    TB_EACH (use, self->uses)
        if (use->quoted_path.data && !tb_table_access_is_plain(use->access))
            tb_map_put(self->arena, &by_path, tb_sql_column_key(self->arena, self->syntax, use->quoted_path), use);
    TB_EACH (reference, self->statement->tables)
        tb_map_put(self->arena, &table_starts, (tb_str){(const char *)&reference->span.data, sizeof(char *)},
                   reference);
    for (size_t at = 0; by_path.count && at < outline->tokens.count; at++) {
        const tb_str *text = &tb_token_at(outline, at)->text;
        const tb_table_use *use = is_qualifier(outline, at) ? tb_map_get(&by_path, tb_key_at(self, at)) : NULL;
        if (use && !tb_map_get(&table_starts, (tb_str){(const char *)&text->data, sizeof(char *)}))
            tb_sql_write_name(&tb_edits_replace(&self->edits, *text)->text, self->syntax, use->exposed);
    }
}

/* For each offset in the text, how many edits start before it. */
static uint32_t *count_edits(const tb_rewriter *self)
{
    tb_str text = self->outline.text;
    uint32_t *counts = TB_NEW_ARRAY(self->arena, uint32_t, text.len + 2);
    TB_EACH (edit, self->edits.list)
        counts[edit->span.data - text.data + 1]++;
    for (size_t i = 1; i < text.len + 2; i++)
        counts[i] += counts[i - 1];
    return counts;
}

static bool is_named_by_column(const tb_outline *outline, tb_token_span item)
{
    while (tb_is_parenthesized(outline, item))
        item = (tb_token_span){item.first + 1, item.end - 1};
    return tb_skip_dotted_name(outline, item.first) == item.end || tb_symbol_at(outline, item.end - 1, '*');
}

static bool has_edits(const tb_outline *outline, const uint32_t *edits_before, tb_token_span span)
{
    tb_str text = tb_span_text(outline, span);
    size_t start = (size_t)(text.data - outline->text.data);
    return edits_before[start] != edits_before[start + text.len];
}

/* MySQL's names are limited in length, and have "?" for a character of four bytes. */
static tb_str as_mysql_name(tb_arena *arena, tb_str text)
{
    tb_buf name = tb_buf_new(arena, TB_NO_LIMIT);
    tb_str rest = tb_str_trim(tb_utf8_clip(text, MAX_ALIAS_BYTES));
    for (uint32_t character; tb_utf8_next(&rest, &character);)
        tb_buf_add_utf8(&name, character > UINT16_MAX ? '?' : character);
    return tb_buf_str(&name);
}

/* MariaDB names the columns of VALUES by its first row, where no alias can stand. */
static bool check_first_rows(const tb_rewriter *self, const uint32_t *edits_before)
{
    const tb_outline *outline = &self->outline;
    for (size_t at = 0; at < outline->tokens.count; at++)
        if (tb_keyword_at(outline, at, " values ") && tb_symbol_at(outline, at + 1, '(') &&
            has_edits(outline, edits_before, (tb_token_span){at, tb_skip_token(outline, at + 1)}))
            return tb_fail(self->err, TB_ERR_REFUSED,
                           "a subquery or a parameter in the first row of VALUES is not allowed; use SELECT");
    return true;
}

/* An expression without an alias would be named by its text with our subqueries in it. */
bool tb_keep_result_names(tb_rewriter *self)
{
    const tb_outline *outline = &self->outline;
    const uint32_t *edits_before = count_edits(self);
    bool on_mysql = self->statement->dialect->executable_comments;
    TB_EACH (block, outline->blocks) {
        tb_spans items = tb_select_items(outline, *block);
        TB_EACH (item, items) {
            if (!has_edits(outline, edits_before, *item) || is_named_by_column(outline, *item) ||
                tb_without_alias(outline, *item).end < item->end)
                continue;
            tb_str text = tb_span_text(outline, *item);
            tb_buf *out = &tb_edits_insert_after(&self->edits, text)->text;
            tb_buf_add_text(out, " AS ");
            tb_sql_write_name(out, self->syntax, on_mysql ? as_mysql_name(self->arena, text) : text);
        }
    }
    return !on_mysql || check_first_rows(self, edits_before);
}
