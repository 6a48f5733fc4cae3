/* From a statement's text to what it does, through PostgreSQL's own parser. No I/O; all lives in the given arena. */
#pragma once

#include "base/reservation.h"
#include "drivers/postgres/statement.h"

/* `sql` ends in a NUL. What does not parse is TB_STATEMENT_OTHER. This fails only if the parser cannot be loaded, or
 * if `reservation`, which may be NULL, cannot be raised. It needs a worker's 8 MiB of stack. */
bool tb_pg_analyze(tb_arena *arena, tb_str sql, tb_reservation *reservation, tb_pg_statement *statement, tb_error *err);
