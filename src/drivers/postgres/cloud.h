/* Cloud SQL for PostgreSQL and AlloyDB: PostgreSQL, reached through Google's connector. */
#pragma once

#include "drivers/postgres/config.h"

extern const tb_field tb_cloud_sql_postgres_fields[], tb_alloydb_fields[];

bool tb_cloud_sql_postgres_prepare(tb_source *source, tb_error *err);
bool tb_alloydb_prepare(tb_source *source, tb_error *err);
void *tb_pg_cloud_connect(tb_source *source, const tb_stop *stop, tb_error *err);
