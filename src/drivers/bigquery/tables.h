/* What BigQuery's catalogue tells of tables. Nothing is kept from one call to the next, so a new column is found. */
#pragma once

#include "drivers/bigquery/rest.h"
#include "sql/facts.h"

/* The answers that one call has had. */
typedef struct {
    const bq_client *client;
    bool needs_columns; /* a table whose columns it does not tell is a fault: some might have to be hidden */
    tb_map by_url;
} bq_catalogue;

typedef struct {
    const tb_value *resource; /* NULL if it is absent or denied */
    bool is_denied;           /* which BigQuery also says of a project that does not exist */
    tb_error error;           /* why there is no resource */
} bq_lookup;

/* NULL if the question could not be answered. With `table` absent it asks about the dataset. */
const bq_lookup *tb_bq_look_up(bq_catalogue *catalogue, tb_sql_name name, tb_error *err);

/* Sets the kind, the columns and, of a wildcard table, the members. The identity comes in. */
bool tb_bq_describe_table(bq_catalogue *catalogue, tb_table *table, bool wants_case, tb_error *err);

/* Of a table's resource, or of an item of a list of tables, where a clone looks like any other table. */
tb_table_kind tb_bq_kind_of(const tb_value *resource);

/* Hands each item of a collection, "datasets" or "tables", to `take`, which may not keep it. */
typedef tb_flow bq_item_taker(void *context, const tb_value *item, tb_error *err);
bool tb_bq_list(const bq_client *client, tb_str parent_url, const char *collection, bq_item_taker *take, void *context,
                tb_error *err);
