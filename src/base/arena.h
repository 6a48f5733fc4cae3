/* Memory that belongs to a lifetime: one call releases all of it, and the resources tied to it.
 * A zeroed tb_arena is ready. One thread uses an arena at a time. Allocation never returns NULL. */
#pragma once

#include <stddef.h>

typedef struct tb_arena {
    struct tb_arena_block *blocks;
    struct tb_arena_cleanup *cleanups;
    char *free;
    size_t free_size;
    size_t size; /* of all its blocks */
} tb_arena;

void *tb_alloc(tb_arena *arena, size_t size); /* zeroed */
void *tb_alloc_raw(tb_arena *arena, size_t size);

/* Enlarges an allocation, which may move, or shrinks a large one to no less than 4 KiB. `old_size` is the size that it
 * was asked for with. */
void *tb_arena_grow(tb_arena *arena, void *memory, size_t old_size, size_t new_size);

/* Cleanups run at release, newest first, before any memory is freed. */
void tb_arena_defer(tb_arena *arena, void (*cleanup)(void *), void *resource);

/* The arena may live inside its own memory; otherwise it is ready for use again. */
void tb_arena_release(tb_arena *arena);

/* A zeroed struct that owns its memory. Its first member must be its tb_arena. */
void *tb_alloc_owner(size_t size);

/* Passes on the result of malloc and its kin, and ends the process with a message if that is NULL. */
void *tb_must(void *allocated);

#define TB_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TB_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TB_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TB_OWNER_OF(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#define TB_PRINTF(format_index, first_index) __attribute__((format(printf, format_index, first_index)))

#define TB_NEW(arena, type) ((type *)tb_alloc(arena, sizeof(type)))
#define TB_NEW_ARRAY(arena, type, count) ((type *)tb_alloc(arena, sizeof(type) * (count)))

/* A growing array in an arena; zeroed is empty. A push may move the items. */
#define TB_VEC(type) \
    struct { \
        type *items; \
        size_t count, capacity; \
    }

#define TB_PUSH(arena, vec, ...) \
    do { \
        if ((vec)->count == (vec)->capacity) \
            (vec)->items = tb_vec_grow(arena, (void *)(vec)->items, &(vec)->capacity, sizeof *(vec)->items); \
        (vec)->items[(vec)->count] = (__VA_ARGS__); \
        (vec)->count++; \
    } while (0)

/* Declares `item`, which points at each element of a TB_VEC in turn. */
#define TB_EACH(item, vec) \
    for (__typeof__(&*(vec).items) item = (vec).items; item && item < (vec).items + (vec).count; item++)

void *tb_vec_grow(tb_arena *arena, void *items, size_t *capacity, size_t item_size);
