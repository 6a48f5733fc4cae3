#include "catalog/invoke_caller.h"

#include "auth/identity.h"
#include "base/json.h"

/* A token that the call needs comes first, so that sending one more does not make its sender somebody else. */
static const tb_value *claims_of_caller(const tb_invocation *invocation)
{
    const tb_identity *identity = invocation->identity;
    if (!identity || !identity->tokens.count)
        return NULL;
    const tb_auth_service *mcp_service = tb_auth_mcp_service(invocation->catalog->auth_services);
    const tb_value *claims = mcp_service ? tb_identity_claims(identity, mcp_service->name) : NULL;
    TB_EACH (service, invocation->tool->auth_required)
        if (!claims)
            claims = tb_identity_claims(identity, *service);
    TB_EACH (param, invocation->tool->params)
        TB_EACH (claim, param->claims)
            if (!claims)
                claims = tb_identity_claims(identity, claim->service);
    return claims ? claims : identity->tokens.items[0].claims;
}

static tb_str subject_of(const tb_invocation *invocation)
{
    const tb_value *claims = claims_of_caller(invocation);
    const tb_value *subject = tb_get(claims, "sub");
    if (tb_is_missing(subject))
        return (tb_str){0};
    tb_buf text = tb_buf_new(invocation->arena, TB_NO_LIMIT);
    tb_json_writef(&text, "subject %p %p", (const void *)tb_get(claims, "iss"), (const void *)subject);
    return tb_buf_str(&text);
}

/* 7 and "7" are one caller, since two tools may declare the parameter with different types. */
static tb_str named_by(const tb_invocation *invocation, const tb_param *by)
{
    const tb_value *value = by ? &invocation->gathered[by - invocation->tool->params.items].value : NULL;
    if (tb_is_missing(value))
        return (tb_str){0};
    tb_buf text = tb_buf_new(invocation->arena, TB_NO_LIMIT);
    tb_buf_add_text(&text, "value ");
    tb_buf_add(&text, value->type == TB_STRING ? value->text : tb_json_text(invocation->arena, value));
    return tb_buf_str(&text);
}

void tb_identify_caller(tb_invocation *invocation)
{
    tb_call *call = &invocation->call;
    tb_str subject = subject_of(invocation);
    const tb_caller_rules *declared = tb_map_get(&invocation->catalog->caller_rules, tb_str_of(invocation->tool->name));
    if (declared) {
        tb_caller_rules *rules = TB_NEW(invocation->arena, tb_caller_rules);
        *rules = *declared;
        for (size_t i = 0; i < rules->count; i++) {
            tb_str named = named_by(invocation, rules->items[i].by);
            rules->items[i].caller = named.data ? named : subject;
            if (!call->caller.data)
                call->caller = named;
        }
        call->caller_rules = rules;
    }
    if (!call->caller.data)
        call->caller = subject;
    if (call->caller.data)
        invocation->job.caller = tb_hash(call->caller);
}
