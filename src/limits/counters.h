/* What is counted for a caller, and under which keys. The counts are in this process ("limits/tallies.h" and
 * "limits/slots.h"), or in a source that replicas share ("limits/shared.h").
 *
 * A caller's name may be a secure value. Only its keyed hash leaves this file, and no message has even that. */
#pragma once

#include "limits/config.h"

/* Where a catalog's counts are kept. Zeroed, that is this process. */
typedef struct tb_state {
    tb_source *source; /* that of --state-source */
    tb_str secret;     /* the key of the hashes, the same on all replicas */
} tb_state;

enum { TB_MAX_RULES = 2 }; /* the source's and the tool's */

typedef struct {
    const tb_caller_limits *limits;
    const char *owner;  /* source "orders", or tool "ask" */
    const tb_param *by; /* among the tool's parameters; NULL if it has none of that name */
    tb_str caller;      /* of one call; absent for all who have no name, who so count as one */
} tb_caller_rule;

/* The limits that bind a tool, and with the callers filled in, one call. */
typedef struct tb_caller_rules {
    const tb_state *state;
    const char *group; /* the name of the source, or of a tool that has none */
    tb_caller_rule items[TB_MAX_RULES];
    size_t count;
} tb_caller_rules;

typedef enum {
    TB_CONCURRENT_CALLS,
    TB_CALLS_PER_MINUTE,
    TB_BYTES_PER_DAY,
    TB_CONFIRMATIONS,
    TB_MEASURE_COUNT
} tb_measure;

typedef struct {
    unsigned char bytes[16];
} tb_counter_key;

typedef struct {
    tb_counter_key key;
    int64_t limit;
    const char *owner;
    int64_t window; /* after a charge: tells the window that took it from later ones */
} tb_counter;

/* Counters that are checked and changed together. */
typedef struct {
    tb_measure measure;
    const char *group;
    tb_counter items[TB_MAX_RULES];
    size_t count;
} tb_counters;

/* Blocks, so it belongs to loading. It has to succeed before any key is made. */
bool tb_counters_prepare(tb_error *err);

tb_counters tb_counters_for(tb_arena *arena, const tb_caller_rules *rules, tb_measure measure);
tb_counters tb_counters_for_confirmation(tb_arena *arena, const tb_state *state, tb_str nonce);

/* For tsearch, over structs that begin with a key. */
int tb_counter_key_compare(const void *a, const void *b);

/* A counter's window begins with its first charge, and the counter is forgotten when that ends. */
tb_duration tb_window_length(tb_measure measure);

/* Adds `amount` to all of the counters, or else to none, if one would pass its limit. */
typedef struct {
    tb_counters counters;
    int64_t amount;

    const tb_counter *exceeded; /* NULL if it was added */
    int64_t used;               /* of that counter */
    tb_duration time_left;      /* of its window */
} tb_charge;

/* "42s" or "13h20m0s": rounded up, so that a call after so long is past the window. */
const char *tb_charge_time_left(tb_arena *arena, const tb_charge *charge);
