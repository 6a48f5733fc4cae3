#include "client.h"

#include "build_info.h"

#include <curl/curl.h>
#include <stdlib.h>

enum { DEFAULT_TIMEOUT_MS = 60000, DEFAULT_CEILING = 64 << 20, HIGHEST_CEILING = 1 << 30 };

static bool is_plain_http(const char *url)
{
    return strncasecmp(url, "http://", strlen("http://")) == 0;
}

/* The length of the scheme and the host, or 0 if this is no URL for us. */
static size_t origin_length(const char *url)
{
    if (!url || (!is_plain_http(url) && strncasecmp(url, "https://", strlen("https://")) != 0))
        return 0;
    CURLU *parsed = tb_must(curl_url());
    bool valid = curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK;
    curl_url_cleanup(parsed);
    size_t scheme = strcspn(url, "/") + 2, host = strcspn(url + scheme, "/?#");
    return valid && host ? scheme + host : 0;
}

static bool set_url(tbx_client *client, const char *url, tbx_error *err)
{
    size_t origin = origin_length(url);
    if (!origin) /* not quoted: a URL can hold a password, or bind a secure value */
        return tbc_fail(err, TBX_USAGE, "the URL is no valid http:// or https:// URL");
    tb_str path = {url + origin, strcspn(url + origin, "?#")};
    const char *query = path.data + path.len, *suffix = "";
    if (!tb_str_contains(path, "/mcp/")) {
        while (tb_str_ends(path, "/"))
            path.len--;
        suffix = tb_str_ends(path, "/mcp") ? "/" : "/mcp/";
    }
    client->base_url = tb_format(&client->arena, "%.*s%s", (int)(origin + path.len), url, suffix).data;
    client->query = tb_str_copy(&client->arena, (tb_str){query, strcspn(query, "#")}).data;
    return true;
}

static bool add_version(tb_arena *arena, unsigned *set, const char *name, tbx_error *err)
{
    unsigned named = tbc_versions_named(tb_str_of(name));
    if (!named)
        return tbc_fail(err, TBX_USAGE, "unknown protocol version '%s': the known ones are %s", name,
                        tbc_versions_text(arena, TBC_ALL_VERSIONS));
    *set |= named;
    return true;
}

static bool set_versions(tbx_client *client, const tbx_options *options, tbx_error *err)
{
    unsigned allowed = options->allowed_protocols ? 0 : TBC_ALL_VERSIONS, first = 0;
    for (const char *const *name = options->allowed_protocols; name && *name; name++)
        if (!add_version(&client->arena, &allowed, *name, err))
            return false;
    if (!allowed)
        return tbc_fail(err, TBX_USAGE, "allowed_protocols is empty");
    if (options->protocol && !add_version(&client->arena, &first, options->protocol, err))
        return false;
    if (first & ~allowed)
        return tbc_fail(err, TBX_USAGE, "protocol '%s' is not among allowed_protocols", options->protocol);
    client->allowed_versions = allowed;
    client->version = tbc_newest_version(first ? first : allowed);
    return true;
}

static tbx_client *new_client(void)
{
    tbx_client *client = tb_alloc_owner(sizeof *client);
    client->holders = 1;
    client->connections = tb_http_pool_new(&client->arena);
    pthread_mutex_init(&client->mutex, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&client->greeting_ended, &attributes);
    pthread_condattr_destroy(&attributes);
    return client;
}

tbx_client *tbx_client_new(const tbx_options *options, tbx_error *err)
{
    tbx_client *client = new_client();
    if (!set_url(client, options ? options->url : NULL, err) || !options || !set_versions(client, options, err) ||
        !tbc_givens_check(options->headers, TBC_HEADER, err)) {
        tbx_client_free(client);
        return NULL;
    }
    client->name = tb_text_copy(&client->arena, options->client_name ? options->client_name : "toolbox-core-c");
    client->software_version =
        tb_text_copy(&client->arena, options->client_version ? options->client_version : TB_VERSION);
    client->timeout = (options->timeout_ms ? options->timeout_ms : DEFAULT_TIMEOUT_MS) * TB_MILLISECOND;
    client->max_response_bytes =
        options->max_response_bytes ? TB_MIN(options->max_response_bytes, HIGHEST_CEILING) : DEFAULT_CEILING;
    client->warn = options->warn;
    client->warn_ctx = options->warn_ctx;
    TBC_EACH_GIVEN (header, options->headers)
        tbc_givens_add(&client->arena, &client->headers, header);
    if (client->headers.count)
        tbc_client_warn_if_plain(client);
    return client;
}

const char *tbx_client_protocol(const tbx_client *client)
{
    return client ? client->version->name : NULL;
}

tbx_client *tbc_client_hold(tbx_client *client)
{
    client->holders++;
    return client;
}

void tbx_client_free(tbx_client *client)
{
    if (!client)
        return;
    size_t holders_left = --client->holders;
    if (holders_left)
        return;
    free(client->session_id);
    pthread_cond_destroy(&client->greeting_ended);
    pthread_mutex_destroy(&client->mutex);
    tb_arena_release(&client->arena);
}

void tbc_client_warn_if_plain(tbx_client *client)
{
    if (client->warn && is_plain_http(client->base_url) && !atomic_exchange(&client->warned, true))
        client->warn(client->warn_ctx,
                     "headers or tokens will travel over plain HTTP, where others can read them; use https://");
}
