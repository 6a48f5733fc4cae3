#include "cli/test_cases.h"

#include "base/system.h"
#include "config/yaml.h"

static bool read_object(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    const tb_node *map = tb_decode_map(decoder, field, node);
    return map && tb_value_field.read(decoder, field, map, member);
}

static bool read_array(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    const tb_node *list = tb_decode_list(decoder, field, node);
    return list && tb_value_field.read(decoder, field, list, member);
}

/* true stands for any message. */
static bool read_message(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    tb_value value = node->kind == TB_NODE_SCALAR ? tb_node_scalar(node) : (tb_value){0};
    if (value.type != TB_BOOL)
        return tb_text_field.read(decoder, field, node, member);
    *(const char **)member = value.boolean ? "" : NULL;
    return true;
}

static bool read_texts(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    if (node->kind != TB_NODE_SCALAR)
        return tb_names_field.read(decoder, field, node, member);
    const char *text;
    if (!tb_text_field.read(decoder, field, node, (void *)&text))
        return false;
    TB_PUSH(decoder->arena, (tb_names *)member, text);
    return true;
}

static const tb_field_type object_field = {.read = read_object}, array_field = {.read = read_array},
                           message_field = {.read = read_message}, texts_field = {.read = read_texts};

static const tb_field fields[] = {
    TB_FIELD(tb_test_case, name, "name", .required = false),
    TB_FIELD(tb_test_case, tool, "tool", .required = true),
    TB_FIELD_AS(tb_test_case, arguments, "arguments", &object_field, .required = false),
    TB_FIELD_AS(tb_test_case, secure_arguments, "secureArguments", &object_field, .required = false),
    TB_FIELD_AS(tb_test_case, claims, "claims", &object_field, .required = false),
    TB_FIELD(tb_test_case, headers, "headers", .required = false),
    TB_FIELD(tb_test_case, confirmed, "confirmed", .required = false),
    TB_FIELD_AS(tb_test_case, rows, "rows", &array_field, .required = false),
    TB_FIELD(tb_test_case, ordered, "ordered", .required = false),
    TB_FIELD(tb_test_case, row_count, "rowCount", .not_negative = true),
    TB_FIELD_AS(tb_test_case, contains, "contains", &texts_field, .required = false),
    TB_FIELD_AS(tb_test_case, lacks, "lacks", &texts_field, .required = false),
    TB_FIELD_AS(tb_test_case, refused, "refused", &message_field, .required = false),
    TB_FIELD_AS(tb_test_case, error, "error", &message_field, .required = false),
    {0},
};

static bool check_expectations(tb_decoder *decoder, const tb_node *map, void *decoded)
{
    const tb_test_case *test = decoded;
    bool expects_rows = test->rows.type != TB_NULL || test->row_count.given;
    if (expects_rows + (test->refused != NULL) + (test->error != NULL) > 1)
        return tb_reject(decoder, map, "a call can have only one outcome: rows, \"refused\" or \"error\"");
    if (!expects_rows && !test->refused && !test->error && !test->contains.count && !test->lacks.count)
        return tb_reject(decoder, map, "it expects nothing; give it rows, rowCount, contains, lacks, refused or error");
    return true;
}

static const tb_shape shape = {.fields = fields, .size = sizeof(tb_test_case), .check = check_expectations};

static void add_case(tb_decoder *decoder, const tb_node *node, tb_test_cases *cases)
{
    tb_test_case test = {.at = node->at};
    if (tb_decode_shape(decoder, node, &shape, &test))
        TB_PUSH(decoder->arena, cases, test);
}

bool tb_read_test_cases(tb_arena *arena, const char *path, tb_test_cases *cases, tb_error *err)
{
    tb_str text;
    if (!tb_read_file(arena, path, TB_YAML_MAX_BYTES, &text, err))
        return false;
    tb_faults faults = {.arena = arena};
    tb_decoder decoder = {.arena = arena, .faults = &faults};
    tb_documents documents = {0};
    size_t before = cases->count;
    tb_yaml_parse(arena, path, text, TB_VARIABLES_REQUIRED, &faults, &documents);
    TB_EACH (document, documents) {
        if ((*document)->kind != TB_NODE_LIST) {
            add_case(&decoder, *document, cases);
            continue;
        }
        TB_EACH (item, (*document)->items)
            add_case(&decoder, *item, cases);
    }
    if (!tb_faults_conclude(&faults, err))
        return false;
    if (cases->count <= before)
        return tb_fail(err, TB_ERR_CONFIG, "\"%s\" has no cases", path);
    return true;
}
