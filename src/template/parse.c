/* Tokens to a tree. Variables become slots, and `a | f b` becomes the call `f b a`. */
#include "base/map.h"
#include "template/lex.h"
#include "template/tree.h"

enum { MAX_VARIABLES = 1000 }; /* in scope at once; they are searched in turn */

typedef struct {
    tb_str name;
    size_t slot;
} variable;

/* What each `define` starts anew. */
typedef struct {
    TB_VEC(variable) variables;
    size_t slot_count, open_ranges;
} scope;

typedef struct {
    tb_arena *arena, *scratch;
    tb_template_use use;
    const tb_tpl_token *token;
    scope scope;
    tb_map definitions;
    size_t depth;
    tb_error *err;
} parser;

static bool parse_pipeline(parser *p, tb_tpl_expr **out);
static bool parse_list(parser *p, const tb_tpl_node **out);

static bool token_is(const tb_tpl_token *token, const char *text)
{
    return (token->kind == TB_TPL_WORD || token->kind == TB_TPL_MARK) && tb_str_is(token->text, text);
}

static bool accept(parser *p, const char *text)
{
    bool found = token_is(p->token, text);
    p->token += found;
    return found;
}

static bool at_action(const parser *p, const char *keyword)
{
    return p->token->kind == TB_TPL_OPEN && token_is(p->token + 1, keyword);
}

static bool accept_action(parser *p, const char *keyword)
{
    bool found = at_action(p, keyword);
    p->token += found ? 2 : 0;
    return found;
}

static bool unexpected(parser *p)
{
    const tb_tpl_token *token = p->token + (p->token->kind == TB_TPL_OPEN);
    if (token->kind == TB_TPL_END)
        return tb_fail(p->err, TB_ERR_CONFIG, "missing {{end}}");
    if (token->kind == TB_TPL_CONSTANT)
        return tb_fail(p->err, TB_ERR_CONFIG, "unexpected constant");
    return tb_fail(p->err, TB_ERR_CONFIG, "unexpected \"%.*s\"", TB_STR_ARG(token->text));
}

static bool expect_close(parser *p)
{
    if (p->token->kind != TB_TPL_CLOSE)
        return unexpected(p);
    p->token++;
    return true;
}

static bool expect_mark(parser *p, const char *mark)
{
    if (!accept(p, mark))
        return unexpected(p);
    return true;
}

static bool expect_end(parser *p)
{
    if (!accept_action(p, "end"))
        return unexpected(p);
    return expect_close(p);
}

static bool check_depth(parser *p, size_t depth)
{
    if (depth > TB_MAX_DEPTH)
        return tb_fail(p->err, TB_ERR_CONFIG, "nested deeper than %d levels", TB_MAX_DEPTH);
    return true;
}

/* The caller lowers the depth again once it has succeeded. A failure ends the whole parse. */
static bool descend(parser *p)
{
    p->depth++;
    return check_depth(p, p->depth);
}

static bool declare(parser *p, tb_str name, size_t *slot)
{
    *slot = p->scope.slot_count++;
    TB_PUSH(p->scratch, &p->scope.variables, (variable){name, *slot});
    if (p->scope.variables.count > MAX_VARIABLES)
        return tb_fail(p->err, TB_ERR_CONFIG, "more than %d variables", MAX_VARIABLES);
    return true;
}

static bool resolve(parser *p, tb_str name, size_t *slot)
{
    for (size_t i = p->scope.variables.count; i-- > 0;)
        if (tb_str_equal(p->scope.variables.items[i].name, name)) {
            *slot = p->scope.variables.items[i].slot;
            return true;
        }
    return tb_fail(p->err, TB_ERR_CONFIG, "undefined variable \"%.*s\"", TB_STR_ARG(name));
}

static tb_tpl_expr *new_expr(parser *p, tb_tpl_expr expr)
{
    tb_tpl_expr *copy = TB_NEW(p->arena, tb_tpl_expr);
    *copy = expr;
    return copy;
}

static bool add_operand(parser *p, tb_tpl_expr *expr, const tb_tpl_expr *operand)
{
    TB_PUSH(p->arena, &expr->operands, operand);
    expr->height = TB_MAX(expr->height, operand->height + 1);
    return check_depth(p, expr->height);
}

/* Puts `outer` in the place of `*expr`, which becomes its operand. */
static bool wrap(parser *p, tb_tpl_expr outer, tb_tpl_expr **expr)
{
    const tb_tpl_expr *inner = *expr;
    *expr = new_expr(p, outer);
    return add_operand(p, *expr, inner);
}

static bool parse_word(parser *p, tb_tpl_expr *expr)
{
    if (token_is(p->token, "true") || token_is(p->token, "false")) {
        expr->constant = tb_bool(token_is(p->token, "true"));
    } else if (!token_is(p->token, "nil")) {
        expr->kind = TB_TPL_EXPR_CALL;
        expr->function = tb_tpl_find_function(p->token->text, p->use);
        if (!expr->function)
            return tb_fail(p->err, TB_ERR_CONFIG, "function \"%.*s\" not defined", TB_STR_ARG(p->token->text));
    }
    p->token++;
    return true;
}

static bool parse_field(parser *p, tb_tpl_expr **of)
{
    tb_str name = p->token->text;
    p->token++;
    return wrap(p, (tb_tpl_expr){.kind = TB_TPL_EXPR_FIELD, .field = name}, of);
}

static bool parse_term(parser *p, tb_tpl_expr **out)
{
    if (accept(p, "(")) {
        if (!descend(p) || !parse_pipeline(p, out))
            return false;
        p->depth--;
        return expect_mark(p, ")");
    }
    const tb_tpl_token *token = p->token;
    tb_tpl_expr *expr = TB_NEW(p->arena, tb_tpl_expr);
    *out = expr;
    switch (token->kind) {
    case TB_TPL_CONSTANT:
        p->token++;
        expr->constant = tb_value_copy(p->arena, &token->constant);
        return true;
    case TB_TPL_VARIABLE:
        p->token++;
        expr->kind = TB_TPL_EXPR_LOAD;
        return resolve(p, token->text, &expr->slot);
    case TB_TPL_WORD:
        return parse_word(p, expr);
    case TB_TPL_FIELD:
        expr->kind = TB_TPL_EXPR_DOT;
        return parse_field(p, out);
    default:
        expr->kind = TB_TPL_EXPR_DOT;
        return expect_mark(p, ".");
    }
}

static bool parse_operand(parser *p, tb_tpl_expr **out)
{
    if (!parse_term(p, out))
        return false;
    while (p->token->kind == TB_TPL_FIELD && !p->token->after_space)
        if (!parse_field(p, out))
            return false;
    return true;
}

static bool at_command_end(const parser *p)
{
    return p->token->kind == TB_TPL_CLOSE || token_is(p->token, "|") || token_is(p->token, ")");
}

static bool parse_command(parser *p, const tb_tpl_expr *piped, tb_tpl_expr **out)
{
    bool starts_with_word = p->token->kind == TB_TPL_WORD;
    if (!parse_operand(p, out))
        return false;
    if (!starts_with_word || (*out)->kind != TB_TPL_EXPR_CALL) {
        if (piped)
            return tb_fail(p->err, TB_ERR_CONFIG, "only a function can follow \"|\"");
        return true;
    }
    while (!at_command_end(p)) {
        tb_tpl_expr *operand;
        if (!p->token->after_space)
            return unexpected(p);
        if (!parse_operand(p, &operand) || !add_operand(p, *out, operand))
            return false;
    }
    if (!piped)
        return true;
    return add_operand(p, *out, piped);
}

static bool parse_commands(parser *p, tb_tpl_expr **out)
{
    *out = NULL;
    do {
        if (!parse_command(p, *out, out))
            return false;
    } while (accept(p, "|"));
    return true;
}

/* Commands, perhaps after `$a :=`, `$a =` or, where `*count` allows two, `$a, $b :=`. */
static bool parse_binding(parser *p, size_t *slots, size_t *count, tb_tpl_expr **out)
{
    const tb_tpl_token *first = p->token;
    bool has_two =
        *count == 2 && first->kind == TB_TPL_VARIABLE && token_is(first + 1, ",") && first[2].kind == TB_TPL_VARIABLE;
    const tb_tpl_token *sign = first + (has_two ? 3 : 1);
    *count = 0;
    if (first->kind == TB_TPL_VARIABLE && (token_is(sign, ":=") || token_is(sign, "="))) {
        *count = has_two ? 2 : 1;
        p->token = sign + 1;
    }
    if (!parse_commands(p, out))
        return false;
    /* Only now, so that in `$a := f $a` the second is the outer one. */
    for (size_t i = 0; i < *count; i++) {
        tb_str name = first[2 * i].text; /* a comma stands between the two */
        bool has_slot = token_is(sign, "=") ? resolve(p, name, &slots[i]) : declare(p, name, &slots[i]);
        if (!has_slot)
            return false;
    }
    return true;
}

static bool parse_pipeline(parser *p, tb_tpl_expr **out)
{
    size_t slot = 0;
    size_t count = 1;
    if (!parse_binding(p, &slot, &count, out))
        return false;
    if (!count)
        return true;
    return wrap(p, (tb_tpl_expr){.kind = TB_TPL_EXPR_STORE, .slot = slot}, out);
}

static bool parse_head(parser *p, tb_tpl_node *node)
{
    tb_tpl_expr *expr = NULL;
    node->slot_count = node->kind == TB_TPL_NODE_RANGE ? 2 : 0;
    bool ok = node->slot_count ? parse_binding(p, node->slots, &node->slot_count, &expr) : parse_pipeline(p, &expr);
    node->expr = expr;
    return ok && expect_close(p);
}

static bool parse_control(parser *p, tb_tpl_node *node);

static bool parse_else(parser *p, tb_tpl_node *node)
{
    if (!accept_action(p, "else"))
        return expect_end(p);
    if (node->kind == TB_TPL_NODE_RANGE || !accept(p, node->kind == TB_TPL_NODE_IF ? "if" : "with"))
        return expect_close(p) && parse_list(p, &node->otherwise) && expect_end(p);
    /* {{else if}} and {{else with}} share the first one's {{end}}. */
    tb_tpl_node *chained = TB_NEW(p->arena, tb_tpl_node);
    chained->kind = node->kind;
    node->otherwise = chained;
    return parse_control(p, chained);
}

static bool parse_control(parser *p, tb_tpl_node *node)
{
    size_t outer_variables = p->scope.variables.count;
    if (!descend(p) || !parse_head(p, node))
        return false;
    p->scope.open_ranges += node->kind == TB_TPL_NODE_RANGE;
    if (!parse_list(p, &node->body))
        return false;
    p->scope.open_ranges -= node->kind == TB_TPL_NODE_RANGE;
    if (!parse_else(p, node))
        return false;
    p->scope.variables.count = outer_variables;
    p->depth--;
    return true;
}

static bool parse_body(parser *p, tb_tpl_definition *definition)
{
    scope outer = p->scope;
    size_t root;
    p->scope = (scope){0};
    bool ok = declare(p, TB_STR("$"), &root) && parse_list(p, &definition->body);
    definition->slot_count = p->scope.slot_count;
    p->scope = outer;
    return ok;
}

static bool parse_definition(parser *p, tb_tpl_definition *definition)
{
    if (definition->body)
        return tb_fail(p->err, TB_ERR_CONFIG, "a template is defined twice");
    if (!descend(p) || !parse_body(p, definition))
        return false;
    p->depth--;
    return expect_end(p);
}

/* A name may be used before its definition, so both find the same entry. */
static bool parse_name(parser *p, tb_tpl_node *node, tb_tpl_definition **definition)
{
    tb_str name = tb_as_str(&p->token->constant);
    if (!name.data)
        return tb_fail(p->err, TB_ERR_CONFIG, "a template's name must be a quoted string");
    p->token++;
    *definition = tb_map_get(&p->definitions, name);
    if (!*definition) {
        *definition = TB_NEW(p->arena, tb_tpl_definition);
        tb_map_put(p->scratch, &p->definitions, name, *definition);
    }
    node->callee = *definition;
    return true;
}

static bool parse_invocation(parser *p, tb_tpl_node *node, bool defines)
{
    tb_tpl_definition *definition;
    node->kind = TB_TPL_NODE_TEMPLATE;
    node->text = tb_str_copy(p->arena, tb_as_str(&p->token->constant));
    if (!parse_name(p, node, &definition))
        return false;
    if (p->token->kind == TB_TPL_CLOSE)
        p->token++; /* it is given no data */
    else if (!parse_head(p, node))
        return false;
    if (!defines)
        return true;
    return parse_definition(p, definition);
}

static bool parse_action(parser *p, tb_tpl_node *node)
{
    const tb_tpl_token *first = p->token;
    tb_tpl_definition *definition;
    if (accept(p, "if") || accept(p, "with") || accept(p, "range")) {
        node->kind = token_is(first, "if")     ? TB_TPL_NODE_IF
                     : token_is(first, "with") ? TB_TPL_NODE_WITH
                                               : TB_TPL_NODE_RANGE;
        return parse_control(p, node);
    }
    if (accept(p, "break") || accept(p, "continue")) {
        node->kind = token_is(first, "break") ? TB_TPL_NODE_BREAK : TB_TPL_NODE_CONTINUE;
        if (!p->scope.open_ranges)
            return tb_fail(p->err, TB_ERR_CONFIG, "{{%.*s}} outside {{range}}", TB_STR_ARG(first->text));
        return expect_close(p);
    }
    if (accept(p, "template") || accept(p, "block"))
        return parse_invocation(p, node, token_is(first, "block"));
    if (accept(p, "define")) /* which leaves the node an empty text */
        return parse_name(p, node, &definition) && expect_close(p) && parse_definition(p, definition);
    if (!parse_head(p, node))
        return false;
    node->kind = node->expr->kind == TB_TPL_EXPR_STORE && first->kind == TB_TPL_VARIABLE ? TB_TPL_NODE_EVALUATE
                                                                                         : TB_TPL_NODE_PRINT;
    return true;
}

static bool parse_list(parser *p, const tb_tpl_node **out)
{
    while (p->token->kind != TB_TPL_END && !at_action(p, "end") && !at_action(p, "else")) {
        tb_tpl_node *node = TB_NEW(p->arena, tb_tpl_node);
        const tb_tpl_token *token = p->token++;
        if (token->kind == TB_TPL_TEXT)
            node->text = token->text;
        else if (!parse_action(p, node))
            return false;
        *out = node;
        out = &node->next;
    }
    return true;
}

static bool opens_like_json(const tb_tpl_token *token)
{
    while (token->kind != TB_TPL_END && (token->kind != TB_TPL_TEXT || !tb_str_trim(token->text).len))
        token++;
    tb_str text = tb_str_trim(token->text);
    return tb_str_starts(text, "{") || tb_str_starts(text, "[");
}

static size_t line_of(tb_str text, const char *position)
{
    size_t line = 1;
    for (const char *at = text.data; at < position; at++)
        line += *at == '\n';
    return line;
}

const tb_template *tb_template_compile(tb_arena *arena, tb_str text, tb_template_use use, tb_error *err)
{
    tb_template *template = TB_NEW(arena, tb_template);
    text = tb_str_copy(arena, text.data ? text : TB_STR(""));
    template->use = use;
    if (!tb_str_contains(text, "{{")) {
        template->plain_text = text;
        return template;
    }
    tb_arena scratch = {0};
    tb_tpl_tokens tokens = {0};
    bool ok = tb_tpl_lex(&scratch, text, &tokens, err);
    parser p = {.arena = arena, .scratch = &scratch, .use = use, .err = err};
    p.token = ok ? tokens.items : &tokens.items[tokens.count - 1];
    if (ok)
        ok = parse_body(&p, &template->main);
    if (ok && p.token->kind != TB_TPL_END) /* an {{end}} or an {{else}} that closes nothing */
        ok = unexpected(&p);
    template->opens_like_json = opens_like_json(tokens.items);
    if (!ok)
        tb_error_prefix(err, "line %zu of the template", line_of(text, p.token->text.data));
    tb_arena_release(&scratch);
    return ok ? template : NULL;
}

tb_str tb_template_plain_text(const tb_template *template)
{
    return template->plain_text;
}
