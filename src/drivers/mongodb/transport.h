/* Carries a libmongoc client's traffic on our own links, because its sockets cannot be interrupted. */
#pragma once

#include "net/link.h"

#include <mongoc/mongoc.h>

/* Starts zeroed, and outlives its client. */
typedef struct {
    tb_deadline deadline; /* for whatever the client does next */
    bool failed;          /* a connection broke, was dropped or could not be made */
    struct tb_mongo_stream *streams;
} tb_mongo_transport;

void tb_mongo_transport_attach(tb_mongo_transport *transport, mongoc_client_t *client);

/* False once a connection has failed, or a server has closed one. */
bool tb_mongo_transport_is_sound(const tb_mongo_transport *transport);
