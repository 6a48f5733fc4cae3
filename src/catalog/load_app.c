#include "catalog/load_app.h"

typedef struct tb_app_origins {
    tb_names connect, resource, frame, base_uri;
} origins;

static const char *const permissions[] = {"camera", "microphone", "geolocation", "clipboardWrite", NULL};

static const tb_field origin_fields[] = {
    TB_FIELD(origins, connect, "connectDomains", .doc = "Origins that the app may connect to."),
    TB_FIELD(origins, resource, "resourceDomains", .doc = "Origins of its scripts, styles and images."),
    TB_FIELD(origins, frame, "frameDomains", .doc = "Origins of its frames."),
    TB_FIELD(origins, base_uri, "baseUriDomains", .doc = "Origins that may be its base URI."),
    {0},
};
static const tb_shape origins_shape = {.fields = origin_fields, .size = sizeof(origins)};

const tb_field tb_app_fields[] = {
    TB_FIELD(tb_app_config, domain, "domain", .doc = "With ui: the app's own origin."),
    TB_FIELD(tb_app_config, prefers_border, "prefersBorder", .doc = "With ui: asks the host to draw a border."),
    TB_POINTER_FIELD(tb_app_config, csp, "csp", &origins_shape, .doc = "With ui: the origins that the app may reach."),
    TB_FIELD(tb_app_config, permissions, "permissions", .one_of = permissions,
             .doc = "With ui: what the app asks to use."),
    {0},
};

static bool check_origin(tb_decoder *decoder, const tb_node *place, const char *key, const char *origin)
{
    const char *host = strstr(origin, "://");
    if (host && host != origin && host[3] && host[3] != '/')
        return true;
    return tb_reject(decoder, place, "\"%s\" takes origins such as https://example.com", key);
}

static bool add_csp(tb_decoder *decoder, const tb_node *place, const origins *csp, tb_value *meta)
{
    tb_value object = tb_object();
    bool valid = true;
    for (const tb_field *field = origin_fields; field->key; field++) {
        const tb_names *listed = (const void *)((const char *)csp + field->offset);
        tb_value array = tb_array();
        TB_EACH (origin, *listed) {
            valid &= check_origin(decoder, place, field->key, *origin);
            tb_array_add(decoder->arena, &array, tb_string(tb_str_of(*origin)));
        }
        if (listed->count)
            tb_object_add(decoder->arena, &object, field->key, array);
    }
    tb_object_add(decoder->arena, meta, "csp", object);
    return valid;
}

static bool says_something(const tb_node *node)
{
    return node && (node->kind != TB_NODE_SCALAR || node->text.len);
}

bool tb_settle_app(tb_decoder *decoder, const tb_node *fields, const tb_app_config *app, tb_resource *resource)
{
    if (!resource->is_ui) {
        for (const tb_field *field = tb_app_fields; field->key; field++)
            if (says_something(tb_node_get(fields, field->key)))
                return tb_reject(decoder, tb_node_near(fields, field->key), "\"%s\" needs \"ui: true\"", field->key);
        return true;
    }
    tb_value *meta = &resource->ui_meta, asked = tb_object();
    *meta = tb_object();
    bool valid = true;
    if (app->csp)
        valid = add_csp(decoder, tb_node_near(fields, "csp"), app->csp, meta);
    for (const char *const *permission = permissions; *permission; permission++)
        if (tb_names_has(app->permissions, tb_str_of(*permission)))
            tb_object_add(decoder->arena, &asked, *permission, tb_object());
    if (app->permissions.count)
        tb_object_add(decoder->arena, meta, "permissions", asked);
    if (app->domain && *app->domain) {
        valid &= check_origin(decoder, tb_node_near(fields, "domain"), "domain", app->domain);
        tb_object_add(decoder->arena, meta, "domain", tb_string(tb_str_of(app->domain)));
    }
    if (app->prefers_border.given)
        tb_object_add(decoder->arena, meta, "prefersBorder", tb_bool(app->prefers_border.value));
    return valid;
}
