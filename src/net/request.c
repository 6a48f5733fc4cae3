#include "net/request.h"

#include "base/encoding.h"
#include "os/socket.h"

#include <stdio.h>

bool tb_query_parse(tb_arena *arena, tb_str query, tb_pairs *pairs, tb_error *err)
{
    *pairs = (tb_pairs){0};
    for (tb_str pair; tb_str_next(&query, '&', &pair);) {
        if (!pair.len)
            continue;
        if (memchr(pair.data, ';', pair.len))
            return tb_fail(err, TB_ERR_REQUEST, "the URL's query holds a semicolon; write it as %%3B");
        tb_str name, value = TB_STR("");
        tb_str_next(&pair, '=', &name);
        if (!tb_url_decode(arena, name, TB_URL_QUERY, &name) || tb_str_has_nul(name) ||
            (pair.len && !tb_url_decode(arena, pair, TB_URL_QUERY, &value)))
            return tb_fail(err, TB_ERR_REQUEST, "the URL's query holds an invalid %% escape");
        TB_PUSH(arena, pairs, (tb_pair){name.data, value});
    }
    return true;
}

tb_str tb_host_name(tb_str authority)
{
    size_t end = authority.len;
    while (end && tb_is_digit(authority.data[end - 1]))
        end--;
    tb_str host = end && authority.data[end - 1] == ':' ? tb_str_slice(authority, 0, end - 1) : authority;
    if (tb_str_starts(host, "[") && tb_str_ends(host, "]"))
        return tb_str_slice(host, 1, host.len - 1);
    return tb_str_contains(host, ":") ? authority : host; /* a bare IPv6 address has no port */
}

bool tb_host_is_loopback(tb_str host)
{
    size_t tail = TB_MIN(host.len, strlen(".localhost"));
    if (tb_str_is_nocase(host, "localhost") || tb_str_is_nocase(tb_str_from(host, host.len - tail), ".localhost"))
        return true;
    char text[INET6_ADDRSTRLEN];
    unsigned char v4[sizeof(struct in_addr)];
    struct in6_addr v6;
    if ((size_t)snprintf(text, sizeof text, "%.*s", TB_STR_ARG(host)) >= sizeof text)
        return false;
    if (inet_pton(AF_INET, text, v4) == 1)
        return v4[0] == IN_LOOPBACKNET;
    return inet_pton(AF_INET6, text, &v6) == 1 &&
           (IN6_IS_ADDR_LOOPBACK(&v6) || (IN6_IS_ADDR_V4MAPPED(&v6) && v6.s6_addr[12] == IN_LOOPBACKNET));
}

tb_str tb_only_header(tb_pairs headers, const char *name)
{
    tb_str value = {0}, wanted = tb_str_of(name);
    TB_EACH (header, headers) {
        if (!tb_str_is_nocase(wanted, header->name))
            continue;
        if (value.data)
            return (tb_str){0};
        value = header->value.data ? header->value : TB_STR("");
    }
    return value;
}
