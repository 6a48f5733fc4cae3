#include "sql/statement.h"
#include "support.h"

#define SQLITE (1U << TB_FAMILY_SQLITE)
#define MARIADB (1U << TB_FAMILY_MARIADB)
#define MYSQL (1U << TB_FAMILY_MYSQL)
#define OTHERS (1U << TB_FAMILY_MYSQL_LIKE)
#define SERVERS (MARIADB | MYSQL | OTHERS)
#define ALL (SQLITE | SERVERS)

static tb_statement read_as(tb_sql_family family, tb_str sql)
{
    bool is_sqlite = family == TB_FAMILY_SQLITE;
    tb_sql_grammar grammar = {.family = family,
                              .dialect = is_sqlite ? tb_sqlite_dialect : tb_mysql_dialect(false, true),
                              .folds_case = is_sqlite};
    return tb_statement_read(&test_arena, &grammar, sql);
}

/* The kind, the tables, with "!" after those that may change, and the calls. */
static const char *summary(tb_sql_family family, tb_str sql)
{
    static const char *const kinds[] = {"read", "write", "definition", "call", "other"};
    tb_statement statement = read_as(family, sql);
    if (statement.obstacle || statement.kind == TB_STATEMENT_OTHER)
        return "refused";
    tb_buf text = test_buf();
    tb_buf_printf(&text, "%s%s", statement.only_explains ? "explained " : "", kinds[statement.kind]);
    TB_EACH (table, statement.tables)
        tb_buf_printf(&text, " %s%s", tb_sql_name_text(&test_arena, table->name).data, table->written ? "!" : "");
    TB_EACH (function, statement.functions)
        tb_buf_printf(&text, " %s()", tb_sql_name_text(&test_arena, function->name).data);
    tb_buf_add_text(&text, statement.reaches_others ? " ..." : "");
    return tb_buf_str(&text).data;
}

TEST(statements_are_summed_up)
{
    static const struct {
        unsigned families;
        const char *sql, *summary;
    } cases[] = {
        {ALL, " ; -- nothing", "read"},
        {ALL, "SELECT 'FROM a' /* FROM b */ FROM c, s.d JOIN (e, `f``g`) ON 1, h ORDER BY i, j;", "read c s.d e f`g h"},
        {ALL, "SELECT a IS DISTINCT FROM b, (SELECT 1 FROM c) FROM d", "read c d"},
        {ALL, "SELECT * FROM (WITH a AS (SELECT 1) SELECT * FROM a, s.a) b, a", "read s.a a"},
        {SQLITE, "WITH a AS (SELECT * FROM b), B AS (SELECT 1) SELECT * FROM a", "read"},
        {SERVERS, "WITH a AS (SELECT * FROM b), b AS (SELECT * FROM b) SELECT * FROM a", "read b b"},
        {MARIADB, "WITH RECURSIVE a AS (SELECT * FROM b), b AS (SELECT 1) SELECT * FROM A", "read"},
        {MYSQL, "WITH RECURSIVE a AS (SELECT * FROM b), b AS (SELECT 1) SELECT * FROM A", "read b A"},
        {SQLITE, "SELECT 1 IN a, readfile('f') FROM 'b', json_each(1), pragma_index_list('c')",
         "read a b c readfile()"},
        {SERVERS, "SELECT EXTRACT(DAY FROM d), mine(1), s.abs(1), Load_File('f')", "read mine() s.abs() Load_File()"},
        {MARIADB, "SELECT area(g)", "read"},
        {MYSQL, "SELECT area(g)", "read area()"},
        {SERVERS, "SHOW COLUMNS FROM a IN s", "read s.a"},
        {SERVERS, "SELECT * FROM a FOR UPDATE", "write a"},
        {ALL, "INSERT INTO a (n) SELECT n FROM b", "write a! b"},
        {ALL, "EXPLAIN DELETE FROM a WHERE n IN (SELECT n FROM b)", "explained write a! b"},
        {SERVERS, "EXPLAIN ANALYZE DELETE FROM a", "write a!"},
        {SERVERS, "UPDATE a JOIN b SET n = 1, m = 2", "write a! b!"},
        {SERVERS, "DELETE x FROM a x, b", "write a! b!"},
        {ALL, "CREATE TABLE s.a (n VARCHAR(9) REFERENCES b (n))", "definition s.a! s.b"},
        {SQLITE, "DROP INDEX i", "definition ..."},
        {SERVERS, "DROP DATABASE s", "definition ..."},
        {SERVERS, "CALL p()", "call"},
        {ALL, "SELECT 1; SELECT 2", "refused"},
        {ALL, "SELECT 1)", "refused"},
        {ALL, "SELECT * FROM a.b.c", "refused"},
        {SQLITE, "SELECT 1 /*! FROM a */", "read"},
        {SERVERS, "SELECT 1 /*! FROM a */", "refused"},
        {MARIADB | MYSQL, "SELECT 1--1 FROM a", "read a"},
        {OTHERS, "SELECT 1--1 FROM a", "refused"},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++)
        for (tb_sql_family family = TB_FAMILY_SQLITE; family <= TB_FAMILY_MYSQL_LIKE; family++) {
            const char *found = summary(family, tb_str_of(cases[i].sql));
            CHECK(!(cases[i].families >> family & 1) || strcmp(found, cases[i].summary) == 0, "%s in family %d: %s",
                  cases[i].sql, family, found);
        }
}

static tb_str repeated(const char *head, const char *opening, size_t count, const char *closing)
{
    tb_buf text = test_buf();
    tb_buf_add_text(&text, head);
    for (size_t i = 0; i < 2 * count; i++)
        tb_buf_add_text(&text, i < count ? opening : closing);
    return tb_buf_str(&text);
}

TEST(limits_are_named)
{
    assert_null(read_as(TB_FAMILY_MYSQL, repeated("SELECT ", "(", 200, ")")).obstacle);
    assert_string_equal(read_as(TB_FAMILY_MYSQL, repeated("SELECT ", "(", 201, ")")).obstacle,
                        "nesting deeper than 200 levels");
    assert_null(read_as(TB_FAMILY_SQLITE, repeated("SELECT", ",", TB_MAX_STATEMENT_TOKENS - 1, "")).obstacle);
    assert_string_equal(read_as(TB_FAMILY_SQLITE, repeated("SELECT", ",", TB_MAX_STATEMENT_TOKENS, "")).obstacle,
                        "more than 500000 tokens");
}

/* Whatever surrounds it, a subquery's table is found, or else the statement is refused. */
TEST(no_context_hides_a_subquery)
{
    static const char *const heads[] = {"SELECT ", "UPDATE t ",       "DELETE FROM t ", "INSERT INTO t ",
                                        "VALUES ", "CREATE TABLE t ", "SHOW TABLES "};
    static const char *const pieces[] = {
        "FROM ", "JOIN ",   "ON ",      "WHERE ",         "WITH ",     "RECURSIVE ", "AS ",
        "c ",    "t.",      ", ",       "(1) ",           "IN ",       "FOR ",       "UNION ",
        "SET ",  "VALUES ", "WINDOW ",  "RETURNING ",     "'a' ",      "TABLE ",     "USING ",
        "{ ",    "IS ",     "LATERAL ", "NOT ",           "DISTINCT ", "CYCLE ",     "RESTRICT ",
        "1 ",    "ENGINE ", "SELECT ",  "AS (SELECT 1) ", NULL};
    size_t admitted = 0;
    for (int round = 0; round < 20000; round++) {
        tb_sql_family family = random_below(TB_FAMILY_MYSQL_LIKE + 1);
        const char *head = heads[random_below(TB_COUNT(heads))], *before = random_text(pieces, 5).data;
        tb_str sql = tb_format(&test_arena, "%s%s(SELECT 1 FROM secret) %s", head, before, random_text(pieces, 3).data);
        const char *found = summary(family, sql);
        CHECK(strstr(found, " secret") || strcmp(found, "refused") == 0, "%s in family %d: %s", sql.data, family,
              found);
        admitted += strcmp(found, "refused") != 0;
        tb_arena_release(&test_arena);
    }
    assert_true(admitted > 5000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(statements_are_summed_up),
        RUN(limits_are_named),
        RUN(no_context_hides_a_subquery),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
