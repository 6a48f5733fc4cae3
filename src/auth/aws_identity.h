/* The proof of an AWS workload's identity that Google's token exchange takes: a signed call of GetCallerIdentity, which
 * Google makes and we do not. */
#pragma once

#include "base/error.h"

typedef struct {
    tb_str region;
    tb_str key_id, secret, session_token; /* the last may be empty */
} tb_aws_identity;

/* `url` may hold {region}. `audience` is the pool's provider, to which the signature is bound. */
bool tb_aws_subject_token(tb_arena *arena, const tb_aws_identity *identity, tb_str url, tb_str audience, tb_str *token,
                          tb_error *err);
