/* From configuration files to a catalog. */
#pragma once

#include "catalog/catalog.h"

typedef enum {
    TB_CONNECT_NOW,      /* a source that fails, fails the load */
    TB_CONNECT_DEFERRED, /* sources connect on their first call; auth services start now */
    TB_CONNECT_NEVER,    /* for commands that only read the configuration */
} tb_connect_mode;

/* With no file, folder or prebuilt set, the catalog is empty: ./tools.yaml is the command line's default. */
typedef struct {
    tb_names files;
    const char *folder;
    tb_names prebuilt; /* SET or SET/TOOLSET */
    tb_str text;       /* more YAML, which is in no file and has no variables; may be absent */
    bool ignore_unknown_tools;
    const char *advice; /* follows the message about a file that cannot be read; may be NULL */
    bool tolerate_unset_variables;
    tb_connect_mode connect;
    bool check_statements; /* with TB_CONNECT_NOW: each tool is tried on its database, and not run */
    tb_source_defaults defaults;
    const char *state_source; /* the name of the source that holds what replicas share, or NULL */
} tb_load_options;

/* Blocks while it connects, and logs the warnings. Sources that `previous`, which may be NULL, defines alike are
 * shared with it. NULL on failure; the error then lists all faults, one on a line, and is a
 * TB_ERR_UNAVAILABLE if the same files may load later. */
tb_catalog *tb_catalog_load(const tb_load_options *options, const tb_catalog *previous, tb_error *err);

/* The same, but the faults are the caller's to show. */
tb_catalog *tb_catalog_build(const tb_load_options *options, const tb_catalog *previous, tb_faults *faults);

/* The files that the options name: `files`, or the YAML files of `folder`, sorted. */
bool tb_config_files(tb_arena *arena, const tb_load_options *options, tb_names *files, tb_error *err);

tb_names tb_prebuilt_sets(tb_arena *arena);

/* `choice` is SET or SET/TOOLSET. Absent if there is no such set. */
tb_str tb_prebuilt_text(tb_arena *arena, const char *choice);
