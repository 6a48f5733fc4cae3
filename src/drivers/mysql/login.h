/* Reaches the server and logs in, through the source's hooks if it has any. Whatever `tls` demands is checked before
 * the password or a proof of it is sent, in the same way on every version of Connector/C. */
#pragma once

#include "drivers/mysql/options.h"

#include <mysql.h>

/* Where a session is, so that a kill reaches the same server of a name that has several. */
typedef struct {
    char address[64]; /* empty if it was not ours to choose */
    unsigned long id;
} tb_mysql_session_id;

typedef struct {
    MYSQL *mysql;
    tb_mysql_session_id session;
    bool has_tls;           /* the library's own */
    struct tb_relay *relay; /* to the link that a hook has dialled, or NULL */
} tb_mysql_login;

bool tb_mysql_log_in(const tb_mysql_config *config, const tb_stop *stop, tb_mysql_login *login, tb_error *err);
void tb_mysql_log_out(tb_mysql_login *login);

/* Any thread. It goes over a connection of its own, and may block for seconds. */
void tb_mysql_kill_query(const tb_mysql_config *config, const tb_mysql_session_id *session);
