/* How arguments get into the text that a tool sends: through a template among its fields, or as single words. */
#pragma once

#include "template/template.h"
#include "tool/tool.h"

typedef struct {
    tb_str text; /* the field; absent counts as empty */

    const char *key;
    const tb_template *compiled;
    const char *fault; /* a syntax error, which fails only this tool's calls */
} tb_tool_template;

void tb_tool_template_compile(tb_tool *tool, tb_arena *arena, tb_tool_template *template, const char *key,
                              tb_template_use use);

/* The text is made in the call's arena. */
bool tb_tool_template_render(const tb_tool_template *template, const tb_call *call, tb_value data, tb_str *text,
                             tb_error *err);

/* A string as it is, and any other value as JSON. */
tb_str tb_value_as_word(tb_arena *arena, const tb_value *value);
