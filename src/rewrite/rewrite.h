/* The one rewrite behind rowFilters, hiddenColumns and maskedColumns, for every engine. Each mention of a table gives
 * way to a subquery with its rows and columns, so the model's SQL sees a database that holds nothing else. No I/O. */
#pragma once

#include "rewrite/table_access.h"

#include "engine/engine.h"

typedef struct {
    const tb_call *call; /* for its arena, its policy and its session parameters' values */
    const tb_sql_syntax *syntax;
    tb_placeholders placeholders;

    /* Optional. Reads the rewritten text as the model's was read, which proves that no table came to light. */
    bool (*analyze)(void *context, tb_str text, tb_statement *statement, tb_error *err);
    void *context;
} tb_rewrite_options;

/* `statement` is the query's text, which is one read, and `accesses` has one for each of its tables.
 * `nests` tells whether any subquery went inside parentheses, where it could see the model's own columns.
 * The error is a TB_ERR_REFUSED. */
bool tb_rewrite(const tb_rewrite_options *options, const tb_statement *statement,
                const tb_table_access *const *accesses, tb_query *query, bool *nests, tb_error *err);

/* A query of all that the model may see of one table, and of nothing else. */
bool tb_rewrite_whole_table(const tb_rewrite_options *options, const tb_sql_dialect *dialect,
                            const tb_table_access *access, tb_query *query, tb_error *err);

/* Whether a filter or a mask may name a table. */
bool tb_rule_reads_tables(tb_arena *arena, const tb_sql_dialect *dialect, tb_str rule);
