/* The facts of a statement that its text and the catalogue give. "dry_run_report.h" has the others. */
#pragma once

#include "drivers/bigquery/tables.h"
#include "engine/sql_verbs.h"

/* With `wants_every_mention` false, a name that is repeated comes once. */
bool tb_bq_analyze(const bq_client *client, tb_str text, bool wants_every_mention, tb_statement *statement,
                   tb_error *err);

/* Of the references that want anything, it drops those that prove to be arrays, or tables of the source's session. */
bool tb_bq_resolve(bq_catalogue *catalogue, tb_statement *statement, tb_error *err);

bool tb_bq_find(bq_catalogue *catalogue, tb_table_search *search, tb_error *err);
