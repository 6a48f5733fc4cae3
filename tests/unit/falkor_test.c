/* FalkorDB's parameters and compact cells. */
#include "base/json.h"
#include "drivers/redis/falkor_values.h"
#include "drivers/redis/resp.h"
#include "random_value.h"

#define ERR (&(tb_error){.arena = &test_arena})

static tb_value pair(int64_t type, tb_value value)
{
    tb_value cell = tb_array();
    tb_array_add(&test_arena, &cell, tb_int(type));
    tb_array_add(&test_arena, &cell, value);
    return cell;
}

/* As the server would send it. */
static tb_value compact(const tb_value *value)
{
    tb_value parts = tb_array();
    switch (value->type) {
    case TB_STRING:
        return pair(2, *value);
    case TB_INT:
        return pair(3, *value);
    case TB_BOOL:
    case TB_FLOAT:
        return pair(value->type == TB_BOOL ? 4 : 5, tb_string(tb_json_text(&test_arena, value)));
    case TB_ARRAY:
        TB_EACH (item, value->array)
            tb_array_add(&test_arena, &parts, compact(item));
        return pair(6, parts);
    case TB_OBJECT:
        TB_EACH (member, value->object) {
            tb_array_add(&test_arena, &parts, tb_string(member->key));
            tb_array_add(&test_arena, &parts, compact(&member->value));
        }
        return pair(10, parts);
    default:
        return pair(1, *value);
    }
}

TEST(a_value_comes_back_from_its_cell)
{
    for (int round = 0; round < 1000; round++) {
        tb_value value = random_value(3), cell = compact(&value), decoded;
        CHECK(tb_falkor_decode(&(tb_falkor_decoder){.arena = &test_arena}, &cell, &decoded, ERR) &&
                  tb_value_equal(&decoded, &value),
              "%s", tb_json_text(&test_arena, &cell).data);
        tb_arena_release(&test_arena);
    }
}

TEST(a_string_parameter_ends_where_it_should)
{
    for (int round = 0; round < 1000; round++) {
        tb_value params = tb_object();
        tb_str text = random_awkward_text();
        tb_object_add(&test_arena, &params, "v", tb_string(text));
        tb_buf written = test_buf(), read = test_buf();
        CHECK(tb_falkor_write_params(&written, &params, ERR), "%s", text.data);
        const char *at = tb_buf_str(&written).data + strlen("CYPHER `v`=\"");
        for (; *at != '"'; at++) {
            at += *at == '\\';
            tb_buf_add_char(&read, *at);
        }
        CHECK(strcmp(at, "\" ") == 0 && tb_str_equal(tb_buf_str(&read), text), "%s", written.data);
    }
}

static bool end(void *context, tb_str *bytes, tb_error *err)
{
    (void)context, (void)bytes;
    return tb_fail(err, TB_ERR_TOOL, "ended");
}

TEST(only_the_head_of_an_array_is_read)
{
    tb_resp_input input = {.fill = end, .unread = TB_STR("*2\r\n-no\r\n*x\r\n")};
    tb_resp_reply reply;
    int64_t count;
    CHECK(tb_resp_read_head(&input, &test_arena, 100, &count, &reply, ERR) && count == 2, "an array");
    CHECK(tb_resp_read_head(&input, &test_arena, 100, &count, &reply, ERR) && count == -1 && reply.is_error,
          "an error");
    CHECK(!tb_resp_read_head(&input, &test_arena, 100, &count, &reply, ERR), "no count");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(a_value_comes_back_from_its_cell),
        RUN(a_string_parameter_ends_where_it_should),
        RUN(only_the_head_of_an_array_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
