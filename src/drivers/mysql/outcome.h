/* What a statement that did not succeed has left of its changes. */
#pragma once

#include "drivers/mysql/link.h"
#include "engine/result.h"

/* Right after the server's error, `link->last_error`, was the whole answer to `sql` outside a transaction. */
tb_commit tb_mysql_outcome_of_error(const tb_mysql_link *link, tb_str sql, bool was_stopped);

/* Whether the text is nothing but BEGIN or START TRANSACTION. */
bool tb_mysql_only_begins(const tb_mysql_link *link, tb_str sql);

/* Ends the open transaction. The outcome is unknown if it wrote to a table that cannot roll back, or the server cannot
 * be asked. */
tb_commit tb_mysql_roll_back(tb_mysql_link *link);
bool tb_mysql_commit(tb_mysql_link *link, tb_result *result, tb_error *err);
