#include "server/authorization.h"

#include "base/json.h"
#include "base/system.h"
#include "net/http_status.h"

enum { MAX_METADATA_SIZE = 1 << 20 };
#define METADATA_PATH "/.well-known/oauth-protected-resource"

static bool has_public_url(const tb_server_options *options)
{
    return options->toolbox_url && *options->toolbox_url;
}

/* RFC 9728 puts the well-known part between the resource's host and its path. */
static bool locate_metadata(tb_site *site, tb_arena *arena, const char *toolbox_url, tb_error *err)
{
    site->metadata_url = site->metadata_path = METADATA_PATH;
    if (!toolbox_url || !*toolbox_url)
        return true;
    const char *separator = strstr(toolbox_url, "://");
    size_t host_len = separator ? strcspn(separator + 3, "/?#") : 0;
    if (!host_len || separator == toolbox_url)
        return tb_fail(err, TB_ERR_CONFIG, "--toolbox-url must be an absolute URL, such as https://toolbox.example");
    tb_str path = {separator + 3 + host_len, strcspn(separator + 3 + host_len, "?#")};
    while (tb_str_ends(path, "/"))
        path.len--;
    site->metadata_path = tb_format(arena, METADATA_PATH "%.*s", TB_STR_ARG(path)).data;
    site->metadata_url =
        tb_format(arena, "%.*s%s", (int)(path.data - toolbox_url), toolbox_url, site->metadata_path).data;
    return true;
}

static bool read_metadata_file(tb_site *site, tb_arena *arena, const char *path, tb_error *err)
{
    if (!tb_read_file(arena, path, MAX_METADATA_SIZE, &site->metadata_file, err))
        return tb_wrap(err, "--mcp-prm-file");
    const tb_value *document = tb_json_parse(arena, site->metadata_file, err);
    if (!tb_is(document, TB_OBJECT))
        return tb_fail(err, TB_ERR_CONFIG, "--mcp-prm-file: \"%s\" does not hold a JSON object", path);
    return true;
}

bool tb_authorization_prepare(tb_site *site, tb_arena *arena, tb_error *err)
{
    const tb_server_options *options = site->server->options;
    const tb_auth_service *service = tb_auth_mcp_service(site->server->catalog->auth_services);
    if (service && options->enable_api)
        return tb_fail(err, TB_ERR_CONFIG, "auth service \"%s\" has mcpEnabled, which cannot go with --enable-api",
                       service->name);
    if (service && service->authorization_server && !has_public_url(options))
        return tb_fail(err, TB_ERR_CONFIG,
                       "auth service \"%s\" has mcpEnabled, which needs --toolbox-url or TOOLBOX_URL", service->name);
    if (!locate_metadata(site, arena, options->toolbox_url, err))
        return false;
    if (!options->mcp_prm_file)
        return true;
    return read_metadata_file(site, arena, options->mcp_prm_file, err);
}

void tb_serve_resource_metadata(tb_visit *visit)
{
    const tb_site *site = visit->site;
    const tb_auth_service *service = tb_auth_mcp_service(visit->catalog->auth_services);
    bool is_described = site->metadata_file.data ||
                        (service && service->authorization_server && has_public_url(visit->server->options));
    if (!is_described || !tb_str_is(visit->request->path, site->metadata_path)) {
        tb_visit_not_found(visit);
        return;
    }
    if (site->metadata_file.data) {
        tb_visit_reply_text(visit, 200, TB_JSON_TYPE, site->metadata_file);
        return;
    }
    tb_buf body = tb_buf_new(visit->arena, TB_NO_LIMIT);
    tb_json_writef(&body, "{\"resource\":%s,\"authorization_servers\":[%s],", visit->server->options->toolbox_url,
                   service->authorization_server);
    if (service->scopes_required.count) {
        tb_buf_add_text(&body, "\"scopes_supported\":");
        tb_json_write_names(&body, service->scopes_required);
        tb_buf_add_char(&body, ',');
    }
    tb_buf_add_text(&body, "\"bearer_methods_supported\":[\"header\"]}\n");
    tb_visit_reply_text(visit, 200, TB_JSON_TYPE, tb_buf_str(&body));
}

/* API keys have no issuer at which a client could sign in. JSON's quoting serves for a header's quoted strings too. */
static void name_realm(tb_buf *challenge, const tb_visit *visit)
{
    const tb_auth_service *service = visit->catalog ? tb_auth_mcp_service(visit->catalog->auth_services) : NULL;
    if (service && service->has_api_keys && !visit->site->metadata_file.data)
        tb_buf_add_text(challenge, "realm=\"toolbox\"");
    else
        tb_json_writef(challenge, "resource_metadata=%s", visit->site->metadata_url);
}

void tb_challenge_for_scopes(tb_visit *visit, tb_names scopes)
{
    tb_buf challenge = tb_buf_new(visit->arena, TB_NO_LIMIT);
    tb_json_writef(&challenge, "Bearer error=\"insufficient_scope\", scope=%s, ",
                   tb_join_scopes(visit->arena, scopes, " ").data);
    name_realm(&challenge, visit);
    tb_buf_add_text(&challenge, ", error_description=\"the token lacks a required scope\"");
    tb_visit_add_header(visit, "WWW-Authenticate", tb_buf_str(&challenge));
}

static void challenge_for_token(tb_visit *visit, tb_names scopes)
{
    tb_buf challenge = tb_buf_new(visit->arena, TB_NO_LIMIT);
    tb_buf_add_text(&challenge, "Bearer ");
    name_realm(&challenge, visit);
    if (scopes.count)
        tb_json_writef(&challenge, ", scope=%s", tb_join_scopes(visit->arena, scopes, " ").data);
    tb_visit_add_header(visit, "WWW-Authenticate", tb_buf_str(&challenge));
}

static void refuse(tb_visit *visit, const tb_auth_check *check)
{
    const tb_auth_service *service = tb_auth_mcp_service(check->services);
    tb_names scopes = service ? service->scopes_required : (tb_names){0};
    int status = check->outcome == TB_AUTH_FORBIDDEN ? 403 : 401;
    if (check->outcome == TB_AUTH_FORBIDDEN)
        tb_challenge_for_scopes(visit, scopes);
    else
        challenge_for_token(visit, scopes);
    tb_buf body = tb_buf_new(visit->arena, TB_NO_LIMIT);
    tb_json_writef(&body, "{\"jsonrpc\":\"2.0\",\"id\":null,\"error\":{\"code\":%d,\"message\":%s}}", -status,
                   check->reason ? check->reason : tb_http_reason(status));
    tb_visit_reply_text(visit, status, TB_JSON_TYPE, tb_buf_str(&body));
}

typedef struct {
    tb_auth_check check;
    tb_loop_message loop_message;
    tb_visit *visit;
    tb_handler next;
} authorization;

static void conclude(tb_loop_message *loop_message)
{
    authorization *a = TB_OWNER_OF(loop_message, authorization, loop_message);
    tb_visit *visit = a->visit;
    if (tb_stopped(&visit->gone) || a->check.outcome != TB_AUTH_ADMITTED) {
        refuse(visit, &a->check);
    } else if (visit->catalog != visit->server->catalog) {
        /* After a reload, the same service name may mean another issuer. */
        tb_visit_renew_catalog(visit);
        tb_authorize(visit, a->next);
    } else {
        visit->identity = a->check.identity;
        a->next(visit);
    }
}

static void on_checked(tb_auth_check *check)
{
    authorization *a = TB_OWNER_OF(check, authorization, check);
    tb_mailbox_post(&a->visit->server->mailbox, &a->loop_message);
}

void tb_authorize(tb_visit *visit, tb_handler next)
{
    if (!visit->catalog->auth_services.count) {
        next(visit);
        return;
    }
    authorization *a = TB_NEW(visit->arena, authorization);
    *a = (authorization){.check = {.arena = visit->arena,
                                   .services = visit->catalog->auth_services,
                                   .headers = visit->request->headers,
                                   .stop = &visit->gone,
                                   .done = on_checked},
                         .loop_message.deliver = conclude,
                         .visit = visit,
                         .next = next};
    if (tb_authenticate(&a->check))
        conclude(&a->loop_message);
}
