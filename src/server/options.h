/* What the command line tells the server. */
#pragma once

#include "base/error.h"

struct tb_catalog;

/* Where catalogs come from. */
typedef struct {
    /* Reads the configuration afresh. `previous` is NULL at the start; a reload passes the catalog in service,
     * and calls from a thread of its own. NULL on failure. The server releases the result. */
    struct tb_catalog *(*load)(void *context, struct tb_catalog *previous, tb_error *err);
    void *context;
    tb_names files;     /* --config or --configs: watched. Empty for the implicit tools.yaml */
    const char *folder; /* --config-folder: watched, or NULL */
} tb_catalog_origin;

/* One member for each flag, with its default filled in by the caller. A text that was not given is NULL. */
typedef struct {
    tb_catalog_origin origin;
    bool stdio;
    const char *address;
    int64_t port;
    const char *tls_cert, *tls_key;
    tb_names allowed_hosts, allowed_origins; /* empty: the flag was not given */
    int64_t http_max_request_bytes;
    tb_names disable_ext;
    bool disable_extension_check;
    bool enable_api, ui;
    bool disable_reload;
    int64_t poll_interval;   /* seconds; 0 relies on the kernel's notices */
    const char *toolbox_url; /* the flag, or else $TOOLBOX_URL */
    const char *mcp_prm_file, *openai_apps_challenge_file;
} tb_server_options;
