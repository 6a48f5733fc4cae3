#include "drivers/hosted/source.h"

#include "rest/url.h"

bool tb_hosted_prepare(tb_source *source, tb_error *err)
{
    tb_hosted_source *hosted = source->config;
    const tb_hosted_service *service = source->engine->variant;
    bool impersonates = hosted->impersonate && *hosted->impersonate;
    if (hosted->client_oauth && impersonates)
        return tb_fail(err, TB_ERR_CONFIG, "\"useClientOAuth\" cannot be used with \"impersonateServiceAccount\"");
    if (hosted->client_oauth)
        source->caller_token_header = "Authorization";
    tb_google_options options = {.scopes = hosted->scopes, .impersonate = hosted->impersonate};
    if (!options.scopes.count && service->scope)
        options.scopes = tb_names_of(&source->arena, TB_WORDS(service->scope));
    hosted->identity = tb_rest_identity_new(&source->arena, options, NULL);
    return true;
}

void *tb_hosted_connect(tb_source *source, const tb_stop *stop, tb_error *err)
{
    (void)stop;
    const tb_hosted_source *hosted = source->config;
    const tb_hosted_service *service = source->engine->variant;
    bool needs_credentials =
        !source->caller_token_header && !tb_rest_emulator_root(err->arena, service->emulator_variable);
    if (needs_credentials && !tb_rest_credentials(hosted->identity, err))
        return NULL;
    return tb_http_client_new(NULL, err);
}

bool tb_hosted_reach(void *connection, tb_call *call, tb_rest_target target, tb_rest_access *access, tb_error *err)
{
    (void)err;
    const tb_hosted_source *hosted = call->source->config;
    const tb_hosted_service *service = call->source->engine->variant;
    access->client.http = connection;
    access->root = target.service.len ? NULL : tb_rest_emulator_root(call->arena, service->emulator_variable);
    if (access->root) { /* Google's emulators take this word for an administrator's token */
        access->client.caller_token = TB_STR("owner");
        return true;
    }
    access->client.identity = hosted->identity;
    access->root =
        tb_google_regional_root(call->arena, target.service.len ? target.service.data : service->api, target.region);
    return true;
}
