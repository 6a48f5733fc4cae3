#include "auth/identity.h"

#include "base/json.h"

const tb_value *tb_identity_claims(const tb_identity *identity, const char *service)
{
    if (!identity)
        return NULL;
    TB_EACH (token, identity->tokens)
        if (strcmp(token->service, service) == 0)
            return token->claims;
    return NULL;
}

/* A step of the path may have dots of its own, as in "https://example.com/app.store". */
const tb_value *tb_claim_at(const tb_value *claims, tb_str name)
{
    const tb_value *found = tb_get_key(claims, name);
    for (size_t dot = 0; !found && dot < name.len; dot++) {
        const tb_value *inner = name.data[dot] == '.' ? tb_get_key(claims, tb_str_slice(name, 0, dot)) : NULL;
        if (inner)
            found = tb_claim_at(inner, tb_str_from(name, dot + 1));
    }
    return found;
}

static void write_claim(tb_buf *buf, const char *key, const tb_value *claim)
{
    tb_str text = tb_is_number(claim) ? tb_json_text(buf->arena, claim) : tb_as_str(claim);
    if (text.data)
        tb_json_writef(buf, ",%s:%.*s", key, TB_STR_ARG(text));
}

void tb_identity_write(tb_buf *buf, const tb_identity *identity)
{
    tb_buf_add_char(buf, '[');
    for (size_t i = 0; identity && i < identity->tokens.count; i++) {
        const tb_verified_token *token = &identity->tokens.items[i];
        tb_json_separate(buf);
        tb_json_writef(buf, "{\"service\":%s", token->service);
        write_claim(buf, "subject", tb_get(token->claims, "sub"));
        write_claim(buf, "email", tb_get(token->claims, "email"));
        tb_buf_add_char(buf, '}');
    }
    tb_buf_add_char(buf, ']');
}

bool tb_identity_has_any(const tb_identity *identity, tb_names services)
{
    TB_EACH (service, services)
        if (tb_identity_claims(identity, *service))
            return true;
    return services.count == 0;
}

tb_str tb_join_scopes(tb_arena *arena, tb_names scopes, const char *separator)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    TB_EACH (scope, scopes)
        tb_buf_printf(&text, "%s%s", text.len ? separator : "", *scope);
    return tb_buf_str(&text);
}

/* RFC 9068 has `scope`, as one text. Entra ID writes `scp` so, and Okta writes it as a list. */
tb_str tb_granted_scopes(tb_arena *arena, const tb_value *claims)
{
    static const char *const names[] = {"scope", "scp"};
    tb_buf scopes = tb_buf_new(arena, TB_NO_LIMIT);
    for (size_t i = 0; i < TB_COUNT(names); i++) {
        const tb_value *claim = tb_get(claims, names[i]);
        bool is_list = tb_is(claim, TB_ARRAY);
        for (size_t item = 0; item < (is_list ? claim->array.count : 1); item++) {
            tb_buf_add(&scopes, tb_as_str(is_list ? &claim->array.items[item] : claim));
            tb_buf_add_char(&scopes, ' ');
        }
    }
    return tb_buf_str(&scopes);
}

static bool has_scope(tb_str granted, const char *scope)
{
    tb_str word;
    while (granted.data && tb_str_next(&granted, ' ', &word))
        if (word.len && tb_str_is(word, scope))
            return true;
    return false;
}

bool tb_identity_has_scopes(const tb_identity *identity, tb_names scopes)
{
    if (!identity || !identity->has_bearer)
        return true;
    TB_EACH (scope, scopes)
        if (!has_scope(identity->scopes, *scope))
            return false;
    return true;
}
