#include "drivers/postgres/sign_in.h"

#include "base/encoding.h"
#include "base/system.h"
#include "build_info.h"
#include "drivers/postgres/protocol.h"
#include "drivers/postgres/tls.h"

#include <openssl/evp.h>

enum { NONCE_SIZE = 18, MD5_SALT_SIZE = 4 };

/* What an Authentication message can ask. */
enum {
    REQUEST_OK = 0,
    REQUEST_PASSWORD = 3,
    REQUEST_MD5 = 5,
    REQUEST_GSS = 7,
    REQUEST_GSS_CONTINUE = 8,
    REQUEST_SSPI = 9,
    REQUEST_SASL = 10,
    REQUEST_SASL_CONTINUE = 11,
    REQUEST_SASL_FINAL = 12,
};

#define SCRAM "SCRAM-SHA-256"
#define SCRAM_WITH_BINDING "SCRAM-SHA-256-PLUS"

static void answer(tb_pg_sign_in *self, tb_str bytes)
{
    tb_pg_begin(self->wire, TB_PG_SEND_PASSWORD);
    tb_pg_put(self->wire, bytes);
    tb_pg_end(self->wire);
}

static void answer_with_text(tb_pg_sign_in *self, const char *text)
{
    answer(self, (tb_str){text, strlen(text) + 1});
}

/* Before anything is sent, so that a server that asks in a weaker way learns nothing. */
static bool admit(tb_pg_sign_in *self, tb_pg_auth_method method, tb_error *err)
{
    const tb_pg_options *options = self->options;
    const char *name = tb_pg_auth_method_names[method];
    self->method = method;
    if (!(options->auth_methods & 1U << method))
        return tb_fail(err, TB_ERR_TOOL, "the server's authentication method is %s, which \"require_auth\" rules out",
                       name);
    if (options->channel_binding == TB_PG_ALWAYS && method != TB_PG_AUTH_SCRAM)
        return tb_fail(err, TB_ERR_TOOL,
                       "\"channel_binding\" is require, but the server's authentication method is %s, which has none",
                       name);
    return true;
}

static bool admit_password(tb_pg_sign_in *self, tb_pg_auth_method method, tb_error *err)
{
    tb_credentials *credentials = &self->credentials;
    if (!admit(self, method, err))
        return false;
    if (!credentials->password || !*credentials->password)
        credentials->password = tb_pg_stored_password(self->arena, self->options, self->host, credentials->user);
    if (!credentials->password || !*credentials->password)
        return tb_fail(err, TB_ERR_TOOL, "the server asks for a password, and no password was supplied");
    if (method == TB_PG_AUTH_PASSWORD)
        return true;
    return tb_library_load(TB_LIBRARY_CRYPTO, err);
}

static bool send_password(tb_pg_sign_in *self, tb_error *err)
{
    if (!admit_password(self, TB_PG_AUTH_PASSWORD, err))
        return false;
    answer_with_text(self, self->credentials.password);
    self->state = TB_PG_AWAITS_VERDICT;
    return true;
}

/* In hexadecimal. Absent where MD5 is forbidden, as in FIPS mode. */
static tb_str md5_of(tb_arena *arena, tb_str first, tb_str second)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add(&text, first);
    tb_buf_add(&text, second);
    unsigned char hash[EVP_MAX_MD_SIZE];
    unsigned len;
    if (!EVP_Digest(text.data, text.len, hash, &len, EVP_md5(), NULL))
        return (tb_str){0};
    text.len = 0;
    tb_buf_add_hex(&text, (tb_str){(const char *)hash, len});
    return tb_buf_str(&text);
}

static bool send_md5(tb_pg_sign_in *self, tb_str salt, tb_error *err)
{
    if (salt.len != MD5_SALT_SIZE)
        return tb_fail(err, TB_ERR_TOOL, "the server sent a malformed message");
    if (!admit_password(self, TB_PG_AUTH_MD5, err))
        return false;
    tb_str stored = md5_of(self->arena, tb_str_of(self->credentials.password), tb_str_of(self->credentials.user));
    tb_str salted = md5_of(self->arena, stored, salt);
    if (!stored.data || !salted.data)
        return tb_fail(err, TB_ERR_TOOL, "unable to hash the password with MD5: %s", tb_tls_problem());
    answer_with_text(self, tb_format(self->arena, "md5%s", salted.data).data);
    self->state = TB_PG_AWAITS_VERDICT;
    return true;
}

static bool choose_binding(tb_pg_sign_in *self, tb_names offered, tb_error *err)
{
    tb_pg_demand demand = self->options->channel_binding;
    bool is_offered = tb_names_has(offered, TB_STR(SCRAM_WITH_BINDING));
    if (is_offered && !self->has_tls)
        return tb_fail(err, TB_ERR_TOOL, "the server offers channel binding without TLS, so something is in between");
    if (is_offered && demand != TB_PG_NEVER) {
        self->scram.binding = tb_pg_certificate_hash(self->arena, self->wire->link);
        if (!self->scram.binding.data)
            return tb_fail(err, TB_ERR_TOOL,
                           "the server's certificate allows no channel binding; see \"channel_binding\"");
        return true;
    }
    if (demand == TB_PG_ALWAYS)
        return tb_fail(err, TB_ERR_TOOL, "\"channel_binding\" is require, but %s",
                       self->has_tls ? "the server does not offer it" : "the connection has no TLS");
    self->scram.could_bind = self->has_tls && demand != TB_PG_NEVER;
    return true;
}

static const char *new_nonce(tb_arena *arena)
{
    char bytes[NONCE_SIZE];
    tb_random_bytes(bytes, sizeof bytes);
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_base64(&text, (tb_str){bytes, sizeof bytes}, TB_BASE64);
    return tb_buf_str(&text).data;
}

static bool begin_scram(tb_pg_sign_in *self, tb_pg_message *request, tb_error *err)
{
    tb_names offered = {0};
    for (tb_str name; (name = tb_pg_take_text(request)).len;)
        TB_PUSH(self->arena, &offered, name.data);
    if (!tb_names_has(offered, TB_STR(SCRAM)) && !tb_names_has(offered, TB_STR(SCRAM_WITH_BINDING)))
        return tb_fail(err, TB_ERR_TOOL, "the server offers no supported way to sign in, only: %s",
                       tb_names_join(self->arena, offered, " and "));
    self->scram = (tb_pg_scram){.arena = self->arena, .user = "", .nonce = new_nonce(self->arena)};
    if (!admit_password(self, TB_PG_AUTH_SCRAM, err) || !choose_binding(self, offered, err))
        return false;
    tb_str first = tb_pg_scram_first(&self->scram);
    tb_pg_begin(self->wire, TB_PG_SEND_PASSWORD);
    tb_pg_put_text(self->wire, tb_str_of(self->scram.binding.data ? SCRAM_WITH_BINDING : SCRAM));
    tb_pg_put_int(self->wire, (uint32_t)first.len, 4);
    tb_pg_put(self->wire, first);
    tb_pg_end(self->wire);
    self->state = TB_PG_AWAITS_CHALLENGE;
    return true;
}

static bool answer_challenge(tb_pg_sign_in *self, tb_str message, tb_error *err)
{
    tb_pg_scram_challenge challenge;
    tb_str proof;
    if (!tb_pg_scram_read_challenge(&self->scram, message, &challenge, err))
        return false;
    if (!tb_pg_scram_prove(&self->scram, &challenge, tb_pg_saslprep(self->arena, self->credentials.password), &proof,
                           err))
        return false;
    answer(self, proof);
    self->state = TB_PG_AWAITS_SIGNATURE;
    return true;
}

static bool continue_kerberos(tb_pg_sign_in *self, tb_str token, tb_error *err)
{
    tb_str reply;
    if (!tb_pg_kerberos_step(self->kerberos, token, &reply, err))
        return false;
    if (reply.len)
        answer(self, reply);
    self->state = tb_pg_kerberos_is_complete(self->kerberos) ? TB_PG_AWAITS_VERDICT : TB_PG_AWAITS_TOKEN;
    return true;
}

static bool begin_kerberos(tb_pg_sign_in *self, tb_pg_auth_method method, tb_error *err)
{
    const tb_pg_options *options = self->options;
    if (!admit(self, method, err))
        return false;
    self->kerberos =
        tb_pg_kerberos_new(self->arena, options->texts.krbsrvname, self->host->name, options->delegates, err);
    if (!self->kerberos)
        return false;
    return continue_kerberos(self, (tb_str){0}, err);
}

static bool accept_verdict(tb_pg_sign_in *self, tb_error *err)
{
    if (self->state == TB_PG_UNASKED && !admit(self, TB_PG_AUTH_NONE, err))
        return false;
    if (self->state != TB_PG_UNASKED && self->state != TB_PG_AWAITS_VERDICT)
        return tb_fail(err, TB_ERR_TOOL, "the server let us in without proving itself");
    if (self->options->client_certificate == TB_PG_ALWAYS && !tb_pg_sent_certificate(self->wire->link))
        return tb_fail(err, TB_ERR_TOOL, "\"sslcertmode\" is require, but the server got no client certificate");
    self->state = TB_PG_SIGNED_IN;
    return true;
}

static bool answer_first_request(tb_pg_sign_in *self, uint32_t code, tb_pg_message *request, tb_str body, tb_error *err)
{
    switch (code) {
    case REQUEST_PASSWORD:
        return send_password(self, err);
    case REQUEST_MD5:
        return send_md5(self, body, err);
    case REQUEST_SASL:
        return begin_scram(self, request, err);
    case REQUEST_GSS:
        return begin_kerberos(self, TB_PG_AUTH_GSS, err);
    case REQUEST_SSPI: /* a Windows server, which takes Kerberos too */
        return begin_kerberos(self, TB_PG_AUTH_SSPI, err);
    default:
        return tb_fail(err, TB_ERR_TOOL, "the server asks for authentication method %u, which is not supported", code);
    }
}

bool tb_pg_answer_request(tb_pg_sign_in *self, tb_pg_message *request, tb_error *err)
{
    uint32_t code = tb_pg_take_int(request, 4);
    tb_str body = {request->next, (size_t)(request->end - request->next)};
    if (request->malformed)
        return tb_fail(err, TB_ERR_TOOL, "the server sent a malformed message");
    if (code == REQUEST_OK)
        return accept_verdict(self, err);
    if (self->state == TB_PG_UNASKED)
        return answer_first_request(self, code, request, body, err);
    if (self->state == TB_PG_AWAITS_CHALLENGE && code == REQUEST_SASL_CONTINUE)
        return answer_challenge(self, body, err);
    if (self->state == TB_PG_AWAITS_SIGNATURE && code == REQUEST_SASL_FINAL) {
        self->state = TB_PG_AWAITS_VERDICT;
        return tb_pg_scram_check_server(&self->scram, body, err);
    }
    if (self->state == TB_PG_AWAITS_TOKEN && code == REQUEST_GSS_CONTINUE)
        return continue_kerberos(self, body, err);
    return tb_fail(err, TB_ERR_TOOL, "the server sent an authentication request out of turn");
}
