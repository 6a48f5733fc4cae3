/* What the drivers of SQL Server, Snowflake and Trino read from their servers. */
#include "support.h"

#include "base/encoding.h"
#include "drivers/mssql/greeting.h"
#include "drivers/trino/page.h"
#include "engine/cell_values.h"
#include "snowflake_columns.h"

/* Written by pyarrow, with two rows of SNOWFLAKE_COLUMNS. */
static const char arrow_stream[] =
    "/////+gCAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAgAAACAAgAAOAIAAAwCAADkAQAAUAEAAOwAAACUAAAA"
    "BAAAALD9//8AAAENGAAAABwAAAAEAAAAAgAAAEAAAAAQAAAAAQAAAGYAAAAU/v//3P3//wAAAQQQAAAAHAAAAAQAAAAAAAAACwAAAHNpZ25pZmlj"
    "YW5kAED+//8I/v//AAABAhAAAAAcAAAABAAAAAAAAAAIAAAAZXhwb25lbnQAAAAAAP7//wAAAAEQAAAAPP7//wAAAQwUAAAAGAAAAAQAAAABAAAA"
    "EAAAAAEAAABsAAAAnP7//2T+//8AAAECEAAAABgAAAAEAAAAAAAAAAQAAABpdGVtAAAAANb///8IAAAAkP7//wAAARAUAAAAHAAAAAQAAAABAAAA"
    "GAAAAAEAAAB2AAYACAAEAAYAAAACAAAAwP7//wAAAQMQAAAAHAAAAAQAAAAAAAAABAAAAGl0ZW0AAAYACAAGAAYAAAAAAAEA8P7//wAAAQ0YAAAA"
    "HAAAAAQAAAACAAAASAAAABAAAAABAAAAegAAAFT///8c////AAABAhAAAAAcAAAABAAAAAAAAAAIAAAAdGltZXpvbmUAAAAAFP///wAAAAEgAAAA"
    "UP///wAAAQIQAAAAGAAAAAQAAAAAAAAABQAAAGVwb2NoAAAARP///wAAAAFAAAAAgP///wAAAQYQAAAAFAAAAAQAAAAAAAAAAQAAAGIAAADc////"
    "pP///wAAAQUQAAAAGAAAAAQAAAAAAAAAAQAAAHMAAAAEAAQABAAAAMz///8AAAEHEAAAABwAAAAEAAAAAAAAAAEAAABkAAAACAAMAAQACAAIAAAA"
    "JgAAAAIAAAAQABQACAAGAAcADAAAABAAEAAAAAAAAQIQAAAAHAAAAAQAAAAAAAAAAQAAAG4AAAAIAAwACAAHAAgAAAAAAAABCAAAAAAAAAD/////"
    "6AIAABQAAAAAAAAADAAWAAYABQAIAAwADAAAAAADBAAYAAAA4AAAAAAAAAAAAAoAGAAMAAQACAAKAAAAzAEAABAAAAACAAAAAAAAAAAAAAAbAAAA"
    "AAAAAAAAAAABAAAAAAAAAAgAAAAAAAAAAgAAAAAAAAAQAAAAAAAAAAEAAAAAAAAAGAAAAAAAAAAgAAAAAAAAADgAAAAAAAAAAQAAAAAAAABAAAAA"
    "AAAAAAwAAAAAAAAAUAAAAAAAAAACAAAAAAAAAFgAAAAAAAAAAQAAAAAAAABgAAAAAAAAAAEAAAAAAAAAaAAAAAAAAAABAAAAAAAAAHAAAAAAAAAA"
    "AAAAAAAAAABwAAAAAAAAABAAAAAAAAAAgAAAAAAAAAAAAAAAAAAAAIAAAAAAAAAACAAAAAAAAACIAAAAAAAAAAAAAAAAAAAAiAAAAAAAAAAAAAAA"
    "AAAAAIgAAAAAAAAAEAAAAAAAAACYAAAAAAAAAAAAAAAAAAAAmAAAAAAAAAAMAAAAAAAAAKgAAAAAAAAAAQAAAAAAAACwAAAAAAAAAAIAAAAAAAAA"
    "uAAAAAAAAAABAAAAAAAAAMAAAAAAAAAAAAAAAAAAAADAAAAAAAAAAAQAAAAAAAAAyAAAAAAAAAAAAAAAAAAAAMgAAAAAAAAADAAAAAAAAADYAAAA"
    "AAAAAAIAAAAAAAAAAAAAAA4AAAACAAAAAAAAAAEAAAAAAAAAAgAAAAAAAAABAAAAAAAAAAIAAAAAAAAAAQAAAAAAAAACAAAAAAAAAAEAAAAAAAAA"
    "AgAAAAAAAAABAAAAAAAAAAIAAAAAAAAAAAAAAAAAAAACAAAAAAAAAAAAAAAAAAAAAgAAAAAAAAAAAAAAAAAAAAQAAAAAAAAAAAAAAAAAAAACAAAA"
    "AAAAAAAAAAAAAAAAAgAAAAAAAAABAAAAAAAAAAIAAAAAAAAAAQAAAAAAAAACAAAAAAAAAAAAAAAAAAAAAgAAAAAAAAAAAAAAAAAAAAEAAAAAAAAA"
    "+wAAAAAAAAABAAAAAAAAAOzFX2/pIrymm8P1LGT///8AAAAAAAAAAAAAAAAAAAAAAQAAAAAAAAAAAAAAAgAAAAIAAAAAAAAAw6kAAAAAAAABAAAA"
    "AAAAAAEAAAAAAAAAAQAAAAAAAAAk+v///////wAAAAAAAAAA3AUAAAAAAADNzMw9AAAAQAAAAAAAAAAAAAAAAAIAAAACAAAAAAAAAAEAAAAAAAAA"
    "AQAAAAAAAAABAAAAAAAAAP7/AAAAAAAAAAAAAAIAAAACAAAAAAAAAP+FAAAAAAAA/////wAAAAA=";

#define FIRST_ROW \
    "{\"n\":\"-0.05\",\"d\":\"-123456789012345678901234567890.12\",\"s\":\"é\",\"b\":true," \
    "\"z\":\"1970-01-01T00:59:58.5+01:00\",\"v\":[0.1,2],\"l\":[1,null],\"f\":\"-1.23\"}"
#define SECOND_ROW "{\"n\":null,\"d\":null,\"s\":null,\"b\":null,\"z\":null,\"v\":[0,0],\"l\":[],\"f\":null}"

static tb_str with_changed_bytes(tb_str text)
{
    tb_str copy = tb_str_copy(&test_arena, text);
    for (size_t left = 1 + random_below(3); left; left--)
        ((char *)copy.data)[random_below(copy.len)] = (char)(random_below(2) ? random_bits() : random_below(9));
    return copy;
}

TEST(snowflake_rows_are_the_same_in_both_formats_and_however_they_are_split)
{
    tb_str chunks[] = {
        {0},
        TB_STR("[\"-0.05\",\"-123456789012345678901234567890.12\",\"\\u00e9\",\"1\",\"-1.500 1500\",[0.1,2],"
               "[1,null],\"-1.23\"],\n[null,null,null,null,null,[0,0],[],null]")};
    tb_arena kept = {0};
    assert_true(tb_base64_decode(&kept, tb_str_of(arrow_stream), TB_BASE64, &chunks[0]));
    for (size_t i = 0; i < TB_COUNT(chunks); i++) {
        const char *format = i ? "json" : "arrow";
        for (size_t split = 0; split <= chunks[i].len; split += 1 + random_below(8)) {
            tb_str rows = read_snowflake_chunk(&test_arena, format, chunks[i], split);
            CHECK(tb_str_is(rows, "[" FIRST_ROW "," SECOND_ROW "]"), "%.*s", TB_STR_ARG(rows));
        }
        for (int round = 0; round < 2000; round++) {
            tb_str rows = read_snowflake_chunk(&test_arena, format, with_changed_bytes(chunks[i]), 0);
            assert_true(!rows.data || tb_json_is_valid(rows));
            tb_arena_release(&test_arena);
        }
    }
    tb_arena_release(&kept);
}

TEST(a_decimal_keeps_its_digits)
{
    for (int round = 0; round < 1000; round++) {
        long long number = (long long)random_below(2000001) - 1000000;
        int scale = (int)random_below(9);
        double divisor = 1;
        for (int i = 0; i < scale; i++)
            divisor *= 10;
        tb_value cell = tb_decimal_cell(&test_arena, tb_format(&test_arena, "%lld", number), (size_t)scale);
        assert_string_equal(cell.text.data, tb_format(&test_arena, "%.*f", scale, (double)number / divisor).data);
    }
}

static tb_str read_trino_page(tb_str page)
{
    tb_error err = {.arena = &test_arena};
    tb_result *result = TB_NEW(&test_arena, tb_result);
    tb_result_init(result, &test_arena, (tb_result_options){.wrap = TB_WRAP_JSON, .ceiling = 1 << 16});
    tb_trino_answer answer = {.arena = &test_arena, .result = result};
    bool ok = tb_trino_read_page(&answer, page, &err) && tb_result_finish(result, &err);
    tb_result_end_work(result);
    return ok ? tb_buf_str(&result->spool.buf) : (tb_str){0};
}

TEST(a_page_of_trino_gives_rows_or_an_error)
{
    tb_str page =
        TB_STR("{\"id\":\"1\",\"columns\":[{\"name\":\"a\",\"type\":\"timestamp(3) with time zone\"}],\"data\":["
               "[\"2024-01-02 03:04:05.100 -03:30\"],[\"2024-01-02 03:04:00.000 No/Where\"],"
               "[\"+12024-01-02 03:04:05.000 UTC\"]]}");
    assert_string_equal(read_trino_page(page).data,
                        "[{\"a\":\"2024-01-02T03:04:05.1-03:30\"},{\"a\":\"2024-01-02T03:04:00 No/Where\"},"
                        "{\"a\":\"+12024-01-02 03:04:05.000 UTC\"}]");
    for (int round = 0; round < 2000; round++) {
        tb_str rows = read_trino_page(with_changed_bytes(page));
        assert_true(!rows.data || tb_json_is_valid(rows));
        tb_arena_release(&test_arena);
    }
}

TEST(the_messages_of_a_tds_login_read_back)
{
    for (int round = 0; round < 500; round++) {
        tb_tds_encryption offered = (tb_tds_encryption)random_below(4), read;
        assert_true(tb_tds_read_prelogin(tb_tds_prelogin(&test_arena, offered), &read) && read == offered);
        const char *user = random_text(TB_WORDS("a", "é", "😀", "\\"), 20).data;
        tb_tds_login login = {.user = user, .password = "p", .application = "", .server = "s", .database = "d"};
        tb_str message = tb_tds_login_message(&test_arena, &login);
        assert_true(tb_tds_login_is_of(&test_arena, message, user));
        assert_false(tb_tds_login_is_of(&test_arena, message, tb_format(&test_arena, "%sa", user).data));
    }
}

TEST(a_welcome_that_is_cut_short_is_malformed)
{
    tb_str message = TB_STR("\xe3\x0e\0\x14\x09\0\0\x99\x05\x02\0h\0\\\0\0\0");
    tb_tds_welcome welcome;
    assert_true(tb_tds_read_welcome(&test_arena, message, &welcome));
    assert_string_equal(welcome.next_host, "h");
    assert_int_equal(welcome.next_port, 1433);
    for (size_t length = 0; length < message.len; length++)
        assert_false(tb_tds_read_welcome(&test_arena, tb_str_slice(message, 0, length), &welcome));
    for (int round = 0; round < 2000; round++)
        if (tb_tds_read_welcome(&test_arena, with_changed_bytes(message), &welcome))
            assert_true(welcome.is_accepted || welcome.errors.data || tb_is_word(welcome.next_host[0]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(snowflake_rows_are_the_same_in_both_formats_and_however_they_are_split),
        RUN(a_decimal_keeps_its_digits),
        RUN(a_page_of_trino_gives_rows_or_an_error),
        RUN(the_messages_of_a_tds_login_read_back),
        RUN(a_welcome_that_is_cut_short_is_malformed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
