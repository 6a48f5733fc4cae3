/* The two tools that describe a dataset and a table. */
#include "drivers/bigquery/info.h"
#include "drivers/bigquery/names.h"
#include "drivers/bigquery/rest.h"
#include "drivers/bigquery/tools.h"
#include "drivers/bigquery/visible_info.h"
#include "policy/catalogue.h"

static void add_project_param(tb_tool *tool, tb_arena *arena, const char *description, tb_str fallback)
{
    tb_bq_add_param(
        tool, arena,
        (tb_param){
            .name = "project", .description = description, .type = TB_PARAM_STRING, .fallback = tb_string(fallback)});
}

static bool prepare_for_dataset(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    (void)err;
    const bq_source *source = tool->source->config;
    tb_sql_names allowed = tb_tool_datasets(tool);
    bq_dataset only = allowed.count == 1 ? tb_bq_dataset_of(allowed.items[0].schema) : (bq_dataset){0};
    add_project_param(tool, arena, "The project that holds the dataset.",
                      only.project.data ? tb_str_copy(arena, only.project) : source->project);
    tb_bq_add_param(
        tool, arena,
        (tb_param){.name = "dataset",
                   .description = tb_tool_describe_datasets(tool, arena, "The dataset's id, without its project."),
                   .type = TB_PARAM_STRING,
                   .fallback = only.dataset.data ? tb_string(only.dataset) : (tb_value){.type = TB_NULL}});
    tool->obeys_table_rules = true;
    tb_tool_lift_row_cap(tool);
    return true;
}

static bool prepare_for_table(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    bool ok = prepare_for_dataset(tool, arena, err);
    tb_bq_add_text_param(tool, arena, "table", "The table's id, without its dataset.");
    return ok;
}

/* Escaping leaves dots as they are, and a server on the way might decode a slash. */
static bool take_id(const tb_call *call, const char *name, tb_str *id, tb_error *err)
{
    *id = bq_text_argument(call, name);
    if (!id->len || tb_str_is(*id, ".") || tb_str_is(*id, "..") || tb_str_contains(*id, "/"))
        return tb_fail(err, TB_ERR_TOOL, "'%s' must be an id, not empty and not a path", name);
    return true;
}

static bool take_dataset(const tb_call *call, bq_dataset *dataset, tb_error *err)
{
    return take_id(call, "project", &dataset->project, err) && take_id(call, "dataset", &dataset->dataset, err) &&
           tb_admit_schema(call, tb_bq_schema_of(call->arena, *dataset), err);
}

static bool describe_dataset(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    (void)tool;
    bq_client client = bq_client_of(connection, call);
    bq_dataset dataset;
    if (!take_dataset(call, &dataset, err))
        return false;
    tb_buf url = tb_bq_dataset_url(&client, dataset);
    const tb_value *resource = tb_bq_get(&client, &url, err);
    if (!resource)
        return false;
    tb_value info = tb_bq_info(call->arena, tb_bq_dataset_keys, resource);
    if (tb_call_has_table_rules(call))
        info = tb_bq_visible_dataset_info(call->arena, &info);
    return tb_result_single(&call->result, &info, err);
}

static bool describe_table(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    (void)tool;
    bq_client client = bq_client_of(connection, call);
    bq_dataset dataset;
    tb_str table;
    if (!take_dataset(call, &dataset, err) || !take_id(call, "table", &table, err))
        return false;
    tb_table_identity identity = tb_bq_identity(call->arena, dataset, table);
    const tb_table_access *access;
    if (!tb_admit_table(connection, call, &identity, &access, err))
        return false;
    tb_buf url = tb_bq_dataset_url(&client, dataset);
    tb_rest_url_add(&url, "tables", table);
    const tb_value *resource = tb_bq_get(&client, &url, err);
    if (!resource)
        return false;
    tb_value info = tb_bq_info(call->arena, tb_bq_table_keys, resource);
    if (access)
        info = tb_bq_visible_table_info(call->arena, &info, access);
    return tb_result_single(&call->result, &info, err);
}

#define METADATA_TOOL(type_name, prepare_tool, run_tool) \
    { \
        .name = (type_name), .source_types = tb_bq_source_types, .only_reads = true, .prepare = (prepare_tool), \
        .run = (run_tool) \
    }

const tb_tool_type tb_bq_dataset_info_tool =
    METADATA_TOOL("bigquery-get-dataset-info", prepare_for_dataset, describe_dataset);
const tb_tool_type tb_bq_table_info_tool = METADATA_TOOL("bigquery-get-table-info", prepare_for_table, describe_table);
