#include "rewrite/outline.h"

#include "base/value.h"
#include "sql/builtins.h"

static const char operator_words[] =
    " all and any as between binary by case collate distinct div else escape exists from glob having ilike in "
    "interval is like match mod not of on or over regexp rlike select similar then to using when where xor zone ";

static const char select_options[] =
    " all distinct distinctrow high_priority sql_big_result sql_buffer_result sql_cache sql_calc_found_rows "
    "sql_no_cache sql_small_result straight_join ";

static const char aggregates[] =
    " any_value approx_count_distinct array_agg avg bit_and bit_or bit_xor bool_and bool_or count countif every "
    "group_concat json_agg json_arrayagg json_group_array json_group_object json_object_agg json_objectagg jsonb_agg "
    "jsonb_object_agg max min stddev stddev_pop stddev_samp string_agg sum total var_pop var_samp variance xmlagg ";

static const char interval_units[] =
    " day day_hour day_microsecond day_minute day_second hour hour_microsecond hour_minute hour_second microsecond "
    "minute minute_microsecond minute_second month quarter second second_microsecond sql_tsi_day "
    "sql_tsi_hour sql_tsi_minute sql_tsi_month sql_tsi_quarter sql_tsi_second sql_tsi_week sql_tsi_year week year "
    "year_month ";

static bool is_one_of(const tb_token *token, const char *symbols)
{
    return token->kind == TB_TOKEN_SYMBOL && strchr(symbols, token->text.data[0]);
}

bool tb_keyword_at(const tb_outline *outline, size_t index, const char *keywords)
{
    const tb_token *token = tb_token_at(outline, index), *next = tb_token_at(outline, index + 1);
    if (token->kind != TB_TOKEN_WORD || !tb_word_list_has(keywords, token->text))
        return false;
    return !tb_symbol_at(outline, index - 1, '.') && (!tb_token_is_symbol(next, '.') || next->spaced);
}

bool tb_ends_operand(const tb_outline *outline, size_t index)
{
    const tb_token *token = tb_token_at(outline, index);
    if (token->kind == TB_TOKEN_SYMBOL)
        return is_one_of(token, ")]}");
    return token->kind != TB_TOKEN_END && !tb_keyword_at(outline, index, operator_words);
}

size_t tb_skip_token(const tb_outline *outline, size_t index)
{
    return is_one_of(tb_token_at(outline, index), "([{") ? outline->places[index].partner + 1 : index + 1;
}

size_t tb_skip_dotted_name(const tb_outline *outline, size_t index)
{
    if (!tb_name_at(outline, index))
        return index;
    while (tb_symbol_at(outline, index + 1, '.') && tb_name_at(outline, index + 2))
        index += 2;
    return index + 1;
}

bool tb_is_parenthesized(const tb_outline *outline, tb_token_span span)
{
    return !tb_span_is_empty(span) && tb_symbol_at(outline, span.first, '(') &&
           tb_skip_token(outline, span.first) == span.end;
}

tb_spans tb_split_at_commas(const tb_outline *outline, tb_token_span span)
{
    tb_spans parts = {0};
    size_t first = span.first;
    for (size_t at = first; at < span.end; at = tb_skip_token(outline, at))
        if (tb_symbol_at(outline, at, ',')) {
            TB_PUSH(outline->arena, &parts, (tb_token_span){first, at});
            first = at + 1;
        }
    if (!tb_span_is_empty(span))
        TB_PUSH(outline->arena, &parts, (tb_token_span){first, span.end});
    return parts;
}

tb_str tb_span_text(const tb_outline *outline, tb_token_span span)
{
    const char *start = tb_token_at(outline, span.first)->text.data;
    if (tb_span_is_empty(span))
        return (tb_str){start, 0};
    tb_str last = tb_token_at(outline, span.end - 1)->text;
    return (tb_str){start, (size_t)(last.data - start) + last.len};
}

tb_spans tb_select_items(const tb_outline *outline, const tb_block *block)
{
    tb_token_span list = block->clauses[TB_SELECT_LIST];
    while (list.first < list.end && tb_keyword_at(outline, list.first, select_options))
        list.first++;
    if (tb_keyword_at(outline, list.first, " on ") && tb_symbol_at(outline, list.first + 1, '('))
        list.first = tb_skip_token(outline, list.first + 1);
    return tb_split_at_commas(outline, list);
}

static bool has_interval(const tb_outline *outline, tb_token_span span)
{
    for (size_t at = span.first; at < span.end; at = tb_skip_token(outline, at))
        if (tb_keyword_at(outline, at, " interval "))
            return true;
    return false;
}

tb_token_span tb_without_alias(const tb_outline *outline, tb_token_span item)
{
    if (item.first + 2 > item.end)
        return item;
    size_t last = item.end - 1;
    bool is_string = tb_token_at(outline, last)->kind == TB_TOKEN_STRING;
    if (!is_string && !tb_name_at(outline, last))
        return item;
    if (tb_keyword_at(outline, last - 1, " as "))
        return (tb_token_span){item.first, last - 1};
    if (!tb_ends_operand(outline, last - 1) || tb_keyword_at(outline, last, " end isnull notnull "))
        return item;
    bool follows_unit = tb_keyword_at(outline, last - 1, interval_units) && tb_ends_operand(outline, last - 2);
    if (tb_keyword_at(outline, last, interval_units) && !follows_unit && has_interval(outline, item))
        return item;
    /* 'a' 'b' is one string, and so are DATE '2024-01-02' and _utf8mb4 'a'. */
    const tb_token *before = tb_token_at(outline, last - 1);
    bool continues = before->kind == TB_TOKEN_STRING || tb_str_starts(before->text, "_") ||
                     tb_keyword_at(outline, last - 1, " date time timestamp ");
    return is_string && continues ? item : (tb_token_span){item.first, last};
}

bool tb_star_at(const tb_outline *outline, size_t index)
{
    if (!tb_symbol_at(outline, index, '*'))
        return false;
    if (tb_symbol_at(outline, index - 1, '(') && tb_symbol_at(outline, index + 1, ')'))
        return false;
    const tb_token *next = tb_token_at(outline, index + 1);
    return !tb_ends_operand(outline, index - 1) || tb_keyword_at(outline, index - 1, select_options) ||
           next->kind == TB_TOKEN_END || is_one_of(next, ",)") || tb_keyword_at(outline, index + 1, " from ");
}

size_t tb_skip_aggregate(const tb_outline *outline, size_t index)
{
    if (!tb_keyword_at(outline, index, aggregates) || !tb_symbol_at(outline, index + 1, '('))
        return index;
    size_t end = tb_skip_token(outline, index + 1);
    bool is_scalar = tb_keyword_at(outline, index, " min max ") && /* as SQLite's are, with several arguments */
                     tb_split_at_commas(outline, (tb_token_span){index + 2, end - 1}).count > 1;
    if (tb_keyword_at(outline, end, " filter ") && tb_symbol_at(outline, end + 1, '('))
        end = tb_skip_token(outline, end + 1);
    return is_scalar || tb_keyword_at(outline, end, " over ") ? index : end;
}

/* Reading */

/* If `token` opens GoogleSQL's @{...}, takes the rest of that and gives its text. The scanner has refused one that
 * holds more than plain values. */
static tb_str take_braced_hint(tb_lexer *lexer, const tb_token *token)
{
    if (lexer->dialect != &tb_googlesql_dialect || !tb_str_is(token->text, "@"))
        return (tb_str){0};
    tb_lexer ahead = *lexer;
    tb_token next = tb_lexer_next(&ahead);
    if (!tb_token_is_symbol(&next, '{'))
        return (tb_str){0};
    while (next.kind != TB_TOKEN_END && !tb_token_is_symbol(&next, '}'))
        next = tb_lexer_next(&ahead);
    *lexer = ahead;
    return (tb_str){token->text.data, (size_t)(next.text.data - token->text.data) + next.text.len};
}

static bool take_tokens(tb_outline *outline, const tb_sql_dialect *dialect, tb_error *err)
{
    tb_lexer lexer = {.dialect = dialect, .sql = outline->text};
    tb_token token;
    while ((token = tb_lexer_next(&lexer)).kind != TB_TOKEN_END) {
        bool is_semicolon = tb_token_is_symbol(&token, ';');
        if (is_semicolon && outline->tokens.count)
            break;
        if (token.kind == TB_TOKEN_INVALID)
            return tb_fail(err, TB_ERR_REFUSED, "an unclosed string, quoted name or comment is not allowed");
        if (outline->tokens.count + outline->hints.count == TB_MAX_OUTLINE_TOKENS)
            return tb_fail(err, TB_ERR_REFUSED, "a statement of more than %d tokens is not allowed",
                           TB_MAX_OUTLINE_TOKENS);
        tb_str hint = token.kind == TB_TOKEN_EXECUTABLE_COMMENT ? token.text : take_braced_hint(&lexer, &token);
        if (hint.data)
            TB_PUSH(outline->arena, &outline->hints, hint);
        else if (!is_semicolon)
            TB_PUSH(outline->arena, &outline->tokens, token);
    }
    TB_PUSH(outline->arena, &outline->tokens, (tb_token){.text = {token.text.data, 0}, .kind = TB_TOKEN_END});
    return true;
}

static bool pair_brackets(tb_outline *outline, tb_error *err)
{
    static const char openers[] = "([{", closers[] = ")]}";
    uint32_t open[TB_MAX_DEPTH];
    size_t depth = 0;
    bool paired = true;
    for (uint32_t i = 0; paired && i < outline->tokens.count; i++) {
        const tb_token *token = &outline->tokens.items[i];
        outline->places[i].depth = (uint8_t)depth;
        if (is_one_of(token, openers)) {
            if (depth == TB_MAX_DEPTH)
                return tb_fail(err, TB_ERR_REFUSED, "nesting deeper than %d levels is not allowed", TB_MAX_DEPTH);
            open[depth++] = i;
        } else if (is_one_of(token, closers)) {
            char opener = openers[strchr(closers, token->text.data[0]) - closers];
            paired = depth > 0 && tb_symbol_at(outline, open[depth - 1], opener);
            if (paired) {
                outline->places[i].partner = open[--depth];
                outline->places[open[depth]].partner = i;
            }
        }
    }
    if (paired && !depth)
        return true;
    return tb_fail(err, TB_ERR_REFUSED, "a parenthesis without its partner is not allowed");
}

static bool is_set_operator(const tb_outline *outline, size_t at)
{
    if (tb_keyword_at(outline, at, " union "))
        return true;
    /* Not every engine reserves the others, and BigQuery has * EXCEPT (column). */
    return tb_keyword_at(outline, at, " except intersect minus ") && !tb_symbol_at(outline, at - 1, '*') &&
           (tb_keyword_at(outline, at + 1, " all distinct select table values ") || tb_symbol_at(outline, at + 1, '('));
}

bool tb_pipe_at(const tb_outline *outline, size_t index)
{
    return tb_symbol_at(outline, index, '|') && tb_symbol_at(outline, index + 1, '>') &&
           !tb_symbol_at(outline, index + 2, '>');
}

/* The number of tokens in the keyword of a clause that starts here, or 0. */
static size_t clause_keyword(const tb_outline *outline, size_t at, tb_clause current, tb_clause *clause)
{
    static const struct {
        const char *words;
        tb_clause clause;
        bool is_reserved;
    } keywords[] = {
        {" from ", TB_FROM, true},
        {" where ", TB_WHERE, true},
        {" having ", TB_HAVING, true},
        {" limit ", TB_LIMITS, true},
        {" window qualify ", TB_WINDOWS, false},
        {" offset fetch ", TB_LIMITS, false},
    };
    if (tb_keyword_at(outline, at, " group order ") && tb_keyword_at(outline, at + 1, " by ") &&
        !tb_keyword_at(outline, at - 1, " for ")) { /* USE INDEX FOR ORDER BY */
        *clause = tb_keyword_at(outline, at, " group ") ? TB_GROUP_BY : TB_ORDER_BY;
        return 2;
    }
    if (tb_keyword_at(outline, at - 1, " distinct ") && tb_keyword_at(outline, at - 2, " is not "))
        return 0;
    for (size_t i = 0; i < TB_COUNT(keywords); i++) {
        if (!tb_keyword_at(outline, at, keywords[i].words))
            continue;
        *clause = keywords[i].clause;
        bool follows_clause = current != TB_SELECT_LIST && tb_ends_operand(outline, at - 1) &&
                              !tb_keyword_at(outline, at - 1, " with "); /* UNNEST(a) WITH OFFSET */
        return keywords[i].is_reserved || follows_clause;
    }
    return 0;
}

/* The tokens within one pair of brackets, or of the whole statement. */
typedef struct {
    tb_token_span span;
    tb_place around; /* the block and clause of tokens that belong to no block of this level */
    tb_block *block;
    tb_clause clause;
    bool awaits_from; /* it has pipes, and their query has not begun */
} level;

static void begin_block(tb_outline *outline, level *self, size_t at)
{
    tb_block *block = TB_NEW(outline->arena, tb_block);
    *block = (tb_block){.index = outline->blocks.count,
                        .start = at,
                        .inside = self->span.first,
                        .depth = outline->places[at].depth,
                        .is_irregular = self->block != NULL,
                        .outer = self->around.block,
                        .outer_clause = self->around.clause};
    if (self->block)
        self->block->is_irregular = true;
    block->clauses[TB_SELECT_LIST] = (tb_token_span){at + 1, at + 1};
    TB_PUSH(outline->arena, &outline->blocks, block);
    self->block = block;
    self->awaits_from = false;
    self->clause = TB_SELECT_LIST;
}

static void begin_clause(level *self, tb_clause clause, size_t first)
{
    bool goes_on = clause == self->clause && (clause == TB_LIMITS || clause == TB_WINDOWS);
    if (goes_on)
        return;
    self->block->is_irregular |= clause <= self->clause;
    self->clause = clause;
    self->block->clauses[clause] = (tb_token_span){first, first};
}

/* FROM t |> WHERE c is one block. Any other pipe operator ends the block before it. */
static size_t follow_pipe(const tb_outline *outline, level *self, size_t at)
{
    self->awaits_from = false;
    if (self->block && self->block->is_piped && self->clause == TB_FROM && tb_keyword_at(outline, at + 2, " where ")) {
        begin_clause(self, TB_WHERE, at + 3);
        return 3;
    }
    self->block = NULL;
    return 0;
}

/* Follows a keyword that starts or ends a block or a clause. Gives the number of its tokens, or 0 for any other. */
static size_t follow_keyword(tb_outline *outline, level *self, size_t at)
{
    if (tb_pipe_at(outline, at))
        return follow_pipe(outline, self, at);
    if (tb_token_at(outline, at)->kind != TB_TOKEN_WORD || tb_keyword_at(outline, at - 1, " as "))
        return 0;
    if (tb_keyword_at(outline, at, " select ")) {
        begin_block(outline, self, at);
        return 1;
    }
    if (self->awaits_from && tb_keyword_at(outline, at, " from ")) {
        begin_block(outline, self, at);
        self->block->is_piped = true;
    }
    if (!self->block)
        return 0;
    if (is_set_operator(outline, at)) {
        self->block = NULL;
        return 1;
    }
    self->block->is_irregular |= tb_keyword_at(outline, at, " pivot unpivot match_recognize ");
    tb_clause clause;
    size_t length = clause_keyword(outline, at, self->clause, &clause);
    if (length)
        begin_clause(self, clause, at + length);
    return length;
}

static void read_level(tb_outline *outline, tb_token_span span, tb_place around)
{
    level self = {.span = span, .around = around};
    for (size_t at = span.first; at < span.end; at = tb_skip_token(outline, at))
        self.awaits_from |= tb_pipe_at(outline, at);
    for (size_t at = span.first, next; at < span.end; at = next) {
        size_t keyword_length = follow_keyword(outline, &self, at);
        next = keyword_length ? at + keyword_length : tb_skip_token(outline, at);
        tb_place here = self.block ? (tb_place){.block = self.block, .clause = self.clause} : around;
        for (size_t i = 0; i < 2; i++) { /* the first and the last token: what is between them is the next level's */
            tb_place *place = &outline->places[i ? next - 1 : at];
            place->block = here.block;
            place->clause = here.clause;
        }
        if (!keyword_length && next > at + 1)
            read_level(outline, (tb_token_span){at + 1, next - 1}, here);
        if (self.block)
            self.block->clauses[self.clause].end = next;
    }
}

bool tb_outline_read(tb_arena *arena, const tb_sql_dialect *dialect, tb_str text, tb_outline *outline, tb_error *err)
{
    *outline = (tb_outline){.arena = arena, .text = text};
    if (!take_tokens(outline, dialect, err))
        return false;
    outline->places = TB_NEW_ARRAY(arena, tb_place, outline->tokens.count);
    if (!pair_brackets(outline, err))
        return false;
    read_level(outline, (tb_token_span){0, outline->tokens.count - 1}, (tb_place){0});
    return true;
}
