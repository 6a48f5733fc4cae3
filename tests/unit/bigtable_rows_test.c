#include "base/encoding.h"
#include "base/json.h"
#include "base/protobuf.h"
#include "drivers/hosted/bigtable_rows.h"
#include "drivers/hosted/crc32c.h"
#include "support.h"

#define METADATA \
    "{\"protoSchema\":{\"columns\":[{\"name\":\"n\",\"type\":{\"int64Type\":{}}},{\"name\":\"m\",\"type\":" \
    "{\"mapType\":{\"keyType\":{\"int64Type\":{}},\"valueType\":{\"arrayType\":{\"elementType\":{\"bytesType\":{}}}}}" \
    "}}]}}"

enum { ROWS_VALUES = 2, ARRAY_VALUES = 1, VALUE_BYTES = 2, VALUE_ARRAY = 4, VALUE_INT = 6 };

typedef struct {
    tb_bigtable_rows rows;
    tb_buf given; /* the cells so far, as JSON with a semicolon after each */
    tb_error err;
} reader;

static tb_flow note_row(void *context, const tb_value *cells, tb_error *err)
{
    (void)err;
    reader *self = context;
    tb_json_writef(&self->given, "%p;%p;", (void *)&cells[0], (void *)&cells[1]);
    return TB_MORE;
}

static reader *new_reader(void)
{
    reader *self = TB_NEW(&test_arena, reader);
    self->given = test_buf();
    self->err.arena = &test_arena;
    self->rows = (tb_bigtable_rows){.pending = test_buf(), .token = test_buf(), .take_row = note_row, .context = self};
    const tb_value *metadata = tb_json_parse(&test_arena, TB_STR(METADATA), &self->err);
    CHECK(tb_bigtable_columns(&test_arena, metadata, &self->rows.columns, &self->err), "%s", self->err.message.data);
    return self;
}

/* `more` is further members, each after a comma. */
static tb_flow send_message(reader *self, tb_str data, const char *more)
{
    tb_buf text = test_buf();
    tb_buf_add_text(&text, "{\"protoRowsBatch\":{\"batchData\":\"");
    tb_buf_add_base64(&text, data, TB_BASE64);
    tb_buf_printf(&text, "\"}%s}", more);
    return tb_bigtable_rows_add(&self->rows, tb_json_parse(&test_arena, tb_buf_str(&text), &self->err), &self->err);
}

static const char *checksum_of(tb_str batch, bool with_token)
{
    const char *token = with_token ? ",\"resumeToken\":\"dA==\"" : "";
    return tb_format(&test_arena, ",\"batchChecksum\":%lu%s", (unsigned long)tb_crc32c(0, batch), token).data;
}

/* Each of these gives a random Value, and writes the JSON that it should become. */

static tb_str wrapped(unsigned field, tb_str bytes)
{
    tb_buf message = test_buf();
    tb_proto_write_bytes(&message, field, bytes);
    return tb_buf_str(&message);
}

static tb_str int_value(int64_t number)
{
    tb_buf value = test_buf();
    tb_proto_write_varint(&value, VALUE_INT, (uint64_t)number);
    return tb_buf_str(&value);
}

static tb_str random_array(tb_buf *json)
{
    tb_buf items = test_buf();
    tb_buf_add_char(json, '[');
    for (size_t left = random_below(4); left; left--) {
        tb_value item = random_below(4) ? tb_text_value(TB_BYTES, random_bytes(200)) : (tb_value){0};
        tb_proto_write_bytes(&items, ARRAY_VALUES, item.type == TB_NULL ? TB_STR("") : wrapped(VALUE_BYTES, item.text));
        tb_json_separate(json);
        tb_json_write(json, &item);
    }
    tb_buf_add_char(json, ']');
    return wrapped(VALUE_ARRAY, tb_buf_str(&items));
}

static tb_str random_map(tb_buf *json)
{
    tb_buf pairs = test_buf();
    tb_buf_add_char(json, '{');
    for (int key = -(int)random_below(3); key < 1; key++) {
        tb_json_separate(json);
        tb_buf_printf(json, "\"%d\":", key);
        tb_buf pair = test_buf();
        tb_proto_write_bytes(&pair, ARRAY_VALUES, int_value(key));
        tb_proto_write_bytes(&pair, ARRAY_VALUES, random_array(json));
        tb_proto_write_bytes(&pairs, ARRAY_VALUES, wrapped(VALUE_ARRAY, tb_buf_str(&pair)));
    }
    tb_buf_add_char(json, '}');
    return wrapped(VALUE_ARRAY, tb_buf_str(&pairs));
}

static tb_str random_batch(size_t rows, tb_buf *json)
{
    tb_buf batch = test_buf();
    for (; rows; rows--) {
        int64_t number = (int64_t)random_bits() / ((int64_t)1 << random_below(63));
        tb_buf_printf(json, "%lld;", (long long)number);
        tb_proto_write_bytes(&batch, ROWS_VALUES, int_value(number));
        tb_proto_write_bytes(&batch, ROWS_VALUES, random_map(json));
        tb_buf_add_char(json, ';');
    }
    return tb_buf_str(&batch);
}

static void send_in_pieces(reader *self, tb_str batch, bool with_token)
{
    tb_str rest = batch;
    while (random_below(3)) {
        size_t len = random_below(rest.len + 1);
        CHECK(send_message(self, tb_str_slice(rest, 0, len), "") == TB_MORE, "%s", self->err.message.data);
        rest = tb_str_from(rest, len);
    }
    CHECK(send_message(self, rest, checksum_of(batch, with_token)) == TB_MORE, "%s", self->err.message.data);
}

TEST(the_checksum_is_crc32c)
{
    assert_int_equal(tb_crc32c(0, TB_STR("123456789")), 0xe3069283);
    assert_int_equal(tb_crc32c(0, TB_STR("")), 0);
}

TEST(rows_come_once_and_only_after_their_token)
{
    for (int run = 0; run < 300; run++) {
        reader *self = new_reader();
        tb_buf expected = test_buf();
        size_t final_len = 0;
        for (int step = 0; step < 8; step++) {
            bool with_token = random_below(2);
            send_in_pieces(self, random_batch(random_below(3), &expected), with_token);
            final_len = with_token ? expected.len : final_len;
            if (!random_below(4)) { /* the service takes back whole batches, and a part of one */
                send_message(self, random_bytes(20), "");
                send_message(self, TB_STR(""), ",\"reset\":true");
                expected.len = final_len;
            }
            tb_str given = tb_buf_str(&self->given);
            CHECK(tb_str_equal(given, tb_str_slice(tb_buf_str(&expected), 0, final_len)), "gave %s", given.data);
        }
    }
}

TEST(a_changed_bit_gives_no_rows)
{
    for (int run = 0; run < 500; run++) {
        reader *self = new_reader();
        tb_buf unused = test_buf(), damaged = test_buf();
        tb_str batch = random_batch(2, &unused);
        tb_buf_add(&damaged, batch);
        unsigned char *byte = (unsigned char *)&damaged.data[random_below(batch.len)];
        *byte ^= 1U << random_below(8);
        tb_flow flow = send_message(self, tb_buf_str(&damaged), checksum_of(batch, true));
        CHECK(flow == TB_FAILED && !self->given.len && tb_str_contains(self->err.message, "checksum"), "it was read");
    }
}

TEST(batches_that_break_the_protocol_are_errors)
{
    const struct {
        tb_str batch;
        const char *message;
    } cases[] = {
        {TB_STR("\x12\x02\x30\x01"), "a row is incomplete"},
        {TB_STR("\x12\x02\x30\x01\x12\x05\x22"), "a row is incomplete"},
        {TB_STR("\x12\x03\x1a\x01z\x12\x00"), "does not fit"},                        /* a string as the INT64 */
        {TB_STR("\x12\x00\x12\x08\x22\x06\x0a\x04\x22\x02\x0a\x00"), "does not fit"}, /* half a pair */
        {TB_STR("\x12\x00\x12\x0a\x22\x08\x0a\x06\x22\x04\x0a\x00\x0a\x00"), "does not fit"}, /* a NULL key */
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        reader *self = new_reader();
        tb_flow flow = send_message(self, cases[i].batch, checksum_of(cases[i].batch, true));
        CHECK(flow == TB_FAILED && tb_str_contains(self->err.message, cases[i].message), "case %zu", i);
    }
    reader *self = new_reader();
    tb_flow flow = send_message(self, TB_STR("\x12\x00\x12\x00"), ",\"resumeToken\":\"dA==\"");
    CHECK(flow == TB_FAILED && tb_str_contains(self->err.message, "no checksum"), "a token ended an open batch");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(the_checksum_is_crc32c),
        RUN(rows_come_once_and_only_after_their_token),
        RUN(a_changed_bit_gives_no_rows),
        RUN(batches_that_break_the_protocol_are_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
