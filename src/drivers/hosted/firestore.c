/* The firestore source, and the functions that its tools need because values and filters nest. */
#include "drivers/hosted/firestore_values.h"
#include "drivers/hosted/source.h"

static const tb_field fields[] = {
    TB_HOSTED_PROJECT_FIELD("project"),
    TB_FIELD(tb_hosted_source, database, "database", .doc = "The database's id; (default) without it."),
    {0},
};

static bool prepare(tb_source *source, tb_error *err)
{
    tb_hosted_source *config = source->config;
    if (!config->database || !*config->database)
        config->database = "(default)";
    return tb_hosted_prepare(source, err);
}

static tb_firestore_encoder encoder_of(const tb_evaluation *evaluation)
{
    const tb_hosted_source *source = tb_evaluation_call(evaluation)->source->config;
    tb_str root = tb_format(evaluation->arena, "projects/%s/databases/%s/documents", source->project, source->database);
    return (tb_firestore_encoder){evaluation->arena, root, evaluation->err};
}

static bool name_of(tb_evaluation *evaluation, const tb_value *path, bool is_document, tb_value *out)
{
    tb_firestore_encoder encoder = encoder_of(evaluation);
    out->type = TB_STRING;
    return tb_firestore_name(&encoder, tb_as_str(path), is_document, &out->text);
}

static bool document_name(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    return name_of(evaluation, &args[0], true, out);
}

static bool collection_name(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    return name_of(evaluation, &args[0], false, out);
}

static bool encode_fields(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_firestore_encoder encoder = encoder_of(evaluation);
    tb_value encoded;
    if (!tb_firestore_encode(&encoder, &args[0], &encoded))
        return false;
    const tb_value *inner = tb_get_path(&encoded, "mapValue.fields");
    if (!inner)
        return tb_fail(evaluation->err, TB_ERR_TOOL, "a document's data must be a map of fields");
    *out = *inner;
    return true;
}

static bool decode_fields(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    *out = tb_firestore_decode_fields(evaluation->arena, &args[0]);
    return true;
}

/* Field paths */

static void add_field_name(tb_buf *path, tb_str name)
{
    bool is_simple = name.len && !tb_is_digit(name.data[0]);
    for (size_t i = 0; i < name.len; i++)
        is_simple &= tb_is_word(name.data[i]);
    tb_buf_add_text(path, path->len ? "." : "");
    tb_buf_add_text(path, is_simple ? "" : "`");
    for (size_t i = 0; i < name.len; i++) {
        if (name.data[i] == '`' || name.data[i] == '\\')
            tb_buf_add_char(path, '\\');
        tb_buf_add_char(path, name.data[i]);
    }
    tb_buf_add_text(path, is_simple ? "" : "`");
}

/* From names with dots between them. */
static bool field_path(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_buf path = tb_buf_new(evaluation->arena, TB_NO_LIMIT);
    tb_str rest = tb_expr_text(evaluation->arena, &args[0]), name;
    while (tb_str_next(&rest, '.', &name)) {
        if (!name.len)
            return tb_fail(evaluation->err, TB_ERR_TOOL, "a field's path has no empty part");
        add_field_name(&path, name);
    }
    *out = tb_string(tb_buf_str(&path));
    return true;
}

static void list_fields(tb_arena *arena, const tb_value *parent, const tb_value *children, tb_value *list)
{
    if (!tb_is(children, TB_OBJECT))
        return;
    TB_EACH (child, children->object) {
        tb_str name = tb_as_str(tb_get(parent, "name"));
        tb_buf path = tb_buf_new(arena, TB_NO_LIMIT);
        tb_buf_add(&path, tb_as_str(tb_get(parent, "path")));
        add_field_name(&path, child->key);
        name = tb_format(arena, "%.*s%s%.*s", TB_STR_ARG(name), parent ? "." : "", TB_STR_ARG(child->key));
        tb_value entry = tb_object();
        tb_object_add(arena, &entry, "name", tb_string(name));
        tb_object_add(arena, &entry, "path", tb_string(tb_buf_str(&path)));
        tb_object_add(arena, &entry, "value", child->value);
        tb_array_add(arena, list, entry);
        list_fields(arena, &entry, tb_get_path(&child->value, "mapValue.fields"), list);
    }
}

/* Each field at any depth of maps, as {name, path, value}. The name has dots, and the path is escaped too. */
static bool all_fields(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    *out = tb_array();
    list_fields(evaluation->arena, NULL, &args[0], out);
    return true;
}

/* Filters. One that cannot be read is an error: without it the query would give rows that it should not. */

static bool query_filter(tb_evaluation *evaluation, const tb_value *args, tb_value *out);

static void wrap(tb_arena *arena, const char *key, tb_value *value)
{
    tb_value outer = tb_object();
    tb_object_add(arena, &outer, key, *value);
    *value = outer;
}

static bool composite_filter(tb_evaluation *evaluation, const char *op, const tb_value *parts, tb_value *out)
{
    tb_value filters = tb_array();
    TB_EACH (part, parts->array) {
        tb_value filter = {0};
        if (!query_filter(evaluation, part, &filter))
            return false;
        tb_array_add(evaluation->arena, &filters, filter);
    }
    *out = tb_object();
    tb_object_add(evaluation->arena, out, "op", tb_string(tb_str_of(op)));
    tb_object_add(evaluation->arena, out, "filters", filters);
    wrap(evaluation->arena, "compositeFilter", out);
    return true;
}

static const char *const operators[] = {"==", "!=",     "<", "<=", ">", ">=", "array-contains", "array-contains-any",
                                        "in", "not-in", NULL};
static const char *const operator_names[] = {"EQUAL",
                                             "NOT_EQUAL",
                                             "LESS_THAN",
                                             "LESS_THAN_OR_EQUAL",
                                             "GREATER_THAN",
                                             "GREATER_THAN_OR_EQUAL",
                                             "ARRAY_CONTAINS",
                                             "ARRAY_CONTAINS_ANY",
                                             "IN",
                                             "NOT_IN"};

/* Firestore compares with null and NaN only through operators of their own. */
static const char *unary_operator(tb_str op, const tb_value *value)
{
    bool is_null = tb_get(value, "nullValue") != NULL;
    if (!is_null && !tb_str_is(tb_as_str(tb_get(value, "doubleValue")), "NaN"))
        return NULL;
    if (tb_str_is(op, "=="))
        return is_null ? "IS_NULL" : "IS_NAN";
    if (tb_str_is(op, "!="))
        return is_null ? "IS_NOT_NULL" : "IS_NOT_NAN";
    return NULL;
}

static bool field_filter(tb_evaluation *evaluation, const tb_value *given, tb_value *out)
{
    tb_arena *arena = evaluation->arena;
    tb_str op = tb_as_str(tb_get(given, "op"));
    int index = tb_words_index(operators, op);
    if (!tb_as_str(tb_get(given, "field")).len || index < 0 || !tb_get(given, "value"))
        return tb_fail(evaluation->err, TB_ERR_TOOL, "a filter is JSON with a field, a value, and an op that is %s",
                       tb_names_join(arena, tb_names_of(arena, operators), " or "));
    tb_firestore_encoder encoder = encoder_of(evaluation);
    tb_value field, value;
    if (!field_path(evaluation, tb_get(given, "field"), &field) ||
        !tb_firestore_encode(&encoder, tb_get(given, "value"), &value))
        return false;
    const char *unary = unary_operator(op, &value);
    wrap(arena, "fieldPath", &field);
    *out = tb_object();
    tb_object_add(arena, out, "field", field);
    tb_object_add(arena, out, "op", tb_string(tb_str_of(unary ? unary : operator_names[index])));
    if (!unary)
        tb_object_add(arena, out, "value", value);
    wrap(arena, unary ? "unaryFilter" : "fieldFilter", out);
    return true;
}

/* From {and: [...]}, {or: [...]} or {field, op, value}. */
static bool query_filter(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    const tb_value *all = tb_get(&args[0], "and"), *any = tb_get(&args[0], "or"), *parts = all ? all : any;
    if (!parts)
        return field_filter(evaluation, &args[0], out);
    if (args[0].object.count > 1 || parts->type != TB_ARRAY || !parts->array.count)
        return tb_fail(evaluation->err, TB_ERR_TOOL, "\"and\" or \"or\" stands alone in a filter, with a list of them");
    return composite_filter(evaluation, all ? "AND" : "OR", parts, out);
}

static const tb_expr_function functions[] = {
    {"document_name", 1, 1, document_name}, {"collection_name", 1, 1, collection_name},
    {"encode_fields", 1, 1, encode_fields}, {"decode_fields", 1, 1, decode_fields},
    {"field_path", 1, 1, field_path},       {"all_fields", 1, 1, all_fields},
    {"query_filter", 1, 1, query_filter},   {0},
};

const tb_engine tb_firestore_engine = {
    TB_HOSTED_ENGINE,
    .type = "firestore",
    .variant = &(const tb_hosted_service){.api = "firestore", .emulator_variable = "FIRESTORE_EMULATOR_HOST"},
    .fields = fields,
    .config_size = sizeof(tb_hosted_source),
    .rest = &(const tb_rest_verbs){tb_hosted_reach, functions},
    .prepare = prepare,
};
