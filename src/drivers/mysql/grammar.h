/* Finds out how a session reads SQL, so that the guards read it the same way. */
#pragma once

#include "drivers/mysql/link.h"

/* Fills in the link's `grammar`, `schemas` and `unreadable`. It asks the server only while `knows_grammar` is false. */
bool tb_mysql_learn_grammar(tb_mysql_link *link, tb_error *err);

/* What has been learnt, or else as much as is known without asking. That is not enough for a guard. */
tb_sql_grammar tb_mysql_grammar(const tb_mysql_link *link);
