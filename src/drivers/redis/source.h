/* The redis and valkey sources. A connection is a tb_redis_session. */
#pragma once

#include "drivers/redis/nodes.h"
#include "engine/engine.h"
#include "net/link.h"

typedef struct {
    tb_names addresses;
    const char *username;
    tb_secret password;
    int64_t database;
    bool use_iam, disable_cache;
    bool follows_cluster; /* if the server is part of one */
    tb_link_tls tls;

    tb_redis_nodes *nodes;
} tb_redis_source;
