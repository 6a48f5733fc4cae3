#include "auth/google_grants.h"

#include "auth/aws_identity.h"
#include "auth/google_metadata.h"
#include "auth/identity.h"
#include "auth/jwt_signing.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/number.h"
#include "base/system.h"
#include "build_info.h"
#include "net/backoff.h"
#include "net/http_client.h"

#include <openssl/pem.h>
#include <stdlib.h>

enum { MAX_REPLY_BYTES = 1 << 20, HOUR_SECONDS = 3600, DAY_SECONDS = 86400, SHOWN_BYTES = 300 };

#define REQUEST_TIMEOUT (30 * TB_SECOND)

/* One request for a token. */
typedef struct {
    tb_arena *arena;
    const tb_stop *stop;
    tb_error *err;
    tb_google_granted *out;
    const char *universe;
} token_fetch;

struct tb_google_grant {
    bool (*fetch)(const tb_google_grant *grant, const token_fetch *x);
    const tb_value *file;
    tb_names scopes;
    EVP_PKEY *key;

    /* For impersonation. */
    const tb_google_grant *source;
    const char *url;
    int64_t lifetime_seconds;
    const tb_value *delegates;
};

static const char *text_at(const tb_value *object, const char *path, const char *fallback)
{
    tb_str text = tb_as_str(tb_get_path(object, path));
    return text.len ? text.data : fallback;
}

/* Only the members that are meant for people are passed on: the rest of a reply may echo a secret. */
static bool fail_with_reply(const token_fetch *x, const tb_fetched *answer)
{
    const tb_value *body = tb_json_parse(x->arena, answer->body, x->err);
    tb_str code = tb_str_of(text_at(body, "error", text_at(body, "error.status", "")));
    tb_str detail = tb_str_of(text_at(body, "error_description", text_at(body, "error.message", "")));
    return tb_fail(x->err, TB_ERR_INTERNAL, "HTTP status %d%s%.*s%s%.*s", answer->status, code.len ? ": " : "",
                   TB_STR_ARG(tb_utf8_clip(code, SHOWN_BYTES)), detail.len ? ": " : "",
                   TB_STR_ARG(tb_utf8_clip(detail, SHOWN_BYTES)));
}

static bool send_request(const token_fetch *x, tb_fetch request, tb_str *body)
{
    request.url = tb_google_url_in(x->arena, x->universe, request.url);
    request.stop = x->stop;
    request.timeout = REQUEST_TIMEOUT;
    request.max_bytes = MAX_REPLY_BYTES;
    tb_fetched answer;
    bool answered;
    for (int tries = 1;; tries++) {
        answered = tb_http_fetch_once(x->arena, &request, &answer, x->err);
        bool may_pass = answered ? answer.status >= 500 || answer.status == 429 : answer.outcome == TB_FETCH_BROKEN;
        if (!may_pass || !tb_back_off(tries, x->stop))
            break;
    }
    *body = answer.body;
    if (!answered)
        return false;
    if (!tb_fetched_ok(&answer))
        return fail_with_reply(x, &answer);
    return true;
}

static bool accept_token(const token_fetch *x, const tb_value *token, int64_t seconds)
{
    *x->out = (tb_google_granted){tb_as_str(token), TB_MAX(TB_MIN(seconds, DAY_SECONDS), 0) * TB_SECOND};
    bool ok = x->out->token.len > 0;
    for (size_t i = 0; i < x->out->token.len; i++) /* it goes into a header */
        ok &= x->out->token.data[i] > ' ' && x->out->token.data[i] < 0x7f;
    if (!ok)
        return tb_fail(x->err, TB_ERR_INTERNAL, "the reply holds no token");
    return true;
}

static bool request_token(const token_fetch *x, tb_fetch request)
{
    tb_str body;
    if (!send_request(x, request, &body))
        return false;
    const tb_value *reply = tb_json_parse(x->arena, body, x->err);
    const tb_value *expiry = tb_get(reply, "expires_in");
    int64_t seconds;
    if (!tb_as_int(expiry, &seconds) && !tb_parse_int(tb_as_str(expiry), &seconds))
        seconds = HOUR_SECONDS;
    return accept_token(x, tb_get(reply, "access_token"), seconds);
}

/* `fields` holds names and values in turn, and ends with NULL. An empty value is left out. */
static tb_fetch form_request(tb_arena *arena, const char *url, const char *const *fields)
{
    tb_buf form = tb_buf_new(arena, TB_NO_LIMIT);
    for (; *fields; fields += 2) {
        if (!*fields[1])
            continue;
        tb_buf_printf(&form, "%s%s=", form.len ? "&" : "", fields[0]);
        tb_buf_add_url(&form, tb_str_of(fields[1]), TB_URL_QUERY);
    }
    return (tb_fetch){.url = url, .content_type = "application/x-www-form-urlencoded", .body = tb_buf_str(&form)};
}

static const char *token_uri(const tb_value *file)
{
    return text_at(file, "token_uri", "https://oauth2.googleapis.com/token");
}

/* Only Google's own universe exchanges the signed claims for a token. In any other they are the token. */
static bool fetch_for_service_account(const tb_google_grant *grant, const token_fetch *x)
{
    bool is_exchanged = strcmp(x->universe, TB_GOOGLE_UNIVERSE) == 0;
    const char *account = text_at(grant->file, "client_email", "");
    long long now = tb_wall_time() / TB_SECOND;
    tb_buf header = tb_buf_new(x->arena, TB_NO_LIMIT);
    tb_json_writef(&header, "{\"alg\":\"RS256\",\"typ\":\"JWT\",\"kid\":%s}",
                   text_at(grant->file, "private_key_id", ""));
    tb_buf claims = tb_buf_new(x->arena, TB_NO_LIMIT);
    tb_json_writef(&claims, "{\"iss\":%s,\"scope\":%s,%s:%s,\"iat\":%lld,\"exp\":%lld}", account,
                   tb_join_scopes(x->arena, grant->scopes, " ").data, is_exchanged ? "aud" : "sub",
                   is_exchanged ? token_uri(grant->file) : account, now, now + HOUR_SECONDS);
    tb_buf jwt = tb_buf_new(x->arena, TB_NO_LIMIT);
    tb_buf_add_base64(&jwt, tb_buf_str(&header), TB_BASE64_URL);
    tb_buf_add_char(&jwt, '.');
    tb_buf_add_base64(&jwt, tb_buf_str(&claims), TB_BASE64_URL);
    if (!tb_jwt_add_signature(&jwt, grant->key))
        return tb_fail(x->err, TB_ERR_INTERNAL, "the service account's key cannot sign");
    tb_value signed_claims = tb_string(tb_buf_str(&jwt));
    if (!is_exchanged)
        return accept_token(x, &signed_claims, HOUR_SECONDS);
    const char *const *form =
        TB_WORDS("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion", tb_buf_str(&jwt).data);
    return request_token(x, form_request(x->arena, token_uri(grant->file), form));
}

static bool fetch_for_user(const tb_google_grant *grant, const token_fetch *x)
{
    const tb_value *file = grant->file;
    const char *const *form =
        TB_WORDS("grant_type", "refresh_token", "client_id", text_at(file, "client_id", ""), "client_secret",
                 text_at(file, "client_secret", ""), "refresh_token", text_at(file, "refresh_token", ""));
    return request_token(x, form_request(x->arena, token_uri(file), form));
}

/* A person of a workforce pool, who has logged in with gcloud. */
static bool fetch_for_workforce_user(const tb_google_grant *grant, const token_fetch *x)
{
    const tb_value *file = grant->file;
    const char *const *form =
        TB_WORDS("grant_type", "refresh_token", "refresh_token", text_at(file, "refresh_token", ""));
    tb_fetch request =
        form_request(x->arena, text_at(file, "token_url", "https://sts.googleapis.com/v1/oauthtoken"), form);
    request.user = text_at(file, "client_id", "");
    request.password = text_at(file, "client_secret", "");
    return request_token(x, request);
}

static bool fetch_from_metadata(const tb_google_grant *grant, const token_fetch *x)
{
    tb_buf path = tb_buf_new(x->arena, TB_NO_LIMIT);
    tb_buf_add_text(&path, "instance/service-accounts/default/token?scopes=");
    tb_buf_add_url(&path, tb_join_scopes(x->arena, grant->scopes, ","), TB_URL_QUERY);
    tb_fetch request = tb_google_metadata_request(x->arena, tb_buf_str(&path).data);
    if (!request_token(x, request))
        return tb_wrap(x->err, "there is no credentials file (set GOOGLE_APPLICATION_CREDENTIALS, or run \"gcloud auth "
                               "application-default login\"), and the metadata server failed");
    return true;
}

static bool read_subject_token(const tb_value *source, const token_fetch *x, tb_str *token)
{
    const char *path = text_at(source, "file", NULL);
    tb_fetch request = {.url = text_at(source, "url", NULL)};
    const tb_value *headers = tb_get(source, "headers");
    if (tb_is(headers, TB_OBJECT))
        TB_EACH (header, headers->object)
            TB_PUSH(x->arena, &request.headers, (tb_pair){header->key.data, tb_as_str(&header->value)});
    if (path && !tb_read_file(x->arena, path, MAX_REPLY_BYTES, token, x->err))
        return false;
    if (!path && !send_request(x, request, token))
        return false;
    if (strcmp(text_at(source, "format.type", "text"), "json") == 0)
        *token = tb_as_str(
            tb_get(tb_json_parse(x->arena, *token, x->err), text_at(source, "format.subject_token_field_name", "")));
    *token = tb_str_copy(x->arena, tb_str_trim(*token));
    if (!token->len)
        return tb_fail(x->err, TB_ERR_INTERNAL, "it holds no token");
    return true;
}

/* AWS's metadata service, at the addresses that the credential source gives. */
typedef struct {
    const tb_value *source;
    const token_fetch *x;
    tb_pairs headers; /* its session, once there is one */
} aws_metadata;

static bool ask_aws(aws_metadata *self, const char *url_key, tb_str path, tb_str *answer)
{
    tb_arena *arena = self->x->arena;
    const char *url = text_at(self->source, url_key, NULL);
    const char *session_url = text_at(self->source, "imdsv2_session_token_url", NULL);
    if (!url)
        return tb_fail(self->x->err, TB_ERR_INTERNAL, "AWS's variables are not set, and \"%s\" is missing", url_key);
    if (session_url && !self->headers.count) {
        tb_fetch request = {.method = "PUT", .url = session_url, .no_proxy = true};
        TB_PUSH(arena, &request.headers, (tb_pair){"X-aws-ec2-metadata-token-ttl-seconds", TB_STR("300")});
        tb_str session;
        if (!send_request(self->x, request, &session))
            return false;
        TB_PUSH(arena, &self->headers, (tb_pair){"X-aws-ec2-metadata-token", tb_str_trim(session)});
    }
    tb_buf address = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_printf(&address, "%s%s", url, path.len ? "/" : "");
    tb_buf_add_url(&address, path, TB_URL_PATH);
    tb_fetch request = {.url = tb_buf_str(&address).data, .headers = self->headers, .no_proxy = true};
    if (!send_request(self->x, request, answer))
        return false;
    *answer = tb_str_trim(*answer);
    if (!answer->len)
        return tb_fail(self->x->err, TB_ERR_INTERNAL, "AWS's metadata service gave an empty answer");
    return true;
}

static bool find_aws_identity(aws_metadata *metadata, tb_aws_identity *identity)
{
    *identity = (tb_aws_identity){tb_str_of(getenv("AWS_REGION")), tb_str_of(getenv("AWS_ACCESS_KEY_ID")),
                                  tb_str_of(getenv("AWS_SECRET_ACCESS_KEY")), tb_str_of(getenv("AWS_SESSION_TOKEN"))};
    if (!identity->region.len)
        identity->region = tb_str_of(getenv("AWS_DEFAULT_REGION"));
    if (!identity->region.len) {
        if (!ask_aws(metadata, "region_url", (tb_str){0}, &identity->region))
            return false;
        identity->region.len--; /* it tells the zone: us-east-2b */
    }
    if (identity->key_id.len && identity->secret.len)
        return true;
    tb_str role, text;
    if (!ask_aws(metadata, "url", (tb_str){0}, &role) || !ask_aws(metadata, "url", role, &text))
        return false;
    const tb_value *keys = tb_json_parse(metadata->x->arena, text, metadata->x->err);
    identity->key_id = tb_as_str(tb_get(keys, "AccessKeyId"));
    identity->secret = tb_as_str(tb_get(keys, "SecretAccessKey"));
    identity->session_token = tb_as_str(tb_get(keys, "Token"));
    if (identity->key_id.len && identity->secret.len)
        return true;
    return tb_fail(metadata->x->err, TB_ERR_INTERNAL, "AWS's metadata service gave no keys");
}

static bool make_aws_subject_token(const tb_value *file, const token_fetch *x, tb_str *token)
{
    aws_metadata metadata = {.source = tb_get(file, "credential_source"), .x = x};
    tb_aws_identity identity;
    tb_str url = tb_as_str(tb_get(metadata.source, "regional_cred_verification_url"));
    return find_aws_identity(&metadata, &identity) &&
           tb_aws_subject_token(x->arena, &identity, url, tb_as_str(tb_get(file, "audience")), token, x->err);
}

/* What proves the workload's identity, in exchange for Google's token. */
static bool get_subject_token(const tb_value *file, const token_fetch *x, tb_str *token)
{
    const tb_value *source = tb_get(file, "credential_source");
    if (text_at(source, "environment_id", NULL))
        return make_aws_subject_token(file, x, token);
    return read_subject_token(source, x, token);
}

static bool fetch_for_workload(const tb_google_grant *grant, const token_fetch *x)
{
    const tb_value *file = grant->file;
    tb_str subject;
    if (!get_subject_token(file, x, &subject))
        return tb_wrap(x->err, "the credential source failed");
    const char *client = text_at(file, "client_id", NULL);
    const char *user_project = text_at(file, "workforce_pool_user_project", NULL);
    tb_buf options = tb_buf_new(x->arena, TB_NO_LIMIT);
    if (user_project && !client)
        tb_json_writef(&options, "{\"userProject\":%s}", user_project);
    /* clang-format off */
    const char *const *form = TB_WORDS(
        "grant_type", "urn:ietf:params:oauth:grant-type:token-exchange",
        "requested_token_type", "urn:ietf:params:oauth:token-type:access_token",
        "audience", text_at(file, "audience", ""),
        "scope", tb_join_scopes(x->arena, grant->scopes, " ").data,
        "subject_token", subject.data,
        "subject_token_type", text_at(file, "subject_token_type", ""),
        "options", tb_buf_str(&options).data);
    /* clang-format on */
    tb_fetch request = form_request(x->arena, text_at(file, "token_url", "https://sts.googleapis.com/v1/token"), form);
    request.user = client;
    request.password = client ? text_at(file, "client_secret", "") : NULL;
    return request_token(x, request);
}

static bool fetch_by_impersonation(const tb_google_grant *grant, const token_fetch *x)
{
    if (!grant->source->fetch(grant->source, x))
        return false;
    tb_buf body = tb_buf_new(x->arena, TB_NO_LIMIT);
    tb_buf_printf(&body, "{\"lifetime\":\"%llds\",\"scope\":", (long long)grant->lifetime_seconds);
    tb_json_write_names(&body, grant->scopes);
    if (grant->delegates)
        tb_json_writef(&body, ",\"delegates\":%p", (const void *)grant->delegates);
    tb_buf_add_char(&body, '}');
    tb_fetch request = {
        .url = grant->url, .bearer = x->out->token.data, .content_type = "application/json", .body = tb_buf_str(&body)};
    tb_str text;
    if (!send_request(x, request, &text))
        return tb_wrap(x->err, "impersonation failed");
    const tb_value *reply = tb_json_parse(x->arena, text, x->err);
    int64_t seconds = grant->lifetime_seconds, expiry_milliseconds;
    if (tb_parse_time(text_at(reply, "expireTime", ""), &expiry_milliseconds))
        seconds = expiry_milliseconds / 1000 - tb_wall_time() / TB_SECOND;
    return accept_token(x, tb_get(reply, "accessToken"), TB_MIN(seconds, grant->lifetime_seconds));
}

static bool require(const tb_value *file, const char *const *keys, tb_error *err)
{
    for (; *keys; keys++)
        if (!text_at(file, *keys, NULL))
            return tb_fail(err, TB_ERR_CONFIG, "\"%s\" is missing", *keys);
    return true;
}

static void free_key(void *key)
{
    EVP_PKEY_free(key);
}

static bool load_key(tb_google_grant *grant, tb_arena *arena, tb_error *err)
{
    if (!tb_library_load(TB_LIBRARY_CRYPTO, err))
        return false;
    char no_password[] = ""; /* or else OpenSSL would ask for one on the terminal */
    BIO *pem = tb_must(BIO_new_mem_buf(text_at(grant->file, "private_key", ""), -1));
    grant->key = PEM_read_bio_PrivateKey(pem, NULL, NULL, no_password);
    BIO_free(pem);
    tb_arena_defer(arena, free_key, grant->key);
    if (grant->key && EVP_PKEY_is_a(grant->key, "RSA"))
        return true;
    return tb_fail(err, TB_ERR_CONFIG, "\"private_key\" is not an RSA key in PEM form");
}

static bool check_credential_source(const tb_value *source, tb_error *err)
{
    for (const char *const *kind = TB_WORDS("executable", "certificate"); *kind; kind++)
        if (!tb_is_missing(tb_get(source, *kind)))
            return tb_fail(err, TB_ERR_CONFIG,
                           "a credential source of the %s kind is not supported, only a file, a URL or AWS", *kind);
    const char *environment = text_at(source, "environment_id", NULL);
    if (environment && strcmp(environment, "aws1") != 0)
        return tb_fail(err, TB_ERR_CONFIG, "the \"environment_id\" \"%s\" is not supported, only aws1", environment);
    if (environment)
        return require(source, TB_WORDS("regional_cred_verification_url"), err);
    if (!text_at(source, "file", NULL) && !text_at(source, "url", NULL))
        return tb_fail(err, TB_ERR_CONFIG, "\"credential_source\" needs a \"file\" or a \"url\"");
    return true;
}

static tb_google_grant *direct_grant(tb_arena *arena, const tb_value *file, tb_names scopes, tb_error *err)
{
    tb_google_grant *grant = TB_NEW(arena, tb_google_grant);
    *grant = (tb_google_grant){.fetch = fetch_from_metadata, .file = file, .scopes = scopes};
    tb_str type = tb_as_str(tb_get(file, "type"));
    bool ok = true;
    if (tb_str_is(type, "service_account")) {
        grant->fetch = fetch_for_service_account;
        ok = require(file, TB_WORDS("client_email", "private_key"), err) && load_key(grant, arena, err);
    } else if (tb_str_is(type, "authorized_user")) {
        grant->fetch = fetch_for_user;
        ok = require(file, TB_WORDS("client_id", "client_secret", "refresh_token"), err);
    } else if (tb_str_is(type, "external_account_authorized_user")) {
        grant->fetch = fetch_for_workforce_user;
        ok = require(file, TB_WORDS("client_id", "client_secret", "refresh_token"), err);
    } else if (tb_str_is(type, "external_account")) {
        grant->fetch = fetch_for_workload;
        ok = require(file, TB_WORDS("audience", "subject_token_type"), err) &&
             check_credential_source(tb_get(file, "credential_source"), err);
    } else if (file) {
        ok = tb_fail(err, TB_ERR_CONFIG, "the type \"%.*s\" is not supported", TB_STR_ARG(type));
    }
    return ok ? grant : NULL;
}

static tb_google_grant *impersonation(tb_arena *arena, const tb_google_grant *source, const char *url, tb_names scopes)
{
    if (!source)
        return NULL;
    tb_google_grant *grant = TB_NEW(arena, tb_google_grant);
    *grant = (tb_google_grant){.fetch = fetch_by_impersonation,
                               .scopes = scopes,
                               .source = source,
                               .url = url,
                               .lifetime_seconds = HOUR_SECONDS};
    return grant;
}

static tb_names cloud_scopes(tb_arena *arena)
{
    return tb_names_of(arena, TB_WORDS(TB_GOOGLE_CLOUD_SCOPE));
}

/* A workload's file may ask for impersonation itself, and so does gcloud's "impersonated_service_account". */
static const tb_google_grant *file_grant(tb_arena *arena, const tb_value *file, tb_names scopes, tb_error *err)
{
    const char *url = text_at(file, "service_account_impersonation_url", NULL);
    if (!url)
        return direct_grant(arena, file, scopes, err);
    const tb_value *inner = tb_get(file, "source_credentials");
    tb_google_grant *grant =
        impersonation(arena, direct_grant(arena, inner ? inner : file, cloud_scopes(arena), err), url, scopes);
    int64_t seconds;
    if (grant && tb_as_int(tb_get_path(file, "service_account_impersonation.token_lifetime_seconds"), &seconds))
        grant->lifetime_seconds = seconds;
    if (grant)
        grant->delegates = tb_get(file, "delegates");
    return grant;
}

const tb_google_grant *tb_google_grant_new(tb_arena *arena, const tb_value *file, tb_google_options options,
                                           tb_error *err)
{
    tb_names scopes = options.scopes.count ? options.scopes : cloud_scopes(arena);
    if (!options.impersonate || !*options.impersonate)
        return file_grant(arena, file, scopes, err);
    tb_buf url = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_printf(&url, "%s/v1/projects/-/serviceAccounts/", tb_google_api_root(arena, "iamcredentials"));
    tb_buf_add_url(&url, tb_str_of(options.impersonate), TB_URL_PATH);
    tb_buf_add_text(&url, ":generateAccessToken");
    return impersonation(arena, file_grant(arena, file, cloud_scopes(arena), err), tb_buf_str(&url).data, scopes);
}

const char *tb_google_grant_universe(const tb_google_grant *grant)
{
    while (grant->source)
        grant = grant->source;
    const char *chosen = getenv("GOOGLE_CLOUD_UNIVERSE_DOMAIN"); /* for the metadata server, which has no file */
    return text_at(grant->file, "universe_domain", !grant->file && chosen && *chosen ? chosen : TB_GOOGLE_UNIVERSE);
}

bool tb_google_grant_fetch(const tb_google_grant *grant, tb_arena *arena, const tb_stop *stop, tb_google_granted *out,
                           tb_error *err)
{
    token_fetch x = {.arena = arena, .stop = stop, .err = err, .out = out, .universe = tb_google_grant_universe(grant)};
    return grant->fetch(grant, &x);
}
