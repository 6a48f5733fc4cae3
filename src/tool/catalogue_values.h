/* What a catalogue query is told of its tool's policy, as JSON text or NULL. Names are spelt as they are stored. */
#pragma once

#include "engine/policy.h"
#include "tool/tool.h"

/* An array of the entries of allowedTables. */
tb_value tb_allowed_tables_value(tb_arena *arena, const tb_policy *policy);

/* The same as an array or NULL, for an engine that cannot read JSON. */
tb_value tb_allowed_tables_array(tb_arena *arena, const tb_tool *tool);

/* An object of arrays:
 *   filtered   the entries of rowFilters; absent if there are none, and any table may then be shown
 *   named      the entries that admit a view
 *   hidden     "schema.table.column" in lower case, with * for any schema or table
 *   columns    the last part of each of those */
tb_value tb_table_rules_value(tb_arena *arena, const tb_policy *policy);
