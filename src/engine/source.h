/* A configured source. It owns its memory and its workers, and outlives a reload that leaves it unchanged. */
#pragma once

#include "engine/engine.h"

/* From the command line. */
typedef struct {
    bool sql_commenter;
    tb_result_format result_format;
    size_t max_result_bytes; /* 0: 64 MiB */
    bool must_exist;         /* a database that connecting would create is a fault instead */
} tb_source_defaults;

/* A driver's `prepare` may change the defaults, and the source's own fields then override them. */
typedef struct {
    tb_duration idle_time, lifetime; /* of a connection; unset for no limit */
    size_t min_connections;          /* so many stay open, however long they are idle */
    tb_duration queue_timeout;       /* unset: see tb_pool_queue_timeout */
} tb_pool_options;

typedef struct tb_source_config tb_source_config;

struct tb_source {
    tb_arena arena; /* for loading and `prepare` only */
    const char *name;
    const tb_engine *engine;
    tb_str fingerprint; /* the loader's: equal for equal definitions */
    tb_str account;     /* the same, for the server and the user alone; empty if it has no server */

    /* Decoded with engine->fields, tb_source_fields and tb_policy_fields. */
    void *config;
    tb_source_config *common;
    tb_policy_config *policy_config;
    bool has_unknown_fields; /* variables are unset, so it can be described but never connected */

    tb_policy policy;            /* not for drivers, which have the next three */
    bool is_read_only;           /* no call may write, so a connection can be made unable to */
    bool is_protected;           /* its calls share one session, which is all that they may write to */
    tb_duration default_timeout; /* of a call, where queryTimeout sets none */
    int64_t max_connections;
    tb_pool_options pool_options;
    bool sql_commenter, must_exist;
    size_t max_result_bytes;
    const char *caller_token_header; /* set: every call needs "Bearer TOKEN" in this header */
    struct tb_hooks *hooks;          /* net/hooks.h; none is set until loading or `prepare` sets one */
    struct tb_pool *pool;
    const char *version; /* the loader's, once a tool has asked for it: "PostgreSQL 17.2", or "" */

    /* private */
    atomic_int references;
    atomic_bool verified, warned_of_rights;
};

extern const tb_field tb_source_fields[]; /* those of the pool, and sqlCommenter */

/* Loading is: tb_source_new, decoding into the source's arena, tb_source_prepare. */
tb_source *tb_source_new(const char *name, const tb_engine *engine);
bool tb_source_prepare(tb_source *source, const tb_source_defaults *defaults, tb_error *err);

/* For a `prepare` whose driver has an option for the size of its pool. That replaces the default, but passes neither
 * `maxConnections` nor that field's limit. */
void tb_source_wish_connections(tb_source *source, int64_t count);

/* For the entries of its lists and of its tools' lists. */
tb_entry_reader tb_source_entry_reader(const tb_source *source, tb_arena *arena);

/* These block. The first connects and verifies, if that has not happened; otherwise the first call does it.
 * The second makes a round trip, unless all connections are at work, which is as good. */
bool tb_source_connect(tb_source *source, tb_error *err);
bool tb_source_ping(tb_source *source, tb_duration timeout, tb_error *err);

/* For work that is no tool call: begin a call, which has no arguments and whose result goes nowhere, and then block
 * while a worker runs `work` on its connection. It waits for one as long as calls hold them all. */
typedef bool tb_source_work(void *connection, tb_call *call, const void *context, tb_error *err);
void tb_source_begin_call(tb_source *source, tb_call *call, tb_arena *arena);
bool tb_source_run(tb_call *call, tb_source_work *work, const void *context, tb_error *err);

/* For the pool: a new connection, verified if none has been yet, and a round trip on one. */
void *tb_source_open(tb_source *source, tb_stop *stop, tb_error *err);
bool tb_source_ping_connection(tb_source *source, void *connection, tb_stop *stop, tb_error *err);

/* Any thread. The last release does not block: the workers close their connections and then free the source. */
tb_source *tb_source_retain(tb_source *source);
void tb_source_release(tb_source *source);

/* For a clean exit: waits until all released sources have closed. False if the time ran out. */
bool tb_sources_await_closed(tb_duration timeout);
