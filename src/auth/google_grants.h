/* The ways of getting one access token from Google. Others include "auth/google_credentials.h", which keeps it. */
#pragma once

#include "auth/google_api.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/value.h"

/* Where tokens come from. It never changes once made. */
typedef struct tb_google_grant tb_google_grant;

typedef struct {
    tb_str token;
    int64_t lifetime; /* nanoseconds */
} tb_google_granted;

/* `file` is a parsed credentials file in `arena`, or NULL for the metadata server. Fails with TB_ERR_CONFIG. */
const tb_google_grant *tb_google_grant_new(tb_arena *arena, const tb_value *file, tb_google_options options,
                                           tb_error *err);

const char *tb_google_grant_universe(const tb_google_grant *grant);

bool tb_google_grant_fetch(const tb_google_grant *grant, tb_arena *arena, const tb_stop *stop, tb_google_granted *out,
                           tb_error *err);
