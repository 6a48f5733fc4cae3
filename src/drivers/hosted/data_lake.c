/* The sources that catalogue and process a data lake: Dataplex, Data Lineage, Dataproc and Serverless Spark. */
#include "auth/google_api.h"
#include "drivers/hosted/source.h"

static const tb_rest_verbs plain_verbs = {.reach = tb_hosted_reach};

static const tb_field dataplex_fields[] = {
    TB_HOSTED_PROJECT_FIELD("project"),
    TB_FIELD(tb_hosted_source, impersonate, "impersonateServiceAccount", .doc = "A service account to act as."),
    TB_FIELD(tb_hosted_source, scopes, "scopes", .doc = "The token's OAuth scopes; cloud-platform without them."),
    {0},
};

const tb_engine tb_dataplex_engine = {
    TB_HOSTED_ENGINE,
    .type = "dataplex",
    .variant = &(const tb_hosted_service){.api = "dataplex"},
    .fields = dataplex_fields,
    .config_size = sizeof(tb_hosted_source),
    .rest = &plain_verbs,
    .prepare = tb_hosted_prepare,
};

static const tb_field lineage_fields[] = {TB_HOSTED_PROJECT_FIELD("project"), {0}};

const tb_engine tb_datalineage_engine = {
    TB_HOSTED_ENGINE,
    .type = "datalineage",
    .variant = &(const tb_hosted_service){.api = "datalineage"},
    .fields = lineage_fields,
    .config_size = sizeof(tb_hosted_source),
    .rest = &plain_verbs,
    .prepare = tb_hosted_prepare,
};

/* Dataproc's hosts start with their region, so that has to be one label of a name. */
static bool prepare_dataproc(tb_source *source, tb_error *err)
{
    const tb_hosted_source *config = source->config;
    for (const char *c = config->location; *c; c++)
        if (!tb_is_letter(*c) && !tb_is_digit(*c) && *c != '-')
            return tb_fail(err, TB_ERR_CONFIG, "\"%s\" is no region; one reads like us-central1", config->location);
    return tb_hosted_prepare(source, err);
}

static bool reach_dataproc(void *connection, tb_call *call, tb_rest_target target, tb_rest_access *access,
                           tb_error *err)
{
    const tb_hosted_source *config = call->source->config;
    if (!tb_hosted_reach(connection, call, target, access, err))
        return false;
    if (strcmp(access->root, "https://dataproc." TB_GOOGLE_UNIVERSE) == 0) /* unless the operator has named another */
        access->root = tb_format(call->arena, "https://%s-dataproc." TB_GOOGLE_UNIVERSE, config->location).data;
    return true;
}

static const tb_hosted_service dataproc = {.api = "dataproc"};
static const tb_rest_verbs dataproc_verbs = {.reach = reach_dataproc};

static const tb_field dataproc_fields[] = {
    TB_HOSTED_PROJECT_FIELD("project"),
    TB_FIELD(tb_hosted_source, location, "region", .required = true, .doc = "The clusters' region."),
    {0},
};

const tb_engine tb_dataproc_engine = {
    TB_HOSTED_ENGINE,
    .type = "dataproc",
    .variant = &dataproc,
    .fields = dataproc_fields,
    .config_size = sizeof(tb_hosted_source),
    .rest = &dataproc_verbs,
    .prepare = prepare_dataproc,
};

static const tb_field spark_fields[] = {
    TB_HOSTED_PROJECT_FIELD("project"),
    TB_FIELD(tb_hosted_source, location, "location", .required = true, .doc = "The region of batches and sessions."),
    {0},
};

const tb_engine tb_serverless_spark_engine = {
    TB_HOSTED_ENGINE,
    .type = "serverless-spark",
    .variant = &dataproc,
    .fields = spark_fields,
    .config_size = sizeof(tb_hosted_source),
    .rest = &dataproc_verbs,
    .prepare = prepare_dataproc,
};
