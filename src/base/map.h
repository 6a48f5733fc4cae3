/* A hash table from text to pointers, in an arena. Zeroed is empty. Keys are borrowed. */
#pragma once

#include "base/str.h"

typedef struct {
    struct tb_map_slot *slots;
    size_t count, capacity;
} tb_map;

void *tb_map_get(const tb_map *map, tb_str key);

/* Returns the value that it replaced, or NULL. */
void *tb_map_put(tb_arena *arena, tb_map *map, tb_str key, const void *value);

uint64_t tb_hash(tb_str text);

/* The same in every process, and so only for text that no outsider chooses. */
uint64_t tb_stable_hash(tb_str text);
