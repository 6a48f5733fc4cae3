#include "auth/aws_identity.h"

#include "auth/digest.h"
#include "base/clock.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/system.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
#define CALL "Action=GetCallerIdentity&Version=2011-06-15"

static tb_str hex_of(tb_arena *arena, tb_str bytes)
{
    tb_buf hex = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_hex(&hex, bytes);
    return tb_buf_str(&hex);
}

static tb_str hex_digest(tb_arena *arena, tb_str text)
{
    return hex_of(arena, tb_sha256(arena, text));
}

/* 20240229T123456Z */
static tb_str compact_time(tb_arena *arena)
{
    tb_buf usual = tb_buf_new(arena, TB_NO_LIMIT), compact = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_utc_time(&usual, tb_wall_time() / TB_SECOND, 0);
    for (size_t i = 0; i < usual.len; i++)
        if (usual.data[i] != '-' && usual.data[i] != ':')
            tb_buf_add_char(&compact, usual.data[i]);
    return tb_buf_str(&compact);
}

/* Signature Version 4, of a POST to "/" without a body. The headers are in lower case, and sorted. */
static tb_str authorization(tb_arena *arena, const tb_aws_identity *identity, tb_pairs headers, tb_str time)
{
    tb_buf lines = tb_buf_new(arena, TB_NO_LIMIT), names = tb_buf_new(arena, TB_NO_LIMIT);
    TB_EACH (header, headers) {
        tb_buf_printf(&lines, "%s:%.*s\n", header->name, TB_STR_ARG(header->value));
        tb_buf_printf(&names, "%s%s", names.len ? ";" : "", header->name);
    }
    tb_str request = tb_format(arena, "POST\n/\n" CALL "\n%s\n%s\n%s", tb_buf_str(&lines).data, tb_buf_str(&names).data,
                               hex_digest(arena, TB_STR("")).data);
    tb_str scope = tb_format(arena, "%.8s/%.*s/sts/aws4_request", time.data, TB_STR_ARG(identity->region));
    tb_str key = tb_format(arena, "AWS4%.*s", TB_STR_ARG(identity->secret));
    for (tb_str rest = scope, part; tb_str_next(&rest, '/', &part);)
        key = tb_hmac_sha256(arena, key, part);
    tb_str summary = tb_format(arena, ALGORITHM "\n%s\n%s\n%s", time.data, scope.data, hex_digest(arena, request).data);
    return tb_format(arena, ALGORITHM " Credential=%.*s/%s, SignedHeaders=%s, Signature=%s",
                     TB_STR_ARG(identity->key_id), scope.data, tb_buf_str(&names).data,
                     hex_of(arena, tb_hmac_sha256(arena, key, summary)).data);
}

static tb_str with_region(tb_arena *arena, tb_str url, tb_str region)
{
    tb_buf filled = tb_buf_new(arena, TB_NO_LIMIT);
    while (url.len) {
        if (tb_str_skip(&url, "{region}")) {
            tb_buf_add(&filled, region);
        } else {
            tb_buf_add_char(&filled, url.data[0]);
            url = tb_str_from(url, 1);
        }
    }
    return tb_buf_str(&filled);
}

bool tb_aws_subject_token(tb_arena *arena, const tb_aws_identity *identity, tb_str url, tb_str audience, tb_str *token,
                          tb_error *err)
{
    url = with_region(arena, url, identity->region);
    tb_str query = url, host = {0};
    if (!tb_str_skip(&query, "https://") || !tb_str_next(&query, '?', &host) || !tb_str_is(query, CALL))
        return tb_fail(err, TB_ERR_INTERNAL, "\"regional_cred_verification_url\" must be https://HOST?" CALL);
    host.len -= tb_str_ends(host, "/");
    if (!tb_digest_prepare(err))
        return false;
    tb_str time = compact_time(arena);
    tb_pairs headers = {0};
    TB_PUSH(arena, &headers, (tb_pair){"host", host});
    TB_PUSH(arena, &headers, (tb_pair){"x-amz-date", time});
    if (identity->session_token.len)
        TB_PUSH(arena, &headers, (tb_pair){"x-amz-security-token", identity->session_token});
    TB_PUSH(arena, &headers, (tb_pair){"x-goog-cloud-target-resource", audience});

    tb_buf json = tb_buf_new(arena, TB_NO_LIMIT);
    tb_json_writef(&json, "{\"url\":%s,\"method\":\"POST\",\"headers\":[{\"key\":\"Authorization\",\"value\":%s}",
                   url.data, authorization(arena, identity, headers, time).data);
    TB_EACH (header, headers)
        tb_json_writef(&json, ",{\"key\":%s,\"value\":%.*s}", header->name, TB_STR_ARG(header->value));
    tb_buf_add_text(&json, "]}");
    tb_buf escaped = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_url(&escaped, tb_buf_str(&json), TB_URL_PATH);
    *token = tb_buf_str(&escaped);
    return true;
}
