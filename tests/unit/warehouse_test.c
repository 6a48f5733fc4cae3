#include "support.h"

#include "engine/binder.h"
#include "sql/statement.h"
#include "sql/warehouse.h"

#define CLICKHOUSE (1U << TB_FAMILY_CLICKHOUSE)
#define SNOWFLAKE (1U << TB_FAMILY_SNOWFLAKE)
#define TRINO (1U << TB_FAMILY_TRINO)
#define TSQL (1U << TB_FAMILY_TSQL)
#define ALL (CLICKHOUSE | SNOWFLAKE | TRINO | TSQL)

static tb_statement read_as(tb_sql_family family, tb_str sql)
{
    tb_sql_grammar *grammar = TB_NEW(&test_arena, tb_sql_grammar);
    *grammar = tb_warehouse_grammar(family, tb_warehouse_stored_name(&test_arena, family, TB_STR("home")));
    return tb_statement_read(&test_arena, grammar, sql);
}

/* "refused", or else the kind unless it is a read, the tables, ?a CTE in doubt, and functions(), in lower case. */
static const char *summary_of(const tb_statement *statement)
{
    static const char *const kinds[] = {"", "write ", "definition "};
    if (statement->obstacle || statement->kind >= TB_STATEMENT_CALL)
        return "refused";
    tb_buf text = test_buf();
    tb_buf_printf(&text, "%s%s", kinds[statement->kind], statement->reaches_others ? "others " : "");
    TB_EACH (table, statement->tables)
        tb_buf_printf(&text, "%s ", tb_sql_name_text(&test_arena, table->name).data);
    TB_EACH (table, statement->unsure_ctes)
        tb_buf_printf(&text, "?%s ", tb_sql_name_text(&test_arena, table->name).data);
    TB_EACH (function, statement->functions)
        tb_buf_printf(&text, "%s() ", tb_sql_name_text(&test_arena, function->name).data);
    return tb_str_lower(&test_arena, tb_str_trim(tb_buf_str(&text))).data;
}

static const struct {
    unsigned families;
    const char *sql, *summary;
} cases[] = {
    /* Tables */
    {ALL, "SELECT a, b FROM t, s.u AS x JOIN v ON x.a = v.a, w WHERE a IN (1, 2) GROUP BY a, b ORDER BY a, b",
     "t s.u v w"},
    {ALL, "SELECT (SELECT max(a) FROM t), 'FROM x' FROM (SELECT a, b FROM u) AS q(a, b) -- FROM y", "t u"},
    {ALL, "SELECT extract(year FROM d), substring(s FROM 1 FOR 2), trim(BOTH 'x' FROM (SELECT s FROM u)) FROM t",
     "u t"},
    {ALL, "SELECT 1 FROM t WHERE (a IS NOT DISTINCT FROM b) UNION ALL SELECT 2 FROM u", "t u"},
    {ALL, "SELECT 1 FROM t AS window, u AS limit, v limit, w", "t u v w"},
    {ALL, "SELECT sum(a) OVER w FROM t WINDOW w AS (ORDER BY a), x AS (ORDER BY b)", "t"},
    {ALL & ~CLICKHOUSE, "SELECT 1 FROM home.s.t, other.s.t, (u JOIN v ON 1 = 1)", "s.t other.s.t u v"},
    {ALL & ~TSQL, "SELECT t.from, 1 FROM t JOIN u ON t.a = array[1, 2], v", "t u v"},
    {ALL & ~TSQL, "SELECT 1 FROM settings s JOIN \"union\" ON 1 = 1, s.array", "settings union s.array"},
    {ALL & ~TSQL, "SELECT 1 FROM union select, t", "refused"},
    {ALL, "SELECT 1 FROM a.b.c.d", "refused"},
    {ALL & ~CLICKHOUSE, "SELECT 1 FROM \"other.s\".t", "refused"},
    {ALL, "SELECT 1 FROM home..t", "refused"},
    {ALL, "SELECT 1 FROM 't'", "refused"},
    {ALL, "SELECT 1FROM t", "refused"},
    {ALL, "SELECT 1\u00a0FROM t", "refused"},
    {ALL & ~TRINO, "SELECT 1 --\rFROM t", "refused"},
    {ALL & ~TRINO, "SELECT größe, 名前 FROM t", "t"},
    {ALL & ~TRINO, "SELECT 1 /* /* */ FROM t -- */", "refused"},

    /* CTEs */
    {ALL, "WITH t AS (SELECT a FROM t), u (a) AS (SELECT 1) SELECT a, b FROM t, u", "t"},
    {ALL, "SELECT 1 FROM (WITH t AS (SELECT 1) SELECT * FROM t) q, t", "t"},
    {ALL, "WITH u AS (SELECT * FROM t), t AS (SELECT 1) SELECT * FROM u", "t"},
    {ALL, "WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT * FROM n", "?n"},
    {ALL, "WITH RECURSIVE n AS (SELECT 1 FROM n UNION ALL SELECT 1) SELECT * FROM n", "n"},
    {CLICKHOUSE, "WITH 1 AS a, t AS (SELECT 1) SELECT * FROM t UNION ALL SELECT * FROM t", "?t"},

    /* Kinds */
    {ALL, "INSERT INTO t (a, b) SELECT a, b FROM u", "write t u"},
    {ALL, "UPDATE t SET a = (SELECT 1 FROM u), b = 2 WHERE c = 3", "write t u"},
    {ALL, "DELETE FROM t WHERE EXISTS (SELECT 1 FROM u)", "write t u"},
    {ALL & ~CLICKHOUSE,
     "MERGE INTO t USING u ON t.a = u.a WHEN MATCHED THEN UPDATE SET a = 1, b = 2 WHEN NOT MATCHED THEN INSERT (a) "
     "VALUES (1)",
     "write t u"},
    {ALL, "DROP TABLE IF EXISTS t", "definition t"},
    {ALL, "CREATE TABLE t AS SELECT a FROM u", "definition others t u"},
    {ALL, "CREATE FUNCTION f", "refused"},
    {ALL, "SELECT 1; DELETE FROM t", "refused"},
    {ALL, "SELECT a INTO u FROM t", "refused"},
    {ALL, "WITH c AS (SELECT 1) GRANT x TO y", "refused"},
    {ALL & ~TSQL, "EXPLAIN ANALYZE INSERT INTO t VALUES (1)", "write t"},
    {ALL & ~TSQL, "DESCRIBE s.t", "s.t"},
    {ALL & ~TSQL, "SHOW CREATE TABLE t", "t"},
    {ALL & ~TSQL, "SHOW TABLES FROM s", "others"},

    {TSQL, "SELECT TOP (5) [a]]b], c.x.value('.', 'int') FROM [t] c WITH (NOLOCK) CROSS APPLY c.x.nodes('/') n(x)",
     "t"},
    {TSQL,
     "SELECT a FROM t INNER MERGE JOIN u ON 1 = 1 ORDER BY a OFFSET 1 ROWS FETCH NEXT 2 ROWS ONLY OPTION (HASH JOIN)",
     "t u"},
    {TSQL, "SELECT a FROM t FOR SYSTEM_TIME FROM '1' TO '2', STRING_SPLIT(a, ',') FOR JSON PATH, ROOT('r')", "t"},
    {TSQL, "SELECT dbo.f(1), NEXT VALUE FOR s FROM g(1), OPENROWSET(1)", "dbo.f() nextval() g() openrowset()"},
    {TSQL, "SELECT dbo.ToString(1), home.DBO.value(1), place.ToString() FROM t", "t dbo.tostring() dbo.value()"},
    {TSQL, "SELECT a FROM t WITH (XLOCK)", "write t"},
    {TSQL, "SELECT a FROM t OPTION (RECOMPILE, TABLE HINT(t, XLOCK))", "write t"},
    {TSQL, "WITH t AS (SELECT 1 a) SELECT 1 abs ((SELECT a FROM t))", "?t"},
    {TSQL, "WITH t AS (SELECT 1 a) SELECT a FROM t SELECT a FROM t", "refused"},
    {TSQL, "WITH t AS (SELECT 1 a) (SELECT 1) SELECT a FROM t", "refused"},
    {TSQL, "WITH t AS (SELECT 1 a) SELECT a FROM t minus SELECT a FROM t", "refused"},
    {TSQL, "SELECT 1, .f(1)", "refused"},
    {TSQL, "SELECT 1 DELETE t", "refused"},
    {TSQL, "SELECT 1eEXEC('x')", "refused"},
    {TSQL, "SELECT $1.EXEC('x')", "refused"},
    {TSQL, "SELECT 1 a DISABLE TRIGGER ALL ON t", "refused"},
    {TSQL, "SELECT 1 a WAITFOR DELAY '1:00'", "refused"},
    {TSQL, "UPDATE t SET a = 1 UPDATE u SET a = 2", "refused"},
    {TSQL, "SELECT a FROM.dbo.t", "refused"},
    {TSQL, "SELECT a FROM t#other", "refused"},
    {TSQL, "SELECT {fn now()}", "refused"},

    {SNOWFLAKE, "SELECT v:from::number(3), nth_value(a, 2) FROM LAST OVER () FROM t, LATERAL FLATTEN(input => v) f",
     "t"},
    {SNOWFLAKE, "SELECT $1, $$FROM x$$, 'a\\' FROM y' FROM VALUES (1), (2) AS v, t // FROM z", "t"},
    {SNOWFLAKE, "SELECT f(1), \"sum\"(1), SYSTEM$ABORT_SESSION(1), s.nextval",
     "f() sum() system$abort_session() nextval()"},
    {SNOWFLAKE, "SELECT * FROM IDENTIFIER('t'), TABLE(RESULT_SCAN(-1))", "identifier() result_scan()"},
    {SNOWFLAKE, "SELECT * FROM t AT(OFFSET => (SELECT 1 FROM u)) PIVOT (sum(a) FOR b IN (SELECT b FROM v))", "t u v"},
    {SNOWFLAKE, "SELECT a FROM t MINUS SELECT a FROM u UNION ALL BY NAME SELECT a FROM (SELECT 1) q(a)", "t u"},
    {SNOWFLAKE, "SELECT 1 AS join WHERE f(1)", "where f()"},
    {SNOWFLAKE, "SELECT * FROM TABLE('t')", "refused"},
    {SNOWFLAKE, "SELECT * FROM @stage", "refused"},
    {SNOWFLAKE, "SELECT 1 ->> DELETE FROM t", "refused"},
    {SNOWFLAKE, "WITH p AS PROCEDURE () RETURNS INT AS 'x' CALL p()", "refused"},

    {TRINO, "SELECT * FROM (VALUES 1, 2) v(a), UNNEST(b) WITH ORDINALITY AS u(x, n), LATERAL (TABLE t)", "t"},
    {TRINO, "SELECT * FROM lateral t", "lateral"},
    {TRINO, "SELECT * FROM TABLE(pg.system.query(query => 'SELECT 1'))", "pg.system.query()"},
    {TRINO, "SELECT * FROM TABLE(exclude_columns(input => TABLE(t)))", "refused"},
    {TRINO, "WITH FUNCTION f() RETURNS int RETURN 1 SELECT f()", "refused"},

    {CLICKHOUSE, "SELECT x FROM t FINAL LEFT ARRAY JOIN a AS x, b JOIN numbers(3) n USING (x) LIMIT 1 BY x, b", "t"},
    {CLICKHOUSE, "SELECT dictGet('d', 'a', 1), arrayMap(file, ['x']), * APPLY joinGet FROM url('x')",
     "dictget() file() joinget() url()"},
    {CLICKHOUSE, "WITH [1, 2] AS ids, c AS (SELECT 1) SELECT 1 IN ids, 1 IN c, 1 IN (SELECT a, b FROM t)", "t ?ids ?c"},
    {CLICKHOUSE, "SELECT arrayMap((+file), a), arrayMap(ALL file AS f, a), arrayMap()(file, a), arraySum(dictated)",
     "file() file() file()"},
    {CLICKHOUSE, "SELECT 1 AS from WHERE file('x')", "where file()"},
    {CLICKHOUSE, "SELECT d, n FROM t ORDER BY d WITH FILL FROM today() - 7 TO today(), n WITH FILL FROM 1", "t"},
    {CLICKHOUSE, "SELECT studentTTest(a, b), regr_slope(a, b), bool_or(a), STD(a), YYYYMMDDToDate(a) FROM t", "t"},
    {CLICKHOUSE, "SELECT with fill FROM t, u", "t u"},
    {CLICKHOUSE, "SELECT `in`(1, t)", "in()"},
    {CLICKHOUSE, "SELECT 1 FROM u JOIN v ON window AND as (1), t", "u v t"},
    {CLICKHOUSE, "SELECT 1 IN +t", "refused"},
    {CLICKHOUSE, "SELECT in(1, (+t))", "refused"},
    {CLICKHOUSE, "SELECT in()(1, t)", "refused"},
    {CLICKHOUSE, "SELECT from IN t", "refused"},
    {CLICKHOUSE, "SELECT 1 AS from SETTINGS additional_table_filters = 'x'", "refused"},
    {CLICKHOUSE, "SELECT 1 FROM minus select, t", "refused"},
    {CLICKHOUSE, "SELECT 1 FROM u JOIN v ON array JOIN t AS join ON 1", "refused"},
    {CLICKHOUSE, "SELECT 1 FROM u JOIN v ON array JOIN t AS join FINAL ON 1", "refused"},
    {CLICKHOUSE, "SELECT 1 FROM u JOIN v ON v.* EXCEPT select = 1, t", "refused"},
    {CLICKHOUSE, "SELECT * EXCEPT a FROM u WHERE a * 2 = 4 EXCEPT SELECT a, b FROM t", "u t"},
    {CLICKHOUSE, "SELECT (FROM u AS select, t)", "refused"},
    {CLICKHOUSE, "WITH t AS (SELECT 1) SELECT 1 |> CROSS JOIN t", "refused"},
    {CLICKHOUSE, "SELECT $1a$'$1a$ FROM t --'", "refused"},
    {CLICKHOUSE, "SELECT 1 IN t", "refused"},
    {CLICKHOUSE, "SELECT 1 GLOBAL NOT IN ((s.t))", "refused"},
    {CLICKHOUSE, "SELECT 1 IN (t AS x)", "refused"},
    {CLICKHOUSE, "SELECT in(1, t)", "refused"},
    {CLICKHOUSE, "WITH 1 AS as SELECT as IN t", "refused"},
    {CLICKHOUSE, "WITH c AS (SELECT 1) SELECT t AS c, 1 IN c", "refused"},
    {CLICKHOUSE, "WITH 1 AS is SELECT is distinct FROM t", "refused"},
    {CLICKHOUSE, "WITH 1 AS from SELECT from FROM s.t", "refused"},
    {CLICKHOUSE, "SELECT 1 FROM u JOIN v ON 1 = array JOIN t ON 1", "refused"},
    {CLICKHOUSE, "SELECT 1 FROM u JOIN v ON select = 1, t", "refused"},
    {CLICKHOUSE, "SELECT 1 FROM u SETTINGS additional_table_filters = 'x'", "refused"},
    {CLICKHOUSE, "SELECT 1 PARALLEL WITH DROP TABLE t", "refused"},
    {CLICKHOUSE, "WITH 1 AS a INSERT INTO t SELECT a", "refused"},
    {CLICKHOUSE, "SELECT 1 FROM {t:Identifier}", "refused"},
};

TEST(statements_are_read_as_their_engines_read_them)
{
    size_t wrong = 0;
    for (size_t i = 0; i < TB_COUNT(cases); i++)
        for (tb_sql_family family = TB_FAMILY_CLICKHOUSE; family <= TB_FAMILY_TSQL; family++) {
            tb_statement statement = read_as(family, tb_str_of(cases[i].sql));
            const char *summary = summary_of(&statement);
            if ((cases[i].families >> family & 1) && strcmp(summary, cases[i].summary) != 0) {
                print_error("%s\n  is \"%s\" in family %d\n", cases[i].sql, summary, family);
                wrong++;
            }
        }
    assert_int_equal(wrong, 0);
}

TEST(a_plan_is_noticed_as_a_subquery)
{
    assert_true(read_as(TB_FAMILY_CLICKHOUSE, TB_STR("SELECT (EXPLAIN SYNTAX SELECT a FROM t)")).explains);
    assert_false(read_as(TB_FAMILY_CLICKHOUSE, TB_STR("SELECT count(explain) FROM t")).explains);
}

/* Whatever stands before it, `FROM secret` after a complete select list is seen, or the statement is refused. */
TEST(no_clause_hides_a_later_table)
{
    static const char *const pieces[] = {
        " a",      " AS",    " ,",        " (",     " )",     " [",     " ]",        " SELECT", " FROM t", " JOIN u",
        " ON",     " IN",    " WITH",     " array", " limit", " UNION", " VALUES",   " 1",      " 'x'",    " WHERE",
        " window", " TABLE", " GROUP BY", " .",     " USING", " is",    " distinct", " /**/",   " option", NULL};
    size_t seen = 0;
    for (int round = 0; round < 20000; round++) {
        tb_str sql = tb_format(&test_arena, "SELECT 1%s UNION SELECT 2 FROM secret", random_text(pieces, 8).data);
        tb_statement statement = read_as((tb_sql_family)(TB_FAMILY_CLICKHOUSE + random_below(4)), sql);
        const char *summary = summary_of(&statement);
        CHECK(strstr(summary, "secret") || strstr(summary, "refused"), "%s is \"%s\"", sql.data, summary);
        TB_EACH (table, statement.tables)
            CHECK(table->span.data >= sql.data && table->span.data + table->span.len <= sql.data + sql.len, "%s",
                  sql.data);
        seen += strstr(summary, "secret") != NULL;
        tb_arena_release(&test_arena);
    }
    assert_in_range(seen, 2000, 20000);
}

TEST(an_entry_is_spelt_as_in_a_statement)
{
    static const struct {
        tb_sql_family family;
        const char *text, *name;
    } entries[] = {
        {TB_FAMILY_SNOWFLAKE, "home.sales.\"Orders\"", "SALES.Orders"},
        {TB_FAMILY_TRINO, "Other.\"Sales\".*", "other.sales.*"},
        {TB_FAMILY_TSQL, "[my schema].[a]]b]", "my schema.a]b"},
        {TB_FAMILY_CLICKHOUSE, "a.b.c", NULL},
        {TB_FAMILY_TRINO, "a.*.c", NULL},
        {TB_FAMILY_TRINO, "a b", NULL},
    };
    for (size_t i = 0; i < TB_COUNT(entries); i++) {
        tb_sql_family family = entries[i].family;
        tb_sql_grammar grammar =
            tb_warehouse_grammar(family, tb_warehouse_stored_name(&test_arena, family, TB_STR("home")));
        tb_sql_name name;
        bool ok = tb_warehouse_read_entry(&test_arena, &grammar, tb_str_of(entries[i].text), &name);
        CHECK(ok == (entries[i].name != NULL), "%s", entries[i].text);
        if (ok)
            assert_string_equal(tb_sql_name_text(&test_arena, name).data, entries[i].name);
    }
}

static void write_integer(void *context, tb_buf *out, const tb_value *value, tb_str written)
{
    (void)context;
    (void)written;
    tb_buf_printf(out, "<%d>", value->type == TB_INT ? (int)value->integer : -1);
}

TEST(placeholders_take_their_values)
{
    tb_sql_dialect dialect = tb_tsql_dialect;
    dialect.colon_numbers = true;
    const tb_binder binder = {.dialect = &dialect, .has_at_names = true, .empty_list = "none", .write = write_integer};
    static const char *const texts[][2] = {
        {"? '?' ?1 /* ? */ IN (?) IN (?3) f(?2)", "<7> '?' <7> /* ? */ IN (<1>, <2>) IN (none) f(<-1>)"},
        {"@A @p1 @other @@a = :1 {'k':1, 'l' :1.5}", "<7> <7> @other @@a = <7> {'k':1, 'l' :1.5}"},
    };
    tb_param params[] = {{.name = "a"}, {.name = "list"}, {.name = "empty"}};
    tb_value values[] = {tb_int(7), tb_array(), tb_array()};
    tb_array_add(&test_arena, &values[1], tb_int(1));
    tb_array_add(&test_arena, &values[1], tb_int(2));
    tb_query query = {.params = {params, 3, 3}, .values = values};
    tb_error err = {.arena = &test_arena};
    tb_str text;
    for (size_t i = 0; i < TB_COUNT(texts); i++) {
        query.sql = tb_str_of(texts[i][0]);
        assert_true(tb_bind(&test_arena, &binder, NULL, &query, &text, &err));
        assert_string_equal(text.data, texts[i][1]);
        assert_int_equal(tb_check_placeholders(&binder, &query, &err), i == 0);
    }
    static const struct {
        const char *sql;
        bool binds;
    } members[] = {
        {"a NOT IN (?2, 0)", false},
        {"a NOT IN (0, f(1), ?2)", false},
        {"a NOT IN ((?2))", false},
        {"a NOT IN (?1, 0, f(?2, 1)) AND g(1, ?2)", true},
        {"a NOT IN (SELECT f(b) FROM t ORDER BY b, ?2)", true},
    };
    for (size_t i = 0; i < TB_COUNT(members); i++) {
        query.sql = tb_str_of(members[i].sql);
        CHECK(tb_bind(&test_arena, &binder, NULL, &query, &text, &err) == members[i].binds, "%s", members[i].sql);
    }
    query.sql = TB_STR("?4");
    assert_false(tb_bind(&test_arena, &binder, NULL, &query, &text, &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(statements_are_read_as_their_engines_read_them),
        RUN(a_plan_is_noticed_as_a_subquery),
        RUN(no_clause_hides_a_later_table),
        RUN(an_entry_is_spelt_as_in_a_statement),
        RUN(placeholders_take_their_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
