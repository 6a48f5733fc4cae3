/* The cassandra and scylladb sources. A connection is a tb_cql_session. */
#pragma once

#include "config/secret.h"
#include "engine/source.h"
#include "net/learnt_hosts.h"
#include "net/link.h"

typedef struct {
    tb_names host_texts;
    const char *keyspace, *username, *local_dc;
    tb_secret password;
    int64_t version;
    bool keeps_to_hosts;
    const char *ca_path, *cert_path, *key_path;
    bool verifies_host;

    tb_hosts hosts;
    tb_link_tls tls;
    tb_learnt_hosts *peers; /* in `local_dc`, if that is set */
} tb_cql_source;
