#include "base/protobuf.h"
#include "support.h"

enum { ROUNDS = 2000, MOST_FIELDS = 5 };

static tb_proto_field add_random_field(tb_buf *message)
{
    tb_proto_field field = {.number = 1 + random_below(5000)};
    if (random_below(2)) {
        field.varint = random_bits() >> random_below(64);
        tb_proto_write_varint(message, (unsigned)field.number, field.varint);
    } else {
        field.type = TB_PROTO_DELIMITED;
        field.bytes = random_bytes(300);
        tb_proto_write_bytes(message, (unsigned)field.number, field.bytes);
    }
    return field;
}

TEST(what_is_written_is_read_and_a_cut_field_is_left)
{
    for (int round = 0; round < ROUNDS; round++) {
        tb_buf message = test_buf();
        tb_proto_field written[MOST_FIELDS], read;
        size_t count = 1 + random_below(MOST_FIELDS);
        for (size_t i = 0; i < count; i++)
            written[i] = add_random_field(&message);
        bool is_cut = random_below(2);
        tb_str rest = tb_str_slice(tb_buf_str(&message), 0, message.len - is_cut);
        for (size_t i = 0; i < count - is_cut; i++) {
            CHECK(tb_proto_next(&rest, &read), "field %zu of round %d", i, round);
            assert_true(read.number == written[i].number && read.type == written[i].type);
            assert_true(read.varint == written[i].varint && tb_str_equal(read.bytes, written[i].bytes));
        }
        assert_false(tb_proto_next(&rest, &read));
        assert_int_equal(rest.len > 0, is_cut);
    }
}

TEST(the_encoding_guide_s_example_and_fixed_fields_are_read)
{
    tb_str rest = TB_STR("\x08\x96\x01\x15wxyz\x19stuvwxyz");
    tb_proto_field field;
    assert_true(tb_proto_next(&rest, &field) && field.number == 1 && field.varint == 150);
    assert_true(tb_proto_next(&rest, &field) && field.number == 2 && tb_str_is(field.bytes, "wxyz"));
    assert_true(tb_proto_next(&rest, &field) && field.number == 3 && tb_str_is(field.bytes, "stuvwxyz"));
    assert_int_equal(rest.len, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(what_is_written_is_read_and_a_cut_field_is_left),
        RUN(the_encoding_guide_s_example_and_fixed_fields_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
