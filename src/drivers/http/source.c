#include "drivers/http/source.h"

#include "base/log.h"
#include "engine/rest_verbs.h"
#include "engine/source.h"
#include "net/http_client.h"

enum { DEFAULT_CONNECTIONS = 64 }; /* services are slower than databases, and their connections cheaper */

static const tb_field fields[] = {
    TB_FIELD(tb_http_source, base_url, "baseUrl", .required = true, .doc = "The URL that tools' paths start from."),
    TB_FIELD(tb_http_source, timeout, "timeout", .fallback = "30s", .doc = "The time for one request and its answer."),
    TB_FIELD(tb_http_source, headers, "headers", .doc = "Headers of every request."),
    TB_FIELD(tb_http_source, query, "queryParams", .doc = "Query parameters of every request."),
    TB_FIELD(tb_http_source, return_full_error, "returnFullError",
             .doc = "Shows the body of an answer that is not 2xx."),
    TB_FIELD(tb_http_source, skip_tls_verification, "disableSslVerification", .doc = "Accepts any certificate."),
    TB_FIELD(tb_http_source, rules.allow_private, "allowPrivateNetworks",
             .doc = "Admits addresses that are not global."),
    TB_FIELD(tb_http_source, allowed_ranges, "allowedIpRanges",
             .doc = "Addresses and ranges that are always admitted."),
    TB_FIELD(tb_http_source, blocked_ranges, "customBlockedIpRanges", .doc = "Further addresses and ranges to refuse."),
    {0},
};

static bool parse_ranges(tb_arena *arena, const char *key, tb_names texts, tb_ip_ranges *ranges, tb_error *err)
{
    TB_EACH (text, texts) {
        tb_str trimmed = tb_str_trim(tb_str_of(*text));
        tb_ip_range range;
        if (!trimmed.len)
            continue;
        if (!tb_ip_range_parse(trimmed, &range))
            return tb_fail(err, TB_ERR_CONFIG, "\"%s\" has \"%s\", which is no IP address or CIDR range", key, *text);
        TB_PUSH(arena, ranges, range);
    }
    return true;
}

static bool check_address(const tb_ip_rules *rules, const struct in6_addr *address, tb_error_kind kind, tb_error *err)
{
    if (tb_ip_is_admitted(rules, address))
        return true;
    char text[INET6_ADDRSTRLEN];
    tb_str shown = tb_str_of(inet_ntop(AF_INET6, address, text, sizeof text));
    tb_str_skip(&shown, "::ffff:");
    return tb_fail(err, kind,
                   "connection to blocked IP %s denied; see \"allowPrivateNetworks\" and \"allowedIpRanges\"",
                   shown.data);
}

static bool prepare(tb_source *source, tb_error *err)
{
    tb_http_source *config = source->config;
    if (!tb_base_url_parse(config->base_url, &config->base, err) ||
        !parse_ranges(&source->arena, "allowedIpRanges", config->allowed_ranges, &config->rules.allowed, err) ||
        !parse_ranges(&source->arena, "customBlockedIpRanges", config->blocked_ranges, &config->rules.blocked, err))
        return false;
    tb_ip_range literal;
    if (tb_ip_range_parse(config->base.host, &literal) &&
        !check_address(&config->rules, &literal.address, TB_ERR_CONFIG, err))
        return tb_wrap(err, "\"baseUrl\" points to a blocked internal IP address");
    if (config->skip_tls_verification)
        tb_log(TB_WARN, "source \"%s\" does not verify TLS certificates, so its traffic can be intercepted",
               source->name);
    return true;
}

static bool admit_address(void *rules, const struct sockaddr *address, tb_error *err)
{
    struct in6_addr ip = address->sa_family == AF_INET ? tb_ip_from_v4(((const struct sockaddr_in *)address)->sin_addr)
                                                       : ((const struct sockaddr_in6 *)address)->sin6_addr;
    return check_address(rules, &ip, TB_ERR_REFUSED, err);
}

static void *open_client(tb_source *source, const tb_stop *stop, tb_error *err)
{
    (void)stop;
    tb_http_source *config = source->config;
    bool admits_all = config->rules.allow_private && !config->rules.blocked.count;
    tb_http_client_options options = {.skip_tls_verification = config->skip_tls_verification,
                                      .admit_address = admits_all ? NULL : admit_address,
                                      .context = &config->rules};
    return tb_http_client_new(&options, err);
}

static bool reach(void *connection, tb_call *call, tb_rest_target target, tb_rest_access *access, tb_error *err)
{
    (void)target;
    const tb_http_source *source = call->source->config;
    tb_str path = source->base.path;
    path.len -= tb_str_ends(path, "/");
    access->root = tb_format(call->arena, "%.*s%.*s", TB_STR_ARG(source->base.origin), TB_STR_ARG(path)).data;
    access->client.http = connection;
    access->client.timeout = source->timeout.nanoseconds;
    access->client.hides_messages = !source->return_full_error;
    return tb_secrets_read(source->headers, call->arena, &access->client.headers, err) &&
           tb_secrets_read(source->query, call->arena, &access->client.query, err);
}

const tb_engine tb_http_engine = {
    .type = "http",
    .fields = fields,
    .config_size = sizeof(tb_http_source),
    .enforces = TB_ENFORCES_BLOCKED | TB_ENFORCES_CONFIRM,
    .default_max_connections = DEFAULT_CONNECTIONS,
    .prepare = prepare,
    .connect = open_client,
    .rest = &(const tb_rest_verbs){.reach = reach},
    .close = tb_rest_close,
};
