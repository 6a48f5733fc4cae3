/* One request to SQL Server, and the reading of its answer. */
#pragma once

#include "drivers/mssql/session.h"

typedef struct {
    const char *name; /* with its @; NULL for one that goes by position */
    tb_value value;   /* neither NULL nor an empty text, which the library cannot tell apart */
} tb_mssql_argument;

typedef struct {
    const char *procedure; /* or else `batch` is sent */
    TB_VEC(tb_mssql_argument) arguments;
    tb_str batch;
    tb_result *result; /* for the first set of rows; may be NULL */
    bool may_write;    /* it runs to its end, whatever becomes of its rows */

    /* What happened. */
    bool was_sent, has_ended;
    tb_mssql_messages messages;
} tb_mssql_request;

bool tb_mssql_send(tb_mssql_session *session, tb_mssql_request *request, tb_error *err);

/* A statement's text, and its parameters as sp_executesql takes them. */
typedef struct {
    tb_str text, declarations;
    TB_VEC(tb_mssql_argument) arguments;
} tb_mssql_statement;

bool tb_mssql_bind(tb_arena *arena, const tb_query *query, tb_mssql_statement *statement, tb_error *err);
bool tb_mssql_check_placeholders(const tb_query *query, tb_error *err);
