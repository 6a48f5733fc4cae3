/* The URIs of Neo4j's drivers, such as neo4j+s://host:7687?policy=europe. */
#pragma once

#include "base/value.h"
#include "net/link.h"

enum { TB_BOLT_PORT = 7687 };

typedef struct {
    tb_host host;
    tb_link_tls tls;
    tb_value routing; /* the context to ask for routes with, an object; TB_NULL for a direct connection */
} tb_bolt_uri;

/* The error is a TB_ERR_CONFIG, and quotes nothing, since a URI may hold a password. */
bool tb_bolt_uri_parse(tb_arena *arena, tb_str text, tb_bolt_uri *uri, tb_error *err);
