#include "limits/config.h"

static const tb_field limit_fields[] = {
    TB_FIELD(tb_caller_limits, by, "by",
             .doc = "The parameter whose value names the caller; without it, the token's subject does."),
    TB_FIELD(tb_caller_limits, concurrent_calls, "concurrentCalls",
             .doc = "The most calls of one caller at once; more of them wait."),
    TB_FIELD(tb_caller_limits, calls_per_minute, "callsPerMinute",
             .doc = "The most calls of one caller in a minute; more of them fail."),
    TB_FIELD(tb_caller_limits, bytes_billed_per_day, "bytesBilledPerDay",
             .doc = "On BigQuery, the most bytes that one caller's jobs may be billed for in 24 hours."),
    {0},
};

static bool check_positive(tb_decoder *decoder, const tb_node *map, const char *key, tb_optional_int limit)
{
    const tb_node *node = tb_node_near(map, key);
    if (limit.given && limit.value < 1 && !node->unresolved)
        return tb_reject(decoder, node, "\"%s\" must be at least 1; leave it out for no limit", key);
    return true;
}

static bool check_limits(tb_decoder *decoder, const tb_node *map, void *decoded)
{
    tb_caller_limits *limits = decoded;
    if (limits->by && !*limits->by)
        limits->by = NULL;
    bool ok = check_positive(decoder, map, "concurrentCalls", limits->concurrent_calls);
    ok &= check_positive(decoder, map, "callsPerMinute", limits->calls_per_minute);
    ok &= check_positive(decoder, map, "bytesBilledPerDay", limits->bytes_billed_per_day);
    return ok;
}

static const tb_shape limits_shape = {
    .fields = limit_fields, .size = sizeof(tb_caller_limits), .check = check_limits, .name = "callerLimits"};

const tb_field tb_caller_limits_fields[] = {
    {.key = "callerLimits",
     .type = &tb_pointer_field,
     .shape = &limits_shape,
     .doc = "What one caller may use. A tool's limits apply in addition to its source's."},
    {0},
};

bool tb_caller_limits_check(const tb_caller_limits *limits, const tb_engine *engine, tb_error *err)
{
    if (limits->bytes_billed_per_day.given && !(engine && engine->bills_bytes))
        return tb_fail(err, TB_ERR_CONFIG,
                       "\"callerLimits\": only a bigquery source can enforce \"bytesBilledPerDay\"");
    return true;
}
