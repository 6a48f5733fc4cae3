/* Tells whether a Cypher statement only reads. No I/O.
 *
 * Neo4j refuses a write in a transaction that is opened for reading, but not LOAD CSV, TERMINATE or a procedure that
 * administers the server. Its own plan shows those. ArcadeDB neither refuses nor shows anything, so its statements are
 * judged by their words. */
#pragma once

#include "base/value.h"

/* From the summary of EXPLAIN. Gives what keeps the statement from being a read, or NULL. */
const char *tb_cypher_judge_plan(tb_arena *arena, tb_str statement, const tb_value *summary);

typedef struct {
    const char *objection; /* the same */
    bool is_command;       /* on the schema, the users or the server: EXPLAIN may run it, and no rollback undoes it */
    bool has_inner_commits;
} tb_cypher_verdict;

tb_cypher_verdict tb_cypher_judge_words(tb_arena *arena, tb_str statement);

/* Adds a comment where ArcadeDB takes one: not at the end, and not before EXPLAIN or PROFILE. */
tb_str tb_cypher_add_comment(tb_arena *arena, tb_str statement, const char *comment);

/* EXPLAIN before the statement, in place of any PROFILE or EXPLAIN that opens it. */
tb_str tb_cypher_explain(tb_arena *arena, tb_str statement);
