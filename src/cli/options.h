/* What the command line says, with the defaults filled in. A text that was not given, or is empty, is NULL.
 * All of it lives as long as the process. */
#pragma once

#include "server/options.h"

typedef enum { TB_OUTPUT_JSON, TB_OUTPUT_TABLE } tb_output_format;
typedef enum { TB_SCRIPTS_RUN_BINARY, TB_SCRIPTS_RUN_NPX } tb_invocation_mode;

typedef struct {
    const char *name, *description, *group, *toolset;
    const char *output_dir, *additional_notes, *license_header, *toolbox_version;
    int invocation_mode; /* a tb_invocation_mode */
} tb_skill_options;

typedef struct {
    const struct tb_command *command;
    tb_names arguments; /* the words after the command that are no flags */
    bool help, version;

    /* Every command */
    int log_level; /* a tb_log_level */
    int logging_format_is_json;
    bool sql_commenter;
    tb_names user_agent_metadata;
    bool telemetry_gcp;
    const char *telemetry_gcp_project, *telemetry_otlp, *telemetry_service_name;

    /* Where the configuration is. At most one of the first three is set. */
    const char *config, *config_folder;
    tb_names configs, prebuilt;
    const char *database, *write_mode;

    /* Running tools */
    bool ignore_unknown_tools, defer_source_connect;
    int result_format; /* a tb_result_format */
    int64_t max_result_bytes;
    const char *audit_log, *state_source;
    bool audit_arguments;

    tb_server_options server;          /* without its origin */
    bool yes;                          /* invoke */
    int format;                        /* invoke: a tb_output_format */
    bool dry_run;                      /* migrate */
    bool connect, strict, allow_unset; /* validate */
    const char *tenant_column;         /* init */
    tb_skill_options skill;            /* skills-generate */
    bool no_descriptions;              /* completion */
    bool without_effect;               /* takes the flags that only upstream needs */
} tb_options;
