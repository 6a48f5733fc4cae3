/* A parsed statement in the terms of "sql/facts.h". No I/O. */
#pragma once

#include "drivers/postgres/statement.h"
#include "engine/sql_verbs.h"

/* The statement's `hint` is the parsed one, and each table's its tb_pg_table_use. */
tb_statement tb_pg_statement_facts(const tb_sql_call *sql, tb_str text, tb_pg_statement *parsed);

bool tb_pg_read_text(tb_arena *arena, tb_str text, tb_statement *statement, tb_error *err);
