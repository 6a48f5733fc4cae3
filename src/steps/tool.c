#include "steps/tool.h"

#include "param/decode.h"
#include "steps/steps.h"
#include "steps/type_fields.h"
#include "template/template.h"
#include "tool/redact.h"

enum { MAX_SHOWN_STATEMENT_BYTES = 32 << 20 };

/* What a document defines. It is the `variant` of its tb_tool_type. */
typedef struct {
    tb_program program;
    const tb_expr *arguments, *fault;
    const char *statement_field; /* the tool's field that holds the SQL which it sends, as a template; may be NULL */
    bool lists_catalogue;
} definition;

typedef struct {
    tb_program own_program; /* an operator's */
    tb_params own_params;
    const tb_program *program;
    const tb_scope *scope;
    const tb_template *statement; /* of `statement_field`; NULL after a syntax error, which the steps then report */
    tb_type_field_value values[]; /* of the type's own fields */
} steps_config;

/* Preparing a tool */

static tb_value guards_of(const tb_tool *tool, tb_arena *arena)
{
    tb_value guards = tb_object(), datasets = tb_array();
    tb_sql_names allowed = tb_tool_datasets(tool);
    TB_EACH (entry, allowed)
        tb_array_add(arena, &datasets, tb_string(entry->schema));
    tb_object_add(arena, &guards, "datasets", datasets);
    tb_object_add(arena, &guards, "hasTableRules", tb_bool(tb_has_table_rules(&tool->policy.rules)));
    tb_object_add(arena, &guards, "datasetsSentence", tb_string(tb_str_of(tb_tool_describe_datasets(tool, arena, ""))));
    return guards;
}

static const tb_scope *scope_of(const tb_tool *tool, tb_arena *arena)
{
    const tb_source *source = tool->source;
    const tb_scope *scope = tb_scope_bind(arena, NULL, "guards", guards_of(tool, arena));
    scope = tb_scope_bind(arena, scope, "source", tb_fields_value(arena, source->engine->fields, source->config));
    return tb_scope_bind(arena, scope, "config", tb_fields_value(arena, tool->type->fields, tool->config));
}

static bool check_argument_uses(const tb_tool *tool, const tb_program *program, tb_error *err)
{
    TB_EACH (name, program->argument_uses)
        if (!tb_params_find(tool->params, *name) && !tb_params_find(tool->policy.session_params, *name))
            return tb_fail(err, TB_ERR_CONFIG, "its steps use args.%s, which is none of its parameters", name->data);
    return true;
}

/* The steps tell whether it writes, whatever its annotations say. */
static void fit_write_mode(tb_tool *tool, const tb_program *program)
{
    tool->absent = program->writes && tb_policy_is_read_only(&tool->policy);
    if (!tool->annotations_given && !program->writes)
        tool->annotations = (tb_annotations){.read_only = TB_HINT_TRUE};
}

static bool prepare_operators_tool(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    steps_config *config = tool->config;
    config->program = &config->own_program;
    config->scope = scope_of(tool, arena);
    tb_tool_add_params(tool, arena, config->own_params);
    fit_write_mode(tool, config->program);
    return check_argument_uses(tool, config->program, err);
}

static const tb_template *compile_statement(const tb_tool *tool, tb_arena *arena, const char *field)
{
    tb_value fields = tb_fields_value(arena, tool->type->fields, tool->config);
    tb_str text = tb_as_str(tb_get(&fields, field));
    return tb_template_compile(arena, text, TB_TEMPLATE_STATEMENT, &(tb_error){.arena = arena});
}

static bool prepare_defined_tool(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    steps_config *config = tool->config;
    const definition *defined = tool->type->variant;
    config->program = &defined->program;
    config->scope = scope_of(tool, arena);
    if (defined->statement_field)
        config->statement = compile_statement(tool, arena, defined->statement_field);
    tb_evaluation evaluation = {.arena = arena, .err = err};
    tb_value fault = {0}, arguments = tb_object();
    if (defined->fault && !tb_expr_evaluate(&evaluation, defined->fault, config->scope, &fault))
        return false;
    if (defined->arguments && !tb_expr_evaluate(&evaluation, defined->arguments, config->scope, &arguments))
        return false;
    if (tb_expr_is_true(&fault))
        return tb_fail(err, TB_ERR_CONFIG, "%s", tb_expr_text(arena, &fault).data);
    tb_params params;
    if (!tb_params_of_arguments(arena, &arguments, &params, err))
        return false;
    tb_tool_add_params(tool, arena, params);
    for (size_t i = 0; tool->type->fields[i].key; i++)
        tb_tool_add_params(tool, arena, config->values[i].params);
    fit_write_mode(tool, config->program);
    if (!defined->lists_catalogue)
        return tb_tool_check_states_no_list(tool, err);
    tool->obeys_table_rules = true;
    tb_tool_lift_row_cap(tool);
    return true;
}

/* For a person who confirms it, and for the audit log, which is to have only the hash of some values. */
static bool show_statement(const tb_tool *tool, const tb_template *statement, tb_call *call, tb_error *err)
{
    tb_names masked = {0};
    TB_EACH (param, tool->params)
        if (param->audit == TB_AUDIT_HASH || tb_names_has(call->private_names, tb_str_of(param->name)))
            TB_PUSH(call->arena, &masked, param->name);
    tb_buf text = tb_buf_new(call->arena, MAX_SHOWN_STATEMENT_BYTES);
    if (!tb_template_render_masked(statement, &call->arguments, masked, TB_REDACTED, &text, err))
        return false;
    call->model_statement = tb_buf_str(&text);
    return true;
}

static bool run(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    const steps_config *config = tool->config;
    if (config->statement && !show_statement(tool, config->statement, call, err))
        return false;
    return tb_steps_run(config->program, config->scope, connection, call, err);
}

/* An operator's tool */

static bool read_steps(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    (void)field;
    return tb_steps_compile(decoder, node, NULL, NULL, member);
}

static const tb_field_type steps_field = {.read = read_steps,
                                          .json_schema = "{\"type\":\"array\",\"items\":{\"type\":\"object\"}}"};

static const tb_field operators_fields[] = {
    TB_FIELD_AS(steps_config, own_params, "parameters", &tb_params_field, .doc = "The values that steps read as args."),
    TB_FIELD_AS(steps_config, own_program, "steps", &steps_field, .required = true,
                .doc = "The requests to send, and what to make of their replies."),
    {0},
};

const tb_tool_type tb_http_steps_tool = {
    .name = "http-steps",
    .source_types = TB_WORDS("http"),
    .fields = operators_fields,
    .config_size = sizeof(steps_config),
    .prepare = prepare_operators_tool,
    .run = run,
};

/* A document's type */

static bool check_keys(tb_decoder *decoder, const tb_node *document)
{
    const char *const *known = TB_WORDS("name", "sources", "description", "annotations", "fields", "fault", "arguments",
                                        "service", "listsCatalogue", "writes", "statementField", "steps");
    TB_EACH (entry, document->entries)
        if (tb_words_index(known, entry->key->text) < 0)
            return tb_reject(decoder, entry->key, "unknown field \"%s\"", entry->key->text.data);
    if (!tb_node_get(document, "steps"))
        return tb_reject(decoder, document, "\"steps\" is required");
    return true;
}

/* What is evaluated at load, where braces are more often prose than expressions. */
static bool compile_for_load(tb_decoder *decoder, const tb_node *node, const tb_expr **expr)
{
    tb_expr_compiler compiler = {
        .decoder = decoder, .scope = tb_steps_outer_names(decoder->faults->arena), .braces_are_text = true};
    *expr = node ? tb_expr_compile_tree(&compiler, node) : NULL;
    return *expr || !node;
}

static const char *const *source_types_of(tb_arena *arena, const tb_node *list)
{
    tb_names types = {0};
    TB_EACH (item, list->items)
        TB_PUSH(arena, &types, tb_str_copy(arena, tb_node_text(*item)).data);
    TB_PUSH(arena, &types, NULL);
    return types.items;
}

const tb_tool_type *tb_steps_tool_type(tb_decoder *decoder, const tb_node *document, const tb_engine *engine)
{
    tb_arena *arena = decoder->arena;
    definition *defined = TB_NEW(arena, definition);
    defined->lists_catalogue = tb_node_get(document, "listsCatalogue") != NULL;
    defined->statement_field = tb_text_copy(arena, tb_node_text(tb_node_get(document, "statementField")).data);
    size_t count;
    const tb_field *fields =
        tb_type_fields(decoder, tb_node_get(document, "fields"), offsetof(steps_config, values), &count);
    if (!fields || !check_keys(decoder, document) ||
        !compile_for_load(decoder, tb_node_get(document, "arguments"), &defined->arguments) ||
        !compile_for_load(decoder, tb_node_get(document, "fault"), &defined->fault) ||
        !tb_steps_compile(decoder, tb_node_get(document, "steps"), tb_node_get(document, "service"),
                          engine->rest->functions, &defined->program))
        return NULL;
    defined->program.writes |= tb_node_get(document, "writes") != NULL;
    tb_tool_type *type = TB_NEW(arena, tb_tool_type);
    *type = (tb_tool_type){
        .name = tb_str_copy(arena, tb_node_text(tb_node_get(document, "name"))).data,
        .source_types = source_types_of(arena, tb_node_get(document, "sources")),
        .fields = fields,
        .config_size = sizeof(steps_config) + count * sizeof(tb_type_field_value),
        .variant = defined,
        .prepare = prepare_defined_tool,
        .run = run,
    };
    return type;
}
