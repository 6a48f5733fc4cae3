#include "drivers/sqlite/heap.h"

#include "os/memory.h"

enum {
    SHARED_RESERVE = 96 << 20,
    LEAST_ALLOWANCE = 5 << 20, /* the page cache and a sort take 2 MB each */
    CACHE_COPIES = 3,          /* a sort or a temporary table is as large as the cache before it spills */
    RESULT_COPIES = 4,         /* a value is read, copied to be an argument, and built anew in a buffer that doubles */
    LOAN_STEP = 1 << 20,
    ROOM_TO_ROLL_BACK = 4 << 20,
    BLOCK_OVERHEAD = 16,
    LARGEST_PAGE = 64 << 10,
    LARGEST_BOOKKEEPING = 2 * LARGEST_PAGE, /* a larger block holds a value, and no rollback needs one */
    MAX_PATTERN_STEPS = 100000000,          /* a third of a second */
};

static sqlite3_mem_methods system_heap;
static tb_sqlite_reserve shared_reserve = {.size = SHARED_RESERVE}, machine_reserve;
static _Thread_local tb_sqlite_heap *current;

tb_sqlite_heap *tb_sqlite_current_heap(void)
{
    return current;
}

/* The built-in LIKE and GLOB cannot be interrupted, and take up to the text's length times the pattern's. No text is
 * longer than the largest block so far, so this bounds their time. like.h has what happens to a longer pattern. */
void tb_sqlite_heap_note_value(tb_sqlite_heap *heap, int64_t size)
{
    if (size <= heap->largest_value || !heap->db || tb_stopped(heap->stop))
        return;
    heap->largest_value = size;
    sqlite3_limit(heap->db, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, (int)TB_MAX(MAX_PATTERN_STEPS / size, 1));
}

/* Raises a loan to `needed`, unless the reserve has too little left. */
static bool cover(tb_sqlite_loan *loan, int64_t needed)
{
    if (needed <= loan->size)
        return true;
    int64_t more = TB_MAX(needed - loan->size, LOAN_STEP), lent = loan->reserve->lent;
    do {
        if (lent + more > loan->reserve->size)
            return false;
    } while (!atomic_compare_exchange_weak(&loan->reserve->lent, &lent, lent + more));
    loan->size += more;
    return true;
}

static void repay_down_to(tb_sqlite_loan *loan, int64_t needed)
{
    int64_t spare = loan->size - TB_MAX(needed, 0);
    if (spare > 0) {
        loan->size -= spare;
        loan->reserve->lent -= spare;
    }
}

/* Whether a block of `size` bytes may be had, for which the account grows by `growth`. */
static bool admit(tb_sqlite_heap *heap, int64_t size, int64_t growth)
{
    bool holds_value = size > LARGEST_BOOKKEEPING;
    /* SQLite looks for an interrupt only where its program jumps, and an expression can go far without that. */
    if (tb_stopped(heap->stop) && (holds_value || heap->only_reads))
        return false;
    int64_t needed = heap->used + growth - (heap->exhausted && !holds_value ? ROOM_TO_ROLL_BACK : 0);
    bool is_covered = growth <= 0 || (cover(&heap->beyond_allowance, needed - heap->allowance) &&
                                      cover(&heap->from_machine, needed - LEAST_ALLOWANCE));
    if (!is_covered) {
        if (heap->db && !heap->exhausted)
            sqlite3_interrupt(heap->db);
        heap->exhausted = true;
        return false;
    }
    tb_sqlite_heap_note_value(heap, size);
    return true;
}

static int64_t cost_of(void *block)
{
    return block ? system_heap.xSize(block) + BLOCK_OVERHEAD : 0;
}

static void *reallocate(void *block, int size)
{
    tb_sqlite_heap *heap = current;
    int64_t old_cost = cost_of(block);
    if (heap && !admit(heap, size, size - old_cost))
        return NULL;
    void *moved = block ? system_heap.xRealloc(block, size) : system_heap.xMalloc(size);
    if (heap && moved) {
        heap->used += cost_of(moved) - old_cost;
        heap->peak = TB_MAX(heap->peak, heap->used);
    }
    return moved;
}

static void *allocate(int size)
{
    return reallocate(NULL, size);
}

static void release(void *block)
{
    if (current)
        current->used -= cost_of(block);
    system_heap.xFree(block);
}

void tb_sqlite_heap_install(void)
{
    machine_reserve.size = (int64_t)(tb_memory_limit() / 3);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &system_heap);
    sqlite3_mem_methods counted = system_heap;
    counted.xMalloc = allocate;
    counted.xRealloc = reallocate;
    counted.xFree = release;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &counted);
}

/* What earlier calls have left, in a temporary table or a database in memory, does not count against this one. */
static int64_t allowance_for(tb_sqlite_heap *heap, size_t result_cap)
{
    int64_t allowance = LEAST_ALLOWANCE + CACHE_COPIES * heap->cache_size +
                        RESULT_COPIES * (int64_t)TB_MIN(result_cap, (size_t)INT32_MAX);
    heap->largest_allowance = TB_MAX(heap->largest_allowance, allowance);
    int64_t inherited = heap->used - heap->beyond_allowance.size + LEAST_ALLOWANCE;
    return TB_MAX(allowance, TB_MIN(inherited, heap->largest_allowance));
}

void tb_sqlite_heap_enter(tb_sqlite_heap *heap, size_t result_cap, const tb_stop *stop)
{
    tb_sqlite_reserve *reserve = heap->source_reserve->size ? heap->source_reserve : &shared_reserve;
    if (heap->beyond_allowance.reserve != reserve)
        repay_down_to(&heap->beyond_allowance, 0);
    heap->beyond_allowance.reserve = reserve;
    heap->from_machine.reserve = &machine_reserve;
    heap->allowance = reserve == &shared_reserve ? allowance_for(heap, result_cap) : LEAST_ALLOWANCE;
    heap->stop = stop;
    heap->exhausted = false;
    heap->peak = heap->used;
    heap->largest_value = 0;
    tb_sqlite_heap_note_value(heap, LARGEST_PAGE);
    current = heap;
}

/* A loan lasts until the memory is back with the system: what one thread has freed, another cannot always use. */
void tb_sqlite_heap_leave(tb_sqlite_heap *heap)
{
    if (heap->db && (heap->beyond_allowance.size || heap->exhausted))
        sqlite3_db_release_memory(heap->db);
    if (heap->peak - heap->used > LEAST_ALLOWANCE)
        tb_memory_give_back();
    int64_t kept = heap->db ? heap->used : 0;
    repay_down_to(&heap->beyond_allowance, kept - heap->allowance);
    repay_down_to(&heap->from_machine, kept - LEAST_ALLOWANCE);
    heap->stop = NULL;
    current = NULL;
}

int64_t tb_sqlite_heap_limit(const tb_sqlite_heap *heap)
{
    return TB_MIN(heap->allowance + heap->beyond_allowance.reserve->size, LEAST_ALLOWANCE + machine_reserve.size);
}

void tb_sqlite_reserve_lower(tb_sqlite_reserve *reserve, int64_t size)
{
    size = TB_MIN(size, INT64_MAX / 4);
    int64_t old = reserve->size;
    while (size > 0 && (!old || size < old) && !atomic_compare_exchange_weak(&reserve->size, &old, size))
        continue;
}
