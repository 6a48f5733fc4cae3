/* The shape of a query in any dialect: its SELECT blocks and their clauses, over its tokens.
 * It is no parser, and finds no tables. Where it is unsure it says so, and the rewrite then takes the slower way. */
#pragma once

#include "sql/lexer.h"

enum { TB_MAX_OUTLINE_TOKENS = 100000 };

/* Tokens from `first` up to, but without, `end`. */
typedef struct {
    size_t first, end;
} tb_token_span;

typedef TB_VEC(tb_token_span) tb_spans;

/* In the order in which they stand. */
typedef enum {
    TB_SELECT_LIST,
    TB_FROM,
    TB_WHERE,
    TB_GROUP_BY,
    TB_HAVING,
    TB_WINDOWS, /* WINDOW and QUALIFY */
    TB_ORDER_BY,
    TB_LIMITS,
    TB_CLAUSE_COUNT,
} tb_clause;

typedef struct tb_block {
    size_t index;                           /* among the outline's blocks */
    tb_token_span clauses[TB_CLAUSE_COUNT]; /* without their keywords; empty if absent */
    size_t start;                           /* its SELECT, or the FROM that opens a query in pipe syntax */
    size_t inside;                          /* the first token within its parentheses; 0 if it has none */
    unsigned depth;
    bool is_piped;     /* it opens with FROM, and has at most the WHERE of its first pipe operator besides */
    bool is_irregular; /* its clauses may not be what they seem */
    const struct tb_block *outer;
    tb_clause outer_clause;
} tb_block;

/* Where one token stands. */
typedef struct {
    const tb_block *block; /* the innermost; NULL outside any */
    uint32_t partner;      /* of a bracket of any kind */
    uint8_t clause, depth;
} tb_place;

typedef struct {
    tb_arena *arena;
    tb_str text;
    tb_tokens tokens; /* of the first statement; the last is TB_TOKEN_END */
    tb_place *places;
    TB_VEC(tb_block *) blocks;
    TB_VEC(tb_str) hints; /* MySQL's optimizer comments and GoogleSQL's @{...}, which are not among the tokens */
} tb_outline;

/* The error is a TB_ERR_REFUSED. */
bool tb_outline_read(tb_arena *arena, const tb_sql_dialect *dialect, tb_str text, tb_outline *outline, tb_error *err);

/* Beyond either end, an index gives TB_TOKEN_END. */
static inline const tb_token *tb_token_at(const tb_outline *outline, size_t index)
{
    return &outline->tokens.items[TB_MIN(index, outline->tokens.count - 1)];
}

static inline bool tb_symbol_at(const tb_outline *outline, size_t index, char symbol)
{
    return tb_token_is_symbol(tb_token_at(outline, index), symbol);
}

static inline bool tb_name_at(const tb_outline *outline, size_t index)
{
    return tb_token_is_name(tb_token_at(outline, index));
}

static inline bool tb_span_is_empty(tb_token_span span)
{
    return span.first >= span.end;
}

/* Whether the token is one of the words in a list such as " from join ", in a place where it can be a keyword. */
bool tb_keyword_at(const tb_outline *outline, size_t index, const char *keywords);

/* Whether |> starts there. */
bool tb_pipe_at(const tb_outline *outline, size_t index);

/* Whether an operand can end with that token, so that a word after it is no operand. */
bool tb_ends_operand(const tb_outline *outline, size_t index);

/* The index after the token, or after its partner if it opens brackets. */
size_t tb_skip_token(const tb_outline *outline, size_t index);

/* The index after name.name...; the same index if no name starts there. */
size_t tb_skip_dotted_name(const tb_outline *outline, size_t index);

/* Whether one pair of parentheses holds all the rest of the span. */
bool tb_is_parenthesized(const tb_outline *outline, tb_token_span span);

tb_spans tb_split_at_commas(const tb_outline *outline, tb_token_span span);
tb_str tb_span_text(const tb_outline *outline, tb_token_span span);

/* The items of a block's select list, without DISTINCT and its kin. */
tb_spans tb_select_items(const tb_outline *outline, const tb_block *block);

/* Such an item without its alias, if it has one. */
tb_token_span tb_without_alias(const tb_outline *outline, tb_token_span item);

/* Whether the token is a * that stands for columns: neither a product nor that of count(*). */
bool tb_star_at(const tb_outline *outline, size_t index);

/* The index after a call of a well-known aggregate that starts here and has no OVER; otherwise the same index. */
size_t tb_skip_aggregate(const tb_outline *outline, size_t index);
