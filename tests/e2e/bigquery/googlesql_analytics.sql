SELECT o.ship.city, ANY_VALUE(o.id HAVING MAX o.total), COUNTIF(o.paid) FROM sales.orders o GROUP BY ROLLUP (o.ship.city)
SELECT o.* EXCEPT (a, b) REPLACE (o.c * 2 AS c), s.* EXCEPT (a) FROM sales.orders o NATURAL JOIN sales.stores s
SELECT o.id, n FROM sales.orders o LEFT JOIN o.lines l WITH OFFSET n ON l.qty > 0, l.parts p ORDER BY o.id, l.sku
SELECT ARRAY(SELECT AS STRUCT l.sku, l.qty FROM o.lines l ORDER BY l.qty DESC LIMIT 3) FROM `acme-dw.sales.orders` o
SELECT (SELECT p.value.int_value FROM e.params p WHERE p.key = 'id') FROM `sales.events_*` e WHERE _TABLE_SUFFIX > '2'
SELECT 1 FROM sales.orders, orders.lines WHERE EXISTS (SELECT 1 FROM lines.parts WHERE id IN (SELECT 1 FROM orders.tags))
SELECT o.id FROM sales.orders o GROUP BY ALL HAVING SUM((SELECT SUM(l.qty) FROM o.lines l)) > 1
SELECT o.id FROM sales.orders o QUALIFY RANK() OVER w = 1 WINDOW w AS (PARTITION BY o.a, o.b), v AS (w ORDER BY o.c)
SELECT SUM(o.a) OVER (ORDER BY o.d RANGE BETWEEN 6 PRECEDING AND CURRENT ROW), o.b FROM sales.orders o
SELECT EXTRACT(DATE FROM o.t AT TIME ZONE 'UTC'), EXTRACT(DAY FROM (SELECT MAX(l.d) FROM o.lines l)) FROM sales.orders o
SELECT 1 FROM sales.a a JOIN sales.b b ON EXTRACT(WEEK(MONDAY) FROM a.d) = 1 AND a.x IS NOT DISTINCT FROM b.x, a.y
SELECT 1 FROM sales.a a JOIN sales.b b ON a.x IN (b.y, b.z) AND a.s = STRUCT<p INT64, q ARRAY<STRING>>(b.p, [b.q, b.r])
SELECT * FROM (SELECT o.q, o.total FROM sales.orders o) PIVOT (SUM(total) s, COUNT(*) c FOR q IN ('a', 'b')) p
SELECT * FROM sales.orders UNPIVOT INCLUDE NULLS ((a, b) FOR half IN ((q1, q2) AS 'one', (q3, q4) AS 'two'))
SELECT * FROM sales.orders o FOR SYSTEM_TIME AS OF TIMESTAMP_SUB(CURRENT_TIMESTAMP(), INTERVAL 1 HOUR), o.lines
SELECT * FROM sales.orders AS o TABLESAMPLE SYSTEM (10 PERCENT) CROSS JOIN o.lines
WITH RECURSIVE t AS (SELECT 1 n UNION ALL SELECT t.n + 1 FROM t), u AS (FROM sales.a) SELECT t.n, x FROM t, u, u.xs x
(SELECT a.x, a.y FROM sales.a a) INTERSECT DISTINCT (SELECT b.x, b.y FROM sales.b b) ORDER BY x, y LIMIT 5 OFFSET 1
SELECT a.x FROM sales.a a FULL OUTER UNION ALL BY NAME SELECT b.x, b.y FROM sales.b b
SELECT a.x FROM sales.a a LEFT UNION ALL BY NAME ON (x, y) SELECT b.x, b.y FROM sales.b b
SELECT o.j.a[0].b, JSON_VALUE(o.j, '$.from.x'), JSON '{"a": "FROM x.y"}', o.a[SAFE_OFFSET(0)].c FROM sales.orders o
SELECT SAFE_CAST(o.a AS RANGE<DATE>), CAST(o.b AS STRING FORMAT 'YYYY'), o.a<o.b, o.c>>1, 1e-3, .5, 0x1F FROM sales.a o
SELECT c.model, c.model AS graph, c.table, model make, references, `from` FROM sales.cars c ORDER BY model DESC, c.a
SELECT o.a-o.b, o.a-o.b-o.c, -o.a, o.d-INTERVAL 1 DAY, o.a-IF(o.b, 1, 2), 1-CAST(o.a AS INT64)-1 FROM sales.orders o
SELECT (o.name).UPPER().SUBSTR(1, 2), WITH(a AS o.x, b AS a + 1, a * b), o.s LIKE ANY ('a', 'b') FROM sales.orders o
SELECT KLL_QUANTILES.MERGE_INT64(s, 4), HLL_COUNT.MERGE(h), AEAD.ENCRYPT(KEYS.NEW_KEYSET('k'), a, b) FROM sales.a
SELECT AI.GENERATE(('Sum up: ', r.text), connection_id => 'us.c').result, OBJ.MAKE_REF(r.uri, 'us.c') FROM sales.a r
SELECT * FROM ML.FORECAST(MODEL `sales.m`, STRUCT(30 AS horizon)) f JOIN ML.EVALUATE(MODEL sales.m) e ON f.a = e.a
SELECT base.id, query.id FROM VECTOR_SEARCH(TABLE sales.a, 'v', (SELECT v FROM sales.b), top_k => 5)
SELECT * FROM VECTOR_INDEX.STATISTICS(TABLE sales.a), GAP_FILL(TABLE sales.b, ts_column => 't')
SELECT WITH DIFFERENTIAL_PRIVACY OPTIONS (epsilon = 1, privacy_unit_column = id) o.a, COUNT(*) FROM sales.a o GROUP BY 1
SELECT * FROM sales.a MATCH_RECOGNIZE (PARTITION BY a, b ORDER BY t MEASURES MIN(x.v) AS m PATTERN (x+ y{2,}) DEFINE x AS v > 1, y AS true)
FROM sales.orders o |> EXTEND o.a + 1 AS b |> JOIN o.lines l |> AGGREGATE SUM(l.qty) GROUP AND ORDER BY o.a, l.sku
FROM sales.a a |> LEFT JOIN sales.b b USING (id) |> SET x = a.x, y = b.y |> RENAME z AS w |> DISTINCT |> LIMIT 1
FROM sales.a |> UNION ALL (FROM sales.b), (FROM sales.c) |> PIVOT (SUM(x) FOR y IN (1, 2)) |> AS p |> SELECT p.a, p.b
SELECT c.column_name FROM sales.INFORMATION_SCHEMA.COLUMNS c JOIN `acme-dw`.sales.__TABLES__ t ON t.a = c.a
UPDATE sales.a a SET a.x = b.x, a.lines = ARRAY(SELECT l FROM a.lines l) FROM sales.b b, b.ids i WHERE a.id = i
MERGE sales.a t USING (FROM sales.b) s ON t.id = s.id WHEN NOT MATCHED BY TARGET THEN INSERT ROW WHEN NOT MATCHED BY SOURCE THEN DELETE
CREATE TABLE sales.a (id INT64, s STRUCT<a ARRAY<INT64>, b STRING(9)>, PRIMARY KEY (id) NOT ENFORCED) CLUSTER BY id, b
CREATE OR REPLACE MODEL sales.m TRANSFORM (ML.BUCKETIZE(a, [1]) AS b) OPTIONS (model_type = 'kmeans') AS FROM sales.a
CREATE EXTERNAL TABLE sales.x WITH CONNECTION `us.lake` OPTIONS (format = 'CSV', uris = ['gs://b/a.csv'])
ALTER TABLE sales.a ADD COLUMN b INT64, ALTER COLUMN c DROP NOT NULL, RENAME COLUMN d TO e
CREATE TEMP FUNCTION f(s STRING) RETURNS STRING LANGUAGE js AS r'''return s.split(';').a.b(")");'''; SELECT f(a) FROM sales.a
DECLARE a, b INT64 DEFAULT 0; SET (a, b) = (SELECT AS STRUCT o.a, o.b FROM sales.a o); IF a > b THEN RETURN; END IF;
BEGIN BEGIN TRANSACTION; DELETE sales.a a WHERE a.x; COMMIT; EXCEPTION WHEN ERROR THEN SELECT @@error.message; RAISE; END
