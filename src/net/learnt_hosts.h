/* The servers that a cluster has named, for when those of the configuration are down. A source's workers share the
 * list, so each function locks. */
#pragma once

#include "net/address.h"

typedef TB_VEC(tb_host) tb_hosts;
typedef struct tb_learnt_hosts tb_learnt_hosts;

tb_learnt_hosts *tb_learnt_hosts_new(tb_arena *owner);

/* Copies the first few dozen. */
void tb_learnt_hosts_replace(tb_learnt_hosts *learnt, tb_hosts hosts);

/* Copies of those that are not among `tried`. */
tb_hosts tb_learnt_hosts_get(tb_learnt_hosts *learnt, tb_arena *arena, tb_hosts tried);

bool tb_hosts_have(tb_hosts hosts, const tb_host *host);
