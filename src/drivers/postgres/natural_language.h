/* `alloydb-ai-nl`: a fixed statement that hands a question to AlloyDB's extension, which writes and runs the SQL. */
#pragma once

#include "tool/tool.h"

extern const tb_tool_type tb_alloydb_question_tool;
