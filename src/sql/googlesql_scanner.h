/* What the parts of the GoogleSQL scanner share; others include "sql/googlesql.h".
 * A stretch of text is a pair of pointers into one array of tokens, which is padded so that a look at a
 * token's neighbours needs no check. A function that gives a token gives the first one that it did not take. */
#pragma once

#include "base/map.h"
#include "sql/googlesql.h"

enum { GS_SHOWN_TOKEN_BYTES = 40 };

typedef enum {
    GS_EDGE,    /* the padding */
    GS_KEYWORD, /* reserved */
    GS_WORD,    /* a name, or a keyword that is not reserved */
    GS_NAME,    /* quoted, or part of a path: never a keyword */
    GS_NUMBER,
    GS_VALUE,           /* a string or a parameter */
    GS_SYSTEM_VARIABLE, /* the text is its name */
    GS_OPEN,            /* also the "<" of a type */
    GS_CLOSE,
    GS_PIPE,
    GS_SYMBOL, /* also the FROM of EXTRACT and of IS DISTINCT FROM */
} gs_kind;

typedef struct {
    tb_str text;         /* a quoted name is decoded */
    uint32_t span;       /* from an opening bracket to its partner */
    uint32_t start, end; /* offsets of a name in the text */
    uint8_t kind;
    bool spaced, quoted;
} gs_token;

typedef struct {
    tb_arena *arena;
    tb_str sql;
    tb_googlesql_findings *findings;
    const gs_token *first, *end;
    bool is_script;             /* it has more than one statement */
    bool *is_referenced;        /* by the index of a token: whether a reference starts there */
    const bool *names_cte;      /* the same: whether it is a CTE's name. NULL unless the text is Spanner's */
    const gs_token *unreadable; /* the first token that made no sense */
} gs_scanner;

/* The table aliases of one query block. */
typedef struct gs_scope {
    const struct gs_scope *outer; /* of the query in which this one is an expression */
    TB_VEC(struct gs_alias *) aliases;
    tb_map by_name;
    size_t hidden; /* so many of the first aliases are out of sight */
} gs_scope;

typedef struct {
    tb_str text; /* its parts, joined by dots */
    const gs_token *start, *end;
} gs_path;

/* googlesql_tokens.c */

bool tb_gs_tokenize(gs_scanner *scanner, tb_str sql, tb_error *err);
bool tb_gs_is(const gs_token *token, const char *word); /* `word` is in upper case */
bool tb_gs_is_any(const gs_token *token, const char *const *words);
bool tb_gs_ends_operand(const gs_token *token);

static inline bool gs_is_symbol(const gs_token *token, char symbol)
{
    return token->kind >= GS_OPEN && token->text.len == 1 && token->text.data[0] == symbol;
}

static inline bool gs_is_name(const gs_token *token)
{
    return token->kind == GS_WORD || token->kind == GS_NAME;
}

/* A quoted name with a dot in it, which stands alone. */
static inline bool gs_is_dotted(const gs_token *token)
{
    return token->quoted && tb_str_contains(token->text, ".") && !gs_is_symbol(token - 1, '.') &&
           !gs_is_symbol(token + 1, '.');
}

/* Steps over a token, or over a pair of brackets. */
static inline const gs_token *gs_after(const gs_token *token)
{
    return token + token->span + 1;
}

static inline void gs_give_up(gs_scanner *scanner, const gs_token *token)
{
    if (!scanner->unreadable)
        scanner->unreadable = token;
}

/* googlesql_ctes.c */

const bool *tb_gs_find_cte_names(const gs_scanner *scanner);

/* googlesql_names.c */

gs_path tb_gs_table_path(gs_scanner *scanner, const gs_token *start); /* it may have dashes */
gs_path tb_gs_plain_path(gs_scanner *scanner, const gs_token *start);
bool tb_gs_starts_path(const gs_token *token); /* of more than one part */
bool tb_gs_is_temporary(gs_path path);
void tb_gs_note_table(gs_scanner *scanner, gs_path path);
void tb_gs_note_routine(gs_scanner *scanner, gs_path path);
void tb_gs_note_call(gs_scanner *scanner, gs_path path);

void tb_gs_add_alias(gs_scanner *scanner, gs_scope *scope, tb_str name);
void tb_gs_add_implicit_alias(gs_scanner *scanner, gs_scope *scope, gs_path path);
void tb_gs_forget_alias(gs_scanner *scanner, gs_scope *scope, tb_str name);
void tb_gs_keep_aliases(gs_scanner *scanner, gs_scope *scope, size_t count);

/* A path in a FROM clause: a table, unless an alias in sight makes it an array column. */
void tb_gs_note_from_item(gs_scanner *scanner, const gs_scope *scope, gs_path path);

/* googlesql_query.c. A scope may be NULL where it is const. */

/* A query, or any other run of clauses and expressions. */
void tb_gs_scan(gs_scanner *scanner, const gs_token *start, const gs_token *end, const gs_scope *outer);

/* What follows FROM, up to the end of that clause. Its aliases go into `scope`. */
const gs_token *tb_gs_scan_from(gs_scanner *scanner, const gs_token *start, const gs_token *end, gs_scope *scope);

/* An optional [AS] name, which goes into `scope`. */
const gs_token *tb_gs_take_alias(gs_scanner *scanner, const gs_token *token, gs_scope *scope);

/* googlesql_statement.c */

void tb_gs_scan_statement(gs_scanner *scanner, const gs_token *start, const gs_token *end);

/* The first `word` outside any CASE expression, or `end`. */
const gs_token *tb_gs_find_outside_case(const gs_token *token, const gs_token *end, const char *word);
