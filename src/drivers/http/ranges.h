/* Which IP addresses an http source may connect to. No I/O. */
#pragma once

#include "base/str.h"
#include "os/socket.h"

/* IPv4 is held in its IPv6 form, ::ffff:a.b.c.d, so that neither spelling gets past a range in the other. */
typedef struct {
    struct in6_addr address;
    unsigned bits;
} tb_ip_range;

typedef TB_VEC(tb_ip_range) tb_ip_ranges;

typedef struct {
    tb_ip_ranges allowed, blocked; /* the first beats the second, which beats the default */
    bool allow_private;
} tb_ip_rules;

/* An address, or an address and a prefix length: 10.0.0.0/8. */
bool tb_ip_range_parse(tb_str text, tb_ip_range *range);

struct in6_addr tb_ip_from_v4(struct in_addr address);
bool tb_ip_is_admitted(const tb_ip_rules *rules, const struct in6_addr *address);
