/* The two tool types of every engine that has a tb_schema_reader. A driver lists both with one row:
 *     .tool_types = (const tb_tool_type *const[]){&sql_tool, TB_SCHEMA_TOOLS("sqlite", source_types), NULL} */
#pragma once

#include "schema/reader.h"
#include "tool/tool.h"

bool tb_describe_schema_tool_prepare(tb_tool *tool, tb_arena *arena, tb_error *err);
bool tb_describe_schema_tool_run(const tb_tool *tool, void *connection, tb_call *call, tb_error *err);
bool tb_search_schema_tool_prepare(tb_tool *tool, tb_arena *arena, tb_error *err);
bool tb_search_schema_tool_run(const tb_tool *tool, void *connection, tb_call *call, tb_error *err);

static inline bool tb_tool_describes_schema(const tb_tool *tool)
{
    return tool->type->run == tb_describe_schema_tool_run;
}

extern const char tb_describe_schema_description[], tb_search_schema_description[];

#define TB_SCHEMA_TOOL(type_name, sources, kind) \
    &(const tb_tool_type) \
    { \
        .name = (type_name), .source_types = (sources), .description = tb_##kind##_schema_description, \
        .only_reads = true, .prepare = tb_##kind##_schema_tool_prepare, .run = tb_##kind##_schema_tool_run \
    }

#define TB_SCHEMA_TOOLS(prefix, sources) \
    TB_SCHEMA_TOOL(prefix "-describe-schema", sources, describe), \
        TB_SCHEMA_TOOL(prefix "-search-schema", sources, search)
