/* The neo4j and arcadedb sources. A connection is a tb_bolt_session. */
#pragma once

#include "config/secret.h"
#include "drivers/neo4j/uri.h"
#include "engine/source.h"
#include "net/learnt_hosts.h"

typedef struct {
    const char *uri_text, *user, *database;
    tb_secret password;
    const char *http_uri, *http_scheme; /* these three are ArcadeDB's */
    int64_t http_port;

    bool is_arcadedb;
    tb_bolt_uri uri;
    tb_learnt_hosts *routers;
} tb_neo4j_source;
