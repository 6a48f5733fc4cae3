/* A tool as data: a list of steps that send requests and shape the replies. docs/rest-tools.md describes the format.
 * This is its compiled form, which lives in the catalog's arena. */
#pragma once

#include "engine/rest_verbs.h"

typedef enum {
    TB_STEP_GET,
    TB_STEP_POST,
    TB_STEP_PUT,
    TB_STEP_PATCH,
    TB_STEP_DELETE,
    TB_STEP_SET,
    TB_STEP_FAIL,
    TB_STEP_REFUSE,
    TB_STEP_RESULT,
    TB_STEP_ITEMS,
    TB_STEP_GROUP,
} tb_step_action;

typedef enum { TB_READ_JSON, TB_READ_TEXT } tb_reply_form;

/* Each expression is NULL where it was not written. */
typedef struct {
    const tb_expr *items, *next, *limit;
    const tb_expr *give;        /* of each `item`, straight into the result */
    const tb_expr *unreachable; /* the locations or resources that a page says it leaves out */
    const char *parameter;
    const char *size; /* the parameter that asks a page for no more than `limit` still allows; may be NULL */
    bool in_body;
} tb_paging;

typedef struct {
    const tb_expr *until, *delay, *max_delay, *multiplier, *tries;
} tb_polling;

typedef struct {
    const tb_expr *service, *region, *path, *query, *headers;
    const tb_expr *body, *form, *text; /* at most one */
    const tb_expr *operation;          /* the path at which the reply, a long-running operation, is awaited */
    const tb_paging *paging;
    const tb_polling *polling;
    unsigned reply_form;
    tb_names tolerated; /* statuses, or "any" */
    tb_duration timeout;
    bool writes;
    bool is_last_write; /* nothing after it can write, nor can it run twice */
    const char *shown;  /* to a person who confirms it: the path as it is written, so without any value */
} tb_step_request;

typedef struct {
    const char *name;
    const tb_expr *value;
} tb_step_binding;

typedef struct tb_step tb_step;
typedef TB_VEC(tb_step) tb_steps;

struct tb_step {
    tb_step_action action;
    const tb_expr *condition;
    const char *as; /* the name of what it gives, or NULL */

    tb_step_request *request;
    TB_VEC(tb_step_binding) bindings;
    const tb_expr *value; /* the message, the result or the items; of a group, what each turn collects */

    tb_steps steps;
    const char *loop_name;
    const tb_expr *loop_list;
};

typedef struct {
    tb_steps steps;
    bool writes;
    tb_argument_uses argument_uses;
} tb_program;

/* The names that a tool's expressions start with, other than `args`. */
const tb_scope *tb_steps_outer_names(tb_arena *arena);

/* `service` is the default of each request's. It and `functions` may be NULL. */
bool tb_steps_compile(tb_decoder *decoder, const tb_node *steps, const tb_node *service,
                      const tb_expr_function *functions, tb_program *program);

/* Writes call->result. */
bool tb_steps_run(const tb_program *program, const tb_scope *scope, void *connection, tb_call *call, tb_error *err);
