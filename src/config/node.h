/* A YAML tree whose nodes remember their place. Variables, aliases and merge keys are resolved already,
 * and a map's keys are distinct texts. Nodes are shared and never change; the parser's arena owns them. */
#pragma once

#include "base/value.h"
#include "config/faults.h"

typedef enum { TB_NODE_SCALAR, TB_NODE_LIST, TB_NODE_MAP } tb_node_kind;

typedef struct tb_node tb_node;

typedef struct {
    const tb_node *key, *value;
} tb_entry;

struct tb_node {
    tb_node_kind kind;
    bool plain;       /* an unquoted scalar, which may stand for null, a boolean or a number */
    bool substituted; /* some of it came from the environment, so no message may quote it */
    bool is_of_url;   /* it is a part of a source's URL, and for that reason counts as substituted */
    bool unresolved;  /* it holds a variable that is not set, so only a text field can take it */
    uint16_t depth;   /* the levels below it */
    uint32_t weight;  /* the nodes that it stands for, with aliases written out */
    tb_position at;
    union {
        tb_str text; /* ends in a NUL */
        TB_VEC(const tb_node *) items;
        TB_VEC(tb_entry) entries;
    };
};

/* The readers accept NULL for "absent". */
const tb_entry *tb_node_entry(const tb_node *map, const char *key);
const tb_node *tb_node_get(const tb_node *map, const char *key); /* NULL also if the value is null */
tb_str tb_node_text(const tb_node *node);                        /* absent unless it is a scalar, and not null */
bool tb_node_is_null(const tb_node *node);

/* The value of `key`, or else the map itself: the best place for a message about that field. */
const tb_node *tb_node_near(const tb_node *map, const char *key);

/* What a scalar stands for: TB_NULL, TB_BOOL, TB_INT, TB_FLOAT or TB_STRING, which borrows the text. */
tb_value tb_node_scalar(const tb_node *scalar);

/* For messages: a short scalar in quotes, or else "a list", "the value from the environment", ...
 * Not for a field that may hold a secret. */
const char *tb_node_show(tb_arena *arena, const tb_node *node);
const char *tb_node_noun(const tb_node *node);

/* A map with the entries of `over`, and those of `under` that it lacks. It stands where `over` does. */
const tb_node *tb_node_overlay(tb_arena *arena, const tb_node *over, const tb_node *under);

/* The same map, less the entry of that key. */
const tb_node *tb_node_without(tb_arena *arena, const tb_node *map, const char *key);

/* Bytes that are equal for equal trees, whatever their quotes and the order of their keys. They hold the secrets. */
tb_str tb_node_fingerprint(tb_arena *arena, const tb_node *node);
