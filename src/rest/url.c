#include "rest/url.h"

#include "base/encoding.h"

void tb_rest_url_add(tb_buf *url, const char *collection, tb_str id)
{
    tb_buf_printf(url, "/%s/", collection);
    tb_buf_add_url(url, id, TB_URL_PATH);
}

void tb_rest_url_query(tb_buf *url, const char *name, tb_str value)
{
    if (!value.len)
        return;
    tb_buf_printf(url, "%c%s=", tb_str_contains(tb_buf_str(url), "?") ? '&' : '?', name);
    tb_buf_add_url(url, value, TB_URL_QUERY);
}
