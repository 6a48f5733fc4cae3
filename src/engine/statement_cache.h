/* One connection's prepared statements, by their text. When it is full, the one unused for longest goes.
 * Set `release`; the rest starts zeroed. */
#pragma once

#include "base/clock.h"
#include "base/str.h"

enum { TB_CACHED_STATEMENTS = 64 };

/* A prepared statement keeps the types that its placeholders had, and would round values for good after a column
 * went from real to numeric. So none is used for longer than this. */
#define TB_STATEMENT_LIFETIME (50 * TB_SECOND)

typedef struct {
    void (*release)(void *statement);
    size_t count;
    struct tb_cached_statement {
        char *sql;
        size_t len;
        void *statement;
        int64_t expires_at;
    } entries[TB_CACHED_STATEMENTS]; /* the latest first */
} tb_statement_cache;

/* NULL if there is none, or it has expired. */
void *tb_statement_cache_get(tb_statement_cache *cache, tb_str sql);

/* The cache copies the text, and owns the statement. */
void tb_statement_cache_put(tb_statement_cache *cache, tb_str sql, void *statement);
void tb_statement_cache_clear(tb_statement_cache *cache);
