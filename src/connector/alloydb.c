/* The AlloyDB API's two methods for connectors, and the exchange of metadata that opens each connection. */
#include "base/protobuf.h"
#include "connector/service.h"
#include "rest/url.h"

enum { LENGTH_BYTES = 4, MAX_MESSAGE_BYTES = 16 << 10 };

/* From google/cloud/alloydb/connectors/v1/resources.proto. */
enum { REQUEST_USER_AGENT = 1, REQUEST_AUTH_TYPE = 2, REQUEST_TOKEN = 3, AUTH_BY_DATABASE = 1, AUTH_BY_IAM = 2 };
enum { RESPONSE_CODE = 1, RESPONSE_ERROR = 2, CODE_OK = 1 };

static tb_buf cluster_url(const tb_admin_lookup *lookup)
{
    tb_buf url = tb_buf_new(lookup->arena, TB_NO_LIMIT);
    tb_buf_printf(&url, "%s/v1alpha", tb_google_api_root(lookup->arena, "alloydb"));
    tb_rest_url_add(&url, "projects", tb_str_of(lookup->instance->project));
    tb_rest_url_add(&url, "locations", tb_str_of(lookup->instance->region));
    tb_rest_url_add(&url, "clusters", tb_str_of(lookup->instance->cluster));
    return url;
}

static bool ask_for_address(const tb_admin_lookup *lookup, tb_connect_info *connect_info, tb_error *err)
{
    static const char *const keys[] = {
        [TB_IP_PUBLIC] = "publicIpAddress", [TB_IP_PRIVATE] = "ipAddress", [TB_IP_PSC] = "pscDnsName"};
    tb_buf url = cluster_url(lookup);
    tb_rest_url_add(&url, "instances", tb_str_of(lookup->instance->instance));
    tb_buf_add_text(&url, "/connectionInfo");
    const tb_value *info = tb_admin_ask(lookup, &url, NULL, err);
    if (!info)
        return tb_wrap(err, "unable to get its address");
    connect_info->host = connect_info->server_name = tb_admin_host(lookup->arena, tb_get(info, keys[lookup->ip_type]));
    return true;
}

static bool ask_for_certificate(const tb_admin_lookup *lookup, tb_connect_info *connect_info, tb_error *err)
{
    tb_arena *arena = lookup->arena;
    tb_value body = tb_object();
    tb_object_add(arena, &body, "certDuration", tb_string(TB_STR("3600s")));
    tb_object_add(arena, &body, "publicKey", tb_string(tb_connector_public_key(arena, lookup->key, TB_KEY_PKCS1)));
    tb_object_add(arena, &body, "useMetadataExchange", tb_bool(true));
    tb_buf url = cluster_url(lookup);
    tb_buf_add_text(&url, ":generateClientCertificate");
    const tb_value *reply = tb_admin_ask(lookup, &url, &body, err);
    if (!reply)
        return tb_wrap(err, "unable to get a certificate");
    const tb_value *certificates = tb_get(reply, "pemCertificateChain");
    tb_buf chain = tb_buf_new(arena, TB_NO_LIMIT);
    for (size_t i = 0; tb_is(certificates, TB_ARRAY) && i < certificates->array.count; i++)
        tb_buf_printf(&chain, "%.*s\n", TB_STR_ARG(tb_as_str(&certificates->array.items[i])));
    connect_info->chain = tb_buf_str(&chain);
    connect_info->authorities = tb_as_str(tb_get(reply, "caCert"));
    return true;
}

static bool ask(const tb_admin_lookup *lookup, tb_connect_info *connect_info, tb_error *err)
{
    return ask_for_address(lookup, connect_info, err) && ask_for_certificate(lookup, connect_info, err);
}

static tb_str framed_request(tb_arena *arena, tb_str token, bool uses_iam)
{
    tb_buf request = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add(&request, (tb_str){(char[LENGTH_BYTES]){0}, LENGTH_BYTES});
    tb_proto_write_bytes(&request, REQUEST_USER_AGENT, tb_str_of(tb_user_agent()));
    tb_proto_write_varint(&request, REQUEST_AUTH_TYPE, uses_iam ? AUTH_BY_IAM : AUTH_BY_DATABASE);
    tb_proto_write_bytes(&request, REQUEST_TOKEN, token);
    uint32_t length = htobe32((uint32_t)(request.len - LENGTH_BYTES));
    memcpy(request.data, &length, LENGTH_BYTES);
    return tb_buf_str(&request);
}

/* No byte more, since the database's own protocol follows. */
static bool read_exactly(tb_link *link, char *out, size_t size, tb_deadline deadline, tb_error *err)
{
    for (size_t done = 0; done < size;) {
        size_t got = tb_link_read(link, out + done, size - done, deadline, err);
        if (!got)
            return false;
        done += got;
    }
    return true;
}

static bool read_response(tb_link *link, tb_str *response, tb_deadline deadline, tb_error *err)
{
    unsigned char header[LENGTH_BYTES];
    if (!read_exactly(link, (char *)header, sizeof header, deadline, err))
        return false;
    size_t length = 0;
    for (size_t i = 0; i < sizeof header; i++)
        length = length << 8 | header[i];
    if (length > MAX_MESSAGE_BYTES)
        return tb_fail(err, TB_ERR_TOOL, "its greeting is malformed");
    char *bytes = tb_alloc(err->arena, length + 1);
    *response = (tb_str){bytes, length};
    return read_exactly(link, bytes, length, deadline, err);
}

static bool check_response(tb_str response, tb_str token, tb_error *err)
{
    uint64_t code = 0;
    tb_str reason = {0};
    for (tb_proto_field field; tb_proto_next(&response, &field);) {
        if (field.number == RESPONSE_CODE)
            code = field.varint;
        if (field.number == RESPONSE_ERROR)
            reason = field.bytes;
    }
    if (response.len)
        return tb_fail(err, TB_ERR_TOOL, "its greeting is malformed");
    if (code == CODE_OK)
        return true;
    if (!reason.len || tb_str_contains(reason, token.data))
        return tb_fail(err, TB_ERR_TOOL, "it refuses the Google credentials");
    return tb_fail(err, TB_ERR_TOOL, "it refuses the Google credentials: %.*s", TB_STR_ARG(reason));
}

/* The token shows the right to connect, even for a user who then gives a password. */
static bool greet(tb_link *link, tb_rest_identity *login, bool uses_iam, tb_deadline deadline, tb_error *err)
{
    tb_google_credentials *credentials = tb_rest_credentials(login, err);
    tb_str token, response;
    if (!credentials || !tb_google_token(credentials, err->arena, deadline.stop, &token, err))
        return false;
    if (!tb_link_write(link, framed_request(err->arena, token, uses_iam), deadline, err))
        return false;
    if (!read_response(link, &response, deadline, err))
        return false;
    return check_response(response, token, err);
}

const tb_cloud_service tb_alloydb_service = {
    .name = "AlloyDB",
    .admin_scope = TB_GOOGLE_CLOUD_SCOPE,
    .login_scope = "https://www.googleapis.com/auth/alloydb.login",
    .port = 5433,
    .ask = ask,
    .greet = greet,
};
