/* One call's view of a catalogue: the tables, columns and keys that the role, the lists and the table rules admit. */
#pragma once

#include "base/map.h"
#include "schema/reader.h"

typedef struct {
    const tb_schema_reader *reader;
    tb_schema_request request; /* the owner sets what it wants, and may change the arena between batches */
    tb_schema_tables tables;   /* those that are shown, by schema and name; partitions too, which are `is_folded` */
    size_t described, most_described; /* the second starts as the reader's */

    tb_map by_name; /* private */
} tb_survey;

/* Lists the tables. `schemas` may name the only ones that are of interest. */
bool tb_survey_open(tb_survey *self, void *connection, tb_call *call, tb_sql_names schemas, tb_error *err);

/* Takes the next few tables off `rest`; none once `most_described` are used up. */
tb_schema_tables tb_survey_next_batch(const tb_survey *self, tb_schema_tables *rest);

/* Gives them their columns and keys. One that turns out to have nothing to show loses `is_shown`. */
bool tb_survey_describe(tb_survey *self, tb_schema_tables batch, tb_error *err);
