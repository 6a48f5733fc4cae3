#include "auth/google_api.h"

#include "base/buf.h"

#include <stdlib.h>

const char *tb_google_api_root(tb_arena *arena, const char *service)
{
    tb_buf name = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&name, "CLOUDSDK_API_ENDPOINT_OVERRIDES_");
    for (const char *c = service; *c; c++)
        tb_buf_add_char(&name, (char)(tb_is_letter(*c) ? *c & ~0x20 : *c));
    tb_str root = tb_str_of(getenv(tb_buf_str(&name).data));
    if (!root.len)
        return tb_format(arena, "https://%s.googleapis.com", service).data;
    return tb_str_copy(arena, tb_str_slice(root, 0, root.len - tb_str_ends(root, "/"))).data;
}

const char *tb_google_regional_root(tb_arena *arena, const char *service, tb_str location)
{
    const char *root = tb_google_api_root(arena, service);
    bool is_regional = location.len && !tb_str_is(location, "global") &&
                       tb_str_is(tb_format(arena, "https://%s." TB_GOOGLE_UNIVERSE, service), root);
    for (size_t i = 0; i < location.len; i++)
        is_regional &= tb_is_word(location.data[i]) || location.data[i] == '-';
    if (!is_regional)
        return root;
    if (tb_str_contains(location, "-"))
        return tb_format(arena, "https://%s-%.*s." TB_GOOGLE_UNIVERSE, service, TB_STR_ARG(location)).data;
    return tb_format(arena, "https://%s.%.*s.rep." TB_GOOGLE_UNIVERSE, service, TB_STR_ARG(location)).data;
}

const char *tb_google_url_in(tb_arena *arena, const char *universe, const char *url)
{
    tb_str host = tb_str_of(url);
    if (!tb_str_skip(&host, "https://"))
        return url;
    host.len = strcspn(host.data, "/?");
    if (!tb_str_ends(host, "." TB_GOOGLE_UNIVERSE))
        return url;
    tb_str service = tb_str_slice(host, 0, host.len - strlen(TB_GOOGLE_UNIVERSE));
    return tb_format(arena, "https://%.*s%s%s", TB_STR_ARG(service), universe, host.data + host.len).data;
}
