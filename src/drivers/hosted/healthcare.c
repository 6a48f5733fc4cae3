/* The cloud-healthcare source. Its tools apply the lists of stores themselves. */
#include "drivers/hosted/source.h"

typedef struct {
    tb_hosted_source hosted;
    tb_names fhir_stores, dicom_stores;
} healthcare_source;

static const tb_field fields[] = {
    TB_HOSTED_PROJECT_FIELD("project"),
    TB_FIELD(tb_hosted_source, location, "region", .required = true, .doc = "The dataset's region."),
    TB_FIELD(tb_hosted_source, database, "dataset", .required = true, .doc = "The dataset's id."),
    TB_FIELD(healthcare_source, fhir_stores, "allowedFhirStores", .doc = "The only FHIR stores that tools reach."),
    TB_FIELD(healthcare_source, dicom_stores, "allowedDicomStores", .doc = "The only DICOM stores that tools reach."),
    TB_HOSTED_CLIENT_OAUTH_FIELD,
    {0},
};

const tb_engine tb_cloud_healthcare_engine = {
    TB_HOSTED_ENGINE,
    .type = "cloud-healthcare",
    .variant = &(const tb_hosted_service){.api = "healthcare"},
    .fields = fields,
    .config_size = sizeof(healthcare_source),
    .rest = &(const tb_rest_verbs){.reach = tb_hosted_reach},
    .prepare = tb_hosted_prepare,
};
