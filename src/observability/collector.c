#include "observability/collector.h"

#include "auth/google_credentials.h"
#include "auth/google_metadata.h"
#include "base/encoding.h"
#include "base/log.h"
#include "base/number.h"
#include "base/system.h"
#include "build_info.h"
#include "net/backoff.h"
#include "net/http_pool.h"
#include "observability/otlp.h"
#include "os/process.h"

#include <stdlib.h>

#define USUAL_TIMEOUT (10 * TB_SECOND)
enum { MAX_ANSWER_BYTES = 1 << 20 };

static const tb_backoff backoff = {.first = 400 * TB_MILLISECOND, .longest = TB_SECOND, .max_tries = 3};

static const char *const signal_names[TB_OTLP_SIGNAL_COUNT] = {"traces", "metrics"};
static const char *const signal_paths[TB_OTLP_SIGNAL_COUNT] = {"v1/traces", "v1/metrics"};

typedef struct {
    const char *url, *trusted_certificates;
    tb_pairs headers;
    bool failing; /* many collectors take one signal and refuse the other */
} endpoint;

struct tb_collector {
    endpoint endpoints[TB_OTLP_SIGNAL_COUNT];
    tb_pairs resource;
    tb_google_credentials *credentials;
    tb_http_pool *http;
    int64_t timeout;
};

static tb_str variable(const char *name)
{
    return tb_str_trim(tb_str_of(getenv(name)));
}

/* An exporter's setting, of which each signal may have its own. */
static tb_str setting(tb_arena *arena, tb_otlp_signal signal, const char *name)
{
    const char *part = signal == TB_OTLP_TRACES ? "TRACES" : "METRICS";
    tb_str own = variable(tb_format(arena, "OTEL_EXPORTER_OTLP_%s_%s", part, name).data);
    return own.len ? own : variable(tb_format(arena, "OTEL_EXPORTER_OTLP_%s", name).data);
}

int64_t tb_telemetry_interval(const char *variable_name, int64_t usual)
{
    int64_t ms;
    return tb_parse_int(variable(variable_name), &ms) && ms > 0 && ms <= INT32_MAX ? ms * TB_MILLISECOND : usual;
}

static void set_default(tb_arena *arena, tb_pairs *pairs, const char *name, tb_str value)
{
    if (!tb_pairs_get(*pairs, name).data)
        TB_PUSH(arena, pairs, (tb_pair){name, tb_str_copy(arena, value)});
}

/* The form of OpenTelemetry's variables: name=value,name=value, with percent escapes in the values. */
static void add_listed(tb_arena *arena, tb_pairs *pairs, tb_str rest)
{
    tb_str entry, name, value;
    while (rest.len && tb_str_next(&rest, ',', &entry))
        if (tb_str_next(&entry, '=', &name) && entry.data &&
            tb_url_decode(arena, tb_str_trim(entry), TB_URL_PATH, &value))
            set_default(arena, pairs, tb_str_copy(arena, tb_str_trim(name)).data, value);
}

static tb_collector *new_collector(tb_arena *arena, const tb_observe_options *options)
{
    tb_collector *collector = TB_NEW(arena, tb_collector);
    collector->timeout = tb_telemetry_interval(TB_EXPORT_TIMEOUT_VARIABLE, USUAL_TIMEOUT);
    collector->http = tb_http_pool_new(arena);

    tb_system_facts system;
    tb_system_describe(&system);
    tb_pairs *resource = &collector->resource;
    set_default(arena, resource, "service.name", tb_str_of(options->service_name));
    set_default(arena, resource, "service.version", TB_STR(TB_VERSION));
    add_listed(arena, resource, variable("OTEL_RESOURCE_ATTRIBUTES"));
    set_default(arena, resource, "host.name", tb_str_of(system.host_name));
    set_default(arena, resource, "os.type", tb_str_of(system.type));
    return collector;
}

/* The flag names the host, so of the standard variable only the scheme and the path count. */
static const char *url_on_host(tb_arena *arena, const char *host, tb_otlp_signal signal)
{
    tb_str told = setting(arena, signal, "ENDPOINT"), insecure = setting(arena, signal, "INSECURE");
    bool is_whole = told.data != variable("OTEL_EXPORTER_OTLP_ENDPOINT").data;
    bool is_plain = insecure.len ? tb_str_is_nocase(insecure, "true") : tb_str_starts(told, "http://");
    const char *authority = told.len ? strstr(told.data, "://") : NULL;
    const char *path = authority ? strchr(authority + strlen("://"), '/') : NULL;
    tb_str url = tb_str_trim(tb_format(arena, "%s://%s%s", is_plain ? "http" : "https", host, path ? path : ""));
    return told.len && is_whole ? tb_str_copy(arena, url).data : tb_url_under(arena, url, signal_paths[signal]);
}

static tb_collector *otlp_collector(tb_arena *arena, const tb_observe_options *options)
{
    tb_collector *collector = new_collector(arena, options);
    tb_str root = tb_str_of(options->otlp_endpoint);
    for (tb_otlp_signal signal = 0; signal < TB_OTLP_SIGNAL_COUNT; signal++) {
        endpoint *to = &collector->endpoints[signal];
        to->url = tb_str_contains(root, "://") ? tb_url_under(arena, root, signal_paths[signal])
                                               : url_on_host(arena, root.data, signal);
        add_listed(arena, &to->headers, setting(arena, signal, "HEADERS"));
        tb_str certificates = setting(arena, signal, "CERTIFICATE");
        to->trusted_certificates = certificates.len ? tb_str_copy(arena, certificates).data : NULL;
    }
    return collector;
}

/* Cloud Monitoring drops the points of a resource that has no instance or no location. */
static void place_resource(tb_arena *arena, tb_pairs *resource)
{
    set_default(arena, resource, "service.instance.id", tb_str_of(tb_random_uuid(arena)));
    if (tb_pairs_get(*resource, "location").len || tb_pairs_get(*resource, "cloud.region").len ||
        tb_pairs_get(*resource, "cloud.availability_zone").len)
        return;
    tb_str location = tb_google_metadata_name(arena, "instance/region");
    if (!location.len)
        location = tb_google_metadata_name(arena, "instance/zone");
    if (location.len)
        set_default(arena, resource, "location", location);
    else
        tb_log(TB_WARN, "--telemetry-gcp: Cloud Monitoring takes metrics only with a location; name a region, as in "
                        "OTEL_RESOURCE_ATTRIBUTES=location=europe-west1");
}

static tb_collector *google_collector(tb_arena *arena, const tb_observe_options *options, tb_error *err)
{
    tb_collector *collector = new_collector(arena, options);
    for (tb_otlp_signal signal = 0; signal < TB_OTLP_SIGNAL_COUNT; signal++)
        collector->endpoints[signal].url =
            tb_url_under(arena, tb_str_of(tb_google_api_root(arena, "telemetry")), signal_paths[signal]);
    collector->credentials = tb_google_credentials_new(arena, (tb_google_options){0}, err);
    if (!collector->credentials)
        return NULL;
    tb_str project = tb_str_of(options->gcp_project);
    if (!project.len)
        project = variable("GOOGLE_CLOUD_PROJECT");
    if (!project.len)
        project = tb_str_of(tb_google_project(collector->credentials));
    if (!project.len)
        project = tb_google_metadata_name(arena, "project/project-id");
    if (!project.len) {
        tb_error_set(err, TB_ERR_CONFIG,
                     "--telemetry-gcp needs a project: give --telemetry-gcp-project or GOOGLE_CLOUD_PROJECT");
        return NULL;
    }
    set_default(arena, &collector->resource, "gcp.project_id", project);
    place_resource(arena, &collector->resource);
    return collector;
}

bool tb_collectors_configure(tb_arena *arena, const tb_observe_options *options, tb_collectors *out, tb_error *err)
{
    if (options->otlp_endpoint && *options->otlp_endpoint)
        TB_PUSH(arena, out, otlp_collector(arena, options));
    if (!options->gcp)
        return true;
    tb_collector *google = google_collector(arena, options, err);
    if (google)
        TB_PUSH(arena, out, google);
    return google != NULL;
}

static bool is_worth_repeating(const tb_fetched *answer)
{
    return answer->outcome == TB_FETCH_BROKEN || answer->status == 429 ||
           (answer->status >= 502 && answer->status <= 504);
}

static bool deliver(const tb_collector *collector, tb_arena *arena, const tb_fetch *unauthorized, tb_error *err)
{
    for (int tries = 1;; tries++) {
        tb_fetch request = *unauthorized;
        if (collector->credentials && !tb_google_authorize(collector->credentials, arena, &request, err))
            return false;
        tb_fetched answer;
        if (tb_http_pool_fetch(collector->http, arena, &request, &answer, err)) {
            if (tb_fetched_ok(&answer))
                return true;
            tb_error_set(err, TB_ERR_INTERNAL, "the collector answers with status %d", answer.status);
        }
        if (answer.status == 401 && collector->credentials && tries == 1) {
            /* Or a revoked token would fail every export until its hour is over. */
            tb_google_token_reject(collector->credentials, tb_str_of(request.bearer));
            continue;
        }
        if (!is_worth_repeating(&answer) || !tb_backoff_wait(&backoff, tries, request.stop))
            return false;
    }
}

void tb_collector_send(tb_collector *collector, tb_otlp_signal signal, tb_str entries, const tb_stop *stop)
{
    tb_arena scratch = {0};
    tb_error err = {.arena = &scratch};
    endpoint *to = &collector->endpoints[signal];
    tb_fetch request = {
        .url = to->url,
        .headers = to->headers,
        .trusted_certificates = to->trusted_certificates,
        .content_type = "application/x-protobuf",
        .body = tb_otlp_request(&scratch, collector->resource, entries),
        .timeout = collector->timeout,
        .max_bytes = MAX_ANSWER_BYTES,
        .stop = stop,
    };
    bool delivered = deliver(collector, &scratch, &request, &err);
    if (!delivered && !to->failing)
        tb_log(TB_WARN, "unable to export %s: %s", signal_names[signal], err.message.data);
    to->failing = !delivered;
    tb_arena_release(&scratch);
}
