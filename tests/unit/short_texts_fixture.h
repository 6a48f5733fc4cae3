/* What must hold for the parsers of one-line texts, whatever they are given. Each check adds to `accepted` when its
 * parser takes the text. */
#pragma once

#include "base/clock.h"
#include "base/iso_time.h"
#include "net/address.h"
#include "net/trace_context.h"
#include "rest/url.h"

#include <regex.h>
#include <stdlib.h>

static inline bool host_reads_back(tb_arena *arena, const char *text, size_t *accepted)
{
    tb_host host, again;
    if (!tb_host_parse(arena, tb_str_of(text), 1, &host))
        return true;
    ++*accepted;
    if (tb_is_socket_path(host.name) || !strstr(text, host.name))
        return false;
    if (!tb_host_parse(arena, tb_format(arena, "[%s]:%d", host.name, host.port), 1, &again))
        return false;
    return strcmp(again.name, host.name) == 0 && again.port == host.port;
}

static inline bool time_reads_back(tb_arena *arena, const char *text, size_t *accepted)
{
    int64_t milliseconds, again;
    if (!tb_parse_time(text, &milliseconds))
        return true;
    ++*accepted;
    if (tb_str_starts(tb_str_of(text), "0000") || tb_str_starts(tb_str_of(text), "9999"))
        return true; /* in UTC its year may not have four digits */
    tb_division seconds = tb_divide_down(milliseconds, 1000);
    tb_buf written = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_utc_time(&written, seconds.whole, (int32_t)(seconds.rest * TB_MILLISECOND));
    return tb_parse_time(tb_str_copy(arena, tb_buf_str(&written)).data, &again) && again == milliseconds;
}

static inline bool root_has_no_query(tb_arena *arena, const char *text, size_t *accepted)
{
    tb_rest_root root;
    if (!tb_rest_root_parse(arena, "url", text, &root, &(tb_error){.arena = arena}))
        return true;
    ++*accepted;
    tb_str path = tb_str_of(root.whole);
    if (!strstr(text, root.whole) || strpbrk(root.whole, "?#\r\n ") || !tb_str_skip(&path, root.origin))
        return false;
    return !path.len || (tb_str_starts(path, "/") && !tb_str_ends(path, "/"));
}

static inline bool trace_id_follows_the_grammar(tb_arena *arena, const char *text, size_t *accepted)
{
    (void)arena;
    static regex_t form, zero_id;
    static bool is_compiled;
    if (!is_compiled) {
        if (regcomp(&form, "^00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$", REG_EXTENDED | REG_NOSUB) != 0 ||
            regcomp(&zero_id, "-0+-", REG_EXTENDED | REG_NOSUB) != 0)
            abort();
        is_compiled = true;
    }
    tb_str id = tb_trace_id_of(tb_str_of(text));
    if (regexec(&form, text, 0, NULL, 0) != 0 || regexec(&zero_id, text, 0, NULL, 0) == 0)
        return !id.data;
    ++*accepted;
    return tb_str_equal(id, (tb_str){text + strlen("00-"), 32});
}

static const struct {
    bool (*holds)(tb_arena *arena, const char *text, size_t *accepted);
    const char *example;
} short_text_parsers[] = {
    {host_reads_back, "[fe80::1%eth0]:6379"},
    {time_reads_back, "2024-02-29T23:59:58.1234-01:30"},
    {root_has_no_query, "https://example.com:8443/v1/"},
    {trace_id_follows_the_grammar, "00-00000000000000000000000000000a00-00000000000000b0-01"},
};
