/* Our LIKE and GLOB take the place of SQLite's, so SQLite's own are the judge. */
#pragma once

#include "drivers/sqlite/like.h"

typedef enum { PLAIN_LIKE, LIKE_WITH_ESCAPE, GLOB, LIKE_KINDS } like_kind;

static inline bool we_match(like_kind kind, const char *pattern, const char *text)
{
    static tb_stop never;
    tb_like_rules rules = {
        .is_glob = kind == GLOB, .ignores_case = kind != GLOB, .escape = kind == LIKE_WITH_ESCAPE ? '!' : 0};
    return tb_like_matches(pattern, text, &rules, &never);
}

static inline bool sqlite_matches(like_kind kind, const char *pattern, const char *text)
{
    if (kind == GLOB)
        return sqlite3_strglob(pattern, text) == 0;
    return sqlite3_strlike(pattern, text, kind == LIKE_WITH_ESCAPE ? '!' : 0) == 0;
}
