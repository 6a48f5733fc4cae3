#include "base/arena.h"

#include "os/memory.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIZE = 8192, ALIGNMENT = alignof(max_align_t) };

/* Larger allocations get a block each. Under AddressSanitizer all do, so that it sees their edges. */
#ifdef TB_ADDRESS_SANITIZER
enum { SHARED_MAX = 0 };
#else
enum { SHARED_MAX = 2048 };
#endif

typedef struct tb_arena_block {
    struct tb_arena_block *next, *previous;
    alignas(ALIGNMENT) char memory[];
} block;

struct tb_arena_cleanup {
    struct tb_arena_cleanup *next;
    void (*run)(void *);
    void *resource;
};

void *tb_must(void *allocated)
{
    if (!allocated)
        tb_memory_exhausted();
    return allocated;
}

static char *add_block(tb_arena *arena, size_t size)
{
    block *added = tb_must(malloc(sizeof *added + size));
    added->next = arena->blocks;
    added->previous = NULL;
    if (added->next)
        added->next->previous = added;
    arena->blocks = added;
    arena->size += size;
    return added->memory;
}

void *tb_alloc_raw(tb_arena *arena, size_t size)
{
    if (size > SHARED_MAX)
        return add_block(arena, size);
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (!arena->free || size > arena->free_size) {
        arena->free = add_block(arena, BLOCK_SIZE);
        arena->free_size = BLOCK_SIZE;
    }
    char *memory = arena->free;
    arena->free += size;
    arena->free_size -= size;
    return memory;
}

void *tb_alloc(tb_arena *arena, size_t size)
{
    return memset(tb_alloc_raw(arena, size), 0, size);
}

void *tb_alloc_owner(size_t size)
{
    tb_arena arena = {0};
    tb_arena *owner = tb_alloc(&arena, size);
    *owner = arena;
    return owner;
}

void *tb_arena_grow(tb_arena *arena, void *memory, size_t old_size, size_t new_size)
{
    if (old_size <= SHARED_MAX) {
        void *larger = tb_alloc_raw(arena, new_size);
        return old_size ? memcpy(larger, memory, old_size) : larger;
    }
    block *moved = tb_must(realloc(TB_OWNER_OF(memory, block, memory), sizeof *moved + new_size));
    arena->size = arena->size - old_size + new_size;
    if (moved->next)
        moved->next->previous = moved;
    *(moved->previous ? &moved->previous->next : &arena->blocks) = moved;
    return moved->memory;
}

void *tb_vec_grow(tb_arena *arena, void *items, size_t *capacity, size_t item_size)
{
    size_t old_size = *capacity * item_size;
    *capacity = *capacity ? *capacity * 2 : 4;
    return tb_arena_grow(arena, items, old_size, *capacity * item_size);
}

void tb_arena_defer(tb_arena *arena, void (*cleanup)(void *), void *resource)
{
    struct tb_arena_cleanup *entry = tb_alloc_raw(arena, sizeof *entry);
    *entry = (struct tb_arena_cleanup){arena->cleanups, cleanup, resource};
    arena->cleanups = entry;
}

void tb_arena_release(tb_arena *arena)
{
    while (arena->cleanups) {
        struct tb_arena_cleanup *entry = arena->cleanups;
        arena->cleanups = entry->next;
        entry->run(entry->resource);
    }
    block *next = arena->blocks;
    *arena = (tb_arena){0};
    while (next) {
        block *freed = next;
        next = next->next;
        free(freed);
    }
}
