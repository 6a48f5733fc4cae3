#include "drivers/bigquery/source.h"

#include "drivers/bigquery/rest.h"
#include "drivers/bigquery/tools.h"

#include <strings.h>

enum { DEFAULT_MAX_ROWS = 50 };
enum { DEFAULT_MAX_CONNECTIONS = 32 }; /* a worker mostly waits, often for seconds */

static bool read_list_or_commas(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    tb_str rest = tb_node_text(node);
    if (!rest.data || (node->substituted && tb_str_starts(rest, "[")))
        return tb_names_field.read(decoder, field, node, member);
    tb_names names = {0};
    for (tb_str item; node->text.len && tb_str_next(&rest, ',', &item);)
        TB_PUSH(decoder->arena, &names, tb_str_copy(decoder->arena, item).data);
    *(tb_names *)member = names;
    return true;
}

static const tb_field_type list_or_commas = {
    .read = read_list_or_commas,
    .json_schema = "{\"type\":[\"array\",\"string\"],\"items\":{\"type\":\"string\"}}",
};

static const tb_field fields[] = {
    TB_FIELD(bq_source, project, "project", .required = true, .doc = "The project that runs and pays for jobs."),
    TB_FIELD(bq_source, location, "location", .doc = "Where jobs run, such as EU or us-east4."),
    TB_FIELD_AS(bq_source, allowed_names, "allowedDatasets", &list_or_commas,
                .doc = "The only datasets that a model may reach, each as dataset or project.dataset."),
    TB_FIELD(bq_source, client_oauth, "useClientOAuth",
             .doc = "Use each caller's token: true for the Authorization header, or the name of another."),
    TB_FIELD_AS(bq_source, scopes, "scopes", &list_or_commas, .doc = "The OAuth scopes of the server's token."),
    TB_FIELD(bq_source, impersonate, "impersonateServiceAccount", .doc = "A service account to act as."),
    TB_FIELD(bq_source, quota_project, "quotaProject", .doc = "The project whose quota the requests use."),
    TB_FIELD(bq_source, max_bytes_billed, "maximumBytesBilled", .not_negative = true,
             .doc = "The most that one job may bill; 0 is no cap."),
    TB_FIELD(bq_source, endpoint, "apiEndpoint", .doc = "Replaces the base URL of BigQuery's REST API."),
    {0},
};

static bool is_set(const char *text)
{
    return text && *text;
}

static const char *base_url(tb_arena *arena, tb_str endpoint)
{
    if (!endpoint.len)
        return "https://bigquery.googleapis.com/bigquery/v2";
    endpoint.len -= tb_str_ends(endpoint, "/");
    return tb_format(arena, "%s%.*s", tb_str_contains(endpoint, "://") ? "" : "https://", TB_STR_ARG(endpoint)).data;
}

bool tb_bq_is_listed(const bq_source *source, bq_dataset dataset)
{
    TB_EACH (entry, source->allowed)
        if (bq_same_dataset(*entry, dataset))
            return true;
    return false;
}

/* Split from the right, since a project may be domain-scoped: example.com:lab. */
static bool add_allowed(tb_arena *arena, bq_source *source, tb_str name, tb_error *err)
{
    const char *dot = memrchr(name.data, '.', name.len);
    bq_dataset entry = {source->project, name};
    if (dot)
        entry = (bq_dataset){{name.data, (size_t)(dot - name.data)}, tb_str_of(dot + 1)};
    const char *colon = memchr(entry.project.data, ':', entry.project.len);
    tb_str plain_project = tb_str_from(entry.project, colon ? (size_t)(colon - entry.project.data) : 0);
    if (!entry.project.len || !entry.dataset.len || tb_str_contains(plain_project, "."))
        return tb_fail(err, TB_ERR_CONFIG, "\"allowedDatasets\" takes dataset or project.dataset, not \"%s\"",
                       name.data);
    if (!tb_bq_is_listed(source, entry))
        TB_PUSH(arena, &source->allowed, entry);
    return true;
}

static bool set_caller_token_header(tb_source *source, tb_error *err)
{
    const bq_source *bq = source->config;
    if (!is_set(bq->client_oauth) || strcasecmp(bq->client_oauth, "false") == 0)
        return true;
    source->caller_token_header = strcasecmp(bq->client_oauth, "true") == 0 ? "Authorization" : bq->client_oauth;
    if (is_set(bq->impersonate))
        return tb_fail(err, TB_ERR_CONFIG, "\"useClientOAuth\" cannot be used with \"impersonateServiceAccount\"");
    if (source->policy.write_mode == TB_WRITES_PROTECTED)
        return tb_fail(
            err, TB_ERR_CONFIG,
            "\"useClientOAuth\" cannot be used with \"writeMode\" protected: all callers would share one session");
    return true;
}

static void destroy(void *resource)
{
    bq_source *source = resource;
    tb_arena_release(&source->credentials_arena);
    pthread_mutex_destroy(&source->credentials_lock);
}

static bool prepare(tb_source *source, tb_error *err)
{
    bq_source *bq = source->config;
    pthread_mutex_init(&bq->credentials_lock, NULL);
    tb_arena_defer(&source->arena, destroy, bq);
    tb_bq_session_keeper_init(&bq->session, &source->arena);
    bq->base_url = base_url(&source->arena, tb_str_of(bq->endpoint));
    if (!bq->scopes.count && !is_set(bq->impersonate))
        TB_PUSH(&source->arena, &bq->scopes, "https://www.googleapis.com/auth/bigquery");
    TB_EACH (name, bq->allowed_names)
        if (!add_allowed(&source->arena, bq, tb_str_of(*name), err))
            return false;
    return set_caller_token_header(source, err);
}

tb_google_credentials *tb_bq_credentials(bq_source *source, bq_scope scope, tb_error *err)
{
    tb_google_options options = {.impersonate = source->impersonate};
    if (scope == BQ_OWN_SCOPES)
        options.scopes = source->scopes;
    pthread_mutex_lock(&source->credentials_lock);
    if (!source->credentials[scope])
        source->credentials[scope] = tb_google_credentials_new(&source->credentials_arena, options, err);
    tb_google_credentials *credentials = source->credentials[scope];
    pthread_mutex_unlock(&source->credentials_lock);
    return credentials;
}

const char *tb_bq_allowed_text(tb_arena *arena, const bq_source *source)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    TB_EACH (entry, source->allowed)
        tb_buf_printf(&text, "%s`%.*s.%.*s`", text.len ? ", " : "", TB_STR_ARG(entry->project),
                      TB_STR_ARG(entry->dataset));
    return tb_buf_str(&text).data;
}

static void *open_connection(tb_source *source, const tb_stop *stop, tb_error *err)
{
    (void)stop;
    if (!source->caller_token_header && !tb_bq_credentials(source->config, BQ_OWN_SCOPES, err))
        return NULL;
    return tb_http_client_new(NULL, err);
}

static void close_connection(void *connection)
{
    tb_http_client_free(connection);
}

/* Under client OAuth there is no token to ask with, here or in `ping`. */
static bool verify(void *connection, tb_call *call, tb_error *err)
{
    bq_client client = bq_client_of(connection, call);
    if (call->tool_name || call->source->caller_token_header)
        return true;
    TB_EACH (entry, client.source->allowed) {
        tb_buf url = tb_bq_dataset_url(&client, *entry);
        if (!tb_bq_get(&client, &url, err))
            return tb_wrap(err, "unable to verify the allowed dataset '%.*s.%.*s'", TB_STR_ARG(entry->project),
                           TB_STR_ARG(entry->dataset));
    }
    return true;
}

static bool ping(void *connection, tb_call *call, tb_error *err)
{
    bq_client client = bq_client_of(connection, call);
    tb_buf url = tb_bq_url(&client, client.arena, client.source->project);
    tb_buf_add_text(&url, "/datasets?maxResults=1");
    return call->source->caller_token_header || tb_bq_get(&client, &url, err);
}

static tb_quoting quoting(void *connection)
{
    (void)connection;
    return TB_QUOTING_BACKSLASH;
}

const tb_engine tb_bigquery_engine = {
    .type = "bigquery",
    .fields = fields,
    .config_size = sizeof(bq_source),
    .enforces = TB_ENFORCES_BLOCKED | TB_ENFORCES_CONFIRM | TB_ENFORCES_PROTECTED | TB_ENFORCES_TABLE_FORMAT,
    .default_max_rows = DEFAULT_MAX_ROWS,
    .default_max_connections = DEFAULT_MAX_CONNECTIONS,
    .cut_is_silent = true,
    .bills_bytes = true,
    .prepare = prepare,
    .connect = open_connection,
    .verify = verify,
    .ping = ping,
    .placeholders = TB_PLACEHOLDERS_GOOGLESQL,
    .query = tb_bq_run_operator_query,
    .quoting = quoting,
    .close = close_connection,
};
