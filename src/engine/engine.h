/* What a driver implements. It is plain blocking code: each worker of a source has one connection, and only
 * that worker uses it, `cancel` and `sever` aside.
 *
 * A failed statement is a TB_ERR_TOOL that holds the database's own text, after TB_QUERY_FAILED. Secure values
 * are taken out of every message above the driver; passwords and tokens are the driver's to keep out. */
#pragma once

#include "engine/call.h"

#define TB_QUERY_FAILED "unable to execute query: "

/* A part of a text that a rewrite has replaced, and the part of the new text that stands for it. */
typedef struct {
    tb_text_range before, after;
} tb_text_change;

typedef TB_VEC(tb_text_change) tb_text_changes;

typedef struct {
    tb_str sql;     /* ends in a NUL, and holds no other */
    tb_str comment; /* SQL Commenter's, with its trailing space, to send before `sql`; differs on each call */
    tb_params params;
    const tb_value *values;  /* one for each of `params` */
    bool from_model;         /* a model can influence the text: guards judge it, and it may leave state behind */
    bool reusable;           /* worth keeping prepared: the same text comes again */
    bool dry_run;            /* apply the guards, answer with the plan, run nothing */
    bool check_only;         /* prepare it and compare the number of placeholders; no values, run nothing */
    atomic_bool *known_read; /* of a fixed text, for the pipeline to note that it only reads; may be NULL */
    tb_text_changes changes; /* those of the last rewrite, in order */
    bool pads_subquery;      /* by a rewrite's word, an outer join may give NULLs for a subquery or a CTE */
    const void *hint;        /* from a driver's own tool to its verbs */
} tb_query;

/* How a statement refers to its parameters. */
typedef enum {
    TB_PLACEHOLDERS_LITERAL,   /* the driver writes the values in, and an array is a list there already */
    TB_PLACEHOLDERS_SQLITE,    /* ?, ?N or $N */
    TB_PLACEHOLDERS_MYSQL,     /* ? */
    TB_PLACEHOLDERS_POSTGRES,  /* $N */
    TB_PLACEHOLDERS_GOOGLESQL, /* @name or ? */
} tb_placeholders;

typedef struct tb_engine {
    const char *type;    /* the source's `type`. A wire-compatible database is one more tb_engine over the same code */
    const char *acts_as; /* another type, whose tools run on it too; may be NULL */
    const void *variant; /* the driver's own data on that row */
    const char *library; /* loaded before the first `connect`; may be NULL */
    const tb_field *fields;
    size_t config_size;
    const struct tb_url_form *url;         /* optional: "engine/url_form.h" */
    const struct tb_schema_reader *schema; /* optional: "schema/reader.h" */
    unsigned enforces;
    tb_placeholders placeholders;
    int64_t default_max_rows;
    int64_t default_max_connections; /* 0: 8 */
    bool takes_vectors_as_text;      /* "[0.1, 0.2]" rather than an array */
    bool cut_is_silent;              /* a cut is reported beside the result, not among its items */
    bool obeys_read_only_hint;       /* a tool's `readOnlyHint` means `readOnly` */
    bool bills_bytes;                /* its driver keeps to `bytesBilledPerDay`, with limits/daily_budget.h */

    /* Optional. The row that a source takes in place of this one, where a field such as a dialect decides that. */
    const struct tb_engine *(*row_for)(const void *config);

    /* Optional. At load, without I/O: rules that span fields, and state that the connections share, made in the
     * source's arena. It may change `max_connections`, `pool_options`, `default_timeout` and
     * `caller_token_header`. */
    bool (*prepare)(tb_source *source, tb_error *err);

    /* NULL on failure. It returns soon after `stop` is set, or else has a timeout of its own.
     * The error is a TB_ERR_FULL if the server says that it has too many connections. */
    void *(*connect)(tb_source *source, const tb_stop *stop, tb_error *err);

    /* Optional. Start-up checks and warnings, with no result: for the source (`tool_name` is NULL) until they have
     * passed once, and for each tool whose guards go beyond its source's. */
    bool (*verify)(void *connection, tb_call *call, tb_error *err);

    /* Optional and cheap. Asked before each call; a connection that says no is closed and replaced. */
    bool (*usable)(void *connection);

    /* Optional. A round trip, for readiness. */
    bool (*ping)(void *connection, tb_call *call, tb_error *err);

    /* SQL engines only: runs one query, into call->result. One with guards has verbs, and TB_SQL_ENGINE sets both. */
    bool (*query)(void *connection, tb_call *call, const tb_query *query, tb_error *err);
    const struct tb_sql_verbs *sql;

    /* For a source that tools written as steps run on. */
    const struct tb_rest_verbs *rest;

    /* Redis only, for --state-source: runs one command, and gives its reply as JSON in call->arena. */
    bool (*command)(void *connection, tb_call *call, const tb_str *words, size_t count, tb_str *json, tb_error *err);

    /* Optional. How `escape` has to quote on this connection. */
    tb_quoting (*quoting)(void *connection);

    /* Both optional, for drivers that do not poll call->stop. They come from other threads while a call runs, and
     * the connection is neither reused nor closed until they return. `cancel` asks the database to end the
     * statement, may block, and is repeated. `sever` follows after a second, must not block, and shuts the socket
     * down; the connection is then closed. */
    void (*cancel)(void *connection);
    void (*sever)(void *connection);

    void (*close)(void *connection);
} tb_engine;
