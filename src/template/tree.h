/* A compiled template, and what its parser, its renderer and its functions share. */
#pragma once

#include "template/template.h"

/* A value during rendering. Null is absent. */
typedef struct {
    tb_value value;
    tb_str origin; /* the field that it came from, for messages */
    bool is_own;   /* made of the template's own text alone, so a message may quote it */
    bool trusted;  /* that, or escaped for a URL already, so it is printed as it is */
    bool is_json;  /* what `json` wrote */
    enum { TB_TPL_PUBLIC, TB_TPL_PRIVATE, TB_TPL_PRIVATE_BY_KEY /* the data itself */ } privacy;
} tb_tpl_term;

typedef struct {
    tb_template_use use;
    const tb_tpl_term *args;
    size_t count;
    bool in_query; /* past the question mark of a URL */
    tb_tpl_term result;
    tb_buf *text; /* empty on entry; the result of a function that `gives_text` */
    tb_error *err;
} tb_tpl_call;

typedef struct {
    const char *name;
    bool (*run)(tb_tpl_call *call);
    size_t min_args, max_args;
    enum { TB_TPL_ALL_ARGS, TB_TPL_UNTIL_FALSE, TB_TPL_UNTIL_TRUE } evaluates;
    bool gives_text;
    unsigned only_for; /* a bit for each use; none means all */
} tb_tpl_function;

typedef struct tb_tpl_expr {
    enum {
        TB_TPL_EXPR_CONSTANT,
        TB_TPL_EXPR_DOT,
        TB_TPL_EXPR_LOAD,
        TB_TPL_EXPR_STORE,
        TB_TPL_EXPR_FIELD,
        TB_TPL_EXPR_CALL
    } kind;
    size_t height;
    tb_value constant;
    size_t slot; /* of a variable; $ has the first */
    tb_str field;
    const tb_tpl_function *function;
    TB_VEC(const struct tb_tpl_expr *) operands;
} tb_tpl_expr;

typedef struct tb_tpl_node {
    enum {
        TB_TPL_NODE_TEXT,
        TB_TPL_NODE_PRINT,
        TB_TPL_NODE_EVALUATE,
        TB_TPL_NODE_IF,
        TB_TPL_NODE_WITH,
        TB_TPL_NODE_RANGE,
        TB_TPL_NODE_TEMPLATE,
        TB_TPL_NODE_BREAK,
        TB_TPL_NODE_CONTINUE,
    } kind;
    tb_str text;
    const tb_tpl_expr *expr;
    size_t slots[2], slot_count; /* a range's variables: the item, or the key and the item */
    const struct tb_tpl_definition *callee;
    const struct tb_tpl_node *body, *otherwise, *next;
} tb_tpl_node;

typedef struct tb_tpl_definition {
    const tb_tpl_node *body;
    size_t slot_count; /* 0 until it is defined */
} tb_tpl_definition;

struct tb_template {
    tb_template_use use;
    tb_tpl_definition main;
    tb_str plain_text;
    bool opens_like_json;
};

const tb_tpl_function *tb_tpl_find_function(tb_str name, tb_template_use use);
bool tb_tpl_is_true(const tb_value *value);

/* Whether a term may be printed: an absent one only in a prompt. */
bool tb_tpl_check_present(const tb_tpl_term *term, tb_template_use use, tb_error *err);

/* JSON for a payload: under TB_TEMPLATE_JSON each dollar sign is escaped. */
void tb_tpl_add_json(tb_buf *out, const tb_value *value, tb_template_use use);
void tb_tpl_add_json_escaped(tb_buf *out, tb_str text, tb_template_use use);
void tb_tpl_add_path_segment(tb_buf *out, tb_str text);
