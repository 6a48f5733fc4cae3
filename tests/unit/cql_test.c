/* CQL's types, values and pages. */
#include "base/big_endian.h"
#include "base/iso_time.h"
#include "base/json.h"
#include "drivers/cassandra/bind.h"
#include "drivers/cassandra/numbers.h"
#include "drivers/cassandra/replies.h"
#include "random_value.h"

#define ERR (&(tb_error){.arena = &test_arena})
#define CLASS "org.apache.cassandra.db.marshal."

static tb_input input;

static tb_value random_digits(const char *before_last)
{
    tb_str digits = random_text(TB_WORDS("0", "9", "255", "128"), 20);
    return tb_string(tb_format(&test_arena, "%s1%s%s7", random_below(2) ? "-" : "", digits.data, before_last));
}

static tb_value random_timestamp(void)
{
    tb_buf text = test_buf();
    tb_buf_add_iso_datetime(&text, (int64_t)random_below(9000000000) - 4000000000,
                            (int32_t)random_below(1000) * 1000000);
    tb_buf_add_char(&text, 'Z');
    return tb_string(tb_buf_str(&text));
}

/* A value in the form that it has in a result. */
static tb_value random_cell(const tb_cql_type *type)
{
    tb_value value = type->kind == TB_CQL_MAP || type->kind == TB_CQL_DURATION ? tb_object() : tb_array();
    switch (type->kind) {
    case TB_CQL_BIGINT:
        return tb_int(random_integer());
    case TB_CQL_SMALLINT:
        return tb_int((int16_t)random_bits());
    case TB_CQL_DOUBLE:
        return tb_float((double)random_integer() / 1024);
    case TB_CQL_VARCHAR:
        return tb_string(random_awkward_text());
    case TB_CQL_VARINT:
        return tb_text_value(TB_NUMBER, random_digits("").text);
    case TB_CQL_DECIMAL:
        return random_digits(".00");
    case TB_CQL_TIMESTAMP:
        return random_timestamp();
    case TB_CQL_DURATION:
        tb_object_add(&test_arena, &value, "Months", tb_int((int32_t)random_integer()));
        tb_object_add(&test_arena, &value, "Days", tb_int((int32_t)random_integer()));
        tb_object_add(&test_arena, &value, "Nanoseconds", tb_int(random_integer()));
        return value;
    case TB_CQL_MAP:
        for (size_t left = random_below(3); left; left--)
            tb_object_add(&test_arena, &value, tb_format(&test_arena, "%zu", left).data,
                          random_cell(&type->parts.items[1]));
        return value;
    default:
        for (size_t left = type->kind == TB_CQL_VECTOR ? type->dimensions : random_below(3); left; left--)
            tb_array_add(&test_arena, &value, random_cell(type->parts.items));
        return value;
    }
}

/* Writes a type as a Java class, and gives it. */
static tb_cql_type random_type(tb_buf *name, int depth)
{
    static const struct {
        tb_cql_kind kind;
        const char *opening, *closing;
    } forms[] = {
        {TB_CQL_LIST, "ListType(", ")"},         {TB_CQL_MAP, "MapType(" CLASS "Int32Type,", ")"},
        {TB_CQL_VECTOR, "VectorType(", " , 2)"}, {TB_CQL_BIGINT, "LongType", NULL},
        {TB_CQL_SMALLINT, "ShortType", NULL},    {TB_CQL_DOUBLE, "DoubleType", NULL},
        {TB_CQL_VARCHAR, "UTF8Type", NULL},      {TB_CQL_VARINT, "IntegerType", NULL},
        {TB_CQL_DECIMAL, "DecimalType", NULL},   {TB_CQL_TIMESTAMP, "TimestampType", NULL},
        {TB_CQL_DURATION, "DurationType", NULL},
    };
    enum { COLLECTIONS = 3 };
    size_t at = depth ? random_below(COLLECTIONS) : COLLECTIONS + random_below(TB_COUNT(forms) - COLLECTIONS);
    tb_cql_type type = {.kind = forms[at].kind, .dimensions = 2};
    tb_buf_printf(name, CLASS "%s", forms[at].opening);
    if (type.kind == TB_CQL_MAP)
        TB_PUSH(&test_arena, &type.parts, (tb_cql_type){.kind = TB_CQL_INT32});
    if (depth) {
        tb_cql_type part = random_type(name, depth - 1);
        TB_PUSH(&test_arena, &type.parts, part);
        tb_buf_add_text(name, forms[at].closing);
    }
    return type;
}

/* The rows as JSON, or absent if the frame is refused. */
static tb_str read_page(tb_str bytes)
{
    tb_result *result = TB_NEW(&test_arena, tb_result);
    tb_result_init(result, &test_arena, (tb_result_options){.wrap = TB_WRAP_JSON, .ceiling = 1 << 20});
    tb_cql_rows rows = {.arena = &test_arena, .result = result, .row_limit = 1 << 20};
    tb_cql_frame frame;
    input.unread = bytes;
    bool is_read = tb_cql_frame_open(&input, &frame, ERR) && tb_cql_read_page(&frame, &rows, ERR);
    return is_read && tb_result_finish(result, ERR) ? tb_buf_str(&result->spool.buf) : (tb_str){0};
}

TEST(a_bound_value_comes_back_from_a_page_and_no_part_of_that_passes)
{
    for (int round = 0; round < 3000; round++) {
        tb_buf name = test_buf(), body = test_buf(), frame = test_buf(), expected = test_buf();
        tb_cql_type type = random_type(&name, (int)random_below(4));
        tb_value value = random_cell(&type);
        tb_buf_add(&body, TB_STR("\0\0\0\0"
                                 "\0\0\0\1"
                                 "\0\0"
                                 "\0\0"
                                 "\0\1v"
                                 "\0\0")); /* one custom column, v */
        tb_cql_add_sized(&body, TB_CQL_SHORT, tb_buf_str(&name));
        tb_buf_add_big_endian(&body, 1, TB_CQL_INT);
        tb_json_writef(&expected, "[{\"v\":%p}]", (void *)&value);
        CHECK(tb_cql_bind(&body, &type, &value, ERR), "%s as %s", tb_buf_str(&expected).data, name.data);
        tb_cql_add_frame(&frame, 0x84, TB_CQL_RESULT, tb_buf_str(&body));

        tb_str json = read_page(tb_buf_str(&frame));
        CHECK(tb_str_equal(json, tb_buf_str(&expected)), "%s as %s gives %.*s", expected.data, name.data,
              TB_STR_ARG(json));
        CHECK(!read_page((tb_str){frame.data, random_below(frame.len)}).data, "a part of round %d", round);
        tb_arena_release(&test_arena);
    }
}

TEST(warnings_and_a_custom_payload_are_passed_over)
{
    tb_cql_frame frame;
    input.unread = TB_STR("\x84\x0c\0\0\x08\0\0\0\x10"
                          "\0\1\0\1w"
                          "\0\1\0\1k\0\0\0\1v"
                          "!");
    CHECK(tb_cql_frame_open(&input, &frame, ERR) && frame.left == 1 && tb_str_is(input.unread, "!"),
          "only the body is left");
}

TEST(a_varint_has_the_fewest_bytes_of_twos_complement)
{
    for (int round = 0; round < 3000; round++) {
        int64_t number = random_integer();
        tb_buf bytes = test_buf();
        CHECK(tb_cql_add_varint(&bytes, tb_format(&test_arena, "%lld", (long long)number)), "%lld", (long long)number);
        tb_str written = tb_buf_str(&bytes);
        CHECK(tb_big_endian_signed(written) == number &&
                  (written.len == 1 || tb_big_endian_signed(tb_str_from(written, 1)) != number),
              "%lld", (long long)number);
    }
}

TEST(the_longest_number_is_converted_and_a_longer_one_refused)
{
    tb_buf nines = test_buf(), bytes = test_buf();
    while (nines.len < TB_CQL_MAX_DIGITS)
        tb_buf_add_char(&nines, '9');
    tb_str text;
    CHECK(tb_cql_add_varint(&bytes, tb_buf_str(&nines)) && tb_cql_varint_text(&test_arena, tb_buf_str(&bytes), &text) &&
              tb_str_equal(text, tb_buf_str(&nines)),
          "the longest");
    tb_buf_add_char(&nines, '9');
    CHECK(!tb_cql_add_varint(&bytes, tb_buf_str(&nines)) && !tb_cql_varint_text(&test_arena, tb_buf_str(&nines), &text),
          "a longer one");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(a_bound_value_comes_back_from_a_page_and_no_part_of_that_passes),
        RUN(warnings_and_a_custom_payload_are_passed_over),
        RUN(a_varint_has_the_fewest_bytes_of_twos_complement),
        RUN(the_longest_number_is_converted_and_a_longer_one_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
