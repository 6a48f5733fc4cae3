#include "auth/issuer.h"

#include "base/encoding.h"
#include "base/log.h"

static tb_verdict reject(tb_presented_token *token, const char *fault)
{
    token->fault = fault;
    return TB_REJECTED;
}

static const tb_signer *signer_of(const tb_issuer *issuer, const tb_value *claims)
{
    const tb_value *name = tb_get(claims, "iss");
    TB_EACH (signer, issuer->signers)
        if (tb_is(name, TB_STRING) && tb_str_is(name->text, signer->name))
            return signer;
    return NULL;
}

static tb_verdict judge_claims(const tb_auth_service *service, tb_presented_token *token, const tb_value *audience)
{
    if (!tb_claim_includes(audience, service->audience))
        return reject(token, "it is meant for another audience");
    if (!tb_claims_are_current(token->claims, (double)tb_wall_time() / TB_SECOND))
        return reject(token, "it has expired, or is not valid yet");
    return TB_VERIFIED;
}

/* The claims come first, so that a token which could never pass causes no fetch. */
static tb_verdict judge_jwt(const tb_auth_service *service, tb_presented_token *token, const tb_jwt *jwt)
{
    token->claims = jwt->claims;
    if (!jwt->claims)
        return reject(token, "it is malformed");
    const tb_signer *signer = signer_of(service->issuer, jwt->claims);
    if (!signer)
        return reject(token, "it names another issuer");
    if (!tb_is_number(tb_get(jwt->claims, "exp")))
        return reject(token, "it has no expiry");
    if (judge_claims(service, token, tb_get(jwt->claims, "aud")) == TB_REJECTED)
        return TB_REJECTED;
    tb_verdict verdict = token->may_block ? tb_key_source_verify(signer->keys, token->arena, jwt, token->asked)
                                          : tb_key_source_try(signer->keys, token->arena, jwt);
    return verdict == TB_REJECTED ? reject(token, "no key of the issuer verifies its signature") : verdict;
}

static const char *form_encoded(tb_arena *arena, tb_str text)
{
    tb_buf encoded = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_url(&encoded, text, TB_URL_QUERY);
    return tb_buf_str(&encoded).data;
}

static bool introspection_request(const tb_auth_service *service, const tb_presented_token *token, tb_fetch *request,
                                  tb_error *err)
{
    tb_arena *arena = token->arena;
    const char *url =
        service->introspection_endpoint ? service->introspection_endpoint : service->issuer->introspection_url;
    const char *name = service->introspection_param ? service->introspection_param : "token";
    tb_str form = tb_format(arena, "%s=%s", form_encoded(arena, tb_str_of(name)), form_encoded(arena, token->text));
    *request = (tb_fetch){.url = url, .stop = token->stop};
    if (service->introspection_client_id) {
        const char *secret;
        if (!tb_secret_read(&service->introspection_client_secret, arena, &secret, err))
            return false;
        /* RFC 6749 has both form-encoded, even for basic authentication. */
        request->user = form_encoded(arena, tb_str_of(service->introspection_client_id));
        request->password = form_encoded(arena, tb_str_of(secret));
    }
    if (tb_str_is_nocase(tb_str_of(service->introspection_method), "GET")) {
        request->url = tb_format(arena, "%s%c%s", url, strchr(url, '?') ? '&' : '?', form.data).data;
        return true;
    }
    if (request->user && service->issuer->wants_credentials_in_form) {
        form = tb_format(arena, "%s&client_id=%s&client_secret=%s", form.data, request->user, request->password);
        request->user = request->password = NULL;
    }
    request->content_type = "application/x-www-form-urlencoded";
    request->body = form;
    return true;
}

/* The answer is never kept, so a revocation counts at once. */
static tb_verdict introspect(const tb_auth_service *service, tb_presented_token *token)
{
    tb_error err = {.arena = token->arena};
    tb_fetch request;
    tb_fetched answer = {0};
    const tb_value *claims = NULL;
    if (introspection_request(service, token, &request, &err))
        claims = tb_ask_issuer(service->issuer->http, token->arena, request, &answer, &err);
    if (!claims) {
        /* An issuer answers 400 to a token that it does not know, and may do so to a request without credentials. */
        bool is_unauthenticated = !service->is_google && (answer.status == 401 || answer.status == 403 ||
                                                          tb_str_contains(answer.body, "invalid_client") ||
                                                          tb_str_contains(answer.body, "client authentication"));
        bool is_routine = answer.outcome == TB_FETCH_STOPPED || (answer.status == 400 && !is_unauthenticated);
        tb_log(is_routine ? TB_DEBUG : TB_WARN, "auth service \"%s\": introspection failed: %s%s", service->name,
               err.message.data,
               is_unauthenticated ? "; check \"introspectionClientId\" and \"introspectionClientSecret\"" : "");
        return reject(token, "the issuer did not confirm it");
    }
    /* Google's endpoint knows its own tokens only, and says no by its status. */
    if (!service->is_google && !tb_is_true(tb_get(claims, "active")))
        return reject(token, "it is not active");
    if (!service->is_google && !signer_of(service->issuer, claims))
        return reject(token, "it names another issuer");
    token->claims = claims;
    const tb_value *audience = tb_get(claims, "aud");
    return judge_claims(service, token, audience ? audience : tb_get(claims, service->is_google ? "azp" : "audience"));
}

tb_verdict tb_issuer_judge(const tb_auth_service *service, tb_presented_token *token)
{
    tb_jwt jwt;
    if (service->issuer->signers.items[0].keys && tb_jwt_parse(token->arena, token->text, &jwt))
        return judge_jwt(service, token, &jwt);
    if (!service->mcp_enabled)
        return reject(token, "it is no JWT");
    return token->may_block ? introspect(service, token) : TB_MUST_WAIT;
}
