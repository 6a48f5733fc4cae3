/* Where Google's APIs are, and what a token for them is asked with. No I/O. */
#pragma once

#include "base/str.h"

#define TB_GOOGLE_UNIVERSE "googleapis.com"
#define TB_GOOGLE_CLOUD_SCOPE "https://www.googleapis.com/auth/cloud-platform"

typedef struct {
    tb_names scopes;         /* borrowed; none: TB_GOOGLE_CLOUD_SCOPE */
    const char *impersonate; /* a service account to act as, or NULL */
} tb_google_options;

/* "https://SERVICE.googleapis.com", unless gcloud's variable CLOUDSDK_API_ENDPOINT_OVERRIDES_<SERVICE> names
 * another root, such as a private endpoint. It has no slash at its end. */
const char *tb_google_api_root(tb_arena *arena, const char *service);

/* The same for a service that has a host for each location, which is in lower case. */
const char *tb_google_regional_root(tb_arena *arena, const char *service, tb_str location);

/* A URL of googleapis.com, moved to the domain of a sovereign cloud. Any other URL stays. */
const char *tb_google_url_in(tb_arena *arena, const char *universe, const char *url);
