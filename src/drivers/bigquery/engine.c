#include "drivers/bigquery/engine.h"

#include "drivers/bigquery/rest.h"
#include "drivers/bigquery/rest_verbs.h"
#include "drivers/bigquery/schema.h"
#include "drivers/bigquery/verbs.h"
#include "engine/url_form.h"
#include "policy/pipeline.h"

#include <strings.h>

enum { DEFAULT_MAX_ROWS = 50 };
enum { DEFAULT_MAX_CONNECTIONS = 32 }; /* a worker mostly waits, often for seconds */

static const tb_field fields[] = {
    TB_FIELD(bq_source, project, "project", .required = true, .doc = "The project that runs and pays for jobs."),
    TB_FIELD(bq_source, location, "location", .doc = "Where jobs run, such as EU or us-east4."),
    TB_FIELD(bq_source, client_oauth, "useClientOAuth",
             .doc = "Use each caller's token: true for the Authorization header, or the name of another."),
    TB_FIELD_AS(bq_source, scopes, "scopes", &tb_names_or_commas_field,
                .doc = "The OAuth scopes of the server's token."),
    TB_FIELD(bq_source, impersonate, "impersonateServiceAccount", .doc = "A service account to act as."),
    TB_FIELD(bq_source, quota_project, "quotaProject", .doc = "The project whose quota the requests use."),
    TB_FIELD(bq_source, endpoint, "apiEndpoint", .doc = "Replaces the base URL of BigQuery's REST API."),
    {0},
};

static const tb_url_form url_form = {.schemes = TB_WORDS("bigquery"),
                                     .example = "bigquery://PROJECT or bigquery://PROJECT/DATASET",
                                     .host_field = "project",
                                     .path = TB_WORDS("allowedDatasets")};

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

static bool set_caller_token_header(tb_source *source, tb_error *err)
{
    const bq_source *bq = source->config;
    if (!is_set(bq->client_oauth) || strcasecmp(bq->client_oauth, "false") == 0)
        return true;
    source->caller_token_header = strcasecmp(bq->client_oauth, "true") == 0 ? "Authorization" : bq->client_oauth;
    if (is_set(bq->impersonate))
        return tb_fail(err, TB_ERR_CONFIG, "\"useClientOAuth\" cannot be used with \"impersonateServiceAccount\"");
    if (source->is_protected)
        return tb_fail(
            err, TB_ERR_CONFIG,
            "\"useClientOAuth\" cannot be used with \"writeMode\" protected: all callers would share one session");
    return true;
}

static bool prepare(tb_source *source, tb_error *err)
{
    bq_source *bq = source->config;
    tb_bq_session_keeper_init(&bq->session, &source->arena);
    bq->base_url = base_url(&source->arena, tb_str_of(bq->endpoint));
    if (!bq->scopes.count && !is_set(bq->impersonate))
        TB_PUSH(&source->arena, &bq->scopes, "https://www.googleapis.com/auth/bigquery");
    tb_google_options own = {.scopes = bq->scopes, .impersonate = bq->impersonate};
    tb_google_options wide = {.impersonate = bq->impersonate};
    bq->identities[BQ_OWN_SCOPES] = tb_rest_identity_new(&source->arena, own, bq->quota_project);
    bq->identities[BQ_CLOUD_SCOPE] = tb_rest_identity_new(&source->arena, wide, bq->quota_project);
    return set_caller_token_header(source, err);
}

static void *open_connection(tb_source *source, const tb_stop *stop, tb_error *err)
{
    (void)stop;
    const bq_source *bq = source->config;
    if (!source->caller_token_header && !tb_rest_credentials(bq->identities[BQ_OWN_SCOPES], err))
        return NULL;
    return tb_http_client_new(NULL, err);
}

/* Under client OAuth there is no token to ask with. */
static bool ping(void *connection, tb_call *call, tb_error *err)
{
    if (call->source->caller_token_header)
        return true;
    bq_client client = bq_client_of(connection, call);
    tb_buf url = tb_bq_url(&client, client.arena, client.source->project);
    tb_buf_add_text(&url, "/datasets?maxResults=1");
    return tb_bq_get(&client, &url, err) != NULL;
}

static tb_quoting quoting(void *connection)
{
    (void)connection;
    return TB_QUOTING_BACKSLASH;
}

const tb_engine tb_bigquery_engine = {
    .type = "bigquery",
    .fields = fields,
    .url = &url_form,
    .schema = &tb_bq_schema_reader,
    .config_size = sizeof(bq_source),
    .enforces = TB_ENFORCES_BLOCKED | TB_ENFORCES_CONFIRM | TB_ENFORCES_PROTECTED | TB_ENFORCES_TABLE_FORMAT |
                TB_ENFORCES_DATASETS | TB_ENFORCES_TABLES | TB_ENFORCES_FUNCTIONS | TB_ENFORCES_TABLE_RULES |
                TB_ENFORCES_BYTES_BILLED,
    .default_max_rows = DEFAULT_MAX_ROWS,
    .default_max_connections = DEFAULT_MAX_CONNECTIONS,
    .cut_is_silent = true,
    .bills_bytes = true,
    .prepare = prepare,
    .connect = open_connection,
    .ping = ping,
    .placeholders = TB_PLACEHOLDERS_GOOGLESQL,
    TB_SQL_ENGINE(&tb_bq_verbs),
    .rest = &tb_bq_rest_verbs,
    .quoting = quoting,
    .close = tb_rest_close,
};
