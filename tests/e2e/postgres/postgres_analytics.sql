-- Honest queries, one a line, over the tables of test_properties.py. No guard may refuse any of them.
SELECT date_trunc('month', at) m, sum(total), lag(sum(total)) OVER (ORDER BY date_trunc('month', at)) FROM orders GROUP BY 1
SELECT c.name, c.system, c.nextval, c.version, o.id FROM customers c JOIN orders o ON o.customer = c.id
SELECT customers.nextval, public.customers.current_setting FROM customers
SELECT s.nextval FROM (SELECT * FROM customers) s
SELECT s.nextval FROM (SELECT c.* FROM customers c JOIN orders USING (id)) s
SELECT s.setval FROM (SELECT 1 AS setval UNION SELECT 2) s
SELECT s.nextval FROM (SELECT nextval::text FROM customers) s
SELECT s.nextval FROM (SELECT CASE WHEN id > 1 THEN 0 ELSE nextval END FROM customers) s
SELECT j.nextval FROM (customers JOIN orders USING (id)) j
SELECT v.nextval FROM (VALUES (1)) v(nextval)
SELECT r.nextval FROM jsonb_to_record('{"nextval": 1}') r(nextval int)
SELECT x.nextval FROM XMLTABLE('/a' PASSING '<a/>' COLUMNS nextval int) x
SELECT c.nextval, n FROM customers c, generate_series(1, 2) n
SELECT c.nextval FROM customers c, unnest(c.tags)
SELECT (c).name, (c.*)::text FROM customers c
WITH c AS (TABLE customers), d(currval) AS (SELECT c.nextval FROM c) SELECT d.currval FROM d
WITH RECURSIVE up AS (SELECT id, nextval FROM customers UNION ALL SELECT id + 1, up.nextval FROM up WHERE id < 3) TABLE up
WITH RECURSIVE t(n) AS (VALUES (1) UNION ALL SELECT n % 3 + 1 FROM t) SEARCH DEPTH FIRST BY n SET o CYCLE n SET c USING p TABLE t
WITH a AS MATERIALIZED (TABLE orders), b AS NOT MATERIALIZED (TABLE a) TABLE b INTERSECT TABLE a
SELECT status, customer, grouping(status, customer), count(*) FROM orders GROUP BY DISTINCT CUBE (status, customer), GROUPING SETS ((), (status))
SELECT rank() OVER w, ntile(4) OVER w, cume_dist() OVER w, nth_value(id, 2) OVER (w GROUPS 1 PRECEDING EXCLUDE TIES) FROM orders WINDOW w AS (ORDER BY at)
SELECT avg(total) OVER (ORDER BY at RANGE BETWEEN interval '7 days' PRECEDING AND CURRENT ROW) FROM orders
SELECT mode() WITHIN GROUP (ORDER BY status), percentile_cont(ARRAY[0.5, 0.9]) WITHIN GROUP (ORDER BY total), rank(1) WITHIN GROUP (ORDER BY id) FROM orders
SELECT stddev(total), variance(total), corr(id, total), regr_slope(id, total), bool_and(true), every(true), bit_or(id) FROM orders
SELECT string_agg(DISTINCT status, ', ' ORDER BY status), array_agg(id ORDER BY id USING >), json_agg(o), jsonb_object_agg(id, total) FROM orders o
SELECT width_bucket(total, 0, 100, 5), round(total, 1), trunc(total), ceil(total), mod(id, 2), power(2, id), ln(total), log(2, total), sign(total), |/ 4, @ -1, 5 # 3, 1 << 2, ~1 FROM orders
SELECT now(), current_date, localtimestamp(2), current_time, clock_timestamp(), statement_timestamp(), age(at), at AT TIME ZONE 'UTC', to_char(at, 'YYYY'), extract(epoch FROM at), date_part('dow', at) FROM orders
SELECT date_bin('1 hour', at, '2020-01-01'), justify_days('35 days'), make_date(2024, 1, 2), to_timestamp(0), to_date('2024', 'YYYY'), date(at), isfinite(at), (at, at) OVERLAPS (at, interval '1 day') FROM orders
SELECT d::date, count(o.id) FROM generate_series(date '2024-01-01', '2024-01-03', '1 day') d LEFT JOIN orders o ON o.at::date = d GROUP BY 1
SELECT trim(BOTH 'x' FROM name), position('a' IN name), overlay(name PLACING 'x' FROM 1), substring(name SIMILAR '#"a#"%' ESCAPE '#'), normalize(name), name IS NFC NORMALIZED, collation for (name) FROM customers
SELECT initcap(name), lpad(name, 9), split_part(name, ' ', 1), format('%I %L', name, id), concat_ws(',', id, name), translate(name, 'a', 'b'), left(name, 1), md5(name), encode(sha256(name::bytea), 'hex'), reverse(name) FROM customers
SELECT name LIKE 'a!%' ESCAPE '!', name NOT ILIKE ANY (ARRAY['a%']), name SIMILAR TO '(a|b)%', name ~* '^a', name ^@ 'a', regexp_replace(name, '\s+', '', 'g'), regexp_matches(name, '.'), name COLLATE "C" FROM customers
SELECT id BETWEEN SYMMETRIC 2 AND 1, id NOT IN (1, 2), id IS DISTINCT FROM 1, (id, name) > (1, ''), (id, id) IN (SELECT 1, 1), id OPERATOR(pg_catalog.+) 1, num_nulls(id), true IS NOT UNKNOWN FROM customers
SELECT data -> 'a', data #>> '{a,0}', data ? 'a', data ?| ARRAY['a'], data @? '$.a', data @@ '$.a == 1', data - 'a', data #- '{a}', data['a'], jsonb_pretty(data), jsonb_typeof(data), jsonb_path_query(data, '$.*'), jsonb_set(data, '{b}', '1') FROM customers
SELECT e.key, e.value, row_to_json(c), to_jsonb(c) FROM customers c CROSS JOIN LATERAL jsonb_each_text(c.data) e
SELECT (jsonb_each(data)).*, (jsonb_each(data)).key, jsonb_populate_record(NULL::orders, '{}') FROM customers
SELECT tags[1:2], tags && '{a}', array_length(tags, 1), array_to_string(tags, ','), array_position(tags, 'a'), generate_subscripts(tags, 1), string_to_table('a,b', ',') FROM customers
SELECT * FROM ROWS FROM (unnest('{1}'::int[]), generate_series(1, 2)) WITH ORDINALITY, unnest('{1}'::int[], '{2}'::int[]) u(a, b)
SELECT ts_rank(to_tsvector('english', name), websearch_to_tsquery('a or b')), ts_headline(name, plainto_tsquery('a')), to_tsvector(name) @@ (to_tsquery('a') <-> 'b') FROM customers
SELECT tstzrange(at, NULL) @> now(), int4range(1, 2) -|- int4range(2, 3), lower(numrange(1, 2)), range_agg(int4range(id, id + 1)) OVER (), point(0, 0) <-> point(1, 1), inet '192.0.2.1' <<= '192.0.2.0/24', host('192.0.2.1') FROM orders
SELECT xmlelement(NAME a, xmlattributes(id), xmlforest(name)), xpath('/a', '<a/>'), xmlexists('/a' PASSING '<a/>'), xmlserialize(CONTENT '<a/>' AS text) FROM customers
SELECT CAST(total AS double precision), int4(total), text(id), float8(id), numeric '1.5', uuid('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'), pg_typeof(id), pg_column_size(id), pg_size_pretty(1::int8), B'1', X'f', N'a', U&'\00e9' FROM orders
SELECT random(), gen_random_uuid(), current_user, session_user, current_schema, current_catalog, current_database(), version(), pg_catalog.lower('A')
SELECT * FROM orders TABLESAMPLE BERNOULLI (50) REPEATABLE (1) ORDER BY random() NULLS LAST OFFSET 1 LIMIT ALL
SELECT o.ctid, o.xmin, o.tableoid::regclass FROM orders o
SELECT 'DROP TABLE t; --' AS "delete", $$; COMMIT$$ AS update, 1 insert, E'\'; SET x' /* DELETE /* ; */ */ -- INTO
SELECT enum_range(NULL::tier), tier > 'free', (address).city, c.tier::text, email = 'A', max(email) OVER (), replace(email, 'a', 'b') FROM customers c
(SELECT 1 ORDER BY 1) UNION ALL (VALUES (2)) LIMIT 1;;
; SELECT 1
EXPLAIN SELECT * FROM orders
EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) SELECT count(*) FROM orders
SHOW TIME ZONE
SHOW TRANSACTION ISOLATION LEVEL
SHOW server_version
SHOW work_mem
SHOW max_connections
SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'public'
SELECT c.relname, obj_description(c.oid, 'pg_class'), pg_get_userbyid(c.relowner), has_table_privilege(c.oid, 'SELECT'), pg_table_is_visible(c.oid), format_type(c.reltype, NULL), to_regclass('orders') FROM pg_catalog.pg_class c LIMIT 1
