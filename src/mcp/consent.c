#include "mcp/consent.h"

#include "auth/digest.h"
#include "auth/identity.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/system.h"
#include "net/request.h"

#include <openssl/crypto.h>
#include <stdlib.h>

#define LIFETIME (600 * TB_SECOND)

enum { MAX_USED_STATES = 500000 };

typedef struct {
    uint64_t expiry; /* big-endian */
    unsigned char nonce[16];
    unsigned char signature[TB_DIGEST_BYTES]; /* of the two members above, and of the call */
} ticket;

typedef struct {
    tb_arena arena;
    tb_map nonces;
    int64_t last_expiry;
} used_states;

struct tb_consents {
    tb_str key;
    char own_key[32];
    used_states recent, older; /* the older are dropped together, once they have all expired */
};

tb_consents *tb_consents_new(void)
{
    tb_consents *consents = tb_must(calloc(1, sizeof *consents));
    tb_random_bytes(consents->own_key, sizeof consents->own_key);
    consents->key = tb_str_of(getenv("TOOLBOX_STATE_KEY"));
    if (!consents->key.len)
        consents->key = (tb_str){consents->own_key, sizeof consents->own_key};
    return consents;
}

void tb_consents_free(tb_consents *consents)
{
    tb_arena_release(&consents->recent.arena);
    tb_arena_release(&consents->older.arena);
    free(consents);
}

/* By subject where there is one, so that a renewed token is the same caller. */
static void describe_caller(tb_buf *text, const tb_invocation *invocation)
{
    if (invocation->identity)
        TB_EACH (token, invocation->identity->tokens) {
            const tb_value *subject = tb_get(token->claims, "sub");
            tb_json_writef(text, "%s,%p,%p;", token->service, (const void *)tb_get(token->claims, "iss"),
                           (const void *)(subject ? subject : token->claims));
        }
    const tb_source *source = invocation->tool->source;
    if (source && source->caller_token_header)
        tb_json_write_string(text, tb_pairs_get_nocase(invocation->headers, source->caller_token_header));
}

static void describe_arguments(tb_buf *text, const tb_invocation *invocation)
{
    TB_EACH (param, invocation->tool->params) {
        tb_value bound = tb_string(tb_pairs_get(invocation->bindings, param->name));
        tb_json_writef(text, "%s,%p,%p,%p,%p;", param->name, (const void *)tb_get(invocation->arguments, param->name),
                       (const void *)tb_get(invocation->secure_arguments, param->name),
                       (const void *)(bound.text.data ? &bound : NULL), (const void *)&param->fallback);
        if (param->bound_header) /* a `boundValue` is in the tool's fingerprint */
            tb_json_write_string(text, tb_only_header(invocation->headers, param->bound_header));
        TB_EACH (claim, param->claims) {
            const tb_value *claims = tb_identity_claims(invocation->identity, claim->service);
            tb_json_writef(text, "%p;", (const void *)tb_claim_at(claims, tb_str_of(claim->field)));
        }
    }
}

static bool sign(const tb_consents *consents, const tb_invocation *invocation, ticket *state, tb_error *err)
{
    tb_buf text = tb_buf_new(invocation->arena, TB_NO_LIMIT);
    tb_buf_add(&text, (tb_str){(const char *)state, offsetof(ticket, signature)});
    tb_json_write_string(&text, tb_str_of(invocation->tool->name));
    tb_buf_printf(&text, "%zu:", invocation->tool->fingerprint.len);
    tb_buf_add(&text, invocation->tool->fingerprint);
    describe_arguments(&text, invocation);
    describe_caller(&text, invocation);
    if (!tb_digest_prepare(err))
        return false;
    tb_str signature = tb_hmac_sha256(invocation->arena, consents->key, tb_buf_str(&text));
    memcpy(state->signature, signature.data, sizeof state->signature);
    return true;
}

bool tb_consent_issue(tb_consents *consents, const tb_invocation *invocation, int64_t now, tb_str *state, tb_error *err)
{
    ticket issued = {.expiry = htobe64((uint64_t)(now + LIFETIME))};
    tb_random_bytes(issued.nonce, sizeof issued.nonce);
    if (!sign(consents, invocation, &issued, err))
        return false;
    tb_buf text = tb_buf_new(invocation->arena, TB_NO_LIMIT);
    tb_buf_add_base64(&text, (tb_str){(const char *)&issued, sizeof issued}, TB_BASE64_URL);
    *state = tb_buf_str(&text);
    return true;
}

static bool use_once(tb_consents *consents, tb_str nonce, int64_t expiry, int64_t now, tb_error *err)
{
    if (tb_map_get(&consents->recent.nonces, nonce) || tb_map_get(&consents->older.nonces, nonce))
        return tb_fail(err, TB_ERR_REQUEST, TB_CONSENT_USED);
    if (consents->older.last_expiry < now) {
        tb_arena_release(&consents->older.arena);
        consents->older = consents->recent;
        consents->recent = (used_states){0};
    }
    used_states *recent = &consents->recent;
    if (recent->nonces.count >= MAX_USED_STATES)
        return tb_fail(err, TB_ERR_TOOL, "too many writes were confirmed in the last minutes; try again later");
    tb_map_put(&recent->arena, &recent->nonces, tb_str_copy(&recent->arena, nonce), consents);
    recent->last_expiry = TB_MAX(recent->last_expiry, expiry);
    return true;
}

bool tb_consent_redeem(tb_consents *consents, const tb_invocation *invocation, int64_t now, tb_str state, tb_error *err)
{
    ticket given, expected;
    tb_str bytes;
    if (!tb_base64_decode(invocation->arena, state, TB_BASE64_URL, &bytes) || bytes.len != sizeof given)
        return tb_fail(err, TB_ERR_REQUEST, "\"requestState\" is malformed");
    memcpy(&given, bytes.data, sizeof given);
    expected = given;
    if (!sign(consents, invocation, &expected, err))
        return false;
    if (CRYPTO_memcmp(given.signature, expected.signature, sizeof given.signature) != 0)
        return tb_fail(
            err, TB_ERR_REQUEST,
            "\"requestState\" was not issued for this tool, these arguments and this caller, or the tool or its "
            "source has changed since, or it comes from a server with another TOOLBOX_STATE_KEY; call the tool anew");
    int64_t expiry = (int64_t)be64toh(given.expiry);
    if (expiry < now)
        return tb_fail(err, TB_ERR_REQUEST, "\"requestState\" has expired; call the tool anew");
    return use_once(consents, (tb_str){(const char *)given.nonce, sizeof given.nonce}, expiry, now, err);
}

tb_str tb_consent_nonce(tb_arena *arena, tb_str state)
{
    tb_str bytes = {0};
    tb_base64_decode(arena, state, TB_BASE64_URL, &bytes);
    return tb_str_slice(bytes, offsetof(ticket, nonce), offsetof(ticket, signature));
}
