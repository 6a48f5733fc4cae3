#include "auth/service_config.h"

#include "auth/api_key.h"

static bool needs_mcp(tb_decoder *decoder, const tb_node *map, const tb_auth_service *service, const char *key,
                      bool is_set)
{
    if (is_set && !service->mcp_enabled)
        return tb_reject(decoder, tb_node_near(map, key), "\"%s\" is not allowed when \"mcpEnabled\" is false", key);
    return true;
}

/* Scopes go into WWW-Authenticate between quotation marks, so they keep to the characters of RFC 6749. */
static bool check_scopes(tb_decoder *decoder, const tb_node *map, const tb_auth_service *service)
{
    TB_EACH (scope, service->scopes_required)
        for (const char *c = *scope; *c; c++)
            if (*c <= ' ' || *c > '~' || *c == '"' || *c == '\\')
                return tb_reject(decoder, tb_node_near(map, "scopesRequired"),
                                 "each of \"scopesRequired\" must be one word of ASCII, without quotation marks");
    return needs_mcp(decoder, map, service, "scopesRequired", service->scopes_required.count > 0);
}

static void drop_if_empty(const char **text)
{
    if (*text && !**text)
        *text = NULL;
}

static bool check_generic(tb_decoder *decoder, const tb_node *map, void *decoded)
{
    tb_auth_service *service = decoded;
    drop_if_empty(&service->introspection_endpoint);
    drop_if_empty(&service->introspection_method);
    drop_if_empty(&service->introspection_param);
    drop_if_empty(&service->introspection_client_id);
    bool ok = check_scopes(decoder, map, service);
    ok &= needs_mcp(decoder, map, service, "introspectionEndpoint", service->introspection_endpoint != NULL);
    ok &= needs_mcp(decoder, map, service, "introspectionMethod", service->introspection_method != NULL);
    ok &= needs_mcp(decoder, map, service, "introspectionParamName", service->introspection_param != NULL);
    bool has_client = service->introspection_client_id != NULL;
    ok &= needs_mcp(decoder, map, service, "introspectionClientId", has_client);
    if (has_client != tb_secret_is_given(&service->introspection_client_secret))
        return tb_reject(decoder, map, "\"introspectionClientId\" and \"introspectionClientSecret\" go together");
    return ok;
}

static bool check_api_keys(tb_decoder *decoder, const tb_node *map, void *decoded)
{
    tb_auth_service *service = decoded;
    service->has_api_keys = true;
    return check_scopes(decoder, map, service);
}

static bool check_google(tb_decoder *decoder, const tb_node *map, void *decoded)
{
    tb_auth_service *service = decoded;
    service->is_google = true;
    service->authorization_server = "https://accounts.google.com";
    service->introspection_param = "access_token";
    drop_if_empty(&service->audience);
    drop_if_empty(&service->client_id);
    bool ok = check_scopes(decoder, map, service);
    ok &= needs_mcp(decoder, map, service, "audience", service->audience != NULL);
    if (!service->audience)
        service->audience = service->client_id;
    if (!service->audience)
        return tb_reject(decoder, map,
                         service->mcp_enabled ? "\"audience\" or \"clientId\" is required"
                                              : "\"clientId\" is required, or any application's token would pass");
    return ok;
}

#define MCP_FIELDS \
    TB_FIELD(tb_auth_service, mcp_enabled, "mcpEnabled", .doc = "Requires a bearer token for everything under /mcp."), \
        TB_FIELD(tb_auth_service, scopes_required, "scopesRequired", .doc = "The scopes that a bearer token needs.")

static const tb_field generic_fields[] = {
    TB_FIELD(tb_auth_service, audience, "audience", .required = true, .doc = "What a token's aud must name."),
    TB_FIELD(tb_auth_service, authorization_server, "authorizationServer", .required = true,
             .doc = "The URL of the OpenID Connect or OAuth issuer."),
    MCP_FIELDS,
    TB_FIELD(tb_auth_service, introspection_endpoint, "introspectionEndpoint",
             .doc = "Where tokens that are no JWT are checked."),
    TB_FIELD(tb_auth_service, introspection_method, "introspectionMethod", .doc = "GET, or POST by default."),
    TB_FIELD(tb_auth_service, introspection_param, "introspectionParamName",
             .doc = "The name under which the token is sent; token by default."),
    TB_FIELD(tb_auth_service, introspection_client_id, "introspectionClientId",
             .doc = "The OAuth client as which the server asks, if the issuer demands one."),
    TB_FIELD(tb_auth_service, introspection_client_secret, "introspectionClientSecret", .doc = "That client's secret."),
    {0},
};

static const tb_field api_key_fields[] = {
    TB_FIELD_AS(tb_auth_service, api_keys, "keys", &tb_api_keys_field, .required = true,
                .doc = "The keys that are valid, each by its SHA-256."),
    MCP_FIELDS,
    {0},
};

static const tb_field google_fields[] = {
    TB_FIELD(tb_auth_service, client_id, "clientId", .doc = "The OAuth client that ID tokens are issued to."),
    TB_FIELD(tb_auth_service, audience, "audience", .doc = "What a bearer token's aud must be, if not the client."),
    MCP_FIELDS,
    {0},
};

const tb_shape tb_generic_auth_shape = {generic_fields, sizeof(tb_auth_service), check_generic, NULL};
const tb_shape tb_api_key_auth_shape = {api_key_fields, sizeof(tb_auth_service), check_api_keys, NULL};
const tb_shape tb_google_auth_shape = {google_fields, sizeof(tb_auth_service), check_google, NULL};
