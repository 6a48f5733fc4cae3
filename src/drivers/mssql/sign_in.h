/* Reaches SQL Server and logs in. This much is ours, because FreeTDS can verify a certificate only by its own
 * configuration file, cannot be stopped while it connects, and would follow a redirect past our TLS. */
#pragma once

#include "drivers/mssql/config.h"
#include "drivers/mssql/greeting.h"

/* NULL on failure. `welcome` gets the server's answer to the login, in `arena`. */
tb_link *tb_mssql_sign_in(const tb_mssql_config *config, tb_arena *arena, tb_deadline deadline, tb_str *welcome,
                          tb_error *err);

/* One message of at most 64 KiB each. What is received lives in the error's arena. */
bool tb_tds_send(tb_link *link, tb_tds_type type, tb_str message, tb_deadline deadline, tb_error *err);
bool tb_tds_receive(tb_link *link, tb_str *message, tb_deadline deadline, tb_error *err);
