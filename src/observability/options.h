/* What the command line asks to be observed. */
#pragma once

#include <stdbool.h>

typedef struct {
    const char *otlp_endpoint; /* --telemetry-otlp, or NULL */
    bool gcp;                  /* --telemetry-gcp */
    const char *gcp_project;   /* --telemetry-gcp-project, or NULL */
    const char *service_name;  /* --telemetry-service-name */
    const char *audit_log;     /* --audit-log, or NULL */
    bool audit_arguments;      /* --audit-arguments */
} tb_observe_options;
