#include "config/url.h"

#include "base/encoding.h"
#include "base/number.h"

#define ESCAPING_ADVICE "in a user or a password, write @ as %%40, / as %%2F, ? as %%3F and %% as %%25"

tb_str tb_url_scheme(tb_arena *arena, tb_str text, tb_str *rest)
{
    tb_str scheme, name;
    *rest = text;
    if (!tb_str_next(rest, ':', &scheme) || !rest->data || !scheme.len)
        return (tb_str){0};
    for (size_t i = 0; i < scheme.len; i++)
        if (!tb_is_word(scheme.data[i]) && scheme.data[i] != '+' && scheme.data[i] != '-')
            return (tb_str){0};
    tb_str_next(&scheme, '+', &name);
    return tb_str_lower(arena, name);
}

/* The pieces of "//LOGIN@HOSTS/PATH?QUERY", still escaped. Those that it lacks are absent. */
typedef struct {
    tb_str login, hosts, path, query;
} pieces;

static pieces split(tb_str rest)
{
    pieces found = {.query = rest};
    tb_str_next(&found.query, '?', &found.path);
    tb_str_next(&found.path, '/', &found.hosts);
    const char *at = found.hosts.len ? memrchr(found.hosts.data, '@', found.hosts.len) : NULL;
    if (at) {
        found.login = tb_str_slice(found.hosts, 0, (size_t)(at - found.hosts.data));
        found.hosts = tb_str_from(found.hosts, found.login.len + 1);
    }
    return found;
}

static bool unescape(tb_arena *arena, tb_str text, const char **out, tb_error *err)
{
    tb_str plain;
    if (!tb_url_decode(arena, text, TB_URL_PATH, &plain) || tb_str_has_nul(plain))
        return tb_fail(err, TB_ERR_CONFIG, "the URL has a malformed %% escape; " ESCAPING_ADVICE);
    *out = tb_str_copy(arena, plain).data;
    return true;
}

static bool names_secret(tb_arena *arena, tb_str key)
{
    tb_str lower = tb_str_lower(arena, key);
    for (const char *const *word = TB_WORDS("password", "passwd", "passphrase", "pwd", "privatekey", "secret"); *word;
         word++)
        if (tb_str_contains(lower, *word))
            return true;
    return tb_str_ends(lower, "token");
}

/* After JDBC's ; or a misplaced & or ?, a secret would count as part of a name or a value, which errors quote. */
static bool check_no_stray_secret(tb_arena *arena, tb_str text, tb_error *err)
{
    const char *equals = text.len ? memrchr(text.data, '=', text.len) : NULL;
    if (!equals || !names_secret(arena, tb_str_slice(text, 0, (size_t)(equals - text.data))))
        return true;
    return tb_fail(err, TB_ERR_CONFIG,
                   "the URL has a password in a wrong place; write USER:PASSWORD@HOST, and options as ?A=1&B=2");
}

static bool read_login(tb_arena *arena, tb_str login, tb_url *url, tb_error *err)
{
    tb_str user;
    if (!tb_str_next(&login, ':', &user))
        return true;
    if (user.len && !unescape(arena, user, &url->user, err))
        return false;
    if (!login.len)
        return true;
    return unescape(arena, login, &url->password, err);
}

static bool read_host(tb_arena *arena, tb_str text, tb_url *url, tb_error *err)
{
    tb_str host = TB_STR(""), port = text;
    if (tb_str_skip(&port, "[")) {
        tb_str_next(&port, ']', &host);
        if (!port.data || (port.len && !tb_str_skip(&port, ":")))
            return tb_fail(err, TB_ERR_CONFIG, "the URL's IPv6 address must be written as [ADDRESS] or [ADDRESS]:PORT");
    } else {
        tb_str_next(&port, ':', &host);
    }
    int64_t number = 0;
    if (port.len && (!tb_parse_int(port, &number) || number < 1 || number > UINT16_MAX))
        return tb_fail(err, TB_ERR_CONFIG, "the URL's port must be a number from 1 to 65535; " ESCAPING_ADVICE);
    const char *name;
    if (!unescape(arena, host, &name, err))
        return false;
    TB_PUSH(arena, &url->hosts, name);
    TB_PUSH(arena, &url->ports, number ? tb_format(arena, "%d", (int)number).data : "");
    return true;
}

static bool read_path(tb_arena *arena, tb_str path, tb_url *url, tb_error *err)
{
    for (tb_str segment; tb_str_next(&path, '/', &segment);) {
        const char *name;
        if (!unescape(arena, segment, &name, err))
            return false;
        if (*name)
            TB_PUSH(arena, &url->path, name);
    }
    return true;
}

static bool read_query(tb_arena *arena, tb_str query, tb_url *url, tb_error *err)
{
    for (tb_str pair, key; tb_str_next(&query, '&', &pair);) {
        if (!pair.len)
            continue;
        tb_str_next(&pair, '=', &key);
        if (!key.len || !pair.data)
            return tb_fail(err, TB_ERR_CONFIG, "each option after the URL's ? must be KEY=VALUE");
        if (!names_secret(arena, key) && !check_no_stray_secret(arena, pair, err))
            return false;
        const char *name, *value;
        if (!unescape(arena, key, &name, err) || !unescape(arena, pair, &value, err))
            return false;
        TB_PUSH(arena, &url->query, (tb_pair){name, tb_str_of(value)});
    }
    return true;
}

bool tb_url_parse(tb_arena *arena, tb_str rest, tb_url *url, tb_error *err)
{
    *url = (tb_url){0};
    if (!tb_str_skip(&rest, "//"))
        return tb_fail(err, TB_ERR_CONFIG, "the URL needs // after its scheme");
    pieces parts = split(rest);
    /* A / or ? in the password ends the host early. Pieces of the password would then show in errors as the host, the
     * port or the database. */
    bool may_have_password = tb_str_contains(parts.login, ":") || tb_str_contains(parts.hosts, ":");
    if (may_have_password && (tb_str_contains(parts.path, "@") || tb_str_contains(parts.query, "@")))
        return tb_fail(err, TB_ERR_CONFIG, "the URL has an @ after its host; " ESCAPING_ADVICE);
    if (!check_no_stray_secret(arena, parts.hosts, err) || !check_no_stray_secret(arena, parts.path, err) ||
        !read_login(arena, parts.login, url, err))
        return false;
    for (tb_str hosts = parts.hosts, host; parts.hosts.len && tb_str_next(&hosts, ',', &host);)
        if (!read_host(arena, host, url, err))
            return false;
    return read_path(arena, parts.path, url, err) && read_query(arena, parts.query, url, err);
}

tb_str tb_url_without_secrets(tb_arena *arena, tb_str text, tb_names *dropped_keys)
{
    tb_str rest, user;
    tb_url_scheme(arena, text, &rest);
    tb_str_skip(&rest, "//");
    pieces parts = split(rest);
    tb_buf out = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add(&out, tb_str_slice(text, 0, text.len - rest.len));
    if (tb_str_next(&parts.login, ':', &user) && user.len)
        tb_buf_printf(&out, "%.*s@", TB_STR_ARG(user));
    if (parts.login.len)
        TB_PUSH(arena, dropped_keys, "password");
    tb_buf_printf(&out, "%.*s%s%.*s", TB_STR_ARG(parts.hosts), parts.path.data ? "/" : "", TB_STR_ARG(parts.path));
    char separator = '?';
    for (tb_str pair, key; tb_str_next(&parts.query, '&', &pair);) {
        tb_str value = pair;
        if (!pair.len || !tb_str_next(&value, '=', &key) || !tb_url_decode(arena, key, TB_URL_PATH, &key))
            continue;
        if (!names_secret(arena, key)) {
            tb_buf_printf(&out, "%c%.*s", separator, TB_STR_ARG(pair));
            separator = '&';
        } else if (!tb_names_has(*dropped_keys, key)) {
            TB_PUSH(arena, dropped_keys, tb_str_copy(arena, key).data);
        }
    }
    return tb_buf_str(&out);
}
