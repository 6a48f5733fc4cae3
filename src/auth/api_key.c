#include "auth/api_key.h"

#include "auth/digest.h"
#include "auth/identity.h"
#include "base/encoding.h"

/* What `printf %s "$KEY" | sha256sum` prints when the variable is not set. */
#define DIGEST_OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

enum { DIGITS_IN_SUBJECT = 12 };

typedef struct {
    tb_str digest; /* in hexadecimal */
    tb_value claims;
    tb_names scopes;
} declared_key;

static bool is_digest(tb_str text)
{
    for (size_t i = 0; i < text.len; i++)
        if (tb_hex_digit(text.data[i]) < 0)
            return false;
    return text.len == (size_t)2 * TB_DIGEST_BYTES;
}

/* No message quotes `sha256`, since the likeliest mistake is to put the key itself there. */
static bool check_key(tb_decoder *decoder, const tb_node *map, void *decoded)
{
    declared_key *key = decoded;
    const tb_node *digest = tb_node_near(map, "sha256");
    key->digest = tb_str_lower(decoder->arena, key->digest);
    if (!digest->unresolved && !is_digest(key->digest))
        return tb_reject(decoder, digest,
                         "\"sha256\" must be the 64 hexadecimal digits that `printf %%s KEY | sha256sum` prints, and "
                         "not the key itself");
    if (tb_str_is(key->digest, DIGEST_OF_NOTHING))
        return tb_reject(decoder, digest, "\"sha256\" is that of an empty key");
    if (key->claims.type != TB_NULL && key->claims.type != TB_OBJECT)
        return tb_reject(decoder, tb_node_near(map, "claims"), "\"claims\" must be a map");
    const tb_value *expiry = tb_get(&key->claims, "exp");
    if (expiry && !tb_is_number(expiry))
        return tb_reject(decoder, tb_node_near(map, "claims"), "the claim \"exp\" must be in seconds since 1970");
    return true;
}

static const tb_field key_fields[] = {
    TB_FIELD(declared_key, digest, "sha256", .required = true, .doc = "The key's SHA-256, in hexadecimal."),
    TB_FIELD(declared_key, claims, "claims", .doc = "What a token of this caller would say, such as sub or a tenant."),
    TB_FIELD(declared_key, scopes, "scopes", .doc = "The scopes that the key grants."),
    {0},
};
static const tb_shape key_shape = {key_fields, sizeof(declared_key), check_key, "apiKey"};

/* Every key has a subject, since `callerLimits` and the audit log tell callers apart by it. */
static const tb_value *claims_of(tb_arena *arena, const declared_key *key)
{
    tb_value *claims = TB_NEW(arena, tb_value);
    *claims = tb_object();
    if (key->claims.type == TB_OBJECT)
        TB_EACH (claim, key->claims.object)
            TB_PUSH(arena, &claims->object, *claim);
    if (tb_is_missing(tb_get(claims, "sub"))) {
        tb_str subject = tb_format(arena, "key-%.*s", DIGITS_IN_SUBJECT, key->digest.data);
        tb_object_add(arena, claims, "sub", tb_string(subject));
    }
    tb_str scopes = tb_join_scopes(arena, key->scopes, " ");
    if (scopes.len)
        tb_object_add(arena, claims, "scope", tb_string(scopes));
    return claims;
}

static bool read_keys(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    const tb_node *list = tb_decode_list(decoder, field, node);
    bool ok = list != NULL;
    for (size_t i = 0; list && i < list->items.count; i++) {
        tb_decoder within = tb_decoder_within(decoder, "key %zu", i + 1);
        declared_key key = {0};
        if (!tb_decode_shape(&within, list->items.items[i], &key_shape, &key))
            ok = false;
        else if (tb_map_put(decoder->arena, member, key.digest, claims_of(decoder->arena, &key)))
            ok = tb_reject(&within, list->items.items[i], "an earlier key has the same \"sha256\"");
    }
    return ok;
}

const tb_field_type tb_api_keys_field = {.read = read_keys, .shape = &key_shape, .is_list = true};

/* The look-up's time can tell something of a digest, which does not help to find its key. */
tb_verdict tb_api_key_judge(const tb_auth_service *service, tb_presented_token *token)
{
    tb_buf digest = tb_buf_new(token->arena, TB_NO_LIMIT);
    tb_buf_add_hex(&digest, tb_sha256(token->arena, token->text));
    token->claims = tb_map_get(&service->api_keys, tb_buf_str(&digest));
    if (!token->claims)
        token->fault = "it is none of the keys";
    else if (!tb_claims_are_current(token->claims, (double)tb_wall_time() / TB_SECOND))
        token->fault = "it has expired, or is not valid yet";
    return token->fault ? TB_REJECTED : TB_VERIFIED;
}
