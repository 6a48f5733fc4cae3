/* One lexer for every SQL dialect: a dialect is a row of facts. It takes linear time, allocates nothing and
 * knows no keywords. Tokens borrow the text; white space and plain comments yield none. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *string_quotes;          /* each of these opens a string */
    const char *name_quotes;            /* and each of these a quoted name; "[" closes with "]" */
    const char *escaping_quotes;        /* inside these a backslash takes the next byte with it */
    const char *line_ends;              /* what ends a line comment */
    const char *variable_marks;         /* each of these starts a variable: "@" for @name */
    const char *const *string_prefixes; /* words that belong to a string which touches them */
    const char *const *other_spaces;    /* white space beyond ASCII's usual six; may be NULL */

    bool doubled_quotes; /* 'it''s' */
    bool triple_quotes;  /* '''text''', the only form that may span lines */
    bool dollar_quotes;  /* $tag$text$tag$ */
    bool e_strings;      /* E'\n', which goes on in another '...' after a line break */
    bool nested_comments;
    bool doubled_brackets;    /* [a]]b] */
    bool hash_comments;       /* # */
    bool slash_comments;      /* two slashes */
    bool spaced_dashes;       /* -- starts a comment only before white space or a control character */
    bool spaced_hash;         /* # starts a comment only before a space or "!" */
    bool executable_comments; /* a comment that opens with "!", "M!", "T!" or "+" is a token */
    bool wide_names;          /* plain names may hold "$" and bytes beyond ASCII */
    bool digit_names;         /* 1st is a name */
    bool digit_fields;        /* t.1st ends in a name */
    bool dotted_variables;    /* @a.b is one variable */
    bool tcl_variables;       /* $a::b(c) is one variable */
    bool colon_numbers;       /* :1 is a variable, unless it touches a key as in {'a':1} */
    bool backslash_null;      /* \N, which comes as a word */
} tb_sql_dialect;

extern const tb_sql_dialect tb_googlesql_dialect, tb_sqlite_dialect, tb_postgres_dialect, tb_clickhouse_dialect;
extern const tb_sql_dialect tb_mysql_default_dialect;

/* As the session's sql_mode has ANSI_QUOTES and lacks NO_BACKSLASH_ESCAPES. */
tb_sql_dialect tb_mysql_dialect(bool ansi_quotes, bool backslash_escapes);

typedef enum {
    TB_TOKEN_END,
    TB_TOKEN_WORD, /* a keyword or a plain name */
    TB_TOKEN_QUOTED_NAME,
    TB_TOKEN_STRING,
    TB_TOKEN_NUMBER,
    TB_TOKEN_VARIABLE, /* ?, ?1, $1, :name, @name, @@name, as the dialect has them */
    TB_TOKEN_SYMBOL,   /* one byte: "<=" is two tokens */
    TB_TOKEN_EXECUTABLE_COMMENT,
    TB_TOKEN_INVALID, /* an unclosed string, name or comment, or a NUL byte; it takes the rest of the text */
} tb_token_kind;

typedef struct {
    tb_str text; /* as written, with prefix and quotes */
    tb_token_kind kind;
    bool spaced; /* white space or a comment comes before it */
} tb_token;

/* Set the first two members; the rest starts zeroed. */
typedef struct {
    const tb_sql_dialect *dialect;
    tb_str sql;
    size_t position;
    tb_token previous;
} tb_lexer;

tb_token tb_lexer_next(tb_lexer *lexer);

typedef TB_VEC(tb_token) tb_tokens;

/* All tokens, the last being TB_TOKEN_END. An invalid one is a TB_ERR_REFUSED that quotes no input. */
bool tb_sql_tokenize(tb_arena *arena, const tb_sql_dialect *dialect, tb_str sql, tb_tokens *tokens, tb_error *err);

/* What a word, a quoted name or a string without prefix spells: outer quotes dropped, doubled ones undone.
 * Backslash escapes differ by dialect and stay as they are. */
tb_str tb_token_unquote(tb_arena *arena, const tb_token *token);

static inline bool tb_token_is_symbol(const tb_token *token, char symbol)
{
    return token->kind == TB_TOKEN_SYMBOL && token->text.data[0] == symbol;
}

static inline bool tb_token_is_name(const tb_token *token)
{
    return token->kind == TB_TOKEN_WORD || token->kind == TB_TOKEN_QUOTED_NAME;
}

/* Both ignore case, and are false for a quoted name. `words` ends with NULL. */
bool tb_token_is_word(const tb_token *token, const char *word);
bool tb_token_is_any(const tb_token *token, const char *const *words);
