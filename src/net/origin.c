#include "net/origin.h"

const char *tb_origin_of(tb_arena *arena, const char *scheme, const char *host, int64_t port, tb_error *err)
{
    if (port < 1 || port > UINT16_MAX) {
        tb_error_set(err, TB_ERR_CONFIG, "\"port\" must be from 1 to %d", UINT16_MAX);
        return NULL;
    }
    if (strpbrk(host, "/?#@ ")) {
        tb_error_set(err, TB_ERR_CONFIG, "\"host\" must be a name or an address, not a URL");
        return NULL;
    }
    bool needs_brackets = strchr(host, ':') && host[0] != '[';
    return tb_format(arena, needs_brackets ? "%s://[%s]:%d" : "%s://%s:%d", scheme, host, (int)port).data;
}
