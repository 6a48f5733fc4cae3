#include "catalog/load_access.h"

#include "net/request.h"
#include "policy/webhook.h"

enum { LONGEST_PORTABLE_NAME = 64 };

/* MCP allows more than the models' own APIs do. */
static void warn_of_name(tb_decoder *decoder, const tb_node *name)
{
    if (name->text.len > LONGEST_PORTABLE_NAME)
        tb_report(decoder, TB_FAULT_RISK, name, "some models' APIs refuse a tool's name of more than %d characters",
                  LONGEST_PORTABLE_NAME);
    if (tb_str_contains(name->text, "."))
        tb_report(decoder, TB_FAULT_RISK, name, "some models' APIs refuse a \".\" in a tool's name; use \"_\"");
}

static void note_bearer_params(const tb_catalog *catalog, tb_tool *tool)
{
    const tb_auth_service *service = tb_auth_mcp_service(catalog->auth_services);
    for (size_t i = 0; service && i < tool->params.count; i++) {
        tb_param *param = &tool->params.items[i];
        TB_EACH (claim, param->claims)
            param->filled_by_bearer |= strcmp(claim->service, service->name) == 0;
    }
}

static bool is_plain_http_to_another_host(tb_str url)
{
    if (!tb_str_skip(&url, "http://"))
        return false;
    url.len = strcspn(url.data, "/?#");
    const char *at = memrchr(url.data, '@', url.len);
    if (at)
        url = tb_str_from(url, (size_t)(at - url.data) + 1);
    return !tb_host_is_loopback(tb_host_name(url));
}

static void check_webhook(tb_loader *loader, tb_decoder *decoder, const tb_node *fields, const tb_tool *tool)
{
    const char *url = tool->policy.confirm_webhook;
    if (!url || tool->policy.write_mode != TB_WRITES_CONFIRM)
        return;
    const tb_node *place = tb_node_near(fields, "confirmWebhook");
    if (is_plain_http_to_another_host(tb_str_of(url)))
        tb_report(decoder, TB_FAULT_WARNING, place,
                  "\"confirmWebhook\" is reached over HTTP, not HTTPS, so anyone on the way can approve a write");
    if (loader->options->tolerate_unset_variables ||
        tb_faults_errors(loader->faults)) /* one tool is enough to say it */
        return;
    tb_error err = {.arena = &loader->scratch};
    if (!tb_webhook_prepare(&err))
        tb_report(decoder, TB_FAULT_ERROR, place, "%s", err.message.data);
}

void tb_load_tool_access(tb_loader *loader, tb_decoder *decoder, const tb_declared *declared, tb_tool *tool)
{
    warn_of_name(decoder, declared->definition.name);
    note_bearer_params(loader->catalog, tool);
    check_webhook(loader, decoder, declared->definition.fields, tool);
}
