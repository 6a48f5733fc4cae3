/* A Spanner source. A worker's connection is an HTTP client and one of Spanner's sessions, which runs one transaction
 * at a time and is made anew when Spanner has dropped it. */
#pragma once

#include "base/map.h"
#include "engine/rest_verbs.h"
#include "engine/source.h"

typedef struct {
    const char *project, *instance, *database, *dialect, *instance_type;
    bool client_oauth;
    tb_value omni; /* any field of Spanner Omni's */

    bool is_postgres;
    const struct tb_sql_verbs *postgres; /* that driver's, for reading its SQL */
    const char *root, *database_path;    /* "https://spanner.googleapis.com" and "/v1/projects/..." */
    tb_rest_identity *identity;          /* NULL with an emulator */
} spanner_source;

typedef struct {
    const spanner_source *source;
    tb_http_client *http;
    char session[512]; /* its id; empty if there is none */

    /* The functions of the default schema, in lower case. */
    tb_arena routines_arena;
    tb_map routines;
    int64_t routines_expire_at;
} spanner_connection;
