/* Finds a statement's placeholders for a driver of TB_PLACEHOLDERS_LITERAL, which writes a literal or a mark of its own
 * for each. An array that is the whole list of an IN becomes one for each item, and one among other members of such a
 * list is an error: as one text it would equal nothing, and NOT IN would hold for every row. No I/O. */
#pragma once

#include "engine/engine.h"
#include "sql/lexer.h"

/* Every dialect has ?, and ?N from a rewrite. A placeholder always starts with a TB_TOKEN_VARIABLE: the rewrite relies
 * on that, to keep a model from naming a session parameter. */
typedef struct {
    const tb_sql_dialect *dialect;
    bool has_at_names;      /* @name and @p1, where any other is a variable */
    const char *empty_list; /* between the parentheses of IN */

    /* `written` is the placeholder as the text has it; absent for an item of a list. */
    void (*write)(void *context, tb_buf *out, const tb_value *value, tb_str written);

    bool has_arrays; /* an array is written as one of the engine's, whose type the engine checks */
} tb_binder;

enum { TB_MAX_BOUND_BYTES = 128 << 20 };

/* Gives the query's comment and text. Without parameters, marks stay as they are. The error is a TB_ERR_TOOL. */
bool tb_bind(tb_arena *arena, const tb_binder *binder, void *context, const tb_query *query, tb_str *text,
             tb_error *err);

/* For a query that is `check_only`: whether it takes as many values as it has parameters. */
bool tb_check_placeholders(const tb_binder *binder, const tb_query *query, tb_error *err);

/* The position, from 1, of the parameter that :1, @name or @p1 stands for. 0 for any other variable. */
size_t tb_position_of_variable(tb_params params, tb_str variable);

/* Without those at its end. */
tb_str tb_without_semicolons(const tb_sql_dialect *dialect, tb_str sql);
