/* The two tool types that the graph databases share: a fixed statement with named parameters, and a statement that the
 * model writes. A driver's `run` takes the query from here, and enforces `read_only` itself. */
#pragma once

#include "tool/tool.h"

typedef struct {
    tb_str text;
    tb_value params; /* an object */
    bool from_model, read_only, dry_run;
} tb_graph_query;

typedef struct {
    tb_str statement;
    tb_params params;
} tb_graph_tool_config;

extern const tb_field tb_graph_tool_fields[];
bool tb_graph_tool_prepare(tb_tool *tool, tb_arena *arena, tb_error *err);
tb_graph_query tb_graph_tool_query(const tb_tool *tool, const tb_call *call);

/* Upstream calls these tools read-only whatever their statement does, so `annotations` has to correct that. */
#define TB_GRAPH_TOOL(type_name, sources, its_run) \
    { \
        .name = (type_name), .source_types = (sources), .fields = tb_graph_tool_fields, \
        .config_size = sizeof(tb_graph_tool_config), .only_reads = true, .can_write_anyway = true, \
        .prepare = tb_graph_tool_prepare, .run = (its_run) \
    }

/* The `variant` of a type whose statement is an argument. */
typedef struct {
    const char *argument, *language;
    bool takes_params;
} tb_free_query_form;

bool tb_free_query_prepare(tb_tool *tool, tb_arena *arena, tb_error *err);
bool tb_free_query(const tb_tool *tool, tb_call *call, tb_graph_query *query, tb_error *err);

/* A TB_ERR_REFUSED that names what is not allowed. It returns false. */
bool tb_refuse_graph_write(tb_error *err, const char *cause);

/* A JSON number as Cypher has it: an integer if it is written as one, or else a float. Fails if it does not fit. */
bool tb_graph_number(tb_str text, tb_value *number, tb_error *err);

/* For a statement of our own: adds a copy of the cells to `rows`, as an object. It borrows the names. */
tb_flow tb_keep_graph_row(tb_arena *arena, tb_value *rows, const tb_str *names, const tb_value *cells, size_t count,
                          tb_error *err);
