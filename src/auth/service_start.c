#include "auth/service_start.h"

#include "auth/digest.h"
#include "auth/google_api.h"
#include "auth/issuer.h"
#include "base/log.h"

static void describe_google(tb_arena *arena, const tb_auth_service *service, tb_issuer *issuer)
{
    const char *root = tb_google_api_root(arena, "www");
    const char *proxy_root = strcmp(root, "https://www.googleapis.com") == 0 ? "https://www.gstatic.com" : root;
    tb_key_source *accounts =
        tb_key_source_new(arena, service->name, tb_url_under(arena, tb_str_of(root), "oauth2/v3/certs"), issuer->http);
    tb_key_source *proxy = tb_key_source_new(
        arena, service->name, tb_url_under(arena, tb_str_of(proxy_root), "iap/verify/public_key-jwk"), issuer->http);
    TB_PUSH(arena, &issuer->signers, (tb_signer){"https://accounts.google.com", accounts});
    TB_PUSH(arena, &issuer->signers, (tb_signer){"accounts.google.com", accounts});
    TB_PUSH(arena, &issuer->signers, (tb_signer){"https://cloud.google.com/iap", proxy});
    issuer->introspection_url = tb_format(arena, "%s/tokeninfo", tb_google_api_root(arena, "oauth2")).data;
}

static const char *copy_text(tb_arena *arena, const tb_value *document, const char *key)
{
    tb_str text = tb_as_str(tb_get(document, key));
    return text.len && !tb_str_has_nul(text) ? tb_str_copy(arena, text).data : NULL;
}

static bool adopt_discovery(tb_arena *arena, const tb_auth_service *service, const tb_value *document,
                            tb_issuer *issuer, tb_error *err)
{
    const char *name = copy_text(arena, document, "issuer"), *keys_url = copy_text(arena, document, "jwks_uri");
    issuer->introspection_url = copy_text(arena, document, "introspection_endpoint");
    /* RFC 8414 leaves keys optional, for an issuer whose tokens are all opaque. */
    bool can_introspect = service->mcp_enabled && (issuer->introspection_url || service->introspection_endpoint);
    if (!name || (!keys_url && !can_introspect))
        return tb_fail(err, TB_ERR_CONFIG, "the answer has no \"%s\"", name ? "jwks_uri" : "issuer");
    if (!tb_str_starts(tb_str_of(service->authorization_server), "https:") ||
        (keys_url && !tb_str_starts(tb_str_of(keys_url), "https:")))
        tb_log(TB_WARN, "auth service \"%s\": its issuer is reached over HTTP, not HTTPS", service->name);

    if (!issuer->introspection_url)
        issuer->introspection_url = tb_url_under(arena, tb_str_of(service->authorization_server), "introspect");
    const tb_value *methods = tb_get(document, "introspection_endpoint_auth_methods_supported");
    issuer->wants_credentials_in_form =
        tb_claim_includes(methods, "client_secret_post") && !tb_claim_includes(methods, "client_secret_basic");

    tb_key_source *keys = keys_url ? tb_key_source_new(arena, service->name, keys_url, issuer->http) : NULL;
    TB_PUSH(arena, &issuer->signers, (tb_signer){name, keys});
    if (keys)
        tb_key_source_fetch(keys);
    return true;
}

/* OpenID Connect puts the well-known part after the issuer's path, and RFC 8414 before it. Some issuers mix the two. */
static tb_names metadata_urls(tb_arena *arena, const char *server)
{
    static const char *const names[] = {".well-known/openid-configuration", ".well-known/oauth-authorization-server"};
    const char *host = strstr(server, "://");
    const char *slash = host ? strchr(host + strlen("://"), '/') : NULL;
    tb_str path = tb_str_of(slash);
    while (tb_str_ends(path, "/"))
        path.len--;
    tb_names urls = {0};
    for (size_t i = 0; i < TB_COUNT(names); i++) {
        TB_PUSH(arena, &urls, tb_url_under(arena, tb_str_of(server), names[i]));
        if (path.len)
            TB_PUSH(arena, &urls,
                    tb_format(arena, "%.*s/%s%.*s", (int)(slash - server), server, names[i], TB_STR_ARG(path)).data);
    }
    return urls;
}

/* The error is that of the first place, which is where most issuers have it. */
static const tb_value *fetch_metadata(tb_arena *arena, const tb_auth_service *service, tb_issuer *issuer, tb_error *err)
{
    tb_names urls = metadata_urls(arena, service->authorization_server);
    tb_error later = {.arena = arena};
    for (size_t i = 0; i < urls.count; i++) {
        tb_fetched answer;
        tb_fetch request = {.url = urls.items[i]};
        const tb_value *document = tb_ask_issuer(issuer->http, arena, request, &answer, i ? &later : err);
        if (document || answer.outcome != TB_FETCH_ANSWERED)
            return document;
    }
    return NULL;
}

static bool discover(tb_arena *arena, const tb_auth_service *service, tb_issuer *issuer, tb_error *err)
{
    tb_arena scratch = {0};
    const tb_value *document = fetch_metadata(&scratch, service, issuer, err);
    bool ok = document && adopt_discovery(arena, service, document, issuer, err);
    tb_arena_release(&scratch);
    if (!ok)
        return tb_fail(err, TB_ERR_CONFIG, "failed to discover OIDC config: %s", err->message.data);
    return true;
}

static void release_issuer(void *resource)
{
    tb_issuer *issuer = resource;
    if (--issuer->references > 0)
        return;
    pthread_mutex_destroy(&issuer->lock);
    tb_arena_release(&issuer->arena);
}

static tb_issuer *running_issuer(const tb_auth_service *service, tb_auth_services running)
{
    TB_EACH (each, running) {
        const tb_auth_service *other = *each;
        if (other->issuer && strcmp(other->name, service->name) == 0 && other->is_google == service->is_google &&
            strcmp(other->authorization_server, service->authorization_server) == 0)
            return other->issuer;
    }
    return NULL;
}

static tb_issuer *new_issuer(const tb_auth_service *service, tb_error *err)
{
    tb_issuer *issuer = tb_alloc_owner(sizeof *issuer);
    issuer->references = 1;
    pthread_mutex_init(&issuer->lock, NULL);
    issuer->http = tb_http_pool_new(&issuer->arena);
    if (service->is_google) {
        describe_google(&issuer->arena, service, issuer);
    } else if (!discover(&issuer->arena, service, issuer, err)) {
        release_issuer(issuer);
        return NULL;
    }
    return issuer;
}

bool tb_auth_service_start(tb_arena *arena, tb_auth_service *service, tb_auth_services running, tb_error *err)
{
    service->token_header = service->mcp_enabled ? "Authorization" : tb_format(arena, "%s_token", service->name).data;
    if (service->has_api_keys)
        return tb_digest_prepare(err);
    service->issuer = running_issuer(service, running);
    if (service->issuer)
        service->issuer->references++;
    else
        service->issuer = new_issuer(service, err);
    if (service->issuer)
        tb_arena_defer(arena, release_issuer, service->issuer);
    return service->issuer != NULL;
}
