/* The tool types that have a file of their own. */
#pragma once

#include "tool/tool.h"

extern const tb_tool_type tb_neo4j_schema_tool, tb_arcadedb_sql_tool;
