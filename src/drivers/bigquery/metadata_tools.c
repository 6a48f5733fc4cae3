/* The four tools that list and describe datasets and tables. */
#include "drivers/bigquery/info.h"
#include "drivers/bigquery/names.h"
#include "drivers/bigquery/tables.h"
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

static bool prepare_for_project(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    (void)err;
    const bq_source *source = tool->source->config;
    add_project_param(tool, arena,
                      tb_tool_datasets(tool).count ? "Ignored: the datasets come from a fixed list."
                                                   : "The project whose datasets are listed.",
                      source->project);
    tool->obeys_table_rules = true;
    tb_tool_lift_row_cap(tool);
    return true;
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

static bool shows_dataset(const tb_call *call, bq_dataset dataset)
{
    tb_arena scratch = {0};
    bool shows = tb_admit_schema(call, tb_bq_schema_of(&scratch, dataset), &(tb_error){.arena = &scratch});
    tb_arena_release(&scratch);
    return shows;
}

typedef struct {
    tb_call *call;
    bq_dataset parent; /* of a list of datasets, only the project */
} listing;

static tb_flow add_id(const listing *self, const tb_value *id, bool is_shown, tb_error *err)
{
    if (!tb_is(id, TB_STRING)) {
        tb_rest_fail_malformed("an item has no id", err);
        return TB_FAILED;
    }
    return is_shown ? tb_result_item(&self->call->result, id, err) : TB_MORE;
}

static tb_flow add_dataset(void *context, const tb_value *item, tb_error *err)
{
    const listing *self = context;
    const tb_value *id = tb_get_path(item, "datasetReference.datasetId");
    return add_id(self, id, shows_dataset(self->call, (bq_dataset){self->parent.project, tb_as_str(id)}), err);
}

static tb_flow add_table(void *context, const tb_value *item, tb_error *err)
{
    const listing *self = context;
    const tb_value *id = tb_get_path(item, "tableReference.tableId");
    tb_arena scratch = {0};
    tb_table_identity identity = tb_bq_identity(&scratch, self->parent, tb_as_str(id));
    bool is_shown = tb_shows_table(self->call, &identity, tb_bq_kind_of(item));
    tb_arena_release(&scratch);
    return add_id(self, id, is_shown, err);
}

static bool answer_with_allowed(tb_call *call, tb_sql_names allowed, tb_error *err)
{
    tb_value names = tb_array();
    TB_EACH (entry, allowed)
        if (shows_dataset(call, tb_bq_dataset_of(entry->schema)))
            tb_array_add(call->arena, &names, tb_string(entry->schema));
    return tb_result_single(&call->result, &names, err);
}

static bool list_datasets(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    if (tb_tool_datasets(tool).count)
        return answer_with_allowed(call, tb_tool_datasets(tool), err);
    bq_client client = bq_client_of(connection, call);
    listing datasets = {.call = call};
    if (!take_id(call, "project", &datasets.parent.project, err))
        return false;
    tb_buf url = tb_bq_url(&client, call->arena, datasets.parent.project);
    return tb_bq_list(&client, tb_buf_str(&url), "datasets", add_dataset, &datasets, err);
}

static bool list_tables(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    (void)tool;
    bq_client client = bq_client_of(connection, call);
    listing tables = {.call = call};
    if (!take_dataset(call, &tables.parent, err))
        return false;
    tb_buf url = tb_bq_dataset_url(&client, tables.parent);
    return tb_bq_list(&client, tb_buf_str(&url), "tables", add_table, &tables, err);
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

const tb_tool_type tb_bq_list_datasets_tool =
    METADATA_TOOL("bigquery-list-dataset-ids", prepare_for_project, list_datasets);
const tb_tool_type tb_bq_list_tables_tool = METADATA_TOOL("bigquery-list-table-ids", prepare_for_dataset, list_tables);
const tb_tool_type tb_bq_dataset_info_tool =
    METADATA_TOOL("bigquery-get-dataset-info", prepare_for_dataset, describe_dataset);
const tb_tool_type tb_bq_table_info_tool = METADATA_TOOL("bigquery-get-table-info", prepare_for_table, describe_table);
