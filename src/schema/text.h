/* Tables as plain text for a model. Names are spelt so that a statement can use them as they stand. */
#pragma once

#include "base/buf.h"
#include "schema/reader.h"

/* In quotes if it needs them. */
void tb_schema_write_identifier(tb_buf *out, const tb_schema_reader *reader, tb_str name);

/* With its schema, unless a statement finds it without. The first has no quotes. */
tb_str tb_schema_path(tb_arena *arena, const tb_schema_table *table);
void tb_schema_write_name(tb_buf *out, const tb_schema_reader *reader, const tb_schema_table *table);

/* film (~1000 rows): film_id int PK, title text, language_id smallint -> language */
void tb_schema_write_line(tb_buf *out, const tb_schema_reader *reader, const tb_schema_table *table);

/* A line for the table, and an indented one for each column and index, with defaults and comments. */
void tb_schema_write_details(tb_buf *out, const tb_schema_reader *reader, const tb_schema_table *table);
