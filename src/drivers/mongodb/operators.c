#include "drivers/mongodb/operators.h"

#include "base/json.h"
#include "template/template.h"

bool tb_mongo_names_data_type(tb_str name)
{
    return tb_words_index(TB_WORDS("oid", "date", "numberInt", "numberLong", "numberDouble", "numberDecimal", "binary",
                                   "uuid", "timestamp"),
                          name) >= 0;
}

/* A copy in which each dollar sign from an argument has become a NUL, which survives parsing as a mark. */
static tb_str mark_dollar_signs(tb_arena *arena, tb_str json)
{
    static const char mark[] = "\\u0000";
    char *copy = (char *)tb_str_copy(arena, json).data;
    for (char *at = strstr(copy, TB_TEMPLATE_VALUE_DOLLAR); at; at = strstr(at, TB_TEMPLATE_VALUE_DOLLAR))
        memcpy(at, mark, sizeof mark - 1); /* which is as long as what it replaces */
    return (tb_str){copy, json.len};
}

static bool is_marked(tb_str text)
{
    return text.len && text.data[0] == '\0';
}

static tb_mongo_context context_under(tb_str key, tb_mongo_context outer)
{
    if (tb_str_is(key, "$expr"))
        return TB_MONGO_EXPRESSIONS;
    return tb_words_index(TB_WORDS("$match", "$literal", "$search", "$searchMeta", "$vectorSearch"), key) >= 0
               ? TB_MONGO_LITERALS
               : outer;
}

static bool check_marks(const tb_value *value, tb_mongo_context context, tb_error *err)
{
    if (value->type == TB_STRING && context == TB_MONGO_EXPRESSIONS && is_marked(value->text))
        return tb_fail(err, TB_ERR_REFUSED,
                       "an argument that starts with \"$\" is not allowed here: it would name a field");
    for (size_t i = 0; value->type == TB_ARRAY && i < value->array.count; i++)
        if (!check_marks(&value->array.items[i], context, err))
            return false;
    for (size_t i = 0; value->type == TB_OBJECT && i < value->object.count; i++) {
        const tb_member *member = &value->object.items[i];
        if (is_marked(member->key) && !tb_mongo_names_data_type(tb_str_from(member->key, 1)))
            return tb_fail(err, TB_ERR_REFUSED,
                           "an operator in an argument is not allowed: no key may start with \"$\"");
        if (!check_marks(&member->value, context_under(member->key, context), err))
            return false;
    }
    return true;
}

const tb_value *tb_mongo_parse_payload(tb_arena *arena, tb_str json, tb_mongo_context context, tb_error *err)
{
    const tb_value *payload = tb_json_parse(arena, json, err);
    if (!payload) {
        err->kind = TB_ERR_TOOL;
        return NULL;
    }
    if (!tb_str_contains(json, TB_TEMPLATE_VALUE_DOLLAR))
        return payload;
    const tb_value *marked = tb_json_parse(arena, mark_dollar_signs(arena, json), err);
    return marked && check_marks(marked, context, err) ? payload : NULL;
}
