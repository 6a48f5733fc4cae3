/* The expressions and value trees of REST tools; docs/rest-tools.md describes the language. They are compiled once,
 * into the decoder's arena, and evaluated on any number of threads. A tree builds values, so no argument can add
 * structure. */
#pragma once

#include "config/decode.h"

typedef struct tb_expr tb_expr;

/* The names that are bound, innermost first. A compiler looks only at the names. */
typedef struct tb_scope {
    const char *name;
    tb_value value;
    const struct tb_scope *outer;
} tb_scope;

const tb_scope *tb_scope_bind(tb_arena *arena, const tb_scope *outer, const char *name, tb_value value);

typedef struct {
    tb_arena *arena; /* receives the results, which may also borrow from the scope and the expression */
    tb_error *err;
    const tb_stop *stop; /* may be NULL */
    void *host;          /* for a source's own functions */
    size_t work;         /* private */
} tb_evaluation;

enum { TB_MAX_ARGUMENTS = 16 };

/* `run` sees TB_MAX_ARGUMENTS arguments, of which those that were not given are null. `out` comes in as null. */
typedef struct {
    const char *name;
    size_t least, most;
    bool (*run)(tb_evaluation *evaluation, const tb_value *args, tb_value *out);
} tb_expr_function;

/* A use of args.NAME, for a check once the tool's parameters are known. */
typedef TB_VEC(tb_str) tb_argument_uses;

typedef struct {
    tb_decoder *decoder;
    const tb_scope *scope;
    const tb_expr_function *functions; /* beyond the built-in ones; ends with a row without a name. May be NULL */
    tb_argument_uses *argument_uses;   /* may be NULL */
    bool braces_are_text;              /* in a tree of prose */
} tb_expr_compiler;

/* Each gives NULL after it has reported a fault. */
const tb_expr *tb_expr_compile_tree(const tb_expr_compiler *compiler, const tb_node *node);
const tb_expr *tb_expr_compile(const tb_expr_compiler *compiler, const tb_node *node); /* the "=" may be left out */
const tb_expr *tb_expr_compile_path(const tb_expr_compiler *compiler, const tb_node *node);
const tb_expr *tb_expr_compile_loop(const tb_expr_compiler *compiler, const tb_node *node, const char **name);

/* Failures are TB_ERR_TOOL, unless a function says otherwise. */
bool tb_expr_evaluate(tb_evaluation *evaluation, const tb_expr *expr, const tb_scope *scope, tb_value *out);

/* What a loop goes through: a list's items, a map's entries as {key, value}, and nothing for null. */
bool tb_expr_items(tb_evaluation *evaluation, const tb_value *value, tb_value *list);

/* False for null, false, 0, and an empty text, list or map. */
bool tb_expr_is_true(const tb_value *value);

/* A text as it is, nothing for null, and any other value as JSON. It ends in a NUL. */
tb_str tb_expr_text(tb_arena *arena, const tb_value *value);

/* Adds a member, or replaces the one of that key. */
void tb_expr_put(tb_arena *arena, tb_value *map, tb_str key, tb_value value);
