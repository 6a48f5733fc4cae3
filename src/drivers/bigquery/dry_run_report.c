#include "drivers/bigquery/dry_run_report.h"

#include "base/number.h"
#include "drivers/bigquery/names.h"
#include "drivers/bigquery/rest.h"

enum { LEAST_BYTES_BILLED = 10 << 20 };

#define DESTINATION "configuration.query.destinationTable"

/* These change what a name means, or could later reach tables that no text shows. */
static const char *const unconfined_types[] = {"CREATE_SCHEMA",
                                               "CREATE_EXTERNAL_SCHEMA",
                                               "ALTER_SCHEMA",
                                               "DROP_SCHEMA",
                                               "UNDROP_SCHEMA",
                                               "GRANT_ON_SCHEMA",
                                               "REVOKE_ON_SCHEMA",
                                               "CREATE_FUNCTION",
                                               "CREATE_TABLE_FUNCTION",
                                               "CREATE_PROCEDURE",
                                               "CALL",
                                               NULL};

/* A dry run can report these built-in functions as the table PREDICT of the dataset ML, and so on. */
static const char *const functions_reported_as_tables[] = {"AI.DETECT_ANOMALIES",
                                                           "AI.EVALUATE",
                                                           "AI.FORECAST",
                                                           "AI.GENERATE_EMBEDDING",
                                                           "AI.GENERATE_TABLE",
                                                           "AI.GENERATE_TEXT",
                                                           "ML.DETECT_ANOMALIES",
                                                           "ML.EVALUATE",
                                                           "ML.EXPLAIN_FORECAST",
                                                           "ML.EXPLAIN_PREDICT",
                                                           "ML.FORECAST",
                                                           "ML.GENERATE_EMBEDDING",
                                                           "ML.GENERATE_TEXT",
                                                           "ML.GET_INSIGHTS",
                                                           "ML.PREDICT",
                                                           "ML.RECOMMEND",
                                                           NULL};

/* Where a dry run names things: each is a reference or a list of them. */
static const struct {
    const char *path;
    bool is_target;
} reference_places[] = {
    {"statistics.query.referencedTables", false},
    {"statistics.query.referencedLogicalViews", false},
    {"statistics.query.referencedRoutines", false},
    {"statistics.query.referencedPropertyGraphs", false},
    {"statistics.query.ddlTargetTable", true},
    {"statistics.query.ddlDestinationTable", true},
    {"statistics.query.ddlTargetRoutine", true},
    {"statistics.query.ddlTargetRowAccessPolicy", true},
    {"statistics.query.ddlTargetDataset", true},
    {"statistics.query.dclTargetTable", true},
    {"statistics.query.dclTargetView", true},
    {"statistics.query.dclTargetDataset", true},
    {DESTINATION, true},
};

tb_str tb_bq_statement_type(const bq_job *job)
{
    return tb_as_str(tb_get_path(job->dry_run, "statistics.query.statementType"));
}

bool tb_bq_is_select(const bq_job *job)
{
    return tb_str_is(tb_bq_statement_type(job), "SELECT");
}

tb_str tb_bq_dry_run_location(const bq_job *job)
{
    return tb_as_str(tb_get_path(job->dry_run, "jobReference.location"));
}

bool tb_bq_estimate_bytes(const bq_job *job, int64_t *bytes)
{
    return tb_parse_int(tb_as_str(tb_get_path(job->dry_run, "statistics.totalBytesProcessed")), bytes) ||
           tb_parse_int(tb_as_str(tb_get_path(job->dry_run, "statistics.query.totalBytesProcessed")), bytes);
}

/* False if it lacks its dataset. */
static bool add_reported(tb_arena *arena, const bq_job *job, const tb_value *reference, bool is_target,
                         tb_statement *reported)
{
    bq_dataset dataset = {tb_as_str(tb_get(reference, "projectId")), tb_as_str(tb_get(reference, "datasetId"))};
    if (!dataset.project.len || !dataset.dataset.len)
        return false;
    if (bq_is_in_session(&job->session, dataset))
        return true;
    if (is_target && !reported->lasting)
        reported->lasting = tb_format(arena, "a write to dataset '%.*s'", TB_STR_ARG(dataset.dataset)).data;
    tb_str routine = tb_as_str(tb_get(reference, tb_get(reference, "routineId") ? "routineId" : "propertyGraphId"));
    tb_str name = routine.len ? routine : tb_as_str(tb_get(reference, "tableId"));
    tb_str path = tb_format(arena, "%.*s.%.*s", TB_STR_ARG(dataset.dataset), TB_STR_ARG(name));
    if (!is_target && tb_words_index(functions_reported_as_tables, path) >= 0)
        return true;
    tb_table_identity identity = tb_bq_identity(arena, dataset, name);
    if (!name.len)
        identity.name.name = (tb_str){0};
    if (routine.len)
        TB_PUSH(arena, &reported->functions,
                (tb_function_reference){.name = identity.name, .identity = identity, .is_written = is_target});
    else
        TB_PUSH(arena, &reported->tables,
                (tb_table_reference){.name = identity.name, .written = is_target, .table.identity = identity});
    return true;
}

/* Rows wait for their reader in an anonymous table of a hidden dataset, which is no write of the statement's. */
static bool holds_results(const bq_job *job, const tb_value *destination)
{
    if (!bq_is_hidden(tb_as_str(tb_get(destination, "datasetId"))))
        return false;
    return tb_bq_is_select(job) || (tb_str_is(tb_bq_statement_type(job), "SCRIPT") &&
                                    tb_str_starts(tb_as_str(tb_get(destination, "tableId")), "anon"));
}

static bool list_reported(tb_arena *arena, const bq_job *job, tb_statement *reported, tb_error *err)
{
    bool ok = tb_is(tb_get_path(job->dry_run, "statistics.query"), TB_OBJECT);
    for (size_t i = 0; i < TB_COUNT(reference_places); i++) {
        const tb_value *found = tb_get_path(job->dry_run, reference_places[i].path);
        if (tb_is_missing(found) || (strcmp(reference_places[i].path, DESTINATION) == 0 && holds_results(job, found)))
            continue;
        bool is_list = found->type == TB_ARRAY;
        for (size_t k = 0; k < (is_list ? found->array.count : 1); k++)
            ok &= add_reported(arena, job, is_list ? &found->array.items[k] : found, reference_places[i].is_target,
                               reported);
    }
    if (!ok)
        return tb_rest_fail_malformed("the dry run does not tell which datasets the statement reaches", err);
    return true;
}

/* The text has a say too: some emulators call everything a SELECT, and a script's dry run names few of its targets. */
static void tell_effect(tb_arena *arena, const bq_job *job, tb_statement *reported)
{
    tb_arena scratch = {0};
    tb_googlesql_findings findings;
    tb_error fault = {.arena = &scratch};
    bool is_readable = tb_googlesql_scan(&scratch, job->sql, &findings, &fault);
    bool plainly_writes = is_readable && findings.lasting && !findings.has_unknown_statement;
    reported->kind = tb_bq_is_select(job) && !plainly_writes ? TB_STATEMENT_READ : TB_STATEMENT_OTHER;
    if (!reported->lasting)
        reported->lasting = tb_text_copy(arena, is_readable ? findings.lasting : "SQL that cannot be read");
    tb_arena_release(&scratch);
}

bool tb_bq_read_dry_run(tb_arena *arena, const bq_job *job, tb_estimate *estimate, tb_error *err)
{
    int64_t bytes;
    if (tb_bq_estimate_bytes(job, &bytes)) {
        tb_str accuracy = tb_as_str(tb_get_path(job->dry_run, "statistics.query.totalBytesProcessedAccuracy"));
        estimate->bytes = (double)bytes;
        estimate->bytes_are_rough = !accuracy.len && bytes < LEAST_BYTES_BILLED; /* the job carries the cap too */
        estimate->summary = tb_format(arena, "%lld bytes processed", (long long)bytes);
    }
    tb_statement *reported = &estimate->reported;
    if (estimate->wants_names && !list_reported(arena, job, reported, err))
        return false;
    tb_str type = tb_bq_statement_type(job);
    if (tb_words_index(unconfined_types, type) >= 0)
        reported->reaches_others = tb_format(arena, "a %s statement", type.data).data;
    if (estimate->wants_kind)
        tell_effect(arena, job, reported);
    return true;
}
