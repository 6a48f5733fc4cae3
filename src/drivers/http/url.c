#include "drivers/http/url.h"

#include "base/encoding.h"
#include "net/request.h"

#include <stdlib.h>

typedef struct {
    tb_str key, value;
    size_t position;
} query_entry;
typedef TB_VEC(query_entry) query_entries;

static size_t span_until(tb_str text, const char *ends)
{
    size_t len = 0;
    while (len < text.len && !(text.data[len] && strchr(ends, text.data[len])))
        len++;
    return len;
}

/* Drops any fragment. The query is absent if there is no question mark. */
static void split_reference(tb_str reference, tb_str *path, tb_str *query)
{
    *query = tb_str_slice(reference, 0, span_until(reference, "#"));
    *path = TB_STR("");
    tb_str_next(query, '?', path);
}

static tb_str host_of(tb_str authority)
{
    const char *at = authority.data ? memrchr(authority.data, '@', authority.len) : NULL;
    return tb_host_name(at ? tb_str_from(authority, (size_t)(at + 1 - authority.data)) : authority);
}

bool tb_base_url_parse(tb_str text, tb_base_url *base, tb_error *err)
{
    tb_str scheme = tb_str_slice(text, 0, span_until(text, ":"));
    tb_str rest = tb_str_from(text, scheme.len);
    if ((!tb_str_is_nocase(scheme, "http") && !tb_str_is_nocase(scheme, "https")) || !tb_str_skip(&rest, "://"))
        return tb_fail(err, TB_ERR_CONFIG, "\"baseUrl\" must start with http:// or https://");
    tb_str authority = tb_str_slice(rest, 0, span_until(rest, "/?#"));
    base->host = host_of(authority);
    base->origin = tb_str_slice(text, 0, text.len - rest.len + authority.len);
    split_reference(tb_str_from(rest, authority.len), &base->path, &base->query);
    if (!base->host.len)
        return tb_fail(err, TB_ERR_CONFIG, "\"baseUrl\" must name a host");
    return true;
}

/* Segments are judged once decoded, since some servers decode a path before they resolve it. */
static bool check_segments(tb_arena *arena, tb_str path, tb_error *err)
{
    tb_str rest;
    if (!tb_url_decode(arena, path, TB_URL_PATH, &rest))
        return tb_fail(err, TB_ERR_TOOL, "the path has a malformed percent escape");
    while (rest.len) {
        tb_str segment = tb_str_slice(rest, 0, span_until(rest, "/\\"));
        if (tb_str_is(segment, "..") || tb_str_is(segment, "."))
            return tb_fail(err, TB_ERR_TOOL, "path cannot contain dot segments (..)");
        rest = tb_str_from(rest, TB_MIN(segment.len + 1, rest.len));
    }
    return true;
}

static void add_path(tb_buf *url, tb_str path)
{
    for (size_t i = 0; i < path.len; i++)
        if (path.data[i] && strchr("/%!$&'()*+,;=:@[]", path.data[i]))
            tb_buf_add_char(url, path.data[i]);
        else
            tb_buf_add_url(url, tb_str_slice(path, i, i + 1), TB_URL_PATH);
}

static bool is_within(tb_str path, tb_str base)
{
    if (path.len < base.len || !tb_str_equal(tb_str_slice(path, 0, base.len), base))
        return false;
    return path.len == base.len || tb_str_ends(base, "/") || path.data[base.len] == '/';
}

static bool add_resolved_path(tb_buf *url, tb_str base_path, tb_str path, tb_error *err)
{
    if (tb_str_starts(path, "//") || tb_str_starts(tb_str_from(path, span_until(path, ":/")), "://"))
        return tb_fail(err, TB_ERR_TOOL, "path must be relative and cannot override base host");
    size_t start = url->len;
    if (!tb_str_starts(path, "/")) {
        tb_str folder = base_path;
        while (path.len && folder.len && !tb_str_ends(folder, "/"))
            folder.len--;
        add_path(url, folder.len ? folder : TB_STR("/"));
        tb_str_skip(&path, "./");
    }
    add_path(url, path);
    tb_buf scope = tb_buf_new(url->arena, TB_NO_LIMIT);
    add_path(&scope, base_path);
    if (!check_segments(url->arena, path, err))
        return false;
    if (!is_within(tb_str_from(tb_buf_str(url), start), tb_buf_str(&scope)))
        return tb_fail(err, TB_ERR_TOOL, "the resolved path escapes base path: \"path\" must stay below \"baseUrl\"");
    return true;
}

static bool parse_query(tb_arena *arena, tb_str query, query_entries *entries, tb_error *err)
{
    for (tb_str value, key; tb_str_next(&query, '&', &value);) {
        if (!value.len || !tb_str_next(&value, '=', &key))
            continue;
        query_entry entry = {.position = entries->count};
        if (!tb_url_decode(arena, key, TB_URL_QUERY, &entry.key) ||
            !tb_url_decode(arena, value, TB_URL_QUERY, &entry.value))
            return tb_fail(err, TB_ERR_TOOL, "the query has a malformed percent escape");
        TB_PUSH(arena, entries, entry);
    }
    return true;
}

static int compare_entries(const void *a, const void *b)
{
    const query_entry *first = a;
    const query_entry *second = b;
    int order = tb_str_compare(first->key, second->key);
    return order ? order : (first->position > second->position) - (first->position < second->position);
}

static void add_query(tb_buf *url, query_entries entries)
{
    if (entries.count > 1)
        qsort(entries.items, entries.count, sizeof(query_entry), compare_entries);
    TB_EACH (entry, entries) {
        tb_buf_add_char(url, entry == entries.items ? '?' : '&');
        tb_buf_add_url(url, entry->key, TB_URL_QUERY);
        tb_buf_add_char(url, '=');
        tb_buf_add_url(url, entry->value, TB_URL_QUERY);
    }
}

const char *tb_url_resolve(tb_arena *arena, const tb_base_url *base, tb_str reference, tb_pairs query, tb_error *err)
{
    tb_str path, own_query;
    split_reference(reference, &path, &own_query);
    tb_buf url = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add(&url, base->origin);
    query_entries entries = {0};
    if (!add_resolved_path(&url, base->path, path, err) ||
        !parse_query(arena, path.len || own_query.data ? own_query : base->query, &entries, err))
        return NULL;
    TB_EACH (pair, query)
        TB_PUSH(arena, &entries, (query_entry){tb_str_of(pair->name), pair->value, entries.count});
    add_query(&url, entries);
    return tb_buf_str(&url).data;
}
