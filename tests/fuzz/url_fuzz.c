/* The input is a database's URL. Without its secrets it is still a URL, and leads to the same place. */
#include "config/url.h"

static bool parse(tb_arena *arena, tb_str text, tb_url *url)
{
    tb_str rest;
    return tb_url_scheme(arena, text, &rest).data && tb_url_parse(arena, rest, url, &(tb_error){.arena = arena});
}

static bool are_same(tb_names a, tb_names b)
{
    bool same = a.count == b.count;
    for (size_t i = 0; same && i < a.count; i++)
        same = strcmp(a.items[i], b.items[i]) == 0;
    return same;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    tb_str text = {(const char *)bytes, size};
    tb_url url, open;
    if (parse(&arena, text, &url)) {
        if (!parse(&arena, tb_url_without_secrets(&arena, text, &(tb_names){0}), &open))
            __builtin_trap();
        if (open.password || tb_pairs_get(open.query, "password").data)
            __builtin_trap();
        if (!are_same(url.hosts, open.hosts) || !are_same(url.ports, open.ports) || !are_same(url.path, open.path))
            __builtin_trap();
    }
    tb_arena_release(&arena);
    return 0;
}
