/* A template's text as tokens, for parse.c. Tokens borrow the text. */
#pragma once

#include "base/error.h"
#include "base/value.h"

typedef enum {
    TB_TPL_TEXT, /* trimmed as the neighbouring actions ask */
    TB_TPL_OPEN,
    TB_TPL_CLOSE,
    TB_TPL_FIELD,    /* .name; the text lacks the dot */
    TB_TPL_VARIABLE, /* $ or $name */
    TB_TPL_WORD,
    TB_TPL_CONSTANT,
    TB_TPL_MARK, /* . | ( ) , = := */
    TB_TPL_END,
} tb_tpl_token_kind;

typedef struct {
    tb_tpl_token_kind kind;
    bool after_space;
    tb_str text;
    tb_value constant;
} tb_tpl_token;

typedef TB_VEC(tb_tpl_token) tb_tpl_tokens;

/* The last token is a TB_TPL_END. After a failure it stands where the fault is. */
bool tb_tpl_lex(tb_arena *arena, tb_str text, tb_tpl_tokens *tokens, tb_error *err);
