#include "cli/flags.h"

#include "build_info.h"
#include "catalog/load.h"
#include "cli/starter.h"

#define KIND_OF(member) \
    _Generic((member), bool: TB_FLAG_SWITCH, const char *: TB_FLAG_TEXT, tb_names: TB_FLAG_LIST, int64_t: TB_FLAG_NUMBER, int: TB_FLAG_CHOICE)
#define FLAG(flag_set, flag_name, member, ...) \
    { \
        .set = TB_FLAGS_##flag_set, .name = (flag_name), .kind = KIND_OF((tb_options){0}.member), \
        .offset = offsetof(tb_options, member), .value = __VA_ARGS__ \
    }

/* A row is: set, name, member, the value's name, help, and whatever else it needs. */
const tb_flag tb_flags[] = {
    FLAG(INVOKE, "format", format, "FORMAT", "Print the result for programs, or for people.",
         .choices = TB_WORDS("json", "table"), .fallback = "json"),
    FLAG(INVOKE, "yes", yes, NULL, "Agree in advance to a write that needs confirmation.", .letter = 'y'),

    FLAG(MIGRATE, "dry-run", dry_run, NULL, "Print the converted files and change nothing."),

    FLAG(SKILLS, "name", skill.name, "NAME", "The skill's name; a group, toolset or prebuilt set can supply it."),
    FLAG(SKILLS, "description", skill.description, "TEXT", "The skill's description, where its group has none."),
    FLAG(SKILLS, "group", skill.group, "NAME", "Make one skill, of this group."),
    FLAG(SKILLS, "toolset", skill.toolset, "NAME", "Make one skill, of this toolset."),
    FLAG(SKILLS, "output-dir", skill.output_dir, "DIR", "Where the skills go.", .fallback = "skills"),
    FLAG(SKILLS, "additional-notes", skill.additional_notes, "TEXT", "More text for the usage section of SKILL.md."),
    FLAG(SKILLS, "license-header", skill.license_header, "TEXT", "Text for the top of each script."),
    FLAG(SKILLS, "invocation-mode", skill.invocation_mode, "MODE",
         "Scripts run the local toolbox, or Google's through npx.", .choices = TB_WORDS("binary", "npx"),
         .fallback = "binary"),
    FLAG(SKILLS, "toolbox-version", skill.toolbox_version, "VERSION", "The version that npx fetches.",
         .fallback = TB_VERSION),

    FLAG(VALIDATE, "connect", connect, NULL, "Also connect, and have each database check the fixed statements."),
    FLAG(VALIDATE, "strict", strict, NULL, "Fail on a warning too."),
    FLAG(VALIDATE, "allow-unset", allow_unset, NULL, "Accept variables that are not set, so that no secret is needed."),

    FLAG(INIT, "tenant-column", tenant_column, "NAME",
         "Confine SQL to the rows of one tenant, whom this column names."),

    FLAG(DATABASE, "database", database, "URL",
         "Serve this database's schema and read-only SQL, with no file; or set TOOLBOX_DATABASE."),
    FLAG(DATABASE, "write-mode", write_mode, "MODE", "Whether SQL on that database may write; blocked by default.",
         .choices = tb_starter_write_modes),

    FLAG(COMPLETION, "no-descriptions", no_descriptions, NULL, "Complete words without describing them."),

    FLAG(FILES, "config", config, "FILE", "Read this file instead of tools.yaml.", .names_config = true),
    FLAG(FILES, "configs", configs, "FILES", "Read and merge these files.", .names_config = true),
    FLAG(FILES, "config-folder", config_folder, "DIR", "Read and merge this folder's .yaml and .yml files.",
         .names_config = true),
    FLAG(FILES, "prebuilt", prebuilt, "SETS", "Add built-in sets of tools, each as SET or SET/TOOLSET.",
         .list_values = tb_prebuilt_sets),
    FLAG(FILES, "tools-file", config, "FILE", .replaced_by = "config", .names_config = true),
    FLAG(FILES, "tools-files", configs, "FILES", .replaced_by = "configs", .names_config = true),
    FLAG(FILES, "tools-folder", config_folder, "DIR", .replaced_by = "config-folder", .names_config = true),

    FLAG(ROOT, "ignore-unknown-tools", ignore_unknown_tools, NULL, "Skip tools of an unknown type, with a warning."),
    FLAG(ROOT, "defer-source-connect", defer_source_connect, NULL,
         "Connect each source at its first call, so that a dead one fails only its own tools."),
    FLAG(ROOT, "disable-reload", server.disable_reload, NULL, "Keep the configuration as it was at the start."),
    FLAG(ROOT, "poll-interval", server.poll_interval, "SECONDS",
         "Also look for changed files this often, as network file systems need.", .max = INT32_MAX),
    FLAG(ROOT, "version", version, NULL, "Print the version of MCP Toolbox that this is compatible with.",
         .letter = 'v'),

    FLAG(SERVER, "stdio", server.stdio, NULL, "Speak MCP on standard input and output instead of HTTP."),
    FLAG(SERVER, "address", server.address, "ADDRESS", "Listen on this address.", .letter = 'a',
         .fallback = "127.0.0.1"),
    FLAG(SERVER, "port", server.port, "PORT", "Listen on this port.", .letter = 'p', .fallback = "5000",
         .max = UINT16_MAX),
    FLAG(SERVER, "tls-cert", server.tls_cert, "FILE", "Serve HTTPS with this certificate chain, in PEM."),
    FLAG(SERVER, "tls-key", server.tls_key, "FILE", "The certificate's private key, in PEM."),
    FLAG(SERVER, "allowed-hosts", server.allowed_hosts, "HOSTS", "The Host headers to accept; * accepts any."),
    FLAG(SERVER, "allowed-origins", server.allowed_origins, "ORIGINS", "The web origins to accept; * accepts any."),
    FLAG(SERVER, "http-max-request-bytes", server.http_max_request_bytes, "BYTES", "Refuse a larger request.",
         .fallback = "10485760", .max = INT64_MAX),
    FLAG(SERVER, "ui", server.ui, NULL, "Serve a page for trying tools at /ui."),
    FLAG(SERVER, "enable-api", server.enable_api, NULL, "Serve the REST interface at /api."),
    FLAG(SERVER, "disable-ext", server.disable_ext, "URIS", "Turn these MCP extensions off."),
    FLAG(SERVER, "disable-extension-check", server.disable_extension_check, NULL,
         "Offer MCP Apps to every client of a version before 2026-07-28."),
    FLAG(SERVER, "toolbox-url", server.toolbox_url, "URL",
         "The server's public URL, for MCP authorization; or set TOOLBOX_URL."),
    FLAG(SERVER, "mcp-prm-file", server.mcp_prm_file, "FILE", "Serve this JSON as the protected resource metadata."),
    FLAG(SERVER, "openai-apps-challenge-file", server.openai_apps_challenge_file, "FILE",
         "Serve this token at /.well-known/openai-apps-challenge."),
    FLAG(SERVER, "enable-draft-specs", without_effect, NULL, "No effect: every supported MCP version is always on."),

    FLAG(CALLS, "result-format", result_format, "FORMAT", "The form of results where the configuration names none.",
         .choices = TB_WORDS("rows", "table"), .fallback = "rows"),
    FLAG(CALLS, "max-result-bytes", max_result_bytes, "BYTES", "Fail a call whose result is larger.",
         .fallback = "67108864", .min = 1, .max = INT64_MAX),
    FLAG(CALLS, "state-source", state_source, "NAME",
         "Share callers' counts and used confirmations among replicas, in this Redis source."),
    FLAG(CALLS, "audit-log", audit_log, "FILE", "Append a line of JSON for each call."),
    FLAG(CALLS, "audit-arguments", audit_arguments, NULL,
         "Put each call's arguments into the audit log, except secure, sensitive, bound and token-filled ones."),

    FLAG(COMMON, "log-level", log_level, "LEVEL", "The least level to log.",
         .choices = TB_WORDS("debug", "info", "warn", "error"), .fallback = "info"),
    FLAG(COMMON, "logging-format", logging_format_is_json, "FORMAT", "The form of a log line.",
         .choices = TB_WORDS("standard", "json"), .fallback = "standard"),
    FLAG(COMMON, "sql-commenter", sql_commenter, NULL, "Start each statement with a comment that names its tool."),
    FLAG(COMMON, "user-agent-metadata", user_agent_metadata, "WORDS", "Add these to the User-Agent of requests."),
    FLAG(COMMON, "telemetry-otlp", telemetry_otlp, "URL", "Send traces and metrics to this OTLP/HTTP collector."),
    FLAG(COMMON, "telemetry-service-name", telemetry_service_name, "NAME", "The service.name in telemetry.",
         .fallback = "toolbox"),
    FLAG(COMMON, "telemetry-gcp", telemetry_gcp, NULL, "Send traces and metrics to Google Cloud."),
    FLAG(COMMON, "telemetry-gcp-project", telemetry_gcp_project, "PROJECT",
         "The project that receives them; or set GOOGLE_CLOUD_PROJECT."),
    FLAG(COMMON, "disable-version-check", without_effect, NULL, "No effect: toolbox never looks for a new version."),
    FLAG(COMMON, "help", help, NULL, "Print this help.", .letter = 'h'),
    {0},
};
