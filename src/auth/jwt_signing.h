/* Signs the tokens by which we prove that we hold a private key. */
#pragma once

#include "base/buf.h"

struct evp_pkey_st;

/* Adds the third part to "header.claims", by RS256. OpenSSL has to be loaded. */
bool tb_jwt_add_signature(tb_buf *jwt, struct evp_pkey_st *key);
