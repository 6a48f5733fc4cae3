/* Which functions beyond the safe built-in ones a statement can reach, by a call, a field or an operator.
 * No I/O: what it needs from the catalogue, it asks of the inquiry, and the answer is incomplete while that has
 * unknown facts. */
#pragma once

#include "drivers/postgres/facts.h"
#include "drivers/postgres/statement.h"
#include "sql/facts.h"

/* Sets the statement's `functions` and `describes_tables`. The `hint` of one that is `in_doubt` is its operator's OID,
 * as text. */
void tb_pg_list_functions(tb_pg_inquiry *inquiry, const tb_pg_statement *parsed, tb_statement *statement);
