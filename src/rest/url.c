#include "rest/url.h"

#include "base/encoding.h"

#include <stdlib.h>

bool tb_rest_root_parse(tb_arena *arena, const char *field, const char *text, tb_rest_root *root, tb_error *err)
{
    tb_str whole = tb_str_trim(tb_str_of(text));
    while (tb_str_ends(whole, "/"))
        whole.len--;
    whole = tb_str_copy(arena, whole);
    tb_str rest = tb_str_lower(arena, whole);
    bool has_scheme = tb_str_skip(&rest, "https://") || tb_str_skip(&rest, "http://");
    size_t host_length = has_scheme ? strcspn(rest.data, "/") : 0;
    if (!host_length || strcspn(rest.data, "?# \t\r\n") != rest.len)
        return tb_fail(err, TB_ERR_CONFIG, "\"%s\" takes a URL that starts with http:// or https://, without a query",
                       field);
    root->whole = whole.data;
    root->origin = tb_str_copy(arena, tb_str_slice(whole, 0, whole.len - rest.len + host_length)).data;
    return true;
}

const char *tb_rest_emulator_root(tb_arena *arena, const char *variable)
{
    tb_str host = tb_str_of(variable ? getenv(variable) : NULL);
    if (!host.len)
        return NULL;
    host.len -= tb_str_ends(host, "/");
    return tb_format(arena, "%s%.*s", tb_str_contains(host, "://") ? "" : "http://", TB_STR_ARG(host)).data;
}

void tb_rest_url_add(tb_buf *url, const char *collection, tb_str id)
{
    tb_buf_printf(url, "/%s/", collection);
    tb_buf_add_url(url, id, TB_URL_PATH);
}

void tb_rest_add_form(tb_buf *body, tb_pairs pairs)
{
    TB_EACH (pair, pairs) {
        tb_buf_add_text(body, pair == pairs.items ? "" : "&");
        tb_buf_add_url(body, tb_str_of(pair->name), TB_URL_QUERY);
        tb_buf_add_char(body, '=');
        tb_buf_add_url(body, pair->value, TB_URL_QUERY);
    }
}

void tb_rest_url_add_query(tb_buf *url, tb_pairs pairs)
{
    if (pairs.count)
        tb_buf_add_char(url, tb_str_contains(tb_buf_str(url), "?") ? '&' : '?');
    tb_rest_add_form(url, pairs);
}

void tb_rest_url_query(tb_buf *url, const char *name, tb_str value)
{
    if (value.len)
        tb_rest_url_add_query(url, (tb_pairs){.items = &(tb_pair){name, value}, .count = 1});
}
