/* LIKE and GLOB that end when the call is stopped. SQLite uses an index only for its own, so a connection gets these
 * only once a statement has met a pattern that is too long for those to be safe (see heap.c). */
#pragma once

#include "base/clock.h"

#include <sqlite3.h>

typedef struct {
    bool is_glob;
    bool ignores_case;  /* of ASCII letters */
    bool matches_blobs; /* a build of SQLite may say that no blob matches */
    uint32_t escape;    /* of LIKE; 0 for none */
} tb_like_rules;

/* Both texts end at a NUL. False too if `stop` is set. */
bool tb_like_matches(const char *pattern, const char *text, const tb_like_rules *rules, const tb_stop *stop);

/* Whether the connection's last error is that a pattern is too long. */
bool tb_sqlite_pattern_was_refused(sqlite3 *db);

/* While no statement runs. It fills `like` and `glob`, which have to last as long as the connection. */
bool tb_sqlite_replace_like(sqlite3 *db, tb_like_rules *like, tb_like_rules *glob);
