/* Conditions that no row can make fail, and so can meet any tenant's rows: comparisons of a plain column with
 * constants or with a column of its kind, joined by AND, OR and NOT. Whatever is not exactly that is none. */
#include "rewrite/rewriter.h"

enum { MAX_PATTERN_BYTES = 200 };

typedef struct {
    tb_rewriter *rewriter;
    const tb_outline *outline;
    const tb_block *block;
    tb_comparison *out;
    bool has_several_tables;
} reading;

/* OR, and whatever else binds less tightly than AND. */
static bool is_loose_operator(const tb_rewriter *self, size_t at)
{
    const tb_outline *outline = &self->outline;
    if (tb_symbol_at(outline, at, '|') && tb_symbol_at(outline, at + 1, '|'))
        return self->syntax->pipes_may_mean_or;
    return tb_keyword_at(outline, at, " or xor ") ||
           (tb_symbol_at(outline, at, ':') && tb_symbol_at(outline, at + 1, '='));
}

/* Splits at each AND, or else at each OR, that belongs to no CASE and no BETWEEN. At AND, it gives the whole if there
 * is an OR. */
static tb_spans split(const tb_rewriter *self, tb_token_span span, bool at_and)
{
    const tb_outline *outline = &self->outline;
    tb_spans parts = {0};
    size_t first = span.first, open_cases = 0, open_ranges = 0;
    for (size_t at = first; at < span.end; at = tb_skip_token(outline, at)) {
        if (tb_keyword_at(outline, at, " case "))
            open_cases++;
        else if (open_cases && tb_keyword_at(outline, at, " end ") && tb_ends_operand(outline, at - 1))
            open_cases--;
        if (open_cases)
            continue;
        bool splits = tb_keyword_at(outline, at, at_and ? " and " : " or ");
        if (at_and && is_loose_operator(self, at)) {
            parts.count = 0;
            first = span.first;
            break;
        }
        if (at_and && tb_keyword_at(outline, at, " between ")) {
            open_ranges++;
        } else if (splits && open_ranges) {
            open_ranges--;
        } else if (splits) {
            TB_PUSH(self->arena, &parts, (tb_token_span){first, at});
            first = at + 1;
        }
    }
    if (open_cases) { /* an END went unnoticed, and an OR may have too */
        parts.count = 0;
        first = span.first;
    }
    TB_PUSH(self->arena, &parts, (tb_token_span){first, span.end});
    return parts;
}

static void add_conjuncts(const tb_rewriter *self, tb_token_span condition, tb_spans *conjuncts)
{
    const tb_outline *outline = &self->outline;
    tb_spans parts = split(self, condition, true);
    TB_EACH (part, parts) {
        bool is_group = tb_is_parenthesized(outline, *part) &&
                        !tb_keyword_at(outline, part->first + 1, " select with values table from ") &&
                        tb_split_at_commas(outline, (tb_token_span){part->first + 1, part->end - 1}).count == 1 &&
                        outline->places[part->end - 2].block == outline->places[part->first].block;
        if (is_group)
            add_conjuncts(self, (tb_token_span){part->first + 1, part->end - 1}, conjuncts);
        else if (!tb_span_is_empty(*part))
            TB_PUSH(self->arena, conjuncts, *part);
    }
}

tb_spans tb_split_conjuncts(const tb_rewriter *self, tb_token_span condition)
{
    tb_spans conjuncts = {0};
    add_conjuncts(self, condition, &conjuncts);
    return conjuncts;
}

/* The index after a column that starts here, or 0. */
static size_t take_column(reading *self, size_t at, tb_column_use *column)
{
    tb_token_span span = tb_truncated_column(self->rewriter, at);
    bool is_truncated = !tb_span_is_empty(span);
    if (!is_truncated)
        span = (tb_token_span){at, tb_skip_dotted_name(self->outline, at)};
    if (!tb_find_column(self->rewriter, self->block, span, TB_OWN_OR_OUTER_BLOCK, column) ||
        column->column->compares == TB_COMPARES_WITH_NOTHING ||
        (is_truncated && column->column->compares != TB_COMPARES_AS_TIME))
        return 0;
    TB_PUSH(self->rewriter->arena, &self->out->columns, *column);
    if (column->use->block == self->block) {
        self->has_several_tables |= self->out->table && self->out->table != column->use;
        self->out->table = column->use;
    }
    return is_truncated ? tb_skip_token(self->outline, at + 1) : span.end;
}

static size_t skip_operator(const tb_outline *outline, size_t at)
{
    static const char *const operators[] = {"=", "==", "<>", "!=", "<", "<=", ">", ">=", NULL};
    size_t end = at;
    while (tb_token_at(outline, end)->kind == TB_TOKEN_SYMBOL &&
           strchr("=<>!", tb_token_at(outline, end)->text.data[0]))
        end++;
    return end > at && tb_words_index(operators, tb_span_text(outline, (tb_token_span){at, end})) >= 0 ? end : 0;
}

static size_t skip_constant(const reading *self, size_t at, const tb_column_use *column)
{
    return tb_skip_constant(self->rewriter, at, column->column->compares);
}

static size_t skip_list(const reading *self, size_t open, const tb_column_use *column)
{
    if (!tb_symbol_at(self->outline, open, '('))
        return 0;
    size_t at = open;
    do
        at = skip_constant(self, at + 1, column);
    while (at && tb_symbol_at(self->outline, at, ','));
    return at && tb_symbol_at(self->outline, at, ')') ? at + 1 : 0;
}

/* A pattern that ends in its escape character fails only for values that match the rest of it. */
static size_t skip_pattern(const reading *self, size_t at, const tb_column_use *column)
{
    const tb_token *pattern = tb_token_at(self->outline, at);
    tb_comparability compares = column->column->compares;
    bool is_text = compares == TB_COMPARES_AS_TEXT || compares == TB_COMPARES_WITH_ANYTHING;
    bool is_plain = pattern->kind == TB_TOKEN_STRING && !tb_is_letter(pattern->text.data[0]) &&
                    pattern->text.len <= MAX_PATTERN_BYTES && !tb_str_contains(pattern->text, "\\");
    return is_text && is_plain ? at + 1 : 0;
}

/* What follows a column, other than an operator. */
static size_t skip_test(reading *self, size_t at, const tb_column_use *column)
{
    const tb_outline *outline = self->outline;
    if (tb_keyword_at(outline, at, " is ")) {
        self->out->rejects_nulls = false;
        at += 1 + tb_keyword_at(outline, at + 1, " not ");
        return tb_keyword_at(outline, at, " null ") ? at + 1 : 0;
    }
    at += tb_keyword_at(outline, at, " not ");
    if (tb_keyword_at(outline, at, " in "))
        return skip_list(self, at + 1, column);
    if (tb_keyword_at(outline, at, " like "))
        return skip_pattern(self, at + 1, column);
    if (!tb_keyword_at(outline, at, " between "))
        return 0;
    at = skip_constant(self, at + 1, column);
    return at && tb_keyword_at(outline, at, " and ") ? skip_constant(self, at + 1, column) : 0;
}

static bool read_constant_first(reading *self, tb_token_span span)
{
    size_t middle = span.first;
    while (middle < span.end && !skip_operator(self->outline, middle))
        middle = tb_skip_token(self->outline, middle);
    tb_column_use column;
    return middle < span.end && take_column(self, skip_operator(self->outline, middle), &column) == span.end &&
           skip_constant(self, span.first, &column) == middle && column.use->block == self->block;
}

static bool read_simple(reading *self, tb_token_span span)
{
    tb_column_use left, right;
    size_t at = take_column(self, span.first, &left);
    if (!at)
        return read_constant_first(self, span);
    bool is_own = left.use->block == self->block;
    if (at == span.end) /* a truth value */
        return is_own && left.column->compares != TB_COMPARES_AS_TEXT;
    size_t operand = skip_operator(self->outline, at);
    if (!operand)
        return is_own && skip_test(self, at, &left) == span.end;
    if (skip_constant(self, operand, &left) == span.end)
        return is_own;
    return take_column(self, operand, &right) == span.end && tb_columns_compare_safely(left.column, right.column) &&
           (is_own || right.use->block == self->block);
}

static bool read_condition(reading *self, tb_token_span span)
{
    const tb_outline *outline = self->outline;
    for (int at_and = false; at_and <= true; at_and++) {
        tb_spans parts = split(self->rewriter, span, at_and);
        if (parts.count == 1)
            continue;
        TB_EACH (part, parts)
            if (!read_condition(self, *part))
                return false;
        return true;
    }
    span.first += span.first < span.end && tb_keyword_at(outline, span.first, " not ");
    if (tb_is_parenthesized(outline, span))
        return read_condition(self, (tb_token_span){span.first + 1, span.end - 1});
    return !tb_span_is_empty(span) && read_simple(self, span);
}

bool tb_read_comparison(tb_rewriter *self, const tb_block *block, tb_token_span span, tb_comparison *comparison)
{
    *comparison = (tb_comparison){.span = span, .rejects_nulls = true};
    reading state = {.rewriter = self, .outline = &self->outline, .block = block, .out = comparison};
    if (!read_condition(&state, span))
        return false;
    if (state.has_several_tables)
        comparison->table = NULL;
    return true;
}
