/* The sources for running Google's databases: administration, metrics, logs and insights. */
#include "drivers/hosted/source.h"

static const tb_rest_verbs plain_verbs = {.reach = tb_hosted_reach};

#define PLAIN_ENGINE(type_name, api_name, field_table) \
    { \
        TB_HOSTED_ENGINE, .type = (type_name), .variant = &(const tb_hosted_service){.api = (api_name)}, \
                          .fields = (field_table), .config_size = sizeof(tb_hosted_source), .rest = &plain_verbs, \
                          .prepare = tb_hosted_prepare, \
    }

static const tb_field admin_fields[] = {
    TB_FIELD(tb_hosted_source, project, "defaultProject", .doc = "The project of a call that names none."),
    TB_HOSTED_CLIENT_OAUTH_FIELD,
    {0},
};

static const tb_field monitoring_fields[] = {TB_HOSTED_CLIENT_OAUTH_FIELD, {0}};

static const tb_field logging_fields[] = {
    TB_HOSTED_PROJECT_FIELD("project"),
    TB_HOSTED_CLIENT_OAUTH_FIELD,
    TB_FIELD(tb_hosted_source, impersonate, "impersonateServiceAccount", .doc = "The service account to act as."),
    {0},
};

const tb_engine tb_cloud_sql_admin_engine = PLAIN_ENGINE("cloud-sql-admin", "sqladmin", admin_fields);
const tb_engine tb_alloydb_admin_engine = PLAIN_ENGINE("alloydb-admin", "alloydb", admin_fields);
const tb_engine tb_cloud_monitoring_engine = PLAIN_ENGINE("cloud-monitoring", "monitoring", monitoring_fields);
const tb_engine tb_cloud_logging_engine = PLAIN_ENGINE("cloud-logging-admin", "logging", logging_fields);

/* Database Insights */

#define INSIGHTS_HOST "databaseinsights.googleapis.com"

typedef struct {
    tb_hosted_source hosted;
    tb_str endpoint;
} insights_source;

static const tb_field insights_fields[] = {
    TB_FIELD(tb_hosted_source, project, "project", .doc = "The project that pays; without it, the one asked about."),
    TB_FIELD(insights_source, endpoint, "endpoint", .doc = "A URL to use in place of Google's."),
    {0},
};

/* Unlike most of Google's regional hosts, this service's have the region first. */
static bool reach_insights(void *connection, tb_call *call, tb_rest_target target, tb_rest_access *access,
                           tb_error *err)
{
    if (!tb_hosted_reach(connection, call, (tb_rest_target){0}, access, err))
        return false;
    tb_str endpoint = ((const insights_source *)call->source->config)->endpoint;
    endpoint.len -= tb_str_ends(endpoint, "/");
    if (endpoint.len)
        access->root = tb_str_copy(call->arena, endpoint).data;
    if (strcmp(access->root, "https://" INSIGHTS_HOST) == 0 && target.region.len)
        access->root = tb_format(call->arena, "https://%s-" INSIGHTS_HOST, target.region.data).data;
    return true;
}

const tb_engine tb_database_insights_engine = {
    TB_HOSTED_ENGINE,
    .type = "databaseinsights",
    .variant = &(const tb_hosted_service){.api = "databaseinsights"},
    .fields = insights_fields,
    .config_size = sizeof(insights_source),
    .rest = &(const tb_rest_verbs){.reach = reach_insights},
    .prepare = tb_hosted_prepare,
};
