/* One session with the server. It is never reconnected and no statement is sent twice: a link that fails is
 * marked broken, and its owner replaces it before the next call. */
#pragma once

#include "base/map.h"
#include "drivers/mysql/login.h"
#include "engine/statement_cache.h"
#include "sql/statement.h"

/* The tables that a link has described, for catalog.c. Zeroed is empty. */
typedef struct {
    tb_arena arena;
    tb_map tables;
    int64_t expires;
} tb_mysql_catalog;

/* Only its worker uses it, except that a cancel on another thread reads `login.session`, shuts `socket` down and sets
 * `broken`. So `broken` is only ever set, never assigned a result: that could undo the cancel's. */
typedef struct {
    const tb_mysql_config *config;
    tb_mysql_login login;
    MYSQL *mysql; /* the login's */
    int socket;   /* a duplicate, since the library closes its own on any failure */
    atomic_bool broken;
    bool is_spent;     /* it works, but is not to be kept for another call */
    bool stops_writes; /* it is in a read-only transaction */
    unsigned last_error;
    tb_mysql_catalog catalog;
    tb_statement_cache statements;

    /* How the session reads SQL. grammar.h finds that out. */
    bool knows_grammar;
    tb_sql_grammar grammar;
    tb_sql_schemas schemas;
    const char *unreadable; /* a noun phrase, if that is in a way that guards do not follow */
    tb_arena grammar_arena;
} tb_mysql_link;

tb_mysql_link *tb_mysql_open(const tb_mysql_config *config, const tb_stop *stop, tb_error *err);
void tb_mysql_close(tb_mysql_link *link);

/* Costs one poll: an idle session that has something to say has been closed. */
bool tb_mysql_is_usable(tb_mysql_link *link);

/* First in each call, since its worker may have used TLS for something else meanwhile, such as an embedding. */
void tb_mysql_resume(const tb_mysql_link *link);

/* Any thread. It does not block. */
void tb_mysql_sever(tb_mysql_link *link);

unsigned tb_mysql_status(const tb_mysql_link *link); /* SERVER_STATUS_* */

/* Reports the last error of `statement`, or of the link if that is NULL, and is false. */
bool tb_mysql_fail(tb_mysql_link *link, MYSQL_STMT *statement, tb_error *err);

/* Whether an error is the library's and not the server's, so that nobody knows how far the statement got. */
bool tb_mysql_is_client_error(unsigned code);

/* For the driver's own small statements. `cells` gets copies of the first row, or absent ones if there is none. */
bool tb_mysql_exec(tb_mysql_link *link, const char *sql, tb_error *err);
bool tb_mysql_ask(tb_mysql_link *link, tb_arena *arena, const char *sql, tb_str *cells, size_t count, tb_error *err);
const char *tb_mysql_literal(tb_mysql_link *link, tb_arena *arena, tb_str text);

/* For its own queries. The first gives rows for the caller to free, or NULL on failure. The second adds all cells, row
 * after row, with "" for NULL. */
MYSQL_RES *tb_mysql_select(tb_mysql_link *link, const char *sql, tb_error *err);
bool tb_mysql_ask_all(tb_mysql_link *link, tb_arena *arena, tb_str sql, tb_names *cells, tb_error *err);
