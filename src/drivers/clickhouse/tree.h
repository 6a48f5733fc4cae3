/* A statement's syntax tree, as EXPLAIN AST prints it: a line for each node, indented by its depth. No I/O. */
#pragma once

#include "base/str.h"

/* From a line such as "Function sum (alias s) (children 1)". The nodes lie in the lines' order, so `node + 1` is the
 * first child, and `node + node->size` whatever follows the node's subtree. */
typedef struct tb_clickhouse_node {
    tb_str kind, name, alias; /* the last two may be empty */
    const struct tb_clickhouse_node *parent;
    size_t children, size;
} tb_clickhouse_node;

/* The query that gives a statement's tree. The server prints names unescaped, so one with a line break could pass for
 * several nodes. This puts a tab after whatever may be a line break, and no line that starts with a tab is read. */
tb_str tb_clickhouse_tree_question(tb_arena *arena, tb_str statement);

/* The root, which borrows from the lines. NULL unless they are exactly one whole tree. */
const tb_clickhouse_node *tb_clickhouse_tree_read(tb_arena *arena, const tb_str *lines, size_t count);

/* Counts from 0. NULL if there is no such child, or if `node` is NULL. */
const tb_clickhouse_node *tb_clickhouse_child(const tb_clickhouse_node *node, size_t index);

static inline bool tb_clickhouse_node_is(const tb_clickhouse_node *node, const char *kind)
{
    return node && tb_str_is(node->kind, kind);
}
