/* The Cloud SQL Admin API's two methods for connectors. */
#include "connector/service.h"
#include "rest/url.h"

static tb_buf instance_url(const tb_admin_lookup *lookup, const char *method)
{
    tb_buf url = tb_buf_new(lookup->arena, TB_NO_LIMIT);
    tb_buf_printf(&url, "%s/sql/v1beta4", tb_google_api_root(lookup->arena, "sqladmin"));
    tb_rest_url_add(&url, "projects", tb_str_of(lookup->instance->project));
    tb_rest_url_add(&url, "instances", tb_str_of(lookup->instance->instance));
    tb_buf_add_text(&url, method);
    return url;
}

static bool has_text(const tb_value *object, const char *key, const char *text)
{
    return tb_str_is(tb_as_str(tb_get(object, key)), text);
}

static const char *address_of(tb_arena *arena, const tb_value *settings, const char *type)
{
    const tb_value *addresses = tb_get(settings, "ipAddresses");
    if (tb_is(addresses, TB_ARRAY))
        TB_EACH (address, addresses->array)
            if (has_text(address, "type", type))
                return tb_admin_host(arena, tb_get(address, "ipAddress"));
    return NULL;
}

/* Of several, Google's connectors prefer the one under sql-psc.goog. */
static const char *psc_name_of(tb_arena *arena, const tb_value *settings)
{
    if (!tb_is_true(tb_get(settings, "pscEnabled")))
        return NULL;
    const tb_value *names = tb_get(settings, "dnsNames");
    const char *best = NULL;
    for (size_t i = 0; tb_is(names, TB_ARRAY) && i < names->array.count; i++) {
        const tb_value *entry = &names->array.items[i];
        const char *name = tb_admin_host(arena, tb_get(entry, "name"));
        bool fits =
            has_text(entry, "connectionType", "PRIVATE_SERVICE_CONNECT") && has_text(entry, "dnsScope", "INSTANCE");
        if (fits && (!best || tb_str_ends(tb_str_of(name), ".sql-psc.goog")))
            best = name;
    }
    return best ? best : tb_admin_host(arena, tb_get(settings, "dnsName"));
}

static const char *dns_name_of(tb_arena *arena, const tb_value *settings)
{
    const tb_value *names = tb_get(settings, "dnsNames");
    bool has_names = tb_is(names, TB_ARRAY) && names->array.count;
    return tb_admin_host(arena, has_names ? tb_get(names->array.items, "name") : tb_get(settings, "dnsName"));
}

static bool ask_for_settings(const tb_admin_lookup *lookup, tb_connect_info *connect_info, tb_error *err)
{
    tb_arena *arena = lookup->arena;
    const tb_cloud_instance *instance = lookup->instance;
    tb_buf url = instance_url(lookup, "/connectSettings");
    const tb_value *settings = tb_admin_ask(lookup, &url, NULL, err);
    if (!settings)
        return tb_wrap(err, "unable to get its settings");
    if (!has_text(settings, "region", instance->region))
        return tb_fail(err, TB_ERR_TOOL, "it is in the region \"%.*s\", not in \"%s\"",
                       TB_STR_ARG(tb_as_str(tb_get(settings, "region"))), instance->region);
    const char *psc_name = psc_name_of(arena, settings);
    if (lookup->ip_type == TB_IP_PSC)
        connect_info->host = psc_name;
    else
        connect_info->host = address_of(arena, settings, lookup->ip_type == TB_IP_PUBLIC ? "PRIMARY" : "PRIVATE");
    connect_info->server_name = psc_name ? psc_name : dns_name_of(arena, settings);
    connect_info->common_name = tb_format(arena, "%s:%s", instance->project, instance->instance).data;
    connect_info->authorities = tb_as_str(tb_get_path(settings, "serverCaCert.cert"));
    return true;
}

/* The instance takes the token from the certificate, which is then good only as long as the token is. */
static bool take_login_token(const tb_admin_lookup *lookup, tb_str *token, tb_connect_info *connect_info, tb_error *err)
{
    tb_google_credentials *credentials = tb_rest_credentials(lookup->login, err);
    if (!credentials || !tb_google_token(credentials, lookup->arena, lookup->admin.deadline.stop, token, err))
        return false;
    connect_info->token_ends_at = tb_google_token_renewal_time(credentials);
    return true;
}

static bool ask_for_certificate(const tb_admin_lookup *lookup, tb_connect_info *connect_info, tb_error *err)
{
    tb_arena *arena = lookup->arena;
    tb_value body = tb_object();
    tb_str token = {0};
    if (lookup->login && !take_login_token(lookup, &token, connect_info, err))
        return false;
    if (token.len)
        tb_object_add(arena, &body, "access_token", tb_string(token));
    tb_object_add(arena, &body, "public_key", tb_string(tb_connector_public_key(arena, lookup->key, TB_KEY_PKIX)));
    tb_buf url = instance_url(lookup, ":generateEphemeralCert");
    const tb_value *reply = tb_admin_ask(lookup, &url, &body, err);
    if (reply) {
        connect_info->chain = tb_as_str(tb_get_path(reply, "ephemeralCert.cert"));
        return true;
    }
    if (token.len && tb_str_contains(err->message, token.data))
        tb_error_set(err, err->kind, "Google refuses the access token");
    return tb_wrap(err, "unable to get a certificate");
}

static bool ask(const tb_admin_lookup *lookup, tb_connect_info *connect_info, tb_error *err)
{
    return ask_for_settings(lookup, connect_info, err) && ask_for_certificate(lookup, connect_info, err);
}

const tb_cloud_service tb_cloud_sql_service = {
    .name = "Cloud SQL",
    .admin_scope = "https://www.googleapis.com/auth/sqlservice.admin",
    .login_scope = "https://www.googleapis.com/auth/sqlservice.login",
    .port = 3307,
    .ask = ask,
};
