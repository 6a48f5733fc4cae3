/* The tool types that run steps: `http-steps`, whose steps an operator writes, and those that a document in
 * prebuilt/types defines, whose steps no configuration can change. */
#pragma once

#include "tool/tool.h"

extern const tb_tool_type tb_http_steps_tool;

/* A type in the decoder's arena, or NULL after a fault. `engine` is that of the document's first source. */
const tb_tool_type *tb_steps_tool_type(tb_decoder *decoder, const tb_node *document, const tb_engine *engine);
