#include "drivers/mysql/link.h"

#include "engine/engine.h"
#include "net/stream.h"
#include "os/socket.h"

#include <errmsg.h>
#include <errno.h>
#include <mysqld_error.h>
#include <stdlib.h>

static void close_statement(void *statement)
{
    mysql_stmt_close(statement);
}

tb_mysql_link *tb_mysql_open(const tb_mysql_config *config, const tb_stop *stop, tb_error *err)
{
    tb_mysql_login login;
    if (!tb_mysql_log_in(config, stop, &login, err))
        return NULL;
    int socket = tb_socket_duplicate((int)mysql_get_socket(login.mysql));
    if (socket < 0) {
        tb_error_set(err, TB_ERR_TOOL, "unable to keep the connection: %s", tb_errno_text(errno));
        tb_mysql_log_out(&login);
        return NULL;
    }
    tb_mysql_link *link = tb_must(calloc(1, sizeof *link));
    link->config = config;
    link->login = login;
    link->mysql = login.mysql;
    link->socket = socket;
    link->statements.release = close_statement;
    return link;
}

void tb_mysql_close(tb_mysql_link *link)
{
    tb_socket_close(link->socket);  /* so that a relay sees the library's close */
    tb_mysql_log_out(&link->login); /* so that closing the statements sends nothing */
    tb_statement_cache_clear(&link->statements);
    tb_arena_release(&link->grammar_arena);
    tb_arena_release(&link->catalog.arena);
    free(link);
}

bool tb_mysql_is_usable(tb_mysql_link *link)
{
    return !link->broken && tb_socket_is_quiet(link->socket);
}

void tb_mysql_resume(const tb_mysql_link *link)
{
    if (link->login.has_tls)
        tb_tls_forget_errors();
}

void tb_mysql_sever(tb_mysql_link *link)
{
    link->broken = true;
    tb_socket_sever(link->socket);
}

unsigned tb_mysql_status(const tb_mysql_link *link)
{
    unsigned status = 0;
    mariadb_get_infov(link->mysql, MARIADB_CONNECTION_SERVER_STATUS, &status);
    return status;
}

bool tb_mysql_is_client_error(unsigned code)
{
    return !code || (code >= CR_MIN_ERROR && code <= CR_MAX_ERROR);
}

bool tb_mysql_fail(tb_mysql_link *link, MYSQL_STMT *statement, tb_error *err)
{
    if (statement && !mysql_stmt_errno(statement)) /* a failed fetch leaves its error on the connection */
        statement = NULL;
    unsigned code = statement ? mysql_stmt_errno(statement) : mysql_errno(link->mysql);
    bool is_read_only = code == ER_OPTION_PREVENTS_STATEMENT || code == ER_READ_ONLY_MODE ||
                        code == ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION;
    link->last_error = code;
    if (tb_mysql_is_client_error(code) || (is_read_only && link->config->reject_read_only))
        link->broken = true;
    return tb_fail(err, TB_ERR_TOOL, TB_QUERY_FAILED "Error %u (%s): %s", code,
                   statement ? mysql_stmt_sqlstate(statement) : mysql_sqlstate(link->mysql),
                   statement ? mysql_stmt_error(statement) : mysql_error(link->mysql));
}

bool tb_mysql_ask(tb_mysql_link *link, tb_arena *arena, const char *sql, tb_str *cells, size_t count, tb_error *err)
{
    if (mysql_query(link->mysql, sql) != 0)
        return tb_mysql_fail(link, NULL, err);
    MYSQL_RES *rows = mysql_store_result(link->mysql);
    if (!rows && mysql_field_count(link->mysql))
        return tb_mysql_fail(link, NULL, err);
    MYSQL_ROW row = rows ? mysql_fetch_row(rows) : NULL;
    for (size_t i = 0; i < count; i++)
        cells[i] = tb_str_of(row && i < mysql_num_fields(rows) ? tb_text_copy(arena, row[i]) : NULL);
    mysql_free_result(rows);
    return true;
}

bool tb_mysql_exec(tb_mysql_link *link, const char *sql, tb_error *err)
{
    return tb_mysql_ask(link, NULL, sql, NULL, 0, err);
}

MYSQL_RES *tb_mysql_select(tb_mysql_link *link, const char *sql, tb_error *err)
{
    MYSQL_RES *rows = NULL;
    if (mysql_query(link->mysql, sql) == 0)
        rows = mysql_store_result(link->mysql);
    if (!rows)
        tb_mysql_fail(link, NULL, err);
    return rows;
}

bool tb_mysql_ask_all(tb_mysql_link *link, tb_arena *arena, tb_str sql, tb_names *cells, tb_error *err)
{
    MYSQL_RES *rows = tb_mysql_select(link, sql.data, err);
    if (!rows)
        return false;
    for (MYSQL_ROW row; (row = mysql_fetch_row(rows));)
        for (unsigned i = 0; i < mysql_num_fields(rows); i++)
            TB_PUSH(arena, cells, row[i] ? tb_text_copy(arena, row[i]) : "");
    mysql_free_result(rows);
    return true;
}

const char *tb_mysql_literal(tb_mysql_link *link, tb_arena *arena, tb_str text)
{
    char *escaped = tb_alloc(arena, text.len * 2 + 1);
    mysql_real_escape_string(link->mysql, escaped, text.data ? text.data : "", text.len);
    return tb_format(arena, "'%s'", escaped).data;
}
