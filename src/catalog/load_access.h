/* What depends on who will call a tool: its clients, their tokens, and the webhook that approves their writes. */
#pragma once

#include "catalog/loader.h"

/* For a tool that has been prepared. */
void tb_load_tool_access(tb_loader *loader, tb_decoder *decoder, const tb_declared *declared, tb_tool *tool);
