/* What the catalogue says of tables and of the role. */
#pragma once

#include "drivers/postgres/facts.h"
#include "engine/sql_verbs.h"

/* No I/O: gives each table what it wants, as far as the inquiry knows. */
void tb_pg_fill_in_tables(const tb_sql_call *sql, tb_pg_inquiry *inquiry, tb_statement *statement);

/* Verbs for the checks at the start. */
bool tb_pg_find(tb_sql_call *sql, tb_table_search *search, tb_error *err);
const char *tb_pg_excess_rights(tb_sql_call *sql, tb_error *err);
bool tb_pg_find_open_tables(tb_sql_call *sql, tb_open_tables *tables, tb_error *err);
