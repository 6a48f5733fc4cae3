#include "drivers/mysql/link.h"

#include "engine/engine.h"
#include "net/http_client.h"
#include "os/socket.h"

#include <errmsg.h>
#include <errno.h>
#include <mysqld_error.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { CONNECT_SECONDS = 10, KILL_SECONDS = 2, STOP_CHECK_MILLISECONDS = 20 };

/* Set while this thread logs in, when there is no session yet for another thread to kill or sever. */
static _Thread_local const tb_stop *login_stop;

/* The library's every wait for its socket. As poll does, it gives 0 when the time is up. */
static int wait_for_socket(my_socket socket, my_bool to_read, int milliseconds)
{
    struct pollfd watched = {.fd = socket, .events = to_read ? POLLIN : POLLOUT};
    int64_t due = milliseconds > 0 ? tb_now() + milliseconds * TB_MILLISECOND : INT64_MAX;
    do {
        int ready = tb_poll(&watched, 1, login_stop || milliseconds > 0 ? STOP_CHECK_MILLISECONDS : -1);
        if (ready > 0 || (ready < 0 && errno != EINTR))
            return ready;
    } while (!tb_stopped(login_stop) && tb_now() < due);
    errno = ETIMEDOUT;
    return 0;
}

static void set_up_library(void)
{
    mysql_library_init(0, NULL, NULL);
}

static void set_number(MYSQL *mysql, enum mysql_option option, unsigned number)
{
    mysql_options(mysql, option, &number);
}

static void set_flag(MYSQL *mysql, enum mysql_option option, bool flag)
{
    mysql_options(mysql, option, &(my_bool){(my_bool)flag});
}

static unsigned whole_seconds(tb_duration duration, unsigned fallback)
{
    int64_t seconds = (duration.nanoseconds + TB_SECOND - 1) / TB_SECOND;
    return seconds ? (unsigned)TB_MIN(seconds, INT32_MAX / 1000) : fallback;
}

static MYSQL *new_handle(const tb_mysql_config *config, unsigned connect_seconds)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up_library);

    MYSQL *mysql = tb_must(mysql_init(NULL));
    set_number(mysql, MYSQL_OPT_PROTOCOL, MYSQL_PROTOCOL_TCP); /* even to "localhost" */
    set_number(mysql, MYSQL_OPT_CONNECT_TIMEOUT, connect_seconds);
    set_number(mysql, MYSQL_OPT_LOCAL_INFILE, config->allow_all_files);
    set_flag(mysql, MYSQL_OPT_SSL_ENFORCE, config->tls != TB_TLS_OFF);
    set_flag(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, config->tls == TB_TLS_VERIFIED);
    mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_optionsv(mysql, MARIADB_OPT_IO_WAIT, wait_for_socket);

    char plugins[160];
    snprintf(plugins, sizeof plugins, "caching_sha2_password,sha256_password,client_ed25519%s%s%s",
             config->allow_native ? ",mysql_native_password" : "", config->allow_old ? ",mysql_old_password" : "",
             config->allow_cleartext ? ",mysql_clear_password" : "");
    mysql_optionsv(mysql, MARIADB_OPT_RESTRICTED_AUTH, plugins);
    return mysql;
}

/* Texts are never NULL here, or the library would look for them in the environment. */
static bool log_in(MYSQL *mysql, const tb_mysql_config *config, const char *database, unsigned long flags)
{
    return mysql_real_connect(mysql, config->host, config->user ? config->user : "",
                              config->user && config->password ? config->password : "",
                              database && *database ? database : NULL, config->port_number, NULL, flags) != NULL;
}

static bool start_session(MYSQL *mysql, const tb_mysql_config *config, tb_error *err)
{
    set_number(mysql, MYSQL_OPT_WRITE_TIMEOUT, whole_seconds(config->write_timeout, 0));
    mysql_optionsv(mysql, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", tb_user_agent());
    TB_EACH (attribute, config->attributes)
        mysql_optionsv(mysql, MYSQL_OPT_CONNECT_ATTR_ADD, attribute->name, attribute->value.data);
    TB_EACH (statement, config->preparations)
        mysql_options(mysql, MYSQL_INIT_COMMAND, *statement);
    if (config->compress)
        mysql_options(mysql, MYSQL_OPT_COMPRESS, NULL);
    unsigned long flags = CLIENT_MULTI_RESULTS | (config->multi_statements ? CLIENT_MULTI_STATEMENTS : 0) |
                          (config->found_rows ? CLIENT_FOUND_ROWS : 0);
    if (!log_in(mysql, config, config->database, flags))
        return tb_fail(err, TB_ERR_TOOL, "Error %u (%s): %s", mysql_errno(mysql), mysql_sqlstate(mysql),
                       mysql_error(mysql));
    /* Unless it verifies, the library does without TLS where the server offers none. */
    if (config->tls == TB_TLS_UNVERIFIED && !config->allow_plaintext && !mysql_get_ssl_cipher(mysql))
        return tb_fail(err, TB_ERR_TOOL, "TLS is required, but the server does not support it");
    if (config->variant->preference)
        mysql_query(mysql, config->variant->preference);
    return true;
}

static void close_statement(void *statement)
{
    mysql_stmt_close(statement);
}

tb_mysql_link *tb_mysql_open(const tb_mysql_config *config, const tb_stop *stop, tb_error *err)
{
    MYSQL *mysql = new_handle(config, whole_seconds(config->connect_timeout, CONNECT_SECONDS));
    login_stop = stop;
    bool started = start_session(mysql, config, err);
    login_stop = NULL;
    int socket = -1;
    if (started && (socket = tb_socket_duplicate((int)mysql_get_socket(mysql))) < 0)
        tb_error_set(err, TB_ERR_TOOL, "unable to keep the connection: %s", tb_errno_text(errno));
    if (socket < 0) {
        mysql_close(mysql);
        return NULL;
    }
    tb_mysql_link *link = tb_must(calloc(1, sizeof *link));
    link->config = config;
    link->mysql = mysql;
    link->id = mysql_thread_id(mysql);
    link->socket = socket;
    link->statements.release = close_statement;
    return link;
}

void tb_mysql_close(tb_mysql_link *link)
{
    mysql_close(link->mysql); /* first, so that closing the statements sends nothing */
    tb_statement_cache_clear(&link->statements);
    tb_socket_close(link->socket);
    tb_arena_release(&link->rules_arena);
    tb_arena_release(&link->catalog.arena);
    free(link);
}

bool tb_mysql_is_usable(tb_mysql_link *link)
{
    return !link->broken && tb_socket_is_quiet(link->socket);
}

void tb_mysql_kill_query(const tb_mysql_config *config, unsigned long id)
{
    char sql[48];
    snprintf(sql, sizeof sql, "KILL QUERY %lu", id);
    MYSQL *mysql = new_handle(config, KILL_SECONDS);
    set_number(mysql, MYSQL_OPT_READ_TIMEOUT, KILL_SECONDS);
    if (log_in(mysql, config, NULL, 0))
        mysql_query(mysql, sql);
    mysql_close(mysql);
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

bool tb_mysql_fail(tb_mysql_link *link, MYSQL_STMT *statement, tb_error *err)
{
    if (statement && !mysql_stmt_errno(statement)) /* a failed fetch leaves its error on the connection */
        statement = NULL;
    unsigned code = statement ? mysql_stmt_errno(statement) : mysql_errno(link->mysql);
    bool is_read_only = code == ER_OPTION_PREVENTS_STATEMENT || code == ER_READ_ONLY_MODE ||
                        code == ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION;
    link->last_error = code;
    if (!code || (code >= CR_MIN_ERROR && code <= CR_MAX_ERROR) || (is_read_only && link->config->reject_read_only))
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

const char *tb_mysql_literal(tb_mysql_link *link, tb_arena *arena, tb_str text)
{
    char *escaped = tb_alloc(arena, text.len * 2 + 1);
    mysql_real_escape_string(link->mysql, escaped, text.data ? text.data : "", text.len);
    return tb_format(arena, "'%s'", escaped).data;
}
