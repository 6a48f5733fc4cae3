#include "base/value.h"
#include "sql/googlesql.h"
#include "support.h"

/* The datasets that the text names, in order, with "?" where it may mean a column;
 * "unconfined" or "unreadable" in their place. */
static const char *datasets_of(tb_str sql)
{
    tb_googlesql_findings findings;
    if (!tb_googlesql_scan(&test_arena, sql, &findings, &(tb_error){.arena = &test_arena}))
        return "unreadable";
    if (findings.unconfined)
        return "unconfined";
    tb_buf text = test_buf();
    TB_EACH (reference, findings.references) {
        tb_googlesql_name name = reference->name;
        if (reference->meaning != TB_GOOGLESQL_ARRAY)
            tb_buf_printf(&text, "%s%.*s%s%.*s%s", text.len ? " " : "", TB_STR_ARG(name.project),
                          name.project.len ? "." : "", TB_STR_ARG(name.dataset),
                          reference->meaning == TB_GOOGLESQL_TABLE_OR_ALIAS ? "?" : "");
    }
    return tb_buf_str(&text).data;
}

typedef struct {
    const char *sql, *datasets;
} scan_case;

static void check_cases(const scan_case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *found = datasets_of(tb_str_of(cases[i].sql));
        CHECK(strcmp(found, cases[i].datasets) == 0, "%s gives \"%s\", not \"%s\"", cases[i].sql, found,
              cases[i].datasets);
    }
}

TEST(a_path_is_found_however_it_is_spelt)
{
    static const scan_case cases[] = {
        {"FROM a.t, `b`.t, `c.t`, `p.d`.t, p.`e.t`", "a b c p.d p.e"},
        {"FROM a /* x */ . -- y\r t", "a"},
        {"FROM `a\\x2et`, `b\\u002Et`, `c\\056t`, `d\\U0000002et`", "a b c d"},
        {"FROM p-1.a.t, p-2x-3.b.t, p-4.2024.t, p-5 . c . t, p-6.e1.t", "p-1.a p-2x-3.b p-4.2024 p-5.c p-6.e1"},
        {"FROM all.t, p-1.order.t, p-in-q.a.from", "all p-1.order p-in-q.a"},
        {"FROM a.2024_t, b . 2024order, c.t_*, d.my-table", "a b c d"},
        {"FROM `example.com:lab.a.t`, example.com:lab-2.b.t", "example.com:lab.a example.com:lab-2.b"},
        {"FROM t, _SESSION.t, `_SESSION.t`, p._SESSION.t", "p._SESSION"},
        {"FROM a.information_schema.Tables, `p.b`.INFORMATION_SCHEMA.COLUMNS", "a p.b"},
        {"SELECT 1FROM a.t UNION ALL SELECT 1.FROM b.t UNION ALL SELECT.5FROM c.t", "a b c"},
        {"FROM _session.t, t example, example.com:lab.a.t", "_session example.com:lab.a"},
        {"FROM t JOIN @{hint = 1} a.t", "a"},
        {"FROM `p:a.t`", "unconfined"},
        {"FROM p.catalog.namespace.t", "p.catalog.namespace"},
        {"FROM n.o.p.a.t", "unconfined"},
        {"FROM a.INFORMATION_SCHEMA.CONSTRAINT_COLUMN_USAGE, b.INFORMATION_SCHEMA.vector_index_options", "a b"},
        {"FROM INFORMATION_SCHEMA.a.tables", "unconfined"},
        {"FROM `a..t`", "unconfined"},
        {"FROM INFORMATION_SCHEMA.TABLES", "unconfined"},
        {"FROM a.INFORMATION_SCHEMA.JOBS", "unconfined"},
        {"FROM t a, a.INFORMATION_SCHEMA.JOBS", "unconfined"},
        {"FROM `a\\qt`", "unreadable"},
        {"FROM p - q.a.t", "unreadable"},
        {"FROM ONLY a.t", "unreadable"},
        {"FROM /a/b.t", "unreadable"},
        {"SELECT (1", "unreadable"},
        {"SELECT (1; 2)", "unreadable"},
        {"SELECT [1)", "unreadable"},
    };
    check_cases(cases, TB_COUNT(cases));
}

TEST(tables_are_found_in_every_place)
{
    static const scan_case cases[] = {
        {"SELECT 1 FROM (a.t JOIN b.t USING (x)) JOIN c.t ON t.x = t . 1.where, d.t", "a b c d"},
        {"SELECT 1 FROM t JOIN u ON x = @where, a.t", "a"},
        {"SELECT 1 FROM ((SELECT 1) x, a.t), ((SELECT 1) UNION ALL (FROM b.t) ORDER BY o.x, o.y)", "a b"},
        {"SELECT 1 UNION DISTINCT FROM a.t", "a"},
        {"FROM ML.PREDICT(MODEL a.m, TABLE p-q.b.t), c.f(1), GRAPH_TABLE(d.g MATCH (n))", "a p-q.b c d"},
        {"SELECT a.f(1), SAFE.b.f(1), `c.f`(1), ml.d.f(1), (x).(e.f)(1)", "a b c ml.d e"},
        {"FROM t |> JOIN a.t |> CALL b.f() |> INSERT INTO c.t", "a b c"},
        {"INSERT a.t (x) VALUES (1); UPDATE b.t SET x = 1 FROM c.t; DELETE d.t WHERE true", "a b c d"},
        {"MERGE a.t USING b.t ON true WHEN MATCHED THEN DELETE; TRUNCATE TABLE c.t", "a b c"},
        {"CREATE TABLE a.t LIKE b.t; CREATE TABLE t COPY c.t; CREATE SNAPSHOT TABLE t CLONE d.t", "a b c d"},
        {"CREATE TABLE t (x INT64 REFERENCES ml.t (x)); CREATE MATERIALIZED VIEW v AS REPLICA OF a.v", "ml a"},
        {"CREATE VECTOR INDEX i ON a.t (x); DROP ALL ROW ACCESS POLICIES ON b.t", "a b"},
        {"ALTER TABLE a.t RENAME TO b.t; DROP TABLE FUNCTION IF EXISTS c.f; DROP TABLE function.t", "a b c function"},
        {"GRANT `r` ON TABLE a.t TO 'u'; REVOKE `r` ON VIEW b.v FROM 'u', 'w'", "a b"},
        {"LOAD DATA OVERWRITE a.t FROM FILES (uris = ['u']); EXPORT MODEL b.m OPTIONS (uri = 'u')", "a b"},
        {"l: WHILE do DO IF CASE WHEN x THEN y END THEN DROP VIEW a.v; END IF; END WHILE l", "a"},
        {"CREATE TEMP FUNCTION f() AS ((SELECT 1 FROM a.t))", "a"},
        {"WITH RECURSIVE c AS (FROM a.t), d AS (FROM b.t) FROM c; WITH c AS (FROM c.t) (FROM d.t)", "a b c d"},
        {"DROP TABLE t, a.t", "unreadable"},
        {"TRUNCATE TABLE t, a.t", "unreadable"},
        {"UPDATE t, a.t SET x = 1", "unreadable"},
        {"INSERT REPLACE a.t VALUES (1)", "unreadable"},
        {"FROM t |> FORK (|> JOIN a.t)", "unreadable"},
    };
    check_cases(cases, TB_COUNT(cases));
}

TEST(columns_are_not_taken_for_tables)
{
    static const scan_case cases[] = {
        {"SELECT EXTRACT(WEEK(MONDAY) FROM o.d), o.a IS NOT DISTINCT FROM o.b, o.from, o.x FROM t o", ""},
        {"SELECT call, schema, execute immediate, external_query, model m, table FROM t ORDER BY o.a, o.b", ""},
        {"SELECT net.host(u), SAFE.HLL_COUNT.EXTRACT(s), (o.x).upper() FROM AI.FORECAST(TABLE t)", ""},
        {"SELECT (SELECT 1 FROM O.lines) FROM t o, o.lines, lines.parts p, UNNEST((SELECT 1 FROM p.x))", ""},
        {"FROM `a.orders`, orders.lines", "a"},
        {"SELECT 1; FROM a.orders, orders.lines", "a"},
        {"SELECT 1; FROM `a.orders`, orders.lines, orders.x.y, orders.x.y.z", "a orders? orders.x? orders.x.y?"},
        {"SELECT 1; FROM `_SESSION.a`, a.t, `a.u`", "a? a"},
        {"SELECT 1; SELECT (FROM `a.o`, o.lines) FROM t o", "a"},
        {"FROM (t o JOIN u ON true), o.lines QUALIFY EXISTS (FROM o.lines) WINDOW v AS (), w AS ()", ""},
        {"FROM t o |> WHERE true |> DROP x |> JOIN o.lines |> SELECT o.a, o.b |> AS n |> JOIN n.b", ""},
        {"UPDATE t o SET o.a = (FROM o.x), o.b = (FROM s.x) FROM u s WHERE EXISTS (FROM o.x)", ""},
        {"FROM t o, u o UNPIVOT (v FOR k IN (x)), o.lines", ""},
        {"SELECT tags[OFFSET(0)].name.UPPER(), f(x).a.b.LOWER(), @p.a.TRIM()", ""},
        {"SELECT @@dataset_id; SET dataset_id = 1", ""},
    };
    check_cases(cases, TB_COUNT(cases));
}

TEST(an_alias_hides_a_dataset_only_where_it_is_in_sight)
{
    static const char *const queries[] = {
        "FROM a.t, t a",
        "FROM t a, `a.t`",
        "FROM _SESSION.a x, a.t",
        "FROM t a, (FROM a.t)",
        "FROM (FROM t a), a.t",
        "FROM t a, f((FROM a.t))",
        "FROM t a JOIN (a.t JOIN u ON true) ON true",
        "FROM t a JOIN (u JOIN v ON EXISTS (FROM a.t)) ON true",
        "FROM t a JOIN u JOIN v ON EXISTS (FROM a.t) ON true",
        "FROM t JOIN u ON EXISTS (FROM a.t) JOIN v a ON true",
        "FROM t JOIN u ON x = STRUCT<b INT64, a>(1, 2), a.t",
        "FROM t a PIVOT (SUM(x) FOR y IN (1)), a.t",
        "FROM t a FOR SYSTEM_TIME AS OF (FROM a.t)",
        "FROM UNNEST(x) WITH OFFSET a, a.t",
        "FROM a qualify, a.t",
        "SELECT 1 a FROM t WHERE EXISTS (FROM a.t)",
        "SELECT (WITH c AS (FROM a.t) FROM c) FROM t a",
        "SELECT 1 UNION ALL SELECT 1 FROM t a ORDER BY (FROM a.t)",
        "SELECT 1 FROM t a EXCEPT DISTINCT (FROM a.t)",
        "SELECT 1 FROM t a LIMIT (FROM a.t)",
        "SELECT 1 FROM t a |> JOIN a.t",
        "FROM t a |> AGGREGATE COUNT(*) |> JOIN a.t",
        "FROM t a |> EXTEND 1 AS a |> DROP a |> JOIN a.t",
        "FROM t a |> AS b |> JOIN a.t",
        "FROM t a; FROM a.t",
        "INSERT a FROM a.t",
        "UPDATE t a SET x = 1 FROM a.t",
        "MERGE t a USING a.t ON true",
        "MERGE t a USING u ON true WHEN NOT MATCHED THEN INSERT VALUES ((FROM a.t))",
        "MERGE t USING u a ON true WHEN NOT MATCHED BY SOURCE AND EXISTS (FROM a.t) THEN DELETE",
    };
    for (size_t i = 0; i < TB_COUNT(queries); i++)
        check_cases(&(scan_case){queries[i], "a"}, 1);
}

TEST(each_reference_has_its_span_and_its_meaning)
{
    static const struct {
        const char *span;
        tb_googlesql_meaning meaning;
    } expected[] = {
        {"p-1 . `a\\x2et`", TB_GOOGLESQL_TABLE},
        {"o.lines", TB_GOOGLESQL_ARRAY},
        {"s.2024_x", TB_GOOGLESQL_TABLE_OR_COLUMN},
        {"`b.t`", TB_GOOGLESQL_TABLE},
        {"c.m", TB_GOOGLESQL_ROUTINE},
        {"d.t", TB_GOOGLESQL_TABLE},
    };
    tb_str sql = TB_STR("FROM p-1 . `a\\x2et` o, o.lines, s.2024_x, `b.t`, ML.PREDICT(MODEL c.m, TABLE d.t)");
    tb_googlesql_findings findings;
    assert_true(tb_googlesql_scan(&test_arena, sql, &findings, &(tb_error){.arena = &test_arena}));
    assert_int_equal(findings.references.count, TB_COUNT(expected));
    assert_false(findings.has_dotted_alias);
    for (size_t i = 0; i < TB_COUNT(expected); i++) {
        const tb_googlesql_reference *found = &findings.references.items[i];
        CHECK(tb_str_is(found->span, expected[i].span) && found->meaning == expected[i].meaning, "%s",
              expected[i].span);
    }
}

TEST(what_cannot_be_followed_is_unconfined)
{
    static const char *const scripts[] = {
        "FROM `External_Query`('c', 'q')",
        "FROM f(TABLE EXTERNAL_QUERY('c', 'q'))",
        "BEGIN SELECT 1; EXCEPTION WHEN ERROR THEN EXECUTE IMMEDIATE 'x'; END",
        "FOR r IN (SELECT 1) DO CALL p(); END FOR",
        "CASE x WHEN 1 THEN UNDROP SCHEMA a; END CASE",
        "REPEAT CREATE EXTERNAL SCHEMA a; UNTIL true END REPEAT",
        "LOOP ALTER DATASET a SET OPTIONS (); END LOOP",
        "REVOKE `r` ON SCHEMA a FROM 'u'",
        "CREATE AGGREGATE FUNCTION a.f(x INT64) AS (SUM(x))",
        "CREATE TEMP PROCEDURE p() BEGIN END",
        "SET @@Dataset_Project_Id = 'p'",
        "SET (x, @@ `dataset\\x5fid`) = (1, 'a')",
        "ALTER PROJECT p SET OPTIONS ()",
        "DESCRIBE a.t",
        "WITH c AS (SELECT 1) INSERT INTO a.t SELECT * FROM c",
        "WITH c AS (SELECT 1), d AS (SELECT 2) DELETE a.t WHERE true",
        "WITH c AS (SELECT 1) UPDATE a.t SET x = 1",
        "WITH c AS (SELECT 1) MERGE a.t USING c ON true",
        "END DROP TABLE a.t",
    };
    for (size_t i = 0; i < TB_COUNT(scripts); i++)
        check_cases(&(scan_case){scripts[i], "unconfined"}, 1);
}

TEST(only_temporary_writes_stay_in_the_session)
{
    static const struct {
        const char *sql;
        bool lasting;
    } cases[] = {
        {"DECLARE x INT64; SET x = 1; ASSERT x = 1; BEGIN; COMMIT TRANSACTION; RAISE USING MESSAGE = 'm'", false},
        {"CREATE OR REPLACE TEMPORARY TABLE t AS FROM a.t; CREATE TEMP FUNCTION f() AS (1)", false},
        {"MERGE _SESSION.t USING a.t ON true WHEN MATCHED THEN DELETE; TRUNCATE TABLE t", false},
        {"ALTER TABLE t RENAME TO u; DROP TABLE IF EXISTS `_SESSION.u`", false},
        {"SELECT 1; FROM EXTERNAL_QUERY('c', 'q')", false},
        {"CREATE TABLE t (x INT64)", true},
        {"CREATE TEMP TABLE a.t (x INT64)", true},
        {"ALTER TABLE t RENAME TO a.u", true},
        {"DROP VIEW v", true},
        {"IF x THEN SELECT 1; ELSE DELETE `a\\x2et` WHERE true; END IF", true},
        {"INSERT p._SESSION.t VALUES (1)", true},
        {"FROM t |> INSERT INTO a.t", true},
        {"FROM t |> EXPORT DATA OPTIONS (uri = 'u')", true},
        {"LOAD DATA INTO TEMP TABLE t FROM FILES ()", true},
        {"GRANT `r` ON TABLE t TO 'u'", true},
        {"SET @@dataset_id = 'a'", true},
        {"CALL p()", true},
        {"WITH c AS (SELECT 1) INSERT INTO a.t FROM c", true},
        {"INSERT _session.t VALUES (1)", true},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        tb_googlesql_findings findings;
        tb_error err = {.arena = &test_arena};
        CHECK(tb_googlesql_scan(&test_arena, tb_str_of(cases[i].sql), &findings, &err), "%s: %s", cases[i].sql,
              err.message.data);
        CHECK((findings.lasting != NULL) == cases[i].lasting, "%s is misjudged", cases[i].sql);
    }
}

static tb_str nested(size_t depth)
{
    tb_buf sql = test_buf();
    for (size_t i = 0; i < depth; i++)
        tb_buf_add_text(&sql, "FROM (");
    tb_buf_add_text(&sql, "FROM a.t");
    for (size_t i = 0; i < depth; i++)
        tb_buf_add_char(&sql, ')');
    return tb_buf_str(&sql);
}

TEST(depth_and_size_are_bounded)
{
    assert_string_equal(datasets_of(nested(TB_MAX_DEPTH)), "a");
    assert_string_equal(datasets_of(nested(TB_MAX_DEPTH + 1)), "unreadable");
    char *blank = memset(tb_alloc_raw(&test_arena, TB_GOOGLESQL_MAX_BYTES + 1), ' ', TB_GOOGLESQL_MAX_BYTES + 1);
    assert_string_equal(datasets_of((tb_str){blank, TB_GOOGLESQL_MAX_BYTES}), "");
    assert_string_equal(datasets_of((tb_str){blank, TB_GOOGLESQL_MAX_BYTES + 1}), "unreadable");
}

/* No piece quotes, comments or defines the alias "hidden", so nothing that comes before can hide that table. */
TEST(no_words_before_a_join_hide_its_table)
{
    const char *const *pieces =
        TB_WORDS("SELECT ", "FROM ", "JOIN ", "ON ", "USING ", "WHERE ", "AS ", "WITH ", "UNION ", "ORDER ", "|> ",
                 "x ", "x ", "x.y ", ", ", "; ", "(x) ", "(FROM x) ", "1 ", "* ", "TABLE ", "UNNEST ", "PIVOT ",
                 "QUALIFY ", "INSERT ", "UPDATE ", "DELETE ", "MERGE ", "CREATE ", "DROP ", "GRANT ", "SET ", "IF ",
                 "THEN ", "CASE ", "WHEN ", "END ", "BEGIN ", "WHILE ", "DO ", "CALL ", "LIKE ", "NOT ", "DISTINCT ");
    size_t seen = 0;
    for (int round = 0; round < 50000; round++) {
        tb_str sql =
            tb_format(&test_arena, "%s JOIN hidden.t %s", random_text(pieces, 7).data, random_text(pieces, 2).data);
        const char *found = datasets_of(sql);
        CHECK(strstr(found, "hidden") || tb_str_starts(tb_str_of(found), "un"), "the table of %s is missed", sql.data);
        seen += strstr(found, "hidden") != NULL;
        tb_arena_release(&test_arena);
    }
    assert_in_range(seen, 1000, 50000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(a_path_is_found_however_it_is_spelt),
        RUN(tables_are_found_in_every_place),
        RUN(columns_are_not_taken_for_tables),
        RUN(an_alias_hides_a_dataset_only_where_it_is_in_sight),
        RUN(each_reference_has_its_span_and_its_meaning),
        RUN(what_cannot_be_followed_is_unconfined),
        RUN(only_temporary_writes_stay_in_the_session),
        RUN(depth_and_size_are_bounded),
        RUN(no_words_before_a_join_hide_its_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
