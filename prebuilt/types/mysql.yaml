# The catalogue tools of MySQL 8 and MariaDB 10.6, and later.
#
# Placeholders go by position and the list of allowed tables comes last, so each statement names its arguments once,
# as `arg`, and applies `limit` to a row number. Other sessions' SQL may quote any table, so a list hides it.
# The table rules follow that list where a tool binds them, as src/tool/catalogue_values.h describes.

name: mysql-list-tables
type: mysql-sql
description: >-
  Describes tables: their columns, constraints, indexes and triggers, or only their names.
  In a large database, find the names with search_schema first.
annotations: &reads {readOnlyHint: true}
parameters:
  - {name: table_names, type: string, description: "The tables to describe, separated by commas. Empty means all.", default: ""}
  - name: output_format
    type: string
    description: '"simple" for names only, or "detailed".'
    default: detailed
    allowedValues: [simple, detailed]
bindAllowedTables: true
bindTableRules: true
# MariaDB opens every table again for each row of a correlated subquery on its catalogue, and compares names without
# case. So each part is read once, and the parts meet in one GROUP BY on the bytes of the names.
statement: |
  WITH arg AS (
    SELECT given.*, CAST(JSON_EXTRACT(rules, '$.filtered') AS CHAR) AS filtered,
      IFNULL(CAST(JSON_EXTRACT(LOWER(rules), '$.columns') AS CHAR), '[]') AS hidden
    FROM (SELECT REPLACE(TRIM(?), ', ', ',') AS names, ? = 'detailed' AS detailed, CAST(? AS CHAR) AS allowed,
      CAST(? AS CHAR) AS rules) given
  ),
  part AS (
    SELECT TABLE_SCHEMA, TABLE_NAME, 'table' AS kind, 0 AS place, CAST(TABLE_COMMENT AS CHAR) AS item
    FROM arg, information_schema.TABLES
    WHERE (names = '' OR FIND_IN_SET(TABLE_NAME, names)) AND TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED')
    UNION ALL
    SELECT TABLE_SCHEMA, TABLE_NAME, 'column', ORDINAL_POSITION, CAST(JSON_OBJECT(
      'column_name', COLUMN_NAME, 'data_type', COLUMN_TYPE, 'ordinal_position', ORDINAL_POSITION,
      'is_not_nullable', IS_NULLABLE = 'NO', 'column_default', IF(hidden = '[]', COLUMN_DEFAULT, NULL),
      'column_comment', COLUMN_COMMENT) AS CHAR)
    FROM arg, information_schema.COLUMNS
    WHERE (names = '' OR FIND_IN_SET(TABLE_NAME, names)) AND FIND_IN_SET('select', PRIVILEGES)
      AND (rules IS NULL OR NOT (
        JSON_CONTAINS(LOWER(rules), JSON_QUOTE(LOWER(CONCAT('*.*.', COLUMN_NAME))), '$.hidden')
        OR JSON_CONTAINS(LOWER(rules), JSON_QUOTE(LOWER(CONCAT('*.', TABLE_NAME, '.', COLUMN_NAME))), '$.hidden')
        OR JSON_CONTAINS(LOWER(rules), JSON_QUOTE(LOWER(CONCAT(TABLE_SCHEMA, '.*.', COLUMN_NAME))), '$.hidden')
        OR JSON_CONTAINS(LOWER(rules), JSON_QUOTE(LOWER(CONCAT(TABLE_SCHEMA, '.', TABLE_NAME, '.', COLUMN_NAME))), '$.hidden')))
    UNION ALL
    SELECT MIN(TABLE_SCHEMA), MIN(TABLE_NAME), 'constraint', 0, CAST(JSON_OBJECT(
      'constraint_name', CONSTRAINT_NAME,
      'constraint_type',
        IF(REFERENCED_TABLE_NAME IS NOT NULL, 'FOREIGN KEY', IF(CONSTRAINT_NAME = 'PRIMARY', 'PRIMARY KEY', 'UNIQUE')),
      'constraint_definition', '',
      'constraint_columns',
        JSON_EXTRACT(CONCAT('[', GROUP_CONCAT(JSON_QUOTE(COLUMN_NAME) ORDER BY ORDINAL_POSITION), ']'), '$'),
      'foreign_key_referenced_table', REFERENCED_TABLE_NAME,
      'foreign_key_referenced_columns', JSON_EXTRACT(CONCAT('[', GROUP_CONCAT(
        IF(REFERENCED_COLUMN_NAME IS NULL, NULL, JSON_QUOTE(REFERENCED_COLUMN_NAME)) ORDER BY ORDINAL_POSITION), ']'), '$')
    ) AS CHAR)
    FROM arg, information_schema.KEY_COLUMN_USAGE WHERE detailed AND (names = '' OR FIND_IN_SET(TABLE_NAME, names))
      AND (allowed IS NULL OR REFERENCED_TABLE_NAME IS NULL
        OR JSON_CONTAINS(allowed, JSON_QUOTE(CONCAT(REFERENCED_TABLE_SCHEMA, '.*')))
        OR JSON_CONTAINS(allowed, JSON_QUOTE(CONCAT(REFERENCED_TABLE_SCHEMA, '.', REFERENCED_TABLE_NAME)))
        OR JSON_CONTAINS(allowed, JSON_QUOTE(REFERENCED_TABLE_NAME))
          AND CAST(REFERENCED_TABLE_SCHEMA AS BINARY) = DATABASE())
      AND (REFERENCED_TABLE_NAME IS NULL OR filtered IS NULL
        OR JSON_CONTAINS(filtered, JSON_QUOTE(CONCAT(REFERENCED_TABLE_SCHEMA, '.*')))
        OR JSON_CONTAINS(filtered, JSON_QUOTE(CONCAT(REFERENCED_TABLE_SCHEMA, '.', REFERENCED_TABLE_NAME)))
        OR JSON_CONTAINS(filtered, JSON_QUOTE(REFERENCED_TABLE_NAME))
          AND CAST(REFERENCED_TABLE_SCHEMA AS BINARY) = DATABASE())
    GROUP BY CAST(TABLE_SCHEMA AS BINARY), CAST(TABLE_NAME AS BINARY), CONSTRAINT_NAME, REFERENCED_TABLE_NAME
    HAVING NOT MAX(JSON_CONTAINS(hidden, JSON_QUOTE(LOWER(COLUMN_NAME)))
      OR JSON_CONTAINS(hidden, JSON_QUOTE(LOWER(IFNULL(REFERENCED_COLUMN_NAME, '')))))
    UNION ALL
    SELECT CONSTRAINT_SCHEMA, TABLE_NAME, 'constraint', 1, CAST(JSON_OBJECT(
      'constraint_name', CONSTRAINT_NAME, 'constraint_type', 'CHECK', 'constraint_definition', CHECK_CLAUSE,
      'constraint_columns', JSON_ARRAY(), 'foreign_key_referenced_table', NULL, 'foreign_key_referenced_columns', NULL
    ) AS CHAR)
    FROM arg, information_schema.CHECK_CONSTRAINTS
      /*!80000 JOIN information_schema.TABLE_CONSTRAINTS USING (CONSTRAINT_SCHEMA, CONSTRAINT_NAME) */
    WHERE detailed AND hidden = '[]' AND (names = '' OR FIND_IN_SET(TABLE_NAME, names))
      /*!80000 AND CONSTRAINT_TYPE = 'CHECK' */
    UNION ALL
    SELECT MIN(TABLE_SCHEMA), MIN(TABLE_NAME), 'index', 0, CAST(JSON_OBJECT(
      'index_name', INDEX_NAME, 'is_unique', MIN(NON_UNIQUE) = 0, 'is_primary', INDEX_NAME = 'PRIMARY',
      'index_columns', JSON_EXTRACT(CONCAT('[', GROUP_CONCAT(JSON_QUOTE(COLUMN_NAME) ORDER BY SEQ_IN_INDEX), ']'), '$')
    ) AS CHAR)
    FROM arg, information_schema.STATISTICS WHERE detailed AND (names = '' OR FIND_IN_SET(TABLE_NAME, names))
    GROUP BY CAST(TABLE_SCHEMA AS BINARY), CAST(TABLE_NAME AS BINARY), INDEX_NAME
    HAVING NOT MAX(JSON_CONTAINS(hidden, JSON_QUOTE(LOWER(IFNULL(COLUMN_NAME, '')))))
    UNION ALL
    SELECT EVENT_OBJECT_SCHEMA, EVENT_OBJECT_TABLE, 'trigger', ACTION_ORDER,
      CAST(JSON_OBJECT('trigger_name', TRIGGER_NAME,
        'trigger_definition', IF(allowed IS NULL AND rules IS NULL, ACTION_STATEMENT, NULL)) AS CHAR)
    FROM arg, information_schema.TRIGGERS WHERE detailed AND (names = '' OR FIND_IN_SET(EVENT_OBJECT_TABLE, names))
  ),
  whole AS (
    SELECT MIN(TABLE_SCHEMA) AS TABLE_SCHEMA, MIN(TABLE_NAME) AS TABLE_NAME,
      GROUP_CONCAT(IF(kind = 'table', item, NULL)) AS comment,
      GROUP_CONCAT(IF(kind = 'column', item, NULL) ORDER BY place) AS column_list,
      GROUP_CONCAT(IF(kind = 'constraint', item, NULL) ORDER BY place) AS constraint_list,
      GROUP_CONCAT(IF(kind = 'index', item, NULL)) AS index_list,
      GROUP_CONCAT(IF(kind = 'trigger', item, NULL) ORDER BY place) AS trigger_list
    FROM part WHERE TABLE_SCHEMA NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')
    GROUP BY CAST(part.TABLE_SCHEMA AS BINARY), CAST(part.TABLE_NAME AS BINARY)
    HAVING MAX(kind = 'table') AND MAX(kind = 'column')
  )
  SELECT /*+ SET_VAR(group_concat_max_len = 16777216) */
    t.TABLE_SCHEMA AS schema_name,
    t.TABLE_NAME AS object_name,
    CAST(IF(NOT arg.detailed, JSON_OBJECT('name', t.TABLE_NAME), JSON_OBJECT(
      'schema_name', t.TABLE_SCHEMA,
      'object_name', t.TABLE_NAME,
      'object_type', 'TABLE',
      'owner', (SELECT MIN(p.GRANTEE) FROM information_schema.SCHEMA_PRIVILEGES p WHERE p.TABLE_SCHEMA = t.TABLE_SCHEMA),
      'comment', IFNULL(t.comment, ''),
      'columns', JSON_EXTRACT(CONCAT('[', t.column_list, ']'), '$'),
      'constraints', JSON_EXTRACT(CONCAT('[', IFNULL(t.constraint_list, ''), ']'), '$'),
      'indexes', JSON_EXTRACT(CONCAT('[', IFNULL(t.index_list, ''), ']'), '$'),
      'triggers', JSON_EXTRACT(CONCAT('[', IFNULL(t.trigger_list, ''), ']'), '$')
    )) AS CHAR) AS object_details
  FROM arg, whole t
  WHERE (arg.allowed IS NULL
      OR JSON_CONTAINS(arg.allowed, JSON_QUOTE(CONCAT(t.TABLE_SCHEMA, '.*')))
      OR JSON_CONTAINS(arg.allowed, JSON_QUOTE(CONCAT(t.TABLE_SCHEMA, '.', t.TABLE_NAME)))
      OR JSON_CONTAINS(arg.allowed, JSON_QUOTE(t.TABLE_NAME)) AND CAST(t.TABLE_SCHEMA AS BINARY) = DATABASE())
    AND (arg.filtered IS NULL
      OR JSON_CONTAINS(arg.filtered, JSON_QUOTE(CONCAT(t.TABLE_SCHEMA, '.*')))
      OR JSON_CONTAINS(arg.filtered, JSON_QUOTE(CONCAT(t.TABLE_SCHEMA, '.', t.TABLE_NAME)))
      OR JSON_CONTAINS(arg.filtered, JSON_QUOTE(t.TABLE_NAME)) AND CAST(t.TABLE_SCHEMA AS BINARY) = DATABASE())
  ORDER BY t.TABLE_SCHEMA, t.TABLE_NAME
---
name: mysql-get-query-plan
type: mysql-sql
description: Returns the optimizer's plan for a statement, as JSON, without running it.
annotations: *reads
templateParameters:
  - {name: sql_statement, type: string, description: "The statement to plan, without EXPLAIN."}
resultShape: value
statement: EXPLAIN FORMAT=JSON {{.sql_statement}}
---
name: mysql-list-active-queries
type: mysql-sql
description: Lists the statements that are running and the transactions that are open, the oldest first.
annotations: *reads
parameters:
  - {name: min_duration_secs, type: integer, description: Only those that have run for this many seconds., default: 0}
  - {name: limit, type: integer, description: The most rows to return., default: 100}
bindAllowedTables: true
limitedBy: limit
statement: |
  SELECT processlist_id, query, trx_started, trx_duration_seconds, trx_wait_duration_seconds, query_time, trx_state,
    process_state, user, trx_rows_locked, trx_rows_modified, db
  FROM (
    SELECT p.ID AS processlist_id, IF(arg.allowed IS NULL, LEFT(p.INFO, 1000), NULL) AS query, x.trx_started,
      TIMESTAMPDIFF(SECOND, x.trx_started, NOW()) AS trx_duration_seconds,
      TIMESTAMPDIFF(SECOND, x.trx_wait_started, NOW()) AS trx_wait_duration_seconds,
      p.TIME AS query_time, x.trx_state, p.STATE AS process_state,
      CONCAT(p.USER, '@', SUBSTRING_INDEX(p.HOST, ':', 1)) AS user, x.trx_rows_locked, x.trx_rows_modified,
      p.DB AS db, arg.most, ROW_NUMBER() OVER (ORDER BY p.TIME DESC, p.ID) AS place
    FROM (SELECT ? + 0 AS seconds, ? + 0 AS most, CAST(? AS CHAR) AS allowed) arg, information_schema.PROCESSLIST p
      LEFT JOIN information_schema.INNODB_TRX x ON x.trx_mysql_thread_id = p.ID
    WHERE p.ID <> CONNECTION_ID() AND (p.COMMAND IN ('Query', 'Execute') OR x.trx_id IS NOT NULL)
      AND (p.TIME >= arg.seconds OR TIMESTAMPDIFF(SECOND, x.trx_started, NOW()) >= arg.seconds)
  ) ranked WHERE place <= most ORDER BY place
---
name: mysql-list-all-locks
type: mysql-sql
description: >-
  Lists InnoDB's locks and the statements that hold or await them.
  MariaDB shows only the locks that some transaction waits for.
annotations: *reads
parameters:
  - &connected_or_given
    name: table_schema
    type: string
    description: The database to look at. Empty means the connected one.
    default: ""
  - &table_name {name: table_name, type: string, description: The table to look at. Empty means all., default: ""}
  - {name: limit, type: integer, description: The most rows to return., default: 10}
  - &connected_schema
    name: connected_schema
    type: string
    description: The database that an empty table_schema stands for.
    required: false
bindAllowedTables: true
limitedBy: limit
statement: |
  SELECT thread_id, process_id, table_schema, table_name, lock_type, lock_mode, lock_status, transaction_state,
    current_operation, query
  FROM (
    SELECT h.THREAD_ID AS thread_id, x.trx_mysql_thread_id AS process_id, t.TABLE_SCHEMA AS table_schema,
      t.TABLE_NAME AS table_name, t.lock_type, t.lock_mode,
      IF(x.trx_requested_lock_id = t.lock_id, 'WAITING', 'GRANTED') AS lock_status, x.trx_state AS transaction_state,
      x.trx_operation_state AS current_operation, IF(arg.allowed IS NULL, x.trx_query, NULL) AS query,
      arg.most, ROW_NUMBER() OVER (ORDER BY x.trx_started, x.trx_mysql_thread_id) AS place
    FROM (SELECT ? AS db, ? AS name, ? + 0 AS most, CAST(? AS CHAR) AS connected, CAST(? AS CHAR) AS allowed) arg, (
      /*!80000 SELECT ENGINE_LOCK_ID AS lock_id, ENGINE_TRANSACTION_ID AS trx_id, OBJECT_SCHEMA AS TABLE_SCHEMA,
        OBJECT_NAME AS TABLE_NAME, LOCK_TYPE AS lock_type, LOCK_MODE AS lock_mode
      FROM performance_schema.data_locks */
      /*M! SELECT lock_id, lock_trx_id AS trx_id, SUBSTRING_INDEX(SUBSTRING(lock_table, 2), '`', 1) AS TABLE_SCHEMA,
        SUBSTRING_INDEX(SUBSTRING_INDEX(lock_table, '`', 4), '`', -1) AS TABLE_NAME,
        CAST(lock_type AS CHAR(16)) AS lock_type, CAST(lock_mode AS CHAR(16)) AS lock_mode
      FROM information_schema.INNODB_LOCKS */
    ) t
      JOIN information_schema.INNODB_TRX x ON x.trx_id = t.trx_id
      LEFT JOIN performance_schema.threads h ON h.PROCESSLIST_ID = x.trx_mysql_thread_id
    WHERE t.TABLE_SCHEMA = COALESCE(NULLIF(arg.db, ''), NULLIF(arg.connected, ''), DATABASE(), t.TABLE_SCHEMA)
      AND arg.name IN ('', t.TABLE_NAME)
      AND (arg.allowed IS NULL
        OR JSON_CONTAINS(arg.allowed, JSON_QUOTE(CONCAT(t.TABLE_SCHEMA, '.*')))
        OR JSON_CONTAINS(arg.allowed, JSON_QUOTE(CONCAT(t.TABLE_SCHEMA, '.', t.TABLE_NAME)))
        OR JSON_CONTAINS(arg.allowed, JSON_QUOTE(t.TABLE_NAME)) AND CAST(t.TABLE_SCHEMA AS BINARY) = DATABASE())
  ) ranked WHERE place <= most ORDER BY place
---
name: mysql-list-table-fragmentation
type: mysql-sql
description: Lists tables by how much space they hold but do not use, as a share of their data and indexes.
annotations: *reads
parameters:
  - &any_schema {name: table_schema, type: string, description: The database to look at. Empty means all., default: ""}
  - *table_name
  - {name: data_free_threshold_bytes, type: integer, description: Only tables with this many unused bytes., default: 1}
  - {name: limit, type: integer, description: The most rows to return., default: 10}
bindAllowedTables: true
limitedBy: limit
statement: |
  SELECT table_schema, table_name, data_size, index_size, data_free, fragmentation_percentage FROM (
    SELECT t.TABLE_SCHEMA AS table_schema, t.TABLE_NAME AS table_name, t.DATA_LENGTH AS data_size,
      t.INDEX_LENGTH AS index_size, t.DATA_FREE AS data_free,
      ROUND(100 * t.DATA_FREE / NULLIF(t.DATA_LENGTH + t.INDEX_LENGTH, 0), 2) AS fragmentation_percentage, arg.most,
      ROW_NUMBER() OVER (
        ORDER BY t.DATA_FREE / NULLIF(t.DATA_LENGTH + t.INDEX_LENGTH, 0) DESC, t.TABLE_SCHEMA, t.TABLE_NAME) AS place
    FROM (SELECT ? AS db, ? AS name, ? + 0 AS threshold, ? + 0 AS most, CAST(? AS CHAR) AS allowed) arg,
      information_schema.TABLES t
    WHERE t.TABLE_SCHEMA NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')
      AND arg.db IN ('', t.TABLE_SCHEMA) AND arg.name IN ('', t.TABLE_NAME) AND t.DATA_FREE >= arg.threshold
      AND (arg.allowed IS NULL
        OR JSON_CONTAINS(arg.allowed, JSON_QUOTE(CONCAT(t.TABLE_SCHEMA, '.*')))
        OR JSON_CONTAINS(arg.allowed, JSON_QUOTE(CONCAT(t.TABLE_SCHEMA, '.', t.TABLE_NAME)))
        OR JSON_CONTAINS(arg.allowed, JSON_QUOTE(t.TABLE_NAME)) AND CAST(t.TABLE_SCHEMA AS BINARY) = DATABASE())
  ) ranked WHERE place <= most ORDER BY place
---
name: mysql-list-table-stats
type: mysql-sql
description: Lists tables with their size, and the rows and file operations that performance_schema has counted.
annotations: *reads
parameters:
  - *connected_or_given
  - *table_name
  - name: sort_by
    type: string
    description: row_count, rows_fetched, rows_inserted, rows_updated or rows_deleted. Otherwise by total latency.
    default: ""
  - {name: limit, type: integer, description: The most rows to return., default: 10}
  - *connected_schema
bindAllowedTables: true
limitedBy: limit
statement: |
  SELECT table_schema, table_name, ROUND(bytes / 1048576, 2) AS size_MB, row_count,
    ROUND(total_latency / 1000000000000, 2) AS total_latency_secs, rows_fetched, rows_inserted, rows_updated, rows_deleted,
    io_read_requests AS io_reads, ROUND(io_read_latency / 1000000000000, 2) AS io_read_latency,
    io_write_requests AS io_writes, ROUND(io_write_latency / 1000000000000, 2) AS io_write_latency,
    io_misc_requests, ROUND(io_misc_latency / 1000000000000, 2) AS io_misc_latency
  FROM (
    SELECT t.TABLE_SCHEMA AS table_schema, t.TABLE_NAME AS table_name, t.DATA_LENGTH + t.INDEX_LENGTH AS bytes,
      t.TABLE_ROWS AS row_count, s.total_latency, s.rows_fetched, s.rows_inserted, s.rows_updated, s.rows_deleted,
      s.io_read_requests, s.io_read_latency, s.io_write_requests, s.io_write_latency, s.io_misc_requests,
      s.io_misc_latency, arg.most,
      ROW_NUMBER() OVER (ORDER BY ELT(
        1 + FIELD(arg.sort_by, 'row_count', 'rows_fetched', 'rows_inserted', 'rows_updated', 'rows_deleted'),
        s.total_latency, t.TABLE_ROWS, s.rows_fetched, s.rows_inserted, s.rows_updated, s.rows_deleted
      ) + 0 DESC, t.TABLE_NAME) AS place
    FROM (
      SELECT ? AS db, ? AS name, ? AS sort_by, ? + 0 AS most, CAST(? AS CHAR) AS connected, CAST(? AS CHAR) AS allowed
    ) arg, information_schema.TABLES t
      LEFT JOIN sys.x$schema_table_statistics s ON s.table_schema = t.TABLE_SCHEMA AND s.table_name = t.TABLE_NAME
    WHERE t.TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED')
      AND t.TABLE_SCHEMA NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')
      AND t.TABLE_SCHEMA = COALESCE(NULLIF(arg.db, ''), NULLIF(arg.connected, ''), DATABASE(), t.TABLE_SCHEMA)
      AND arg.name IN ('', t.TABLE_NAME)
      AND (arg.allowed IS NULL
        OR JSON_CONTAINS(arg.allowed, JSON_QUOTE(CONCAT(t.TABLE_SCHEMA, '.*')))
        OR JSON_CONTAINS(arg.allowed, JSON_QUOTE(CONCAT(t.TABLE_SCHEMA, '.', t.TABLE_NAME)))
        OR JSON_CONTAINS(arg.allowed, JSON_QUOTE(t.TABLE_NAME)) AND CAST(t.TABLE_SCHEMA AS BINARY) = DATABASE())
  ) ranked WHERE place <= most ORDER BY place
---
name: mysql-list-tables-missing-unique-indexes
type: mysql-sql
description: Lists the tables that have neither a primary key nor a unique index.
annotations: *reads
parameters:
  - *any_schema
  - {name: limit, type: integer, description: The most rows to return., default: 50}
bindAllowedTables: true
limitedBy: limit
statement: |
  SELECT table_schema, table_name FROM (
    SELECT t.TABLE_SCHEMA AS table_schema, t.TABLE_NAME AS table_name, arg.most,
      ROW_NUMBER() OVER (ORDER BY t.TABLE_SCHEMA, t.TABLE_NAME) AS place
    FROM (SELECT ? AS db, ? + 0 AS most, CAST(? AS CHAR) AS allowed) arg, information_schema.TABLES t
    WHERE t.TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED')
      AND t.TABLE_SCHEMA NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys') AND arg.db IN ('', t.TABLE_SCHEMA)
      AND (t.TABLE_SCHEMA, t.TABLE_NAME) NOT IN (
        SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.STATISTICS WHERE NON_UNIQUE = 0)
      AND (arg.allowed IS NULL
        OR JSON_CONTAINS(arg.allowed, JSON_QUOTE(CONCAT(t.TABLE_SCHEMA, '.*')))
        OR JSON_CONTAINS(arg.allowed, JSON_QUOTE(CONCAT(t.TABLE_SCHEMA, '.', t.TABLE_NAME)))
        OR JSON_CONTAINS(arg.allowed, JSON_QUOTE(t.TABLE_NAME)) AND CAST(t.TABLE_SCHEMA AS BINARY) = DATABASE())
  ) ranked WHERE place <= most ORDER BY place
---
name: mysql-show-query-stats
type: mysql-sql
description: Lists the kinds of statement that have taken the most time, as performance_schema has counted them.
annotations: *reads
parameters:
  - *connected_or_given
  - {name: limit, type: integer, description: The most rows to return., default: 10}
  - *connected_schema
bindAllowedTables: true
limitedBy: limit
statement: |
  SELECT SCHEMA_NAME AS db, IF(allowed IS NULL, DIGEST_TEXT, NULL) AS query, COUNT_STAR AS execution_count,
    ROUND(SUM_TIMER_WAIT / 1000000000, 2) AS total_latency_ms, ROUND(AVG_TIMER_WAIT / 1000000000, 2) AS average_latency_ms,
    ROUND(MAX_TIMER_WAIT / 1000000000, 2) AS max_latency_ms, SUM_ROWS_SENT AS total_rows_sent,
    SUM_ROWS_EXAMINED AS total_rows_examined, SUM_NO_INDEX_USED AS full_table_scan_count,
    SUM_NO_GOOD_INDEX_USED AS inefficient_index_used_count, LAST_SEEN AS last_executed
  FROM (
    SELECT d.*, arg.most, arg.allowed, ROW_NUMBER() OVER (ORDER BY d.SUM_TIMER_WAIT DESC) AS place
    FROM (SELECT ? AS db, ? + 0 AS most, CAST(? AS CHAR) AS connected, CAST(? AS CHAR) AS allowed) arg,
      performance_schema.events_statements_summary_by_digest d
    WHERE d.SCHEMA_NAME = COALESCE(NULLIF(arg.db, ''), NULLIF(arg.connected, ''), DATABASE(), d.SCHEMA_NAME)
  ) ranked WHERE place <= most ORDER BY place
