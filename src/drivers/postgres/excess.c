/* Two things can go wrong. The parser recurses once for each term of a sum. And its tree repeats the right side of
 * SET (a, b) = ... for each column, so that nesting those doubles the tree at every level. */
#include "drivers/postgres/excess.h"

#include "sql/lexer.h"

enum { MAX_TOKENS = 20000, TREE_BYTES_PER_TOKEN = 64, MAX_REPEATED_BYTES = 8 * 1024 * 1024 };

enum { COPIES_OF_A_TREE = 8 }; /* the parser's nodes, their JSON text, and the values that we read from that */

/* One pair of parentheses or brackets. */
typedef struct {
    size_t items;
    size_t outer_copies, copies; /* how often the tree holds the pair, and its current item */
    bool may_list_columns;
} level;

typedef struct {
    tb_arena *arena;
    TB_VEC(level) levels;
    tb_token previous;
    bool after_set;
    size_t columns; /* in the list that has just closed */
} copy_counter;

static size_t count_copies(copy_counter *self, const tb_token *token)
{
    level *current = &self->levels.items[self->levels.count - 1];
    size_t columns = self->columns;
    self->columns = 1;
    self->after_set |= tb_token_is_word(token, "set");
    if (tb_token_is_symbol(token, '(') || tb_token_is_symbol(token, '[')) {
        bool starts_item = tb_token_is_symbol(&self->previous, ',') || tb_token_is_word(&self->previous, "set");
        level inner = {1, current->copies, current->copies, self->after_set && starts_item};
        TB_PUSH(self->arena, &self->levels, inner);
    } else if ((tb_token_is_symbol(token, ')') || tb_token_is_symbol(token, ']')) && self->levels.count > 1) {
        self->columns = current->may_list_columns ? current->items : 1;
        self->levels.count--;
    } else if (tb_token_is_symbol(token, ',')) {
        current->items++;
        current->copies = current->outer_copies;
    } else if (tb_token_is_symbol(token, '=')) {
        current->copies *= columns;
    }
    self->previous = *token;
    return self->levels.items[self->levels.count - 1].copies;
}

tb_pg_measures tb_pg_measure(tb_arena *arena, tb_str sql)
{
    tb_lexer lexer = {.dialect = &tb_postgres_dialect, .sql = sql};
    copy_counter counter = {.arena = arena, .columns = 1};
    TB_PUSH(arena, &counter.levels, (level){1, 1, 1, false});
    size_t tokens = 0, repeated_bytes = 0;
    tb_token token = tb_lexer_next(&lexer);
    for (; token.kind != TB_TOKEN_END && token.kind != TB_TOKEN_INVALID; token = tb_lexer_next(&lexer)) {
        tokens++;
        if (tokens > MAX_TOKENS)
            return (tb_pg_measures){.excess = tb_format(arena, "a statement of more than %d tokens", MAX_TOKENS).data};
        repeated_bytes += (count_copies(&counter, &token) - 1) * (TREE_BYTES_PER_TOKEN + token.text.len);
        if (repeated_bytes > MAX_REPEATED_BYTES)
            return (tb_pg_measures){.excess = "so large an assignment to several columns at once"};
    }
    size_t tree = sql.len + tokens * TREE_BYTES_PER_TOKEN + repeated_bytes;
    return (tb_pg_measures){.unclosed = token.kind == TB_TOKEN_INVALID, .memory = tree * COPIES_OF_A_TREE};
}
