/* What an execute-sql tool tells a model of its arguments: the guards, the dialect and the caps. */
#pragma once

#include "tool/tool.h"

const char *tb_describe_sql_argument(const tb_tool *tool, tb_arena *arena);
const char *tb_describe_dry_run_argument(const tb_tool *tool);

/* For any tool, while its catalog loads and once its source has connected; it blocks. The dialect then has the server's
 * version, if that tells it. */
void tb_describe_server_version(tb_tool *tool, tb_arena *arena);
