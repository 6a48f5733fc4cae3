/* Reads a list of steps. The field tables check the keys, and keep each value's node until the names in scope are
 * known. */
#include "base/number.h"
#include "steps/steps.h"

/* In the order of tb_step_action. */
static const char *const actions[] = {"get",  "post",   "put",    "patch", "delete", "set",
                                      "fail", "refuse", "result", "items", "steps",  NULL};

typedef struct {
    tb_expr_compiler expressions;
    const tb_node *service;
    tb_program *program;
    tb_step_request *latest_write;
    size_t open_loops;
    bool ok;
} compiler;

static bool keep_node(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    (void)decoder, (void)field;
    *(const tb_node **)member = node;
    return true;
}

static const tb_field_type node_field = {.read = keep_node, .json_schema = "{}"};
#define NODE(owner, member, key, ...) TB_FIELD_AS(owner, member, key, &node_field, __VA_ARGS__)

typedef struct {
    const tb_node *items, *next, *limit, *give, *unreachable;
    const char *parameter, *size;
    bool in_body;
} written_paging;

static const tb_field paging_fields[] = {
    NODE(written_paging, items, "items", .required = true),
    NODE(written_paging, next, "next", .required = false),
    NODE(written_paging, limit, "limit", .required = false),
    NODE(written_paging, give, "give", .required = false),
    NODE(written_paging, unreachable, "unreachable", .required = false),
    TB_FIELD(written_paging, parameter, "parameter", .fallback = "pageToken"),
    TB_FIELD(written_paging, size, "size", .required = false),
    TB_FIELD(written_paging, in_body, "inBody", .required = false),
    {0},
};
static const tb_shape paging_shape = {.fields = paging_fields, .size = sizeof(written_paging)};

typedef struct {
    const tb_node *until, *delay, *max_delay, *multiplier, *tries;
} written_polling;

static const tb_field polling_fields[] = {
    NODE(written_polling, until, "until", .required = true),
    NODE(written_polling, delay, "delay", .required = false),
    NODE(written_polling, max_delay, "maxDelay", .required = false),
    NODE(written_polling, multiplier, "multiplier", .required = false),
    NODE(written_polling, tries, "tries", .required = false),
    {0},
};
static const tb_shape polling_shape = {.fields = polling_fields, .size = sizeof(written_polling)};

typedef struct {
    const tb_node *action, *condition;
    const char *as;

    const tb_node *service, *region, *query, *headers, *body, *form, *text, *operation;
    const written_paging *paging;
    const written_polling *polling;
    unsigned reply_form;
    tb_names tolerated;
    tb_duration timeout;
    tb_optional_bool writes;

    const tb_node *loop, *collect;
} written_step;

static const tb_field condition_field[] = {NODE(written_step, condition, "if", .required = false), {0}};

static const char *const reply_forms[] = {"json", "text", NULL};
static const tb_field request_fields[] = {
    NODE(written_step, service, "service", .required = false),
    NODE(written_step, region, "region", .required = false),
    NODE(written_step, query, "query", .required = false),
    NODE(written_step, headers, "headers", .required = false),
    NODE(written_step, body, "body", .required = false),
    NODE(written_step, form, "form", .required = false),
    NODE(written_step, text, "text", .required = false),
    NODE(written_step, operation, "operation", .required = false),
    TB_POINTER_FIELD(written_step, paging, "pages", &paging_shape, .required = false),
    TB_POINTER_FIELD(written_step, polling, "poll", &polling_shape, .required = false),
    TB_FIELD(written_step, reply_form, "read", .one_of = reply_forms),
    TB_FIELD(written_step, tolerated, "tolerate", .required = false),
    TB_FIELD(written_step, timeout, "timeout", .required = false),
    TB_FIELD(written_step, writes, "writes", .required = false),
    TB_FIELD(written_step, as, "as", .required = false),
    {0},
};

static const tb_field group_fields[] = {
    NODE(written_step, loop, "for", .required = false),
    NODE(written_step, collect, "collect", .required = false),
    TB_FIELD(written_step, as, "as", .required = false),
    {0},
};

static void reject(compiler *c, const tb_node *node, const char *message)
{
    c->ok = tb_reject(c->expressions.decoder, node, "%s", message);
}

static void declare(compiler *c, const char *name)
{
    tb_arena *scratch = c->expressions.decoder->faults->arena;
    c->expressions.scope = tb_scope_bind(scratch, c->expressions.scope, name, (tb_value){0});
}

/* NULL for an absent node too. */
static const tb_expr *compile_with(compiler *c, const tb_expr *(*compile)(const tb_expr_compiler *, const tb_node *),
                                   const tb_node *node)
{
    const tb_expr *expr = node ? compile(&c->expressions, node) : NULL;
    c->ok &= expr || !node;
    return expr;
}

static const tb_expr *tree(compiler *c, const tb_node *node)
{
    return compile_with(c, tb_expr_compile_tree, node);
}

static const tb_expr *expression(compiler *c, const tb_node *node)
{
    return compile_with(c, tb_expr_compile, node);
}

static const tb_paging *compile_paging(compiler *c, const written_paging *written)
{
    tb_paging *paging = TB_NEW(c->expressions.decoder->arena, tb_paging);
    *paging = (tb_paging){.items = expression(c, written->items),
                          .unreachable = expression(c, written->unreachable),
                          .limit = tree(c, written->limit),
                          .parameter = written->parameter,
                          .size = written->size,
                          .in_body = written->in_body};
    const tb_scope *outer = c->expressions.scope;
    declare(c, "seen");
    paging->next = expression(c, written->next);
    declare(c, "item");
    paging->give = tree(c, written->give);
    c->expressions.scope = outer;
    return paging;
}

static const tb_polling *compile_polling(compiler *c, const written_polling *written)
{
    tb_polling *polling = TB_NEW(c->expressions.decoder->arena, tb_polling);
    *polling = (tb_polling){expression(c, written->until), tree(c, written->delay), tree(c, written->max_delay),
                            tree(c, written->multiplier), tree(c, written->tries)};
    return polling;
}

static void check_request(compiler *c, const tb_node *node, const written_step *written, bool writes)
{
    if (!!written->body + !!written->form + !!written->text > 1)
        reject(c, node, "a request has only one of \"body\", \"form\" and \"text\"");
    if (!!written->paging + !!written->polling + !!written->operation > 1)
        reject(c, node, "a request has only one of \"pages\", \"poll\" and \"operation\"");
    if (writes && (written->paging || written->polling))
        reject(c, node, "\"pages\" and \"poll\" repeat the request, so it needs \"writes: false\"");
    int64_t status;
    TB_EACH (entry, written->tolerated)
        if (strcmp(*entry, "any") != 0 && !tb_parse_int(tb_str_of(*entry), &status))
            reject(c, tb_node_near(node, "tolerate"), "\"tolerate\" lists HTTP statuses, or the word any");
}

static void note_write(compiler *c, tb_step_request *request)
{
    if (c->latest_write)
        c->latest_write->is_last_write = false;
    c->latest_write = request;
    request->is_last_write = !c->open_loops;
    c->program->writes = true;
}

static void compile_request(compiler *c, const tb_node *node, const written_step *written, tb_step *step)
{
    tb_arena *arena = c->expressions.decoder->arena;
    tb_step_request *request = TB_NEW(arena, tb_step_request);
    step->request = request;
    *request = (tb_step_request){
        .service = tree(c, written->service ? written->service : c->service),
        .region = tree(c, written->region),
        .path = compile_with(c, tb_expr_compile_path, written->action),
        .query = tree(c, written->query),
        .headers = tree(c, written->headers),
        .body = tree(c, written->body),
        .form = tree(c, written->form),
        .text = tree(c, written->text),
        .reply_form = written->reply_form,
        .tolerated = written->tolerated,
        .timeout = written->timeout,
        .writes = written->writes.given ? written->writes.value : step->action != TB_STEP_GET,
        .shown = tb_format(arena, "%s %.*s", actions[step->action], TB_STR_ARG(tb_node_text(written->action))).data,
    };
    check_request(c, node, written, request->writes);
    if (request->writes)
        note_write(c, request);
    declare(c, "reply");
    declare(c, "response");
    request->operation = compile_with(c, tb_expr_compile_path, written->operation);
    if (written->paging)
        request->paging = compile_paging(c, written->paging);
    if (written->polling)
        request->polling = compile_polling(c, written->polling);
}

static void compile_bindings(compiler *c, const tb_node *map, tb_step *step)
{
    tb_arena *arena = c->expressions.decoder->arena;
    if (map->kind != TB_NODE_MAP) {
        reject(c, map, "\"set\" must be a map of names");
        return;
    }
    TB_EACH (entry, map->entries) {
        tb_step_binding binding = {tb_str_copy(arena, entry->key->text).data, tree(c, entry->value)};
        TB_PUSH(arena, &step->bindings, binding);
        declare(c, binding.name);
    }
}

static tb_steps compile_steps(compiler *c, const tb_node *list);

/* The names that a loop's steps bind end with each turn. Those of a plain group last. */
static void compile_group(compiler *c, const tb_node *node, const written_step *written, tb_step *step)
{
    if ((written->collect && !written->loop) || !written->collect != !written->as)
        reject(c, node, "\"collect\" and \"as\" go together, and need \"for\"");
    if (!written->loop) {
        step->steps = compile_steps(c, written->action);
        return;
    }
    step->loop_list = tb_expr_compile_loop(&c->expressions, written->loop, &step->loop_name);
    c->ok &= step->loop_list != NULL;
    if (!step->loop_list)
        return;
    const tb_scope *outer = c->expressions.scope;
    declare(c, step->loop_name);
    c->open_loops++;
    step->steps = compile_steps(c, written->action);
    c->open_loops--;
    step->value = tree(c, written->collect);
    c->expressions.scope = outer;
}

static int action_of(const tb_node *node)
{
    for (int i = 0; node->kind == TB_NODE_MAP && actions[i]; i++)
        if (tb_node_entry(node, actions[i]))
            return i;
    return -1;
}

static void compile_step(compiler *c, const tb_node *node, tb_step *step)
{
    int action = action_of(node);
    if (action < 0) {
        reject(c, node,
               "a step is a map with get, post, put, patch, delete, set, fail, refuse, result, items or steps");
        return;
    }
    step->action = (tb_step_action)action;
    written_step written = {0};
    const tb_field action_field[] = {NODE(written_step, action, actions[action], .required = true), {0}};
    bool is_request = step->action <= TB_STEP_DELETE;
    const tb_part parts[] = {{action_field, &written},
                             {condition_field, &written},
                             {is_request ? request_fields : NULL, &written},
                             {step->action == TB_STEP_GROUP ? group_fields : NULL, &written}};
    if (!tb_decode_parts(c->expressions.decoder, node, parts, TB_COUNT(parts)) || !written.action) {
        c->ok = false;
        return;
    }
    step->condition = expression(c, written.condition);
    if (is_request)
        compile_request(c, node, &written, step);
    else if (step->action == TB_STEP_SET)
        compile_bindings(c, written.action, step);
    else if (step->action == TB_STEP_GROUP)
        compile_group(c, node, &written, step);
    else
        step->value = tree(c, written.action);
    step->as = written.as;
    if (step->as)
        declare(c, step->as);
}

static tb_steps compile_steps(compiler *c, const tb_node *list)
{
    tb_steps steps = {0};
    if (list->kind != TB_NODE_LIST || !list->items.count) {
        reject(c, list, "\"steps\" must be a list of at least one step");
        return steps;
    }
    TB_EACH (node, list->items) {
        tb_step step = {0};
        compile_step(c, *node, &step);
        TB_PUSH(c->expressions.decoder->arena, &steps, step);
    }
    return steps;
}

const tb_scope *tb_steps_outer_names(tb_arena *arena)
{
    const tb_scope *scope = NULL;
    for (const char *const *name = TB_WORDS("source", "config", "guards"); *name; name++)
        scope = tb_scope_bind(arena, scope, *name, (tb_value){0});
    return scope;
}

bool tb_steps_compile(tb_decoder *decoder, const tb_node *steps, const tb_node *service,
                      const tb_expr_function *functions, tb_program *program)
{
    compiler c = {.expressions = {.decoder = decoder,
                                  .scope = tb_steps_outer_names(decoder->faults->arena),
                                  .functions = functions,
                                  .argument_uses = &program->argument_uses},
                  .service = service,
                  .program = program,
                  .ok = true};
    declare(&c, "args");
    program->steps = compile_steps(&c, steps);
    return c.ok;
}
