/* The parsers of the neo4j driver: PackStream, chunks, URIs, Cypher's words and plans, and ArcadeDB's answers. */
#include "base/json.h"
#include "drivers/neo4j/arcade_answer.h"
#include "drivers/neo4j/packstream.h"
#include "drivers/neo4j/reads.h"
#include "drivers/neo4j/uri.h"
#include "drivers/neo4j/wire.h"
#include "random_value.h"

#define ERR (&(tb_error){.arena = &test_arena})

static tb_input input;

static bool read_reply(tb_str bytes, tb_bolt_reply *reply)
{
    input.unread = bytes;
    return tb_bolt_read(&(tb_bolt_reader){.input = &input, .limit = 1 << 20}, &test_arena, reply, ERR);
}

TEST(a_value_comes_back_from_its_chunks_and_no_part_of_them_passes)
{
    for (int round = 0; round < 1000; round++) {
        tb_bolt_request record = {TB_BOLT_RECORD, 1, {tb_array()}};
        tb_array_add(&test_arena, record.fields, random_value(3));
        if (round % 100 == 0) /* longer than a chunk */
            tb_array_add(&test_arena, record.fields, tb_string(random_bytes(140000)));
        tb_buf bytes = test_buf();
        tb_buf_add(&bytes, TB_STR("\0\0")); /* a sign of life */
        tb_bolt_reply reply;
        CHECK(tb_bolt_write(&bytes, &record, ERR) && read_reply(tb_buf_str(&bytes), &reply), "round %d", round);
        CHECK(tb_value_equal(&reply.body, record.fields) && !input.unread.len, "round %d", round);
        CHECK(!read_reply((tb_str){bytes.data, random_below(bytes.len)}, &reply), "a part of round %d", round);
        tb_arena_release(&test_arena);
    }
}

#define BYTES(literal) \
    { \
        literal, sizeof(literal) - 1 \
    }
#define NODE(id) "\xb3N" id "\x90\xa0"

TEST(structures_become_json)
{
    static const struct {
        tb_str bytes;
        const char *json; /* NULL: malformed */
    } cases[] = {
        {BYTES("\xcc\x02\0\xff"), "\"AP8=\""},
        {BYTES("\xb1"
               "D\xff"),
         "\"1969-12-31\""},
        {BYTES("\xb3"
               "F\x01\0\xc9\xf1\xf0"),
         "\"1970-01-01T00:00:01-01:00\""},
        {BYTES("\xb3"
               "I\x01\0\xc9\xf1\xf0"),
         "\"1969-12-31T23:00:01-01:00\""},
        {BYTES("\xb3"
               "f\x01\0\x81Z"),
         "\"1970-01-01T00:00:01[Z]\""},
        {BYTES("\xb4"
               "E\0\0\0\xff"),
         "\"PT-0.000000001S\""},
        {BYTES("\xb3P\x92" NODE("\x01") NODE("\x02") "\x91\xb3r\x09\x81T\xa0\x92\xff\x01"),
         "{\"nodes\":[{\"elementId\":\"1\",\"labels\":[],\"properties\":{}},"
         "{\"elementId\":\"2\",\"labels\":[],\"properties\":{}}],\"relationships\":[{\"elementId\":\"9\","
         "\"type\":\"T\",\"properties\":{},\"startElementId\":\"2\",\"endElementId\":\"1\"}]}"},
        {BYTES("\xb3P\x91" NODE("\x01") "\x90\x92\x01\0"), NULL}, /* a step that names no relationship */
        {BYTES("\xb2"
               "d\0\xff"),
         NULL}, /* negative nanoseconds */
        {BYTES("\xb1?\0"), NULL},
        {BYTES("\xa1\x01\x01"), NULL},         /* a key that is no string */
        {BYTES("\xd6\x7f\xff\xff\xff"), NULL}, /* a count that the bytes cannot fill */
        {BYTES("\xc4"), NULL},
        {BYTES("\x01\x01"), NULL},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        tb_value value;
        bool is_read = tb_packstream_read(&test_arena, cases[i].bytes, NULL, &value, ERR);
        tb_str json = is_read ? tb_json_text(&test_arena, &value) : (tb_str){0};
        CHECK(tb_str_is(json, cases[i].json), "case %zu gives %.*s", i, TB_STR_ARG(json));
    }
}

TEST(a_uri_says_where_and_how)
{
    static const char *const cases[][2] = {
        {"bolt://db", "db 7687 plain null"},
        {"BOLT+S://me:p@ss@db:1/", "db 1 checked null"},
        {"neo4j+ssc://[::1]?policy=a%20b", "::1 7687 unchecked {\"address\":\"[::1]:7687\",\"policy\":\"a b\"}"},
        {"bolt+unix:///run/bolt", "/run/bolt 0 plain null"},
        {"http://db", NULL},
        {"bolt://", NULL},
        {"bolt://db:70000", NULL},
        {"bolt://db?policy=a", NULL},
        {"neo4j://db?address=a", NULL},
        {"neo4j://db?policy", NULL},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        tb_bolt_uri uri;
        tb_str found = {0};
        if (tb_bolt_uri_parse(&test_arena, tb_str_of(cases[i][0]), &uri, ERR)) {
            const char *tls = !uri.tls.enabled ? "plain" : uri.tls.skip_certificate_check ? "unchecked" : "checked";
            found = tb_format(&test_arena, "%s %d %s %s", uri.host.name, uri.host.port, tls,
                              tb_json_text(&test_arena, &uri.routing).data);
        }
        CHECK(tb_str_is(found, cases[i][1]), "%s gives %.*s", cases[i][0], TB_STR_ARG(found));
    }
}

static bool reads_by_words(const char *cypher)
{
    return !tb_cypher_judge_words(&test_arena, tb_str_of(cypher)).objection;
}

TEST(words_tell_reads_from_writes)
{
    static const struct {
        const char *cypher;
        bool reads;
    } cases[] = {
        {"MATCH (a:Set)--(b) RETURN a.delete, {merge: $create}", true},
        {"PROFILE CALL apoc.algo.dijkstra(a, b)", true},
        {"CALL (n) { RETURN 1 } RETURN '\\u00e9'", true},
        {"SHOW INDEXES", true},
        {"RETURN 1e3, 1.5E-3, 0xFF, 1_000, $1", true},
        {"MATCH (n) WHERE n.a = 1e3SET n.a = 2", false},
        {"MATCH (n) WHERE n.a = $1DELETE n", false},
        {"MATCH (a)--(b) DELETE a", false},
        {"MATCH (n) WHERE n.a = 1.SET n.a = 2", false},
        {"WITH 1 AS as CREATE ()", false},
        {"MATCH (n) RETURN n // \rDELETE n", false},
        {"RETURN '\\u0027 AS a CREATE () //'", false},
        {"CALL `algo`.x()", false},
        {"CALL refactor.mergeNodes([])", false},
        {"LOAD /**/ CSV FROM 'x' AS l RETURN l", false},
        {"CALL { RETURN 1 } IN TRANSACTIONS RETURN 1", false},
        {"COMMIT", false},
        {"RETURN 'open", false},
        {"RETURN 1 /* open", false},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++)
        CHECK(reads_by_words(cases[i].cypher) == cases[i].reads, "%s", cases[i].cypher);
}

TEST(no_harmless_text_hides_a_write_or_looks_like_one)
{
    static const char *const harmless[] = {
        " 'SET \\' // '", " \"DELETE \\\\\"", " `a``CREATE\\`", " /* ' SET // */", " // \" MERGE /*\n",
        " (a)--(b)",      " n.set ",          " 1.5",           " $delete ",       NULL};
    for (int round = 0; round < 3000; round++) {
        tb_str before = random_text(harmless, 5), after = random_text(harmless, 5);
        const char *read = tb_format(&test_arena, "MATCH%s%s", before.data, after.data).data;
        const char *write = tb_format(&test_arena, "MATCH%s SET n%s", before.data, after.data).data;
        CHECK(reads_by_words(read) && !reads_by_words(write), "%s", write);
    }
}

TEST(a_plan_that_reaches_beyond_the_graph_or_shows_nothing_is_no_read)
{
    static const struct {
        const char *type, *operator, * details;
        bool reads;
    } cases[] = {
        {"r", "ProcedureCall@neo4j", "apoc.path.expand(n) :: ()", true},
        {"r", "ProcedureCall@neo4j", "apoc.export.csv.all($0) :: ()", false},
        {"r", "ProcedureCall@neo4j", "apoc.cypher.run($0) :: ()", false},
        {"r", "Projection@neo4j", "apoc.text.join(a, $0) AS b", true},
        {"r", "Projection@neo4j", "apoc.cypher.runFirstColumnSingle($0, {}) AS b", false},
        {"r", "ProcedureCall@neo4j", "", false},
        {"s", "AdministrationCommand@system", "", false},
        {"r", "Exec@graph", "", false},
        {"r", "", "", false},
        {"", "Projection@neo4j", "", false},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        tb_buf json = test_buf();
        tb_json_writef(&json,
                       "{\"type\":%s,\"plan\":{\"operatorType\":\"ProduceResults\","
                       "\"children\":[{\"operatorType\":%s,\"args\":{\"Details\":%s}}]}}",
                       cases[i].type, cases[i].operator, cases[i].details);
        const tb_value *summary = tb_json_parse(&test_arena, tb_buf_str(&json), ERR);
        CHECK(!tb_cypher_judge_plan(&test_arena, TB_STR("CALL x()"), summary) == cases[i].reads, "case %zu", i);
    }
}

TEST(the_rows_of_an_answer_come_out_however_it_is_split)
{
    for (int round = 0; round < 1000; round++) {
        tb_value rows = tb_array(), other = tb_object();
        for (size_t left = random_below(4); left; left--)
            tb_array_add(&test_arena, &rows, random_value(2));
        tb_object_add(&test_arena, &other, "result", rows);
        tb_buf json = test_buf();
        tb_json_writef(&json, "{\"inner\": %p, \"result\" : %p, \"returned\": 1}", (void *)&other, (void *)&rows);

        tb_result result;
        tb_result_init(&result, &test_arena, (tb_result_options){.wrap = TB_WRAP_JSON, .ceiling = 1 << 20});
        tb_arcade_answer answer = tb_arcade_answer_new(&test_arena, &result, 1 << 20);
        for (tb_str rest = tb_buf_str(&json); rest.len;) {
            size_t len = 1 + random_below(rest.len);
            tb_arcade_answer_feed(&answer, tb_str_slice(rest, 0, len), ERR);
            rest = tb_str_from(rest, len);
        }
        CHECK(answer.flow == TB_MORE && tb_get(tb_arcade_answer_rest(&answer, ERR), "returned"), "%s", json.data);
        CHECK(tb_result_finish(&result, ERR), "%s", json.data);
        assert_string_equal(tb_buf_str(&result.spool.buf).data, tb_json_text(&test_arena, &rows).data);
        tb_arena_release(&test_arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(a_value_comes_back_from_its_chunks_and_no_part_of_them_passes),
        RUN(structures_become_json),
        RUN(a_uri_says_where_and_how),
        RUN(words_tell_reads_from_writes),
        RUN(no_harmless_text_hides_a_write_or_looks_like_one),
        RUN(a_plan_that_reaches_beyond_the_graph_or_shows_nothing_is_no_read),
        RUN(the_rows_of_an_answer_come_out_however_it_is_split),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
