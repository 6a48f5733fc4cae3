# The tool types that list what a PostgreSQL or CockroachDB database holds. postgres-activity.yaml has the others.
#
# Under bindAllowedTables one more placeholder is NULL, or a JSON array of the tool's allowedTables with their quotes
# removed and their case folded. So `?|` finds a table there as schema.*, as schema.table, or by its bare name.
# Under bindTableRules one more follows: NULL, or the object that src/tool/catalogue_values.h describes. A child table
# hides every column whose name any rule hides, and so does a definition that might mention one.

name: postgres-list-tables
type: postgres-sql
description: &list_tables_description >-
  Describes the tables that you may read: columns, constraints, indexes, triggers, owner and comment. On a large
  database, name the tables or ask for the simple format.
annotations: {readOnlyHint: true}
bindAllowedTables: true
bindTableRules: true
parameters: &list_tables_parameters
  - name: table_names
    type: string
    default: ""
    description: Table names, separated by commas. Empty means all.
  - name: output_format
    type: string
    default: detailed
    allowedValues: [simple, detailed]
    description: Either detailed, or simple for the names alone.
statement: &list_tables |
  WITH shown AS (
    SELECT c.oid, c.relname, c.relkind, c.relowner, n.nspname
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p') AND n.nspname !~ '^(pg_|information_schema$|crdb_internal$)'
      AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
      AND ($3::jsonb IS NULL OR $3 ?| ARRAY[n.nspname || '.*', n.nspname || '.' || c.relname,
         CASE WHEN pg_table_is_visible(c.oid) THEN c.relname::text END])
      AND coalesce($4::jsonb -> 'filtered' ?| ARRAY[n.nspname || '.*', n.nspname || '.' || c.relname,
         CASE WHEN pg_table_is_visible(c.oid) THEN c.relname::text END], true)
  ),
  hidden AS (SELECT jsonb_array_elements_text($4 -> 'columns') AS name)
  SELECT t.nspname AS schema_name, t.relname AS object_name,
    CASE WHEN $2 = 'simple' THEN json_build_object('name', t.relname) ELSE json_build_object(
      'schema_name', t.nspname,
      'object_name', t.relname,
      'object_type', CASE t.relkind WHEN 'p' THEN 'PARTITIONED TABLE' ELSE 'TABLE' END,
      'owner', pg_get_userbyid(t.relowner),
      'comment', obj_description(t.oid, 'pg_class'),
      'columns', (
        SELECT coalesce(json_agg(json_build_object(
          'column_name', a.attname,
          'data_type', format_type(a.atttypid, a.atttypmod),
          'ordinal_position', a.attnum,
          'is_not_nullable', a.attnotnull,
          'column_default', CASE WHEN NOT
            EXISTS (SELECT FROM hidden WHERE strpos(lower(pg_get_expr(d.adbin, d.adrelid)), lower(name)) > 0)
            THEN pg_get_expr(d.adbin, d.adrelid) END,
          'column_comment', col_description(t.oid, a.attnum)) ORDER BY a.attnum), '[]')
        FROM pg_attribute a LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
        WHERE a.attrelid = t.oid AND a.attnum > 0 AND NOT a.attisdropped
          AND has_column_privilege(t.oid, a.attnum, 'SELECT')
          AND ($4 IS NULL OR NOT ($4 -> 'hidden' ?| ARRAY(
            SELECT lower(concat_ws('.', s, r, a.attname) COLLATE "C")
            FROM unnest(ARRAY['*', t.nspname::text]) s, unnest(ARRAY['*', t.relname::text]) r)
            OR a.attinhcount > 0 AND $4 -> 'columns' ? lower(a.attname::text COLLATE "C")))),
      'constraints', (
        SELECT coalesce(json_agg(json_build_object(
          'constraint_name', k.conname,
          'constraint_type', CASE k.contype WHEN 'p' THEN 'PRIMARY KEY' WHEN 'f' THEN 'FOREIGN KEY'
            WHEN 'u' THEN 'UNIQUE' WHEN 'c' THEN 'CHECK' WHEN 'x' THEN 'EXCLUSION'
            ELSE k.contype::text END,
          'constraint_definition', pg_get_constraintdef(k.oid),
          'constraint_columns',
            (SELECT json_agg(a.attname ORDER BY u.place) FROM unnest(k.conkey) WITH ORDINALITY u(number, place)
              JOIN pg_attribute a ON a.attrelid = k.conrelid AND a.attnum = u.number),
          'foreign_key_referenced_table', nullif(k.confrelid, 0)::regclass::text,
          'foreign_key_referenced_columns',
            (SELECT json_agg(a.attname ORDER BY u.place) FROM unnest(k.confkey) WITH ORDINALITY u(number, place)
              JOIN pg_attribute a ON a.attrelid = k.confrelid AND a.attnum = u.number)
          ) ORDER BY k.oid), '[]')
        FROM pg_constraint k
        WHERE k.conrelid = t.oid
          AND (k.confrelid = 0 OR $3 IS NULL AND $4 IS NULL OR k.confrelid IN (SELECT oid FROM shown))
          AND NOT EXISTS (SELECT FROM hidden WHERE strpos(lower(pg_get_constraintdef(k.oid)), lower(name)) > 0)),
      'indexes', (
        SELECT coalesce(json_agg(json_build_object(
          'index_name', i.relname,
          'index_definition', pg_get_indexdef(i.oid),
          'index_method', m.amname,
          'is_unique', x.indisunique,
          'is_primary', x.indisprimary,
          'index_columns',
            (SELECT json_agg(a.attname ORDER BY u.place) FROM unnest(x.indkey) WITH ORDINALITY u(number, place)
              JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum = u.number)
          ) ORDER BY i.oid), '[]')
        FROM pg_index x JOIN pg_class i ON i.oid = x.indexrelid JOIN pg_am m ON m.oid = i.relam
        WHERE x.indrelid = t.oid
          AND NOT EXISTS (SELECT FROM hidden WHERE strpos(lower(pg_get_indexdef(i.oid)), lower(name)) > 0)),
      'triggers', (
        SELECT coalesce(json_agg(json_build_object(
          'trigger_name', g.tgname,
          'trigger_definition',
            CASE WHEN $4 IS NULL AND (g.tgconstrrelid = 0 OR $3 IS NULL) THEN pg_get_triggerdef(g.oid) END,
          'trigger_enabled_state', g.tgenabled) ORDER BY g.tgname), '[]')
        FROM pg_trigger g WHERE g.tgrelid = t.oid AND NOT g.tgisinternal)
    ) END AS object_details
  FROM shown t
  WHERE btrim($1) = ''
    OR regexp_split_to_array(btrim($1), '\s*,\s*') && ARRAY[t.relname::text, t.nspname || '.' || t.relname]
  ORDER BY 1, 2
---
name: postgres-get-column-cardinality
type: postgres-sql
description: >-
  Estimates how many distinct values a table's columns hold, most first. It reads the planner's statistics, so a table
  that was never analyzed gives no rows.
annotations: {readOnlyHint: true}
bindAllowedTables: true
parameters:
  - {name: schema_name, type: string, default: public, description: The table's schema.}
  - {name: table_name, type: string, description: The table's exact name.}
  - {name: column_name, type: string, required: false, description: One column. Leave it out for all.}
statement: |
  SELECT s.attname AS column_name,
    round(max(CASE WHEN s.n_distinct < 0 THEN -s.n_distinct * c.reltuples ELSE s.n_distinct END))
      AS estimated_cardinality
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_stats s ON s.schemaname = n.nspname AND s.tablename = c.relname
  WHERE n.nspname = $1 AND c.relname = $2 AND s.attname = coalesce($3, s.attname)
    AND ($4::jsonb IS NULL OR $4 ?| ARRAY[n.nspname || '.*', n.nspname || '.' || c.relname,
         CASE WHEN pg_table_is_visible(c.oid) THEN c.relname::text END])
  GROUP BY 1
  ORDER BY 2 DESC, 1
---
name: postgres-list-available-extensions
type: postgres-sql
description: >-
  Lists the extensions that can be installed on this server.
annotations: {readOnlyHint: true}
statement: |
  SELECT name, default_version, comment AS description FROM pg_available_extensions ORDER BY name
---
name: postgres-list-indexes
type: postgres-sql
description: >-
  Lists the indexes of user tables, with their definition, their size and how much they are used.
annotations: {readOnlyHint: true}
bindAllowedTables: true
parameters:
  - name: schema_name
    type: string
    default: ""
    description: Keep only indexes whose schema's name contains this text.
  - {name: table_name, type: string, default: "", description: Keep only indexes whose table's name contains this text.}
  - {name: index_name, type: string, default: "", description: Keep only indexes whose name contains this text.}
  - {name: only_unused, type: boolean, default: false, description: Keep only indexes that were never scanned.}
  - {name: limit, type: integer, default: 50, description: The most rows to return.}
limitedBy: limit
statement: |
  SELECT n.nspname AS schema_name, c.relname AS table_name, i.relname AS index_name, m.amname AS index_type,
    x.indisunique AS is_unique, x.indisprimary AS is_primary, pg_get_indexdef(i.oid) AS index_definition,
    pg_relation_size(i.oid) AS index_size_bytes, s.idx_scan AS index_scans, s.idx_tup_read AS tuples_read,
    s.idx_tup_fetch AS tuples_fetched, s.idx_scan > 0 AS is_used
  FROM pg_stat_user_indexes s JOIN pg_index x USING (indexrelid) JOIN pg_class i ON i.oid = s.indexrelid
    JOIN pg_am m ON m.oid = i.relam JOIN pg_class c ON c.oid = s.relid JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE n.nspname ILIKE '%' || $1 || '%' AND c.relname ILIKE '%' || $2 || '%' AND i.relname ILIKE '%' || $3 || '%'
    AND (NOT $4 OR s.idx_scan = 0)
    AND ($6::jsonb IS NULL OR $6 ?| ARRAY[n.nspname || '.*', n.nspname || '.' || c.relname,
         CASE WHEN pg_table_is_visible(c.oid) THEN c.relname::text END])
  ORDER BY 1, 2, 3
  LIMIT $5
---
name: postgres-list-installed-extensions
type: postgres-sql
description: >-
  Lists the extensions that are installed in this database.
annotations: {readOnlyHint: true}
statement: |
  SELECT e.extname AS name, e.extversion AS version, n.nspname AS schema, pg_get_userbyid(e.extowner) AS owner,
    obj_description(e.oid, 'pg_extension') AS description
  FROM pg_extension e JOIN pg_namespace n ON n.oid = e.extnamespace
  ORDER BY 1
---
name: postgres-list-publication-tables
type: postgres-sql
description: >-
  Lists the tables that are published for logical replication, and which changes each publication carries.
annotations: {readOnlyHint: true}
bindAllowedTables: true
parameters:
  - name: table_names
    type: string
    default: ""
    description: Table names, separated by commas. Empty means all.
  - name: publication_names
    type: string
    default: ""
    description: Publication names, separated by commas. Empty means all.
  - name: schema_names
    type: string
    default: ""
    description: Schema names, separated by commas. Empty means all.
  - {name: limit, type: integer, default: 50, description: The most rows to return.}
limitedBy: limit
statement: |
  SELECT p.pubname AS publication_name, n.nspname AS schema_name, c.relname AS table_name,
    p.puballtables AS publishes_all_tables, p.pubinsert AS publishes_inserts, p.pubupdate AS publishes_updates,
    p.pubdelete AS publishes_deletes, p.pubtruncate AS publishes_truncates,
    pg_get_userbyid(p.pubowner) AS publication_owner
  FROM pg_publication p JOIN pg_publication_tables t USING (pubname) JOIN pg_namespace n ON n.nspname = t.schemaname
    JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = t.tablename
  WHERE (btrim($1) = '' OR c.relname = ANY (regexp_split_to_array(btrim($1), '\s*,\s*')))
    AND (btrim($2) = '' OR p.pubname = ANY (regexp_split_to_array(btrim($2), '\s*,\s*')))
    AND (btrim($3) = '' OR n.nspname = ANY (regexp_split_to_array(btrim($3), '\s*,\s*')))
    AND ($5::jsonb IS NULL OR $5 ?| ARRAY[n.nspname || '.*', n.nspname || '.' || c.relname,
         CASE WHEN pg_table_is_visible(c.oid) THEN c.relname::text END])
  ORDER BY 1, 2, 3
  LIMIT $4
---
name: postgres-list-roles
type: postgres-sql
description: >-
  Lists the roles, apart from the built-in ones, with their attributes, their members and the roles they belong to.
annotations: {readOnlyHint: true}
parameters:
  - {name: role_name, type: string, default: "", description: Keep only roles whose name contains this text.}
  - {name: limit, type: integer, default: 50, description: The most rows to return.}
limitedBy: limit
statement: |
  SELECT r.rolname AS role_name, r.oid, r.rolconnlimit AS connection_limit, r.rolsuper AS is_superuser,
    r.rolinherit AS inherits_privileges, r.rolcreaterole AS can_create_roles, r.rolcreatedb AS can_create_db,
    r.rolcanlogin AS can_login, r.rolreplication AS is_replication_role, r.rolbypassrls AS bypass_rls,
    r.rolvaliduntil AS valid_until,
    ARRAY(SELECT DISTINCT pg_get_userbyid(member) FROM pg_auth_members WHERE roleid = r.oid ORDER BY 1)
      AS direct_members,
    ARRAY(SELECT DISTINCT pg_get_userbyid(roleid) FROM pg_auth_members WHERE member = r.oid ORDER BY 1) AS member_of
  FROM pg_roles r
  WHERE r.rolname !~ '^pg_' AND r.rolname ILIKE '%' || $1 || '%'
  ORDER BY 1
  LIMIT $2
---
name: postgres-list-schemas
type: postgres-sql
description: >-
  Lists the user schemas, with their owner, their grants, and how many tables, views and functions they hold.
annotations: {readOnlyHint: true}
bindAllowedTables: true
parameters:
  - {name: schema_name, type: string, default: "", description: Keep only schemas whose name contains this text.}
  - {name: owner, type: string, default: "", description: Keep only schemas whose owner's name contains this text.}
  - {name: limit, type: integer, default: 10, description: The most rows to return.}
limitedBy: limit
statement: |
  SELECT n.nspname AS schema_name, pg_get_userbyid(n.nspowner) AS owner,
    (SELECT coalesce(json_object_agg(grantee, privileges), '{}') FROM (
      SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE pg_get_userbyid(grantee) END AS grantee,
        array_agg(DISTINCT privilege_type) AS privileges
      FROM aclexplode(n.nspacl) GROUP BY 1) g) AS grants,
    held.tables, held.views, (SELECT count(*) FROM pg_proc WHERE pronamespace = n.oid) AS functions
  FROM pg_namespace n,
    LATERAL (
      SELECT count(*) FILTER (WHERE c.relkind = 'r') AS tables, count(*) FILTER (WHERE c.relkind = 'v') AS views,
        count(*) AS relations
      FROM pg_class c
      WHERE c.relnamespace = n.oid
        AND ($4::jsonb IS NULL OR $4 ?| ARRAY[n.nspname || '.*', n.nspname || '.' || c.relname,
         CASE WHEN pg_table_is_visible(c.oid) THEN c.relname::text END])
    ) held
  WHERE n.nspname !~ '^(pg_|information_schema$)' AND ($4 IS NULL OR $4 ? (n.nspname || '.*') OR held.relations > 0)
    AND n.nspname ILIKE '%' || $1 || '%' AND pg_get_userbyid(n.nspowner) ILIKE '%' || $2 || '%'
  ORDER BY 1
  LIMIT $3
---
name: postgres-list-sequences
type: postgres-sql
description: >-
  Lists the sequences, with their range, their step and the last value that they gave out.
annotations: {readOnlyHint: true}
bindAllowedTables: true
parameters:
  - name: schema_name
    type: string
    default: ""
    description: Keep only sequences whose schema's name contains this text.
  - {name: sequence_name, type: string, default: "", description: Keep only sequences whose name contains this text.}
  - {name: limit, type: integer, default: 50, description: The most rows to return.}
limitedBy: limit
statement: |
  SELECT c.relname AS sequence_name, n.nspname AS schema_name, s.sequenceowner AS sequence_owner, s.data_type,
    s.start_value, s.min_value, s.max_value, s.increment_by, s.last_value
  FROM pg_sequences s JOIN pg_namespace n ON n.nspname = s.schemaname
    JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = s.sequencename
  WHERE n.nspname ILIKE '%' || $1 || '%' AND c.relname ILIKE '%' || $2 || '%'
    AND ($4::jsonb IS NULL OR $4 ?| ARRAY[n.nspname || '.*', n.nspname || '.' || c.relname,
         CASE WHEN pg_table_is_visible(c.oid) THEN c.relname::text END])
  ORDER BY 2, 1
  LIMIT $3
---
name: postgres-list-stored-procedure
type: postgres-sql
alsoOn: cockroachdb
description: >-
  Lists the stored procedures, with their owner, language, comment and full definition.
annotations: {readOnlyHint: true}
resultShape: value
bindAllowedTables: true
parameters:
  - name: role_name
    type: string
    required: false
    description: Keep only procedures whose owner's name contains this text.
  - name: schema_name
    type: string
    required: false
    description: Keep only procedures whose schema's name contains this text.
  - {name: limit, type: integer, default: 20, description: The most rows to return.}
statement: |
  SELECT coalesce(json_agg(procedures), '[]') FROM (
    -- A body may describe unlisted tables, and the catalogue does not record which.
    SELECT CASE WHEN $4::jsonb IS NULL THEN pg_get_functiondef(p.oid) END AS definition,
      obj_description(p.oid, 'pg_proc') AS description,
      l.lanname AS language, p.proname AS name, pg_get_userbyid(p.proowner) AS owner, n.nspname AS schema_name
    FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace JOIN pg_language l ON l.oid = p.prolang
    WHERE p.prokind = 'p' AND pg_get_userbyid(p.proowner) ILIKE concat('%', $1::text, '%')
      AND n.nspname ILIKE concat('%', $2::text, '%')
    ORDER BY schema_name, name
    LIMIT $3
  ) procedures
---
name: postgres-list-tablespaces
type: postgres-sql
description: >-
  Lists the tablespaces, with their owner, grants and options, and their size where you may create in them.
annotations: {readOnlyHint: true}
parameters:
  - name: tablespace_name
    type: string
    default: ""
    description: Keep only tablespaces whose name contains this text.
  - {name: limit, type: integer, default: 50, description: The most rows to return.}
limitedBy: limit
statement: |
  SELECT spcname AS tablespace_name, pg_get_userbyid(spcowner) AS owner_name,
    CASE WHEN has_tablespace_privilege(oid, 'CREATE') THEN pg_tablespace_size(oid) END AS size_in_bytes,
    oid, spcacl, spcoptions
  FROM pg_tablespace
  WHERE spcname ILIKE '%' || $1 || '%'
  ORDER BY 1
  LIMIT $2
---
name: postgres-list-triggers
type: postgres-sql
description: >-
  Lists the triggers that users defined: when each fires, on what, and which function it runs.
annotations: {readOnlyHint: true}
bindAllowedTables: true
parameters:
  - {name: trigger_name, type: string, default: "", description: Keep only triggers whose name contains this text.}
  - name: schema_name
    type: string
    default: ""
    description: Keep only triggers whose schema's name contains this text.
  - name: table_name
    type: string
    default: ""
    description: Keep only triggers whose table's name contains this text.
  - {name: limit, type: integer, default: 50, description: The most rows to return.}
limitedBy: limit
statement: |
  SELECT g.tgname AS trigger_name, n.nspname AS schema_name, c.relname AS table_name,
    CASE g.tgenabled WHEN 'O' THEN 'ENABLED' WHEN 'D' THEN 'DISABLED' WHEN 'R' THEN 'REPLICA' ELSE 'ALWAYS' END
      AS status,
    CASE g.tgtype & 66 WHEN 2 THEN 'BEFORE' WHEN 64 THEN 'INSTEAD OF' ELSE 'AFTER' END AS timing,
    (SELECT string_agg(event, ', ') FROM (VALUES (4, 'INSERT'), (16, 'UPDATE'), (8, 'DELETE'), (32, 'TRUNCATE'))
      bits(mask, event) WHERE g.tgtype & mask > 0) AS events,
    CASE g.tgtype & 1 WHEN 1 THEN 'ROW' ELSE 'STATEMENT' END AS activation_level,
    p.proname AS function_name,
    CASE WHEN g.tgconstrrelid = 0 OR $5::jsonb IS NULL THEN pg_get_triggerdef(g.oid) END AS definition
  FROM pg_trigger g JOIN pg_proc p ON p.oid = g.tgfoid JOIN pg_class c ON c.oid = g.tgrelid
    JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE NOT g.tgisinternal
    AND g.tgname ILIKE '%' || $1 || '%' AND n.nspname ILIKE '%' || $2 || '%' AND c.relname ILIKE '%' || $3 || '%'
    AND ($5::jsonb IS NULL OR $5 ?| ARRAY[n.nspname || '.*', n.nspname || '.' || c.relname,
         CASE WHEN pg_table_is_visible(c.oid) THEN c.relname::text END])
  ORDER BY 2, 3, 1
  LIMIT $4
---
name: postgres-list-views
type: postgres-sql
description: >-
  Lists the user views and materialized views, with their owner and definition.
annotations: {readOnlyHint: true}
bindAllowedTables: true
parameters:
  - {name: view_name, type: string, default: "", description: Keep only views whose name contains this text.}
  - {name: schema_name, type: string, default: "", description: Keep only views whose schema's name contains this text.}
  - {name: limit, type: integer, default: 50, description: The most rows to return.}
limitedBy: limit
statement: |
  WITH shown AS (
    SELECT c.oid, c.relname, c.relkind, c.relowner, n.nspname
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE ($4::jsonb IS NULL OR $4 ?| ARRAY[n.nspname || '.*', n.nspname || '.' || c.relname,
         CASE WHEN pg_table_is_visible(c.oid) THEN c.relname::text END])
  )
  SELECT n.nspname AS schema_name, n.relname AS view_name, pg_get_userbyid(n.relowner) AS owner_name,
    -- A listed view may read unlisted tables, which its definition would describe.
    CASE WHEN $4 IS NULL OR NOT EXISTS (
      SELECT FROM pg_rewrite r JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid
      WHERE r.ev_class = n.oid AND d.refclassid = 'pg_class'::regclass AND d.refobjid NOT IN (SELECT oid FROM shown)
    ) THEN pg_get_viewdef(n.oid) END AS definition
  FROM shown n
  WHERE n.relkind IN ('v', 'm') AND n.nspname !~ '^(pg_|information_schema$)'
    AND n.relname ILIKE '%' || $1 || '%' AND n.nspname ILIKE '%' || $2 || '%'
  ORDER BY 1, 2
  LIMIT $3
---
name: cockroachdb-list-tables
type: cockroachdb-sql
description: *list_tables_description
annotations: {readOnlyHint: true}
bindAllowedTables: true
bindTableRules: true
parameters: *list_tables_parameters
statement: *list_tables
---
name: cockroachdb-list-schemas
type: cockroachdb-sql
description: Lists the user schemas of this database.
annotations: {readOnlyHint: true}
bindAllowedTables: true
statement: |
  SELECT catalog_name, to_json(s) ->> 'crdb_is_user_defined' AS crdb_is_user_defined, schema_name
  FROM information_schema.schemata s
  WHERE schema_name !~ '^(pg_|information_schema$|crdb_internal$)'
    AND ($1::jsonb IS NULL OR $1 ? (schema_name || '.*') OR EXISTS (
      SELECT 1 FROM information_schema.tables t
      WHERE t.table_schema = s.schema_name AND $1 ?| ARRAY[t.table_schema || '.' || t.table_name, t.table_name::text]))
  ORDER BY schema_name
