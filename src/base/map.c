#include "base/map.h"

typedef struct tb_map_slot {
    tb_str key;
    const void *value;
    uint64_t mark; /* 0 if unused. Comparing it first spares a look at most keys, which are rarely in the cache */
} slot;

static uint64_t fnv1a(tb_str text, uint64_t seed)
{
    uint64_t hash = 0xcbf29ce484222325U ^ seed;
    for (size_t i = 0; i < text.len; i++)
        hash = (hash ^ (unsigned char)text.data[i]) * 0x100000001b3U;
    return hash ^ (hash >> 32);
}

/* The seed is an address, which differs in each process, so colliding keys cannot be prepared. */
uint64_t tb_hash(tb_str text)
{
    static const char seed = 0;
    return fnv1a(text, (uintptr_t)&seed);
}

uint64_t tb_stable_hash(tb_str text)
{
    return fnv1a(text, 0);
}

static uint64_t mark_of(tb_str key)
{
    return tb_hash(key) | UINT64_C(1) << 63;
}

static slot *find_slot(const tb_map *map, tb_str key, uint64_t mark)
{
    size_t mask = map->capacity - 1, at = mark & mask;
    while (map->slots[at].mark && (map->slots[at].mark != mark || !tb_str_equal(map->slots[at].key, key)))
        at = (at + 1) & mask;
    return &map->slots[at];
}

void *tb_map_get(const tb_map *map, tb_str key)
{
    return map->count ? (void *)find_slot(map, key, mark_of(key))->value : NULL;
}

static void grow(tb_arena *arena, tb_map *map)
{
    tb_map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 8;
    map->slots = TB_NEW_ARRAY(arena, slot, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].mark)
            *find_slot(map, old.slots[i].key, old.slots[i].mark) = old.slots[i];
}

void *tb_map_put(tb_arena *arena, tb_map *map, tb_str key, const void *value)
{
    if (map->count >= map->capacity / 4 * 3)
        grow(arena, map);
    uint64_t mark = mark_of(key);
    slot *found = find_slot(map, key, mark);
    const void *replaced = found->value;
    map->count += !found->mark;
    *found = (slot){key, value, mark};
    return (void *)replaced;
}
