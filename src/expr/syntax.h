/* The compiled form of an expression. Private to src/expr. */
#pragma once

#include "expr/expr.h"

typedef enum {
    TB_EXPR_CONSTANT,
    TB_EXPR_NAME,
    TB_EXPR_CALL,   /* operators too */
    TB_EXPR_AND,    /* left, right */
    TB_EXPR_OR,     /* left, right */
    TB_EXPR_CHOICE, /* condition, then, else */
    TB_EXPR_LET,    /* the value of `name`, the body */
    TB_EXPR_LOOP,   /* the values of `name`, the body, and for a map the key */
    TB_EXPR_LIST,
    TB_EXPR_MAP,  /* a key and a value in turn; without a key, the value's members are merged in */
    TB_EXPR_TEXT, /* pieces to join */
} tb_expr_kind;

struct tb_expr {
    tb_expr_kind kind;
    tb_value constant;
    const char *name;
    const tb_expr_function *function;
    bool keeps_nulls; /* a list or a map otherwise leaves out what evaluates to null */
    size_t depth;     /* the levels below it */
    TB_VEC(const tb_expr *) parts;
};

tb_expr *tb_expr_new(tb_arena *arena, tb_expr_kind kind);
const tb_expr *tb_expr_constant(tb_arena *arena, tb_value value);
void tb_expr_add(tb_arena *arena, tb_expr *expr, const tb_expr *part); /* `part` may be NULL */

/* The source's own, or a built-in one. NULL if there is none. */
const tb_expr_function *tb_expr_find_function(const tb_expr_compiler *compiler, const char *name);

/* Code has to be a scalar without a ${VARIABLE}: what the environment supplies is data, and may be a secret that no
 * message can quote. */
bool tb_expr_check_code(const tb_expr_compiler *compiler, const tb_node *node);

/* For these two, `rest` is a part of the node's text. The first reports that `what` should come there, and gives NULL.
 * The second takes one expression off its front. */
const tb_expr *tb_expr_expected(const tb_expr_compiler *compiler, const tb_node *node, tb_str rest, const char *what);
const tb_expr *tb_expr_compile_front(const tb_expr_compiler *compiler, const tb_node *node, tb_str *rest);

/* A scalar with {expressions} in it. */
const tb_expr *tb_expr_compile_text(const tb_expr_compiler *compiler, const tb_node *node);

/* Each ends with a row without a name. The operators have names that no expression can call. */
extern const tb_expr_function tb_operator_functions[], tb_text_functions[], tb_collection_functions[],
    tb_message_functions[];

static inline bool tb_expr_fail_type(tb_evaluation *evaluation, const char *what, const tb_value *value)
{
    return tb_fail(evaluation->err, TB_ERR_TOOL, "%s cannot take %s", what, tb_value_noun(value));
}

/* Numbers by value and texts by their bytes. False for any other pair. */
bool tb_expr_compare(const tb_value *a, const tb_value *b, int *order);
