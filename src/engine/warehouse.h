/* The verbs of "engine/sql_verbs.h" for ClickHouse, Snowflake, SQL Server and Trino. Their statements are read by
 * "sql/warehouse.h" and their catalogues are tables, so a driver supplies only one way to run a statement, and two
 * queries. Nothing is remembered from one call to the next. */
#pragma once

#include "engine/source.h"
#include "engine/sql_verbs.h"
#include "sql/statement.h"
#include "sql/warehouse.h"

/* The first member of such a driver's connection. */
typedef struct {
    tb_arena arena;
    tb_sql_grammar grammar;
    tb_str schema;               /* of a name without one */
    const char *functions_query; /* optional: gives the grammar's `namesakes` */
} tb_warehouse_connection;

typedef enum {
    TB_RUN,
    TB_RUN_READ_ONLY, /* with whatever the engine has to stop a write */
    TB_RUN_DESCRIBE,  /* gives the result's columns, and no rows */
    TB_RUN_EXPLAIN,   /* gives the plan */
    TB_RUN_PARSE,     /* gives the syntax tree; only for a driver that has `cross_check` */
} tb_run_mode;

typedef struct {
    const tb_query *query;
    tb_run_mode mode;
    bool is_judged;         /* the engine has to find its names where the guards have */
    bool may_write;         /* so the driver keeps the result's `commit` true */
    tb_sql_failure failure; /* the driver's to set */
} tb_run;

typedef struct {
    tb_sql_verbs verbs; /* TB_WAREHOUSE_VERBS */

    /* Into call->result. It handles `check_only` too. The error has no TB_QUERY_FAILED. */
    bool (*run)(void *connection, tb_call *call, tb_run *run, tb_error *err);

    /* In both, {catalog} stands for a quoted catalog, ?1 for a schema and ?2 for a table. ?3 is the whole name, quoted,
     * and ?4 its catalog, if it has one.
     * The first gives a row for each column of one table, in order: schema, table, 1 unless it is a view or the like,
     * column, type, 1 if * leaves it out, and the catalog where there are such. The second gives the first three of
     * those for each table; either name may be NULL, for any, and a schema without tables has a row with NULLs. */
    const char *columns_query, *tables_query;

    bool only_server_knows_names;  /* so each table of a list is looked up */
    bool aliases_hide_columns;     /* in WHERE too */
    const char *late_filter_words; /* with one of these, WHERE does not merely pick rows of the tables */

    /* Of an error in a rewritten statement: words after which the engine quotes or locates parts of it. */
    const char *const *quoting_marks;
    bool planner_is_unknown; /* no real server has shown that only the tenant's rows can cause errors */
} tb_warehouse;

bool tb_warehouse_analyze(tb_sql_call *sql, tb_str text, tb_statement *statement, tb_error *err);
bool tb_warehouse_resolve(tb_sql_call *sql, tb_statement *statement, tb_error *err);
bool tb_warehouse_find(tb_sql_call *sql, tb_table_search *search, tb_error *err);
bool tb_warehouse_estimate(tb_sql_call *sql, const tb_query *query, tb_str plannable, tb_estimate *out, tb_error *err);
bool tb_warehouse_explain(tb_sql_call *sql, const tb_query *query, tb_str plannable, tb_error *err);
bool tb_warehouse_describe(tb_sql_call *sql, const tb_query *query, tb_names *columns, tb_error *err);
bool tb_warehouse_begin(tb_sql_call *sql, tb_transaction transaction, tb_error *err);
bool tb_warehouse_execute(tb_sql_call *sql, const tb_query *query, tb_error *err);
bool tb_warehouse_end(tb_sql_call *sql, bool commit, tb_error *err);

/* Takes the syntax, and then any further members by name. */
#define TB_WAREHOUSE_VERBS(...) \
    { \
        .syntax = __VA_ARGS__, .analyze = tb_warehouse_analyze, .resolve = tb_warehouse_resolve, \
        .find = tb_warehouse_find, .estimate = tb_warehouse_estimate, .explain = tb_warehouse_explain, \
        .describe = tb_warehouse_describe, .begin = tb_warehouse_begin, .execute = tb_warehouse_execute, \
        .end = tb_warehouse_end \
    }

#define TB_WAREHOUSE_GUARDS \
    (TB_ENFORCES_BLOCKED | TB_ENFORCES_CONFIRM | TB_ENFORCES_TABLES | TB_ENFORCES_FUNCTIONS | \
     TB_ENFORCES_TABLE_RULES | TB_ENFORCES_TABLE_FORMAT)

/* Runs a statement of our own, whatever the call's caps. Its rows live in the call's arena. */
bool tb_warehouse_ask(const tb_warehouse *warehouse, void *connection, const tb_call *call, tb_run *run,
                      tb_kept_rows *rows, tb_error *err);

/* The same for a model's statement, in a mode that tells about it. A failure reads as that of running it would. */
bool tb_warehouse_inspect(tb_sql_call *sql, const tb_query *query, tb_run_mode mode, tb_kept_rows *rows, tb_error *err);

static inline const tb_warehouse *tb_warehouse_of(const tb_sql_verbs *verbs)
{
    return TB_OWNER_OF(verbs, const tb_warehouse, verbs);
}

static inline const tb_warehouse *tb_warehouse_of_call(const tb_sql_call *sql)
{
    return tb_warehouse_of(sql->call->source->engine->sql);
}
