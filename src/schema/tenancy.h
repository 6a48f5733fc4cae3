/* Works out a row filter for each table, from a column that names the tenant and the foreign keys that lead to it. */
#pragma once

#include "schema/reader.h"

typedef struct {
    const tb_schema_table *table;
    tb_str condition; /* absent if nothing ties the table to a tenant. In it, :COLUMN is the tenant */

    /* private */
    tb_str shortest; /* the condition by only those keys that first tied the table */
    int step;        /* at which they did; 0 if it needs no key */
} tb_tenant_filter;

typedef struct {
    TB_VEC(tb_tenant_filter) filters; /* one for each table, in their order */
    bool is_integer;                  /* in every table that has the column */
} tb_tenancy;

/* The tables were described with their keys. It fails if none has that column, in any case. */
bool tb_find_tenancy(tb_arena *arena, const tb_source *source, tb_schema_tables tables, const char *column,
                     tb_tenancy *tenancy, tb_error *err);
