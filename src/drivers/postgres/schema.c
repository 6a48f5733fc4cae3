#include "drivers/postgres/schema.h"

#define TABLES "pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace"
#define NAMES "n.nspname AS table_schema, c.relname AS table_name"
#define ARE_ASKED_FOR "n.nspname IN ($1) AND c.relname IN ($2)"

/* An estimate would count the rows that row security hides. Before version 14, 0 also means that there is none. */
static const char tables[] =
    "SELECT " NAMES ", CASE c.relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view'"
    "  WHEN 'f' THEN 'foreign table' ELSE 'table' END AS kind,"
    " pg_catalog.pg_table_is_visible(c.oid) AS is_bare,"
    " NOT (pg_catalog.has_schema_privilege(n.oid, 'USAGE') AND pg_catalog.has_any_column_privilege(c.oid, 'SELECT'))"
    "  AS is_unreadable,"
    " e.objid IS NOT NULL AS is_incidental,"
    " CASE WHEN c.relkind IN ('r', 'm') AND c.reltuples > 0 AND NOT c.relrowsecurity"
    "  AND NOT coalesce(p.relrowsecurity, false) THEN c.reltuples::bigint END AS row_count,"
    " d.description AS remark, pn.nspname AS parent_schema, p.relname AS parent_name, c.relispartition AS is_partition"
    " FROM " TABLES " LEFT JOIN pg_catalog.pg_description d"
    "  ON d.objoid = c.oid AND d.classoid = 'pg_catalog.pg_class'::regclass AND d.objsubid = 0"
    " LEFT JOIN pg_catalog.pg_depend e"
    "  ON e.objid = c.oid AND e.classid = 'pg_catalog.pg_class'::regclass AND e.deptype = 'e'"
    " LEFT JOIN pg_catalog.pg_inherits i ON i.inhrelid = c.oid LEFT JOIN pg_catalog.pg_class p ON p.oid = i.inhparent"
    " LEFT JOIN pg_catalog.pg_namespace pn ON pn.oid = p.relnamespace"
    " WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^(pg_|information_schema$|crdb_internal$)'";

/* A domain is told as its base type, and an enum by its labels. `b` is that base, and `e` the enum, if any. */
static const char columns[] =
    "SELECT " NAMES ", a.attname AS column_name, pg_catalog.format_type(a.atttypid, a.atttypmod) AS data_type,"
    " CASE WHEN e.oid IS NOT NULL THEN 'enum(' || (SELECT string_agg(CASE WHEN l.enumlabel ~ '^$|[,()'']|^ | $'"
    "   THEN quote_literal(l.enumlabel::text) ELSE l.enumlabel::text END, ', ' ORDER BY l.enumsortorder)"
    "   FROM pg_catalog.pg_enum l WHERE l.enumtypid = e.oid) || CASE WHEN e.oid = b.oid THEN ')' ELSE ')[]' END"
    "  ELSE regexp_replace(regexp_replace(regexp_replace(replace(replace(pg_catalog.format_type(b.oid,"
    "   CASE WHEN t.typtype = 'd' THEN t.typtypmod ELSE a.atttypmod END),"
    "   'character varying', 'varchar'), ' without time zone', ''), '^(\\w+)(.*) with time zone', '\\1tz\\2'),"
    "   '^integer\\y', 'int'), '^character\\y', 'char') END AS short_type,"
    " a.attnotnull AS is_required, pg_catalog.pg_get_expr(f.adbin, f.adrelid) AS column_default,"
    " d.description AS remark"
    " FROM " TABLES " JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid"
    " JOIN pg_catalog.pg_type t ON t.oid = a.atttypid"
    " JOIN pg_catalog.pg_type b ON b.oid = CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.oid END"
    " LEFT JOIN pg_catalog.pg_type e"
    "  ON e.typtype = 'e' AND e.oid = CASE WHEN b.typcategory = 'A' THEN b.typelem ELSE b.oid END"
    " LEFT JOIN pg_catalog.pg_attrdef f ON f.adrelid = c.oid AND f.adnum = a.attnum"
    " LEFT JOIN pg_catalog.pg_description d"
    "  ON d.objoid = c.oid AND d.classoid = 'pg_catalog.pg_class'::regclass AND d.objsubid = a.attnum"
    " WHERE " ARE_ASKED_FOR " AND a.attnum > 0 AND NOT a.attisdropped"
    " AND pg_catalog.has_column_privilege(c.oid, a.attnum, 'SELECT') ORDER BY c.oid, a.attnum";

/* Before version 11 only partitions could have foreign keys, and many schemas are still so. Those of the first such
 * partition count as its parent's. */
static const char keys[] =
    "SELECT " NAMES ", CASE k.contype WHEN 'p' THEN '" TB_PRIMARY_KEY "' ELSE '" TB_FOREIGN_KEY "' END AS kind,"
    " k.conname AS key_name, a.attname AS column_name, tn.nspname AS target_schema, t.relname AS target_name,"
    " ta.attname AS target_column"
    " FROM " TABLES " CROSS JOIN LATERAL (SELECT c.oid AS id UNION ALL SELECT min(i.inhrelid)"
    "  FROM pg_catalog.pg_inherits i JOIN pg_catalog.pg_constraint f ON f.conrelid = i.inhrelid"
    "  WHERE c.relkind = 'p' AND i.inhparent = c.oid AND f.contype = 'f' AND f.conparentid = 0) holder"
    " JOIN pg_catalog.pg_constraint k ON k.conrelid = holder.id"
    "  AND CASE WHEN holder.id = c.oid THEN k.contype IN ('p', 'f') ELSE k.contype = 'f' AND k.conparentid = 0 END"
    " CROSS JOIN LATERAL unnest(k.conkey) WITH ORDINALITY u (number, place)"
    " JOIN pg_catalog.pg_attribute a ON a.attrelid = holder.id AND a.attnum = u.number"
    " LEFT JOIN pg_catalog.pg_class t ON t.oid = k.confrelid"
    " LEFT JOIN pg_catalog.pg_namespace tn ON tn.oid = t.relnamespace"
    " LEFT JOIN pg_catalog.pg_attribute ta ON ta.attrelid = t.oid AND ta.attnum = k.confkey[u.place]"
    " WHERE " ARE_ASKED_FOR " ORDER BY c.oid, k.conname, u.place";

/* A partial index's condition is left out, since it may quote values. */
static const char indexes[] =
    "SELECT " NAMES ", k.kind, k.key_name, a.attname AS column_name, k.expression FROM " TABLES " CROSS JOIN LATERAL ("
    " SELECT concat_ws(' ', CASE WHEN x.indpred IS NOT NULL THEN 'partial' END,"
    "   CASE WHEN x.indisunique THEN 'unique' END, nullif(m.amname::text, 'btree'), 'index') AS kind,"
    "  i.relname::text AS key_name, u.number, u.place,"
    "  CASE WHEN u.number = 0 THEN pg_catalog.pg_get_indexdef(i.oid, u.place::int, true) END AS expression"
    "  FROM pg_catalog.pg_index x JOIN pg_catalog.pg_class i ON i.oid = x.indexrelid"
    "  JOIN pg_catalog.pg_am m ON m.oid = i.relam"
    "  CROSS JOIN LATERAL unnest(x.indkey) WITH ORDINALITY u (number, place)"
    "  WHERE x.indrelid = c.oid AND x.indisvalid AND NOT x.indisprimary AND u.place <= x.indnkeyatts"
    " UNION ALL SELECT 'partitioned by ' || CASE p.partstrat WHEN 'r' THEN 'range' WHEN 'l' THEN 'list' ELSE 'hash' "
    "END,"
    "  NULL, u.number, u.place, 'an expression' FROM pg_catalog.pg_partitioned_table p"
    "  CROSS JOIN LATERAL unnest(p.partattrs) WITH ORDINALITY u (number, place) WHERE p.partrelid = c.oid) k"
    " LEFT JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum = k.number"
    " WHERE " ARE_ASKED_FOR " ORDER BY c.oid, k.key_name, k.place";

const tb_schema_reader tb_pg_schema_reader = {
    .dialect = "PostgreSQL",
    .version = "SELECT 'PostgreSQL ' || split_part(current_setting('server_version'), ' ', 1)",
    .name_quote = '"',
    .plain_case = TB_NAMES_LOWERED,
    .searches_without_kinds = true,
    .tables = tables,
    .columns = columns,
    .keys = keys,
    .indexes = indexes,
};
