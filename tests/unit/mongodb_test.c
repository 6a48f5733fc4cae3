#include "base/json.h"
#include "drivers/mongodb/documents.h"
#include "drivers/mongodb/operators.h"
#include "support.h"
#include "template/template.h"

static tb_error err = {.arena = &test_arena};

static const tb_value *fill(const char *payload, tb_value argument, tb_mongo_context context)
{
    tb_value arguments = tb_object();
    tb_object_add(&test_arena, &arguments, "v", argument);
    const tb_template *template = tb_template_compile(&test_arena, tb_str_of(payload), TB_TEMPLATE_JSON, &err);
    tb_buf json = test_buf();
    CHECK(template, "%s", payload);
    return tb_template_render(template, &arguments, &json, &err)
               ? tb_mongo_parse_payload(&test_arena, tb_buf_str(&json), context, &err)
               : NULL;
}

static tb_value parsed(const char *json)
{
    const tb_value *value = tb_json_parse(&test_arena, tb_str_of(json), &err);
    CHECK(value, "%s", json);
    return *value;
}

TEST(only_the_template_supplies_operators_and_field_paths)
{
    static const struct {
        const char *payload, *argument;
        tb_mongo_context context;
        bool allowed;
    } cases[] = {
        {"{\"a\": {\"$gt\": {{json .v}} }}", "\"$5\"", TB_MONGO_LITERALS, true},
        {"{\"a\": {{json .v}} }", "{\"$date\": {\"$numberLong\": \"1\"}}", TB_MONGO_LITERALS, true},
        {"{\"a\": {{json .v}} }", "{\"b\": [{\"$gt\": 1}]}", TB_MONGO_LITERALS, false},
        {"{\"a\": {{json .v}} }", "{\"$oid\": \"\", \"$ne\": 1}", TB_MONGO_LITERALS, false},
        {"{\"a\": {{json .v}} }", "{\"$regularExpression\": {}}", TB_MONGO_LITERALS, false},
        {"{\"{{.v}}\": 1}", "\"$where\"", TB_MONGO_LITERALS, false},
        {"{\"$expr\": [{{json .v}}]}", "\"$a\"", TB_MONGO_LITERALS, false},
        {"[{\"$match\": {\"a\": {{json .v}} }}]", "\"$5\"", TB_MONGO_EXPRESSIONS, true},
        {"[{\"$set\": {\"a\": {{json .v}} }}]", "\"$$ROOT\"", TB_MONGO_EXPRESSIONS, false},
        {"[{\"$set\": {\"a\": {{json .v}} }}]", "\"US$\"", TB_MONGO_EXPRESSIONS, true},
        {"[{\"$group\": {\"_id\": \"${{.v}}\"}}]", "\"a\"", TB_MONGO_EXPRESSIONS, true},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++)
        CHECK((fill(cases[i].payload, parsed(cases[i].argument), cases[i].context) != NULL) == cases[i].allowed,
              "%s with %s", cases[i].payload, cases[i].argument);
}

TEST(a_text_arrives_unchanged_or_is_refused_for_its_dollar_sign)
{
    const char *const *pieces = TB_WORDS("$", "\\", "u0024", "\"", "}", ",", ":", "a", "é");
    for (int round = 0; round < 5000; round++) {
        tb_value text = tb_string(random_text(pieces, 6));
        const char *payload = round % 2 ? "{\"a\": \"{{.v}}\"}" : "{\"a\": {{json .v}} }";
        const tb_value *filled = fill(payload, text, TB_MONGO_EXPRESSIONS);
        CHECK(tb_str_starts(text.text, "$")
                  ? !filled
                  : filled && filled->object.count == 1 && tb_value_equal(tb_get(filled, "a"), &text),
              "%s", text.text.data);
    }
}

static tb_value random_value(tb_type type, int depth)
{
    static const char *const leaves[] = {
        "null",
        "true",
        "-2147483649",
        "9007199254740993",
        "0.1",
        "1e300",
        "\"é\\u0000\"",
        "{\"$oid\":\"0123456789abcdef01234567\"}",
        "{\"$date\":\"2024-01-02T03:04:05.006Z\"}",
        "{\"$numberDecimal\":\"1.50\"}",
        "{\"$numberDouble\":\"NaN\"}",
        "{\"$regex\":\"a\"}",
        "{\"$minKey\":1}",
    };
    tb_value value = type == TB_ARRAY ? tb_array() : tb_object();
    for (size_t left = random_below(4); left; left--) {
        tb_value child = depth && random_below(2) ? random_value(random_below(2) ? TB_ARRAY : TB_OBJECT, depth - 1)
                                                  : parsed(leaves[random_below(TB_COUNT(leaves))]);
        if (type == TB_ARRAY)
            tb_array_add(&test_arena, &value, child);
        else
            tb_object_add(&test_arena, &value, tb_format(&test_arena, "k%zu", left).data, child);
    }
    return value;
}

TEST(a_document_survives_bson)
{
    for (int round = 0; round < 2000; round++) {
        tb_value value = random_value(TB_OBJECT, 3), back;
        const bson_t *document = tb_bson_from_value(&test_arena, &value, &err);
        CHECK(document && tb_bson_to_value(&test_arena, document, &back, &err) && tb_value_equal(&value, &back), "%s",
              tb_json_text(&test_arena, &value).data);
    }
}

TEST(what_bson_cannot_hold_is_an_error)
{
    static const char *const cases[] = {"{\"a\\u0000b\": 1}", "{\"a\": 1e999}", "{\"a\": {\"$oid\": \"short\"}}",
                                        "{\"a\": {\"$date\": \"soon\"}}",
                                        "{\"a\": {\"$binary\": {\"base64\": \"!\"}}}"};
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        tb_value value = parsed(cases[i]);
        CHECK(!tb_bson_from_value(&test_arena, &value, &err), "%s", cases[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(only_the_template_supplies_operators_and_field_paths),
        RUN(a_text_arrives_unchanged_or_is_refused_for_its_dollar_sign),
        RUN(a_document_survives_bson),
        RUN(what_bson_cannot_hold_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
