#include "cli/unmet_demands.h"

#include "base/log.h"
#include "cli/terminal.h"

void tb_warn_of_flags_on_stdio(const tb_server_options *options)
{
    const struct {
        const char *name;
        bool is_given;
    } flags[] = {
        {"--tls-cert", options->tls_cert != NULL},
        {"--allowed-hosts", options->allowed_hosts.count > 0},
        {"--allowed-origins", options->allowed_origins.count > 0},
        {"--enable-api", options->enable_api},
        {"--ui", options->ui},
    };
    for (size_t i = 0; i < TB_COUNT(flags); i++)
        if (flags[i].is_given)
            tb_log(TB_WARN, "%s has no effect with --stdio, which serves no HTTP", flags[i].name);
}

static bool needs_scopes(const tb_tool *tool)
{
    return tool->scopes_required.count > 0;
}

static bool needs_a_token(const tb_tool *tool)
{
    return tool->auth_required.count || tb_params_have_claims(tool->params) ||
           (tool->source && tool->source->caller_token_header);
}

static bool needs_a_header(const tb_tool *tool)
{
    return tb_params_have_bound_header(tool->params);
}

static void warn_of_tools(const tb_catalog *catalog, bool (*is_concerned)(const tb_tool *), const char *warning)
{
    tb_arena scratch = {0};
    tb_names names = {0};
    TB_EACH (tool, tb_catalog_group(catalog, TB_STR(""))->tools)
        if (is_concerned(*tool))
            TB_PUSH(&scratch, &names, (*tool)->name);
    if (names.count)
        tb_log(TB_WARN, "stdio carries no %s: %s", warning, tb_names_abridged(&scratch, names));
    tb_arena_release(&scratch);
}

void tb_warn_of_tokens_on_stdio(const tb_catalog *catalog)
{
    if (tb_auth_mcp_service(catalog->auth_services))
        tb_log(TB_WARN, "stdio carries no tokens, so \"mcpEnabled\" guards nothing");
    warn_of_tools(catalog, needs_scopes, "tokens, so \"scopesRequired\" is not checked for these tools");
    warn_of_tools(catalog, needs_a_token, "tokens, so every call of these tools will fail");
    warn_of_tools(catalog, needs_a_header, "headers for \"boundHeader\", so every call of these tools will fail");
}

void tb_warn_of_tokens_on_invoke(const tb_tool *tool)
{
    if (tool->auth_required.count)
        tb_log(TB_WARN, "invoke takes no token, so \"authRequired\" of tool \"%s\" is not checked", tool->name);
    if (needs_scopes(tool))
        tb_log(TB_WARN, "invoke takes no token, so \"scopesRequired\" of tool \"%s\" is not checked", tool->name);
}
