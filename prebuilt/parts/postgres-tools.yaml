  # The tools of every set for PostgreSQL. The statements of the catalogue tools are in ../types/postgres-*.yaml.
  database_overview: {type: postgres-database-overview, source: *source}
  get_column_cardinality: {type: postgres-get-column-cardinality, source: *source}
  list_active_queries: {type: postgres-list-active-queries, source: *source}
  list_available_extensions: {type: postgres-list-available-extensions, source: *source}
  list_database_stats: {type: postgres-list-database-stats, source: *source}
  list_indexes: {type: postgres-list-indexes, source: *source}
  list_installed_extensions: {type: postgres-list-installed-extensions, source: *source}
  list_locks: {type: postgres-list-locks, source: *source}
  list_pg_settings: {type: postgres-list-pg-settings, source: *source}
  list_publication_tables: {type: postgres-list-publication-tables, source: *source}
  list_query_stats: {type: postgres-list-query-stats, source: *source}
  list_roles: {type: postgres-list-roles, source: *source}
  list_schemas: {type: postgres-list-schemas, source: *source}
  list_sequences: {type: postgres-list-sequences, source: *source}
  list_stored_procedure: {type: postgres-list-stored-procedure, source: *source}
  list_table_stats: {type: postgres-list-table-stats, source: *source}
  list_tables: {type: postgres-list-tables, source: *source}
  list_tablespaces: {type: postgres-list-tablespaces, source: *source}
  list_triggers: {type: postgres-list-triggers, source: *source}
  list_views: {type: postgres-list-views, source: *source}
  long_running_transactions: {type: postgres-long-running-transactions, source: *source}
  replication_stats: {type: postgres-replication-stats, source: *source}
  describe_schema: {type: postgres-describe-schema, source: *source}
  search_schema: {type: postgres-search-schema, source: *source}

  get_query_plan:
    type: postgres-sql
    source: *source
    description: Shows, as JSON, how PostgreSQL would run a statement and what it expects that to cost. Nothing is run.
    templateParameters:
      - {name: query, type: string, description: One SQL statement without the word EXPLAIN.}
    statement: EXPLAIN (FORMAT JSON) {{.query}}

  list_autovacuum_configurations:
    type: postgres-sql
    source: *source
    description: Lists the settings of autovacuum.
    statement: SELECT name, setting FROM pg_settings WHERE category = 'Autovacuum' OR category LIKE '%Automatic Vacuum%'

  list_memory_configurations:
    type: postgres-sql
    source: *source
    description: Lists the main settings that decide how much memory PostgreSQL uses.
    statement: |
      SELECT name, pg_size_pretty(pg_size_bytes(current_setting(name))) AS setting
      FROM pg_settings
      WHERE name IN ('effective_cache_size', 'maintenance_work_mem', 'shared_buffers', 'temp_buffers', 'wal_buffers',
        'work_mem')
      ORDER BY name DESC

  list_invalid_indexes:
    type: postgres-sql
    source: *source
    description: Lists the indexes that take up space but cannot be used, as a failed CREATE INDEX CONCURRENTLY leaves.
    bindAllowedTables: true
    statement: |
      SELECT n.nspname AS schema_name, i.relname AS index_name, c.relname AS table_name,
        pg_size_pretty(pg_total_relation_size(i.oid)) AS index_size, x.indisready, x.indisvalid,
        pg_get_indexdef(i.oid) AS index_def
      FROM pg_index x JOIN pg_class i ON i.oid = x.indexrelid JOIN pg_class c ON c.oid = x.indrelid
        JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE NOT x.indisvalid
        AND ($1::jsonb IS NULL OR $1 ?| ARRAY[n.nspname || '.*', n.nspname || '.' || c.relname,
             CASE WHEN pg_table_is_visible(c.oid) THEN c.relname::text END])
      ORDER BY 1, 2

  list_replication_slots:
    type: postgres-sql
    source: *source
    description: Lists the replication slots, and how much write-ahead log each keeps from being removed.
    statement: |
      SELECT slot_name, slot_type, plugin, database, temporary, active, restart_lsn, confirmed_flush_lsn, xmin,
        catalog_xmin, pg_size_pretty(newest - restart_lsn) AS retained_wal
      FROM pg_replication_slots,
        (SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END) wal(newest)
      ORDER BY slot_name

  list_top_bloated_tables:
    type: postgres-sql
    source: *source
    description: Lists the tables with the most dead rows, and when each was last vacuumed and analyzed.
    bindAllowedTables: true
    parameters:
      - {name: limit, type: integer, default: 50, description: The most rows to return.}
    limitedBy: limit
    statement: |
      SELECT schemaname AS schema_name, relname AS relation_name, n_live_tup AS live_tuples, n_dead_tup AS dead_tuples,
        round(100.0 * n_dead_tup / greatest(n_live_tup + n_dead_tup, 1), 2) AS dead_tuple_percentage,
        last_vacuum, last_autovacuum, last_analyze, last_autoanalyze
      FROM pg_stat_user_tables
      WHERE ($2::jsonb IS NULL OR $2 ?| ARRAY[schemaname || '.*', schemaname || '.' || relname,
             CASE WHEN pg_table_is_visible(relid) THEN relname::text END])
      ORDER BY n_dead_tup DESC, 1, 2
      LIMIT $1
