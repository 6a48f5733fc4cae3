#include "base/json.h"
#include "drivers/redis/nodes.h"
#include "drivers/redis/resp.h"
#include "support.h"

enum { LIMIT = 4096 };

static bool drip(void *context, tb_str *bytes, tb_error *err)
{
    tb_str *rest = context;
    size_t len = 1 + random_below(5);
    *bytes = tb_str_slice(*rest, 0, TB_MIN(len, rest->len));
    *rest = tb_str_from(*rest, bytes->len);
    return bytes->len || tb_fail(err, TB_ERR_TOOL, "ended");
}

/* JSON, or "-" and the server's error, or "!" and ours. */
static tb_str read_in_pieces(tb_str wire)
{
    tb_error err = {.arena = &test_arena};
    tb_resp_reply reply;
    if (!tb_resp_read(&(tb_resp_input){.fill = drip, .context = &wire}, &test_arena, LIMIT, &reply, &err))
        return tb_format(&test_arena, "!%.*s", TB_STR_ARG(err.message));
    return reply.is_error ? tb_format(&test_arena, "-%.*s", TB_STR_ARG(reply.text)) : reply.text;
}

#define MALFORMED "!the server's reply is malformed"

TEST(replies_become_json)
{
    static const char *const cases[][2] = {
        {"+OK\r\n", "\"OK\""},
        {"-ERR no\r\n", "-ERR no"},
        {"!6\r\nERR no\r\n", "-ERR no"},
        {":+007\r\n", "7"},
        {"(-3492890328409238509324850943850943825024385\r\n", "-3492890328409238509324850943850943825024385"},
        {"$4\r\na\r\nb\r\n", "\"a\\r\\nb\""},
        {"$0\r\n\r\n", "\"\""},
        {"=7\r\ntxt:abc\r\n", "\"abc\""},
        {"*4\r\n$-1\r\n*-1\r\n_\r\n-ERR inner\r\n", "[null,null,null,\"ERR inner\"]"},
        {"~4\r\n,1.50\r\n,-inf\r\n,nan\r\n#t\r\n", "[1.5,\"-Infinity\",\"NaN\",true]"},
        {"%2\r\n+a\r\n:1\r\n*1\r\n+b\r\n%0\r\n", "{\"a\":1,\"[\\\"b\\\"]\":{}}"},
        {"|1\r\n+ttl\r\n:1\r\n:2\r\n", "2"},
        {"+OK\n", MALFORMED},
        {"\r\n", MALFORMED},
        {":\r\n", MALFORMED},
        {":1.0\r\n", MALFORMED},
        {"#x\r\n", MALFORMED},
        {"$-2\r\n", MALFORMED},
        {"$1\r\nab\r\n", MALFORMED},
        {"=3\r\ntxt\r\n", MALFORMED},
        {"HTTP/1.1 400 Bad Request\r\n", MALFORMED},
        {"*9223372036854775807\r\n:1\r\n", "!ended"},
        {"$9223372036854775807\r\n", "!the server's reply exceeds the limit of 4096 bytes (--max-result-bytes)"},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        tb_str got = read_in_pieces(tb_str_of(cases[i][0]));
        CHECK(tb_str_is(got, cases[i][1]), "%s gives %s", cases[i][0], got.data);
    }
}

TEST(nesting_is_bounded)
{
    static const char *const openers[] = {"*1\r\n", "%1\r\n", "|0\r\n"};
    for (size_t i = 0; i < TB_COUNT(openers); i++) {
        tb_buf wire = test_buf();
        for (int level = 0; level <= TB_MAX_DEPTH; level++)
            tb_buf_add_text(&wire, openers[i]);
        CHECK(tb_str_contains(read_in_pieces(tb_buf_str(&wire)), "nested deeper"), "%s", openers[i]);
    }
}

TEST(a_reply_that_is_not_kept_is_read_exactly_to_its_end)
{
    for (size_t useful = 1; useful < 8; useful++) {
        for (int len = 0; len < 12; len++) {
            tb_str wire = tb_format(&test_arena, "*1\r\n$%d\r\n%.*s\r\n:7\r\n", len, len, "abcdefghijkl");
            tb_resp_input input = {.fill = drip, .context = &wire, .useful_bytes = useful};
            tb_error err = {.arena = &test_arena};
            tb_resp_reply reply;
            CHECK(tb_resp_read(&input, &test_arena, LIMIT, &reply, &err), "%d bytes, %zu useful", len, useful);
            assert_int_equal(reply.is_dropped, (size_t)len + strlen("[\"\"]") > useful);
            assert_true(tb_resp_read(&input, &test_arena, LIMIT, &reply, &err));
            assert_string_equal(reply.text.data, "7");
        }
    }
}

TEST(a_command_reads_back_as_its_words)
{
    for (int round = 0; round < 2000; round++) {
        tb_resp_command command = {0};
        tb_value words = tb_array();
        for (size_t left = random_below(5); left; left--) {
            tb_str word = round % 2 ? random_bytes(12) : random_text(TB_WORDS("\r\n", "*1", "$4", "PING", " "), 6);
            TB_PUSH(&test_arena, &command, word);
            tb_array_add(&test_arena, &words, tb_string(word));
        }
        tb_buf wire = test_buf();
        tb_resp_write(&wire, command);
        CHECK(tb_str_equal(read_in_pieces(tb_buf_str(&wire)), tb_json_text(&test_arena, &words)), "round %d", round);
    }
}

TEST(any_bytes_give_json_or_an_error_however_they_are_cut)
{
    const char *const *pieces = TB_WORDS("*2\r\n", "%1\r\n", "|1\r\n", "$2\r\n", "+\"\r\n", ":-0\r\n", "-E\r\n",
                                         ",1e9\r\n", "_\r\n", "ab\r\n", "\r", ":", "\xff");
    int accepted = 0;
    for (int round = 0; round < 20000; round++) {
        tb_str wire = random_text(pieces, 8);
        tb_str got = read_in_pieces(wire);
        bool is_json = tb_json_is_valid(got);
        CHECK(is_json || got.data[0] == '!' || got.data[0] == '-', "%s gives %s", wire.data, got.data);
        CHECK(tb_str_equal(got, read_in_pieces(wire)), "%s", wire.data);
        accepted += is_json;
    }
    CHECK(accepted > 2000, "only %d were replies", accepted);
}

static unsigned slot(const char *key)
{
    return tb_resp_slot(tb_str_of(key));
}

TEST(slots_follow_the_cluster_specification)
{
    assert_int_equal(slot("123456789"), 0x31c3);
    assert_int_equal(slot("{user1000}.following"), slot("user1000"));
    assert_int_equal(slot("foo{{bar}}zap"), slot("{bar"));
    assert_int_equal(slot("foo{bar}{zap}"), slot("bar"));
    assert_int_not_equal(slot("foo{}{bar}"), slot("bar"));
}

TEST(a_slot_map_is_taken_as_far_as_it_makes_sense)
{
    tb_redis_nodes *nodes = tb_redis_nodes_new(&test_arena);
    tb_str ranges =
        TB_STR("[[-5,9,[\"\",1]], [10,99999999999,[\"b\",2]], [0,9,[\"c\",0]], [0,9,[\"/socket\",1]], 7, []]");
    tb_redis_nodes_learn(nodes, tb_json_parse(&test_arena, ranges, &(tb_error){.arena = &test_arena}), "a");
    size_t first = 9, last = 9;
    tb_redis_nodes_owner(nodes, 0, &first);
    tb_redis_nodes_owner(nodes, TB_RESP_SLOTS - 1, &last);
    assert_int_equal(tb_redis_nodes_count(nodes), 2);
    assert_string_equal(tb_redis_nodes_address(nodes, first).host, "a");
    assert_string_equal(tb_redis_nodes_address(nodes, last).host, "b");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(replies_become_json),
        RUN(nesting_is_bounded),
        RUN(a_reply_that_is_not_kept_is_read_exactly_to_its_end),
        RUN(a_command_reads_back_as_its_words),
        RUN(any_bytes_give_json_or_an_error_however_they_are_cut),
        RUN(slots_follow_the_cluster_specification),
        RUN(a_slot_map_is_taken_as_far_as_it_makes_sense),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
