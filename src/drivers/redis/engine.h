/* The fields of the redis and valkey sources, and how a pool opens, checks and closes a connection. */
#pragma once

#include "drivers/redis/source.h"

extern const tb_shape tb_redis_tls_shape;
extern const tb_engine tb_redis_engine, tb_valkey_engine;
