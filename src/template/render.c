/* Walks a compiled template, and prints each value as its place in the output requires. */
#include "base/encoding.h"
#include "base/json.h"
#include "template/format.h"

/* Both lie well above what a loop over the largest request needs. */
enum { MAX_STEPS = 20000000, MAX_SCRATCH_BYTES = 64 << 20, BYTES_PER_STEP = 16 };

typedef enum { FLOW_NEXT, FLOW_BREAK, FLOW_CONTINUE, FLOW_FAILED } flow;

typedef struct {
    const tb_template *template;
    tb_arena scratch;
    tb_buf *out, text;         /* `text` is used anew for each function's result */
    TB_VEC(tb_tpl_term) stack; /* variables, from `frame` on, and arguments */
    size_t frame, depth, steps, scratch_bytes;
    tb_json_scanner scanner;
    bool in_json, in_query; /* with `scanner`, where the next value will stand */
    bool has_text;          /* the JSON so far has more of the template's own text than white space */
    tb_names private_keys;
    const char *mask;
    tb_error *err;
} renderer;

static bool evaluate(renderer *r, const tb_tpl_expr *expr, const tb_tpl_term *dot, tb_tpl_term *out);
static flow render_list(renderer *r, const tb_tpl_node *node, const tb_tpl_term *dot);

static bool spend(renderer *r, size_t steps)
{
    r->steps += steps;
    if (r->steps <= MAX_STEPS && r->scratch_bytes <= MAX_SCRATCH_BYTES && !r->text.overflowed)
        return true;
    return tb_fail(r->err, TB_ERR_TOOL, "the template needs too much work for these arguments");
}

/* What a comparison or a look-up may cost. */
static size_t weight(const tb_value *value)
{
    if (value->type == TB_OBJECT)
        return value->object.count;
    return value->type == TB_STRING || value->type == TB_NUMBER ? value->text.len / BYTES_PER_STEP : 0;
}

/* What `whole` holds under `key`, which is absent for an item of a list. */
static tb_tpl_term part_of(const renderer *r, const tb_tpl_term *whole, tb_str key, tb_value value, tb_str origin)
{
    bool is_private =
        whole->privacy == TB_TPL_PRIVATE_BY_KEY ? tb_names_has(r->private_keys, key) : whole->privacy == TB_TPL_PRIVATE;
    return (tb_tpl_term){.value = value, .origin = origin, .privacy = is_private ? TB_TPL_PRIVATE : TB_TPL_PUBLIC};
}

static bool evaluate_field(renderer *r, tb_str field, tb_tpl_term *term)
{
    if (tb_is_missing(&term->value))
        return true;
    if (term->value.type != TB_OBJECT)
        return tb_fail(r->err, TB_ERR_TOOL, "%s has no field \"%.*s\"", tb_value_noun(&term->value), TB_STR_ARG(field));
    const tb_value *member = tb_get_key(&term->value, field);
    r->steps += weight(&term->value) / BYTES_PER_STEP;
    *term = part_of(r, term, field, member ? *member : (tb_value){0}, field);
    return true;
}

static bool push_arguments(renderer *r, const tb_tpl_expr *expr, const tb_tpl_term *dot)
{
    TB_EACH (operand, expr->operands) {
        tb_tpl_term arg;
        if (!evaluate(r, *operand, dot, &arg) || !spend(r, weight(&arg.value)))
            return false;
        TB_PUSH(&r->scratch, &r->stack, arg);
        if (expr->function->evaluates == (tb_tpl_is_true(&arg.value) ? TB_TPL_UNTIL_TRUE : TB_TPL_UNTIL_FALSE))
            break;
    }
    return true;
}

static bool evaluate_call(renderer *r, const tb_tpl_expr *expr, const tb_tpl_term *dot, tb_tpl_term *out)
{
    const tb_tpl_function *function = expr->function;
    size_t base = r->stack.count;
    if (expr->operands.count < function->min_args || expr->operands.count > function->max_args)
        return tb_fail(r->err, TB_ERR_TOOL, "wrong number of arguments for %s", function->name);
    if (!push_arguments(r, expr, dot))
        return false;
    tb_tpl_call call = {.use = r->template->use,
                        .args = r->stack.items + base,
                        .count = r->stack.count - base,
                        .in_query = r->in_query,
                        .text = &r->text,
                        .err = r->err};
    r->text.len = 0;
    r->stack.count = base; /* the arguments stay readable, since a function pushes nothing */
    if (!function->run(&call))
        return tb_wrap(r->err, "error calling %s", function->name);
    *out = call.result;
    /* Whatever is computed from a private value is private. */
    for (size_t i = 0; i < call.count; i++)
        if (call.args[i].privacy != TB_TPL_PUBLIC)
            out->privacy = TB_TPL_PRIVATE;
    if (function->gives_text) {
        out->value = tb_string(tb_str_copy(&r->scratch, tb_buf_str(&r->text)));
        r->scratch_bytes += r->text.len + BYTES_PER_STEP;
    }
    return spend(r, 1);
}

static bool evaluate(renderer *r, const tb_tpl_expr *expr, const tb_tpl_term *dot, tb_tpl_term *out)
{
    r->steps++;
    switch (expr->kind) {
    case TB_TPL_EXPR_CONSTANT:
        *out = (tb_tpl_term){.value = expr->constant, .origin = TB_STR("nil"), .is_own = true, .trusted = true};
        return true;
    case TB_TPL_EXPR_DOT:
        *out = *dot;
        return true;
    case TB_TPL_EXPR_LOAD:
        *out = r->stack.items[r->frame + expr->slot];
        return true;
    case TB_TPL_EXPR_STORE:
        if (!evaluate(r, expr->operands.items[0], dot, out))
            return false;
        r->stack.items[r->frame + expr->slot] = *out;
        return true;
    case TB_TPL_EXPR_FIELD:
        return evaluate(r, expr->operands.items[0], dot, out) && evaluate_field(r, expr->field, out);
    default:
        return evaluate_call(r, expr, dot, out);
    }
}

/* The template's own text, which alone decides where in a JSON document or a URL a value stands. */
static void add_own_text(renderer *r, tb_str text)
{
    tb_buf_add(r->out, text);
    if (r->template->use == TB_TEMPLATE_PATH)
        r->in_query |= tb_str_contains(text, "?");
    for (size_t i = 0; r->in_json && i < text.len; i++) {
        tb_json_in_string(&r->scanner, text.data[i]);
        r->has_text |= !tb_is_space(text.data[i]);
    }
}

static tb_str printed(renderer *r, const tb_value *value)
{
    if (value->type == TB_STRING)
        return value->text;
    r->text.len = 0;
    tb_tpl_add_value(&r->text, value);
    return tb_buf_str(&r->text);
}

/* Outside quotes, text is JSON. Where it is all of the document, there is no structure for it to break. */
static bool add_json_text(renderer *r, const tb_tpl_term *term)
{
    if (term->is_json || !r->has_text || !term->value.text.len) {
        tb_buf_add(r->out, term->value.text);
        return true;
    }
    tb_arena scratch = {0};
    const tb_value *value = tb_json_parse(&scratch, term->value.text, &(tb_error){.arena = &scratch});
    if (value)
        tb_tpl_add_json(r->out, value, r->template->use);
    tb_arena_release(&scratch);
    if (!value)
        return tb_fail(r->err, TB_ERR_TOOL, "the text of \"%.*s\" stands outside quotes, so it must be one JSON value",
                       TB_STR_ARG(term->origin));
    return true;
}

static bool add_to_json(renderer *r, const tb_tpl_term *term)
{
    if (r->scanner.in_string)
        tb_tpl_add_json_escaped(r->out, printed(r, &term->value), r->template->use);
    else if (term->value.type == TB_STRING)
        return add_json_text(r, term);
    else
        tb_tpl_add_json(r->out, &term->value, r->template->use);
    return true;
}

static void add_to_url(renderer *r, const tb_tpl_term *term)
{
    if (r->in_query)
        tb_buf_add_url(r->out, printed(r, &term->value), TB_URL_QUERY);
    else
        tb_tpl_add_path_segment(r->out, printed(r, &term->value));
}

static bool print_term(renderer *r, const tb_tpl_term *term)
{
    if (!tb_tpl_check_present(term, r->template->use, r->err))
        return false;
    if (term->privacy != TB_TPL_PUBLIC)
        tb_buf_add_text(r->out, r->mask);
    else if (term->trusted)
        add_own_text(r, printed(r, &term->value));
    else if (r->in_json)
        return spend(r, weight(&term->value)) && add_to_json(r, term);
    else if (r->template->use == TB_TEMPLATE_PATH || r->template->use == TB_TEMPLATE_FORM)
        add_to_url(r, term);
    else
        tb_tpl_add_value(r->out, &term->value);
    return true;
}

static flow render_iteration(renderer *r, const tb_tpl_node *node, tb_value key, tb_value item, const tb_tpl_term *over)
{
    tb_tpl_term dot = part_of(r, over, tb_as_str(&key), item, over->origin);
    if (node->slot_count == 2)
        r->stack.items[r->frame + node->slots[0]] = part_of(r, over, (tb_str){0}, key, over->origin);
    if (node->slot_count)
        r->stack.items[r->frame + node->slots[node->slot_count - 1]] = dot;
    flow result = spend(r, 1) ? render_list(r, node->body, &dot) : FLOW_FAILED;
    return result == FLOW_CONTINUE ? FLOW_NEXT : result;
}

static flow render_members(renderer *r, const tb_tpl_node *node, const tb_tpl_term *over)
{
    tb_arena scratch = {0};
    tb_tpl_members members = tb_tpl_sorted_members(&scratch, &over->value);
    flow result = FLOW_NEXT;
    r->steps += 4 * weight(&over->value);
    for (size_t i = 0; result == FLOW_NEXT && i < members.count; i++)
        result = render_iteration(r, node, tb_string(members.items[i]->key), members.items[i]->value, over);
    tb_arena_release(&scratch);
    return result;
}

static flow render_range(renderer *r, const tb_tpl_node *node, const tb_tpl_term *over, const tb_tpl_term *dot)
{
    const tb_value *value = &over->value;
    int64_t count = value->type == TB_ARRAY    ? (int64_t)value->array.count
                    : value->type == TB_OBJECT ? (int64_t)value->object.count
                                               : 0;
    if (value->type != TB_ARRAY && value->type != TB_OBJECT && value->type != TB_NULL && !tb_as_int(value, &count)) {
        tb_error_set(r->err, TB_ERR_TOOL, "range cannot iterate over %s", tb_value_noun(value));
        return FLOW_FAILED;
    }
    if (count <= 0)
        return render_list(r, node->otherwise, dot);
    flow result = FLOW_NEXT;
    if (value->type == TB_OBJECT)
        result = render_members(r, node, over);
    else
        for (int64_t i = 0; result == FLOW_NEXT && i < count; i++)
            result =
                render_iteration(r, node, tb_int(i), value->type == TB_ARRAY ? value->array.items[i] : tb_int(i), over);
    return result == FLOW_BREAK ? FLOW_NEXT : result;
}

static flow render_definition(renderer *r, const tb_tpl_definition *definition, const tb_tpl_term *dot)
{
    size_t outer_frame = r->frame;
    r->frame = r->stack.count;
    r->steps += definition->slot_count;
    TB_PUSH(&r->scratch, &r->stack, *dot);
    for (size_t i = 1; i < definition->slot_count; i++)
        TB_PUSH(&r->scratch, &r->stack, (tb_tpl_term){0});
    flow result = render_list(r, definition->body, dot);
    r->stack.count = r->frame;
    r->frame = outer_frame;
    return result;
}

static flow render_node(renderer *r, const tb_tpl_node *node, const tb_tpl_term *dot)
{
    tb_tpl_term term = {.origin = TB_STR(".")};
    if (node->expr && !evaluate(r, node->expr, dot, &term))
        return FLOW_FAILED;
    switch (node->kind) {
    case TB_TPL_NODE_TEXT:
        add_own_text(r, node->text);
        return FLOW_NEXT;
    case TB_TPL_NODE_PRINT:
        return print_term(r, &term) ? FLOW_NEXT : FLOW_FAILED;
    case TB_TPL_NODE_IF:
        return render_list(r, tb_tpl_is_true(&term.value) ? node->body : node->otherwise, dot);
    case TB_TPL_NODE_WITH:
        return tb_tpl_is_true(&term.value) ? render_list(r, node->body, &term) : render_list(r, node->otherwise, dot);
    case TB_TPL_NODE_RANGE:
        return render_range(r, node, &term, dot);
    case TB_TPL_NODE_TEMPLATE:
        if (node->callee->slot_count)
            return render_definition(r, node->callee, &term);
        tb_error_set(r->err, TB_ERR_TOOL, "template \"%.*s\" not defined", TB_STR_ARG(node->text));
        return FLOW_FAILED;
    default:
        return node->kind == TB_TPL_NODE_BREAK      ? FLOW_BREAK
               : node->kind == TB_TPL_NODE_CONTINUE ? FLOW_CONTINUE
                                                    : FLOW_NEXT;
    }
}

static bool check_output(const tb_buf *out, tb_error *err)
{
    if (out->overflowed)
        return tb_fail(err, TB_ERR_TOOL, "the template's output is longer than %zu bytes", out->limit);
    return true;
}

static flow render_list(renderer *r, const tb_tpl_node *node, const tb_tpl_term *dot)
{
    if (r->depth > TB_MAX_DEPTH) {
        tb_error_set(r->err, TB_ERR_TOOL, "templates are nested deeper than %d levels", TB_MAX_DEPTH);
        return FLOW_FAILED;
    }
    flow result = FLOW_NEXT;
    r->depth++;
    for (; node && result == FLOW_NEXT; node = node->next) {
        result = render_node(r, node, dot);
        if (result != FLOW_FAILED && (!spend(r, 1) || !check_output(r->out, r->err)))
            result = FLOW_FAILED;
    }
    r->depth--;
    return result;
}

bool tb_template_render(const tb_template *template, const tb_value *data, tb_buf *out, tb_error *err)
{
    return tb_template_render_masked(template, data, (tb_names){0}, NULL, out, err);
}

bool tb_template_render_masked(const tb_template *template, const tb_value *data, tb_names private_keys,
                               const char *mask, tb_buf *out, tb_error *err)
{
    if (template->plain_text.data) {
        tb_buf_add(out, template->plain_text);
        return check_output(out, err);
    }
    renderer r = {.template = template, .out = out, .private_keys = private_keys, .mask = mask, .err = err};
    r.text = tb_buf_new(&r.scratch, MAX_SCRATCH_BYTES);
    bool is_body = template->use == TB_TEMPLATE_BODY || template->use == TB_TEMPLATE_FORM;
    r.in_json = template->use == TB_TEMPLATE_JSON || (is_body && template->opens_like_json);
    r.in_query = template->use == TB_TEMPLATE_FORM;
    tb_tpl_term root = {.value = data ? *data : tb_object(), .origin = TB_STR(".")};
    root.privacy = private_keys.count ? TB_TPL_PRIVATE_BY_KEY : TB_TPL_PUBLIC;
    bool ok = render_definition(&r, &template->main, &root) != FLOW_FAILED;
    tb_arena_release(&r.scratch);
    return ok;
}
