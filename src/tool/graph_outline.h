/* What a graph holds, for the schema tools: its labels and types of relationship, with exact counts, and with
 * properties and ends that come from a sample. It is asked for in the Cypher that Neo4j and FalkorDB share. */
#pragma once

#include "base/error.h"
#include "base/value.h"

typedef struct {
    /* Runs a read. The rows are an array of objects, and live in `arena`. */
    bool (*read)(void *context, tb_arena *arena, tb_str cypher, tb_value *rows, tb_error *err);
    void *context;
    const char *type_of_value; /* an expression that names the type of `value`; it may be null */
    const char *backslash;     /* how one is written within backticks */
    int64_t sample_size;
} tb_graph_reader;

/* The lists are in upstream's form, the most frequent first, and null where they would be empty. So are the maps. */
typedef struct {
    tb_value list;            /* of {name or type, count, properties, startNode, endNode} */
    tb_value counts;          /* by name */
    tb_value property_counts; /* by name */
    int64_t total;            /* of nodes or of relationships */
    int64_t total_properties; /* if each had all the properties of its kind */
} tb_graph_elements;

typedef struct {
    tb_graph_elements nodes, relationships;
} tb_graph_outline;

bool tb_read_graph_outline(const tb_graph_reader *reader, tb_arena *arena, tb_graph_outline *outline, tb_error *err);

/* Upstream writes null for an empty list or map. */
tb_value tb_null_if_empty(tb_value collection);
