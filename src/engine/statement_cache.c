#include "engine/statement_cache.h"

#include <stdlib.h>

/* Overwrites the entry at `index`. */
static void put_first(tb_statement_cache *cache, size_t index, struct tb_cached_statement entry)
{
    memmove(cache->entries + 1, cache->entries, index * sizeof entry);
    cache->entries[0] = entry;
}

static void drop(tb_statement_cache *cache, size_t index)
{
    struct tb_cached_statement *entry = &cache->entries[index];
    cache->release(entry->statement);
    free(entry->sql);
    cache->count--;
    memmove(entry, entry + 1, (cache->count - index) * sizeof *entry);
}

void *tb_statement_cache_get(tb_statement_cache *cache, tb_str sql)
{
    for (size_t i = 0; i < cache->count; i++) {
        struct tb_cached_statement entry = cache->entries[i];
        if (!tb_str_equal(sql, (tb_str){entry.sql, entry.len}))
            continue;
        if (tb_now() >= entry.expires_at) {
            drop(cache, i);
            return NULL;
        }
        put_first(cache, i, entry);
        return entry.statement;
    }
    return NULL;
}

void tb_statement_cache_put(tb_statement_cache *cache, tb_str sql, void *statement)
{
    if (cache->count == TB_CACHED_STATEMENTS)
        drop(cache, cache->count - 1);
    char *copy = tb_must(strndup(sql.data, sql.len));
    put_first(cache, cache->count++,
              (struct tb_cached_statement){copy, sql.len, statement, tb_now() + TB_STATEMENT_LIFETIME});
}

void tb_statement_cache_clear(tb_statement_cache *cache)
{
    while (cache->count)
        drop(cache, cache->count - 1);
}
