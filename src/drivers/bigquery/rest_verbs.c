#include "drivers/bigquery/rest_verbs.h"

#include "drivers/bigquery/names.h"
#include "drivers/bigquery/tables.h"
#include "policy/catalogue.h"

static bool reach(void *connection, tb_call *call, tb_rest_target target, tb_rest_access *access, tb_error *err)
{
    (void)err;
    const bq_source *source = call->source->config;
    access->client.http = connection;
    access->client.identity = source->identities[target.service.len ? BQ_CLOUD_SCOPE : BQ_OWN_SCOPES];
    access->root = target.service.len ? tb_google_api_root(call->arena, target.service.data) : source->base_url;
    return true;
}

/* These take a project and a dataset. */

static bq_dataset dataset_of(const tb_value *args)
{
    return (bq_dataset){tb_as_str(&args[0]), tb_as_str(&args[1])};
}

static bool admit_dataset(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    *out = args[1];
    return tb_admit_schema(tb_evaluation_call(evaluation), tb_bq_schema_of(evaluation->arena, dataset_of(args)),
                           evaluation->err);
}

static bool shows_dataset(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_str schema = tb_bq_schema_of(evaluation->arena, dataset_of(args));
    *out = tb_bool(tb_admit_schema(tb_evaluation_call(evaluation), schema, &(tb_error){.arena = evaluation->arena}));
    return true;
}

/* The third argument is an item of a list of tables. */
static bool shows_table(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_str id = tb_as_str(tb_get_path(&args[2], "tableReference.tableId"));
    tb_table_identity identity = tb_bq_identity(evaluation->arena, dataset_of(args), id);
    *out = tb_bool(tb_shows_table(tb_evaluation_call(evaluation), &identity, tb_bq_kind_of(&args[2])));
    return true;
}

static const tb_expr_function functions[] = {
    {"admit_dataset", 2, 2, admit_dataset},
    {"shows_dataset", 2, 2, shows_dataset},
    {"shows_table", 3, 3, shows_table},
    {0},
};

const tb_rest_verbs tb_bq_rest_verbs = {reach, functions};
