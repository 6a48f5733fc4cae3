/* FalkorDB, a graph database that is a Redis module: its source, and the running of a query. */
#pragma once

#include "drivers/redis/session.h"
#include "drivers/redis/source.h"
#include "tool/graph.h"

typedef struct {
    tb_redis_source redis; /* first, since a session takes the source's configuration for one */
    const char *host, *graph;
    int64_t port, timeout_ms;
} tb_falkor_source;

/* Nodes and edges come with numbers in place of names. `lookups` asks for those while `queries` is in the middle of a
 * reply, and is NULL until that is needed. */
typedef struct {
    tb_source *source;
    tb_redis_session *queries, *lookups;
} tb_falkor_connection;

/* Gives the rows to the call's result, and keeps call->result.commit true. */
bool tb_falkor_query(tb_falkor_connection *connection, tb_call *call, tb_str graph, const tb_graph_query *query,
                     tb_error *err);

/* For a read of our own. The rows are an array of objects in `arena`; a graph that does not exist yet has none. */
bool tb_falkor_select(tb_falkor_connection *connection, tb_call *call, tb_arena *arena, tb_str text, tb_value *rows,
                      tb_error *err);

/* For a command with a short reply. The server's error is a failure. */
bool tb_falkor_command(tb_falkor_connection *connection, tb_call *call, const tb_str *words, size_t count,
                       tb_value *reply, tb_error *err);

extern const tb_engine tb_falkor_engine;
extern const tb_tool_type tb_falkor_cypher_tool, tb_falkor_execute_tool, tb_falkor_list_tool, tb_falkor_schema_tool;
