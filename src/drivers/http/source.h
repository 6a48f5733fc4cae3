/* The http source. A connection is a tb_http_client. */
#pragma once

#include "drivers/http/ranges.h"
#include "drivers/http/url.h"
#include "engine/engine.h"

typedef struct {
    tb_str base_url;
    tb_duration timeout;
    tb_named_secrets headers, query;
    bool return_full_error, skip_tls_verification;
    tb_names allowed_ranges, blocked_ranges;
    tb_ip_rules rules;

    tb_base_url base;
} tb_http_source;

extern const tb_engine tb_http_engine;
