/* Go's text/template, compiled once and rendered on any number of threads. A template lives in the arena
 * that it was compiled into, and keeps its own copy of the text. No message quotes a value. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/value.h"

typedef struct tb_template tb_template;

/* The use decides which functions join Go's own, and how an action's value is printed. */
typedef enum {
    TB_TEMPLATE_STATEMENT, /* `array`; values go in raw */
    TB_TEMPLATE_PROMPT,    /* `array`; an absent value prints nothing, where the other uses fail */
    TB_TEMPLATE_JSON,      /* `json`; a value can neither end a string of the template nor add structure */
    TB_TEMPLATE_BODY,      /* `json`; as TB_TEMPLATE_JSON if the text opens like JSON, and otherwise raw */
    TB_TEMPLATE_PATH,      /* `pathEscape`, `queryEscape`; a value is escaped unless one of them did that */
    TB_TEMPLATE_FORM,      /* as TB_TEMPLATE_BODY, but what that leaves raw is escaped, unless `urlquery` did that */
} tb_template_use;

/* Under TB_TEMPLATE_JSON a value's dollar signs are written so, to tell them from the template's operators. */
#define TB_TEMPLATE_VALUE_DOLLAR "\\u0024"

/* NULL after a syntax error, a TB_ERR_CONFIG that names the line within `text`. */
const tb_template *tb_template_compile(tb_arena *arena, tb_str text, tb_template_use use, tb_error *err);

/* What a template without actions always renders, ended by a NUL. Absent for any other. */
tb_str tb_template_plain_text(const tb_template *template);

/* Appends to `out`. `data` is an object, in which null counts as absent; NULL is an empty one. Failures are
 * TB_ERR_TOOL, and include output past the ceiling of `out` and too much work. */
bool tb_template_render(const tb_template *template, const tb_value *data, tb_buf *out, tb_error *err);

/* The same, for a person or a log: `mask` stands for each value that is printed from one of the `private_keys` of
 * `data`, or computed from one. All else is as tb_template_render gives it. */
bool tb_template_render_masked(const tb_template *template, const tb_value *data, tb_names private_keys,
                               const char *mask, tb_buf *out, tb_error *err);
