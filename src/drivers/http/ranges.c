#include "drivers/http/ranges.h"

#include "base/number.h"

#define V4(a, b, c, bits) \
    { \
        {.s6_addr = {[10] = 0xff, 0xff, a, b, c}}, V4_PREFIX_BITS + (bits) \
    }
#define V6(a, b, c, d, bits) \
    { \
        {.s6_addr = {a, b, c, d}}, bits \
    }

enum { V4_PREFIX_BITS = 96, ADDRESS_BITS = 128 };

static const tb_ip_range all_v4 = V4(0, 0, 0, 0);
static const tb_ip_range global_v6 = V6(0x20, 0, 0, 0, 3);
static const tb_ip_range nat64 = V6(0, 0x64, 0xff, 0x9b, 96);
static const tb_ip_range six_to_four = V6(0x20, 0x02, 0, 0, 16);

/* From IANA's registries of special-purpose addresses. */
static const tb_ip_range not_global[] = {
    V4(0, 0, 0, 8),                 /* this network */
    V4(10, 0, 0, 8),                /* private */
    V4(100, 64, 0, 10),             /* carrier-grade NAT */
    V4(127, 0, 0, 8),               /* loopback */
    V4(169, 254, 0, 16),            /* link-local */
    V4(172, 16, 0, 12),             /* private */
    V4(192, 0, 0, 24),              /* protocol assignments */
    V4(192, 0, 2, 24),              /* documentation */
    V4(192, 168, 0, 16),            /* private */
    V4(198, 18, 0, 15),             /* benchmarks */
    V4(198, 51, 100, 24),           /* documentation */
    V4(203, 0, 113, 24),            /* documentation */
    V4(224, 0, 0, 3),               /* multicast, reserved and broadcast */
    V6(0x20, 0x01, 0, 0, 32),       /* Teredo */
    V6(0x20, 0x01, 0x0d, 0xb8, 32), /* documentation */
};

struct in6_addr tb_ip_from_v4(struct in_addr address)
{
    struct in6_addr mapped = all_v4.address;
    memcpy(mapped.s6_addr + V4_PREFIX_BITS / 8, &address, sizeof address);
    return mapped;
}

bool tb_ip_range_parse(tb_str text, tb_ip_range *range)
{
    char address[INET6_ADDRSTRLEN] = "";
    tb_str before;
    if (!tb_str_next(&text, '/', &before) || before.len >= sizeof address || tb_str_has_nul(before))
        return false;
    memcpy(address, before.data, before.len);
    struct in_addr v4;
    unsigned skipped = inet_pton(AF_INET, address, &v4) == 1 ? V4_PREFIX_BITS : 0;
    if (skipped)
        range->address = tb_ip_from_v4(v4);
    else if (inet_pton(AF_INET6, address, &range->address) != 1)
        return false;
    int64_t bits = ADDRESS_BITS - skipped;
    if (text.data && (!tb_parse_int(text, &bits) || !tb_is_digit(text.data[0]) || bits > ADDRESS_BITS - skipped))
        return false;
    range->bits = (unsigned)bits + skipped;
    return true;
}

static bool has_prefix(const tb_ip_range *range, const struct in6_addr *address)
{
    size_t whole = range->bits / 8;
    unsigned rest = range->bits % 8;
    return memcmp(range->address.s6_addr, address->s6_addr, whole) == 0 &&
           (!rest || (range->address.s6_addr[whole] ^ address->s6_addr[whole]) >> (8 - rest) == 0);
}

/* A wide IPv6 range such as ::/0 does not take in IPv4. */
static bool is_in_any(const tb_ip_range *ranges, size_t count, const struct in6_addr *address)
{
    for (size_t i = 0; i < count; i++)
        if (has_prefix(&ranges[i], address) && (ranges[i].bits >= V4_PREFIX_BITS || !has_prefix(&all_v4, address)))
            return true;
    return false;
}

bool tb_ip_is_admitted(const tb_ip_rules *rules, const struct in6_addr *address)
{
    if (is_in_any(rules->allowed.items, rules->allowed.count, address))
        return true;
    if (is_in_any(rules->blocked.items, rules->blocked.count, address))
        return false;
    if (has_prefix(&nat64, address) || has_prefix(&six_to_four, address)) {
        struct in_addr carried; /* a gateway would pass the connection on to it */
        memcpy(&carried, address->s6_addr + (has_prefix(&nat64, address) ? nat64.bits : six_to_four.bits) / 8,
               sizeof carried);
        struct in6_addr target = tb_ip_from_v4(carried);
        return tb_ip_is_admitted(rules, &target);
    }
    return rules->allow_private || ((has_prefix(&all_v4, address) || has_prefix(&global_v6, address)) &&
                                    !is_in_any(not_global, TB_COUNT(not_global), address));
}
