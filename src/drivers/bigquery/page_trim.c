#include "drivers/bigquery/page_trim.h"

#include "base/json_scan.h"

/* Just after the bracket that opens the rows, or the page's length. */
static size_t find_rows(tb_str page)
{
    tb_json_scanner scanner = {0};
    int depth = 0;
    bool follows_key = false;
    for (size_t i = 0; i < page.len; i++) {
        if (tb_json_in_string(&scanner, page.data[i]))
            continue;
        if (depth == 1 && page.data[i] == ':')
            follows_key = tb_str_ends(tb_str_trim(tb_str_slice(page, 0, i)), "\"rows\"");
        if (depth == 1 && page.data[i] == '[' && follows_key)
            return i + 1;
        depth += tb_json_nesting(page.data[i]);
    }
    return page.len;
}

bool tb_bq_trim_page(tb_arena *arena, tb_str *page, size_t useful_bytes)
{
    if (page->len <= useful_bytes)
        return false;
    size_t at = find_rows(*page); /* it stops at the bracket that closes the rows */
    size_t kept_end = at;         /* of the last row that is within the useful bytes */
    size_t solid = 0;             /* the bytes so far that are not white space */
    tb_json_scanner scanner = {0};
    for (int depth = 0; at < page->len; at++) {
        char c = page->data[at];
        bool in_string = tb_json_in_string(&scanner, c);
        depth += in_string ? 0 : tb_json_nesting(c);
        if (depth < 0)
            break;
        solid += in_string || !tb_is_space(c);
        if (!in_string && depth == 0 && c == ',' && solid <= useful_bytes)
            kept_end = at;
    }
    if (solid <= useful_bytes || at == page->len)
        return false;
    tb_buf trimmed = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add(&trimmed, tb_str_slice(*page, 0, kept_end));
    tb_buf_add(&trimmed, tb_str_from(*page, at));
    *page = tb_buf_str(&trimmed);
    return true;
}
