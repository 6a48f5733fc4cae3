#include "drivers/spanner/step_functions.h"

#include "drivers/spanner/analysis.h"
#include "drivers/spanner/session.h"
#include "policy/catalogue.h"

/* As in upstream, useClientOAuth is for the catalogue alone: SQL always runs as the server. */
static bool reach(void *connection, tb_call *call, tb_rest_target target, tb_rest_access *access, tb_error *err)
{
    const spanner_source *source = call->source->config;
    if (!source->identity)
        return tb_fail(err, TB_ERR_TOOL, "an emulator has no catalogue to search");
    if (source->client_oauth && !tb_call_take_token(call, "Authorization", err))
        return false;
    access->client.http = ((spanner_connection *)connection)->http;
    access->client.caller_token = call->caller_token;
    access->client.identity = source->identity;
    access->root = tb_google_api_root(call->arena, target.service.data);
    return true;
}

static bool fetch_rows(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    const tb_rest_host *host = evaluation->host;
    tb_query query = {.sql = tb_expr_text(evaluation->arena, &args[0])};
    return tb_spanner_fetch_rows(host->connection, host->call, &query, out, evaluation->err);
}

/* Takes a schema and a name. */
static bool shows_table(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    const tb_call *call = tb_evaluation_call(evaluation);
    tb_table_identity identity =
        tb_spanner_identify(call->source->config, (tb_sql_name){tb_as_str(&args[0]), tb_as_str(&args[1])});
    *out = tb_bool(tb_shows_table(call, &identity, TB_TABLE_PLAIN));
    return true;
}

static const tb_expr_function functions[] = {{"fetch_rows", 1, 1, fetch_rows}, {"shows_table", 2, 2, shows_table}, {0}};

const tb_rest_verbs tb_spanner_rest_verbs = {reach, functions};
