/* Compares the server's syntax tree of a statement with what our scanner found in it, and the guards have judged.
 * No I/O. */
#pragma once

#include "base/error.h"
#include "drivers/clickhouse/tree.h"
#include "sql/facts.h"

typedef struct {
    const tb_statement *statement; /* for its kind, its functions and its CTEs */
    tb_str text;                   /* whose tree it is */
    tb_sql_names tables;           /* that the text may name outside our own subqueries */
    tb_names namesakes;            /* the functions that users have defined */

    /* Each subquery that we wrote for a table's rules selects `mark` and its own number, from 0, first. */
    const char *mark;
    size_t own_subqueries;
} tb_clickhouse_expected;

/* The error is a TB_ERR_REFUSED. The tree does not tell the names of CTEs, so `presumed_ctes` gets those of its names
 * that are harmless only if no table has them. */
bool tb_clickhouse_tree_matches(tb_arena *arena, const tb_clickhouse_node *root, const tb_clickhouse_expected *expected,
                                tb_sql_names *presumed_ctes, tb_error *err);
