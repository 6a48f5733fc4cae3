/* Bounds what SQLite allocates. Its own heap limit is one number for the process and takes a lock on each allocation,
 * so each connection has an account here instead, which the thread that works on it is charged to.
 *
 * An account has an allowance, which follows from the result cap of its call. What it needs beyond that it borrows
 * from one reserve for the process, so a greedy statement cannot starve the modest ones beside it. A source with a
 * hard_heap_limit has that as its own reserve, and its accounts only the least allowance. Whatever the allowances,
 * all accounts together take no more than a third of the memory that the process may have. */
#pragma once

#include "base/clock.h"

#include <sqlite3.h>

typedef struct {
    _Atomic int64_t size; /* 0: the source has none */
    _Atomic int64_t lent;
} tb_sqlite_reserve;

typedef struct {
    tb_sqlite_reserve *reserve;
    int64_t size;
} tb_sqlite_loan;

typedef struct {
    sqlite3 *db;
    tb_sqlite_reserve *source_reserve;
    int64_t cache_size; /* as the operator set it; it comes on top of the allowance */

    /* Of the current call. */
    const tb_stop *stop;
    bool only_reads; /* nothing would have to be rolled back, so after a stop any allocation may fail */
    bool exhausted;  /* an allocation was refused, and the statement interrupted */

    /* private */
    int64_t used, peak, allowance, largest_allowance;
    tb_sqlite_loan beyond_allowance, from_machine;
    int64_t largest_value;
} tb_sqlite_heap;

/* Once, before any other call of the library. */
void tb_sqlite_heap_install(void);

/* All use of a connection stands between these. `result_cap` is 0 where there is no result. */
void tb_sqlite_heap_enter(tb_sqlite_heap *heap, size_t result_cap, const tb_stop *stop);
void tb_sqlite_heap_leave(tb_sqlite_heap *heap);

/* The account that this thread has entered, or NULL. */
tb_sqlite_heap *tb_sqlite_current_heap(void);

/* For a value that SQLite reads without allocating it. */
void tb_sqlite_heap_note_value(tb_sqlite_heap *heap, int64_t size);

/* The most that the account could hold now, were it the only borrower. */
int64_t tb_sqlite_heap_limit(const tb_sqlite_heap *heap);

/* As PRAGMA hard_heap_limit does, it can only lower a limit. */
void tb_sqlite_reserve_lower(tb_sqlite_reserve *reserve, int64_t size);
