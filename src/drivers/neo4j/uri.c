#include "drivers/neo4j/uri.h"

#include "base/encoding.h"

static const struct {
    const char *prefix;
    bool routes, encrypts, trusts_any;
} schemes[] = {
    {"bolt://", false, false, false}, {"bolt+s://", false, true, false}, {"bolt+ssc://", false, true, true},
    {"neo4j://", true, false, false}, {"neo4j+s://", true, true, false}, {"neo4j+ssc://", true, true, true},
};

static bool read_routing_context(tb_arena *arena, tb_str query, tb_bolt_uri *uri, tb_error *err)
{
    const char *form = strchr(uri->host.name, ':') ? "[%s]:%d" : "%s:%d";
    uri->routing = tb_object();
    tb_object_add(arena, &uri->routing, "address", tb_string(tb_format(arena, form, uri->host.name, uri->host.port)));
    for (tb_str pair, key; query.len && tb_str_next(&query, '&', &pair);) {
        tb_str_next(&pair, '=', &key);
        if (!key.len || !pair.len || !tb_url_decode(arena, key, TB_URL_QUERY, &key) ||
            !tb_url_decode(arena, pair, TB_URL_QUERY, &pair) || tb_get_key(&uri->routing, key))
            return tb_fail(err, TB_ERR_CONFIG,
                           "the query of \"uri\" must be pairs of key=value, each key once, and none \"address\"");
        TB_PUSH(arena, &uri->routing.object, (tb_member){key, tb_string(pair)});
    }
    return true;
}

/* A login and a path are ignored, as Neo4j's own drivers ignore them. */
static bool read_host(tb_arena *arena, tb_str place, tb_host *host, tb_error *err)
{
    tb_str authority = {0};
    tb_str_next(&place, '/', &authority);
    const char *at = authority.len ? memrchr(authority.data, '@', authority.len) : NULL;
    if (at)
        authority = tb_str_from(authority, (size_t)(at + 1 - authority.data));
    if (!tb_host_parse(arena, authority, TB_BOLT_PORT, host))
        return tb_fail(err, TB_ERR_CONFIG, "\"uri\" must have a host, and may have a port from 1 to 65535");
    return true;
}

bool tb_bolt_uri_parse(tb_arena *arena, tb_str text, tb_bolt_uri *uri, tb_error *err)
{
    *uri = (tb_bolt_uri){0};
    if (tb_str_skip(&text, "bolt+unix://")) {
        uri->host.name = tb_str_copy(arena, text).data;
        if (!tb_str_starts(text, "/"))
            return tb_fail(err, TB_ERR_CONFIG, "\"uri\" must have the socket's whole path");
        return true;
    }
    for (size_t i = 0; i < TB_COUNT(schemes); i++) {
        size_t prefix_len = strlen(schemes[i].prefix);
        if (text.len < prefix_len || !tb_str_is_nocase(tb_str_slice(text, 0, prefix_len), schemes[i].prefix))
            continue;
        uri->tls = (tb_link_tls){.enabled = schemes[i].encrypts, .skip_certificate_check = schemes[i].trusts_any};
        tb_str query = tb_str_from(text, prefix_len), place;
        tb_str_next(&query, '?', &place);
        if (!read_host(arena, place, &uri->host, err))
            return false;
        if (schemes[i].routes)
            return read_routing_context(arena, query, uri, err);
        if (query.len)
            return tb_fail(err, TB_ERR_CONFIG, "only a neo4j:// \"uri\" can have a query");
        return true;
    }
    return tb_fail(err, TB_ERR_CONFIG,
                   "\"uri\" must start with bolt://, neo4j://, either with +s or +ssc, or bolt+unix://");
}
