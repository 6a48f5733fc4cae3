/* The part of `toolbox init`'s file that follows from the database's tables. */
#pragma once

#include "cli/starter.h"
#include "schema/reader.h"

/* Sets the starter's `table_rules` and `tool_fields`, and adds to `summary` what a person should know of them.
 * `tenant_column` may be NULL. */
bool tb_write_init_rules(const tb_source *source, tb_schema_tables tables, const char *tenant_column,
                         tb_starter *starter, tb_buf *summary, tb_error *err);
