/* What a SQL driver supplies: facts about a statement, and the verbs that run it. It reads no policy.
 * "policy/pipeline.h" owns the order, and calls the verbs of one tb_sql_call one after another, on a worker. */
#pragma once

#include "engine/engine.h"
#include "sql/syntax.h"

/* Why a verb failed, where the pipeline has a use for that. */
typedef enum {
    TB_FAILED_OTHERWISE,
    TB_FAILED_AS_WRITE,       /* TB_READ_ONLY stopped the statement */
    TB_FAILED_ON_STALE_FACTS, /* nothing ran, because what was analysed or resolved no longer holds: start again */
    TB_FAILED_ON_CONFLICT,    /* nothing lasts, and the driver has waited: start again. It bounds the tries itself */
    TB_FAILED_ON_TEXT,        /* the engine rejects it: its syntax, a name, a type or a right */
    TB_FAILED_ON_FUNCTION,    /* the same, because none has that name and those arguments */
    TB_FAILED_ON_VALUE,       /* while it read rows, so the error may quote one */
} tb_sql_failure;

typedef struct {
    const char *name;
    const tb_value *value;
} tb_setting;

typedef struct {
    void *connection;
    tb_call *call;
    const tb_query *query;       /* as the tool gave it */
    TB_VEC(tb_setting) settings; /* which hold in every verb, and in no later call */

    /* NULL while the text has not been analysed, and for good if nothing needs that. */
    const tb_statement *statement;

    /* A model's text under a guard. The engine has to read it as `analyze` did, and may be a second wall. */
    bool is_judged;
    tb_sql_names allowed_functions;

    /* Table rules bind the text, so it may read nothing that other calls have left behind. */
    bool is_confined;

    /* Parts of the text that runs are ours, so no error may quote an expression from it. */
    bool is_rewritten;

    tb_sql_failure failure; /* the driver's to set */
    void *state;            /* the driver's own; NULL at first */
} tb_sql_call;

typedef enum {
    TB_AUTOCOMMIT, /* as the engine runs a statement that is sent alone */
    TB_READ_ONLY,  /* the engine stops any write */
    TB_REVERSIBLE, /* nothing lasts unless `end` commits */
} tb_transaction;

/* Each number comes in negative, and stays so if the engine does not tell it. */
typedef struct {
    bool wants_cost; /* or else the summary */
    double rows, bytes, cost;
    tb_str summary; /* for a person who is asked to confirm; may be empty */

    /* From an engine that plans every call. */
    bool bytes_are_rough;  /* too rough to refuse it by */
    bool wants_kind;       /* and `lasting`; otherwise it counts as a read */
    bool wants_names;      /* of the tables and functions in `reported`; it is a fault if the plan does not give them */
    tb_statement reported; /* its kind, `lasting` and `reaches_others`; no table of the session's own */
} tb_estimate;

typedef struct {
    tb_sql_name name;            /* of one table, or of a whole schema */
    bool in_any_schema;          /* otherwise a name without a schema is looked for where a statement's would be */
    tb_sql_names likely_schemas; /* where to look first, if looking everywhere is slow */
    bool wants_tables;           /* of a whole schema */

    bool exists;
    tb_sql_names tables; /* under their real names; of a whole schema, only the TB_TABLE_PLAIN ones */
} tb_table_search;

/* A table whose rows a session's settings do not confine. */
typedef struct {
    tb_table_identity identity;
    const char *lack; /* "has no row security" */
} tb_open_table;

typedef TB_VEC(tb_open_table) tb_open_tables;

/* What the execute-sql tool says of its parameters. One that is NULL is the usual. */
typedef struct {
    const char *sql, *confirm, *dry_run;
} tb_sql_wording;

typedef struct tb_sql_verbs {
    const tb_sql_syntax *syntax;
    const tb_sql_wording *wording; /* NULL: the usual */

    /* Every statement gets an `estimate` before `execute`, and there is no transaction. What that reports decides the
     * statement's effect, so the text is analysed only for its names. `explain` gives the same plan. */
    bool plans_every_call;

    /* Facts. `resolve` gives each table what it wants, as things are now, and completes the functions. It may answer
     * from memory if the verbs that run something then fail with TB_FAILED_ON_STALE_FACTS where that was wrong. */
    bool (*analyze)(tb_sql_call *sql, tb_str text, tb_statement *statement, tb_error *err);
    bool (*resolve)(tb_sql_call *sql, tb_statement *statement, tb_error *err);

    /* Optional, for another driver whose engine takes this one's SQL: what the text alone tells, with every call among
     * the functions. */
    bool (*read_text)(tb_arena *arena, tb_str text, tb_statement *statement, tb_error *err);

    /* Both optional, and asked only before a refusal. The first drops those of the functions `in_doubt` that the
     * statement does not call. The second checks the answers that came from memory, and is true if one was wrong. */
    bool (*settle_doubts)(tb_sql_call *sql, tb_statement *statement, tb_error *err);
    bool (*refresh)(tb_sql_call *sql);

    /* Optional, where `analyze` only scans the text. Has the engine parse `query`, the admitted statement as it would
     * run, and refuses it if the engine finds a table or a function that `analyze` did not. It runs nothing. */
    bool (*cross_check)(tb_sql_call *sql, const tb_query *query, tb_error *err);

    /* These run nothing. `query` is the statement as it would run, and `plannable` its part that EXPLAIN can take. */
    bool (*estimate)(tb_sql_call *sql, const tb_query *query, tb_str plannable, tb_estimate *estimate, tb_error *err);
    bool (*explain)(tb_sql_call *sql, const tb_query *query, tb_str plannable, tb_error *err); /* into the result */
    bool (*describe)(tb_sql_call *sql, const tb_query *query, tb_names *columns, tb_error *err);

    /* The transaction. `end` follows every `begin`, even one that failed; it is false if what should commit did not,
     * and leaves the error alone if `commit` is false. A driver may queue the three, to save round trips. */
    bool (*begin)(tb_sql_call *sql, tb_transaction transaction, tb_error *err);
    bool (*execute)(tb_sql_call *sql, const tb_query *query, tb_error *err);
    bool (*end)(tb_sql_call *sql, bool commit, tb_error *err);

    /* Optional. The first and the last verb of every call, however it goes. */
    void (*acquire)(tb_sql_call *sql);
    void (*release)(tb_sql_call *sql);

    /* For the checks at the start. All but the first are optional. `excess_rights` gives the rest of a sentence that
     * opens with "its", such as "role is a superuser"; NULL if there are none, or if the question fails. */
    bool (*find)(tb_sql_call *sql, tb_table_search *search, tb_error *err);
    bool (*can_cross_check)(tb_sql_call *sql, tb_error *err); /* the error says why this server cannot */
    bool (*lacks_costs)(tb_sql_call *sql); /* though the engine enforces maxPlanCost, this server cannot */
    const char *(*excess_rights)(tb_sql_call *sql, tb_error *err);
    bool (*find_open_tables)(tb_sql_call *sql, tb_open_tables *tables, tb_error *err);
} tb_sql_verbs;
