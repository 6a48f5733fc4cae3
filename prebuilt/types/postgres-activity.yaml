# The tool types that tell what a PostgreSQL server is doing: its sessions, locks, settings and statistics.
#
# postgres-objects.yaml describes the placeholder that bindAllowedTables adds.
# Under a list, the text of other sessions' queries is left out: it may quote any table and its values.

name: postgres-database-overview
type: postgres-sql
description: >-
  Sums up the server: its version, whether it is a replica, its uptime, and how many of its connections are in use.
annotations: {readOnlyHint: true}
statement: |
  SELECT current_setting('server_version') AS pg_version, pg_is_in_recovery() AS is_replica,
    (now() - pg_postmaster_start_time())::text AS uptime,
    current_setting('max_connections')::int AS max_connections,
    count(*) AS current_connections,
    count(*) FILTER (WHERE state = 'active') AS active_connections,
    round(100.0 * count(*) / current_setting('max_connections')::int, 2) AS pct_connections_used
  FROM pg_stat_activity
---
name: postgres-list-active-queries
type: postgres-sql
description: >-
  Lists the queries that are running now, the oldest first, with who runs them and what they wait for.
annotations: {readOnlyHint: true}
bindAllowedTables: true
parameters:
  - name: min_duration
    type: string
    default: 1 minute
    description: Keep only queries that have run this long, such as 5 seconds.
  - name: exclude_application_names
    type: string
    default: ""
    description: Application names to leave out, separated by commas.
  - {name: limit, type: integer, default: 50, description: The most rows to return.}
limitedBy: limit
statement: |
  SELECT pid, usename AS "user", datname, application_name, client_addr, state, wait_event_type, wait_event,
    backend_start, xact_start, query_start, now() - query_start AS query_duration,
    CASE WHEN $4::jsonb IS NULL THEN query END AS query
  FROM pg_stat_activity
  WHERE state = 'active' AND pid <> pg_backend_pid() AND now() - query_start >= $1::interval
    AND application_name <> ALL (array_remove(regexp_split_to_array(btrim($2), '\s*,\s*'), ''))
  ORDER BY query_start
  LIMIT $3
---
name: postgres-list-database-stats
type: postgres-sql
description: >-
  Gives each database's activity since its statistics were reset: cache hits, transactions, rows, temporary files,
  conflicts, connections and size.
annotations: {readOnlyHint: true}
parameters:
  - {name: database_name, type: string, default: "", description: Keep only databases whose name contains this text.}
  - {name: include_templates, type: boolean, default: false, description: Whether to list template databases too.}
  - name: database_owner
    type: string
    default: ""
    description: Keep only databases whose owner's name contains this text.
  - name: default_tablespace
    type: string
    default: ""
    description: Keep only databases whose tablespace's name contains this text.
  - name: order_by
    type: string
    default: ""
    description: Either size or commit, largest first. By name otherwise.
  - {name: limit, type: integer, default: 10, description: The most rows to return.}
limitedBy: limit
statement: |
  SELECT * FROM (
    SELECT d.datname AS database_name, d.datallowconn AS is_connectable, pg_get_userbyid(d.datdba) AS database_owner,
      t.spcname AS default_tablespace,
      round(100.0 * s.blks_hit / greatest(s.blks_hit + s.blks_read, 1), 2) AS cache_hit_ratio_percent,
      s.blks_read AS blocks_read_from_disk, s.blks_hit AS blocks_hit_in_cache, s.xact_commit, s.xact_rollback,
      round(100.0 * s.xact_rollback / greatest(s.xact_commit + s.xact_rollback, 1), 2) AS rollback_ratio_percent,
      s.tup_returned AS rows_returned_by_queries, s.tup_fetched AS rows_fetched_by_scans,
      s.tup_inserted, s.tup_updated, s.tup_deleted, s.temp_files, s.temp_bytes AS temp_size_bytes,
      s.conflicts, s.deadlocks, s.numbackends AS active_connections, s.stats_reset AS statistics_last_reset,
      CASE WHEN has_database_privilege(d.oid, 'CONNECT') THEN pg_database_size(d.oid) END AS database_size_bytes
    FROM pg_database d JOIN pg_stat_database s ON s.datid = d.oid JOIN pg_tablespace t ON t.oid = d.dattablespace
    WHERE d.datname ILIKE '%' || $1 || '%' AND ($2 OR NOT d.datistemplate)
      AND pg_get_userbyid(d.datdba) ILIKE '%' || $3 || '%' AND t.spcname ILIKE '%' || $4 || '%'
  ) databases
  ORDER BY CASE $5 WHEN 'size' THEN database_size_bytes WHEN 'commit' THEN xact_commit END DESC NULLS LAST, 1
  LIMIT $6
---
name: postgres-list-locks
type: postgres-sql
description: >-
  Lists the other sessions that hold or await locks, each with its query, its transactions and its locks.
annotations: {readOnlyHint: true}
bindAllowedTables: true
statement: |
  SELECT a.pid, a.usename, CASE WHEN $1::jsonb IS NULL THEN a.query END AS query,
    string_agg(DISTINCT l.transactionid::text, ',') AS trxid,
    string_agg(concat_ws(' ', CASE WHEN l.granted THEN 'holds' ELSE 'awaits' END, l.mode, 'on', l.locktype,
      n.nspname || '.' || c.relname), ', ' ORDER BY l.granted, l.locktype, c.relname, l.mode) AS locks
  FROM pg_stat_activity a JOIN pg_locks l USING (pid)
    LEFT JOIN pg_class c ON c.oid = l.relation AND a.datname = current_database()
    LEFT JOIN pg_namespace n ON n.oid = c.relnamespace
      AND ($1::jsonb IS NULL OR $1 ?| ARRAY[n.nspname || '.*', n.nspname || '.' || c.relname,
         CASE WHEN pg_table_is_visible(c.oid) THEN c.relname::text END])
  WHERE a.pid <> pg_backend_pid()
  GROUP BY 1, 2, 3
  ORDER BY 1
---
name: postgres-list-pg-settings
type: postgres-sql
description: >-
  Lists the server's settings by name: value, unit, meaning, where the value comes from, and whether a change needs a
  restart.
annotations: {readOnlyHint: true}
parameters:
  - {name: setting_name, type: string, default: "", description: Keep only settings whose name contains this text.}
  - {name: limit, type: integer, default: 50, description: The most rows to return.}
limitedBy: limit
statement: |
  SELECT name, setting AS current_value, unit, short_desc, source,
    CASE context WHEN 'postmaster' THEN 'Yes' WHEN 'sighup' THEN 'No (Reload sufficient)' ELSE 'No' END
      AS requires_restart
  FROM pg_settings
  WHERE name ILIKE '%' || $1 || '%'
  ORDER BY name
  LIMIT $2
---
name: postgres-list-query-stats
type: postgres-sql
description: >-
  Lists the queries that have taken the most time in all, with their calls, timings in milliseconds, rows and block
  reads. It needs the pg_stat_statements extension.
annotations: {readOnlyHint: true}
bindAllowedTables: true
parameters:
  - name: database_name
    type: string
    default: ""
    description: Keep only queries whose database's name contains this text.
  - {name: limit, type: integer, default: 50, description: The most rows to return.}
limitedBy: limit
statement: |
  SELECT d.datname, CASE WHEN $3::jsonb IS NULL THEN s.query END AS query, s.calls, s.total_exec_time,
    s.min_exec_time, s.max_exec_time, s.mean_exec_time, s.rows, s.shared_blks_hit, s.shared_blks_read
  FROM pg_stat_statements s JOIN pg_database d ON d.oid = s.dbid
  WHERE d.datname ILIKE '%' || $1 || '%'
  ORDER BY s.total_exec_time DESC
  LIMIT $2
---
name: postgres-list-table-stats
type: postgres-sql
description: >-
  Gives each table's size, scans, live and dead rows, changes, and last vacuum. The most sequential scans come first.
annotations: {readOnlyHint: true}
bindAllowedTables: true
parameters:
  - name: schema_name
    type: string
    default: public
    description: Keep only tables whose schema's name contains this text.
  - {name: table_name, type: string, required: false, description: Keep only tables whose name contains this text.}
  - {name: owner, type: string, required: false, description: Keep only tables whose owner's name contains this text.}
  - name: sort_by
    type: string
    required: false
    description: One of size, dead_rows, idx_scan and seq_scan; largest first.
  - {name: limit, type: integer, default: 50, description: The most rows to return.}
limitedBy: limit
statement: |
  SELECT * FROM (
    SELECT n.nspname AS schema_name, c.relname AS table_name, pg_get_userbyid(c.relowner) AS owner,
      pg_total_relation_size(c.oid) AS total_size_bytes, s.seq_scan, s.idx_scan,
      round(100.0 * coalesce(s.idx_scan, 0) / greatest(s.seq_scan + s.idx_scan, 1), 2) AS idx_scan_ratio_percent,
      s.n_live_tup AS live_rows, s.n_dead_tup AS dead_rows,
      round(100.0 * s.n_dead_tup / greatest(s.n_live_tup + s.n_dead_tup, 1), 2) AS dead_row_ratio_percent,
      s.n_tup_ins, s.n_tup_upd, s.n_tup_del, s.last_vacuum, s.last_autovacuum, s.last_autoanalyze
    FROM pg_stat_all_tables s JOIN pg_class c ON c.oid = s.relid JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname ILIKE '%' || $1 || '%' AND c.relname ILIKE concat('%', $2::text, '%')
      AND pg_get_userbyid(c.relowner) ILIKE concat('%', $3::text, '%')
      AND ($6::jsonb IS NULL OR $6 ?| ARRAY[n.nspname || '.*', n.nspname || '.' || c.relname,
         CASE WHEN pg_table_is_visible(c.oid) THEN c.relname::text END])
  ) tables
  ORDER BY CASE $4 WHEN 'size' THEN total_size_bytes WHEN 'dead_rows' THEN dead_rows WHEN 'idx_scan' THEN idx_scan
    ELSE seq_scan END DESC NULLS LAST, 1, 2
  LIMIT $5
---
name: postgres-long-running-transactions
type: postgres-sql
description: >-
  Lists the transactions that have been open for long, the oldest first, with their session's state and last query.
annotations: {readOnlyHint: true}
bindAllowedTables: true
parameters:
  - name: min_duration
    type: string
    default: 5 minutes
    description: Keep only transactions that are this old, such as 30 seconds.
  - {name: limit, type: integer, default: 20, description: The most rows to return.}
limitedBy: limit
statement: |
  SELECT pid, datname, usename, application_name AS appname, client_addr, state, now() - backend_start AS conn_age,
    now() - xact_start AS xact_age, now() - query_start AS query_age, now() - state_change AS last_activity_age,
    wait_event_type, wait_event, CASE WHEN $3::jsonb IS NULL THEN query END AS query
  FROM pg_stat_activity
  WHERE pid <> pg_backend_pid() AND now() - xact_start >= $1::interval
  ORDER BY xact_start
  LIMIT $2
---
name: postgres-replication-stats
type: postgres-sql
description: >-
  Lists the connected replicas, with their state and how far each lags in sending, writing, flushing and replaying.
annotations: {readOnlyHint: true}
statement: |
  SELECT pid, usename, application_name, backend_xmin, client_addr, state, sync_state,
    pg_size_pretty(newest - sent_lsn) AS sent_lag, pg_size_pretty(sent_lsn - write_lsn) AS write_lag,
    pg_size_pretty(write_lsn - flush_lsn) AS flush_lag, pg_size_pretty(flush_lsn - replay_lsn) AS replay_lag,
    pg_size_pretty(newest - replay_lsn) AS total_lag
  FROM pg_stat_replication,
    (SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END) wal(newest)
  ORDER BY pid
