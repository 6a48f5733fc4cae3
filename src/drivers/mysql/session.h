/* Keeps what one call leaves in a session from the next. */
#pragma once

#include "drivers/mysql/link.h"

/* A variable, a temporary table, a lock or a setting, say. */
bool tb_mysql_may_leave_state(const tb_mysql_link *link, const tb_statement *statement);

/* Whether the text asks about earlier statements, as LAST_INSERT_ID() does. Every statement leaves that much. */
bool tb_mysql_reads_history(const tb_mysql_link *link, tb_str sql);

/* Gives the session the state of a new login, but for its role and its database. Its prepared statements go, and what
 * was learnt of its grammar. A link on which this fails is broken. */
bool tb_mysql_reset_session(tb_mysql_link *link, tb_error *err);
